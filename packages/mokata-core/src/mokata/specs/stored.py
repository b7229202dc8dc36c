"""The committed file of a spec, under `.mokata/specs/`, which branches merge and CI reads."""

from mokata.naming import make_slug
from mokata.project import STATE_DIRECTORY
from mokata.records import Record
from mokata.specs.acceptance import Acceptance
from mokata.specs.model import Spec

SPECS_DIRECTORY = f"{STATE_DIRECTORY}/specs"


class Shipment(Record):
    landing: str
    at: str
    by: str
    tests: frozendict[str, tuple[str, ...]] = frozendict()
    """The ids of the tests that proved each criterion."""
    confirmed_by_hand: tuple[str, ...] = ()
    overridden_gates: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    """The files that the work changed."""

    @property
    def is_discarded(self) -> bool:
        return self.landing == "discarded"


class SupersededVersion(Record):
    spec: Spec
    at: str
    reason: str
    shipped: Shipment | None = None
    exceptions: tuple[Acceptance, ...] = ()
    """Set if the version's run had ended. Within a run, the next version inherits them."""


class ImportedCriterion(Record, keys={"original_id": "place"}):
    """The identity of an imported criterion in its source document."""

    id: str
    original_id: str
    """The id that was derived from its title or number at import time."""
    fingerprint: str
    """The hash of its text, without title or number."""


class ImportSource(Record):
    """A document of another tool, as it was when it was imported."""

    file: str
    digest: str
    criteria: tuple[ImportedCriterion, ...]


class StoredSpec(Record):
    spec: Spec
    exceptions: tuple[Acceptance, ...] = ()
    shipped: Shipment | None = None
    history: tuple[SupersededVersion, ...] = ()
    """Earlier versions, oldest first."""
    sources: tuple[ImportSource, ...] = ()

    def get_effective_version(self) -> StoredSpec | None:
        """Return the binding version. After a discarded amendment, that is the last shipped one."""
        if not (self.shipped and self.shipped.is_discarded):
            return self
        for old in reversed(self.history):
            if old.shipped and not old.shipped.is_discarded:
                return StoredSpec(old.spec, old.exceptions, old.shipped)
        return None


def build_spec_path(title: str, suffix: str) -> str:
    """Return a spec's path. `suffix` keeps equal titles on two branches from colliding."""
    return f"{SPECS_DIRECTORY}/{make_slug(title, ascii_only=True) or 'spec'}-{suffix}.json"


def get_spec_name(spec_file: str) -> str:
    """Return the name by which commands and other specs refer to `spec_file`."""
    return spec_file.rpartition("/")[2].removesuffix(".json")
