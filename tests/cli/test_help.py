import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from mokata.admin.init import InitMode
from mokata.admin.manual import MANUAL_TOPICS, list_manual_pages
from mokata.installation import Installation, InstallMethod
from mokata_cli.catalog import COMMAND_NAMES
from mokata_cli.help import _EXAMPLES
from mokata_cli.main import build_app
from support import require_dependency
from support.in_process import run_cli
from support.shop import BIN
from support.terminal import Terminal, start_in_terminal
from support.wiring import read_tree

DOCS = Path(__file__).parents[2] / "docs"
# Commands without --yes that have no result to print as JSON.
NON_READ_COMMANDS = {
    "config wizard": "asks",
    "migrate": "only fails, with a remedy",
    **dict.fromkeys(
        ("apply", "export", "gate clear", "progress mark", "progress record-review"), "writes"
    ),
}


def iter_commands(command, argv=()):
    children = getattr(command, "commands", {})
    if argv and (not children or command.invoke_without_command):
        yield " ".join(argv), command
    for name, child in children.items():
        yield from iter_commands(child, (*argv, name))


@pytest.fixture(scope="module")
def commands():
    return dict(iter_commands(typer.main.get_command(build_app())))


def collect_options(command):
    return {flag for param in command.params for flag in (*param.opts, *param.secondary_opts)}


def test_every_command_that_only_reads_has_json(commands):
    lacking = {name for name, c in commands.items() if not collect_options(c) & {"--json", "--yes"}}
    assert lacking == set(NON_READ_COMMANDS)


def test_no_usage_line_has_doubled_brackets(commands):
    usages = [command.get_usage(typer.Context(command)) for command in commands.values()]
    assert [usage for usage in usages if "[[" in usage] == []


def test_every_command_takes_path_and_says_what_it_does(commands):
    assert [n for n, c in commands.items() if not (c.help and "--path" in collect_options(c))] == []
    assert {name.split()[0] for name in commands} == set(COMMAND_NAMES)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rules --path nowhere override x --file a.py --reason why", "nowhere is not a directory"),
        ("progress --path nowhere mark spec", "nowhere is not a directory"),
        ("plan --path nowhere show", "nowhere is not a directory"),
        ("team --path nowhere status", "nowhere is not a directory"),
        ("mode --json set local", "`set` has no option --json"),
        ("memory --all forget x", "`forget` has no option --all"),
    ],
)
def test_no_option_before_a_subcommand_is_lost(line, cause):
    argv = line.split()
    assert cause in str(CliRunner().invoke(build_app(argv[0]), argv).exception)


def test_examples_and_quickstarts_use_real_commands_and_options(commands):
    lines = [line for mode in InitMode for line, _ in mode.quickstart if line.startswith("mokata")]
    lines = [line.removeprefix("mokata ") for line in lines]
    for line in (*lines, *(line for group in _EXAMPLES.values() for line in group)):
        argv = shlex.split(line)
        if "--help" not in argv:
            name = next(name for name in (" ".join(argv[:2]), argv[0]) if name in commands)
            commands[name].make_context(name, argv[len(name.split()) :])  # raises on a misuse


def test_piped_help_is_plain_and_has_the_everyday_commands_first(shop):
    text = shop.run_cli("help").assert_ok().out
    assert text.isascii()
    assert "\x1b" not in text
    assert re.search(r"Every day:\n  init .*Runs:.*Examples:\n +mokata init\n", text, re.S)


def test_a_terminal_gets_colour_unless_no_color_is_set(shop):
    for arguments in (["doctor", "--help"], ["tour"], ["verfy"]):
        code = 2 * (arguments == ["verfy"])
        assert "\x1b[" in start_in_terminal(shop.root, *arguments).expect_exit(code).screen
        plain = (
            start_in_terminal(shop.root, *arguments, env={"NO_COLOR": "1"}).expect_exit(code).screen
        )
        assert plain.isascii()
        assert "\x1b" not in plain


def test_bare_mokata_prints_the_project_state_and_the_next_step(shop, tmp_path):
    outside = shop.with_root(tmp_path).run_cli().assert_ok().out
    assert re.findall(r"(?m)^  mokata (\w+)", outside) == ["tour", "init", "playbook"]
    run_cli(shop.root, "fix", "total is off", "--yes").assert_ok()
    inside = shop.run_cli(cwd="tests").assert_ok().out
    assert all(text in inside for text in ("total is off", "no coding client", "Next: "))
    assert max(len(outside.splitlines()), len(inside.splitlines())) <= 10


def test_a_command_a_typo_or_help_imports_no_other_command(shop):
    for argument, expected in (("status", {"status"}), ("statsu", set()), ("--help", set())):
        result = shop.run(sys.executable, "-v", "-m", "mokata", argument)
        assert set(re.findall(r"import 'mokata_cli\.commands\.(\w+)", result.err)) == {
            "root",
            *expected,
        }
        assert "import 'rich" not in result.err


