"""Make a replay run the checkout's code, and leave the real project and its tools untouched."""

import os
import re
import sys

from mokata.testing.registry import list_runners
from mokata.testing.runner import shims
from mokata.testing.runner.environment import RunnerEnvironment
from mokata.testing.runner.job import RunnerJob
from mokata.testing.runner.sources import ProjectSources, get_subpath

_SCRIPT_SUFFIXES = (".js", ".mjs", ".cjs", ".ts", ".mts", ".jsx", ".tsx")
_SETTINGS_SUFFIXES = (
    "go.mod",
    "go.work",
    "config.json",
    *(f".config{e}" for e in _SCRIPT_SUFFIXES),
)
_INSTALLED_PATH_PATTERN = r"(?:^|/)(?:node_modules|(?:site|dist)-packages)/"


def replace_origin_paths(job: RunnerJob, text: str) -> str:
    """Replace the real project's root in `text` with the checkout's, except in
    environment paths.
    """
    roots = {job.root, os.path.realpath(job.root)}
    origins = {job.origin_root, os.path.realpath(job.origin_root)}
    paths = "|".join(map(re.escape, sorted(roots | origins, key=len, reverse=True)))
    pattern = rf"""(?:{paths})(?![^\s/\\:;'"])(?![/\\](?:\.?venv|node_modules)\b)"""
    return re.sub(pattern, lambda _: job.root, text)


def isolate_replay_environment(environment: RunnerEnvironment, sources: ProjectSources) -> None:
    """Point `environment` at the checkout, and disable the commands that install packages."""
    job, variables = environment.job, environment.variables
    install_root = os.path.realpath(job.install_root or job.origin_root)
    variables["MOKATA_REPLAY"] = f"{install_root}\n{os.path.realpath(job.root)}"
    install_commands: dict[str, tuple[str, ...]] = {}
    for runner in list_runners():
        for name in variables.keys() & runner.path_variables:
            variables[name] = replace_origin_paths(job, variables[name])
        runner.isolate_replay(environment, sources)
        install_commands.update(runner.install_commands)
    if sys.platform != "win32":
        present = filter(environment.find_program, install_commands)
        environment.add_shims(
            "replay", {n: shims.build_skipping_script(install_commands[n]) for n in present}
        )


def find_origin_reference(sources: ProjectSources, files: list[str]) -> str:
    """Return a file of the real project that the run loaded, or one that refers to it, or ""."""
    origin = os.path.realpath(sources.job.origin_root)
    for file in map(os.path.realpath, filter(os.path.isabs, set(files))):
        path = "" if get_subpath(file, sources.root) else get_subpath(file, origin)
        # The checkout links what is the same in both trees, such as a submodule.
        is_shared = os.path.realpath(sources.get_absolute_path(path)) == file
        if path and not is_shared and not re.search(_INSTALLED_PATH_PATTERN, path):
            return path
    # Node and Go do not report the files they load, so search for references to the real project.
    scripts = (path for path in sources.test_files if path.endswith(_SCRIPT_SUFFIXES))
    settings = (
        sources.list_files(*_SETTINGS_SUFFIXES)
        if sources.list_files("package.json", "go.mod")
        else []
    )
    for path in (*scripts, *settings):
        text, root = sources.read_text(path), sources.job.root
        if replace_origin_paths(sources.job, text).count(root) > text.count(root):
            return f"{path} names its directory"
    return ""
