"""Map each known program to its simulator. Any other program is opaque."""

import os
lazy import re
lazy from collections.abc import Callable

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.programs import (
    FORMATTERS,
    READ_ONLY_PROGRAMS,
    contains_git,
    has_non_output_effect,
    normalize_program_name,
)
from mokata_hooks.shell.state import UNKNOWN, Outcome
lazy from mokata_hooks.shell.commands import (
    awk,
    builtins,
    conditions,
    copy,
    editors,
    fileops,
    filters,
    find,
    formatters,
    git,
    grep,
    launchers,
    output_file_commands,
    patch,
    perl_ruby,
    scripts,
    sed,
    stdout_commands,
    wrappers,
    xargs,
)

type SimulatorLoader[T] = Callable[[], Callable[[Call], T]]
"""Returns a simulator. The lambda defers the import of its module until the program is called."""


def _index_by_program[T](rows: dict[str, SimulatorLoader[T]]) -> dict[str, SimulatorLoader[T]]:
    return {name: loader for names, loader in rows.items() for name in names.split()}


_OUTPUT_SIMULATORS: dict[str, SimulatorLoader[str]] = {
    "echo": lambda: stdout_commands.simulate_echo,
    "printf": lambda: stdout_commands.simulate_printf,
    "cat": lambda: stdout_commands.simulate_cat,
    "pwd": lambda: stdout_commands.simulate_pwd,
    "basename": lambda: stdout_commands.simulate_basename,
    "dirname": lambda: stdout_commands.simulate_dirname,
    "realpath readlink": lambda: stdout_commands.simulate_realpath,
    "ls": lambda: stdout_commands.simulate_ls,
    "seq": lambda: stdout_commands.simulate_seq,
    "which": lambda: stdout_commands.simulate_which,
    "head": lambda: filters.simulate_head,
    "tail": lambda: filters.simulate_tail,
    "tac": lambda: filters.simulate_tac,
    "tr": lambda: filters.simulate_tr,
    "cut": lambda: filters.simulate_cut,
    "grep egrep fgrep": lambda: grep.simulate_grep,
    "sleep wait sync umask ulimit hash": lambda: stdout_commands.simulate_silent_program,
}
_BUILTIN_SIMULATORS: dict[str, SimulatorLoader[Outcome | None]] = {
    "cd pushd popd": lambda: builtins.simulate_cd,
    "true false :": lambda: builtins.simulate_true_false,
    "exit return break continue": lambda: builtins.simulate_jump,
    "unset": lambda: builtins.simulate_unset,
    "shift": lambda: builtins.simulate_shift,
    "set": lambda: builtins.simulate_set,
    "shopt": lambda: builtins.simulate_shopt,
    "alias": lambda: builtins.simulate_alias,
    "read": lambda: builtins.simulate_read,
    "mapfile readarray": lambda: builtins.simulate_mapfile,
    "test [": lambda: conditions.simulate_test,
}
_WRITER_SIMULATORS: dict[str, SimulatorLoader[Outcome | None]] = {
    "awk gawk mawk nawk": lambda: awk.simulate_awk,
    "cp": lambda: copy.simulate_cp,
    "install": lambda: copy.simulate_install,
    "rsync": lambda: copy.simulate_rsync,
    "mv": lambda: copy.simulate_mv,
    "ln": lambda: copy.simulate_ln,
    "ed ex vi vim nvim": lambda: editors.simulate_line_editor,
    "sd": lambda: editors.simulate_sd,
    "tee sponge": lambda: fileops.simulate_tee,
    "rm unlink shred trash rimraf": lambda: fileops.simulate_rm,
    "rmdir": lambda: fileops.simulate_rmdir,
    "mkdir": lambda: fileops.simulate_mkdir,
    "mktemp": lambda: fileops.simulate_mktemp,
    "touch": lambda: fileops.simulate_touch,
    "chmod chown chgrp chattr chflags setfacl": lambda: fileops.simulate_chmod,
    "truncate": lambda: fileops.simulate_truncate,
    "dd": lambda: fileops.simulate_dd,
    "sort": lambda: filters.simulate_sort,
    "uniq": lambda: filters.simulate_uniq,
    "base64": lambda: filters.simulate_base64,
    "find": lambda: find.simulate_find,
    "git": lambda: git.simulate_git,
    "python pypy py": lambda: launchers.simulate_python,
    "pip": lambda: launchers.simulate_pip,
    "venv virtualenv": lambda: launchers.simulate_venv,
    "uv uvx pipx poetry pdm hatch pipenv rye pixi conda mamba micromamba": lambda: (
        launchers.simulate_launcher
    ),
    "npx bunx pnpx npm pnpm yarn bundle": lambda: launchers.simulate_launcher,
    "rg": lambda: output_file_commands.simulate_ripgrep,
    "pytest curl wget tree iconv": lambda: output_file_commands.simulate_output_option,
    "yq": lambda: output_file_commands.simulate_yq,
    "tar": lambda: output_file_commands.simulate_tar,
    "gzip bzip2 xz": lambda: output_file_commands.simulate_compression,
    "sqlite3": lambda: output_file_commands.simulate_sqlite,
    "patch": lambda: patch.simulate_patch,
    "apply_patch applypatch": lambda: patch.simulate_apply_patch,
    "perl ruby": lambda: perl_ruby.simulate_perl_ruby,
    "node nodejs bun deno tsx ts-node php": lambda: scripts.simulate_script_runtime,
    "sed gsed": lambda: sed.simulate_sed,
    "sh bash zsh dash ksh ash": lambda: wrappers.simulate_shell,
    "source .": lambda: wrappers.simulate_source,
    "eval trap watch": lambda: wrappers.simulate_eval,
    "env": lambda: wrappers.simulate_env,
    "script su flock": lambda: wrappers.simulate_session_wrapper,
    "sudo doas nohup nice ionice time timeout gtimeout stdbuf setsid": lambda: (
        wrappers.simulate_wrapper
    ),
    "exec command builtin busybox unbuffer caffeinate chronic xvfb-run winpty": lambda: (
        wrappers.simulate_wrapper
    ),
    "xargs": lambda: xargs.simulate_xargs,
    " ".join(FORMATTERS): lambda: formatters.simulate_formatter,
}
_OUTPUT_LOADERS = _index_by_program(_OUTPUT_SIMULATORS)
_WRITER_LOADERS = _index_by_program(_WRITER_SIMULATORS)
SIMULATORS = _index_by_program(_BUILTIN_SIMULATORS) | _WRITER_LOADERS

