"""Split text into the words that recall compares. The database then stems them."""

import re
lazy from itertools import groupby
lazy from unicodedata import category, normalize

_MAX_TERM_COUNT = 32
_STOP_WORDS = frozenset(
    """
    a about after again all also am an and any anything are aren as at be because been before being
    both but by can could couldn d did didn do does doesn doing don done during each else ever for
    from get gets getting got had has hasn have haven having he hello her here hers hey hi him his
    how i if in into is isn it its just let ll m many may me might mine more most much must my no
    nor not now of oh ok okay on once only onto or other our ours please re really s shall she
    should shouldn so some something such sure t than thank thanks that the their theirs them then
    there these they this those through to too until us ve very was wasn we were weren what when
    where whether which while who whom whose why will with would wouldn wow yeah yes yet you your
    的 了 是 在 和 吗 我 们 什 么 это что как на не мы
    """.split()  # noqa: SIM905
)
# A stemmer does not match irregular forms, such as "chose" to "choose".
_IRREGULAR_FORMS = """
    ate:eat became:become began:begin begun:begin bought:buy broke:break broken:break
    brought:bring built:build came:come caught:catch children:child chose:choose chosen:choose
    drew:draw drawn:draw drove:drive driven:drive eaten:eat fell:fall felt:feel flew:fly
    forgot:forget forgotten:forget found:find froze:freeze frozen:freeze gave:give given:give
    goes:go gone:go grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide indices:index
    kept:keep knew:know known:know led:lead lost:lose made:make meant:mean men:man met:meet
    paid:pay ran:run rebuilt:rebuild rewrote:rewrite rode:ride said:say sang:sing saw:see seen:see
    sent:send shown:show slept:sleep sold:sell spent:spend spoke:speak stole:steal swam:swim
    taken:take taught:teach thought:think threw:throw thrown:throw told:tell took:take went:go
    women:woman won:win wore:wear wrote:write written:write
"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR_FORMS.split())
_SYNONYM_GROUPS = """
    db=database auth=authentication config=configuration repo=repository
    docs=documentation env=environment prod=production deps=dependencies k8s=kubernetes
    postgres=postgresql js=javascript ts=typescript dad=father mom=mum=mother kids=child
    photo=pic=picture film=movie favorite=favourite color=colour holiday=vacation job=career
"""
_SYNONYMS = {
    name: group for g in _SYNONYM_GROUPS.split() for group in [g.split("=")] for name in group
}
_CAMEL_CASE_BOUNDARY_PATTERN = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
# Scripts without spaces between words, or with attached suffixes: Thai and its neighbors, Chinese,
# Japanese and Korean.
_UNSPACED_RANGES = (
    ("\u0e00", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u3040", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\uf900", "\ufaff"),
)
_HAN_RANGE = ("\u3400", "\u9fff")
_LAST_LATIN_CHARACTER = "\u024f"


def tokenize_text(text: str) -> list[str]:
    """Return lowercase words without stop words. An identifier also yields its parts."""
    words = []
    for word in re.findall("[A-Za-z0-9]+", text) if text.isascii() else _split_unicode_words(text):
        folded = word.lower()
        words.append(_BASE_FORMS.get(folded, folded))
        if not (word.isupper() or word[1:] == folded[1:]):
            words += (
                part
                for part in re.sub(_CAMEL_CASE_BOUNDARY_PATTERN, " ", word).lower().split()
                if part != folded
            )
    return [word for word in words if word not in _STOP_WORDS]


def extract_query_terms(query: str) -> list[str]:
    """Return the distinct words of `query`; of a long query, only the first and last ones."""
    distinct = list(dict.fromkeys(tokenize_text(query)))
    half = _MAX_TERM_COUNT // 2
    return distinct if len(distinct) <= _MAX_TERM_COUNT else distinct[:half] + distinct[-half:]


def expand_synonyms(terms: list[str]) -> list[str]:
    """Add the synonyms of `terms`, so that "database" also finds `db.engine`."""
    return list(dict.fromkeys(name for term in terms for name in _SYNONYMS.get(term, [term])))


def get_stem_prefix(term: str) -> str:
    """Return the prefix that replaces stemming for a non-Latin `term`, or else ""."""
    is_inflected = len(term) >= 4 and term[-1] > _LAST_LATIN_CHARACTER
    return term[: max(3, len(term) - 2)] if is_inflected else ""


def split_identifiers(text: str) -> str:
    """Split identifiers and dotted names into plain words, for an embedding model."""
    return re.sub(rf"{_CAMEL_CASE_BOUNDARY_PATTERN}|(?<=\w)[_./-](?=\w)", " ", text)


def _split_unicode_words(text: str) -> list[str]:
    def classify_character(character: str) -> str:
        if category(character)[0] not in "LMN":
            return ""
        is_unspaced = any(first <= character <= last for first, last in _UNSPACED_RANGES)
        return "unspaced" if is_unspaced else "spaced"

    words = []
    for kind, characters in groupby(normalize("NFKC", text), classify_character):
        run = "".join(characters)
        if kind == "spaced":
            words.append(run)
        elif kind:
            words += [run[i : i + 2] for i in range(max(1, len(run) - 1))]
            words += [
                character
                for character in run
                if _HAN_RANGE[0] <= character <= _HAN_RANGE[1] and character != run
            ]
    return words
