"""The supported coding clients, and the components that `setup` installs for each."""

from mokata.codec import suggest
from mokata.errors import InvalidInputError
from mokata.harness.components.aider import AfterEditCheck, ReadPrompts
from mokata.harness.components.base import (
    AFTER_TOOL_EVENT,
    BEFORE_TOOL_EVENT,
    PROMPT_EVENT,
    SESSION_START_EVENT,
    STOP_EVENT,
)
from mokata.harness.components.codex_features import CodexFeatures
from mokata.harness.components.hooks import HookDeclaration, HookEntries
from mokata.harness.components.legacy_settings import LegacySettings
from mokata.harness.components.prompts import CommandFiles, SkillFiles
from mokata.harness.components.scripts import OpenCodePlugin
from mokata.harness.components.servers import (
    GRANTED_TOOLS,
    SERVER_NAME,
    JsonServer,
    SkillBudget,
    ToolGrants,
)
from mokata.harness.components.status_line import StatusLine
from mokata.harness.components.toml_server import TomlServer
from mokata.harness.install_target import ScopedPath
from mokata.harness.model import Client
from mokata.skills.catalog import MAIN_SKILLS

# Most clients allow the write after this timeout, so the hook's own is shorter.
_HOOK_TIMEOUT_SECONDS = 60
_COMMAND_TYPE_FIELD = ("type", "command")
_VERSION_1 = (("version", 1),)
_NO_PLACEHOLDER = "what they wrote after the command."


def _use_in_both_scopes(path: str) -> ScopedPath:
    return ScopedPath(path, path)


def _declare_skills(*shared_namespaces: ScopedPath) -> SkillFiles:
    return SkillFiles(_use_in_both_scopes(".agents/skills"), shared_namespaces=shared_namespaces)


_CLAUDE_SETTINGS = _use_in_both_scopes(".claude/settings.json")
_CLAUDE_SKILLS = _use_in_both_scopes(".claude/skills")
_CLAUDE_SHELLS = "Bash|PowerShell|Monitor"
CLAUDE_HOOKS = HookEntries(
    _CLAUDE_SETTINGS,
    hooks=(
        HookDeclaration(
            BEFORE_TOOL_EVENT, "PreToolUse", f"Write|Edit|MultiEdit|NotebookEdit|{_CLAUDE_SHELLS}"
        ),
        HookDeclaration(BEFORE_TOOL_EVENT, "PreToolUse", "mcp__(plugin_mokata_)?mokata__.*"),
        HookDeclaration(AFTER_TOOL_EVENT, "PostToolUse", _CLAUDE_SHELLS),
        HookDeclaration(AFTER_TOOL_EVENT, "PostToolUseFailure", _CLAUDE_SHELLS),
        HookDeclaration(SESSION_START_EVENT, "SessionStart"),
        HookDeclaration(PROMPT_EVENT, "UserPromptSubmit"),
        HookDeclaration(STOP_EVENT, "Stop"),
    ),
    handler_fields=(_COMMAND_TYPE_FIELD, ("timeout", _HOOK_TIMEOUT_SECONDS)),
    fail_closed_fields=(("onFailure", "block"),),
    root_variable="CLAUDE_PROJECT_DIR",
)
CLAUDE = Client(
    "claude",
    "Claude Code",
    ("claude",),
    (
        CLAUDE_HOOKS,
        LegacySettings(_CLAUDE_SETTINGS),
        StatusLine(_CLAUDE_SETTINGS, root_variable="CLAUDE_PROJECT_DIR"),
        JsonServer(ScopedPath(".mcp.json", ".claude.json"), uses_plugin_command=True),
        ToolGrants(
            ScopedPath(_CLAUDE_SETTINGS.project),
            items=((("enabledMcpjsonServers",), (SERVER_NAME,)),),
        ),
        # No wildcard: an `ask` rule next to one would override the user's grants.
        ToolGrants(
            _CLAUDE_SETTINGS,
            items=(
                (
                    ("permissions", "allow"),
                    tuple(f"mcp__{SERVER_NAME}__{t}" for t in GRANTED_TOOLS),
                ),
                (("permissions", "ask"), (f"mcp__{SERVER_NAME}__approve",)),
            ),
        ),
        SkillBudget(_CLAUDE_SETTINGS),
        SkillFiles(_CLAUDE_SKILLS, shared_namespaces=(_use_in_both_scopes(".claude/commands"),)),
        CommandFiles(
            _use_in_both_scopes(".claude/commands/mokata"), pattern="{}.md", is_user_only=True
        ),
    ),
    overrides=(
        _use_in_both_scopes(".claude/settings.local.json"),
        ScopedPath(user=".claude/plugins/installed_plugins.json"),
    ),
    first_start_hint="Start (or restart) Claude Code in the project root, and trust the directory.",
    has_subagents=True,
    is_integration_tested=True,
)

