"""The benchmark cases and their targets."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from interfaces import (
    PAYLOADS,
    build_api_workload,
    build_command_workload,
    build_edit_workload,
    build_event_workload,
    build_mcp_start_workload,
    build_mcp_tool_workload,
    build_tool_workload,
)
from measuring import Product, Timing
from projects import RUNNER, generate_functions, generate_sentences

Workload = Callable[[Product], Timing]


@dataclass
class Case:
    work: Workload
    ratio: float = 2
    """How many times as fast as the reference it is to be."""
    under: dict[str, float] = field(default_factory=dict)
    """Milliseconds, by the size of the project."""
    has_no_reference: bool = False
    """The reference has no such feature."""
    reference_work: Workload | None = None
    """The reference's workload, if it differs."""
    bare_work: Workload | None = None
    """The bare work, to which this may add 200 ms and 5%."""
    rounds: int = 9
    small_only: bool = False
    """The project's size does not affect it."""
    constant_time_sizes: tuple[str, ...] = ()
    """The projects in which it may take no longer than in the small one."""


CART = "/repo/shop/cart.py"
PROMPT = "Why does the billing worker retry after a timeout?"
QUERIES = [PROMPT, *(f"{text} cache" for text in generate_sentences(2, 5, 4))]
ADDED = "def discounted(prices, percent):\n    return sum(prices) * percent\n\n\ndef item_7("
EDIT = build_tool_workload("Edit", file_path=CART, old_string="def item_7(", new_string=ADDED)
SED = "sed -i s/item_7/seven/ shop/cart.py"
SCRIPT = """python - <<'END'
text = open("shop/cart.py").read()
open("shop/cart.py", "w").write(text.replace("item_7", "seven"))
END"""
FIVE_MB = generate_functions(91_500)
LARGE_PROJECT_LIMITS = {"large": 150}
FINDING_EXIT_CODES = (0, 1)

hook_case = partial(Case, rounds=41, constant_time_sizes=("old", "large"))
# These hooks also run git, which reads its whole index.
tree_hook_case = partial(hook_case, constant_time_sizes=("old",))
small_hook_case = partial(hook_case, constant_time_sizes=(), small_only=True)
HOOKS = {
    "edit": hook_case(EDIT, 6),
    # The reference has hooks only for Claude Code, so each dialect is compared with those.
    **{
        f"edit, {file.stem}": small_hook_case(
            build_edit_workload(file.stem), 6, reference_work=EDIT, rounds=21
        )
        for file in sorted(PAYLOADS.glob("*.json"))
        if file.stem != "claude"
    },
    "refused edit": tree_hook_case(
        build_tool_workload("Write", refused=True, file_path="/repo/shop/x.py", content="x = 1")
    ),
    "5 MB write": small_hook_case(
        build_tool_workload("Write", file_path=CART, content=FIVE_MB), rounds=5
    ),
    # One such character makes Python keep the whole text at four bytes for each.
    "5 MB write with an emoji": small_hook_case(
        build_tool_workload("Write", file_path=CART, content=f"{FIVE_MB}# 🛒"), rounds=5
    ),
    "read-only command": hook_case(build_tool_workload("Bash", command="git status | head")),
    "command that writes": hook_case(build_tool_workload("Bash", command=SED, between=SED)),
    "loop": small_hook_case(
        build_tool_workload("Bash", command="for f in shop/*.py; do wc -l $f; done")
    ),
    "inline Python that writes": small_hook_case(
        build_tool_workload("Bash", command=SCRIPT, between=SCRIPT)
    ),
    "opaque command": tree_hook_case(build_tool_workload("Bash", command="python gen.py")),
    "opaque command that writes": tree_hook_case(
        build_tool_workload("Bash", command="python gen.py", between=SED)
    ),
    "briefing": hook_case(
        build_event_workload("SessionStart", source="startup"), 4, LARGE_PROJECT_LIMITS
    ),
    "prompt": hook_case(
        build_event_workload("UserPromptSubmit", prompt=PROMPT), 3, LARGE_PROJECT_LIMITS
    ),
    "stop": hook_case(
        build_event_workload("Stop", stop_hook_active=False, last_assistant_message="Which one?")
    ),
    "status line": hook_case(build_event_workload("Status")),
}

