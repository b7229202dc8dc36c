SELECT pg_catalog.set_config('search_path', '', false);
CREATE FUNCTION public.mokata_can_set_grants(project text, new_grants jsonb) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
DECLARE
    old_grants jsonb := mokata_get_grants(project);
    caller_ranks jsonb := mokata_resolve_ranks(old_grants, mokata_get_role_names());
BEGIN
    RETURN mokata_is_exempt() OR mokata_get_rank(caller_ranks, project, 'project:') >= 2
    AND NOT EXISTS (
        SELECT FROM mokata_compare_grants(project, old_grants, new_grants) GROUP BY scope
        HAVING bool_or(old_rank <> new_rank)
            AND mokata_get_rank(caller_ranks, project, scope) < max(greatest(old_rank, new_rank, 2))
    );
END $$;
CREATE FUNCTION public.mokata_check_receipts() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
DECLARE
    ranks jsonb := mokata_get_ranks();
BEGIN
    IF EXISTS (
        SELECT FROM inserted, string_to_table(item_ids, ' ') AS item_id, LATERAL (
            SELECT scope FROM mokata_memory
            WHERE project_id = inserted.project_id AND id = item_id OFFSET 0
        ) AS item
        WHERE ranks ? project_id AND mokata_get_rank(ranks -> project_id, project_id, scope) < 2
    ) THEN
        RAISE insufficient_privilege USING MESSAGE = 'item_ids names an item of a closed scope';
    END IF;
    -- A revision near the maximum of bigint would stop every later write to the project.
    IF EXISTS (
        SELECT FROM inserted WHERE revision > 1 AND NOT EXISTS (
            SELECT FROM mokata_events AS event
            WHERE event.project_id = inserted.project_id AND event.revision = inserted.revision - 1
            OFFSET 0
        )
    ) THEN
        RAISE check_violation USING MESSAGE = 'revision must follow the latest revision';
    END IF;
    RETURN NULL;
END $$;
CREATE FUNCTION public.mokata_get_rank(ranks jsonb, project text, scope text) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN ((ranks IS NULL) OR (scope = ''::text)) THEN 4 WHEN (scope = 'invalid'::text) THEN 0 ELSE COALESCE(GREATEST(((ranks -> '*'::text))::integer, ((ranks -> split_part(scope, ':'::text, 1)))::integer, ((ranks -> (split_part(scope, ':'::text, 1) || ':*'::text)))::integer, ((ranks -> CASE scope WHEN 'project:'::text THEN (scope || project) ELSE scope END))::integer), 4) END;
CREATE FUNCTION public.mokata_resolve_ranks(grants jsonb, names text[]) RETURNS jsonb
    LANGUAGE sql IMMUTABLE
    RETURN (SELECT jsonb_object_agg(jsonb_each.key, (SELECT COALESCE(max(((jsonb_each.value ->> name.name))::integer), 0) AS "coalesce" FROM unnest((mokata_resolve_ranks.names || '*'::text)) name(name))) AS jsonb_object_agg FROM jsonb_each(mokata_resolve_ranks.grants) jsonb_each(key, value));
CREATE FUNCTION public.mokata_compare_grants(project text, old_grants jsonb, new_grants jsonb) RETURNS TABLE(scope text, old_rank integer, new_rank integer)
    LANGUAGE sql IMMUTABLE
    BEGIN ATOMIC
 WITH entries AS (
          SELECT jsonb_each.key,
             jsonb_each.value
            FROM jsonb_each(mokata_compare_grants.old_grants) jsonb_each(key, value)
         UNION ALL
          SELECT jsonb_each.key,
             jsonb_each.value
            FROM jsonb_each(mokata_compare_grants.new_grants) jsonb_each(key, value)
         ), scopes(scope) AS (
          SELECT unnest('{category:*,project:*,team:*,global:*}'::text[]) AS unnest
         UNION
          SELECT entries.key
            FROM entries
           WHERE (entries.key ~ '^(category|project|team|global):'::text)
         ), names(name) AS (
          SELECT '*'::text AS "?column?"
         UNION
          SELECT jsonb_object_keys(entries.value) AS jsonb_object_keys
            FROM entries
         )
  SELECT scopes.scope,
     public.mokata_get_rank(public.mokata_resolve_ranks(mokata_compare_grants.old_grants, ARRAY[names.name]), mokata_compare_grants.project, scopes.scope) AS mokata_get_rank,
     public.mokata_get_rank(public.mokata_resolve_ranks(mokata_compare_grants.new_grants, ARRAY[names.name]), mokata_compare_grants.project, scopes.scope) AS mokata_get_rank
    FROM scopes,
     names;
END;
CREATE FUNCTION public.mokata_find_writes(project text, write_ids text[]) RETURNS SETOF text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN QUERY SELECT write_id FROM mokata_events
    WHERE project_id = project AND write_id = ANY(write_ids);
