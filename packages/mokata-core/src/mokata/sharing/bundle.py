"""A session bundle: runs in a JSON document that is checked against its own hash."""

import json
from collections.abc import Sequence
from typing import Any

from mokata.codec import dump, load, load_value
from mokata.errors import InvalidInputError, NewerVersionError
from mokata.records import Record
from mokata.sessions.caller import sanitize_file_name
from mokata.sharing.untrusted import check_shared_size, compute_content_hash
from mokata.specs.model import Spec
from mokata.specs.stored import SupersededVersion
from mokata.storage.documents import parse_json_object
from mokata.workflow.planning.notes import (
    BrainstormNotes,
    BrainstormQuestion,
    Synthesis,
    export_notes,
    parse_notes,
)

BUNDLE_VERSION = 2
BUNDLE_KIND = "mokata-session-bundle"
MAX_BUNDLE_RUN_COUNT = 20
ANSWER_SEPARATOR = " → "
_V1_HASHED_KEYS = ("schema_version", "kind", "repo_fingerprint", "run_id", "state")
_HASHED_KEYS = {
    1: _V1_HASHED_KEYS,
    2: (*_V1_HASHED_KEYS, "transcript", "meta", "cross_repo", "origin_repo"),
}
_CHECKPOINT_PREFIX = "pipeline_run__"
_REQUIREMENTS_KEY = "session_requirements"

BundleData = dict[str, Any]


class BundleProvenance(Record):
    author: str = ""
    source: str = ""
    """The name of the project's directory."""
    created: str = ""
    name: str = ""
    prior_names: tuple[str, ...] = ()


class ResumePoint(Record):
    run_id: str = ""
    resume_phase: str = ""
    done: int = 0
    total: int = 0


class GitMetadata(Record):
    """The git state of a run, so that both clones get the same spec file and base."""

    spec_file: str = ""
    spec_is_committed: bool = False
    history: tuple[SupersededVersion, ...] = ()
    base: str = ""
    branch: str = ""
    commits: tuple[str, ...] = ()
    """The commits that the run has made."""
    refines: bool = False


class SharedRun(Record, keys={"git_metadata": "trail"}):
    """The shareable part of a run. It has no field for an approval, an override or evidence."""

    id: str
    notes: BrainstormNotes
    spec: Spec | None = None
    note: str = ""
    passed: tuple[str, ...] = ()
    git_metadata: GitMetadata = GitMetadata()


class SharedRequirements(Record):
    anchor: str = ""
    goal: str = ""
    constraints: tuple[str, ...] = ()
    open_question: str = ""
    requirements: tuple[str, ...] = ()
    requirements_dropped: int = 0

    def to_notes(self) -> BrainstormNotes:
        """Convert the requirements to brainstorm notes."""
        lines = [line.partition(ANSWER_SEPARATOR) for line in self.requirements if line.strip()]
        plain = (text for text, separator, _ in lines if not separator)
        notes = BrainstormNotes(
            topic=self.goal or self.anchor,
            anchor=self.anchor,
            synthesis=Synthesis(self.goal, (*self.constraints, *plain), (), self.open_question),
            questions=tuple(
                BrainstormQuestion(text, answer=answer)
                for text, separator, answer in lines
                if separator
            ),
        )
        return parse_notes(export_notes(notes))


class Bundle(Record):
    document: BundleData
    provenance: BundleProvenance
    resume: ResumePoint

    @property
    def content_hash(self) -> str:
        return str(self.document["content_hash"])

    @property
    def state(self) -> BundleData:
        return dict(self.document["state"])

    @property
    def requirements_only(self) -> bool:
        return self.state.keys() == {_REQUIREMENTS_KEY}

    def read_runs(self) -> list[SharedRun]:
        """Return the runs, the one to resume first. Other keys of the state are never read."""
        state, fallback_id = self.state, self.content_hash.removeprefix("sha256:")[:32]
        if self.requirements_only:
            requirements = load(SharedRequirements, state[_REQUIREMENTS_KEY], _REQUIREMENTS_KEY)
            return [SharedRun(fallback_id, requirements.to_notes())]
        ids = [
            key.removeprefix(_CHECKPOINT_PREFIX)
            for key in state
            if key.startswith(_CHECKPOINT_PREFIX)
        ]
        _check_run_count(len(ids))
        ids.sort(key=lambda run_id: run_id != (self.document.get("run_id") or self.resume.run_id))
        if unsafe := [
            run_id for run_id in ids if not run_id or run_id != sanitize_file_name(run_id)
        ]:
            raise InvalidInputError(f"{unsafe[0][:80]!r} cannot be a run's id.", "Push it again.")
        first, *others = ids or [fallback_id]
        other_runs = (_read_run(state, run_id, f"__{run_id}") for run_id in others)
        # mokata 0.0.25 registers an empty run for each window that was ever opened.
        return [
            _read_run(state, first, ""),
            *(run for run in other_runs if run.spec or run.notes.topic),
        ]

    def render(self) -> str:
        """Render the bundle as JSON text, or raise if it exceeds the size limit."""
        document = self.document | {"provenance": dump(self.provenance, defaults=False)}
        text = json.dumps(document, indent=2, sort_keys=True) + "\n"
        check_shared_size(len(text), "The bundle")
        return text


