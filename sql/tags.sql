-- Template tags, such as {{ms "5m"}}, in derived datasets and templates.

CREATE TABLE feature_ext.stored_properties (name text PRIMARY KEY, value text NOT NULL);
COMMENT ON TABLE feature_ext.stored_properties IS 'the values of the variables in template tags';
SELECT pg_catalog.pg_extension_config_dump('feature_ext.stored_properties', '');
CREATE TRIGGER guard BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON feature_ext.stored_properties
    EXECUTE FUNCTION feature_ext.refuse_other_writers();

CREATE FUNCTION feature_ext.set_property(trackingId text = NULL, clientId text = NULL, vertical text = NULL,
                                         namespace text = NULL) RETURNS void
    AS 'MODULE_PATHNAME', 'feature_ext_set_property' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.set_property IS 'sets those variables of template tags that are given';

CREATE FUNCTION feature_ext.render_template(query text) RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_render_template' LANGUAGE c STRICT;
COMMENT ON FUNCTION feature_ext.render_template IS 'the text with its template tags expanded';

CREATE FUNCTION feature_ext.ms(duration text) RETURNS double precision
    AS 'MODULE_PATHNAME', 'feature_ext_ms' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.ms IS 'the milliseconds in a duration such as 1h 30m';

CREATE FUNCTION feature_ext.rows_as_json(VARIADIC "any") RETURNS text
    AS 'MODULE_PATHNAME', 'feature_ext_rows_as_json' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.rows_as_json IS 'a JSON array of objects, from each key and the array of its values';
