"""Classify programs by name, without importing their simulators."""

lazy from collections.abc import Sequence

READ_ONLY_PROGRAMS = (  # noqa: SIM905
    "echo printf cat pwd basename dirname realpath readlink ls seq which head tail tac tr cut "
    "grep egrep fgrep sleep wait sync umask ulimit hash wc nl od hexdump strings stat file du df "
    "diff cmp comm join paste column fold fmt expand unexpand rev jq date cal whoami id groups "
    "hostname uname arch nproc uptime ps pgrep free printenv type whereis locale tty tput clear "
    "yes expr bc md5sum md5 sha1sum sha256sum sha512sum shasum cksum more less bat lsof jobs "
    "history getconf envsubst zcat help dirs"
).split()
"""Programs that change no file, whatever their arguments."""

FORMATTERS = (  # noqa: SIM905
    "black isort ruff autopep8 yapf autoflake pyupgrade docformatter prettier eslint biome gofmt "
    "goimports gofumpt go rustfmt cargo clang-format shfmt rubocop dos2unix unix2dos dart ktlint "
    "swiftformat google-java-format"
).split()
FIND_EXEC_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
FIND_WRITE_ACTIONS = ("-delete", "-fprint", "-fprint0", "-fprintf", "-fls")
CONDITION_PROGRAMS = (
    "test",
    "[",
    "which",
    "type",
    "hash",
    "cmp",
    "diff",
    "pgrep",
    "grep",
    "egrep",
    "rg",
)
DECLARATION_BUILTINS = ("export", "declare", "typeset", "local", "readonly")
UNSAFE_VARIABLE_PREFIXES = ("PATH", "LD_", "DYLD_", "GIT_", "BASH_ENV", "LESSOPEN", "RIPGREP_")
"""Prefixes of the variables that can make a harmless program run another."""


def normalize_program_name(program: str) -> str:
    """Return `program` in lower case, without its directory, `.exe` or Python version."""
    name = program.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    return name.rstrip("0123456789.") if name.startswith(("python", "pypy", "pip")) else name


def contains_git(words: list[str]) -> bool:
    """Return whether any of `words` names git or gh."""
    return any(normalize_program_name(word.lstrip("$(`'\"")) in ("git", "gh") for word in words)


def has_non_output_effect(argv: Sequence[str]) -> bool:
    """Return whether a read-only program does more than print: `grep -q` and `printf -v`."""
    if argv[0] in ("grep", "egrep", "fgrep"):
        return any(arg.startswith("-") and "q" in arg[:5] for arg in argv)
    return argv[0] == "printf" and len(argv) > 2 and argv[1] == "-v"


def is_condition_command(argv: Sequence[str]) -> bool:
    """Return whether `argv` runs for its exit status."""
    if argv[0] == "git":
        return "--exit-code" in argv or ("diff" in argv and "--quiet" in argv)
    return argv[0] in CONDITION_PROGRAMS or tuple(argv[:2]) == ("command", "-v")