def build_bundle_state(shared: Sequence[SharedRun] | SharedRequirements) -> BundleData:
    """Return the `state` object of a bundle for runs or for requirements."""
    if isinstance(shared, SharedRequirements):
        return {_REQUIREMENTS_KEY: dump(shared)}
    _check_run_count(len(shared))
    state: BundleData = {}
    for run in shared:
        suffix = "" if run is shared[0] else f"__{run.id}"
        state |= {
            f"{_CHECKPOINT_PREFIX}{run.id}": {"run_id": run.id, "passed": dump(run.passed)},
            f"brainstorm_progress{suffix}": export_notes(run.notes) | {"approved": False},
            f"emitted_spec{suffix}": dump(run.spec, defaults=False),
            f"working_set__{run.id}": run.note and {"notes": [run.note]},
            f"trail__{run.id}": dump(run.git_metadata, defaults=False),
        }
    return {key: value for key, value in state.items() if value}


def build_bundle(
    state: BundleData, fingerprint: str, provenance: BundleProvenance, resume: ResumePoint
) -> Bundle:
    """Build a bundle around `state`, with its content hash."""
    is_cross_repo = _REQUIREMENTS_KEY in state
    document: BundleData = {
        "schema_version": BUNDLE_VERSION,
        "kind": BUNDLE_KIND,
        "repo_fingerprint": fingerprint,
        "run_id": None if is_cross_repo else resume.run_id,
        "state": state,
        "transcript": None,  # the questions and their answers are in the state
        "meta": {"requirements_only": is_cross_repo},
        "cross_repo": is_cross_repo,
        "origin_repo": provenance.source if is_cross_repo else "",
        "resume": dump(resume) | {"resume_phase": resume.resume_phase or None},
    }
    return Bundle(document | {"content_hash": compute_bundle_hash(document)}, provenance, resume)


def parse_tagged_bundle(text: str, tag: str) -> Bundle:
    """Parse and verify a bundle, and name `tag` in any error."""
    try:
        return parse_bundle_text(text)
    except InvalidInputError as error:
        raise type(error)(f"The bundle `{tag}` cannot be used. {error.cause}", error.fix) from None


def parse_bundle_text(text: str) -> Bundle:
    """Parse and verify a bundle. Errors call it "It", so the caller must name it."""
    check_shared_size(len(text), "It")
    return _verify_document(parse_json_object(text, "It"))


def compute_bundle_hash(document: BundleData) -> str:
    """Return the content hash over the keys that the version of `document` covers."""
    hashed = {key: document.get(key) for key in _HASHED_KEYS[document["schema_version"]]}
    return compute_content_hash(json.dumps(hashed, sort_keys=True))


def _verify_document(document: BundleData) -> Bundle:
    if document.get("kind") != BUNDLE_KIND:
        raise InvalidInputError(
            f"Its `kind` is not {BUNDLE_KIND}.", "Make one with `mokata session push`."
        )
    version = load_value(int, document.get("schema_version"), "schema_version")
    if version > BUNDLE_VERSION:
        raise NewerVersionError(
            f"Its `schema_version` is {version}.", "A newer mokata wrote it: upgrade."
        )
    if version not in _HASHED_KEYS:
        raise InvalidInputError(f"Its `schema_version` is {version}.", "Push it again.")
    if document.get("content_hash") != compute_bundle_hash(document):
        cause = "It does not match its content hash: it was damaged or edited."
        raise InvalidInputError(cause, "Have it pushed again, with --force.")
    load_value(dict, document.get("state"), "state")
    return Bundle(
        document,
        load(BundleProvenance, document.get("provenance") or {}, "provenance"),
        load(ResumePoint, document.get("resume") or {}, "resume"),
    )


def _read_run(state: BundleData, run_id: str, suffix: str) -> SharedRun:
    def get_section(key: str) -> BundleData:
        return dict(load_value(dict, state.get(key) or {}, key))

    spec = get_section(f"emitted_spec{suffix}")
    note = get_section(f"working_set__{run_id}").get("notes", [])
    brainstorm = get_section(f"brainstorm_progress{suffix}") or _convert_approach_to_notes(
        get_section(f"approved_approach{suffix}")
    )
    git_metadata = load(GitMetadata, get_section(f"trail__{run_id}"), "trail")
    return SharedRun(
        id=run_id,
        notes=parse_notes(brainstorm),
        spec=load(Spec, spec, "emitted_spec") if spec else None,
        note="\n".join(load_value(tuple[str, ...], note, "working_set.notes")),
        git_metadata=git_metadata.replace(history=remove_approvals(git_metadata.history)),
    )


def remove_approvals(history: Sequence[SupersededVersion]) -> tuple[SupersededVersion, ...]:
    """Return `history` with only the spec, time and reason of each version."""
    return tuple(SupersededVersion(old.spec, old.at, old.reason) for old in history)


def _convert_approach_to_notes(approved: BundleData) -> BundleData:
    """Derive notes from an approved approach, for a bundle that has no brainstorm."""
    approach = approved.get("approach")
    if not isinstance(approach, dict):
        return {}
    return {
        "topic": approved.get("topic"),
        "questions": approved.get("answered_questions"),
        "approaches": [approach],
        "chosen": approach.get("name"),
    }


def _check_run_count(run_count: int) -> None:
    if run_count > MAX_BUNDLE_RUN_COUNT:
        raise InvalidInputError(
            f"A bundle holds at most {MAX_BUNDLE_RUN_COUNT} runs.", "Push one, with --run ID."
        )
