"""grep and ripgrep: the lines that they select and the files that they list."""

import re

from mokata_hooks.shell import globs, regexes
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import UNKNOWN, Outcome

VALUE_OPTIONS = "-e --regexp -f -m -A -B -C --include --exclude --exclude-dir -g --glob -t --type"
MODELED_OPTIONS = (
    "-e --regexp -E -F -P -i -v -w -x -r -R -l -L -c -n -h -q -s -I -Z -0 --null --include "
    "--exclude --exclude-dir --recursive --files-with-matches --fixed-strings --quiet -g --glob "
    "-t --type"
)
MAX_SEARCHED_FILES = 3000
EXTENSIONS_BY_TYPE = {
    "rust": "rs",
    "python": "py",
    "ruby": "rb",
    "typescript": "ts",
    "markdown": "md",
}


def simulate_grep_quiet(call: Call) -> Outcome:
    """Predict the exit status of `grep -q`, which often decides whether a write follows."""
    options = Options(call.args, VALUE_OPTIONS)
    if not options.has("-q --quiet") or options.has("-r -R --recursive -c -L"):
        return Outcome()
    output = UNKNOWN if call.findings.is_opaque else simulate_grep(call)
    return Outcome(None if UNKNOWN in output else bool(output), "")


def simulate_grep(call: Call) -> str:
    """Return the output of grep or ripgrep."""
    options = Options(call.args, VALUE_OPTIONS)
    patterns = options.get_all("-e --regexp") or options.operands[:1]
    names = options.operands if options.has("-e --regexp") else options.operands[1:]
    if not patterns or not options.has_only(MODELED_OPTIONS):
        return UNKNOWN
    # Without an operand, ripgrep reads standard input if it has one, else the directory.
    walks_by_default = call.name == "rg" and (names or options.has("-l"))
    recursive = options.has("-r -R --recursive") or walks_by_default
    try:
        source = _build_regex_source(call.name, options, patterns)
        file_names = _list_searched_files(call, options, names) if names or recursive else ["-"]
        prints_name = (len(file_names) > 1 or file_names != (names or ["-"])) and not options.has(
            "-h"
        )
        output = "".join(
            _search_file(call, options, source, name, prints_name) for name in file_names
        )
        # There may be files that were made meanwhile, or that the walk did not reach.
        return output + UNKNOWN if recursive and call.findings.is_opaque else output
    except regexes.InexactError:
        return UNKNOWN


def _build_regex_source(program: str, options: Options, patterns: list[str]) -> str:
    if UNKNOWN in "".join(patterns):
        raise regexes.InexactError
    if program == "fgrep" or options.has("-F --fixed-strings"):
        patterns = [re.escape(pattern) for pattern in patterns]
    elif program != "rg" and not options.has("-P"):
        is_extended = program == "egrep" or options.has("-E")
        patterns = [
            regexes.translate_posix_regex(pattern, is_extended) if pattern else ""
            for pattern in patterns
        ]
    source = "|".join(patterns)
    if options.has("-x"):
        return f"^(?:{source})$"
    return rf"(?<!\w)(?:{source})(?!\w)" if options.has("-w") else source


def _search_file(call: Call, options: Options, source: str, name: str, prints_name: bool) -> str:
    text = call.read(name)
    flags = re.IGNORECASE if options.has("-i") else 0
    pattern = regexes.compile_bounded_regex(source, flags, regexes.get_max_line_length(text))
    is_inverted, is_numbered = options.has("-v"), options.has("-n")
    matches = []
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else [], 1):
        if len(line) > 100 or number % 1000 == 0:
            regexes.check_budget(call.findings.budget)
        if bool(pattern.search(line)) != is_inverted:
            matches.append(f"{number}:{line}" if is_numbered else line)
    if options.has("-l --files-with-matches -L"):
        return f"{name}\n" if bool(matches) != options.has("-L") else ""
    if UNKNOWN in text:
        return UNKNOWN + "\n"
    prefix = f"{name}:" if prints_name else ""
    return "".join(
        f"{prefix}{item}\n" for item in ([len(matches)] if options.has("-c") else matches)
    )


def _list_searched_files(call: Call, options: Options, names: list[str]) -> list[str]:
    included = options.get_all("--include -g --glob")
    included += [f"*.{EXTENSIONS_BY_TYPE.get(kind, kind)}" for kind in options.get_all("-t --type")]
    excluded = [*options.get_all("--exclude --exclude-dir"), ".git"]
    excluded += [pattern[1:] for pattern in included if pattern.startswith("!")]
    excluded += [".*", "node_modules", "target", "venv"] if call.name == "rg" else []
    included = [pattern for pattern in included if not pattern.startswith("!")] or ["*"]
    recursive = call.name == "rg" or options.has("-r -R --recursive")

    def is_excluded(name: str) -> bool:
        return any(globs.matches_glob(pattern, name) for pattern in excluded)

    file_names = []
    for name in names or ["."]:
        path = call.resolve_path(name)
        if not call.files.is_directory(path):
            file_names.append(name)
        elif recursive:
            prefix = name.rstrip("/") + "/" if names else ""
            file_names += [
                prefix + entry
                for entry, is_directory in call.files.walk(path, is_excluded, MAX_SEARCHED_FILES)
                if not is_directory
                and any(globs.matches_glob(pattern, entry.split("/")[-1]) for pattern in included)
            ]
    return file_names
