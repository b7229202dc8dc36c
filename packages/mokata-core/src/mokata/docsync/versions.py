"""Examples that show another version of the project than the one it declares."""

import re
from collections.abc import Iterator

from mokata.docsync.findings import DocsFinding, FindingKind, FindingSeverity, PageClaim
from mokata.docsync.pages import DocsPage
from mokata.docsync.project_index import ProjectIndex

_VERSION_PATTERN = r"(\d+\.\d+\.\d+(?:[-.]?[a-z]+\.?\d+)?)(?![\w*]|\.[\w*])"
_INSTALL_COMMAND_PATTERN = re.compile(r"\b(?:install|i|add|get|npx|uvx|uses|https?)\b")
_COMMAND_PREFIX_PATTERN = re.compile(r"\s*(?:\S*[$>%] +)?(?:\S+ (?:run|exec|-m) |npx |uvx |\S*/)?")


def check_versions(index: ProjectIndex, page: DocsPage) -> Iterator[DocsFinding]:
    """Yield findings for the versions in `page` that differ from the declared version."""
    name, version = index.metadata.name, index.metadata.version
    if not (name and re.fullmatch(r"\d+\.\d+\.\d+", version) and version != "0.0.0"):
        return  # between releases, the docs rightly show the last one
    name_pattern = re.sub(r"\\?[-_.]", "[-_.]", re.escape(name))
    separators = (
        r"(?:\[[\w,-]*\])? *== *",  # pip
        r"@v?",  # npm, Go and Actions
        r' = "',  # Cargo
        r" (?:--version|-V|version) *\n.*?(?<![\d.])",
    )
    pattern = re.compile(
        rf"(?<![\w.-]){name_pattern}(?:{'|'.join(separators)}){_VERSION_PATTERN}", re.IGNORECASE
    )
    for match in pattern.finditer(page.text):
        claim = PageClaim(page, match.start(1), match[1])
        line_prefix = page.text[page.text.rfind("\n", 0, match.start()) + 1 : match.start()]
        if "@" in match[0] and not _INSTALL_COMMAND_PATTERN.search(line_prefix):
            continue  # prose and tables name releases this way too
        if "\n" in match[0] and not _COMMAND_PREFIX_PATTERN.fullmatch(line_prefix):
            continue  # a sentence that ends in "version" is no command, and has no output
        if claim.text != version and not _is_intentionally_old(claim):
            message = f"This shows {name} {claim.text}, but the project is at {version}."
            yield claim.to_finding(FindingSeverity.MINOR, FindingKind.VERSION, message, version)


def _is_intentionally_old(claim: PageClaim) -> bool:
    """Return whether the sentence before `claim` says that an old version is intended."""
    preceding_text = claim.page.plain_prose[: claim.position].rstrip()
    sentence = claim.page.plain_prose[
        claim.page.get_sentence_slice(max(len(preceding_text) - 1, 0))
    ]
    cue_pattern = (
        r"\b(?:old|older|previous|earlier|legacy|last|downgrade|another|reference|before|until)\b"
    )
    return bool(re.search(cue_pattern, sentence, re.IGNORECASE))
