import json

import pytest

from mokata.digests import hash_text
from mokata.errors import InvalidInputError
from mokata.secrets.ignores import (
    IgnoreEntry,
    is_unused_ignore,
    parse_ignores,
    remove_ignored_findings,
    render_ignores,
)
from mokata.secrets.scanner import scan_for_secrets
from support.secret_corpus import make_fake_value

TOKEN = make_fake_value("<a40>")
ENTRY = IgnoreEntry(
    hash_text(TOKEN), "shop/ids.py", "une donnée de test", "2027-01-02T07:11:09+00:00", "cli"
)
# As mokata 0.0.25 writes it.
STORED = """{
  "version": 1,
  "checksum": "2fe919d0c45efbf643ffe58d7d4cd6933c9e3540c502d5a3572ae49177bf71cd",
  "entries": [
    {
      "hash": "5f9015aa5b9f3a0bb43a6a623324f84b9547c29010b94afa1b0e2cb94f00cc0d",
      "path": "shop/ids.py",
      "reason": "made-up fixture id",
      "added_at": "2027-01-02T07:11:09.897357+00:00",
      "actor": "cli"
    }
  ]
}
"""


def test_a_stored_list_opens_and_is_written_back_the_same():
    entries = parse_ignores(STORED)
    assert [entry.reason for entry in entries] == ["made-up fixture id"]
    assert render_ignores(entries) == STORED


@pytest.mark.parametrize("entries", [(), (ENTRY, ENTRY.replace(path="b.py"))])
def test_a_list_survives_a_byte_order_mark_and_windows_line_ends(entries):
    assert parse_ignores("\ufeff" + render_ignores(entries).replace("\n", "\r\n")) == entries


def test_a_list_is_no_finding():
    assert (
        scan_for_secrets(render_ignores([ENTRY]), ".mokata/secret-ignores.json", thorough=True)
        == ()
    )


@pytest.mark.parametrize(
    ("text", "cause", "fix"),
    [
        ("", "is empty", "mokata secret ignore"),
        ("[" * 100_000, "levels deep", "mokata secret ignore"),
        ("[]", "JSON object", "mokata secret ignore"),
        (STORED.replace("shop/ids.py", "shop/keys.py"), "checksum", "mokata secret ignore"),
        (STORED.replace('"actor"', '"author"'), "entries[0].author", "mokata secret ignore"),
        (json.dumps({"version": 2, "rules": []}), "version 2", "Upgrade"),
    ],
    ids=["empty", "nested", "list", "edited", "unknown-key", "newer"],
)
def test_a_list_that_cannot_be_trusted_is_refused(text, cause, fix):
    with pytest.raises(InvalidInputError) as refusal:
        parse_ignores(text)
    assert cause in refusal.value.cause
    assert fix in refusal.value.fix


def test_an_entry_covers_one_string_in_one_file():
    first, second = findings = scan_for_secrets(
        f"api_key = '{TOKEN}'\nsecret = '{make_fake_value('<a40>', 1)}'"
    )
    assert remove_ignored_findings(findings, "shop/ids.py", [ENTRY]) == (second,)
    assert remove_ignored_findings(findings, "shop/other.py", [ENTRY]) == (first, second)


def test_no_entry_covers_a_known_format():
    [finding] = findings = scan_for_secrets(make_fake_value("ghp_<a36>"))
    assert (
        remove_ignored_findings(findings, ENTRY.path, [ENTRY.replace(hash=finding.digest)])
        == findings
    )


@pytest.mark.parametrize(
    "line", ['ID = "{}"', "ID={}", "see /a/{}.txt", "<id>{}</id>", "mysql -p{}", "{}\r"]
)
def test_an_entry_is_unused_once_its_string_is_removed_from_the_file(line):
    assert not is_unused_ignore(ENTRY, line.format(TOKEN) + "\n")
    assert is_unused_ignore(ENTRY, line.format(TOKEN[1:]) + "\n")
