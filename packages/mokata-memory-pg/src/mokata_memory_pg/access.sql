-- Schema v2: row-level security and attribution. Every statement is idempotent.
--
-- A rank is 0 (no access), 1 (viewer), 2 (editor), 3 (approver) or 4 (promotion-approver).
-- A scope is 'level:id'. It is derived here from the item, so a client cannot misstate it.
-- Callers are identified by session_user, which SET ROLE does not change.
-- The caller sets search_path to the tables' schema, with pg_temp last.

CREATE TABLE IF NOT EXISTS mokata_grants (
    project_id text PRIMARY KEY,
    -- {scope key: {lower-case name: rank}}
    grants jsonb NOT NULL,
    db_role text NOT NULL,
    previous_grants jsonb[] NOT NULL DEFAULT '{}',
    updated_at timestamptz NOT NULL DEFAULT now()
);
-- With no policy, only the functions below reach it, even after GRANT ... ON ALL TABLES.
ALTER TABLE mokata_grants ENABLE ROW LEVEL SECURITY;

-- Identity

CREATE OR REPLACE FUNCTION mokata_get_role_names() RETURNS text[] LANGUAGE sql STABLE
RETURN ARRAY(
    SELECT lower(rolname::text COLLATE "default") FROM pg_roles
    WHERE pg_has_role(session_user, oid, 'MEMBER')
);

CREATE OR REPLACE FUNCTION mokata_is_exempt() RETURNS boolean LANGUAGE sql STABLE
RETURN (SELECT rolbypassrls FROM pg_roles WHERE rolname = session_user) OR (
    SELECT pg_has_role(session_user, relowner, 'MEMBER') FROM pg_class
    WHERE oid = 'mokata_memory'::regclass
);

-- Every role may execute a SECURITY DEFINER function, so each checks the table privilege itself.
CREATE OR REPLACE FUNCTION mokata_has_privilege(privilege text) RETURNS boolean LANGUAGE sql STABLE
RETURN has_table_privilege(
    coalesce(nullif(current_setting('role'), 'none'), session_user)::name,
    'mokata_memory'::regclass, privilege
);

CREATE OR REPLACE FUNCTION mokata_require_privilege(privilege text) RETURNS void
LANGUAGE plpgsql STABLE SET search_path FROM CURRENT AS $$
BEGIN
    IF NOT mokata_has_privilege(privilege) THEN
        RAISE insufficient_privilege USING MESSAGE = format('%s on mokata_memory', privilege);
    END IF;
END $$;

-- Ranks

-- {scope key: the highest rank of any of the names}
CREATE OR REPLACE FUNCTION mokata_resolve_ranks(grants jsonb, names text[]) RETURNS jsonb
LANGUAGE sql IMMUTABLE
RETURN (
    SELECT jsonb_object_agg(key, (
        SELECT coalesce(max((value ->> name)::integer), 0) FROM unnest(names || '*'::text) AS name
    ))
    FROM jsonb_each(grants)
);

