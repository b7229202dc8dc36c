"""Classify a name by how strongly it indicates that its value is a credential."""

import re

from mokata.secrets.candidates import SecretEvidence

# Every credential name contains one of these.
_STEMS = ("key", "secret", "token", "pass", "pw", "auth", "cred", "bearer", "pat", "jwt")


def _split_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_FILE_TYPES = _split_words("py js ts tsx go rs java md html css svg")
_PASSWORD_WORDS = ("password", "passwd", "passphrase", "pwd")
_SECRET_WORDS = ("secret", "secrets", "credential", "credentials")
_TOKEN_WORDS = ("token", "tokens")
# These count only as the last word: `db_pass` does, and `pass_rate` does not.
_FINAL_PASSWORD_WORDS = _split_words("pass pw dbpass storepass keypass requirepass masterauth")
_FINAL_SECRET_WORDS = _split_words("auth authorization bearer creds pat jwt")
_KEY_WORDS = ("key", "keys")
_SECRET_KEY_QUALIFIERS = _split_words("""
    access account admin aes api app application auth client consumer crypto decryption deploy
    encryption hmac jwt licence license master priv private secret server service shared sign
    signing subscription write
""")
_OTHER_KEY_QUALIFIERS = _split_words("""
    action asset blob bucket cache column composite config content correlation customer data dedup
    dedupe doc document entity etag event field file flag foreign gpg group hash host i18n
    idempotency image index instrumentation issue item job kms label list lock lookup map message
    meta node object order page parent partition pgp primary product project pub public query range
    record recv ref request resource restore routing row s3 shard site sort state task tenant test
    thread trace translation unique upload user uuid verification verify verifying version websocket
""")
# These vendors give a credential a name that means an id anywhere else.
_VENDOR_KEY_QUALIFIERS = ("pagerduty routing", "pd routing", "pushover user", "airbrake project")
_SECRET_TOKEN_QUALIFIERS = _split_words("""
    access admin api app auth bearer bot deploy oauth personal private refresh secret
""")
_OTHER_TOKEN_QUALIFIERS = _split_words("""
    action cancel cancellation change client continuation correlation csrf csrfmiddleware cursor
    delta design idempotency key lock marker next page pagination paging prev previous request
    resume sync task xsrf
""")
# Wherever one of these stands in a name, the value is public or made up.
_NON_SECRET_WORDS = _split_words("""
    bad dummy encrypted example expected fake hashed incorrect invalid masked mock placeholder pub
    public publishable redacted sample wrong
""")
# After the credential word, these name an attribute of the credential, not the credential.
_ATTRIBUTE_WORDS = _split_words("""
    accessor address algorithm alphabet arn chars charset checksum class commit contract digest
    dir endpoint etag field file filename fingerprint format guid hash hint id identifier ids iv
    label md5 mint name nonce path pattern prefix program re ref regex regexp rev revision salt sha
    sid thumbprint type uid uri url uuid version
""")
# These may follow any credential word without changing its meaning.
_NEUTRAL_SUFFIXES = _split_words("""
    b base bytes ci data default dev encoded hex live new old primary prod production raw
    secondary stage staging str string test text v val value
""")


def contains_credential_stem(text: str) -> bool:
    """Return whether `text` could contain a credential name."""
    lowered = text.lower()
    return any(stem in lowered for stem in _STEMS)


def classify_secret_name(name: str) -> SecretEvidence | None:
    """Return how strongly `name` indicates a credential, or None if it does not."""
    # Git's `signingkey` holds the id of a key, and `tokenData` the packed tables of a Lezer parser.
    is_known_id = name.endswith(("signingkey", "tokenData"))
    if not contains_credential_stem(name) or is_known_id or name.rpartition(".")[2] in _FILE_TYPES:
        return None
    if name == "KEY":
        return SecretEvidence.VAGUE
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    while words and words[-1] in _NEUTRAL_SUFFIXES:
        words.pop()
    phrase = " ".join(words)
    if _NON_SECRET_WORDS.intersection(words) or "search only" in phrase:
        return None
    if phrase.removesuffix(" key").endswith(_VENDOR_KEY_QUALIFIERS) and words[-1] == "key":
        return SecretEvidence.NAME
    for index in reversed(range(len(words))):
        if words[index] in _ATTRIBUTE_WORDS:
            return None
        if index == 0 and words[0] == "secret" and len(words) > 2 and words[1] not in ("for", "of"):
            return SecretEvidence.HINT  # An adjective, as in `secret_santa_seed`.
        qualifier = words[index - 1] if index else ""
        if evidence := _classify_word(words[index], qualifier, is_last=index == len(words) - 1):
            return evidence
    return None


def _classify_word(word: str, qualifier: str, *, is_last: bool) -> SecretEvidence | None:
    if word.endswith(_PASSWORD_WORDS) or (is_last and word in _FINAL_PASSWORD_WORDS):
        return SecretEvidence.PASSWORD
    if word.endswith(_SECRET_WORDS):
        return SecretEvidence.NAME
    if word.endswith(_TOKEN_WORDS):
        return _classify_token_qualifier(word.rpartition("token")[0] or qualifier)
    if word.endswith(_KEY_WORDS):
        # In one word, as in `apikey` and unlike `monkey`, only a known qualifier counts.
        joined = word.rpartition("key")[0]
        return _classify_key_qualifier(joined or qualifier, is_last=is_last and not joined)
    return SecretEvidence.NAME if is_last and word in _FINAL_SECRET_WORDS else None


def _classify_token_qualifier(qualifier: str) -> SecretEvidence | None:
    if qualifier in _OTHER_TOKEN_QUALIFIERS:
        return None
    return SecretEvidence.NAME if qualifier in _SECRET_TOKEN_QUALIFIERS else SecretEvidence.VAGUE


def _classify_key_qualifier(qualifier: str, *, is_last: bool) -> SecretEvidence | None:
    if qualifier in _SECRET_KEY_QUALIFIERS:
        return SecretEvidence.NAME
    if qualifier in _OTHER_KEY_QUALIFIERS or not is_last:
        return None
    # Any other qualifier is most often a vendor, as in `stripe_key`.
    return SecretEvidence.VAGUE if qualifier else SecretEvidence.HINT
