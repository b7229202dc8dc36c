"""Every command and every MCP tool, run for its real effect by the scripts in `walks/`.

A script is followed in a sample project, against the executables and one live server:

    given: STATE       reach a state of `support.sample`
    $ COMMAND          type it in a terminal
    > TOOL {JSON}      call it. If it proposes, a person approves and it is called again.
    ? TOOL {JSON}      call it, and leave its proposal waiting as $PROPOSAL
    not: TEXT          the last answer lacks this
    TEXT               the last answer has this

A command that writes nothing is repeated with `--json`. The keys of all JSON results are compared
with the snapshots in `result_keys/`.
"""

import json
import os
import re
import shutil
from functools import cache
from itertools import pairwise
from pathlib import Path
from string import Template

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from mokata_mcp.tools import TOOLS
from support.agent import Agent
from support.postgres import empty_postgres, postgres_server  # noqa: F401
from support.reference_pages import collect_commands
from support.result_keys import assert_matches_snapshot, read_snapshot
from support.sample import contains_line
from support.shop import BIN

WALKS = sorted(Path(__file__).with_name("walks").glob("*.txt"))
ACTION_PREFIXES = ("$ ", "> ", "? ", "given: ")


def read_lines(walk):
    text = walk.read_text(encoding="utf-8").replace("\\\n", "")
    return [line for line in text.splitlines() if line and not line.startswith("# ")]


def collect_checked_actions(pattern):
    """Return group 1 of `pattern` for each action that is followed by an expected text."""
    return {
        match[1]
        for walk in WALKS
        for line, next_line in pairwise(read_lines(walk))
        if (match := re.match(pattern, line))
        and not next_line.startswith((*ACTION_PREFIXES, "not: "))
    }


def test_every_command_is_walked():
    command_names = collect_commands().keys()
    command_lines = [
        line.split() for line in collect_checked_actions(r"\$ (?:\w+=\w+ )?mokata (.+)")
    ]
    covered = {
        " ".join(argv[:2]) if " ".join(argv[:2]) in command_names else argv[0]
        for argv in command_lines
    }

    assert covered == command_names


def test_every_tool_is_walked():
    assert collect_checked_actions(r"> (\w+)") == TOOLS.keys()


@cache
def get_json_commands():
    """Return the options of each command that has `--json`."""
    options = {
        name: {option for parameter in command.params for option in parameter.opts}
        for name, command in collect_commands().items()
    }
    return {name: names for name, names in options.items() if "--json" in names}


def test_every_json_command_has_a_snapshot():
    operations = {operation for walk in WALKS for operation in read_snapshot(walk.stem)}

    assert {f"mokata {name}" for name in get_json_commands()} - operations == set()


def iter_json_results(sample, line, output):
    """Yield the JSON result of the `mokata` command that ends `line`, if it has one."""
    if not (match := re.search(r"mokata ([^|&>#]+)(#.*|\|\| true)?$", line)):
        return
    argv = match[1].split()
    name = " ".join(argv[:2]) if " ".join(argv[:2]) in collect_commands() else argv[0]
    if "--json" in argv:
        # A confirmation prompt may precede the result, and standard error follows it.
        json_start = re.search(r"[{\[]\n", output).start()
        yield f"mokata {name}", json.JSONDecoder().raw_decode(output, json_start)[0]
    elif name in get_json_commands() and "--yes" not in get_json_commands()[name]:
        yield f"mokata {name}", sample.run("bash", "-c", f"mokata {match[1]} --json").json


@pytest.fixture
def agent(sample, request):
    if request.node.get_closest_marker("postgres"):
        request.getfixturevalue("empty_postgres")
    launch = StdioServerParameters(
        command=shutil.which("mokata-mcp", path=BIN), cwd=sample.root, env=os.environ | sample.env
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(launch)) as client,
    ):
        yield Agent(portal, client, sample.root)


def call_tool(agent, sample, line):
    tool, _, arguments = Template(line[2:]).safe_substitute(sample.env).partition(" ")
    result = agent(tool, **json.loads(arguments or "{}"))
    if line.startswith("? "):
        sample.env["PROPOSAL"] = result["proposal_id"]
    elif result.get("status") == "proposed":
        sample.run_interactive(f"mokata approve {result['proposal_id']}")
        result = agent(tool, proposal_id=result["proposal_id"])
    assert result.get("status") not in ("error", "blocked", "unchanged"), f"{line}\n{result}"
    return json.dumps(result, ensure_ascii=False)


def build_param(walk):
    mark = pytest.mark.postgres if walk.stem.startswith("team") else pytest.mark.manual
    return pytest.param(walk, marks=mark, id=walk.stem)


@pytest.mark.parametrize("walk", [build_param(walk) for walk in WALKS])
def test_a_walk_has_its_effects(walk, sample, agent):
    output, mismatches, json_results = "", [], []
    for line in read_lines(walk):
        if line.startswith("given: "):
            output = sample.enter_state(line.removeprefix("given: "))
        elif line.startswith("$ "):
            output = sample.run_interactive(line[2:])
            json_results += iter_json_results(sample, line, output)
        elif line.startswith(ACTION_PREFIXES):
            output = call_tool(agent, sample, line)
            json_results.append((line.split()[1], json.loads(output)))
        elif contains_line(output, line.removeprefix("not: ")) == line.startswith("not: "):
            mismatches.append(f"Expected {line}\n{output}")
    assert not mismatches, "\n\n".join(mismatches)
    assert_matches_snapshot(walk.stem, json_results)
