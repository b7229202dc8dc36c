"""`release-notes-check`: the notes disclose each known limitation, and schedules still hold."""

import re
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path

from mokata import __version__
from mokata.admin.release.verdict import ReleaseVerdict
from mokata.admin.release.versions import VERSION_PATTERN, compute_version_key, parse_version_tag
from mokata.docsync.pages import DocsPage, Heading
from mokata.project import Project
from mokata.storage.files import read_regular_file
from mokata.text import collapse_whitespace

_EXIT_INVALID, _EXIT_NOT_CHECKABLE = 1, 2
_NOTES_FILE, _CHANGELOG_FILE, _ROADMAP_FILE = "RELEASE_NOTES.md", "CHANGELOG.md", "ROADMAP.md"

_NUMBER_PATTERN = re.compile(r"(?<![\w.])v?(\d+(?:[.,]\d+)*)")
_SCHEDULE_PATTERN = re.compile(
    rf"\b(?:scheduled|planned|slated|targeted|deferred|due)\s+(?:for|to|in)[\s*]+v?({VERSION_PATTERN})",
    re.I,
)
_ITEM_PATTERN = re.compile(
    r"^ *(?:[-*+]|\d+\.|#+|\|) .*(?:\n +[^-*+\s].*)*|^\w.*(?:\n\w.*)*", re.MULTILINE
)
_STOP_WORD_PATTERN = re.compile(
    r"(?:schedul|plann|slat|target|deferr|slipp|mov|postpon|fix|support)(?:ed|es|ing)?"
    r"|that|this|with|from|will|have|been|were|they|release|version|held"
)


class ScheduleState(StrEnum):
    RESOLVING = "resolving"
    SPENT = "spent"
    ACCOUNTED = "accounted"
    UNRESOLVED = "unresolved"
    UNKNOWN = "not checkable"


def check_release_notes(tag: str, directory: str) -> ReleaseVerdict:
    """Check the release notes of `tag` against the changelog and the roadmap."""
    version, root = parse_version_tag(tag or __version__), Path(Project.from_root(directory).root)
    notes, changelog = _read_page(root, _NOTES_FILE), _read_page(root, _CHANGELOG_FILE)
    if notes is None or changelog is None:
        missing = [
            name for name, page in ((_NOTES_FILE, notes), (_CHANGELOG_FILE, changelog)) if not page
        ]
        return ReleaseVerdict(
            _EXIT_INVALID, f"FAIL: there is no {' and no '.join(missing)} in {root}."
        )
    errors = tuple(_iter_notes_errors(version, notes, changelog))
    checker = _ScheduleChecker(version, _read_page(root, _ROADMAP_FILE), (notes, changelog))
    other_paths = (
        "README.md",
        *(p.relative_to(root).as_posix() for p in root.glob("docs/**/*.md")),
    )
    pages = (
        notes,
        changelog,
        *filter(None, (_read_page(root, path) for path in sorted(other_paths))),
    )
    schedules = [schedule for page in pages for schedule in checker.check_schedules(page)]
    states = {state for state, _ in schedules}
    details = (*errors, *(f"{state}: {claim}" for state, claim in schedules))
    if errors or ScheduleState.UNRESOLVED in states:
        return ReleaseVerdict(
            _EXIT_INVALID, f"FAIL: what {version} would publish is not right.", details
        )
    if ScheduleState.UNKNOWN in states:
        summary = (
            f"NOT CHECKABLE HERE: there is no {_ROADMAP_FILE} to resolve the schedules against."
        )
        return ReleaseVerdict(
            _EXIT_NOT_CHECKABLE, summary, details, f"Commit a {_ROADMAP_FILE}, or drop the claims."
        )
    return ReleaseVerdict(
        0, f"PASS: the notes of {version} are whole, and no schedule is broken.", details
    )


