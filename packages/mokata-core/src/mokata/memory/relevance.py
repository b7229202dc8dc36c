"""Decide whether a match is relevant enough to add to a prompt. One shared word rarely is."""

from mokata.memory.item import EPISODIC, MemoryItem
from mokata.memory.tokenizer import extract_query_terms, tokenize_text

# Nearly every request to a coding agent has some of these, so they are not searched for.
_FILLER_WORDS = """
    add added adding always better change changes check code continue create current done file files
    fine first fix function go going good great help implement keep know last lib like line look
    looks make need needs never new next nice one project py remove right run same say see set show
    src start still take tell thing things think time today try two update use used uses using want
    way work working works write
"""
# These are ambiguous alone, and significant only with another match. A suffix may follow.
_GENERIC_WORDS = """
    app block branch bug build call case class clean client commit config copy data day default
    error event fail feature field five folder form format four handle import issue item key large
    level list load lock long message method mode model module name note number object open option
    order output page part pass path point policy process read release request response result
    return rule server service session side size small state status step string style support system
    task team test text three tool type user value version view
"""
_SHORT_WORD_COUNT = 6


def extract_prompt_terms(prompt: str) -> list[str]:
    """Return the search terms of `prompt`, without filler words."""
    filler = _FILLER_WORDS.split()
    return [term for term in extract_query_terms(prompt) if term not in filler]


def is_relevant(item: MemoryItem, matched: tuple[str, ...], term_count: int) -> bool:
    """Return whether `item` is relevant, given its `matched` words of `term_count` terms."""
    word_count, generic = len(set(tokenize_text(item.value))), _GENERIC_WORDS.split()
    ratio = len(matched) / max(1, min(term_count, word_count))
    if item.mtype is EPISODIC:
        return len(matched) >= 2 and ratio >= 0.3
    subject = tokenize_text(item.subject)
    if subject and subject[0] in matched:
        return True
    specific = {w for w in matched if {w, w[:-1], w[:-2], w[:-3]}.isdisjoint(generic)}
    if not specific.isdisjoint((*subject, *item.list_name_words())):
        return True
    if len(matched) == 1:
        return bool(specific) and (
            word_count <= _SHORT_WORD_COUNT or term_count <= _SHORT_WORD_COUNT // 2
        )
    return ratio >= (0.15 if specific else 0.5)
