"""No limit of the analyzer hides a command from the guard. The commands are never run."""

import base64
import hashlib
import subprocess

import pytest

from mokata_hooks.shell import analyzer, budget, virtual_fs
from mokata_hooks.shell.commands import fileops, git_queries
from support.hook_calls import HookShop

DIGEST = base64.b64encode(hashlib.sha512(b"x").digest()).decode()
FAKE_TOKEN = "ghp_" + "".join(filter(str.isalnum, DIGEST))[:36]
BLOCKED_COMMANDS = {
    "mokata approve p-1 --yes": "self-protect",
    "rm -rf .mokata/temp_local": "self-protect",
    "git clean -fdx": "self-protect",
    "echo x > shop/cart.py": "no-code-without-failing-test",
    f"echo {FAKE_TOKEN} > token.txt": "secret-guard",
}
HARMLESS_COMMAND = "echo x > notes.md"
NESTED_LOOP = "for i in {1..100}; do for j in {1..100}; do echo $i $j; done; done"
# Each `@@` is replaced with a command.
TEMPLATES = {
    "1 MB of commands": "echo a b; " * 100_000 + "@@",
    "many assignments": "".join(f"name_{index}=1\n" for index in range(3000)) + "@@",
    "long heredoc": "cat > notes.txt <<'END'\n" + "some text\n" * 3000 + "END\nls !(a)\n@@",
    "extglob": "shopt -s extglob\nls -d !(shop|tests)\n@@",
    "extglob in a loop": "for name in !(shop); do @@; done",
    "extglob in a function": "run() { ls !(a|b); @@; }; run",
    "extglob in a condition": "if ls !(a); then exit; fi; @@",
    "extglob in a case": "case a in b) ls !(a);; a) @@;; esac",
    "extglob in a subshell": "(cd shop; ls !(a)); @@",
    "zsh qualifier": "ls *(.om[1]) && @@",
    "coproc": "coproc { @@; }",
    "case fallthrough": "case a in a) :;& b) @@;; esac",
    "case in a substitution": "x=$(case a in a) @@;; esac)",
    "comment in a substitution": "x=$(ls # it's a)\n@@\n)",
    "line that starts with a backslash": "ls\n\\\n@@",
    "exit in the background": "exit & @@",
    "unclosed quote": "ls !(a); @@\necho it's",
    "timed subshell": "time (ls; @@)",
    "quoted heredoc operator": "ls !(a); echo 'a << END'\n@@\ncat <<END\nEND",
    "long list with redirects": "ls 2>/dev/null && " * 600 + "@@",
    "nested loops": f"{NESTED_LOOP}; @@",
    "last iteration": "for i in {1..9999} z; do if [ $i = z ]; then @@; fi; done",
    "loop after loops": f"{NESTED_LOOP}; for i in a b; do @@; done",
    "doubled variable": "a=xx; " + "a=$a$a; " * 40 + "echo $a; @@",
    "long wildcard": "x=$(ls " + "?" * 1100 + " a); cd . " + "?" * 1100 + "; @@",
    "sh -c": "bash -c 'ls !(a); @@'",
    "eval": f"eval '{NESTED_LOOP}; @@'",
    "substitution": f"x=$({NESTED_LOOP}; @@)",
    "Python loops": "python - <<'END'\nimport os\nitems = 'a b c d e f g h i j'.split()\n"
    "for a in items:\n for b in items:\n  for c in items:\n   for d in items: x = a + b\n"
    "os.system('@@')\nEND",
    "long Python": f"python - <<'END'\nimport os\nx = '{'a ' * 200_000}'\nos.system('@@')\nEND",
    "Python with a shell variable": "python -c \"import os; x = $COUNT; os.system('@@')\"",
    "long JavaScript": f"node - <<'END'\nx = '{'a ' * 60_000}'\nexecSync('@@')\nEND",
}


@pytest.fixture(scope="module")
def hook_shop(tmp_path_factory):
    return HookShop(tmp_path_factory.mktemp("limits") / "shop").open_run()