-- {project_id: the caller's ranks}. Policies call it in a subquery, so once per statement.
CREATE OR REPLACE FUNCTION mokata_get_ranks() RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    names text[] := mokata_get_role_names();
BEGIN
    RETURN (
        SELECT jsonb_strip_nulls(jsonb_object_agg(project_id, mokata_resolve_ranks(grants, names)))
        FROM mokata_grants WHERE NOT (SELECT mokata_is_exempt())
    );
END $$;

-- A scope that no key matches is open. The scope '' is a tombstone that never had content.
CREATE OR REPLACE FUNCTION mokata_get_rank(ranks jsonb, project text, scope text) RETURNS integer
LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN ranks IS NULL OR scope = '' THEN 4
    WHEN scope = 'invalid' THEN 0
    ELSE coalesce(greatest(
        (ranks -> '*')::integer,
        (ranks -> split_part(scope, ':', 1))::integer,
        (ranks -> (split_part(scope, ':', 1) || ':*'))::integer,
        (ranks -> CASE scope WHEN 'project:' THEN scope || project ELSE scope END)::integer
    ), 4)
END;

-- Grants

CREATE OR REPLACE FUNCTION mokata_get_grants(project text) RETURNS jsonb
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN (SELECT grants FROM mokata_grants WHERE project_id = project);
END $$;

-- Each name's rank in each scope, before and after. Keys overlap, so they cannot be compared singly.
CREATE OR REPLACE FUNCTION mokata_compare_grants(project text, old_grants jsonb, new_grants jsonb)
RETURNS TABLE (scope text, old_rank integer, new_rank integer) LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    WITH entries AS (
        SELECT * FROM jsonb_each(old_grants) UNION ALL SELECT * FROM jsonb_each(new_grants)
    ), scopes (scope) AS (
        -- 'level:*' stands for every id that no key names.
        SELECT unnest('{category:*,project:*,team:*,global:*}'::text[])
        UNION SELECT key FROM entries WHERE key ~ '^(category|project|team|global):'
    ), names (name) AS (
        SELECT '*' UNION SELECT jsonb_object_keys(value) FROM entries
    )
    SELECT scope,
        mokata_get_rank(mokata_resolve_ranks(old_grants, ARRAY[name]), project, scope),
        mokata_get_rank(mokata_resolve_ranks(new_grants, ARRAY[name]), project, scope)
    FROM scopes, names;
END;

CREATE OR REPLACE FUNCTION mokata_is_new_restriction(project text, new_grants jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM mokata_compare_grants(project, mokata_get_grants(project), new_grants)
        WHERE new_rank > old_rank
    ) AND NOT EXISTS (
        SELECT FROM mokata_grants WHERE project_id = project AND new_grants = ANY(previous_grants)
    );
END $$;

-- The caller must be an editor of the project and of each scope whose ranks change. In such a scope
-- nobody may outrank the caller's current rank, before or after.
CREATE OR REPLACE FUNCTION mokata_can_set_grants(project text, new_grants jsonb) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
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

CREATE OR REPLACE FUNCTION mokata_set_grants(project text, new_grants jsonb) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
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

-- Memory

CREATE OR REPLACE FUNCTION mokata_parse_scope(doc text) RETURNS text
LANGUAGE plpgsql IMMUTABLE SET search_path FROM CURRENT AS $$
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

-- db_role is NULL in rows from schema v1, whose writer is unknown.
ALTER TABLE mokata_memory ADD IF NOT EXISTS scope text, ADD IF NOT EXISTS db_role text;
ALTER TABLE mokata_session_bundle ADD IF NOT EXISTS db_role text;
ALTER TABLE mokata_memory DROP CONSTRAINT mokata_one_active_value;
UPDATE mokata_memory SET scope = mokata_parse_scope(doc) WHERE scope IS NULL;
ALTER TABLE mokata_memory
    ALTER scope SET NOT NULL,
    -- Without the scope, a row in an open scope could occupy or probe a slot in a closed one.
    ADD CONSTRAINT mokata_one_active_value EXCLUDE (project_id WITH =, slot WITH =, scope WITH =)
        WHERE (status = 'active') DEFERRABLE INITIALLY DEFERRED;

CREATE OR REPLACE FUNCTION mokata_stamp_item() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    -- A tombstone keeps the scope of its item. A row keeps its project, and so its grants.
    NEW.scope := coalesce(nullif(mokata_parse_scope(NEW.doc), ''), OLD.scope, '');
    NEW.project_id := coalesce(OLD.project_id, NEW.project_id);
    NEW.db_role := session_user;
    NEW.updated_at := now();
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER mokata_stamp BEFORE INSERT OR UPDATE ON mokata_memory
    FOR EACH ROW EXECUTE FUNCTION mokata_stamp_item();

-- `@@` is not LEAKPROOF, so under a policy the planner cannot use the GIN index. This function reads
-- as the owner and applies the read policy itself. A project's own lexeme narrows the index scan,
-- and `OFFSET 0` keeps the planner from scanning the project's rows instead.
CREATE OR REPLACE FUNCTION mokata_match_words(project text, query tsquery) RETURNS TABLE (
    project_id text, id text, seq bigint, status text, mtype text, kind text, topic text,
    expires_at text, standing boolean, rank real
) LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT
SET plan_cache_mode = force_custom_plan SET enable_seqscan = off AS $$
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

-- A clone deletes its copy of these items.
CREATE OR REPLACE FUNCTION mokata_list_hidden_ids(project text, since bigint) RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
DECLARE
    ranks jsonb := mokata_get_ranks() -> project;
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN QUERY SELECT id FROM mokata_memory
    WHERE ranks IS NOT NULL AND project_id = project AND revision > since
        AND mokata_get_rank(ranks, project, scope) < 1;
END $$;

-- Receipts, audit log and bundles

-- A role that cannot read a project's receipts still syncs the scopes that are open to it.
CREATE OR REPLACE FUNCTION mokata_get_latest_write(project text)
RETURNS TABLE (revision bigint, write_id text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN QUERY SELECT event.revision, event.write_id FROM mokata_events AS event
    WHERE project_id = project AND event.revision IS NOT NULL ORDER BY 1 DESC LIMIT 1;
END $$;

CREATE OR REPLACE FUNCTION mokata_find_writes(project text, write_ids text[]) RETURNS SETOF text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path FROM CURRENT AS $$
BEGIN
    PERFORM mokata_require_privilege('SELECT');
    RETURN QUERY SELECT write_id FROM mokata_events
    WHERE project_id = project AND write_id = ANY(write_ids);
END $$;

CREATE OR REPLACE FUNCTION mokata_check_receipts() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path FROM CURRENT AS $$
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
CREATE OR REPLACE TRIGGER mokata_check AFTER INSERT ON mokata_events
    REFERENCING NEW TABLE AS inserted EXECUTE FUNCTION mokata_check_receipts();

CREATE OR REPLACE FUNCTION mokata_stamp_role() RETURNS trigger
LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    NEW.db_role := session_user;
    IF TG_TABLE_NAME <> 'mokata_session_bundle' THEN
        NEW.received_at := now();
    END IF;
    RETURN NEW;
END $$;
CREATE OR REPLACE TRIGGER mokata_stamp BEFORE INSERT ON mokata_events
    FOR EACH ROW EXECUTE FUNCTION mokata_stamp_role();
CREATE OR REPLACE TRIGGER mokata_stamp BEFORE INSERT ON mokata_audit_log
    FOR EACH ROW EXECUTE FUNCTION mokata_stamp_role();
CREATE OR REPLACE TRIGGER mokata_stamp BEFORE INSERT OR UPDATE ON mokata_session_bundle
    FOR EACH ROW EXECUTE FUNCTION mokata_stamp_role();

-- A database may revoke EXECUTE by default, and members' existing privileges must suffice.
GRANT EXECUTE ON FUNCTION
    mokata_get_role_names, mokata_is_exempt, mokata_get_ranks, mokata_get_rank, mokata_get_grants,
    mokata_can_set_grants, mokata_set_grants, mokata_parse_scope, mokata_match_words,
    mokata_list_hidden_ids, mokata_get_latest_write, mokata_find_writes, mokata_is_new_restriction
TO PUBLIC;
