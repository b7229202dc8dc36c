"""Programs that edit a file in place."""

import re
lazy from collections.abc import Callable

from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import BULK_FILE_COUNT, UNKNOWN, Outcome, join_fragments

MAX_EDITED_FILES = 500


def edit_in_place(
    call: Call, names: list[str], transform: Callable[[str], str], backup_suffix: str = ""
) -> None:
    """Apply `transform` to the text of each file in `names`."""
    files = call.files
    call.findings.write_attempts += 1
    is_bulk = len(names) > BULK_FILE_COUNT or call.findings.is_bulk_operation
    for name in filter(None, call.findings.budget.sample(names, UNKNOWN, MAX_EDITED_FILES)):
        path = call.resolve_path(name)
        is_missing = files.is_missing(path)
        before = files.read(path)
        after = transform(before)
        if backup_suffix and not is_missing:
            files.write(path + backup_suffix, before)
        if after != before or UNKNOWN in after:
            files.write(path, after, certain=not is_missing and not (is_bulk and UNKNOWN in after))
        else:
            call.findings.has_unmodeled_effects = (
                True  # Its author expects a change, so the model may be wrong.
            )


def build_partial_transform(fragments: list[str]) -> Callable[[str], str]:
    """Return a transform of which only the `fragments` that it may insert are known."""
    return lambda text: join_fragments(text, *fragments)


def simulate_line_editor(call: Call) -> None:
    """Simulate ed, and ex, vi and their variants when they are given commands."""
    options = Options(call.args, "-c --cmd -u -p -S" if call.name != "ed" else "-p")
    names = [name for name in options.operands if not name.startswith(("+", "-"))]
    commands = options.get_all("-c --cmd") + [
        arg[1:] for arg in options.operands if arg.startswith("+")
    ]
    script = "\n".join([*commands, call.stdin.read()])
    call.findings.mark_opaque()
    saved_names = re.findall(
        r"(?m)(?:^|\|)[ :]{0,9}(?:wq?a?|xa?|update|write)!?(?: +([^ |\n]+))? *(?=\||$)", script
    )
    inserted = re.findall(r"(?ms)^[^\n]{0,80}?(?<![a-z])[aic]\n(.*?)(?:^\.$|\Z)", script)
    replaced = re.findall(r"s/(?:\\.|[^/\\\n]){0,500}/((?:\\.|[^/\\\n])*)", script)
    for name in saved_names:
        edit_in_place(
            call, [name] if name else names[:1], build_partial_transform(inserted + replaced)
        )


def simulate_sd(call: Call) -> Outcome:
    """Simulate `sd`, of which only the replacement text is known."""
    options = Options(call.args, "-f --flags -n --max-replacements")
    if len(options.operands) > 2 and not options.has("-p --preview"):
        edit_in_place(call, options.operands[2:], build_partial_transform([options.operands[1]]))
    return Outcome()
