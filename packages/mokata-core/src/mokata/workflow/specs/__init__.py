"""The operations on a run's spec: emit, amend, list and show its history."""

lazy from mokata.workflow.specs.discard_draft import DiscardDraftRequest
lazy from mokata.workflow.specs.emit import (
    AmendSpecRequest,
    EmitSpecRequest,
    FixRequest,
    abort_amendment,
)
lazy from mokata.workflow.specs.history import get_spec_version, list_spec_versions
lazy from mokata.workflow.specs.listing import list_specs, render_spec_list

__all__ = [
    "AmendSpecRequest",
    "DiscardDraftRequest",
    "EmitSpecRequest",
    "FixRequest",
    "abort_amendment",
    "get_spec_version",
    "list_spec_versions",
    "list_specs",
    "render_spec_list",
]
