-- Comes last. The installer's ALTER DEFAULT PRIVILEGES must not open our tables: they hold every role's text,
-- and a trigger that somebody put on one would run as their owner.
SET LOCAL search_path = pg_catalog, pg_temp;

DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT format('REVOKE %s FROM %s', granted,
                               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM (SELECT 'ALL ON ' || oid::regclass, relowner, relacl FROM pg_class
              WHERE relnamespace = 'feature_ext'::regnamespace AND relkind <> 'v'
              UNION ALL
              SELECT 'CREATE ON SCHEMA feature_ext', nspowner, nspacl FROM pg_namespace
              WHERE nspname = 'feature_ext') AS object (granted, owner, acl),
             aclexplode(acl)
        WHERE grantee <> owner
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

GRANT SELECT ON feature_ext.tracked_tables TO PUBLIC;