END $$;
CREATE FUNCTION public.mokata_get_grants(project text) RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN (SELECT grants FROM mokata_grants WHERE project_id = project);
END $$;
CREATE FUNCTION public.mokata_get_latest_write(project text) RETURNS TABLE(revision bigint, write_id text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN QUERY SELECT event.revision, event.write_id FROM mokata_events AS event
    WHERE project_id = project AND event.revision IS NOT NULL ORDER BY 1 DESC LIMIT 1;
END $$;
CREATE FUNCTION public.mokata_get_ranks() RETURNS jsonb
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
DECLARE
    names text[] := mokata_get_role_names();
BEGIN
    RETURN (
        SELECT jsonb_strip_nulls(jsonb_object_agg(project_id, mokata_resolve_ranks(grants, names)))
        FROM mokata_grants WHERE NOT (SELECT mokata_is_exempt())
    );
END $$;
CREATE FUNCTION public.mokata_get_role_names() RETURNS text[]
    LANGUAGE sql STABLE
    RETURN ARRAY(SELECT lower(((pg_roles.rolname)::text COLLATE "default")) AS lower FROM pg_roles WHERE pg_has_role(SESSION_USER, pg_roles.oid, 'MEMBER'::text));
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
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    scope text NOT NULL,
    db_role text
);
CREATE FUNCTION public.mokata_has_privilege(privilege text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN has_table_privilege((COALESCE(NULLIF(current_setting('role'::text), 'none'::text), (SESSION_USER)::text))::name, ('public.mokata_memory'::regclass)::oid, privilege);
CREATE FUNCTION public.mokata_is_exempt() RETURNS boolean
    LANGUAGE sql STABLE
    RETURN ((SELECT pg_roles.rolbypassrls FROM pg_roles WHERE (pg_roles.rolname = SESSION_USER)) OR (SELECT pg_has_role(SESSION_USER, pg_class.relowner, 'MEMBER'::text) AS pg_has_role FROM pg_class WHERE (pg_class.oid = ('public.mokata_memory'::regclass)::oid)));
CREATE FUNCTION public.mokata_is_new_restriction(project text, new_grants jsonb) RETURNS boolean
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM mokata_compare_grants(project, mokata_get_grants(project), new_grants)
        WHERE new_rank > old_rank
    ) AND NOT EXISTS (
        SELECT FROM mokata_grants WHERE project_id = project AND new_grants = ANY(previous_grants)
    );
END $$;
CREATE FUNCTION public.mokata_list_hidden_ids(project text, since bigint) RETURNS SETOF text
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
DECLARE
    ranks jsonb := mokata_get_ranks() -> project;
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN QUERY SELECT id FROM mokata_memory
    WHERE ranks IS NOT NULL AND project_id = project AND revision > since
        AND mokata_get_rank(ranks, project, scope) < 1;
END $$;
CREATE FUNCTION public.mokata_match_words(project text, query tsquery) RETURNS TABLE(project_id text, id text, seq bigint, status text, mtype text, kind text, topic text, expires_at text, standing boolean, rank real)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    SET plan_cache_mode TO 'force_custom_plan'
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
    ranks jsonb := mokata_get_ranks() -> project;
    project_query tsquery := query && ('#' || md5(project))::tsquery;
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN QUERY
    SELECT item.project_id, item.id, item.seq, item.status, item.mtype, item.kind, item.topic,
        item.expires_at, item.standing, ts_rank(item.words, query, 1)
    FROM (SELECT * FROM mokata_memory WHERE words @@ project_query OFFSET 0) AS item
    WHERE item.project_id = project AND mokata_get_rank(ranks, project, item.scope) >= 1;
END $$;
CREATE FUNCTION public.mokata_parse_scope(doc text) RETURNS text
    LANGUAGE plpgsql IMMUTABLE
    SET search_path TO 'public', 'pg_temp'
    AS $$
DECLARE
    item json;
    level text;
BEGIN
    -- Postgres rejects JSON that escapes a NUL or a lone surrogate, and items may contain both.
    item := regexp_replace(
        replace(doc, E'\\\\', E'\\u005c'),
        E'\\\\u0000|\\\\ud[89ab]..(?!\\\\ud[c-f])|(?<!\\\\ud[89ab]..)\\\\ud[c-f]..',
        E'\\\\ufffd', 'gi'
    );
    level := item ->> 'scope_level';
    RETURN CASE
        WHEN doc IS NULL THEN ''
        WHEN level IN ('category', 'project', 'team', 'global')
            THEN level || ':' || coalesce(item ->> 'scope_id', '')
        ELSE 'invalid'
    END;
EXCEPTION WHEN data_exception THEN
    RETURN 'invalid';
END $$;
CREATE FUNCTION public.mokata_require_privilege(privilege text) RETURNS void
    LANGUAGE plpgsql STABLE
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    IF NOT mokata_has_privilege(privilege) THEN
        RAISE insufficient_privilege USING MESSAGE = format('%s on mokata_memory', privilege);
    END IF;
END $$;
CREATE FUNCTION public.mokata_set_grants(project text, new_grants jsonb) RETURNS boolean
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    IF NOT mokata_has_privilege('UPDATE') THEN
        RETURN false;
    END IF;
    -- One malformed row would make mokata_get_ranks fail for every project.
    IF EXISTS (
        SELECT FROM jsonb_each(new_grants) AS scope, jsonb_each(scope.value) AS holder
        WHERE holder.value::text NOT IN ('1', '2', '3', '4')
    ) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'each rank in new_grants must be 1 to 4';
    END IF;
    PERFORM FROM mokata_grants WHERE project_id = project FOR UPDATE;
    IF NOT FOUND THEN
        -- No ON CONFLICT: grants that a concurrent transaction inserts must not be replaced unchecked.
        INSERT INTO mokata_grants VALUES (project, new_grants, session_user);
    ELSIF mokata_can_set_grants(project, new_grants) THEN
        UPDATE mokata_grants SET grants = new_grants, db_role = session_user, updated_at = now(),
            previous_grants = array_append(previous_grants, grants)
        WHERE project_id = project;
    ELSE
        RETURN false;
    END IF;
    RETURN true;
END $$;
CREATE FUNCTION public.mokata_stamp_item() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    -- A tombstone keeps the scope of its item. A row keeps its project, and so its grants.
    NEW.scope := coalesce(nullif(mokata_parse_scope(NEW.doc), ''), OLD.scope, '');
    NEW.project_id := coalesce(OLD.project_id, NEW.project_id);
    NEW.db_role := session_user;
    NEW.updated_at := now();
    RETURN NEW;
END $$;
CREATE FUNCTION public.mokata_stamp_role() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'public', 'pg_temp'
    AS $$