CODEX = Client(
    "codex",
    "Codex CLI",
    ("codex",),
    (
        HookEntries(
            _use_in_both_scopes(".codex/hooks.json"),
            hooks=(
                HookDeclaration(
                    BEFORE_TOOL_EVENT, "PreToolUse", "^(apply_patch|Bash|mcp__mokata__.*)$"
                ),
                HookDeclaration(AFTER_TOOL_EVENT, "PostToolUse", "^Bash$"),
                HookDeclaration(SESSION_START_EVENT, "SessionStart"),
                HookDeclaration(PROMPT_EVENT, "UserPromptSubmit"),
                HookDeclaration(STOP_EVENT, "Stop"),
            ),
            handler_fields=(_COMMAND_TYPE_FIELD, ("timeout", _HOOK_TIMEOUT_SECONDS)),
            windows_field="commandWindows",
        ),
        CodexFeatures(_use_in_both_scopes(".codex/config.toml")),
        TomlServer(_use_in_both_scopes(".codex/config.toml")),
        _declare_skills(),
    ),
    first_start_hint="Start Codex here, trust the directory, and trust mokata's hooks in /hooks.",
    is_integration_tested=True,
)

_GEMINI_SETTINGS = _use_in_both_scopes(".gemini/settings.json")
GEMINI = Client(
    "gemini",
    "Gemini CLI",
    ("gemini",),
    (
        HookEntries(
            _GEMINI_SETTINGS,
            allows_comments=True,
            hooks=(
                HookDeclaration(
                    BEFORE_TOOL_EVENT,
                    "BeforeTool",
                    "^(write_file|replace|run_shell_command|mcp_mokata_.*)$",
                ),
                HookDeclaration(AFTER_TOOL_EVENT, "AfterTool", "^run_shell_command$"),
                HookDeclaration(SESSION_START_EVENT, "SessionStart"),
                HookDeclaration(PROMPT_EVENT, "BeforeAgent"),
                HookDeclaration(STOP_EVENT, "AfterAgent"),
            ),
            handler_fields=(
                ("name", SERVER_NAME),
                _COMMAND_TYPE_FIELD,
                ("timeout", _HOOK_TIMEOUT_SECONDS * 1000),
            ),
        ),
        JsonServer(_GEMINI_SETTINGS, allows_comments=True),
        _declare_skills(_use_in_both_scopes(".gemini/skills")),
        CommandFiles(
            _use_in_both_scopes(".gemini/commands/mokata"), pattern="{}.toml", arguments="{{args}}"
        ),
    ),
    first_start_hint="Start Gemini CLI in the project root, and trust the directory.",
    is_integration_tested=True,
)

