"""Formatters and linters that rewrite files."""

from mokata.records import Record
from mokata_hooks.shell.context import Call
from mokata_hooks.shell.options import Options
from mokata_hooks.shell.state import BULK_FILE_COUNT, Outcome

CHECK_OPTIONS = (
    "--check --diff --check-only --dry-run --help -h --version --stdout --stdin-filename"
)
VALUE_OPTIONS = (
    "--config --line-length --target-version --exclude --extend-exclude --include --select "
    "--ignore --extend-select --profile --style --parser --ignore-path --ext --rule --edition "
    "--log-level --max-line-length --output-format --format --plugin --tab-width --print-width "
    "--max-warnings --manifest-path --package --stdin-filename --skip --emit"
)


class FormatterOptions(Record):
    write_options: str = ""
    """Options of which one must be given for it to write."""

    check_options: str = ""
    """Options of its own that keep it from writing."""

    value_options: str = ""


FORMATTER_OPTIONS = {
    "black": FormatterOptions(check_options="-c --code", value_options="-l -t"),
    "isort": FormatterOptions(check_options="-c -d", value_options="-l -p"),
    "ruff format": FormatterOptions(),
    "ruff check": FormatterOptions("--fix --fix-only --add-noqa", "--no-fix"),
    "autopep8": FormatterOptions("-i --in-place"),
    "yapf": FormatterOptions("-i --in-place"),
    "autoflake": FormatterOptions("-i --in-place"),
    "docformatter": FormatterOptions("-i --in-place"),
    "pyupgrade": FormatterOptions(),
    "prettier": FormatterOptions("-w --write"),
    "eslint": FormatterOptions("--fix", value_options="-c -f"),
    "biome format": FormatterOptions("--write --fix"),
    "biome check": FormatterOptions("--write --fix --apply"),
    "biome lint": FormatterOptions("--write --fix --apply"),
    "gofmt": FormatterOptions("-w", value_options="-r"),
    "gofumpt": FormatterOptions("-w"),
    "goimports": FormatterOptions("-w", value_options="-local"),
    "go fmt": FormatterOptions(check_options="-n"),
    "rustfmt": FormatterOptions(check_options="--emit"),
    "cargo fmt": FormatterOptions(value_options="-p"),
    "cargo fix": FormatterOptions(value_options="-p"),
    "cargo clippy": FormatterOptions("--fix", value_options="-p -D -W -A"),
    "clang-format": FormatterOptions("-i", "-n", value_options="-style"),
    "shfmt": FormatterOptions("-w --write", value_options="-i"),
    "rubocop": FormatterOptions("-a -A -x --autocorrect --autocorrect-all"),
    "dart format": FormatterOptions(check_options="-o --output"),
    "ktlint": FormatterOptions("-F --format"),
    "swiftformat": FormatterOptions(check_options="--lint --dryrun"),
    "google-java-format": FormatterOptions("-i -r --replace"),
    "dos2unix": FormatterOptions(check_options="-i --info -n"),
    "unix2dos": FormatterOptions(check_options="-i --info -n"),
}


def simulate_formatter(call: Call) -> Outcome:
    """Simulate a formatter or linter, which may rewrite its operands."""
    args = [arg for arg in call.args if arg != "--"]
    subcommand = next((arg for arg in args if not arg.startswith(("-", "+"))), "")
    if formatter := FORMATTER_OPTIONS.get(call.name) or FORMATTER_OPTIONS.get(
        f"{call.name} {subcommand}"
    ):
        if call.name not in FORMATTER_OPTIONS:
            args.remove(subcommand)
        # `-style=file` is one option, not several letters.
        args = [
            "-" + arg if arg[:1] == "-" and arg[1:2].isalpha() and "=" in arg else arg
            for arg in args
        ]
        _record_rewrites(
            call, formatter, Options(args, f"{VALUE_OPTIONS} {formatter.value_options}")
        )
    # Even in check mode they keep caches, and their configuration may make them fix.
    return call.findings.mark_opaque()


def _record_rewrites(call: Call, formatter: FormatterOptions, options: Options) -> None:
    is_check_only = options.has(f"{CHECK_OPTIONS} {formatter.check_options}") and not options.has(
        "--write"
    )
    if is_check_only or (formatter.write_options and not options.has(formatter.write_options)):
        return
    names = [name for name in options.operands if name != "-" and not name.startswith("+")]
    # Only running it shows whether a file is formatted already. The tree comparison then tells.
    if len(names) <= BULK_FILE_COUNT and not call.findings.is_bulk_operation:
        for path in map(call.resolve_path, names):
            if call.files.is_file(path):
                call.files.edit(path, certain=False)