def test_a_command_after_two_dashes_really_runs(shop):
    assert "No run is open" in shop.run_cli("--", "status").assert_ok().out


COMPLETIONS = {
    "mokata reconf": "reconfigure",
    "mokata doctor --ma": "--matrix",
    "mokata config set settings.gates.re": "settings.gates.require_run",
}


def generate_completion_script(shell):
    environment = {"_MOKATA_COMPLETE": f"source_{shell}"}
    return subprocess.check_output([BIN / "mokata"], env=environment, text=True)


@pytest.mark.parametrize(
    "shell",
    ["bash", *(pytest.param(name, marks=pytest.mark.toolchain) for name in ("zsh", "fish"))],
)
def test_tab_completes_commands_options_and_settings(shell, tmp_path):
    require_dependency(program := shutil.which(shell), shell)
    (tmp_path / "script").write_text(generate_completion_script(shell))
    if shell == "fish":  # it completes without a terminal
        for typed, expected in COMPLETIONS.items():
            line = f"set -p PATH {BIN}; source script; complete -C '{typed}'"
            assert expected in subprocess.check_output(
                [program, "-c", line], cwd=tmp_path, text=True
            )
        return
    terminal = Terminal(tmp_path, program, "--norc" if shell == "bash" else "-f", "-i")
    start = "autoload -Uz compinit; compinit -u; " * (shell == "zsh")
    terminal.send(f"{start}source ./script; echo re''ady\n").expect("ready")
    for typed, expected in COMPLETIONS.items():
        suffix = expected.removeprefix(typed.split()[-1])
        terminal.send(f"{typed}\t").expect(suffix).send("\x15")
    terminal.send("exit 0\n").expect_exit()


def test_the_tour_computes_its_answers_and_leaves_no_trace(shop, scratch_home):
    before = read_tree(shop.root, exclude=()), read_tree(scratch_home)
    graph, memory, secret = run_cli(shop.root, "tour", "--json").assert_ok().json["stops"]
    assert [line.split()[0] for line in graph["answer"]] == ["checkout.py:5", "invoice.py:5"]
    assert "whole cents" in memory["answer"][0]
    assert secret["answer"][0].startswith("BLOCKED [secret-guard]")
    assert (read_tree(shop.root, exclude=()), read_tree(scratch_home)) == before


def test_the_tour_fails_when_a_component_is_broken(tmp_path, monkeypatch):
    monkeypatch.setattr("mokata.playbook.tour.find_secret", lambda *_: None)
    result = run_cli(tmp_path, "tour")
    assert (result.code, result.out.count("FAIL")) == (1, 1)


def test_every_topic_is_a_page_with_that_title():
    titles = {page.stem: page.read_text("utf-8").partition("\n")[0] for page in DOCS.rglob("*.md")}
    assert {topic: f"# {title}" for topic, title in MANUAL_TOPICS.items()} == titles


@pytest.mark.parametrize(
    ("topic", "expected_page"),
    [("pipeline", "reference/runs.md"), ("graph-index", "reference/graph.md")],
)
def test_docs_resolves_a_merged_topic_to_its_page(tmp_path, topic, expected_page):
    assert str(DOCS / expected_page) in run_cli(tmp_path, "docs", topic).assert_ok().out


def test_docs_locates_every_page(tmp_path):
    locations = {page["location"] for page in run_cli(tmp_path, "docs", "--json").assert_ok().json}
    assert locations == {str(page) for page in DOCS.rglob("*.md")}


def test_docs_finds_a_topic_or_suggests_one(tmp_path):
    assert (
        str(DOCS / "reference/guard.md")
        in run_cli(tmp_path, "docs", "docs/Guard.md").assert_ok().out
    )
    unknown = run_cli(tmp_path, "docs", "gaurd")
    assert (unknown.code, unknown.out) == (1, "")
    assert "getting-started" in unknown.err
    assert "Did you mean `guard`?" in unknown.err


@pytest.mark.parametrize(
    ("origin", "location"),
    [
        (
            {"url": "ssh://git@github.com/team/mokata.git", "commit": "abc"},
            "https://github.com/team/mokata/blob/abc/docs/guide/getting-started.md",
        ),
        (
            {"url": "https://me:word@git.example.invalid/mokata"},
            "docs/guide/getting-started.md in https://git.example.invalid/mokata",
        ),
        ({"directory": "/gone"}, "docs/guide/getting-started.md in the repository of mokata"),
    ],
)
def test_an_installed_copy_points_at_its_source(origin, location):
    assert list_manual_pages(Installation(InstallMethod.PIP, **origin))[0].location == location