_COPILOT_SHELLS = "bash|powershell|write_bash|write_powershell"
COPILOT = Client(
    "copilot",
    "GitHub Copilot",
    ("copilot", "code"),
    (
        HookEntries(
            ScopedPath(".github/hooks/mokata.json", ".copilot/hooks/mokata.json"),
            preamble=_VERSION_1,
            hooks=(
                HookDeclaration(
                    BEFORE_TOOL_EVENT,
                    "preToolUse",
                    f"create|edit|str_replace_editor|apply_patch|{_COPILOT_SHELLS}|mokata-.*",
                ),
                HookDeclaration(AFTER_TOOL_EVENT, "postToolUse", _COPILOT_SHELLS),
                HookDeclaration(AFTER_TOOL_EVENT, "postToolUseFailure", _COPILOT_SHELLS),
                HookDeclaration(SESSION_START_EVENT, "sessionStart"),
                HookDeclaration(PROMPT_EVENT, "userPromptSubmitted"),
                HookDeclaration(STOP_EVENT, "agentStop"),
            ),
            handler_fields=(_COMMAND_TYPE_FIELD, ("timeoutSec", _HOOK_TIMEOUT_SECONDS)),
            is_grouped=False,
            passes_event_name=True,
            command_field="bash",
            windows_field="powershell",
        ),
        JsonServer(ScopedPath(".mcp.json"), uses_plugin_command=True),  # shared with Claude Code
        JsonServer(ScopedPath(user=".copilot/mcp-config.json")),
        JsonServer(
            ScopedPath(".vscode/mcp.json"),
            allows_comments=True,
            key="servers",
            fields=(("type", "stdio"),),
        ),
        _declare_skills(ScopedPath(".github/skills", ".copilot/skills"), _CLAUDE_SKILLS),
        CommandFiles(
            ScopedPath(".github/prompts"), pattern="mokata-{}.prompt.md", arguments=_NO_PLACEHOLDER
        ),
    ),
    overrides=(
        ScopedPath(".github/copilot/settings.json", ".copilot/settings.json"),
        ScopedPath(".github/copilot/settings.local.json", ".copilot/config.json"),
    ),
    aliases=("vscode",),
    note="The CLI is tested for real, and VS Code on its documented formats.",
    first_start_hint=(
        "Start Copilot here, and trust the directory: until then it skips the hooks silently."
    ),
    is_integration_tested=True,
)

CURSOR = Client(
    "cursor",
    "Cursor",
    ("cursor", "cursor-agent"),
    (
        HookEntries(
            _use_in_both_scopes(".cursor/hooks.json"),
            allows_comments=True,
            preamble=_VERSION_1,
            hooks=(
                HookDeclaration(
                    BEFORE_TOOL_EVENT,
                    "preToolUse",
                    "Shell|Write|Edit|StrReplace|ApplyPatch|Delete|MCP:.*",
                    allow_output='{"permission": "allow"}',
                ),
                HookDeclaration(AFTER_TOOL_EVENT, "postToolUse", "Shell"),
                HookDeclaration(AFTER_TOOL_EVENT, "postToolUseFailure", "Shell"),
                HookDeclaration(SESSION_START_EVENT, "sessionStart"),
                HookDeclaration(
                    PROMPT_EVENT, "beforeSubmitPrompt", allow_output='{"continue": true}'
                ),
                HookDeclaration(STOP_EVENT, "stop"),
            ),
            fail_closed_fields=(("failClosed", True),),
            handler_fields=(("timeout", _HOOK_TIMEOUT_SECONDS),),
            is_grouped=False,
        ),
        JsonServer(
            _use_in_both_scopes(".cursor/mcp.json"),
            allows_comments=True,
            fields=(("type", "stdio"),),
            workspace="${workspaceFolder}",
        ),
        _declare_skills(_use_in_both_scopes(".cursor/skills"), _CLAUDE_SKILLS),
        CommandFiles(_use_in_both_scopes(".cursor/commands"), arguments=_NO_PLACEHOLDER),
    ),
    first_start_hint="Open the directory in Cursor, trust it, and switch on the mokata MCP server.",
)

