"""Find the end of a quote, bracket or substitution, and detect and escape wildcards."""

EXPANSION_OPENERS = ("$(", "${", "$'", "`")
CLOSERS = {"(": ")", "{": "}", '"': '"', "'": "'", "`": "`"}


def find_closing_index(text: str, index: int) -> int:
    """Return the index after what opens at `index`, or past the end if it never closes."""
    if text[index] == "'":
        return text.find("'", index + 1) + 1 or len(text) + 1
    if text[index] == "$":
        index += 1
    opener = text[index]
    nested = _get_nested_openers(opener)
    is_script = (
        opener == "("
        and text.endswith(("$", "<", ">"), 0, index)
        and not text.startswith("((", index)
    )
    index += 1
    while index < len(text) and text[index] != CLOSERS[opener]:
        if text.startswith(nested, index):
            index = find_closing_index(text, index)
        elif is_script and text[index] in "#c":
            index = _skip_unbalanced(text, index)
        else:
            index += 2 if text[index] == "\\" else 1
    return index + 1


def _skip_unbalanced(text: str, index: int) -> int:
    """Skip a comment or a `case` statement at `index`, which may hold unpaired brackets."""
    if text[index] == "#":
        return max(text.find("\n", index), index + 1) if text[index - 1].isspace() else index + 1
    is_case = text.startswith("case ", index) and text[max(index - 40, 0) : index].rstrip(
        " \t"
    ).endswith(("(", ";", "\n", "&", "|", " do", " then"))
    return max(text.find("esac", index), index + 1) if is_case else index + 1


def _get_nested_openers(opener: str) -> tuple[str, ...]:
    if opener in "'`":
        return ()
    return ("$(", "${", "`") if opener == '"' else (opener, "$(", "$'", "'", '"', "`")


def split_words(text: str) -> list[str]:
    """Split the text inside the brackets of an array or a test into words."""
    words, index, start = [], 0, 0
    while index <= len(text):
        if index == len(text) or text[index].isspace():
            words.append(text[start:index])
            index = start = index + 1
        elif text[index] in "\"'`(":
            index = min(find_closing_index(text, index), len(text))
        else:
            index = min(index + (2 if text[index] == "\\" else 1), len(text))
    return [word for word in words if word]


def has_wildcard(text: str) -> bool:
    """Return whether `text` contains `*`, `?` or `[`."""
    return "*" in text or "?" in text or "[" in text


def escape_wildcards(text: str) -> str:
    """Escape `text` so that it matches itself as a glob pattern."""
    for char in "\\*?[":
        text = text.replace(char, "\\" + char)
    return text
