"""The calls of mokata that an agent may not make, because making them is a person's consent.

Every command takes consent through `--yes`, so a new command needs no entry here. Those that are
named are consent in themselves.
"""

import os

from mokata.errors import RefusedError
from mokata.gates.effects import Invocation
from mokata.guard.model import SELF_PROTECT
from mokata.project import Project
from mokata.sessions.caller import CLIENT_MARKERS

_READ_ONLY_FLAGS = ("--help", "-h", "--preview")
_ASK_PERSON = "Ask the person to run it in their own terminal."


def check_invocation(call: Invocation) -> RefusedError | None:
    """Return a refusal if `call` gives consent or hides the agent's session."""
    directory, positionals, flags = _parse_arguments(call.argv)
    if positionals[:1] == ["uninstall"]:
        return RefusedError(SELF_PROTECT, "Only a person can uninstall mokata.", _ASK_PERSON)
    if _is_read_only(call.argv):
        return None
    if positionals[:1] == ["approve"] and (positionals[1:] or flags - {"--list", "--json"}):
        return RefusedError(SELF_PROTECT, "Only a person can run `mokata approve`.", _ASK_PERSON)
    if positionals[:2] in (["gate", "override"], ["rules", "override"]):
        cause = f"Only a person can run `mokata {positionals[0]} override`."
        return RefusedError(SELF_PROTECT, cause, _ASK_PERSON)
    if positionals[:1] == ["init"] and Project.find(os.path.join(call.cwd, directory)) is None:
        return None  # a first init switches nothing off
    if any(map(_is_consent_flag, flags)):
        cause = "--yes is a person's consent, which an agent cannot give."
        fix = "Run it without --yes: that stages a proposal for the person to approve."
        return RefusedError(SELF_PROTECT, cause, fix)
    marker_variables = {
        name for m in CLIENT_MARKERS for name in (m.session_variable, m.marker_variable)
    }
    if not {"*", *marker_variables}.isdisjoint(call.assigned_variables):
        cause = "This command would hide the agent's session from mokata."
        return RefusedError(SELF_PROTECT, cause, "Run it with the environment as it is.")
    return None


def _is_consent_flag(flag: str) -> bool:
    """Match `--yes` or a prefix of it, or `-y` alone or among other short options."""
    return flag in ("--y", "--ye", "--yes") or (
        flag[1:].isalpha() and len(flag) < 5 and "y" in flag
    )


def _is_read_only(argv: tuple[str, ...]) -> bool:
    """Directly after another option, `--help` may be that option's value, so it is ignored."""
    options = argv[: argv.index("--")] if "--" in argv else argv
    return any(
        argument in _READ_ONLY_FLAGS
        and (not previous.startswith("-") or "=" in previous or _is_consent_flag(previous))
        for previous, argument in zip(("", *options), options, strict=False)
    )


def _parse_arguments(argv: tuple[str, ...]) -> tuple[str, list[str], set[str]]:
    """Split `argv` into the value of `--path`, the positional arguments and the other flags."""
    directory, positionals, flags = "", [], set()
    arguments = iter(argv)
    for argument in arguments:
        name, equals, value = argument.partition("=")
        if name == "--path":
            directory = value if equals else next(arguments, "")
        elif argument.startswith("-"):
            flags.add(name)
        else:
            positionals.append(argument)
    return directory, positionals, flags
