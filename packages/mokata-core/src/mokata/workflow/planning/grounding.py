"""What the project knows about a topic already: in its memory, and in its code."""

import re

from mokata.config.manifest import Manifest
from mokata.config.routing import INDEXED_EXTENSIONS
from mokata.errors import MokataError
from mokata.graph.chain import INDEX_PROVIDER, SEARCH_PROVIDERS
from mokata.graph.files import list_project_files
from mokata.graph.model import CodeReference, Confidence, GraphQuery, QueryKind, QueryStatus
from mokata.project import Project
from mokata.records import Record
from mokata.text import collapse_whitespace
from mokata.workflow.planning.impact import ImpactTracer
lazy from mokata.memory.local import LocalMemory
lazy from mokata.memory.recall import recall_for_prompt

_MAX_KEYWORD_COUNT = 5
_MAX_DEFINITION_COUNT = 8
_MAX_MEMORY_COUNT = 5
_MAX_MEMORY_LENGTH = 300
_STOP_WORDS = """
    add adding allow and any are better brainstorm build can change create each feature fix for
    from get how implement improve into its let make more new not our refactor refine remove
    should support that the this use using want when with
"""


class Grounding(Record):
    topic: str
    graph: str
    """The first provider that is queried. Empty when the graph is off."""
    prior_art: tuple[str, ...]
    """Definitions that are named like a word of the topic."""
    memory: tuple[str, ...]
    notes: tuple[str, ...]
    """Why a source could not be consulted."""


def collect_grounding(project: Project, topic: str) -> Grounding:
    """Collect the memory items and code definitions that relate to `topic`."""
    tracer = ImpactTracer(project, Manifest.read(project).build_policy())
    graph = next(
        (name for name in tracer.chain.names if not tracer.chain.get_unavailable_reason(name)), ""
    )
    notes = []
    if not graph or graph in SEARCH_PROVIDERS:
        notes.append("No code graph answers here, so only a text search was made.")
    try:
        memory = _recall_topic(project, topic) if topic else ()
    except MokataError as error:
        memory = ()
        notes.append(f"Memory could not be read. {error}")
    prior_art = _find_prior_art(tracer, topic, has_index=graph == INDEX_PROVIDER) if topic else ()
    return Grounding(topic, graph, prior_art, memory, tuple(notes))


def _recall_topic(project: Project, topic: str) -> tuple[str, ...]:
    with LocalMemory(project) as memory:
        hits = recall_for_prompt(memory, topic, _MAX_MEMORY_COUNT)
    return tuple(collapse_whitespace(str(hit.item))[:_MAX_MEMORY_LENGTH] for hit in hits)


def _find_prior_art(tracer: ImpactTracer, topic: str, *, has_index: bool) -> tuple[str, ...]:
    """In an indexed file, a match that only a text search finds is a comment or a local."""

    def is_unindexed_source(path: str) -> bool:
        is_indexed = has_index and path.lower().endswith(INDEXED_EXTENSIONS)
        return not is_indexed and tracer.is_source(path)

    def is_relevant(reference: CodeReference) -> bool:
        is_uncertain = reference.confidence is Confidence.POSSIBLE
        return (
            is_unindexed_source(reference.path)
            if is_uncertain
            else tracer.is_source(reference.path)
        )

    if not any(map(is_unindexed_source, list_project_files(tracer.project))):
        tracer = ImpactTracer(tracer.project, tracer.policy, without=SEARCH_PROVIDERS)
    words = dict.fromkeys(re.findall(r"[^\W\d]\w{2,60}", topic))
    keywords = [word for word in words if word.lower() not in _STOP_WORDS.split()]
    del keywords[_MAX_KEYWORD_COUNT:]
    with tracer.chain.batch_queries():
        references = [
            reference for word in keywords for reference in _find_definitions(tracer, word)
        ]
    locations = (
        f"{reference.path}:{reference.line} {reference.symbol}"
        for reference in references
        if is_relevant(reference)
    )
    return tuple(dict.fromkeys(locations))[:_MAX_DEFINITION_COUNT]


def _find_definitions(tracer: ImpactTracer, word: str) -> list[CodeReference]:
    """Find definitions of `word`, or else of similar names that contain its stem."""
    answer = tracer.chain.run_query(GraphQuery(QueryKind.DEFS, word, limit=3))
    if answer.status is not QueryStatus.UNKNOWN:
        return list(answer.references)
    stem = word.lower()[: max(4, len(word) - 3)]
    names = [name for name in answer.candidates if stem in name.lower()][:3]
    answers = (tracer.chain.run_query(GraphQuery(QueryKind.DEFS, name, limit=2)) for name in names)
    return [reference for result in answers for reference in result.references]
