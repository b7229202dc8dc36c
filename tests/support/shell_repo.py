"""A small repository in which shell commands run, to check the analyzer's predictions."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from mokata.gates.effects import CommandEffects
from mokata_hooks.shell.analyzer import simulate_command

AUTH = """import os
from app.db import find_user

MAX_TRIES = 3


def login(name, password):
    user = find_user(name)
    return user is not None and len(password) > 0
"""
DB = """USERS = {'ada':1}
TIMEOUT = 5


def find_user(name) -> object:
    return USERS.get( name )
"""
FILES = {
    "src/app/auth.py": AUTH,
    "src/app/db.py": DB,
    "tests/test_auth.py": (
        'from app.auth import login\n\n\ndef test_login():\n    assert login("ada", "x")\n'
    ),
    "web/src/cart.ts": (
        "export const total = (prices: number[]) => prices.reduce((a, b) => a + b, 0);\n"
    ),
    "README.md": "# Demo\n\nA small login service.\n",
    "pyproject.toml": '[tool.pytest.ini_options]\npythonpath = ["src"]\n',
    ".gitignore": "__pycache__/\n.*_cache/\n",
    "package.json": '{"private": true, "scripts": {"gen": "sh scripts/gen.sh"}}\n',
    "Makefile": "gen:\n\tsh scripts/gen.sh\n",
    "scripts/gen.sh": 'echo "VERSION = 2" > src/app/version.py\n',
    "scripts/count.py": 'print(len(open("src/app/auth.py").readlines()))\n',
}
HISTORY_SCRIPT = """
git init -q -b main --template= .
git config user.name Demo
git config user.email demo@example.invalid
git add -A && git commit -qm start
edit() { sed "$1" "$2" > edited && mv edited "$2"; }
edit 's/TIMEOUT = 5/TIMEOUT = 10/' src/app/db.py
git commit -qam 'raise timeout'
edit 's/MAX_TRIES = 3/MAX_TRIES = 4/' src/app/auth.py
mkdir patches && git diff > patches/tries.diff
git commit -qam 'more tries'
git branch feature
git reset -q --hard HEAD~1
git add patches && git commit -qm 'keep a patch'
echo '// pending' >> web/src/cart.ts
"""
COMMANDS_FILE = Path(__file__).parent.parent / "hooks" / "shell" / "commands.txt"


def make_repo(directory):
    """Three commits on main, one more on `feature`, and an uncommitted edit of cart.ts."""
    for name, text in FILES.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(text.encode())
    run_bash(HISTORY_SCRIPT, directory, directory.parent).check_returncode()
    return directory


def build_environment(scratch):
    return {
        "PATH": os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"])),
        "HOME": str(scratch),
        "TMPDIR": str(scratch),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_EDITOR": "true",
        "LC_ALL": "C",
    }


def run_bash(command, repo, scratch):
    return subprocess.run(
        [shutil.which("bash"), "-c", command],
        cwd=repo,
        env=build_environment(scratch),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=60,
        check=False,
    )


def load_commands(path=COMMANDS_FILE):
    """Pairs of section and command. `## ` starts a section and `$ ` a command."""
    commands, section = [], ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            section = line[3:].partition(":")[0]
        elif line.startswith("$ "):
            commands.append([section, line[2:]])
        elif commands and commands[-1][0] == section:
            commands[-1][1] += "\n" + line
    return [(section, command.rstrip("\n")) for section, command in commands]


def take_snapshot(repo):
    files = {}
    for directory, subdirectories, names in os.walk(repo):
        subdirectories[:] = [
            name for name in subdirectories if name != ".git" and "cache" not in name
        ]
        for path in filter(Path.is_file, (Path(directory, name) for name in names)):
            files[path.relative_to(repo).as_posix()] = path.read_bytes().decode(errors="replace")
    return files


@dataclass
class CommandComparison:
    """A command's predicted writes and its actual changes."""

    effects: CommandEffects
    predicted: dict
    """The writes to files of the repository, by relative path."""

    changed: dict
    """The new content of each file that changed, or None if it was deleted."""

    stderr: str

    @property
    def missed(self):
        return sorted(self.changed.keys() - self.predicted.keys())

    @property
    def inexact(self):
        return sorted(
            p for p, w in self.predicted.items() if w.content is None and not w.is_deletion
        )

    @property
    def errors(self):
        """A message for each prediction that was wrong."""
        errors = ["it is not read-only"] if self.effects.is_read_only and self.changed else []
        if self.effects.is_complete and (self.missed or self.inexact):
            errors.append("its writes are not complete")
        for path, write in self.predicted.items():
            if path not in self.changed:
                errors += [f"{path} did not change"] if write.is_certain else []
            elif write.is_deletion != (self.changed[path] is None):
                errors.append(f"{path}: deletes is {write.is_deletion}")
            elif write.content not in (None, self.changed[path]):
                errors.append(f"{path} holds {self.changed[path]!r}, not {write.content!r}")
        return errors


def compare_command(command, template, directory):
    """Predict the writes of `command`, then run it in a copy of `template`.

    `@SCRATCH@` in `command` expands to a directory outside that copy.
    """
    repo, scratch = directory.resolve() / "repo", directory.resolve() / "scratch"
    shutil.copytree(template, repo)
    scratch.mkdir()
    command = command.replace("@SCRATCH@", scratch.as_posix())
    before = take_snapshot(repo)
    directories = {path.as_posix() for path in repo.rglob("*") if path.is_dir()}
    effects = simulate_command(command, str(repo), build_environment(scratch))
    assert take_snapshot(repo) == before, "reading a command must change nothing"
    stderr = run_bash(command, repo, scratch).stderr.decode(errors="replace")
    after = take_snapshot(repo)
    predicted = {
        Path(write.path).relative_to(repo).as_posix(): write
        for write in effects.writes
        if Path(write.path).is_relative_to(repo) and write.path not in directories
    }
    changed = {p: after.get(p) for p in before | after if before.get(p) != after.get(p)}
    return CommandComparison(effects, predicted, changed, stderr)
