"""Values that look like credentials, and that are published for everyone to use."""

import re
lazy from base64 import urlsafe_b64decode

# A fragment of each value, long enough to be unique.
_PUBLIC_FRAGMENTS = (
    # The token on jwt.io, and the keys of Azure's storage and Cosmos DB emulators.
    "eyJzdWIiOiIxMjM0NTY3ODkwIi",
    "Eby8vdM02xNOcqFlqUwJ",
    "C2y6yDjf5/R+ob0N8A7C",
    # Samples in the docs of Stripe, GitHub and Telegram.
    "4eC39HqLyjWDarjt",
    "BQokikJOvBiI2HlW",
    "16C7e42F292c6912",
    "ABC-DEF1234ghIkl",
    # Samples in the docs of Amazon S3 and of Celery's SQS broker.
    "uV3F3YluFJax1ckn",
    "TogH8Nj+P9nlE73s",
    # OAuth's examples (RFC 6749 and 6750), and the WebSocket handshake (RFC 6455).
    "2YotnFZFEjr1zCsi",
    "tGzv3JOkF0XG5Qx2",
    "7Fjfp0ZBr1KtDRbn",
    "mF_9.B5f-4.1JqM",
    "258EAFA5-E914-47DA",
    # The UUIDs that every tutorial shows.
    "123e4567-e89b-12d3",
    "550e8400-e29b-41d4",
    "f81d4fae-7dec-11d0",
    "3fa85f64-5717-4562",
    # The keys of NIST's test vectors for AES and GCM.
    "2b7e151628aed2a6",
    "8e73b0f7da0e6452",
    "603deb1015ca71be",
    "feffe9928665731c",
    # The MD5, SHA-1 and SHA-256 of nothing, and of "password".
    "d41d8cd98f00b204",
    "da39a3ee5e6b4b0d",
    "e3b0c44298fc1c14",
    "5f4dcc3b5aa765d6",
    "5baa61e4c9b93f3f",
    "5e884898da280471",
)


def is_public_value(token: str) -> bool:
    """Return whether `token` is a well-known example or a key that is meant to be public."""
    lowered = token.lower()
    is_listed = any(fragment.lower() in lowered for fragment in _PUBLIC_FRAGMENTS)
    return is_listed or _is_anonymous_jwt(token)


def decode_jwt(token: str) -> tuple[bytes, bytes]:
    """Return the header and claims of a signed JWT. Both are empty for any other text."""
    jwt = re.fullmatch(r"(eyJ[\w-]++)\.(eyJ[\w-]++)\.[\w-]++", token, re.ASCII)
    if not jwt:
        return b"", b""
    try:
        return urlsafe_b64decode(jwt[1] + "=="), urlsafe_b64decode(jwt[2] + "==")
    except ValueError:
        return b"", b""


def _is_anonymous_jwt(token: str) -> bool:
    """Supabase's `anon` key is made to be shipped to browsers, unlike its `service_role` key."""
    return bool(re.search(rb'"role": ?"anon"', decode_jwt(token)[1]))
