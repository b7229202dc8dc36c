"""The four ways in which a product is called, each as its real callers do it."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from measuring import Product, Timing, compute_median, measure_time

PAYLOADS = Path(__file__).parents[1] / "tests/hooks/dialects/payloads"
# A child's peak starts at its parent's size, so a small parent has to do the measuring.
PEAK_MEMORY_SCRIPT = """\
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(os.waitstatus_to_exitcode(status))
"""
IN_PROCESS_SCRIPT = """\
import json, sys, time
from mokata.config import Surface
from mokata.memory import MemoryStore
from mokata.skills import command_markdown, get_skill
surface = Surface.load(".")
store = MemoryStore.from_surface(surface)
for query in json.load(sys.stdin):
    wall, cpu = time.perf_counter(), time.process_time()
    assert {}
    print(1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu))
"""
WARM_SERVERS = ExitStack()
Event = dict[str, object]


class HookWorkload:
    """Events to time. Each runs all the hooks that the product's own wiring has for it."""

    def __init__(self, *events: Event, codes: tuple[int, ...] = (0,), between: str = "") -> None:
        """`between` is what the tool itself does after the first event. It is not timed."""
        self.events, self.codes, self.between = events, codes, between

    def __call__(self, product: Product) -> Timing:
        cart = product.root / "shop/cart.py"
        text = cart.read_text()
        timings = [self._measure_event(product, self.events[0])]
        if self.between:
            product.run("sh", "-c", self.between)
        timings += [self._measure_event(product, event) for event in self.events[1:]]
        if self.between:
            cart.write_text(text)
        return Timing(*map(sum, zip(*timings, strict=True)))

    def _measure_event(self, product: Product, event: Event) -> Timing:
        calls = list(_iter_hook_calls(product, event))
        return measure_time(
            lambda: [product.run(*a, stdin=text, codes=self.codes) for a, text in calls]
        )

    def measure_peak_megabytes(self, product: Product) -> float:
        outputs = (
            product.run(
                sys.executable, "-Sc", PEAK_MEMORY_SCRIPT, *argv, stdin=text, codes=self.codes
            )
            for event in self.events
            for argv, text in _iter_hook_calls(product, event)
        )
        return max(int(output.split()[-1]) for output in outputs) / 1e6


def _iter_hook_calls(product: Product, event: Event) -> Iterator[tuple[list[str], str]]:
    """The command line and the payload of each hook that is wired for an event."""
    settings = json.loads((product.root / ".claude/settings.json").read_text())
    wiring = {**settings["hooks"], "Status": [{"hooks": [settings["statusLine"]]}]}
    name, tool = event["hook_event_name"], event.get("tool_name", "")
    # Each start uses a new session id, because a hook does not repeat output within a session.
    session = os.urandom(8).hex() if name == "SessionStart" else "benchmark"
    payload = event.get("payload") or {"session_id": session, "cwd": "/repo", **event}
    text = json.dumps(payload, ensure_ascii=False).replace('"/repo', f'"{product.root}')
    groups = (g for g in wiring.get(name, ()) if re.fullmatch(g.get("matcher", ".*"), tool))
    for hook in (hook for group in groups for hook in group["hooks"]):
        direct = "args" in hook and [hook["command"], *hook["args"]]
        yield direct or ["sh", "-c", hook["command"]], text


def build_event_workload(name: str, **fields: object) -> HookWorkload:
    return HookWorkload({"hook_event_name": name, **fields})


def build_tool_workload(
    name: str, *, refused: bool = False, between: str = "", **arguments: str
) -> HookWorkload:
    before = {"hook_event_name": "PreToolUse", "tool_name": name, "tool_input": arguments}
    if refused:
        return HookWorkload(before, codes=(0, 2))
    return HookWorkload(before, before | {"hook_event_name": "PostToolUse"}, between=between)


def build_edit_workload(dialect: str) -> HookWorkload:
    """The tests' sample of an edit by that client. Every client's wiring starts the same hook."""
    text = json.dumps(json.loads((PAYLOADS / f"{dialect}.json").read_bytes())["pre_edit"])
    text = text.replace("app.py", "shop/cart.py").replace("x = 1", "def item_7(prices):")
    payload = json.loads(text.replace("x = 2", "def item_7(prices, percent=0):"))
    return HookWorkload({"hook_event_name": "PreToolUse", "tool_name": "Edit", "payload": payload})


def build_command_workload(
    line: str, codes: tuple[int, ...] = (0,), setup: str = ""
) -> Callable[[Product], Timing]:
    """`{n}` is unique per run, so that a write always has work to do. `setup` is not timed."""

    def run(product: Product) -> Timing:
        unique_name = f"n{time.time_ns() // 1_000_000 % 10**6}"
        if setup:
            product.run("sh", "-c", setup.format(n=unique_name))
        return measure_time(lambda: product.run(*line.format(n=unique_name).split(), codes=codes))

    return run


def build_api_workload(expression: str, queries: list[str]) -> Callable[[Product], Timing]:
    def run(product: Product) -> Timing:
        output = product.run(
            "python", "-c", IN_PROCESS_SCRIPT.format(expression), stdin=json.dumps(queries)
        )
        return compute_median(
            [Timing(*map(float, line.split())) for line in output.splitlines()[1:]]
        )

    return run


class McpConnection:
    """A direct connection to the product's MCP server, so that no client library is timed."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.input, self.output = process.stdin, process.stdout

    def send_message(self, method: str, **fields: object) -> None:
        message = {"jsonrpc": "2.0", "method": method, **fields}
        print(json.dumps(message), file=self.input, flush=True)

    def send_request(self, method: str, **params: object) -> None:
        self.send_message(method, id=time.time_ns() % 10**9, params=params)
        response = next(message for message in map(json.loads, self.output) if "id" in message)
        if "result" not in response or response["result"].get("isError"):
            sys.exit(f"{method} {params} failed: {response}")

    def initialize(self) -> None:
        client = {"name": "benchmark", "version": "1"}
        self.send_request(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
        )
        self.send_message("notifications/initialized")
        self.send_request("tools/list")

    def call_tool(self, name: str, arguments: dict[str, object]) -> None:
        self.send_request("tools/call", name=name, arguments=arguments)


@contextmanager
def start_server(product: Product) -> Iterator[McpConnection]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    options = {"cwd": product.root, "env": product.env, "encoding": "utf-8"}
    with subprocess.Popen(["mokata-mcp"], **pipes, **options) as process:
        try:
            yield McpConnection(process)
        finally:
            process.kill()


def build_mcp_start_workload(*first_calls: str) -> Callable[[Product], Timing]:
    def run(product: Product) -> Timing:
        with start_server(product) as server:
            return measure_time(
                lambda: [server.initialize(), *(server.call_tool(name, {}) for name in first_calls)]
            )

    return run


def build_mcp_tool_workload(name: str, **arguments: object) -> Callable[[Product], Timing]:
    return lambda product: measure_time(_get_warm_server(product).call_tool, name, arguments)


@cache
def _get_warm_server(product: Product) -> McpConnection:
    server = WARM_SERVERS.enter_context(start_server(product))
    server.initialize()
    return server