BEGIN
    NEW.db_role := session_user;
    IF TG_TABLE_NAME <> 'mokata_session_bundle' THEN
        NEW.received_at := now();
    END IF;
    RETURN NEW;
END $$;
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
CREATE TABLE public.mokata_grants (
    project_id text NOT NULL,
    grants jsonb NOT NULL,
    db_role text NOT NULL,
    previous_grants jsonb[] DEFAULT '{}'::jsonb[] NOT NULL,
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
    blob text NOT NULL,
    db_role text
);
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 1, 'tester', 'write_gate', '2027-01-08T14:29:07.044080+00:00', '{"seq": 1, "kind": "write_gate", "at": "2027-01-08T14:29:07.044080+00:00", "tool": "setup", "target": "claude", "decision": "committed", "reason": "wire Claude Code in this project", "actor": "tester", "content_hash": "1a62c841ea52666fab0d6e3c26a055b3845706580ae11652c196e068a55a69e4", "proposal": null, "prev_hash": "0000000000000000000000000000000000000000000000000000000000000000", "entry_hash": "70b009c99cd7cae7d888adb1798a15932aaf0c4b261f656659247652e1574d8f"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 2, 'tester', 'memory', '2027-01-08T14:29:08.410709+00:00', '{"seq": 2, "kind": "memory", "at": "2027-01-08T14:29:08.410709+00:00", "action": "remember", "target": "(not shared)", "actor": "tester", "count": 1, "items": ["2a9bc9804166fc76ef1cbac6f4723cdc"], "prev_hash": "70b009c99cd7cae7d888adb1798a15932aaf0c4b261f656659247652e1574d8f", "entry_hash": "87a6d82f4402e0e7e3f2ec4c2f2c28b05a3c659501608da6dd7ea5de2cf712bd"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 3, 'tester', 'write_gate', '2027-01-08T14:29:08.410762+00:00', '{"seq": 3, "kind": "write_gate", "at": "2027-01-08T14:29:08.410762+00:00", "tool": "remember", "target": "(not shared)", "decision": "committed", "reason": "(not shared)", "actor": "tester", "content_hash": "28e2f148ffdfda548a42a9d2d7018614729e8885901abe9d0e4ca5ea878ca169", "proposal": null, "prev_hash": "87a6d82f4402e0e7e3f2ec4c2f2c28b05a3c659501608da6dd7ea5de2cf712bd", "entry_hash": "113c7b8b3381d90d4882416692a7c725691206e8cac1f10cadb4849959122ffb"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 4, 'tester', 'memory', '2027-01-08T14:29:08.650228+00:00', '{"seq": 4, "kind": "memory", "at": "2027-01-08T14:29:08.650228+00:00", "action": "remember", "target": "(not shared)", "actor": "tester", "count": 1, "items": ["023919b3c00de31c89000839c3757d67"], "prev_hash": "113c7b8b3381d90d4882416692a7c725691206e8cac1f10cadb4849959122ffb", "entry_hash": "8525aa2c97ef0bac117f5a128820c0f38ebd1810e28073888237e3ef189f3f0f"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 5, 'tester', 'write_gate', '2027-01-08T14:29:08.650284+00:00', '{"seq": 5, "kind": "write_gate", "at": "2027-01-08T14:29:08.650284+00:00", "tool": "remember", "target": "(not shared)", "decision": "committed", "reason": "(not shared)", "actor": "tester", "content_hash": "605bcc69796908b3308e979b23199ce048e0397586eb9a04be91046f82c37966", "proposal": null, "prev_hash": "8525aa2c97ef0bac117f5a128820c0f38ebd1810e28073888237e3ef189f3f0f", "entry_hash": "f2ffddb8a38eda433b68ad69d4f13a5bc1fb29b05f63a276e3ad82e4b1d75833"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 6, 'tester', 'memory', '2027-01-08T14:29:08.802351+00:00', '{"seq": 6, "kind": "memory", "at": "2027-01-08T14:29:08.802351+00:00", "action": "remember", "target": "no-fee", "actor": "tester", "count": 1, "items": ["7b717276ff035770a7553e297340c117"], "prev_hash": "f2ffddb8a38eda433b68ad69d4f13a5bc1fb29b05f63a276e3ad82e4b1d75833", "entry_hash": "aeb25a1476e1dd5f182d377c13faa2caa2956dd0048fc54a4c6fcf0fe46680e6"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 7, 'tester', 'write_gate', '2027-01-08T14:29:08.802388+00:00', '{"seq": 7, "kind": "write_gate", "at": "2027-01-08T14:29:08.802388+00:00", "tool": "remember", "target": "no-fee", "decision": "committed", "reason": "remember no-fee as 7b717276", "actor": "tester", "content_hash": "a7ffa338a9a29693127425858f484a08d35c8ab53a93a17eff63b7a56daaf216", "proposal": null, "prev_hash": "aeb25a1476e1dd5f182d377c13faa2caa2956dd0048fc54a4c6fcf0fe46680e6", "entry_hash": "bc7ba3d2575f9cd0dc5e9213970e11743801205a8202d6c74a35bda3c8a41d02"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 8, 'tester', 'secret_ignore', '2027-01-08T14:29:11.344428+00:00', '{"seq": 8, "kind": "secret_ignore", "at": "2027-01-08T14:29:11.344428+00:00", "action": "add", "target": "shop/ids.py", "token_hash": "2305b26aa1a580268369cc0f770a426767129dab95c1f4ce8a0918500b9b019b", "reason": "made-up", "prev_hash": "bc7ba3d2575f9cd0dc5e9213970e11743801205a8202d6c74a35bda3c8a41d02", "entry_hash": "514d82d6ebfcff9b516193476397dfbd1e796f20e9e6fd31774abefaaa53403d"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 9, 'tester', 'write_gate', '2027-01-08T14:29:11.344483+00:00', '{"seq": 9, "kind": "write_gate", "at": "2027-01-08T14:29:11.344483+00:00", "tool": "secret_ignore", "target": "shop/ids.py", "decision": "committed", "reason": "ignore the string 2305b26aa1a5 in shop/ids.py", "actor": "tester", "content_hash": "53c4c3af2e83cdda30373bf312fc0a92b91c92fb5ab691d99adceb2bcfd97918", "proposal": null, "prev_hash": "514d82d6ebfcff9b516193476397dfbd1e796f20e9e6fd31774abefaaa53403d", "entry_hash": "d240f58da296c42dd9b8a5fd3480791975380ee2e4c9b8e302c79aa6e9096443"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 10, 'tester', 'write_gate', '2027-01-08T14:29:11.437759+00:00', '{"seq": 10, "kind": "write_gate", "at": "2027-01-08T14:29:11.437759+00:00", "tool": "vault_push", "target": "checkout", "decision": "committed", "reason": "push `checkout` (brainstorm v1) into the vault", "actor": "tester", "content_hash": "14026a34919ec1507bfe0c935f6f89ff2d5741b9a1fd16dd9ad97b6b2ce430d0", "proposal": null, "prev_hash": "d240f58da296c42dd9b8a5fd3480791975380ee2e4c9b8e302c79aa6e9096443", "entry_hash": "8b6f8074fd9f0d0d55c43ee92dc3a2de0fd9da71722a2926ebb6446e4ab3cbd8"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 11, 'tester', 'write_gate', '2027-01-08T14:29:11.647826+00:00', '{"seq": 11, "kind": "write_gate", "at": "2027-01-08T14:29:11.647826+00:00", "tool": "skill_author", "target": ".mokata/skills/migration.md", "decision": "committed", "reason": "write the skill migration (GREEN) to .mokata/skills/migration.md", "actor": "tester", "content_hash": "334c0a1f0db3212c6b56bb1219854b585855e2a74a554c6b647dbe6d95160487", "proposal": null, "prev_hash": "8b6f8074fd9f0d0d55c43ee92dc3a2de0fd9da71722a2926ebb6446e4ab3cbd8", "entry_hash": "c31684eb55ebc3c1e630f431e4c98eb46f37d11fb0e3ed6f8a7bb30712e62963"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 12, 'tester', 'write_gate', '2027-01-08T14:29:12.867859+00:00', '{"seq": 12, "kind": "write_gate", "at": "2027-01-08T14:29:12.867859+00:00", "tool": "spec_import", "target": "specs/004-gift-cards/spec.md", "decision": "committed", "reason": "import 4 criteria in 1 draft", "actor": "tester", "content_hash": "43f6acf7db4423f165d40aeb64fd9943b264237c5459a113d9b9b0de97e10f26", "proposal": null, "prev_hash": "c31684eb55ebc3c1e630f431e4c98eb46f37d11fb0e3ed6f8a7bb30712e62963", "entry_hash": "283190ce1d4c13d91619fbe246785c82545de29950e0c5be3d81db3f1307a291"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 13, 'tester', 'run', '2027-01-08T14:29:13.755963+00:00', '{"seq": 13, "kind": "run", "at": "2027-01-08T14:29:13.755963+00:00", "action": "open", "run": "9ec8ad652bc8d293e675fbed62e8828f", "target": "total ignores refunds", "actor": "tester", "prev_hash": "283190ce1d4c13d91619fbe246785c82545de29950e0c5be3d81db3f1307a291", "entry_hash": "0e8032320c05e8fed25f12dc18ffb57007db3528e44c27f25ff728a48d87e034"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 14, 'tester', 'write_gate', '2027-01-08T14:29:13.756027+00:00', '{"seq": 14, "kind": "write_gate", "at": "2027-01-08T14:29:13.756027+00:00", "tool": "fix", "target": "total ignores refunds", "decision": "committed", "reason": "spec v1: total ignores refunds", "actor": "tester", "content_hash": "cf65d2360be11b679f14442bf8b36424045c18cc0c963f631bb85c6540a6be0d", "proposal": null, "prev_hash": "0e8032320c05e8fed25f12dc18ffb57007db3528e44c27f25ff728a48d87e034", "entry_hash": "5d93e91e369bb935c7ad92e8b741c9d244b81460fb1acc2aabaf9e5e23d88f07"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 15, 'tester', 'write_gate', '2027-01-08T14:29:14.297420+00:00', '{"seq": 15, "kind": "write_gate", "at": "2027-01-08T14:29:14.297420+00:00", "tool": "session_push", "target": "refunds", "decision": "committed", "reason": "push 1 run as `refunds` @local", "actor": "tester", "content_hash": "f7b56a20de9dec55ff9205035a95a4c44407593c96405d9ae83d8336c920033a", "proposal": null, "prev_hash": "5d93e91e369bb935c7ad92e8b741c9d244b81460fb1acc2aabaf9e5e23d88f07", "entry_hash": "3fa0ff75c05733a7c40db5de8ef42b6bf2bc3f31f71adbaf981aefa286203fcb"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 16, 'tester', 'write_gate', '2027-01-08T14:29:15.004090+00:00', '{"seq": 16, "kind": "write_gate", "at": "2027-01-08T14:29:15.004090+00:00", "tool": "ship", "target": "9ec8ad65", "decision": "committed", "reason": "discard run 9ec8ad65 (total ignores refunds)", "actor": "tester", "content_hash": "9ab05a0d0ed792a8685d4469645536491f73caa6a8a8e53b2295379ed390ef7b", "proposal": null, "prev_hash": "3fa0ff75c05733a7c40db5de8ef42b6bf2bc3f31f71adbaf981aefa286203fcb", "entry_hash": "bbd89461d431ad4ed9aa63a0495badf233f54fc6aa5e12e2d475710dd66a8825"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 17, 'tester', 'run', '2027-01-08T14:29:15.872029+00:00', '{"seq": 17, "kind": "run", "at": "2027-01-08T14:29:15.872029+00:00", "action": "open", "run": "7bbb96419f7c6c6b86815ff09a244a12", "target": "Discounts", "actor": "tester", "prev_hash": "bbd89461d431ad4ed9aa63a0495badf233f54fc6aa5e12e2d475710dd66a8825", "entry_hash": "7c9a4b0d33f322dd5c7d566658e3f9571524aeb8de112778b49689ba60d8eb4b"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 18, 'tester', 'write_gate', '2027-01-08T14:29:15.872100+00:00', '{"seq": 18, "kind": "write_gate", "at": "2027-01-08T14:29:15.872100+00:00", "tool": "brainstorm", "target": "Discounts", "decision": "committed", "reason": "open a run for: Discounts", "actor": "tester", "content_hash": "223ac4a7eab511e7ce3d74b8bfc8dd7d44601de835360b8130fcb8d1e76d7aa1", "proposal": null, "prev_hash": "7c9a4b0d33f322dd5c7d566658e3f9571524aeb8de112778b49689ba60d8eb4b", "entry_hash": "e469b6773f92b87edad27d3bd603ce5d08e153e64903ddd5176b390d29f8d757"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 19, 'tester', 'write_gate', '2027-01-08T14:29:16.958377+00:00', '{"seq": 19, "kind": "write_gate", "at": "2027-01-08T14:29:16.958377+00:00", "tool": "approach_approve", "target": "7bbb9641", "decision": "committed", "reason": "approve the approach: helper", "actor": "tester", "content_hash": "3bc41be4b77bbdd28d5b00fdfc2f8f2ae46c038141f33630f748c57a6320544d", "proposal": null, "prev_hash": "e469b6773f92b87edad27d3bd603ce5d08e153e64903ddd5176b390d29f8d757", "entry_hash": "63e38e5ee92f770f81dc84464825c1d206d9a99178e5c8b2cba8a574aa24b2a1"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 20, 'tester', 'write_gate', '2027-01-08T14:29:17.066404+00:00', '{"seq": 20, "kind": "write_gate", "at": "2027-01-08T14:29:17.066404+00:00", "tool": "spec_emit", "target": "Percent discount", "decision": "committed", "reason": "spec v1: Percent discount", "actor": "tester", "content_hash": "2005f579c635b39082af44a4e3777e36b5c3185f2c38bfaf11944d6152cbf454", "proposal": null, "prev_hash": "63e38e5ee92f770f81dc84464825c1d206d9a99178e5c8b2cba8a574aa24b2a1", "entry_hash": "2225bad3f633a13304b69d5460f032a1d47fb8d6c8267542f7ccf9fb317a4695"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 21, 'tester', 'test_run', '2027-01-08T14:29:27.844098+00:00', '{"seq": 21, "kind": "test_run", "at": "2027-01-08T14:29:27.844098+00:00", "run": "7bbb96419f7c6c6b86815ff09a244a12", "tree": "4e08b514eb1a39772494b44a9aaf175c929e2b39d48e925e4e2854e48738f2d2", "decision": "recorded", "reason": "3 ran, 1 did not pass", "red": ["tests/test_discount.py::test_discount"], "prev_hash": "2225bad3f633a13304b69d5460f032a1d47fb8d6c8267542f7ccf9fb317a4695", "entry_hash": "37b4a5a962998b577e5257662239358dd4d8a41eeb1f20bef069dc8f567ce919"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 22, 'tester', 'write_approval', '2027-01-08T14:29:31.346131+00:00', '{"seq": 22, "kind": "write_approval", "at": "2027-01-08T14:29:31.346131+00:00", "decision": "proposed", "proposal": "p-d3019965f8b9", "tool": "remember", "target": "(not shared)", "content_hash": "eb2ef76321d7c8a1067a6e490df8759b16570d7901c5696d41aa057dec6cb9ee", "actor": "", "reason": "(not shared)", "prev_hash": "37b4a5a962998b577e5257662239358dd4d8a41eeb1f20bef069dc8f567ce919", "entry_hash": "6f7be165c8cbb20b5cf7eff789b7cf8d67d3a2a4d46c83f3600a794f441a0c3f"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 23, 'tester', 'write_gate', '2027-01-08T14:29:31.641284+00:00', '{"seq": 23, "kind": "write_gate", "at": "2027-01-08T14:29:31.641284+00:00", "tool": "memory_export", "target": "local/memory-export.json", "decision": "committed", "reason": "export 3 items to local/memory-export.json", "actor": "tester", "content_hash": "ecf7b088b049ca68d1aba191278b5aa8263e7e7108eded524a8491f286c6e7a6", "proposal": null, "prev_hash": "6f7be165c8cbb20b5cf7eff789b7cf8d67d3a2a4d46c83f3600a794f441a0c3f", "entry_hash": "420118eb1d5fbb3f89920c0b6dbf966de36a56faecdc1920f4081a6f154143e3"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 24, 'tester', 'write_gate', '2027-01-08T14:29:31.869487+00:00', '{"seq": 24, "kind": "write_gate", "at": "2027-01-08T14:29:31.869487+00:00", "tool": "export_stack", "target": "local/stack.json", "decision": "committed", "reason": "export the manifest and 1 rule to local/stack.json", "actor": "tester", "content_hash": "d6ceefe81ea64de7dae56e24c3f3511b50367fad07488688841601960d3de387", "proposal": null, "prev_hash": "420118eb1d5fbb3f89920c0b6dbf966de36a56faecdc1920f4081a6f154143e3", "entry_hash": "46f1665ceeeda176b9e71f1b917cac06ca7ce4aa1696e51927c352875ef1d2c6"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 25, 'tester', 'graph_degraded', '2027-01-08T14:29:31.912780+00:00', '{"seq": 25, "kind": "graph_degraded", "at": "2027-01-08T14:29:31.912780+00:00", "decision": "accepted", "reason": "no graph reads Ruby", "actor": "agent", "session": "s1", "prev_hash": "46f1665ceeeda176b9e71f1b917cac06ca7ce4aa1696e51927c352875ef1d2c6", "entry_hash": "b3826f892ac392b38aac7ac3fef5bb6f843aa32650992634a38093c5bea92847"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 26, 'tester', 'memory', '2027-01-08T14:29:32.135791+00:00', '{"seq": 26, "kind": "memory", "at": "2027-01-08T14:29:32.135791+00:00", "action": "remember", "target": "(not shared)", "actor": "tester", "count": 1, "items": ["d1a4c28dcab7b426ad33a6f7d0c43718"], "prev_hash": "b3826f892ac392b38aac7ac3fef5bb6f843aa32650992634a38093c5bea92847", "entry_hash": "6f68448bfefaf9058d2e75f9a169ff37b937cf93680b0ce320da3814b7c81cec"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 27, 'tester', 'write_gate', '2027-01-08T14:29:32.135872+00:00', '{"seq": 27, "kind": "write_gate", "at": "2027-01-08T14:29:32.135872+00:00", "tool": "remember", "target": "(not shared)", "decision": "committed", "reason": "(not shared)", "actor": "tester", "content_hash": "1138698464a37c75216b67152f6279ca173e9919584b3468e323a4cf4df205ca", "proposal": null, "prev_hash": "6f68448bfefaf9058d2e75f9a169ff37b937cf93680b0ce320da3814b7c81cec", "entry_hash": "03c9be75075d6cf8531317214be4473f37e49556a3127488563b44c294145973"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 28, 'tester', 'write_gate', '2027-01-08T14:29:40.324876+00:00', '{"seq": 28, "kind": "write_gate", "at": "2027-01-08T14:29:40.324876+00:00", "tool": "config_set", "target": "settings.project.id", "decision": "committed", "reason": "set settings.project.id to p_shop", "actor": "tester", "content_hash": "23826294d79500ee7f8110adaaf9a4ce4b90e984d1e74505f036c37c4de9e110", "proposal": null, "prev_hash": "03c9be75075d6cf8531317214be4473f37e49556a3127488563b44c294145973", "entry_hash": "ec05cb1f7bfe4a7e1710134b41db757da574079c92e955ff2fbee823aadd6778"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 29, 'tester', 'write_gate', '2027-01-08T14:29:40.739449+00:00', '{"seq": 29, "kind": "write_gate", "at": "2027-01-08T14:29:40.739449+00:00", "tool": "team_init", "target": ".mokata/manifest.json", "decision": "begun", "reason": "set up the team''s database", "actor": "tester", "content_hash": "290577823db821470bb4075ba04d95b5ff88e9aeae97809a36979712981b2044", "proposal": null, "prev_hash": "ec05cb1f7bfe4a7e1710134b41db757da574079c92e955ff2fbee823aadd6778", "entry_hash": "ba9c43e86dd030e788a4b0024c8a021c16e27a4b3a23450e088a8e6b8b670f4c"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 30, 'tester', 'write_gate', '2027-01-08T14:29:41.000459+00:00', '{"seq": 30, "kind": "write_gate", "at": "2027-01-08T14:29:41.000459+00:00", "tool": "team_init", "target": ".mokata/manifest.json", "decision": "committed", "reason": "set up the team''s database", "actor": "tester", "content_hash": "290577823db821470bb4075ba04d95b5ff88e9aeae97809a36979712981b2044", "proposal": null, "prev_hash": "ba9c43e86dd030e788a4b0024c8a021c16e27a4b3a23450e088a8e6b8b670f4c", "entry_hash": "43595ea45cf7da38afd0e560cfb92663180e7badf1b12f5689da4c089686e43e"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 31, 'tester', 'write_gate', '2027-01-08T14:29:41.261273+00:00', '{"seq": 31, "kind": "write_gate", "at": "2027-01-08T14:29:41.261273+00:00", "tool": "mode_set", "target": ".mokata/manifest.json", "decision": "committed", "reason": "set the mode to team", "actor": "tester", "content_hash": "56741849024c2ad7a50f4300389c4c3fb2f385491275babf87287f123fd852bb", "proposal": null, "prev_hash": "43595ea45cf7da38afd0e560cfb92663180e7badf1b12f5689da4c089686e43e", "entry_hash": "2eed1fe5749871a9eb5e23fe61f51f98f320ed88ff5469610a23298b507ca272"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 32, 'tester', 'memory', '2027-01-08T14:29:41.537168+00:00', '{"seq": 32, "kind": "memory", "at": "2027-01-08T14:29:41.537168+00:00", "action": "remember", "target": "search", "actor": "tester", "count": 1, "items": ["46ded63e6dfe484ba45e75a7c279518c"], "prev_hash": "2eed1fe5749871a9eb5e23fe61f51f98f320ed88ff5469610a23298b507ca272", "entry_hash": "3540e5ad2f6912aa8a114440d39f81496996e32ad86865986de23e452a2b52c3"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 33, 'tester', 'write_gate', '2027-01-08T14:29:41.537207+00:00', '{"seq": 33, "kind": "write_gate", "at": "2027-01-08T14:29:41.537207+00:00", "tool": "remember", "target": "search", "decision": "committed", "reason": "remember search as 46ded63e", "actor": "tester", "content_hash": "1f2b6b474df503a4588bf7dd98adbb1d430c107205925d986ff661de57d19d2f", "proposal": null, "prev_hash": "3540e5ad2f6912aa8a114440d39f81496996e32ad86865986de23e452a2b52c3", "entry_hash": "8199a6499fa7ec6b3959a0984eaf927d3991d06e1c5b2e5d5ee747b58bcae368"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 34, 'tester', 'sync', '2027-01-08T14:29:41.752891+00:00', '{"seq": 34, "kind": "sync", "at": "2027-01-08T14:29:41.752891+00:00", "actor": "tester", "decision": "sent 1, received 0", "approvals": [32], "already_shared": 0, "prev_hash": "8199a6499fa7ec6b3959a0984eaf927d3991d06e1c5b2e5d5ee747b58bcae368", "entry_hash": "af64653e82c10d0919b37d4d83836771a281e2631b5d89487771ad6bf418a14b"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 35, 'tester', 'write_gate', '2027-01-08T14:29:42.246299+00:00', '{"seq": 35, "kind": "write_gate", "at": "2027-01-08T14:29:42.246299+00:00", "tool": "session_push", "target": "discount", "decision": "begun", "reason": "push 1 run as `discount` @postgres", "actor": "tester", "content_hash": "4c8d901f895cb7c50557f0c06444e7eee5b55b208412617a23b0a404e75a1ba5", "proposal": null, "prev_hash": "af64653e82c10d0919b37d4d83836771a281e2631b5d89487771ad6bf418a14b", "entry_hash": "c88edd9d3d4526487c260cc79a80a59404bc901b6c6f5b89a7e911f72749f435"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 36, 'tester', 'write_gate', '2027-01-08T14:29:42.300128+00:00', '{"seq": 36, "kind": "write_gate", "at": "2027-01-08T14:29:42.300128+00:00", "tool": "session_push", "target": "discount", "decision": "committed", "reason": "push 1 run as `discount` @postgres", "actor": "tester", "content_hash": "4c8d901f895cb7c50557f0c06444e7eee5b55b208412617a23b0a404e75a1ba5", "proposal": null, "prev_hash": "c88edd9d3d4526487c260cc79a80a59404bc901b6c6f5b89a7e911f72749f435", "entry_hash": "d0de8b4664b2a44138cd5c3cdb98e5105b6f879644a982f73ce283dab3216422"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_audit_log VALUES ('p_shop', '9b30d5d65ec9737f', 37, 'tester', 'write_gate', '2027-01-08T14:29:42.389881+00:00', '{"seq": 37, "kind": "write_gate", "at": "2027-01-08T14:29:42.389881+00:00", "tool": "config_set", "target": "settings.audit.shared", "decision": "committed", "reason": "set settings.audit.shared to true", "actor": "tester", "content_hash": "e252a40a1903f0800fe3554c3372de170b265af2387bfda6c8d78092e75889d3", "proposal": null, "prev_hash": "d0de8b4664b2a44138cd5c3cdb98e5105b6f879644a982f73ce283dab3216422", "entry_hash": "c8edae1fbd949180e0f42efab71ff4e08691df52ae07573eec9dd6728eb0f12b"}', 'postgres', '2027-01-08 14:29:42.854945+00');
INSERT INTO public.mokata_events VALUES ('p_shop', NULL, '88f667e90445f5f7c756d31a1bcf5e17', 'tester', 29, '2027-01-08T14:29:40.989292+00:00', '', 'postgres', '2027-01-08 14:29:40.730985+00');
INSERT INTO public.mokata_events VALUES ('p_shop', 1, '0529988c15ce44801b91a0665e9af5b0', 'tester', 32, '2027-01-08T14:29:41.534890+00:00', '46ded63e6dfe484ba45e75a7c279518c', 'postgres', '2027-01-08 14:29:41.68304+00');
INSERT INTO public.mokata_events VALUES ('p_shop', NULL, 'e02258acc9eaf2f2b55400f741d7a906', 'tester', 35, '2027-01-08T14:29:42.268539+00:00', '', 'postgres', '2027-01-08 14:29:42.231768+00');
INSERT INTO public.mokata_memory OVERRIDING SYSTEM VALUE VALUES ('p_shop', '46ded63e6dfe484ba45e75a7c279518c', 1, 1, 'active', 'persistent', 'persistent', '2419329067823cab5b4e5ac5dd18a6ab', '5fed80462ddf9b01df12e70bd51f99a6', NULL, false, '{"subject": "search", "value": "Elastic", "id": "46ded63e6dfe484ba45e75a7c279518c", "provenance": {"source": "manual", "author": "tester", "created_at": "2027-01-08T14:29:41.534890+00:00"}, "scope_level": "project", "valid_from": "2027-01-08T14:29:41.534890+00:00", "approved_by": "tester", "approved_at": "2027-01-08T14:29:41.534890+00:00", "approval_ledger_id": 32}', '''#c39c73e0663e5cc6378c41f1ea3c94d8'' ''elast'':2B ''search'':1A', '2027-01-08 14:29:41.68304+00', 'project:', 'postgres');
INSERT INTO public.mokata_schema_version VALUES (2, 1, '2027-01-08 14:29:40.730985+00');
INSERT INTO public.mokata_session_bundle VALUES ('p_shop', 'discount', '{
  "content_hash": "sha256:874a58429646cf9935f10f5e3f36e11cfd79da07301953a1e378684f50188fe1",
  "cross_repo": false,
  "kind": "mokata-session-bundle",
  "meta": {
    "requirements_only": false
  },
  "origin_repo": "",
  "provenance": {
    "author": "tester",
    "created": "2027-01-08T14:29:42.123486+00:00",
    "source": "shop"
  },
  "repo_fingerprint": "sha256:6a3d2eddf4fc779afdb5b4791237df7e1d233f1e7925db0f65bebf6461d71433",
  "resume": {
    "done": 7,
    "resume_phase": null,
    "run_id": "7bbb96419f7c6c6b86815ff09a244a12",
    "total": 7
  },
  "run_id": "7bbb96419f7c6c6b86815ff09a244a12",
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
    "pipeline_run__7bbb96419f7c6c6b86815ff09a244a12": {
      "passed": [
        "brainstorm",
        "completeness_gate",
        "emit"
      ],
      "run_id": "7bbb96419f7c6c6b86815ff09a244a12"
    },
    "trail__7bbb96419f7c6c6b86815ff09a244a12": {
      "base": "bab8373832d9edf7d65091edc2bf4c0521d526ae",
      "branch": "main",
      "spec_file": ".mokata/specs/percent-discount-21160d.json"
    }
  },
  "transcript": null
}
', 'postgres');
SELECT pg_catalog.setval('public.mokata_memory_seq_seq', 1, true);
ALTER TABLE ONLY public.mokata_audit_log
    ADD CONSTRAINT mokata_audit_log_pkey PRIMARY KEY (project_id, ledger, seq);
ALTER TABLE ONLY public.mokata_events
    ADD CONSTRAINT mokata_events_pkey PRIMARY KEY (project_id, write_id);
ALTER TABLE ONLY public.mokata_events
    ADD CONSTRAINT mokata_events_project_id_revision_key UNIQUE (project_id, revision);
ALTER TABLE ONLY public.mokata_grants
    ADD CONSTRAINT mokata_grants_pkey PRIMARY KEY (project_id);
ALTER TABLE ONLY public.mokata_memory
    ADD CONSTRAINT mokata_memory_pkey PRIMARY KEY (project_id, id);
ALTER TABLE ONLY public.mokata_memory
    ADD CONSTRAINT mokata_one_active_value EXCLUDE USING btree (project_id WITH =, slot WITH =, scope WITH =) WHERE ((status = 'active'::text)) DEFERRABLE INITIALLY DEFERRED;
ALTER TABLE ONLY public.mokata_schema_version
    ADD CONSTRAINT mokata_schema_version_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.mokata_session_bundle
    ADD CONSTRAINT mokata_session_bundle_pkey PRIMARY KEY (project_id, tag);
CREATE INDEX mokata_audit_log_by_time ON public.mokata_audit_log USING btree (project_id, at);
CREATE INDEX mokata_memory_by_revision ON public.mokata_memory USING btree (project_id, revision);
CREATE INDEX mokata_memory_by_words ON public.mokata_memory USING gin (words) WITH (fastupdate=off);
CREATE TRIGGER mokata_check AFTER INSERT ON public.mokata_events REFERENCING NEW TABLE AS inserted FOR EACH STATEMENT EXECUTE FUNCTION public.mokata_check_receipts();
CREATE TRIGGER mokata_stamp BEFORE INSERT ON public.mokata_audit_log FOR EACH ROW EXECUTE FUNCTION public.mokata_stamp_role();
CREATE TRIGGER mokata_stamp BEFORE INSERT ON public.mokata_events FOR EACH ROW EXECUTE FUNCTION public.mokata_stamp_role();
CREATE TRIGGER mokata_stamp BEFORE INSERT OR UPDATE ON public.mokata_memory FOR EACH ROW EXECUTE FUNCTION public.mokata_stamp_item();
CREATE TRIGGER mokata_stamp BEFORE INSERT OR UPDATE ON public.mokata_session_bundle FOR EACH ROW EXECUTE FUNCTION public.mokata_stamp_role();
ALTER TABLE public.mokata_audit_log ENABLE ROW LEVEL SECURITY;
CREATE POLICY mokata_delete ON public.mokata_memory FOR DELETE USING ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, scope) >= 2));
CREATE POLICY mokata_delete ON public.mokata_session_bundle FOR DELETE USING (((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 2) OR ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 1) AND (db_role = SESSION_USER))));
ALTER TABLE public.mokata_events ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.mokata_grants ENABLE ROW LEVEL SECURITY;
CREATE POLICY mokata_insert ON public.mokata_audit_log FOR INSERT WITH CHECK ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 1));
CREATE POLICY mokata_insert ON public.mokata_events FOR INSERT WITH CHECK (true);
CREATE POLICY mokata_insert ON public.mokata_memory FOR INSERT WITH CHECK ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, scope) >= 2));
CREATE POLICY mokata_insert ON public.mokata_session_bundle FOR INSERT WITH CHECK (((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 2) OR ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 1) AND (db_role = SESSION_USER))));
ALTER TABLE public.mokata_memory ENABLE ROW LEVEL SECURITY;
CREATE POLICY mokata_select ON public.mokata_audit_log FOR SELECT USING (((db_role = SESSION_USER) OR ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 1) AND ((NOT COALESCE(((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id) @? '$.*?(@ == 0)'::jsonpath), false)) OR (entry !~ '"(tool|action)": "(remember|apply_proposal|consolidate|memory_import|memory_edit|memory_forget|memory_promote|memory_review)"'::text)))));
CREATE POLICY mokata_select ON public.mokata_events FOR SELECT USING (((db_role = SESSION_USER) OR (public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 1)));
CREATE POLICY mokata_select ON public.mokata_memory FOR SELECT USING ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, scope) >= 1));
CREATE POLICY mokata_select ON public.mokata_session_bundle FOR SELECT USING ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 1));
ALTER TABLE public.mokata_session_bundle ENABLE ROW LEVEL SECURITY;
CREATE POLICY mokata_update ON public.mokata_memory FOR UPDATE USING ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, scope) >= 2));
CREATE POLICY mokata_update ON public.mokata_session_bundle FOR UPDATE USING (((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 2) OR ((public.mokata_get_rank((( SELECT public.mokata_get_ranks() AS mokata_get_ranks) -> project_id), project_id, 'project:'::text) >= 1) AND (db_role = SESSION_USER))));