EXACTLY_MODELED_OPTIONS = {
    "apply_patch": "",
    "cp": "fpv",
    "mkdir": "p",
    "mv": "fv",
    "rm": "fv",
    "sed": "Eeinr",
    "tee": "a",
    "touch": "",
}
"""Programs whose simulator is exact, as long as they get no other option than these letters."""

INTERPRETERS = (
    *("sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "pwsh", "powershell", "cmd"),
    *("python", "pypy", "py", "ipython", "node", "nodejs", "deno", "irb", "ruby", "perl"),
)
INTERACTIVE_OPTIONS = frozenset(
    ("-", "-i", "-l", "-il", "-li", "-s", "-q", "-u", "-f", "--login", "--norc", "--noprofile")
)

SYSTEM_DIRECTORIES = ("/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/")


def has_write_syntax(command: str) -> bool:
    """Return whether `command` contains a file redirect, mokata, or a program that writes."""
    text = re.sub(r"""['"]|\\\n?""", "", command.lower())
    if "mokata" in text or re.search(r">(?!>|&[12-]|\s{0,9}/dev/null\b)", text):
        return True
    return any(
        normalize_program_name(word) in _WRITER_LOADERS
        for word in set(re.findall(r"[\w./-]+", text))
    )


def simulate_program(program: str, call: Call) -> Outcome:
    """Dispatch `call` to its simulator. `program` is its name as written, with any directory."""
    is_wiring = call.name == "mokata-hook" and call.args[:1] in (["setup"], ["unsetup"])
    if call.name == "mokata" or is_wiring:
        return call.invoke_mokata(call.args)
    if call.name in INTERPRETERS and call.stdin is call.findings.stdin:
        call.findings.starts_interpreter |= INTERACTIVE_OPTIONS.issuperset(call.args)
    if "/" in program and program.removesuffix(call.name) not in SYSTEM_DIRECTORIES:
        call.findings.has_unmodeled_effects = True
        if call.name not in SIMULATORS and call.has_written(program, follow=False):
            return wrappers.simulate_executable(Call(call.shell, program, call.args, call.stdin))
    if call.name in READ_ONLY_PROGRAMS:
        return _simulate_read_only_program(call)
    if call.name in SIMULATORS:
        return _simulate_known_program(call)
    call.findings.runs_git |= contains_git([call.name, *call.args])
    for index, arg in enumerate(call.args[:-1]):
        # An unknown program that is given mokata and a command for it will most likely run them.
        if normalize_program_name(arg) == "mokata" and call.args[index + 1].isalpha():
            return call.invoke_mokata(call.args[index + 1 :])
    return call.findings.mark_opaque()


def _run_simulator(simulator: Callable[[Call], Outcome | None], call: Call) -> Outcome:
    """A result of None means that the program may fail, and prints only with `-v`."""
    return simulator(call) or Outcome(None, UNKNOWN if "-v" in call.args else "")


def _simulate_known_program(call: Call) -> Outcome:
    attempts = call.findings.write_attempts
    outcome = _run_simulator(SIMULATORS[call.name](), call)
    if call.findings.write_attempts > attempts and not _is_exact(call):
        call.findings.has_unmodeled_effects = True
    return outcome


def _is_exact(call: Call) -> bool:
    if call.name not in EXACTLY_MODELED_OPTIONS or UNKNOWN in "".join(call.args):
        return False
    letters = {letter for arg in call.args if arg.startswith("-") for letter in arg[1:]}
    # Programs differ over whether they follow a link or replace it.
    has_link = any(os.path.islink(os.path.join(call.cwd, arg)) for arg in call.args)
    return letters.issubset(EXACTLY_MODELED_OPTIONS[call.name]) and not has_link


def _simulate_read_only_program(call: Call) -> Outcome:
    if has_non_output_effect([call.name, *call.args]):
        return _run_simulator(
            stdout_commands.simulate_printf_assignment
            if call.name == "printf"
            else grep.simulate_grep_quiet,
            call,
        )
    succeeds = True if call.name in ("echo", "printf") else None
    load_simulator = _OUTPUT_LOADERS.get(call.name)
    return Outcome(succeeds, lambda: load_simulator()(call) if load_simulator else UNKNOWN)
