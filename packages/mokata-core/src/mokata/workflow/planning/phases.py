"""The phases in order: what each one does, its gate, and what it writes."""

from enum import StrEnum

from mokata.codec import suggest
from mokata.errors import InvalidInputError
from mokata.project import LOCAL_DIRECTORY, STATE_DIRECTORY
from mokata.records import Record
from mokata.runs.model import RunGate

REFINE_PHASE = "refine"
"""The alternative first phase. It replaces `brainstorm` for existing code."""


class Phase(StrEnum):
    BRAINSTORM = "brainstorm"
    ANALYSIS = "analysis"
    STRAWMAN = "strawman"
    PRE_MORTEM = "pre_mortem"
    PROBES = "probes"
    COMPLETENESS_GATE = "completeness_gate"
    EMIT = "emit"


class PhaseAction(Record, keys={"description": "does"}):
    phase: str
    description: str
    step: str
    """The instruction for passing the phase."""
    gate: str = ""
    decided_by: str = ""
    """`a person` or `a check`."""
    check: str = ""
    """Its advisory check."""
    writes: tuple[str, ...] = ()


PIPELINE_PHASES = tuple(Phase)
_NOTES_PATH = f"{LOCAL_DIRECTORY}/runs/notes/<run>.json"
_RUN_PATH = f"{LOCAL_DIRECTORY}/runs/open/<run>/run.json"
_SAVE_HINT = "with `session_save` (`mokata session save --file -`)."
_EMIT_STEP = "Write the spec, then run `mokata spec emit --file <spec.json>`."

PHASE_ACTIONS = {
    action.phase: action
    for action in (
        PhaseAction(
            Phase.BRAINSTORM,
            "ask questions, weigh approaches, and have one approved",
            'Agree on an approach, then run `mokata brainstorm --approve "<name>"`.',
            RunGate.APPROACH,
            "a person",
            writes=(_NOTES_PATH, _RUN_PATH, f"{LOCAL_DIRECTORY}/plans/<slug>.md"),
        ),
        PhaseAction(
            Phase.ANALYSIS,
            "trace what the approach would change through the code graph",
            f"Save the approach's `targets` (the files or symbols to change) {_SAVE_HINT}",
            check="think-first",
            writes=(_NOTES_PATH,),
        ),
        PhaseAction(
            Phase.STRAWMAN,
            "draft a first design, as a few steps",
            f"Save the design's steps as `strawman` {_SAVE_HINT}",
            check="simplicity",
            writes=(_NOTES_PATH,),
        ),
        PhaseAction(
            Phase.PRE_MORTEM,
            "suppose that it failed, and list why",
            f"Save what could go wrong as `risks` {_SAVE_HINT}",
            writes=(_NOTES_PATH,),
        ),
        PhaseAction(
            Phase.PROBES,
            "name the test or check that would catch each risk",
            f"Give each of the `risks` a `probe` {_SAVE_HINT}",
            writes=(_NOTES_PATH,),
        ),
        PhaseAction(
            Phase.COMPLETENESS_GATE,
            "check that each criterion of the spec maps to a test",
            _EMIT_STEP,
            "completeness",
            "a check",
            "verify",
        ),
        PhaseAction(
            Phase.EMIT,
            "have the spec and its scope approved",
            _EMIT_STEP,
            "emit-approval",
            "a person",
            "surgical-scope",
            (_RUN_PATH, f"{STATE_DIRECTORY}/specs/<slug>.json"),
        ),
    )
}
REFINE_ACTION = PHASE_ACTIONS[Phase.BRAINSTORM].replace(
    phase=REFINE_PHASE,
    description="review code that exists, propose refinements, and have a set of them approved",
    step='Agree on a set, then run `mokata brainstorm --approve "<one>" --approve "<another>"`.',
    gate="refinement-approval",
)


def list_phase_actions(start: str = "", stop: str = "") -> tuple[PhaseAction, ...]:
    """Return the actions of the phases from `start` to `stop`, without any I/O."""
    if start.lower() == REFINE_PHASE:
        if stop and stop.lower() != REFINE_PHASE:
            raise InvalidInputError("`refine` takes no phase to stop at.", "Leave that out.")
        return (REFINE_ACTION,)
    first, last = _get_phase_index(start or Phase.BRAINSTORM), _get_phase_index(stop or Phase.EMIT)
    if first > last:
        order = ", ".join(PIPELINE_PHASES)
        raise InvalidInputError(f"`{stop}` comes before `{start}`.", f"The order is: {order}.")
    return tuple(PHASE_ACTIONS.values())[first : last + 1]


def _get_phase_index(name: str) -> int:
    normalized = name.lower().replace("-", "_")
    if normalized not in PHASE_ACTIONS:
        raise InvalidInputError(f"There is no phase `{name}`.", suggest(name, PHASE_ACTIONS))
    return list(PHASE_ACTIONS).index(normalized)
