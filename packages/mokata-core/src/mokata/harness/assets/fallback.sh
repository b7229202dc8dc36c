# Answers a hook event when mokata-hook cannot. The launcher sources it with the cause in $fault.
# The wiring sources it, with no $fault, when the launcher is missing or truncated.
# Where mokata was never installed it allows everything. Elsewhere it blocks what may write.
# The braces make a truncated copy a syntax error, of which no command runs.
{
# The system's own utilities come first, whatever PATH the client has.
PATH=/usr/bin:/bin:$PATH
export LC_ALL=C

repair="Ask the person to reinstall mokata on Python 3.15 or later and run: mokata setup <client>"
case $fault in
    '')
        fault=absent
        PATH=$PATH:$d/.venv/bin:$HOME/.local/bin
        if [ -d "$d/.mokata/temp_local" ] || command -v "$1" >/dev/null; then
            fault="$0 is missing or truncated"
        fi
        case $0 in
            .mokata/*) repair="Ask the person to run: mokata setup <client>" ;;
            */plugin/launch.sh) repair="Ask the person to reinstall the mokata plugin" ;;
            *) repair="Ask the person to run: mokata setup <client> --scope user" ;;
        esac
        ;;
    *', recorded in '* | *'/fired shows '*)
        repair="$repair. To work without mokata, they delete .mokata/temp_local/install and"
        repair="$repair .mokata/temp_local/fired"
        ;;
    *' starts, does not exist') repair="$repair --scope user. To work without mokata, they delete $0" ;;
esac
# Without these characters, the message is valid inside a JSON string.
message=$(printf 'mokata cannot run: %s. %s' "$fault" "$repair" | tr -d '"\000-\037' | tr '\\' /)

case $fault:$2 in
    *:guard) ;;
    absent:*) exit 0 ;;
    *:check-files) printf 'BLOCKED [hook-fault] %s\n' "$message" >&2; exit 2 ;;
    *) printf '%s\n' "$message"; exit 0 ;;
esac

# It is empty if mokata-hook read it before failing. The wiring's $event_type then names the event.
payload=$(tr -d '\r\n')

# Whether the payload has a member whose name matches $1, and whose JSON text starts with $2.
# Inside a string every quote is escaped, so a file's content cannot imitate a member.
has_member() {
    printf '%s\n' "$payload" | grep -Eiq "[{,][[:space:]]*\"($1)\"[[:space:]]*:[[:space:]]*($2)"
}

has_event() {
    has_member 'hook_event_name|agent_action_name|event' "\"($1)\""
}

# One command that only reads, with no quoting, expansion, redirection or second command.
is_read_only_command() {
    names='command|command_line|input|text_input|bytes_input|chars'
    readers='cat|grep|head|ls|pwd|rg|tail|wc|git (diff|log|show|status)'
    operand='[[:alnum:]_./~][[:alnum:]_./~:,-]*'
    option='-[[:alnum:]]+|--(cached|files|oneline|porcelain|short|stat)?'
    reads="($readers)( ($operand|$option))*|sed -n '?[0-9,]+p'?( $operand)*"
    has_member "$names" '"' && (
        payload=$(printf '%s\n' "$payload" |
            sed -E "s%\"($names)\"[[:space:]]*:[[:space:]]*\"($reads)\"%%")
        ! has_member "$names" '[^{[:space:]]' # OpenCode's `input` is an object
    )
}

# A test compares these tool names with mokata-hook's.
may_write() {
    tool='tool_name|toolName|tool|agent_action_name'
    file_tools='write|(multi|notebook_?)?edit|edit(notebook|files)|(apply_?)?patch|pre_write_code'
    file_tools="$file_tools|(str_?|search_)?replace(_editor)?|create|insert|delete"
    file_tools="$file_tools|(write|create|delete|edit|edit_notebook|insert_edit_into)_file"
    file_tools="$file_tools|(multi_)?replace_string_in_file"
    shell_tools='(write_)?(bash|powershell)|shell|exec|monitor|(pre_|post_)?run_(shell_)?command'
    shell_tools="$shell_tools|(run_in|send_to)_terminal|write_(stdin|to_process)|exec_command"
    if has_member "$tool" "\"($file_tools)\""; then
        return 0
    elif has_member "$tool" "\"($shell_tools)\""; then
        ! is_read_only_command
    else
        ! has_member "$tool" '"[^"]'
    fi
}

if has_event 'pretooluse|beforetool|beforeshellexecution|tool.execute.before|pre_(write|run|mcp)[a-z_]*'
then
    event_type=before-tool
elif has_event 'sessionstart|session.created'; then
    event_type=session-start
elif has_event beforesubmitprompt; then
    event_type=prompt
elif has_event '[^"]+'; then
    event_type=other
fi
# Copilot's payload names no event, so its wiring does.
case $fault:$4 in absent:* | *:) ;; *:preToolUse) event_type=before-tool ;; *) event_type=other ;; esac
event_type=${event_type:-before-tool}

is_cursor=
! has_member 'conversation_id|cursor_version' . || is_cursor=yes
[ -n "$payload" ] || is_cursor=${CURSOR_PROJECT_DIR:+yes}

if [ "$fault" != absent ] && [ "$event_type" = before-tool ] && may_write; then
    message="BLOCKED [hook-fault] $message"
    printf '%s\n' "$message" >&2
    if [ -n "$is_cursor" ]; then
        printf '{"permission": "deny", "user_message": "%s", "agent_message": "%s"}\n' \
            "$message" "$message"
    else
        printf '{"decision": "block", "reason": "%s", ' "$message"
        printf '"permissionDecision": "deny", "permissionDecisionReason": "%s"}\n' "$message"
    fi
    exit 2
fi

case $is_cursor:$event_type:$fault in
    yes:before-tool:*) echo '{"permission": "allow"}' ;;
    yes:prompt:*) echo '{"continue": true}' ;;
    yes:*) echo '{}' ;;
    :session-start:absent)
        printf '{"systemMessage": "mokata is not installed here, so its gates are off. %s"}\n' \
            "${remedy:-Install it, then run: mokata setup <client>}"
        ;;
    :before-tool:* | *:absent) ;;
    *) printf '{"systemMessage": "%s"}\n' "$message" ;;
esac
exit 0
}
