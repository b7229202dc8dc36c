"""Stack catalogs: the built-in one, or a directory with an `index.json` and stack files."""

import os
from collections.abc import Callable, Mapping

from mokata.codec import dump, get_key_types, load, suggest
from mokata.config.manifest import Manifest
from mokata.config.profiles import Profile, build_manifest
from mokata.errors import InvalidInputError
from mokata.gates.rule_model import Rule
from mokata.project import Project
from mokata.records import Record
from mokata.sessions.caller import Caller
from mokata.sharing import builtin_stacks
from mokata.sharing.ranking import rank_by_query
from mokata.sharing.stack_file import StackFile, parse_stack
from mokata.sharing.untrusted import (
    compute_content_hash,
    join_without_symlinks,
    read_bounded_text,
    require_safe_file_name,
    resolve_path_argument,
)
from mokata.storage.documents import load_document, parse_json_object

CATALOG_INDEX_FILE = "index.json"
CATALOG_INDEX_KIND = "mokata-stack-index"


class StackListing(Record):
    name: str
    framework: str = ""
    summary: str = ""
    version: str = ""
    profile: str = ""
    guardrails: int = 0
    skills: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    manifest: str = ""
    """The stack file beside the index. Without it, `<name>.json`."""
    content_hash: str = ""
    """If it is set, the stack file must have this hash."""


class StackDetails(Record):
    listing: StackListing
    test_commands: tuple[str, ...]
    rules: tuple[Rule, ...]
    guardrails: tuple[str, ...]


class _CatalogIndex(Record):
    kind: str
    stacks: tuple[dict[str, object], ...]


class StackCatalog(Record):
    listings: tuple[StackListing, ...]
    read: Callable[[StackListing], StackFile]

    def get_listing(self, name: str) -> StackListing:
        """Return the listing `name`, in any letter case, or raise `InvalidInputError`."""
        by_name = {listing.name.lower(): listing for listing in self.listings}
        if name.lower() not in by_name:
            fix = suggest(name, by_name) if by_name else "The catalog is empty."
            raise InvalidInputError(f"The catalog has no stack `{name}`.", fix)
        return by_name[name.lower()]

    def read_stack(self, name: str) -> StackFile:
        """Read the stack file of the listing `name`."""
        return self.read(self.get_listing(name))

    def read_details(self, name: str) -> StackDetails:
        """Return the listing `name` with its test commands, rules and guardrails."""
        stack = self.read_stack(name)
        commands = Manifest(stack.manifest).build_policy().test_commands.values()
        return StackDetails(self.get_listing(name), tuple(commands), stack.rules, stack.guardrails)

    def search(self, query: str) -> list[StackListing]:
        """Return the listings that match `query`, best first."""
        return rank_by_query(
            query, self.listings, lambda s: (s.name, " ".join((s.framework, *s.tags)), s.summary)
        )


def open_catalog(project: Project, caller: Caller, source: str = "") -> StackCatalog:
    """Open the catalog at the path `source`, or the built-in one if it is empty."""
    if not source:
        stacks = {stack.name: stack for stack in builtin_stacks.BUILTIN_STACKS}
        listings = tuple(map(_build_builtin_listing, stacks.values()))
        return StackCatalog(listings, lambda listing: _build_builtin_stack(stacks[listing.name]))
    path = resolve_path_argument(project, caller, source)
    index = path if os.path.isfile(path) else join_without_symlinks(path, CATALOG_INDEX_FILE)
    return StackCatalog(
        _read_index(index), lambda listing: _read_stack_file(os.path.dirname(index), listing)
    )


def _read_index(path: str) -> tuple[StackListing, ...]:
    text = read_bounded_text(
        path, f"A catalog is a directory with an {CATALOG_INDEX_FILE}. Clone a remote one first."
    )
    try:
        data = parse_json_object(text, "It")
        if data.get("kind") != CATALOG_INDEX_KIND:
            raise InvalidInputError(
                f"Its `kind` is not {CATALOG_INDEX_KIND}.", "Name a catalog of stacks."
            )
        index = load_document(
            _CatalogIndex, _select_keys(data, "schema_version", *get_key_types(_CatalogIndex))
        )
        return tuple(
            load(
                StackListing, _select_keys(entry, *get_key_types(StackListing)), f"stacks[{number}]"
            )
            for number, entry in enumerate(index.stacks)
        )
    except InvalidInputError as error:
        raise InvalidInputError(f"{path} cannot be read. {error.cause}", error.fix) from None


def _select_keys(data: Mapping[str, object], *keys: str) -> dict[str, object]:
    """An index is never rewritten, so unknown keys are harmless and are dropped."""
    return {key: value for key, value in data.items() if key in keys}


def _read_stack_file(directory: str, listing: StackListing) -> StackFile:
    name = require_safe_file_name(
        listing.manifest or f"{listing.name}.json", f"a file beside {CATALOG_INDEX_FILE}"
    )
    path = join_without_symlinks(directory, name)
    text = read_bounded_text(path, "Tell the catalog's author.")
    if listing.content_hash not in ("", compute_content_hash(text)):
        cause = f"{path} does not match its content hash in {CATALOG_INDEX_FILE}."
        raise InvalidInputError(cause, "Fetch the catalog again, or tell its author.")
    return parse_stack(text, path)


def _build_builtin_listing(stack: builtin_stacks.BuiltinStack) -> StackListing:
    count = len(stack.rules) + len(stack.guardrails)
    metadata = (
        stack.name,
        stack.framework,
        stack.summary,
        builtin_stacks.BUILTIN_STACK_VERSION,
        Profile.STANDARD,
    )
    return StackListing(*metadata, count, stack.skills, stack.tags)


def _build_builtin_stack(stack: builtin_stacks.BuiltinStack) -> StackFile:
    metadata = dump(stack) | {"version": builtin_stacks.BUILTIN_STACK_VERSION}
    del metadata["rules"]
    data = build_manifest(Profile.STANDARD).data
    return StackFile(data | {"settings": {"stack": metadata}}, stack.rules)
