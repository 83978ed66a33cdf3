\echo Use "CREATE EXTENSION feature_ext" to load this file. \quit

-- For the whole script. Or else a closer match for a function or an operator, which somebody has put into the
-- installation schema, would run as the installer, or as whoever reads one of our views.
SET LOCAL search_path = pg_catalog, pg_temp;

-- What people call inside a query goes into the installation schema; all else goes here.
CREATE SCHEMA feature_ext;
COMMENT ON SCHEMA feature_ext IS 'types and support functions of feature_ext';
GRANT USAGE ON SCHEMA feature_ext TO PUBLIC;

-- Privileges alone would not keep members of pg_write_all_data out of the extension's tables.
CREATE FUNCTION feature_ext.refuse_other_writers() RETURNS trigger
    AS 'MODULE_PATHNAME', 'feature_ext_refuse_other_writers' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.refuse_other_writers() IS 'statement trigger that lets only the table''s owner write';