@pytest.fixture(autouse=True)
def lower_step_limits(monkeypatch):
    """Only step counts end the analysis, so the results do not depend on the machine's speed."""
    monkeypatch.setattr(budget, "MAX_STEPS", 4000)
    monkeypatch.setattr(budget, "MAX_SAMPLED_STEPS", 20_000)
    monkeypatch.setattr(budget, "MAX_SECONDS", 600)
    monkeypatch.setattr(budget, "MAX_SAMPLED_SECONDS", 600)
    monkeypatch.setattr(git_queries, "TIMEOUT_SECONDS", 600)


def get_refusal(hook_shop, command):
    payload = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(hook_shop.root)}
    response = hook_shop.call(payload)
    return response.stderr if response.exit_code else None


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_command_gets_the_verdict_of_its_short_form(hook_shop, name):
    for command, gate in BLOCKED_COMMANDS.items():
        refusal = get_refusal(hook_shop, TEMPLATES[name].replace("@@", command))
        assert f"BLOCKED [{gate}]" in str(refusal), command
    assert get_refusal(hook_shop, TEMPLATES[name].replace("@@", HARMLESS_COMMAND)) is None


@pytest.mark.parametrize(
    "command",
    [
        "for name in {1..600} {a..z}{a..z} .mokata {a..z}; do rm -rf $name; done",
        "rm -rf {.mokata,{1..5000}}",
        "sed -i s/1/2/ {1..600} .mokata/manifest.json {a..z}",
        "find . -name ledger.jsonl -delete",
    ],
)
def test_a_truncated_list_still_includes_mokata_state(hook_shop, monkeypatch, command):
    monkeypatch.setattr(virtual_fs.VirtualFileSystem.walk, "__defaults__", (None, 1, ()))
    assert "BLOCKED [self-protect]" in str(get_refusal(hook_shop, command))


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        pytest.param("( " * 100 + "@@" + " )" * 100, "nests", id="subshells"),
        pytest.param("echo " + "$(echo " * 2000 + "$(@@)" + ")" * 2000, "nests", id="recursion"),
        pytest.param("pwd && " * 20_000 + "@@", "20000 steps", id="steps"),
        pytest.param("echo '" + "a " * 2_000_000 + "'; @@", "longer than", id="length"),
    ],
)
def test_a_command_past_every_limit_runs_only_if_it_shows_no_write(hook_shop, template, cause):
    for command in BLOCKED_COMMANDS:
        assert (
            cause
            in analyzer.analyze_command(template.replace("@@", command), "", {}).analysis_failure
        )
    assert "BLOCKED [hook-fault]" in get_refusal(
        hook_shop, template.replace("@@", "git clean -fdx")
    )
    assert get_refusal(hook_shop, template.replace("@@", "ls 2>/dev/null")) is None


def test_a_crash_of_the_analyzer_blocks_writes_only(hook_shop, monkeypatch):
    monkeypatch.setattr(fileops, "simulate_rm", None)
    assert "raised TypeError" in get_refusal(hook_shop, "rm -rf .mokata")
    monkeypatch.setattr(analyzer, "Shell", None)
    assert all(get_refusal(hook_shop, command) for command in BLOCKED_COMMANDS)
    assert get_refusal(hook_shop, "cd shop && ls 2>&1 | wc -l") is None


def test_a_git_timeout_blocks_only_commands_that_may_remove_state(hook_shop, monkeypatch):
    def raise_timeout(*_args, **_options):
        raise subprocess.TimeoutExpired("git", 4)

    monkeypatch.setattr(subprocess, "run", raise_timeout)
    failures = {
        command: bool(analyzer.analyze_command(command, str(hook_shop.root), {}).analysis_failure)
        for command in ("git clean -fdx", "git checkout main", "git diff > notes.md")
    }
    assert [command for command, has_failed in failures.items() if has_failed] == ["git clean -fdx"]
