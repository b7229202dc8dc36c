"""The Action's step: read inputs from the environment, run the check, and write the outputs."""

import os
import sys

from mokata.errors import InvalidInputError, MokataError
from mokata.verification.ci import (
    CiVerdict,
    render_ci_markdown,
    render_ci_report,
    run_ci_check,
    write_ci_comment,
)
from mokata.verification.evidence import TestRunMonitor
from mokata_check_action.annotations import format_workflow_command, iter_annotations
from mokata_check_action.event import build_query

# Removed from the environment, so that a test cannot write the step's results.
_STEP_FILES = ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_ENV", "GITHUB_PATH")


def main() -> int:
    """Run the step and return its exit code, which is 2 if the check could not run."""
    try:
        return _run_step()
    except (MokataError, OSError) as error:
        print(format_workflow_command("error", str(error), title="mokata"))
        return 2


def _run_step() -> int:
    files = {name: os.environ.pop(name, os.devnull) for name in _STEP_FILES}
    fail_on_block = _read_boolean_input("fail-on-block", default=True)
    replay = _read_boolean_input("replay", default=False)
    comment_file = _read_input("comment-file") or "mokata-check-comment.md"
    query = build_query(_read_input("base")).replace(replay=replay)
    report = run_ci_check(_read_input("path") or ".", query, TestRunMonitor(on_progress=print))
    print(
        render_ci_report(report), *iter_annotations(report, fail_on_block=fail_on_block), sep="\n"
    )
    # A symlink that the branch committed would redirect the write to another file.
    if os.path.islink(comment_file):
        os.remove(comment_file)
    write_ci_comment(report, comment_file)
    _append_text(files["GITHUB_STEP_SUMMARY"], render_ci_markdown(report))
    outputs = {
        "blocked": str(report.verdict is CiVerdict.BLOCK).lower(),
        "verdict": report.verdict,
        "comment-file": comment_file,
    }
    _append_text(
        files["GITHUB_OUTPUT"], "".join(f"{name}={text}\n" for name, text in outputs.items())
    )
    return report.exit_code if fail_on_block else 0


def _read_input(name: str) -> str:
    value = os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()
    if not value.isprintable():
        raise InvalidInputError(
            f"The input `{name}` is not one line of text.", "Correct the workflow."
        )
    return value


def _read_boolean_input(name: str, *, default: bool) -> bool:
    value = _read_input(name).lower() or str(default).lower()
    if value not in ("true", "false"):
        raise InvalidInputError(f"The input `{name}` cannot be `{value}`.", "Use true or false.")
    return value == "true"


def _append_text(file: str, text: str) -> None:
    with open(file, "a", encoding="utf-8", newline="\n") as stream:
        stream.write(text)


if __name__ == "__main__":
    sys.exit(main())