WINDSURF = Client(
    "windsurf",
    "Windsurf",
    ("windsurf", "devin"),
    (
        # Its two agents, Cascade and Devin, each have their own hooks.
        HookEntries(
            ScopedPath(
                ".windsurf/hooks.json",
                ".codeium/windsurf/hooks.json",
                ScopedPath(".devin/hooks.json"),
            ),
            hooks=(
                HookDeclaration(BEFORE_TOOL_EVENT, "pre_write_code"),
                HookDeclaration(BEFORE_TOOL_EVENT, "pre_run_command"),
                HookDeclaration(BEFORE_TOOL_EVENT, "pre_mcp_tool_use"),
                HookDeclaration(AFTER_TOOL_EVENT, "post_run_command"),
                HookDeclaration(PROMPT_EVENT, "pre_user_prompt"),
            ),
            handler_fields=(("show_output", True),),
            is_grouped=False,
        ),
        HookEntries(
            ScopedPath(".devin/hooks.v1.json", ".config/devin/config.json"),
            allows_comments=True,
            hooks=(
                HookDeclaration(
                    BEFORE_TOOL_EVENT,
                    "PreToolUse",
                    "^(write|edit|apply_patch|notebook_edit|exec|write_to_process|mcp__mokata__.*)$",
                ),
                HookDeclaration(AFTER_TOOL_EVENT, "PostToolUse", "^exec$"),
                HookDeclaration(SESSION_START_EVENT, "SessionStart"),
                HookDeclaration(PROMPT_EVENT, "UserPromptSubmit"),
                HookDeclaration(STOP_EVENT, "Stop"),
            ),
            handler_fields=(_COMMAND_TYPE_FIELD,),
            has_top_level_events=True,
        ),
        JsonServer(ScopedPath(user=".codeium/windsurf/mcp_config.json")),
        _declare_skills(ScopedPath(".windsurf/skills", ".codeium/windsurf/skills")),
        CommandFiles(
            ScopedPath(".windsurf/workflows", ".codeium/windsurf/global_workflows"),
            arguments=_NO_PLACEHOLDER,
        ),
    ),
    aliases=("cascade", "devin"),
    note="The MCP server is wired at user scope only. Cascade takes no briefing or stop hook.",
    first_start_hint="Open the directory in Windsurf, and trust it.",
)

_OPENCODE_CONFIG = ScopedPath(
    "opencode.json",
    ".config/opencode/opencode.json",
    ScopedPath("opencode.jsonc", ".config/opencode/opencode.jsonc"),
)
# OpenCode writes this into a file that lacks it, which would change the tree at its first start.
_OPENCODE_SCHEMA = (("$schema", "https://opencode.ai/config.json"),)
OPENCODE = Client(
    "opencode",
    "OpenCode",
    ("opencode",),
    (
        OpenCodePlugin(
            ScopedPath(".opencode/plugins/mokata.js", ".config/opencode/plugins/mokata.js")
        ),
        JsonServer(
            _OPENCODE_CONFIG,
            allows_comments=True,
            preamble=_OPENCODE_SCHEMA,
            key="mcp",
            fields=(("type", "local"),),
            has_argv_command=True,
        ),
        ToolGrants(
            _OPENCODE_CONFIG,
            allows_comments=True,
            preamble=_OPENCODE_SCHEMA,
            members=((("permission", "mokata_approve"), "ask"),),
        ),
        _declare_skills(ScopedPath(".opencode/skills", ".config/opencode/skills"), _CLAUDE_SKILLS),
        CommandFiles(ScopedPath(".opencode/commands", ".config/opencode/commands")),
    ),
    first_start_hint="Start OpenCode here (restart it if it is open).",
    is_integration_tested=True,
)

_LAST_MESSAGE = "their latest message."
_AIDER_CONFIG = _use_in_both_scopes(".aider.conf.yml")
_AIDER_PROMPTS = _use_in_both_scopes(".aider/mokata")
AIDER = Client(
    "aider",
    "Aider",
    ("aider",),
    (
        AfterEditCheck(_AIDER_CONFIG),
        ReadPrompts(_AIDER_CONFIG, _AIDER_PROMPTS),
        CommandFiles(
            _AIDER_PROMPTS, pattern="{}.md", arguments=_LAST_MESSAGE, skill_names=MAIN_SKILLS
        ),
        CommandFiles(_use_in_both_scopes(".aider/commands"), arguments=_LAST_MESSAGE),
    ),
    note="It has no hook before an edit, so mokata objects after one.",
    first_start_hint="Start Aider here. mokata can object only after each edit.",
)

CLIENTS = {c.name: c for c in (CLAUDE, CODEX, GEMINI, COPILOT, CURSOR, WINDSURF, OPENCODE, AIDER)}


def get_client(name: str) -> Client:
    """Return the client called `name`, or raise if it is not supported."""
    if name.lower() == "cowork":
        fix = "Install mokata's plugin there. Cowork runs no hooks, so no gate is enforced."
        raise InvalidInputError("Cowork has no files to wire.", fix)
    if name.lower() not in CLIENTS:
        raise InvalidInputError(
            f"`{name}` is not a client that mokata knows.", suggest(name, CLIENTS)
        )
    return CLIENTS[name.lower()]
