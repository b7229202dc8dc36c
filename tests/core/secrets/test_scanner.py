import hashlib
import json
import random
import re
import socket
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mokata.secrets
from mokata.secrets import plugins, prefilter
from mokata.secrets.scanner import (
    REDACTION_MARKER,
    SecretFinding,
    find_known_format,
    redact_secrets,
    scan_added_text,
    scan_for_secrets,
)
from mokata.secrets.vendors import INFIX_FORMATS, PREFIXED_FORMATS
from support.secret_corpus import (
    generate_credentials,
    generate_look_alikes,
    make_fake_value,
    make_pem,
)

GITHUB_TOKEN = make_fake_value("ghp_<a36>")
OTHER_TOKEN = make_fake_value("ghp_<a36>", seed=1)
HEX = make_fake_value("<h64>")
PRIVATE_KEY = make_pem(random.Random(0), "RSA PRIVATE KEY", 600)
both_modes = pytest.mark.parametrize("thorough", [False, True])


def compute_sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def list_kinds(findings):
    return [finding.kind for finding in findings]


def test_only_the_token_is_found_among_hashes_and_it_is_not_echoed():
    text = make_fake_value(
        f'COMMIT = "<h40>"\nintegrity = "sha512-<b86>=="\nclient = make("{GITHUB_TOKEN}")\n', 2
    )
    findings = scan_for_secrets(text, "app.py")
    assert findings == (
        SecretFinding("github-token", 3, compute_sha256(GITHUB_TOKEN), ignorable=False),
    )
    assert GITHUB_TOKEN[4:12] not in repr(findings)


def test_a_value_after_a_credential_name_is_a_heuristic_match_of_the_whole_value():
    password = make_fake_value("<a8>'<p8>")
    assert scan_for_secrets(f'\r\nDB_PASSWORD = "{password}"\r\n', "app.py") == (
        SecretFinding("high-entropy-token", 2, compute_sha256(password), ignorable=True),
    )


def test_a_known_format_outranks_an_overlapping_heuristic_match():
    [finding] = scan_for_secrets(f'API_TOKEN = "v2:{GITHUB_TOKEN}"')
    assert (finding.kind, finding.ignorable) == ("github-token", False)


def test_nearly_every_credential_is_caught_in_every_context():
    cases = list(generate_credentials())
    missed = [case for case in cases if not scan_for_secrets(case.text, case.path)]
    assert len(missed) <= len(cases) / 500
    # A short random password occasionally resembles a word, but no form or context is missed
    # entirely.
    for trait in ("form", "path"):
        totals = Counter(getattr(case, trait) for case in cases)
        for value, count in Counter(getattr(case, trait) for case in missed).items():
            assert count <= totals[value] / 10, value


@both_modes
@pytest.mark.parametrize("seed", range(3))
def test_non_secrets_are_not_reported(seed, thorough):
    blocked = [
        c.form
        for c in generate_look_alikes(seed)
        if scan_for_secrets(c.text, c.path, thorough=thorough)
    ]
    assert blocked == []


@pytest.mark.parametrize("before", ["\\n", "%3D", "\x1b[31m", "\ufeff", "密钥", "/", "-"])
def test_a_token_is_found_after_an_escape_or_other_script(before):
    assert list_kinds(scan_for_secrets(before + GITHUB_TOKEN)) == ["github-token"]


def test_the_private_half_of_a_putty_key_is_found():
    public = make_fake_value("PuTTY-User-Key-File-3: ssh-ed25519\nPublic-Lines: 2\n<b64>\n<b4>\n")
    assert scan_for_secrets(public) == ()
    assert list_kinds(
        scan_for_secrets(public + make_fake_value("Private-Lines: 1\n<b48>\n", 1))
    ) == ["private-key"]


def test_a_vendor_prefix_inside_encoded_data_is_not_a_token():
    key = make_fake_value("AKIA<B16>")
    assert scan_for_secrets(key)
    assert not scan_for_secrets(make_fake_value(f"<a40>/{key}+<a40>"))
    assert not scan_for_secrets(f"x{key}")


@both_modes
def test_an_allow_list_comment_unblocks_nothing(thorough):
    text = f'# pragma: allowlist nextline secret\nSECRET = "{HEX}"  # pragma: allowlist secret\n'
    assert len(scan_for_secrets(text, "app.py", thorough=thorough)) == 1


