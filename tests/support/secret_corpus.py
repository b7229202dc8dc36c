"""A seeded generator of fake credentials and of harmless look-alikes, model-labelled.

Every value is generated at run time, and none was ever issued. Prefixes, lengths and alphabets
follow the published formats. Embedded checksums are not computed, and PEM bodies are random bytes.
"""

import base64
import json
import random
import re
import string
import textwrap
import uuid
from dataclasses import dataclass
from pathlib import Path

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "-_",
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "H": "0123456789ABCDEF",
    "d": string.digits,
    "l": string.ascii_letters,
    "n": string.ascii_lowercase + string.digits,
    "B": string.ascii_uppercase + "234567",
    "C": string.ascii_uppercase + string.digits,
    "p": string.ascii_letters + string.digits + "!@%^&*",
    "s": string.ascii_lowercase + string.digits + "!@#$%^&*(-_=+)",
}
CORPUS_DIRECTORY = Path(__file__).parents[1] / "core" / "secrets" / "corpus"


@dataclass(frozen=True)
class CorpusCase:
    """One small file, or with no `path` a shell command. A look-alike has no `secret`."""

    form: str
    path: str
    text: str
    secret: str = ""


def make_fake_value(pattern, seed=0):
    """Fill `pattern`: `ghp_<a36>` gets 36 random characters from the alphabet "a"."""
    return fill_pattern(random.Random(seed), pattern)


def fill_pattern(rng, pattern):
    """Fill the slots of `pattern`. Drop each "¦", which keeps it from matching as a secret."""

    def generate_value(slot):
        if slot["made"]:
            return GENERATORS[slot["made"]](rng)
        return "".join(rng.choices(ALPHABETS[slot["alphabet"]], k=int(slot["length"])))

    alphabets, generators = "".join(ALPHABETS), "|".join(GENERATORS)
    slot_pattern = rf"<(?:(?P<alphabet>[{alphabets}])(?P<length>\d+)|(?P<made>{generators}))>"
    return re.sub(slot_pattern, generate_value, pattern.replace("¦", ""))


def make_pem(rng, label, size):
    body = "\n".join(textwrap.wrap(base64.b64encode(rng.randbytes(size)).decode(), 64))
    return f"-----BEGIN {label}-----\n{body}\n-----END {label}-----\n"


def _make_jwt(rng, **claims):
    claims = {"sub": fill_pattern(rng, "<d10>"), **claims}
    parts = (b'{"alg":"HS256","typ":"JWT"}', json.dumps(claims).encode(), rng.randbytes(32))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


GENERATORS = {
    "UUID": lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "JWT": lambda rng: _make_jwt(rng, role="service_role"),
    "ANON": lambda rng: _make_jwt(rng, role="anon"),
    "TOY": _make_jwt,
    "EXPIRED": lambda rng: _make_jwt(rng, iss="login.acme.io", exp=1_600_000_000),
    "LOGIN": lambda rng: base64.b64encode(fill_pattern(rng, "deploy:<a20>").encode()).decode(),
    "ENCODED": lambda rng: base64.b64encode(fill_pattern(rng, "<a20>").encode()).decode(),
    "PNG": lambda rng: base64.b64encode(b"\x89PNG\r\n\x1a\n" + rng.randbytes(3000)).decode(),
    "CERTIFICATE": lambda rng: make_pem(rng, "CERTIFICATE", 800),
    "PUBLIC": lambda rng: make_pem(rng, "PUBLIC KEY", 294),
}
KEY_LAYOUTS = {
    "deploy_key": lambda key: key,
    "windows.pem": lambda key: key.replace("\n", "\r\n"),
    "keys.py": lambda key: f'SIGNING = """{key}"""\n',
    "account.json": lambda key: json.dumps({"private_key": key}, indent=2),
    "values.yaml": lambda key: "tls:\n  key: |\n" + textwrap.indent(key, "    "),
    "Keys.java": lambda key: " +\n".join(f'        "{line}\\n"' for line in key.splitlines()),
    ".env": lambda key: "TLS=" + key.replace("\n", " "),
    "secret.yaml": lambda key: "data:\n  tls: " + base64.b64encode(key.encode()).decode(),
}
KEY_SIZES = {"RSA ": 1190, "": 48, "OPENSSH ": 300, "EC ": 121, "ENCRYPTED ": 1300}


def read_rows(table, column_count):
    """Yield the rows of `table`. Two or more spaces separate columns, and "⏎" is a newline."""
    for line in (CORPUS_DIRECTORY / table).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            yield [
                cell.replace("⏎", "\n")
                for cell in re.split(" {2,}", line, maxsplit=column_count - 1)
            ]


def generate_credentials(seed=0):
    """Each form of credential in each context that suits it."""
    rng = random.Random(seed)
    for form, traits, name, pattern in read_rows("credentials.txt", 4):
        for required_trait, path, template in read_rows("contexts.txt", 3):
            if required_trait == "-" or required_trait in traits:
                secret = fill_pattern(rng, pattern)
                yield CorpusCase(
                    form, path.strip("-"), _render_template(template, name, secret), secret
                )
    for form, path, pattern, template in read_rows("placed.txt", 4):
        secret = fill_pattern(rng, pattern)
        yield CorpusCase(form, path.strip("-"), _render_template(template, "", secret), secret)
    for label, size in KEY_SIZES.items():
        for path, format_key in KEY_LAYOUTS.items():
            key = make_pem(rng, f"{label}PRIVATE KEY", size)
            yield CorpusCase("private-key", path, format_key(key), key.splitlines()[1])


def generate_look_alikes(seed=0):
    rng = random.Random(seed)
    for form, path, pattern in read_rows("look_alikes.txt", 3):
        yield CorpusCase(form, path.strip("-"), fill_pattern(rng, pattern) + "\n")


def _render_template(template, name, secret):
    first, *rest = name.split("_")
    spellings = {
        "@snake": name,
        "@UPPER": name.upper(),
        "@camel": first + "".join(word.title() for word in rest),
        "@kebab": name.replace("_", "-"),
        "@dotted": name.replace("_", "."),
        "@value": secret,
    }
    return (
        re.sub("|".join(spellings), lambda slot: spellings[slot[0]], template.replace("¦", ""))
        + "\n"
    )
