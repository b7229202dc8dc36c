"""Distinguish generated strings from human-written ones.

Shannon entropy cannot, because a long identifier has as much of it as a key. This module sums the
log-likelihood ratio, in bits, of each pair of adjacent characters in a random string against a name
or a word.
"""

# A row per letter, a column per following letter. A digit, less 3, is log2(chance of the pair in
# random letters / chance in the words of Python's standard library), rounded and clipped.
_BIGRAM_SCORES = (
    "83238648384132838121446648",  # a
    "15441778238157248335188837",  # b
    "18471772382267078351378868",  # c
    "26630668178375278425367758",  # d
    "36214457588331635112745358",  # e
    "28552268088376168243288848",  # f
    "37670842288352368224267886",  # g
    "18860887187556188352488858",  # h
    "44233338786230248322848584",  # i
    "28570788484888058547088858",  # j
    "35550648187383557516463858",  # k
    "26630588187186258633367828",  # l
    "13750888286536218835388868",  # m
    "27222417385564268721448858",  # n
    "54336448584320338133243678",  # o
    "18651785387178228142386838",  # p
    "65857886888585868448086888",  # q
    "26440548285533258322466838",  # r
    "38360563285456337721285848",  # s
    "27450682187467258223375848",  # t
    "33342448388221528121888888",  # u
    "17680688188867388678887888",  # v
    "16641781188472288236885788",  # w
    "35151585188547518640677346",  # x
    "64352658288332318411843855",  # y
    "28860587288666268764788855",  # z
)
# Password generators use these freely, while names and paths do without them.
_SYMBOLS = b"!#$%&*+?@^~"
_DIGIT, _SYMBOL, _OTHER = 52, 53, 54


def _build_class_table() -> bytes:
    """Map each byte to its row and column in the weights."""
    classes = bytearray([_OTHER] * 256)
    classes[ord("a") : ord("z") + 1] = range(26)
    classes[ord("A") : ord("Z") + 1] = range(26, 52)
    classes[ord("0") : ord("9") + 1] = [_DIGIT] * 10
    for symbol in _SYMBOLS:
        classes[symbol] = _SYMBOL
    return bytes(classes)


def _build_weight_table() -> list[list[int]]:
    letters = [[digit - ord("3") for digit in row.encode()] for row in _BIGRAM_SCORES]
    # Columns: lower case, upper case, then digit, symbol and other.
    return [
        *(row + [3] * 26 + [4, 3, -1] for row in letters),
        *(row + row + [4, 3, -1] for row in letters),
        [3] * 52 + [0, 3, -1],
        [3] * 52 + [3, 0, -1],
        [0] * 52 + [0, 0, -1],
    ]


_CLASSES = _build_class_table()
_WEIGHTS = _build_weight_table()


def score_randomness(text: str) -> int:
    """Return the evidence, in bits, that all of `text` is random. Words score below zero."""
    total = 0
    row = _WEIGHTS[_OTHER]
    for column in _classify_characters(text):
        total += row[column]
        row = _WEIGHTS[column]
    return total


def has_random_substring(text: str, min_bits: int) -> bool:
    """Return whether a punctuation-delimited substring of `text` scores `min_bits` or more."""
    total = 0
    row = _WEIGHTS[_OTHER]
    for column in _classify_characters(text):
        if column <= _DIGIT:
            total += row[column]
        elif total >= min_bits:
            return True
        else:
            total = max(0, total + row[column])
        row = _WEIGHTS[column]
    return total >= min_bits


def _classify_characters(text: str) -> bytes:
    return text.encode("ascii", "replace").translate(_CLASSES)