def _iter_notes_errors(version: str, notes: DocsPage, changelog: DocsPage) -> Iterator[str]:
    titles = " ".join(heading.title for heading in notes.headings)
    match = re.search(VERSION_PATTERN, f"{titles} {notes.prose}")
    if not match or match[0] != version:
        yield f"{_NOTES_FILE} announces {match[0] if match else 'no version'}, not {version}"
    release = _find_release_heading(changelog, version)
    if release is None:
        yield f"{_CHANGELOG_FILE} has no section for {version}"
        return
    disclosed = _extract_numbers(notes.text)
    for heading in changelog.headings:
        is_inside = release.start < heading.start < changelog.get_section_end(release)
        if is_inside and "known limitation" in heading.title.lower():
            section = DocsPage(_CHANGELOG_FILE, _get_section_body(changelog, heading))
            # A list's own numbers and a link's address are not facts.
            text = re.sub(r"(?m)^ *\d+\. |\]\(\S*\)", "", section.plain_prose)
            omitted = sorted(_extract_numbers(text) - disclosed)
            omitted += [
                f"`{s.text}`" for s in section.spans if not _contains_name(notes.text, s.text)
            ]
            for fact in dict.fromkeys(omitted):
                yield f"{_NOTES_FILE} leaves out {fact}, from the known limitations"


class _ScheduleChecker:
    def __init__(
        self, version: str, roadmap: DocsPage | None, published: tuple[DocsPage, ...]
    ) -> None:
        self._version, self._roadmap = version, roadmap
        self._published = [item for page in published for item in _ITEM_PATTERN.findall(page.prose)]

    def check_schedules(self, page: DocsPage) -> Iterator[tuple[ScheduleState, str]]:
        for claim in _SCHEDULE_PATTERN.finditer(page.plain_prose):
            sentence = collapse_whitespace(
                page.prose[page.get_sentence_slice(claim.start())]
            ).strip("-*# ")
            location = f"{page.path}:{page.get_line_number(claim.start())}"
            yield self._classify_claim(sentence, claim[1]), f"{location}: {sentence}"

    def _classify_claim(self, claim: str, due_version: str) -> ScheduleState:
        if compute_version_key(due_version) <= compute_version_key(self._version):
            return ScheduleState.SPENT
        slipped_pattern = rf"\b(?:slipped|moved|postponed)\b.*\bfrom v?{re.escape(due_version)}\b"
        if _has_matching_item(claim, self._published, slipped_pattern):
            return ScheduleState.ACCOUNTED
        if self._roadmap is None:
            return ScheduleState.UNKNOWN
        if _has_matching_item(
            claim,
            _ITEM_PATTERN.findall(self._roadmap.prose),
            rf"\bheld at v?{re.escape(due_version)}\b",
        ):
            return ScheduleState.ACCOUNTED
        release = _find_release_heading(self._roadmap, due_version)
        planned = (
            _ITEM_PATTERN.findall(_get_section_body(self._roadmap, release)) if release else []
        )
        return (
            ScheduleState.RESOLVING
            if _has_matching_item(claim, planned)
            else ScheduleState.UNRESOLVED
        )


def _has_matching_item(claim: str, items: list[str], pattern: str = "") -> bool:
    """Return whether an item has the claim's subject: its names in backticks, or half its words."""
    names, words = re.findall(r"`([^`]+)`", claim), _extract_stems(claim)
    for item in map(collapse_whitespace, items):
        shared_count = len(words & _extract_stems(item))
        has_words = shared_count > 0 and shared_count * 2 >= min(
            len(words), len(_extract_stems(item))
        )
        has_subject = all(_contains_name(item, name) for name in names) if names else has_words
        if has_subject and re.search(pattern, item, re.I):
            return True
    return False


def _extract_stems(text: str) -> set[str]:
    words = re.findall(r"[a-z]{4,}|[a-z]+-\d+", text.lower())
    return {word.removesuffix("s") for word in words if not _STOP_WORD_PATTERN.fullmatch(word)}


def _contains_name(text: str, name: str) -> bool:
    return bool(
        re.search(
            rf"(?<!\w){re.escape(collapse_whitespace(name))}(?!\w)", collapse_whitespace(text)
        )
    )


def _extract_numbers(text: str) -> set[str]:
    return {number.replace(",", "") for number in _NUMBER_PATTERN.findall(text)}


def _find_release_heading(page: DocsPage, version: str) -> Heading | None:
    return next(
        (h for h in page.headings if re.findall(VERSION_PATTERN, h.title)[:1] == [version]), None
    )


def _get_section_body(page: DocsPage, heading: Heading) -> str:
    return page.prose[heading.start : page.get_section_end(heading)].partition("\n")[2]


def _read_page(root: Path, path: str) -> DocsPage | None:
    text = read_regular_file(str(root / path))
    return None if text is None else DocsPage(path, text)