def test_a_thorough_scan_adds_the_plugins_and_stays_offline(monkeypatch):
    opened = []
    scan_for_secrets(
        GITHUB_TOKEN, thorough=True
    )  # Importing urllib3 opens a socket to look for IPv6.
    monkeypatch.setattr(socket, "socket", lambda *args: opened.append(args))
    password = make_fake_value("AP6<a24>")
    text = f'login "{password}"\n{make_fake_value("xoxb-<d12>-<d13>-<a24>")}\n'
    assert list_kinds(scan_for_secrets(text)) == ["slack-token"]
    findings = scan_for_secrets(text, thorough=True)
    assert list_kinds(findings) == ["artifactory-credentials", "slack-token"]
    assert findings[0].digest == compute_sha256(password)
    assert opened == []


@pytest.mark.parametrize("pattern", [pattern for _, pattern in plugins.load_plugin_patterns()])
@settings(max_examples=10, derandomize=True, deadline=None)
@given(data=st.data())
def test_every_plugin_match_contains_a_trigger(pattern, data):
    assert re.search(
        plugins.PLUGIN_TRIGGER_PATTERN, data.draw(st.from_regex(pattern, fullmatch=True))
    )


@pytest.mark.parametrize("rest", [":secret@${HOST}/", ":x@%s/"])
def test_a_plugin_does_not_take_the_user_for_a_short_password(rest):
    assert scan_for_secrets(make_fake_value("https:¦//<a14>") + rest, "app.py", thorough=True) == ()


def test_loading_the_plugins_leaves_the_programs_warnings_alone():
    program = "import mokata.secrets.plugins as p, warnings; p.load_plugin_patterns()"
    program += "; warnings.warn('heard')"
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert b"heard" in result.stderr


def test_hashes_and_ids_do_not_load_the_plugins(monkeypatch):
    monkeypatch.setattr(plugins, "load_plugin_patterns", None)
    text = json.dumps({"digest": HEX, "at": "2027-01-02T13:56:33.210582+00:00", "passed": []})
    assert scan_for_secrets(text, thorough=True) == ()


@pytest.mark.parametrize("block_length", range(1, 70, 4))
def test_a_secret_is_found_at_any_block_boundary(monkeypatch, block_length):
    monkeypatch.setattr(prefilter, "_BLOCK_LENGTH", block_length)
    before = f'old = "{OTHER_TOKEN}"\n' + "x = 1\n" * 9
    after = "y = 2\n" * 7 + f'api_secret = "{HEX}"\n{before}'
    assert [(finding.line, finding.digest) for finding in scan_added_text(before, after)] == [
        (8, compute_sha256(HEX))
    ]


@both_modes
def test_the_scanner_source_and_its_tests_have_no_findings(thorough):
    directories = (Path(mokata.secrets.__file__).parent, Path(__file__).parent)
    files = [
        file
        for directory in directories
        for file in directory.rglob("*")
        if file.suffix in (".py", ".txt")
    ]
    assert len(files) > 10
    assert [
        f.name for f in files if scan_for_secrets(f.read_text("utf-8"), f.name, thorough=thorough)
    ] == []


def test_an_ordinary_edit_imports_no_detector_nor_regular_expressions():
    program = """
import json, sys
sys.modules["re"] = None
from mokata.secrets.scanner import scan_added_text
source = "def login(password):\\n    return cache.get(key=sha256(api_token))"
assert scan_added_text("", source) == ()
print(json.dumps([name for name in sys.modules if "secrets." in name or name == "hashlib"]))
"""
    output = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout
    loaded = {name.rpartition(".")[2] for name in json.loads(output)}
    assert loaded == {"scanner", "prefilter", "entropy"}


