# Finds this machine's mokata and starts it, so that committed wiring names no absolute path.
# A client's shell sources it with $d set to the project, and the program and its arguments in $@.
# It runs before every edit, so it uses only the shell's built-in commands.
# The braces make a truncated copy a syntax error, of which no command runs.
# No `case` pattern has quotes: a copy that ended inside them would leave bash's parser broken.
{
case $0 in
    .mokata/*) fallback=$d/.mokata/fallback.sh ;;
    *) fallback=${0%/*}/fallback.sh ;;
esac
# `--where PROGRAM` prints the program's path and starts nothing.
is_query=
if [ "$1" = --where ]; then
    is_query=yes
    shift
fi
program=${1##*/}
# Why mokata cannot run, or `absent` while there is no evidence that it was ever installed here.
fault=absent

# Returns only if $candidate is unusable. Each function here takes the program and its arguments.
start_program() {
    if ! { [ -f "$candidate" ] && [ -x "$candidate" ] && [ -s "$candidate" ]; }; then
        if [ -f "$candidate" ] || [ -L "$candidate" ]; then
            fault="$candidate is not executable"
        fi
        return 0
    fi
    [ -z "$is_query" ] || { printf '%s\n' "$candidate"; exit 0; }
    [ "$program" = mokata-hook ] || { shift; exec "$candidate" "$@"; }
    run_hook "$@"
    status=$?
    case $status in 0 | 2) exit "$status" ;; esac
    fault="$candidate exited with status $status"
    run_fallback "$@"
}

# PYTHONPATH and the like belong to the project, whose modules may shadow the standard library.
# The script is bypassed because an older pip's imports `re`, a seventh of the hook's time.
run_hook() {
    shift
    read -r first_line <"$candidate"
    python=${first_line#'#!'}
    case $python in /*/python*) ;; *) python= ;; esac
    if [ -x "$python" ] && [ -s "$python" ]; then
        "$python" -EPc 'from mokata_hooks.main import main; main(); raise SystemExit(1)' "$@"
    else
        (
            unset PYTHONPATH PYTHONHOME PYTHONPLATLIBDIR PYTHONINSPECT PYTHONIOENCODING
            unset PYTHONWARNINGS PYTHONNOUSERSITE
            exec "$candidate" "$@"
        )
    fi
}

run_fallback() {
    [ ! -f "$fallback" ] || command . "$fallback"
    # The fallback exits unless it is damaged. `event_type` is set by the wiring.
    [ "$fault" != absent ] || exit 0
    printf 'BLOCKED [hook-fault] %s. Reinstall mokata, then run: mokata setup\n' "$fault" >&2
    [ "${event_type:-before-tool}" != before-tool ] || exit 2
    exit 0
}

# `mokata setup` records its script directory in a file that git ignores.
start_recorded() {
    state=$checkout/.mokata/temp_local
    if [ -f "$state/install" ] && [ -r "$state/install" ]; then
        read -r _version directory <"$state/install"
        candidate=$directory/$program
        [ "$fault" != absent ] || fault="$candidate, recorded in $state/install, does not exist"
        start_program "$@"
    elif [ "$fault" = absent ] && [ -d "$state/fired" ]; then
        fault="$program is not on PATH, although $state/fired shows that it has run here"
    fi
}

# Worktrees share an installation. A bare repository has linked worktrees and no main checkout.
start_from_worktrees() {
    top=$root
    while [ ! -e "$top/.git" ] && [ "$top" != "${top%/*}" ]; do top=${top%/*}; done
    common=$top/.git
    if [ -f "$top/.git" ]; then
        read -r _label common <"$top/.git"
        case $common in /* | ?:*) ;; *) common=$top/$common ;; esac
        common=${common%/worktrees/*}
        checkout=${common%/.git}${root#"$top"}
        start_recorded "$@"
    fi
    for pointer in "$common"/worktrees/*/gitdir; do
        [ -f "$pointer" ] || continue
        read -r checkout <"$pointer"
        case $checkout in /* | ?:*) ;; *) checkout=${pointer%/*}/$checkout ;; esac
        checkout=${checkout%/.git}${root#"$top"}
        start_recorded "$@"
    done
}

# The `mokata` of the public index has programs of the same names. Its hook fails on our arguments,
# which Copilot takes for a refusal. An installer's script shows which package it starts.
is_other_package() {
    for _ in 1 2 3 4 5 6 7 8; do
        read -r line || return 1
        case $line in
            from\ mokata.*) return 0 ;;
            from\ mokata_* | MZ*) return 1 ;;
        esac
    done
    return 1
}

start_from_path() {
    search=$root/.venv/bin:$PATH:$HOME/.local/bin:
    while [ -n "$search" ]; do
        candidate=${search%%:*}/$program
        search=${search#*:}
        { [ -f "$candidate" ] && [ -r "$candidate" ] && is_other_package <"$candidate"; } ||
            start_program "$@"
    done
}

if [ "$1" != "$program" ]; then
    # Wiring at user scope names the program by its absolute path.
    candidate=$1
    fault="$candidate, which $0 starts, does not exist"
    start_program "$@"
else
    checkout=$d
    start_recorded "$@"
    start_directory=$PWD
    cd -P "$d" && root=$PWD && cd "$start_directory"
    start_from_worktrees "$@"
    start_from_path "$@"
fi
if [ -n "$is_query" ] || [ "$program" != mokata-hook ]; then
    [ "$fault" != absent ] || fault="mokata is not installed here"
    printf '%s. %s\n' "$fault" "${remedy:-Install mokata, then run: mokata setup <client>}" >&2
    exit 127
fi
run_fallback "$@"
}