READ_COMMANDS = """
    status; progress; sessions; resume; windows; spec show; gate status; approve; audit; rules
    memory; bootstrap; query callers item_7; index; lat-check; skills; suggest --fresh; menu
    config get profile; validate; coverage; budget; mode; harness; version; --help; preview
    plan list; decompose; worktree list; watch --once; govern; session list; vault list
    stacks list; secret ignores"""
PUSH = "mokata session push {n} --allow-in-progress --yes"
NEW_PROJECT = "mkdir ../{n} && git init -q ../{n}"
INITIALISED = f"{NEW_PROJECT} && mokata init --yes --path ../{{n}}"
COMMANDS = {
    **{
        line: Case(build_command_workload(f"mokata {line}"))
        for line in map(str.strip, READ_COMMANDS.strip().replace("\n", ";").split(";"))
    },
    "docsync": Case(build_command_workload("mokata docsync", FINDING_EXIT_CODES)),
    "doctor": Case(build_command_workload("mokata doctor", FINDING_EXIT_CODES)),
    "spec-check": Case(
        build_command_workload("mokata spec-check --files shop/cart.py", FINDING_EXIT_CODES)
    ),
    "ci-check": Case(
        build_command_workload("mokata ci-check --files shop/cart.py", FINDING_EXIT_CODES)
    ),
    "init": Case(
        build_command_workload("mokata init --yes --path ../{n}", setup=NEW_PROJECT),
        small_only=True,
    ),
    "config set": Case(
        build_command_workload(
            "mokata config set settings.baseline.test_command {n} --yes --path ../{n}",
            setup=INITIALISED,
        ),
        small_only=True,
    ),
    "stacks install": Case(
        build_command_workload(
            "mokata stacks install python-web --force --yes --path ../{n}", setup=INITIALISED
        ),
        small_only=True,
    ),
    "vault push": Case(
        build_command_workload(
            "mokata vault push {n} ../{n}.md --yes", setup="echo '# {n}' > ../{n}.md"
        )
    ),
    "session push": Case(build_command_workload(PUSH)),
    "session pull": Case(
        build_command_workload(
            "mokata session pull {n} --into ../{n} --force --yes", setup=f"{INITIALISED} && {PUSH}"
        )
    ),
    "memory add": Case(
        build_command_workload("mokata memory add {n} yes --yes"), has_no_reference=True
    ),
    "test": Case(
        build_command_workload("mokata test", (1,)),
        has_no_reference=True,
        bare_work=build_command_workload(RUNNER, (1,)),
    ),
    "verify": Case(build_command_workload("mokata verify", (1,)), has_no_reference=True),
}

WARM_SERVER_LIMITS = {"small": 20}
TOOLS = {
    "start": Case(build_mcp_start_workload()),
    "start and first result": Case(build_mcp_start_workload("status")),
    **{
        name: Case(build_mcp_tool_workload(name, **arguments), under=WARM_SERVER_LIMITS)
        for name, arguments in {
            "status": {},
            "progress": {},
            "spec_show": {},
            "recall": {"query": PROMPT},
            "query": {"target": "item_7"},
            "audit": {},
            "rules": {},
            "skills": {},
            "lanes": {},
            "ci_check": {"files": "shop/cart.py"},
            "doctor": {},
        }.items()
    },
    "remember": Case(build_mcp_tool_workload("remember", subject="database", value="Postgres 16")),
    "verify": Case(
        build_mcp_tool_workload("verify"), under=WARM_SERVER_LIMITS, has_no_reference=True
    ),
}

API = {
    "load": Case(
        build_api_workload('MemoryStore.from_surface(Surface.load("."))', QUERIES), rounds=3
    ),
    "recall": Case(build_api_workload('store.recall("note.7")', QUERIES), rounds=3),
    "recall_relevant": Case(
        build_api_workload("store.recall_relevant(query)", QUERIES), under={"old": 5}, rounds=3
    ),
    "skill": Case(build_api_workload('command_markdown(get_skill("spec"))', QUERIES), rounds=3),
}

GROUPS = {"hook": HOOKS, "cli": COMMANDS, "mcp": TOOLS, "api": API}
CASES = {f"{group} {name}": case for group, table in GROUPS.items() for name, case in table.items()}