@pytest.mark.parametrize(
    "unit",
    ["a", "key=", 'key="', "-eyJ", "://a:", "sk-ant-", "AKIA", "password=", "\\/", "//a/:", "0"],
)
def test_a_token_is_found_after_a_long_line_of_repeats(unit):
    # Quadratic matching would take minutes on these.
    text = make_fake_value("<a12>") + unit * (100_000 // len(unit)) + '"' + GITHUB_TOKEN
    assert compute_sha256(GITHUB_TOKEN) in [
        finding.digest for finding in scan_for_secrets(text, thorough=True)
    ]


FRAGMENTS = [
    *(prefix for _, prefixes, _ in PREFIXED_FORMATS for prefix in prefixes.split()),
    *(literal for _, literal, _ in INFIX_FORMATS),
    *[
        "password=",
        "token",
        "://",
        "@",
        ":",
        ";",
        '"',
        "\\",
        "\n",
        " ",
        "\ud800",
        "İ",
        HEX,
        PRIVATE_KEY[:90],
    ]
    * 20,
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_can_be_scanned_and_none_hides_a_token_after_it(noise):
    text = f"{noise}\n\n{GITHUB_TOKEN}\n"
    assert any(not finding.ignorable for finding in scan_for_secrets(text))
    assert GITHUB_TOKEN not in redact_secrets(text)
    assert scan_added_text(text, text) == ()


class TestAddedText:
    def test_lines_are_those_of_the_new_text(self):
        before = f"a = '{GITHUB_TOKEN}'\n"
        [finding] = scan_added_text(before, f"import os\n{before}b = '{OTHER_TOKEN}'\n")
        assert (finding.line, finding.digest) == (3, compute_sha256(OTHER_TOKEN))

    @pytest.mark.parametrize("after", ["", "a = None\n", f"\n\nrenamed = ['{GITHUB_TOKEN}']\n"])
    def test_removing_or_moving_a_token_is_allowed(self, after):
        assert scan_added_text(f"a = '{GITHUB_TOKEN}'\n", after) == ()

    def test_naming_a_value_that_was_there_is_allowed(self):
        assert scan_added_text(f"x = '{HEX}'", f"secret = '{HEX}'") == ()

    def test_a_new_value_under_an_old_name_is_found(self):
        assert len(scan_added_text("secret: >-\n  none\n", f"secret: >-\n  {HEX}\n")) == 1

    def test_a_key_may_be_indented_but_not_replaced(self):
        assert scan_added_text(PRIVATE_KEY, PRIVATE_KEY.replace("\n", "\r\n    ")) == ()
        other = make_pem(random.Random(1), "RSA PRIVATE KEY", 600)
        assert list_kinds(scan_added_text(PRIVATE_KEY, other)) == ["private-key"]

    def test_one_new_token_is_found_among_many_that_moved(self):
        tokens = [make_fake_value("ghp_<a36>", seed) for seed in range(2, 300)]
        [finding] = scan_added_text("\n".join(tokens), " ".join([*tokens, GITHUB_TOKEN]))
        assert finding.digest == compute_sha256(GITHUB_TOKEN)


class TestRedact:
    def test_only_the_credentials_are_redacted(self):
        url = make_fake_value("postgres:¦//app:<a18>@db.internal/app")
        assert redact_secrets(f"E  {GITHUB_TOKEN} != {url} at {HEX}") == (
            f"E  {REDACTION_MARKER} != postgres://app:{REDACTION_MARKER}@db.internal/app at {HEX}"
        )

    def test_a_value_is_also_redacted_where_it_has_no_name(self):
        assert HEX not in redact_secrets(f"api_key = '{HEX}'\nE  assert '{HEX}' == ''")

    @pytest.mark.parametrize("margin", ["", "+", "E           "])
    def test_a_private_key_is_redacted_completely(self, margin):
        redacted = redact_secrets("".join(f"{margin}{line}\n" for line in PRIVATE_KEY.splitlines()))
        footer = PRIVATE_KEY.splitlines()[-1]
        assert redacted == f"{margin}-----BEGIN RSA PRIVATE KEY-----{REDACTION_MARKER}{footer}\n"

    def test_no_credential_of_the_corpus_survives_and_the_result_is_clean(self):
        for case in list(generate_credentials(1))[::7]:
            if scan_for_secrets(case.text):
                redacted = redact_secrets(case.text)
                assert case.secret not in redacted, case.form
                assert scan_for_secrets(redacted) == (), case.form


@pytest.mark.parametrize(
    ("token", "kind"),
    [
        (GITHUB_TOKEN, "github-token"),
        (make_fake_value("AKIA<B16>"), "aws-access-key"),
        (make_fake_value("<JWT>"), "jwt"),
        (PRIVATE_KEY, "private-key"),
        (make_fake_value("mysql:¦//app:<a18>@db/app"), "url-password"),
        (make_fake_value("Server=db;User Id=app;Pass¦word=<a18>;"), "connection-string"),
        (HEX, ""),
        (f"api_key={HEX}", ""),
        ("", ""),
    ],
    ids=lambda value: value if len(value) < 20 else "token",
)
def test_known_formats_are_named(token, kind):
    assert find_known_format(token) == kind
