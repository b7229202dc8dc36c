"""Run Vitest, Jest and `node --test`."""

import json
import os
import sys

from mokata.testing.runner import shims
from mokata.testing.runner.environment import PROBES_DIRECTORY, RunnerEnvironment
from mokata.testing.runner.interface import Confidence, ProjectDirectory, TestRunner
from mokata.testing.runner.parse_state import ParseState, parse_json_object
from mokata.testing.runner.sources import ProjectSources
lazy from mokata.testing.languages.javascript import events, node_modules

_MANAGERS_BY_LOCK_FILE = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn"}


class NodeRunner(TestRunner):
    probed_command_pattern = r"jest|vitest|node\b[^;|&]* --test"
    other_command_pattern = r"(?:npm|pnpm|yarn)\b.* test\S*"
    event_extension = "javascript"
    path_variables = ("NODE_PATH",)
    filter_options = frozendict(NODE_OPTIONS="--test-(name-pattern|skip-pattern|only|shard)")
    install_commands = frozendict(
        npm=("ci", "install", "i"), pnpm=("install", "i"), yarn=("install",)
    )

    def rate_project(self, directory: ProjectDirectory) -> Confidence:
        if _detect_package_command(directory):
            return Confidence.MANIFEST
        if directory.list_files(".test.js", ".test.mjs", ".test.cjs"):
            return Confidence.TEST_FILES
        has_manifest = directory.has_any("package.json")
        return Confidence.MANIFEST_WITHOUT_RUNNER if has_manifest else Confidence.NONE

    def detect_command(self, directory: ProjectDirectory) -> str:
        return _detect_package_command(directory) or "node --test"

    def prepare_environment(self, environment: RunnerEnvironment) -> None:
        preload = os.path.join(PROBES_DIRECTORY, "node", "preload.cjs").replace(os.sep, "/")
        option = f"--require {json.dumps(preload, ensure_ascii=False)}"
        environment.prepend_value("NODE_OPTIONS", option, " ")
        if sys.platform != "win32" and environment.find_program("node"):
            environment.add_shims(
                "node", {"node": shims.build_restoring_script("NODE_OPTIONS", option, " ")}
            )

    def isolate_replay(self, environment: RunnerEnvironment, sources: ProjectSources) -> None:
        node_modules.relink_node_modules(
            sources.root, os.path.realpath(environment.job.origin_root)
        )

    def parse_events(self, text: str, sources: ProjectSources, state: ParseState) -> None:
        events.parse_javascript_events(text, sources, state)


def _detect_package_command(directory: ProjectDirectory) -> str:
    package = parse_json_object(directory.read_text("package.json").lstrip()) or {}
    scripts = package.get("scripts")
    script = scripts.get("test") if isinstance(scripts, dict) else None
    lock_file_managers = (
        tool for lock, tool in _MANAGERS_BY_LOCK_FILE.items() if directory.has_any(lock)
    )
    declared = str(package.get("packageManager", "")).partition("@")[0]
    manager = declared if declared in ("pnpm", "yarn") else next(lock_file_managers, "npm")
    if isinstance(script, str) and script.strip() and "no test specified" not in script:
        return f"{manager} test"
    dependencies = f"{package.get('dependencies')} {package.get('devDependencies')}"
    launcher = {"npm": "npx --no", "pnpm": "pnpm exec", "yarn": "yarn"}[manager]
    if "'vitest'" in dependencies:
        return f"{launcher} vitest run"
    return f"{launcher} jest" if "'jest'" in dependencies else ""
