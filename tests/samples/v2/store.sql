PRAGMA application_id = 1836018529;
PRAGMA user_version = 1;
CREATE TABLE items (
        seq INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL,
        mtype TEXT NOT NULL,
        kind TEXT NOT NULL,
        topic TEXT NOT NULL,
        scope TEXT NOT NULL,
        expires_at TEXT,
        standing INTEGER NOT NULL,
        position INTEGER NOT NULL,
        speaker TEXT NOT NULL,
        substance REAL NOT NULL,
        recalls INTEGER NOT NULL DEFAULT 0,
        doc TEXT NOT NULL
    );
INSERT INTO items (seq, id, status, mtype, kind, topic, scope, expires_at, standing, position, speaker, substance, recalls, doc) VALUES (1, '2a9bc9804166fc76ef1cbac6f4723cdc', 'active', 'decision', 'decision', 'db.engine', 'personal:', NULL, 0, 0, '', 0.59460355750136051, 0, '{"subject": "db.engine", "value": "Postgres", "mtype": "decision", "id": "2a9bc9804166fc76ef1cbac6f4723cdc", "kind": "decision", "provenance": {"source": "manual", "author": "tester", "created_at": "2027-01-08T14:29:08.374210+00:00"}, "valid_from": "2027-01-08T14:29:08.374210+00:00", "approved_by": "tester", "approved_at": "2027-01-08T14:29:08.374210+00:00", "approval_ledger_id": 2}');
INSERT INTO items (seq, id, status, mtype, kind, topic, scope, expires_at, standing, position, speaker, substance, recalls, doc) VALUES (2, '023919b3c00de31c89000839c3757d67', 'active', 'persistent', 'persistent', 'greeting', 'personal:', NULL, 0, 0, '', 0.65803700647624619, 0, '{"subject": "greeting", "value": "Gr\u00fc\u00df Gott", "id": "023919b3c00de31c89000839c3757d67", "provenance": {"source": "manual", "author": "tester", "created_at": "2027-01-08T14:29:08.622074+00:00"}, "valid_from": "2027-01-08T14:29:08.622074+00:00", "approved_by": "tester", "approved_at": "2027-01-08T14:29:08.622074+00:00", "approval_ledger_id": 4}');
CREATE UNIQUE INDEX one_active_value ON items (topic, mtype, scope)
        WHERE status = 'active' AND mtype != 'episodic';
CREATE INDEX by_topic ON items (topic, position);
CREATE INDEX by_status ON items (status, mtype);
CREATE INDEX by_kind ON items (kind, status, mtype);
CREATE INDEX by_speaker ON items (speaker) WHERE speaker != '';
CREATE INDEX by_standing ON items (seq) WHERE standing;
CREATE VIRTUAL TABLE fact_words USING fts5 (subject, value, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'" );
INSERT INTO fact_words (rowid, subject, value) VALUES (1, 'db engine', 'postgres');
INSERT INTO fact_words (rowid, subject, value) VALUES (2, 'greeting', 'grüß gott');
CREATE VIRTUAL TABLE turn_words USING fts5 (subject, value, tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* M*'" );
CREATE TABLE vectors (seq INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE TABLE batches (id TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO batches (id) VALUES ('1d8f283685f6f17944c742c591fe1c2b');
INSERT INTO batches (id) VALUES ('2d62922cfc805ec38c74c8a0525d2129');
INSERT INTO batches (id) VALUES ('49e34a0e626513542f988954f686d12f');
CREATE TABLE notes (name TEXT PRIMARY KEY, value) WITHOUT ROWID
    ;
INSERT INTO notes (name, value) VALUES ('state', '1d8f283685f6f17944c742c591fe1c2b');
