SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.mokata_audit_log (
    project_id text NOT NULL,
    ledger text NOT NULL,
    seq bigint NOT NULL,
    actor text NOT NULL,
    kind text NOT NULL,
    at text NOT NULL,
    entry text NOT NULL,
    db_role text DEFAULT CURRENT_USER NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.mokata_events (
    project_id text NOT NULL,
    revision bigint,
    write_id text NOT NULL,
    actor text NOT NULL,
    approval_ledger_id bigint NOT NULL,
    approved_at text NOT NULL,
    item_ids text NOT NULL,
    db_role text DEFAULT CURRENT_USER NOT NULL,
    received_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.mokata_memory (
    project_id text NOT NULL,
    id text NOT NULL,
    seq bigint NOT NULL,
    revision bigint NOT NULL,
    status text NOT NULL,
    mtype text,
    kind text,
    topic text,
    slot text,
    expires_at text COLLATE pg_catalog."C",
    standing boolean,
    doc text,
    words tsvector,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
ALTER TABLE public.mokata_memory ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.mokata_memory_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.mokata_schema_version (
    version integer NOT NULL,
    min_supported integer NOT NULL,
    provisioned_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.mokata_session_bundle (
    project_id text NOT NULL,
    tag text NOT NULL,
    blob text NOT NULL
);
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 1, 'tester', 'write_gate', '2027-01-02T16:45:11.978454+00:00', '{"seq": 1, "kind": "write_gate", "at": "2027-01-02T16:45:11.978454+00:00", "tool": "setup", "target": "claude", "decision": "committed", "reason": "wire Claude Code in this project", "actor": "tester", "content_hash": "7bfe07c57f4abaf68873ad1d5818eedd204eaf4cc4da5d77c4c30f27584dd8e5", "proposal": null, "prev_hash": "0000000000000000000000000000000000000000000000000000000000000000", "entry_hash": "a7baa40afb803cc92a65ade1865918158c32d6cf4892523e52aa2ee9b01c7811"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 2, 'tester', 'memory', '2027-01-02T16:45:12.053177+00:00', '{"seq": 2, "kind": "memory", "at": "2027-01-02T16:45:12.053177+00:00", "action": "remember", "target": "(not shared)", "actor": "tester", "count": 1, "items": ["2a9bc9804166fc76ef1cbac6f4723cdc"], "prev_hash": "a7baa40afb803cc92a65ade1865918158c32d6cf4892523e52aa2ee9b01c7811", "entry_hash": "508b6242e5f0f73ae30b30923c7d4383a30e8ce41e6b0d398ed8fb3e697efb7a"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 3, 'tester', 'write_gate', '2027-01-02T16:45:12.053200+00:00', '{"seq": 3, "kind": "write_gate", "at": "2027-01-02T16:45:12.053200+00:00", "tool": "remember", "target": "(not shared)", "decision": "committed", "reason": "(not shared)", "actor": "tester", "content_hash": "28e2f148ffdfda548a42a9d2d7018614729e8885901abe9d0e4ca5ea878ca169", "proposal": null, "prev_hash": "508b6242e5f0f73ae30b30923c7d4383a30e8ce41e6b0d398ed8fb3e697efb7a", "entry_hash": "fd72fa83b0acdc4f8d023a667cbf0ced506117e630410c1cf17a587389f3b66a"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 4, 'tester', 'memory', '2027-01-02T16:45:12.074412+00:00', '{"seq": 4, "kind": "memory", "at": "2027-01-02T16:45:12.074412+00:00", "action": "remember", "target": "(not shared)", "actor": "tester", "count": 1, "items": ["023919b3c00de31c89000839c3757d67"], "prev_hash": "fd72fa83b0acdc4f8d023a667cbf0ced506117e630410c1cf17a587389f3b66a", "entry_hash": "6d5195b3459ea2511b5d18fb9ef2ba42206170d3b92f24d7a5f9b1a82b479e13"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 5, 'tester', 'write_gate', '2027-01-02T16:45:12.074431+00:00', '{"seq": 5, "kind": "write_gate", "at": "2027-01-02T16:45:12.074431+00:00", "tool": "remember", "target": "(not shared)", "decision": "committed", "reason": "(not shared)", "actor": "tester", "content_hash": "605bcc69796908b3308e979b23199ce048e0397586eb9a04be91046f82c37966", "proposal": null, "prev_hash": "6d5195b3459ea2511b5d18fb9ef2ba42206170d3b92f24d7a5f9b1a82b479e13", "entry_hash": "e0852b24f8912baf5d5556872bc8d0219789a4ff4f47fd1d0af8620aaf2b5558"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 6, 'tester', 'memory', '2027-01-02T16:45:12.089786+00:00', '{"seq": 6, "kind": "memory", "at": "2027-01-02T16:45:12.089786+00:00", "action": "remember", "target": "no-fee", "actor": "tester", "count": 1, "items": ["7b717276ff035770a7553e297340c117"], "prev_hash": "e0852b24f8912baf5d5556872bc8d0219789a4ff4f47fd1d0af8620aaf2b5558", "entry_hash": "bf81936aac832c94934b387dc102971698b28f1532a44b8fb1d6b62515bf1446"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 7, 'tester', 'write_gate', '2027-01-02T16:45:12.089805+00:00', '{"seq": 7, "kind": "write_gate", "at": "2027-01-02T16:45:12.089805+00:00", "tool": "remember", "target": "no-fee", "decision": "committed", "reason": "remember no-fee as 7b717276", "actor": "tester", "content_hash": "a7ffa338a9a29693127425858f484a08d35c8ab53a93a17eff63b7a56daaf216", "proposal": null, "prev_hash": "bf81936aac832c94934b387dc102971698b28f1532a44b8fb1d6b62515bf1446", "entry_hash": "b74795fad3bd8cc2c8b89aefc5ab2c4be4ee6f49bd2665a649f4ee43ffd7f3b9"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 8, 'tester', 'secret_ignore', '2027-01-02T16:45:12.180870+00:00', '{"seq": 8, "kind": "secret_ignore", "at": "2027-01-02T16:45:12.180870+00:00", "action": "add", "target": "shop/ids.py", "token_hash": "2305b26aa1a580268369cc0f770a426767129dab95c1f4ce8a0918500b9b019b", "reason": "made-up", "prev_hash": "b74795fad3bd8cc2c8b89aefc5ab2c4be4ee6f49bd2665a649f4ee43ffd7f3b9", "entry_hash": "a87e02974b593647250a0bce641a11fee8f89b1ffbc1f05d01fdeb0818dc98fa"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 9, 'tester', 'write_gate', '2027-01-02T16:45:12.180895+00:00', '{"seq": 9, "kind": "write_gate", "at": "2027-01-02T16:45:12.180895+00:00", "tool": "secret_ignore", "target": "shop/ids.py", "decision": "committed", "reason": "ignore the string 2305b26aa1a5 in shop/ids.py", "actor": "tester", "content_hash": "842b5d97d693d8d630ea433a78f44c27644461d38e1402266749b59f778043a0", "proposal": null, "prev_hash": "a87e02974b593647250a0bce641a11fee8f89b1ffbc1f05d01fdeb0818dc98fa", "entry_hash": "6ef8e9c4e4ef3455885387b45f003f13cd798bfbfd5843313c12aee7b1d591d8"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 10, 'tester', 'write_gate', '2027-01-02T16:45:12.199716+00:00', '{"seq": 10, "kind": "write_gate", "at": "2027-01-02T16:45:12.199716+00:00", "tool": "vault_push", "target": "checkout", "decision": "committed", "reason": "push `checkout` (brainstorm v1) into the vault", "actor": "tester", "content_hash": "ed2d1fe1150d99970d0e6fb4fccc78fed7b6c6d7148c76d16e9c498a0b61c7dc", "proposal": null, "prev_hash": "6ef8e9c4e4ef3455885387b45f003f13cd798bfbfd5843313c12aee7b1d591d8", "entry_hash": "44d7ff5c2ef5c4ea9d13fe70f96fc1758610cae6d15b3e3d61a9719146b4fb95"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 11, 'tester', 'write_gate', '2027-01-02T16:45:12.210091+00:00', '{"seq": 11, "kind": "write_gate", "at": "2027-01-02T16:45:12.210091+00:00", "tool": "skill_author", "target": ".mokata/skills/migration.md", "decision": "committed", "reason": "write the skill migration (GREEN) to .mokata/skills/migration.md", "actor": "tester", "content_hash": "46655f92a9c3fc02e04573a3a0c7d99364d9cbab73d3abc5e7e395b3819c7faa", "proposal": null, "prev_hash": "44d7ff5c2ef5c4ea9d13fe70f96fc1758610cae6d15b3e3d61a9719146b4fb95", "entry_hash": "d734022d5347f1239ed0b5e6994f18635441be12de0ffad6957d5bba341d215b"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 12, 'tester', 'write_gate', '2027-01-02T16:45:12.283842+00:00', '{"seq": 12, "kind": "write_gate", "at": "2027-01-02T16:45:12.283842+00:00", "tool": "spec_import", "target": "specs/004-gift-cards/spec.md", "decision": "committed", "reason": "import 4 criteria in 1 draft", "actor": "tester", "content_hash": "43f6acf7db4423f165d40aeb64fd9943b264237c5459a113d9b9b0de97e10f26", "proposal": null, "prev_hash": "d734022d5347f1239ed0b5e6994f18635441be12de0ffad6957d5bba341d215b", "entry_hash": "8a3afbaa17f8f944392f54695cb93f858cd8f1351ee7d0dd37c124a70cdac1aa"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 13, 'tester', 'run', '2027-01-02T16:45:12.329430+00:00', '{"seq": 13, "kind": "run", "at": "2027-01-02T16:45:12.329430+00:00", "action": "open", "run": "3ea357db2efb74ae29023a323bbea4b1", "target": "total ignores refunds", "actor": "tester", "prev_hash": "8a3afbaa17f8f944392f54695cb93f858cd8f1351ee7d0dd37c124a70cdac1aa", "entry_hash": "d0d738d0cddfcb7b17df57ff25cf977e5195b01fab02e8f6c8cab38c7f3848e5"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 14, 'tester', 'write_gate', '2027-01-02T16:45:12.329480+00:00', '{"seq": 14, "kind": "write_gate", "at": "2027-01-02T16:45:12.329480+00:00", "tool": "fix", "target": "total ignores refunds", "decision": "committed", "reason": "spec v1: total ignores refunds", "actor": "tester", "content_hash": "cf65d2360be11b679f14442bf8b36424045c18cc0c963f631bb85c6540a6be0d", "proposal": null, "prev_hash": "d0d738d0cddfcb7b17df57ff25cf977e5195b01fab02e8f6c8cab38c7f3848e5", "entry_hash": "5b220e7ffd6f0106cb7ac054ed40e452d121ea8f2b40ceb55e78717669fbe377"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 15, 'tester', 'write_gate', '2027-01-02T16:45:12.362321+00:00', '{"seq": 15, "kind": "write_gate", "at": "2027-01-02T16:45:12.362321+00:00", "tool": "session_push", "target": "refunds", "decision": "committed", "reason": "push 1 run as `refunds` @local", "actor": "tester", "content_hash": "9b23b953cee7c3103c162730c993351a9d012b560d2d36f9f97dedd349707fd1", "proposal": null, "prev_hash": "5b220e7ffd6f0106cb7ac054ed40e452d121ea8f2b40ceb55e78717669fbe377", "entry_hash": "91c88bc456ddd9035d961b0f7569d0e2021c264fab3ebd45b61d0bc31059ef91"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 16, 'tester', 'write_gate', '2027-01-02T16:45:12.401638+00:00', '{"seq": 16, "kind": "write_gate", "at": "2027-01-02T16:45:12.401638+00:00", "tool": "ship", "target": "3ea357db", "decision": "committed", "reason": "discard run 3ea357db (total ignores refunds)", "actor": "tester", "content_hash": "12a86766e78c29b5db2d32e081b60b05cab25e37426e1db2cc38f4e82b384651", "proposal": null, "prev_hash": "91c88bc456ddd9035d961b0f7569d0e2021c264fab3ebd45b61d0bc31059ef91", "entry_hash": "95c2bef8b9f5c566ee2736d80c110ec488a83ec0e3b904cd6bf9e1e4431cdde0"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 17, 'tester', 'run', '2027-01-02T16:45:12.574447+00:00', '{"seq": 17, "kind": "run", "at": "2027-01-02T16:45:12.574447+00:00", "action": "open", "run": "164ebde55d50a70531c12a1644654554", "target": "Discounts", "actor": "tester", "prev_hash": "95c2bef8b9f5c566ee2736d80c110ec488a83ec0e3b904cd6bf9e1e4431cdde0", "entry_hash": "4a70453c8d3695acca39d0c29aa10b4acb70b589b0e9daa200411e944625a7a3"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 18, 'tester', 'write_gate', '2027-01-02T16:45:12.574516+00:00', '{"seq": 18, "kind": "write_gate", "at": "2027-01-02T16:45:12.574516+00:00", "tool": "brainstorm", "target": "Discounts", "decision": "committed", "reason": "open a run for: Discounts", "actor": "tester", "content_hash": "223ac4a7eab511e7ce3d74b8bfc8dd7d44601de835360b8130fcb8d1e76d7aa1", "proposal": null, "prev_hash": "4a70453c8d3695acca39d0c29aa10b4acb70b589b0e9daa200411e944625a7a3", "entry_hash": "9bf37f5aed6f208ec0e0528a41736aa0d5011d9b3fcf8e1ab256cce5cd95b6ce"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 19, 'tester', 'write_gate', '2027-01-02T16:45:12.665729+00:00', '{"seq": 19, "kind": "write_gate", "at": "2027-01-02T16:45:12.665729+00:00", "tool": "approach_approve", "target": "164ebde5", "decision": "committed", "reason": "approve the approach: helper", "actor": "tester", "content_hash": "8022e673b45583dd6a9b6a260e40565393458d16e2010549bd2b596914a0054c", "proposal": null, "prev_hash": "9bf37f5aed6f208ec0e0528a41736aa0d5011d9b3fcf8e1ab256cce5cd95b6ce", "entry_hash": "a7e605ffa1bc2295e85f5c0ca1038faea7197add32e2d8898542f2a89f955b0b"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 20, 'tester', 'write_gate', '2027-01-02T16:45:12.686679+00:00', '{"seq": 20, "kind": "write_gate", "at": "2027-01-02T16:45:12.686679+00:00", "tool": "spec_emit", "target": "Percent discount", "decision": "committed", "reason": "spec v1: Percent discount", "actor": "tester", "content_hash": "63d3669ee3d63d75ca6b033d5eec469c336c13b102cd8bc68519c8e2d059a1fe", "proposal": null, "prev_hash": "a7e605ffa1bc2295e85f5c0ca1038faea7197add32e2d8898542f2a89f955b0b", "entry_hash": "ee659579c9dfe43d26861e90f2345e0a7b00750dcbcd778dcd6d669817378848"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 21, 'tester', 'test_run', '2027-01-02T16:45:13.160704+00:00', '{"seq": 21, "kind": "test_run", "at": "2027-01-02T16:45:13.160704+00:00", "run": "164ebde55d50a70531c12a1644654554", "tree": "dd87f5195c61290f89fdf1eae438dca216076bdcf331768e019926dc5d039497", "decision": "recorded", "reason": "3 ran, 1 did not pass", "red": ["tests/test_discount.py::test_discount"], "prev_hash": "ee659579c9dfe43d26861e90f2345e0a7b00750dcbcd778dcd6d669817378848", "entry_hash": "95ecc273f8db466a571c784e16b36dd41123046902c821d8f3948085922cfb29"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 22, 'tester', 'write_approval', '2027-01-02T16:45:13.366558+00:00', '{"seq": 22, "kind": "write_approval", "at": "2027-01-02T16:45:13.366558+00:00", "decision": "proposed", "proposal": "p-d3019965f8b9", "tool": "remember", "target": "(not shared)", "content_hash": "eb2ef76321d7c8a1067a6e490df8759b16570d7901c5696d41aa057dec6cb9ee", "actor": "", "reason": "(not shared)", "prev_hash": "95ecc273f8db466a571c784e16b36dd41123046902c821d8f3948085922cfb29", "entry_hash": "196f022eb27e6bbfe1aef057fc37a99848e9057cebdfeb1570cba350bb04890d"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 23, 'tester', 'write_gate', '2027-01-02T16:45:13.398459+00:00', '{"seq": 23, "kind": "write_gate", "at": "2027-01-02T16:45:13.398459+00:00", "tool": "memory_export", "target": "local/memory-export.json", "decision": "committed", "reason": "export 3 items to local/memory-export.json", "actor": "tester", "content_hash": "953b13b2e47fe7e6e2403c52393419f1285a462367c6a5624582328936674970", "proposal": null, "prev_hash": "196f022eb27e6bbfe1aef057fc37a99848e9057cebdfeb1570cba350bb04890d", "entry_hash": "69a38daf6c4ecf31af91bf99c8a15d145bacff7476190180a57bf18d08c5bd53"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 24, 'tester', 'write_gate', '2027-01-02T16:45:13.418597+00:00', '{"seq": 24, "kind": "write_gate", "at": "2027-01-02T16:45:13.418597+00:00", "tool": "export_stack", "target": "local/stack.json", "decision": "committed", "reason": "export the manifest and 1 rule to local/stack.json", "actor": "tester", "content_hash": "39963fa956ca9903f6bd7f7f406d2f44b319af238122ff0f6c295abd43a471b6", "proposal": null, "prev_hash": "69a38daf6c4ecf31af91bf99c8a15d145bacff7476190180a57bf18d08c5bd53", "entry_hash": "67b8daddc00e7b80d4088d27dd75146e202af1615c3f6ef051a891ee19bdaa0f"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 25, 'tester', 'graph_degraded', '2027-01-02T16:45:13.437743+00:00', '{"seq": 25, "kind": "graph_degraded", "at": "2027-01-02T16:45:13.437743+00:00", "decision": "accepted", "reason": "no graph reads Ruby", "actor": "agent", "session": "s1", "prev_hash": "67b8daddc00e7b80d4088d27dd75146e202af1615c3f6ef051a891ee19bdaa0f", "entry_hash": "1927b1b39e360e693fa25b3a372896de1bd657b3f4e0771f2efe47b523946657"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 26, 'tester', 'memory', '2027-01-02T16:45:13.466350+00:00', '{"seq": 26, "kind": "memory", "at": "2027-01-02T16:45:13.466350+00:00", "action": "remember", "target": "(not shared)", "actor": "tester", "count": 1, "items": ["d1a4c28dcab7b426ad33a6f7d0c43718"], "prev_hash": "1927b1b39e360e693fa25b3a372896de1bd657b3f4e0771f2efe47b523946657", "entry_hash": "b8f7edeb1fb51fd5c29670c4fc70a7b221b3a714b149a0c861d7df21ff5499cb"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 27, 'tester', 'write_gate', '2027-01-02T16:45:13.466374+00:00', '{"seq": 27, "kind": "write_gate", "at": "2027-01-02T16:45:13.466374+00:00", "tool": "remember", "target": "(not shared)", "decision": "committed", "reason": "(not shared)", "actor": "tester", "content_hash": "1138698464a37c75216b67152f6279ca173e9919584b3468e323a4cf4df205ca", "proposal": null, "prev_hash": "b8f7edeb1fb51fd5c29670c4fc70a7b221b3a714b149a0c861d7df21ff5499cb", "entry_hash": "1da9232344f82cab4354ff2c4a8266bd77211f7e69113b94b8a1edceaa6b5f53"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 28, 'tester', 'write_gate', '2027-01-02T16:45:14.332811+00:00', '{"seq": 28, "kind": "write_gate", "at": "2027-01-02T16:45:14.332811+00:00", "tool": "config_set", "target": "settings.project.id", "decision": "committed", "reason": "set settings.project.id to p_shop", "actor": "tester", "content_hash": "23826294d79500ee7f8110adaaf9a4ce4b90e984d1e74505f036c37c4de9e110", "proposal": null, "prev_hash": "1da9232344f82cab4354ff2c4a8266bd77211f7e69113b94b8a1edceaa6b5f53", "entry_hash": "9f3972f407e0454c569aeb5d802ea032983b15dba484915e7d8f638ffb5f6722"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 29, 'tester', 'write_gate', '2027-01-02T16:45:14.414283+00:00', '{"seq": 29, "kind": "write_gate", "at": "2027-01-02T16:45:14.414283+00:00", "tool": "team_init", "target": ".mokata/manifest.json", "decision": "begun", "reason": "set up the team''s database", "actor": "tester", "content_hash": "0c9f31abd1850b8b4db87efa454b48b67cdad539f755a50ef27d3b7b6c24b534", "proposal": null, "prev_hash": "9f3972f407e0454c569aeb5d802ea032983b15dba484915e7d8f638ffb5f6722", "entry_hash": "1d0661e09ad1f0b7a66f5291e5c8bd8fda7f74c9f67b4f68f527675f1aae5af8"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 30, 'tester', 'write_gate', '2027-01-02T16:45:14.450370+00:00', '{"seq": 30, "kind": "write_gate", "at": "2027-01-02T16:45:14.450370+00:00", "tool": "team_init", "target": ".mokata/manifest.json", "decision": "committed", "reason": "set up the team''s database", "actor": "tester", "content_hash": "0c9f31abd1850b8b4db87efa454b48b67cdad539f755a50ef27d3b7b6c24b534", "proposal": null, "prev_hash": "1d0661e09ad1f0b7a66f5291e5c8bd8fda7f74c9f67b4f68f527675f1aae5af8", "entry_hash": "98714b4c0310a2284efa684da0e18bf177dbbcf8b24c989f0270c8a8edcdeb9c"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 31, 'tester', 'write_gate', '2027-01-02T16:45:14.536551+00:00', '{"seq": 31, "kind": "write_gate", "at": "2027-01-02T16:45:14.536551+00:00", "tool": "mode_set", "target": ".mokata/manifest.json", "decision": "committed", "reason": "set the mode to team", "actor": "tester", "content_hash": "56741849024c2ad7a50f4300389c4c3fb2f385491275babf87287f123fd852bb", "proposal": null, "prev_hash": "98714b4c0310a2284efa684da0e18bf177dbbcf8b24c989f0270c8a8edcdeb9c", "entry_hash": "9e4c7f2d05ff9d3b8cc84af9cf8f1af6020505b4f3fad48f85e1d4cdbf21f4e4"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 32, 'tester', 'memory', '2027-01-02T16:45:14.601778+00:00', '{"seq": 32, "kind": "memory", "at": "2027-01-02T16:45:14.601778+00:00", "action": "remember", "target": "search", "actor": "tester", "count": 1, "items": ["46ded63e6dfe484ba45e75a7c279518c"], "prev_hash": "9e4c7f2d05ff9d3b8cc84af9cf8f1af6020505b4f3fad48f85e1d4cdbf21f4e4", "entry_hash": "ca6a3e55b75fb91b047b7782a00ead65b452032c4122b00944761d5a2aa3ee90"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 33, 'tester', 'write_gate', '2027-01-02T16:45:14.601807+00:00', '{"seq": 33, "kind": "write_gate", "at": "2027-01-02T16:45:14.601807+00:00", "tool": "remember", "target": "search", "decision": "committed", "reason": "remember search as 46ded63e", "actor": "tester", "content_hash": "1f2b6b474df503a4588bf7dd98adbb1d430c107205925d986ff661de57d19d2f", "proposal": null, "prev_hash": "ca6a3e55b75fb91b047b7782a00ead65b452032c4122b00944761d5a2aa3ee90", "entry_hash": "cd7d18a9ba1551ee06e65ad6889a85614b1d4b620a3d339579737556e6b65060"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 34, 'tester', 'sync', '2027-01-02T16:45:14.654381+00:00', '{"seq": 34, "kind": "sync", "at": "2027-01-02T16:45:14.654381+00:00", "actor": "tester", "decision": "sent 1, received 0", "approvals": [32], "already_shared": 0, "prev_hash": "cd7d18a9ba1551ee06e65ad6889a85614b1d4b620a3d339579737556e6b65060", "entry_hash": "579f84334a5af23d78730972a01d8fc38de182e7969bf23ee8a18731ced2af88"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 35, 'tester', 'write_gate', '2027-01-02T16:45:14.724597+00:00', '{"seq": 35, "kind": "write_gate", "at": "2027-01-02T16:45:14.724597+00:00", "tool": "session_push", "target": "discount", "decision": "begun", "reason": "push 1 run as `discount` @postgres", "actor": "tester", "content_hash": "da9510330f7d1ac8c94a7e60387bd76a03bffa5e21b1faad9aac1c0e7dc0fd1d", "proposal": null, "prev_hash": "579f84334a5af23d78730972a01d8fc38de182e7969bf23ee8a18731ced2af88", "entry_hash": "8a3e7b88fe4ffbe2cb91934fc593f88bc10efd884bb42bea1e8866b4a1056e8b"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 36, 'tester', 'write_gate', '2027-01-02T16:45:14.737626+00:00', '{"seq": 36, "kind": "write_gate", "at": "2027-01-02T16:45:14.737626+00:00", "tool": "session_push", "target": "discount", "decision": "committed", "reason": "push 1 run as `discount` @postgres", "actor": "tester", "content_hash": "da9510330f7d1ac8c94a7e60387bd76a03bffa5e21b1faad9aac1c0e7dc0fd1d", "proposal": null, "prev_hash": "8a3e7b88fe4ffbe2cb91934fc593f88bc10efd884bb42bea1e8866b4a1056e8b", "entry_hash": "4f4a31eb2bbe0ff54ec80a3c1cef31c83fe4cccbb23c9caf448e51b6dec6493d"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '4bc40144e2e6d16f', 37, 'tester', 'write_gate', '2027-01-02T16:45:14.758866+00:00', '{"seq": 37, "kind": "write_gate", "at": "2027-01-02T16:45:14.758866+00:00", "tool": "config_set", "target": "settings.audit.shared", "decision": "committed", "reason": "set settings.audit.shared to true", "actor": "tester", "content_hash": "e252a40a1903f0800fe3554c3372de170b265af2387bfda6c8d78092e75889d3", "proposal": null, "prev_hash": "4f4a31eb2bbe0ff54ec80a3c1cef31c83fe4cccbb23c9caf448e51b6dec6493d", "entry_hash": "df747129ee9d0221a61bdb60243ae139aa1a703211a50a0366b3ed9b8fb53102"}', 'postgres', '2027-01-02 16:45:14.818446+00');
INSERT INTO public.mokata_events VALUES ('p_shop', NULL, '1c5fa1ad1d37b501e0b29e900d45f985', 'tester', 29, '2027-01-02T16:45:14.448520+00:00', '', 'postgres', '2027-01-02 16:45:14.413424+00');
INSERT INTO public.mokata_events VALUES ('p_shop', 1, '8028bc8f1210439efd8af577fa582c69', 'tester', 32, '2027-01-02T16:45:14.600178+00:00', '46ded63e6dfe484ba45e75a7c279518c', 'postgres', '2027-01-02 16:45:14.644744+00');
INSERT INTO public.mokata_events VALUES ('p_shop', NULL, 'a66b6eb1b1d08f1d3fcfc9bb82fea7a1', 'tester', 35, '2027-01-02T16:45:14.736134+00:00', '', 'postgres', '2027-01-02 16:45:14.723907+00');
INSERT INTO public.mokata_memory OVERRIDING SYSTEM VALUE VALUES ('p_shop', '46ded63e6dfe484ba45e75a7c279518c', 1, 1, 'active', 'persistent', 'persistent', '2419329067823cab5b4e5ac5dd18a6ab', '5fed80462ddf9b01df12e70bd51f99a6', NULL, false, '{"subject": "search", "value": "Elastic", "id": "46ded63e6dfe484ba45e75a7c279518c", "provenance": {"source": "manual", "author": "tester", "created_at": "2027-01-02T16:45:14.600178+00:00"}, "scope_level": "project", "valid_from": "2027-01-02T16:45:14.600178+00:00", "approved_by": "tester", "approved_at": "2027-01-02T16:45:14.600178+00:00", "approval_ledger_id": 32}', '''#c39c73e0663e5cc6378c41f1ea3c94d8'' ''elast'':2B ''search'':1A', '2027-01-02 16:45:14.644744+00');
INSERT INTO public.mokata_schema_version VALUES (1, 1, '2027-01-02 16:45:14.413424+00');
INSERT INTO public.mokata_session_bundle VALUES ('p_shop', 'discount', '{
  "content_hash": "sha256:db2778363ed5e2553e9beb1a8a75a97f5abb0c654381fadf96e85dbf6f7c3935",
  "cross_repo": false,
  "kind": "mokata-session-bundle",
  "meta": {
    "requirements_only": false
  },
  "origin_repo": "",
  "provenance": {
    "author": "tester",
    "created": "2027-01-02T16:45:14.714758+00:00",
    "source": "shop"
  },
  "repo_fingerprint": "sha256:6a3d2eddf4fc779afdb5b4791237df7e1d233f1e7925db0f65bebf6461d71433",
  "resume": {
    "done": 7,
    "resume_phase": null,
    "run_id": "164ebde55d50a70531c12a1644654554",
    "total": 7
  },
  "run_id": "164ebde55d50a70531c12a1644654554",
  "schema_version": 2,
  "state": {
    "brainstorm_progress": {
      "anchor": "",
      "approaches": [
        {
          "cons": [],
          "decisions": [],
          "name": "helper",
          "pros": [],
          "schema_version": 1,
          "summary": "One function, na\u00efvely",
          "targets": []
        }
      ],
      "approved": false,
      "chosen": "helper",
      "design_fit": {},
      "questions": [],
      "risks": [],
      "strawman": [],
      "synthesis": null,
      "topic": "Discounts"
    },
    "emitted_spec": {
      "criteria": [
        {
          "id": "AC1",
          "text": "10% off 100 is 90"
        }
      ],
      "scope": {
        "authorized": [
          "shop/cart.py"
        ],
        "deferred": [
          {
            "id": "D1",
            "item": "coupons",
            "markers": [
              "coupon_code"
            ],
            "paths": [
              "shop/coupon*"
            ]
          }
        ]
      },
      "tests": [
        {
          "ac_ids": [
            "AC1"
          ],
          "name": "test_discount"
        }
      ],
      "title": "Percent discount",
      "version": 1
    },
    "pipeline_run__164ebde55d50a70531c12a1644654554": {
      "passed": [
        "brainstorm",
        "completeness_gate",
        "emit"
      ],
      "run_id": "164ebde55d50a70531c12a1644654554"
    },
    "trail__164ebde55d50a70531c12a1644654554": {
      "base": "d14e6239fdec8bc80cab28d69e5280467ce5fb33",
      "branch": "main",
      "spec_file": ".mokata/specs/percent-discount-7fabfa.json"
    }
  },
  "transcript": null
}
');
SELECT pg_catalog.setval('public.mokata_memory_seq_seq', 1, true);
ALTER TABLE ONLY public.mokata_audit_log
    ADD CONSTRAINT mokata_audit_log_pkey PRIMARY KEY (project_id, ledger, seq);
ALTER TABLE ONLY public.mokata_events
    ADD CONSTRAINT mokata_events_pkey PRIMARY KEY (project_id, write_id);
ALTER TABLE ONLY public.mokata_events
    ADD CONSTRAINT mokata_events_project_id_revision_key UNIQUE (project_id, revision);
ALTER TABLE ONLY public.mokata_memory
    ADD CONSTRAINT mokata_memory_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.mokata_memory
    ADD CONSTRAINT mokata_one_active_value EXCLUDE USING btree (project_id WITH =, slot WITH =) WHERE ((status = 'active'::text)) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.mokata_schema_version
    ADD CONSTRAINT mokata_schema_version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.mokata_session_bundle
    ADD CONSTRAINT mokata_session_bundle_pkey PRIMARY KEY (project_id, tag);
CREATE INDEX mokata_audit_log_by_time ON public.mokata_audit_log USING btree (project_id, at);
CREATE INDEX mokata_memory_by_revision ON public.mokata_memory USING btree (project_id, revision);
CREATE INDEX mokata_memory_by_words ON public.mokata_memory USING gin (words) WITH (fastupdate=off);
