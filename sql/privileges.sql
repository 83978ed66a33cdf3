-- Comes last. The installer's ALTER DEFAULT PRIVILEGES must not open our tables: they hold every role's text,
-- and a trigger that somebody put on one would run as their owner.

DO $$
DECLARE
    command text;
BEGIN
    FOR command IN
        SELECT DISTINCT format('REVOKE %s ON %s FROM %s', privilege_type, name,
                               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
        FROM (SELECT oid::regclass::text, relowner, relacl, CASE relkind WHEN 'v' THEN 'SELECT' END FROM pg_class
              WHERE relnamespace = 'feature_ext'::regnamespace
              UNION ALL
              SELECT 'SCHEMA feature_ext', nspowner, nspacl, 'USAGE' FROM pg_namespace
              WHERE nspname = 'feature_ext') AS object (name, owner, acl, kept),
             aclexplode(acl)
        WHERE grantee <> owner AND privilege_type IS DISTINCT FROM kept
    LOOP
        EXECUTE command;
    END LOOP;
END
$$;

GRANT SELECT ON feature_ext.tracked_tables TO PUBLIC;
