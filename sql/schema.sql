\echo Use "CREATE EXTENSION feature_ext" to load this file. \quit

-- What people call inside a query goes into the installation schema; all else goes here.
CREATE SCHEMA feature_ext;
COMMENT ON SCHEMA feature_ext IS 'types and support functions of feature_ext';
GRANT USAGE ON SCHEMA feature_ext TO PUBLIC;

