"""Checks of references to mokata in a project's docs: commands, counts and installation."""

import re
from collections.abc import Iterator
from difflib import get_close_matches

from mokata.docsync.findings import DocsFinding, FindingKind, FindingSeverity, PageClaim
from mokata.docsync.pages import DocsPage, Fragment
from mokata.docsync.project_index import ProjectIndex
from mokata.records import Record

_INVOCATION_PATTERN = re.compile(
    r"(?:^[ \t]*(?:\$ )?|&& |\| |\b(?:run|-m) )mokata +(?=[a-z-])([^\n#|&;`]*)", re.M
)
_COUNT_PATTERN = re.compile(
    r"(?<![\w.,-])(\d+)\**\s+(?:bundled\s+|built-in\s+)?(skills|slash commands|MCP tools)\b"
)
_INSTALL_PATTERN = re.compile(
    r"""\b(?:pipx?3?|uv tool) install (?:-\S+ )*["']?mokata(?:\[[\w,]*\])?["']?(?= *(?:$|#))""",
    re.M,
)
_SHELL_BLOCK_PATTERN = re.compile(
    r"[\s>]*(?:[`~]+ *(?:(?:ba|z)?sh|shell|console|yaml|yml)?\s*\n|[^`~\s])"
)


class CommandInfo(Record):
    flags: frozenset[str]
    subcommands: "dict[str, CommandInfo]"  # noqa: UP037


class ProductInfo(Record):
    root: CommandInfo
    counts: dict[str, int]
    """The counts of `skills`, `slash commands` and `MCP tools`."""


def check_mokata_references(
    index: ProjectIndex, page: DocsPage, product: ProductInfo
) -> Iterator[DocsFinding]:
    """Yield findings for the mokata commands, install lines and counts in `page`."""
    blocks = ((block, bool(_SHELL_BLOCK_PATTERN.match(block.text))) for block in page.blocks)
    for fragment, is_shell in (*blocks, *((span, True) for span in page.spans)):
        for invocation in _INVOCATION_PATTERN.finditer(fragment.text):
            # In a non-shell block, only a `$` prompt distinguishes a command from output.
            if is_shell or invocation[0].lstrip().startswith("$"):
                yield from _check_invocation(
                    page, Fragment(fragment.start + invocation.start(1), invocation[1]), product
                )
        for install in _INSTALL_PATTERN.finditer(fragment.text):
            claim = PageClaim(page, fragment.start + install.start(), install[0])
            if not re.search(r"\b(?:not|never|another)\b", _get_sentence(claim), re.IGNORECASE):
                message = "This installs another author's package. Install mokata from its source."
                yield claim.to_finding(FindingSeverity.BLOCKING, FindingKind.INSTALL, message)
    yield from _check_counts(index, page, product)


def _check_counts(
    index: ProjectIndex, page: DocsPage, product: ProductInfo
) -> Iterator[DocsFinding]:
    for count in _COUNT_PATTERN.finditer(page.plain_prose):
        claim, actual = PageClaim(page, count.start(1), count[1]), product.counts[count[2]]
        is_about_mokata = (
            index.metadata.name == "mokata" or "mokata" in _get_sentence(claim).lower()
        )
        if is_about_mokata and int(claim.text) != actual:
            message = f"mokata has {actual} {count[2]}, not {claim.text}."
            yield claim.to_finding(
                FindingSeverity.BLOCKING, FindingKind.COUNT, message, str(actual)
            )


def _check_invocation(
    page: DocsPage, invocation: Fragment, product: ProductInfo
) -> Iterator[DocsFinding]:
    command, command_path, in_arguments = product.root, "mokata", False
    for token in re.finditer(r"""(?:"[^"]*"|'[^']*'|\S)+""", invocation.text):
        claim = PageClaim(page, invocation.start + token.start(), token[0].partition("=")[0])
        if claim.text == "--":
            return
        if re.fullmatch(r"--[a-z][a-z-]*", claim.text):
            in_arguments = True
            if claim.text not in command.flags:
                yield _build_unknown_name_finding(
                    claim, command_path, FindingKind.FLAG, command.flags
                )
        elif in_arguments or not (command.subcommands and re.fullmatch(r"[a-z][a-z-]*", token[0])):
            if command.subcommands and not in_arguments:
                return  # a placeholder for the subcommand, so its flags are not known
        elif claim.text in command.subcommands:
            command, command_path = command.subcommands[claim.text], f"{command_path} {claim.text}"
        else:
            yield _build_unknown_name_finding(
                claim, command_path, FindingKind.COMMAND, frozenset(command.subcommands)
            )
            return


def _build_unknown_name_finding(
    claim: PageClaim, command_path: str, kind: FindingKind, known_names: frozenset[str]
) -> DocsFinding:
    suggestion = "".join(get_close_matches(claim.text, sorted(known_names), 1, 0.8))
    return claim.to_finding(
        FindingSeverity.BLOCKING,
        kind,
        f"`{command_path} {claim.text}` is not a known {kind}.",
        suggestion,
    )


def _get_sentence(claim: PageClaim) -> str:
    return claim.page.prose[claim.page.get_sentence_slice(claim.position)]
