"""Finding identifiers in prose, and deciding whether two texts share a subject."""

import re

from mokata.memory.tokenizer import tokenize_text

_STOP_WORDS = frozenset(
    ("add", "change", "give", "instead", "make", "new", "system", "update", "use")
)
"""Common to descriptions of any change."""
_NAME_PATTERN = re.compile(r"[\w$]+")
_PATH_PATTERN = re.compile(r"(?<![\w./-])[\w./-]+\.\w+")
_MIN_SHARED_WORD_COUNT = 3
_SUFFIXES = ("ing", "es", "ed", "s", "d", "e")
_SUFFIX_PATTERN = re.compile(f"(?<=...)({'|'.join(_SUFFIXES)})$")


def extract_names(text: str) -> list[str]:
    """Return each word of `text`, and each substring that could be a file path."""
    return _NAME_PATTERN.findall(text) + (_PATH_PATTERN.findall(text) if "." in text else [])


def get_unqualified_name(symbol: str) -> str:
    """Return `add` for `shop/cart.py::Cart.add`."""
    return symbol.rpartition("::")[2].rpartition(".")[2]


def is_code_name(name: str) -> bool:
    """Return whether only code is spelled like `name`: `net_total`, `netTotal`, `a/b.py`."""
    return bool(re.search(r"[^\W_]_+[^\W_]|[a-z]{2}[A-Z]|/.*\.[a-z]", name))


class ChangeDescription:
    """What a person says that a change is about."""

    def __init__(self, text: str) -> None:
        self._words = _extract_keywords(text)

    def list_word_forms(self) -> list[str]:
        """Return every word that shares a stem with a word of the description."""
        return [stem + suffix for stem in self._words for suffix in ("", *_SUFFIXES)]

    def find_shared_words(self, text: str) -> list[str]:
        """Return the common words, if they are all of one text's, or several and half of them."""
        if not self._words:
            return []
        other_words = _extract_keywords(text)
        shared = [word for stem, word in other_words.items() if stem in self._words]
        smaller_count = min(len(other_words), len(self._words))
        is_enough = len(shared) >= max(
            min(smaller_count, _MIN_SHARED_WORD_COUNT), smaller_count / 2
        )
        return shared if is_enough else []


def _extract_keywords(text: str) -> dict[str, str]:
    """Return the keywords by stem, so that `discounts` matches `discounted`."""
    keywords = (
        word for word in tokenize_text(text) if word not in _STOP_WORDS and not word.isdecimal()
    )
    return {_SUFFIX_PATTERN.sub("", word): word for word in keywords}
