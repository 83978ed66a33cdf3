-- Customer journey analytics. Connections and data views are views that hold their own definitions, so there are
-- no tables.

-- Definitions.

CREATE FUNCTION feature_ext.create_connection(name text, or_replace boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_create_connection' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.create_connection IS 'makes an empty connection, which is a view of that name';

CREATE FUNCTION feature_ext.add_event_dataset(
    connection text, dataset regclass, person_id text, ts text, tiebreak text = NULL, ts_unit text = NULL,
    device_id text = NULL, or_replace boolean = false, name text = NULL, fields jsonb = NULL)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_add_event_dataset' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.add_event_dataset IS 'adds a table of events to a connection';

CREATE FUNCTION feature_ext.add_lookup_dataset(
    connection text, dataset regclass, key text, matching_key text, or_replace boolean = false, name text = NULL,
    fields jsonb = NULL)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_add_lookup_dataset' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.add_lookup_dataset IS 'adds a table in which the values of a field are looked up';

CREATE FUNCTION feature_ext.remove_dataset(connection text, dataset regclass, if_exists boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_remove_dataset' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.remove_dataset IS 'takes a table of events or a lookup out of a connection';

CREATE FUNCTION feature_ext.refresh_connection(name text)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_refresh_connection' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.refresh_connection IS 'takes in the columns that a connection''s tables have gained';

CREATE FUNCTION feature_ext.drop_connection(name text, if_exists boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_drop_connection' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.drop_connection IS 'removes a connection that has no data views';

CREATE FUNCTION feature_ext.create_dataview(
    dataviewId text, connection text, name text = NULL, session_timeout feature_ext.duration = '30 minutes',
    time_zone text = 'UTC', calendar text = 'gregorian', first_month int = 1, first_weekday text = 'sunday',
    or_replace boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_create_dataview' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.create_dataview IS 'makes a data view of a connection, which is a view of that name';

CREATE FUNCTION feature_ext.import_dataview(
    dataviewId text, connection text, definition jsonb, or_replace boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_import_dataview' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.import_dataview IS 'makes a whole data view, as export_definitions wrote it';

CREATE FUNCTION feature_ext.alter_dataview(
    dataviewId text, name text = NULL, session_timeout feature_ext.duration = NULL, time_zone text = NULL,
    calendar text = NULL, first_month int = NULL, first_weekday text = NULL,
    new_session_metrics feature_ext.list = NULL, segmentId feature_ext.list = NULL, security text = NULL)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_alter_dataview' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.alter_dataview IS 'replaces those settings of a data view that are given';

CREATE FUNCTION feature_ext.drop_dataview(dataviewId text, if_exists boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_drop_dataview' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.drop_dataview IS 'removes a data view, with its components and filters';

CREATE FUNCTION feature_ext.add_dimension(
    dataviewId text, id text, field text = NULL, name text = NULL, substr jsonb = NULL, lowercase boolean = false,
    include jsonb = NULL, buckets numeric[] = NULL, no_value text = NULL, no_value_mode text = 'show',
    allocation text = NULL, expiration text = 'session', expression text = NULL, or_replace boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_add_dimension' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.add_dimension IS 'adds a dimension to a data view';

CREATE FUNCTION feature_ext.add_metric(
    dataviewId text, id text, field text = NULL, name text = NULL, behavior text = NULL, include jsonb = NULL,
    dedup_scope text = NULL, dedup_id text = NULL, dedup_keep text = 'first', attribution text = NULL,
    lookback text = 'session', half_life feature_ext.duration = '7 days', weights numeric[] = NULL,
    expression text = NULL, or_replace boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_add_metric' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.add_metric IS 'adds a metric to a data view';

CREATE FUNCTION feature_ext.add_calculated_metric(
    dataviewId text, id text, formula text, name text = NULL, or_replace boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_add_calculated_metric' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.add_calculated_metric IS 'adds a metric that is arithmetic over the totals of others';

CREATE FUNCTION feature_ext.drop_component(dataviewId text, id text, if_exists boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_drop_component' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.drop_component IS 'removes a dimension or a metric';

CREATE FUNCTION feature_ext.get_dataviews()
    RETURNS TABLE (id text, name text, connection text, settings jsonb)
    AS 'MODULE_PATHNAME', 'feature_ext_get_dataviews' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.get_dataviews IS 'the data views that the current user may read';

CREATE FUNCTION feature_ext.get_dimensions(dataviewId text)
    RETURNS TABLE (id text, name text, type text, builtin boolean, settings jsonb)
    AS 'MODULE_PATHNAME', 'feature_ext_get_dimensions' LANGUAGE c STABLE ROWS 30;
COMMENT ON FUNCTION feature_ext.get_dimensions IS 'the dimensions of a data view';

CREATE FUNCTION feature_ext.get_metrics(dataviewId text)
    RETURNS TABLE (id text, name text, type text, builtin boolean, settings jsonb)
    AS 'MODULE_PATHNAME', 'feature_ext_get_metrics' LANGUAGE c STABLE ROWS 30;
COMMENT ON FUNCTION feature_ext.get_metrics IS 'the metrics of a data view';

-- Filters.

CREATE FUNCTION feature_ext.filter_rule(
    dimension text = NULL, metric text = NULL, verb text = NULL, object anycompatible = NULL::text,
    description text = NULL, is_distinct boolean = false, attribution text = 'repeating',
    attribution_context text = 'visitors', case_sensitive boolean = NULL)
    RETURNS jsonb AS 'MODULE_PATHNAME', 'feature_ext_filter_rule' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.filter_rule IS 'a test of one dimension or metric';

CREATE FUNCTION feature_ext.filter_where(condition text)
    RETURNS jsonb AS 'MODULE_PATHNAME', 'feature_ext_filter_where' LANGUAGE c STABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.filter_where IS 'a test of one event, written as an SQL condition on components';

CREATE FUNCTION feature_ext.filter_con(
    context text = 'hits', conjunction text = 'and', rules jsonb[] = NULL, exclude boolean = false)
    RETURNS jsonb AS 'MODULE_PATHNAME', 'feature_ext_filter_con' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.filter_con IS 'a container, which judges rules on each event, session or person';

CREATE FUNCTION feature_ext.filter_then("limit" text = 'within', count int = 1, unit text = 'year')
    RETURNS jsonb AS 'MODULE_PATHNAME', 'feature_ext_filter_then' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.filter_then IS 'a limit on the distance between two steps of a sequence';

CREATE FUNCTION feature_ext.filter_seq(
    context text = 'visits', rules jsonb[] = NULL, sequence text = 'in_order', exclude boolean = false,
    exclude_checkpoint int[] = NULL)
    RETURNS jsonb AS 'MODULE_PATHNAME', 'feature_ext_filter_seq' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.filter_seq IS 'a container of steps that must follow each other, or a logic group';

CREATE FUNCTION feature_ext.filter_build(
    dataviewId text, name text = NULL, description text = NULL, containers jsonb[] = NULL, rules jsonb[] = NULL,
    sequences jsonb[] = NULL, context text = 'hits', conjunction text = 'and', sequence text = 'in_order',
    sequence_context text = 'hits', exclude boolean = false, create_filter boolean = false, or_replace boolean = false)
    RETURNS jsonb AS 'MODULE_PATHNAME', 'feature_ext_filter_build' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.filter_build IS 'checks a whole filter against a data view, and may save it there';

CREATE FUNCTION feature_ext.alter_filter(
    dataviewId text, segmentId text, definition jsonb = NULL, name text = NULL, description text = NULL)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_alter_filter' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.alter_filter IS 'replaces those parts of a saved filter that are given';

CREATE FUNCTION feature_ext.drop_filter(dataviewId text, segmentId text, if_exists boolean = false)
    RETURNS void AS 'MODULE_PATHNAME', 'feature_ext_drop_filter' LANGUAGE c;
COMMENT ON FUNCTION feature_ext.drop_filter IS 'removes a saved filter';

CREATE FUNCTION feature_ext.get_filters(dataviewId text = NULL)
    RETURNS TABLE (id text, name text, description text, dataview text, definition jsonb)
    AS 'MODULE_PATHNAME', 'feature_ext_get_filters' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.get_filters IS 'the saved filters of one data view, or of all';

-- Reports. Each runs a query of its own, which may be parallel.

CREATE FUNCTION feature_ext.freeform_table(
    dataviewId text, date_range feature_ext.list = NULL, dimensions feature_ext.list = '{daterangeday}',
    metrics feature_ext.list = '{visits,visitors}', top feature_ext.list = '{0}', page int = 0,
    segmentId anycompatible = NULL::text, metricSort text = 'desc', include_unspecified boolean = NULL,
    search feature_ext.list = NULL, fill_gaps boolean = false)
    RETURNS SETOF record AS 'MODULE_PATHNAME', 'feature_ext_freeform_table' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.freeform_table IS 'metrics, broken down by dimensions';

CREATE FUNCTION feature_ext.filter_events(dataviewId text, segmentId anycompatible, date_range feature_ext.list = NULL)
    RETURNS TABLE (person_id text, event_number bigint)
    AS 'MODULE_PATHNAME', 'feature_ext_filter_events' LANGUAGE c STABLE ROWS 100000;
COMMENT ON FUNCTION feature_ext.filter_events IS 'the events that pass a filter';

CREATE FUNCTION feature_ext.funnel(
    dataviewId text, steps jsonb[], context text = 'visitors', within feature_ext.duration = NULL, same text = NULL,
    breakdown text = NULL, segmentId anycompatible = NULL::text, date_range feature_ext.list = NULL,
    step_within feature_ext.list = NULL, exclude_checkpoint feature_ext.list = NULL, strict_order boolean = false)
    RETURNS TABLE (breakdown text, step int, reached bigint, of_first float8, of_previous float8, median_wait interval)
    AS 'MODULE_PATHNAME', 'feature_ext_funnel' LANGUAGE c STABLE ROWS 10;
COMMENT ON FUNCTION feature_ext.funnel IS 'how many people or sessions reach each step';

CREATE FUNCTION feature_ext.funnel_people(
    dataviewId text, steps jsonb[], context text = 'visitors', within feature_ext.duration = NULL, same text = NULL,
    breakdown text = NULL, segmentId anycompatible = NULL::text, date_range feature_ext.list = NULL,
    step_within feature_ext.list = NULL, exclude_checkpoint feature_ext.list = NULL, strict_order boolean = false)
    RETURNS TABLE (breakdown text, person_id text, step int, entered_at timestamptz, reached_at timestamptz)
    AS 'MODULE_PATHNAME', 'feature_ext_funnel_people' LANGUAGE c STABLE ROWS 10000;
COMMENT ON FUNCTION feature_ext.funnel_people IS 'how far each person or session gets in a funnel';

CREATE FUNCTION feature_ext.retention(
    dataviewId text, first_event jsonb = NULL, return_event jsonb = NULL, period text = 'week', periods int = 8,
    segmentId anycompatible = NULL::text, date_range feature_ext.list = NULL, breakdown text = NULL,
    on_or_after boolean = false)
    RETURNS TABLE (cohort timestamp, period int, people bigint, share float8, complete boolean, breakdown text)
    AS 'MODULE_PATHNAME', 'feature_ext_retention' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.retention IS 'how many people of each cohort return in each later period';

CREATE FUNCTION feature_ext.paths(
    dataviewId text, dimension text, start_at text = NULL, end_at text = NULL, steps int = 5, context text = 'visits',
    collapse_repeats boolean = false, top int = 0, segmentId anycompatible = NULL::text,
    date_range feature_ext.list = NULL)
    RETURNS TABLE (path text[], occurrences bigint, share float8)
    AS 'MODULE_PATHNAME', 'feature_ext_paths' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.paths IS 'the commonest sequences of a dimension''s values';

-- What those queries and the views are made of.

CREATE TYPE feature_ext.report_cell AS (depth int, labels text[], amounts numeric[]);
COMMENT ON TYPE feature_ext.report_cell IS 'a part of a total of a journey report';

CREATE FUNCTION feature_ext.defined_as(definition jsonb, rests_on "any")
    RETURNS boolean AS 'MODULE_PATHNAME', 'feature_ext_defined_as' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.defined_as IS 'true; holds the definition of a connection or a data view in its view';

CREATE FUNCTION feature_ext.lookup_key_support(internal)
    RETURNS internal AS 'MODULE_PATHNAME', 'feature_ext_lookup_key_support' LANGUAGE c IMMUTABLE STRICT;
COMMENT ON FUNCTION feature_ext.lookup_key_support IS 'checks is_lookup_key when a query is planned';

CREATE FUNCTION feature_ext.is_lookup_key(key "any")
    RETURNS boolean AS 'MODULE_PATHNAME', 'feature_ext_is_lookup_key' LANGUAGE c IMMUTABLE PARALLEL SAFE
    SUPPORT feature_ext.lookup_key_support;
COMMENT ON FUNCTION feature_ext.is_lookup_key IS 'true; an error if the column has no unique index';

CREATE FUNCTION feature_ext.instant(utc timestamp)
    RETURNS timestamptz
    AS 'MODULE_PATHNAME', 'feature_ext_instant_of_timestamp' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.instant(timestamp) IS 'reads a timestamp as UTC';

CREATE FUNCTION feature_ext.instant(epoch bigint, microseconds_per_unit int)
    RETURNS timestamptz AS 'MODULE_PATHNAME', 'feature_ext_instant_of_epoch' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.instant(bigint, int) IS 'reads a number of units since 1970';

CREATE FUNCTION feature_ext.instant_from_text(text)
    RETURNS timestamptz AS 'MODULE_PATHNAME', 'feature_ext_instant_from_text' LANGUAGE c STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.instant_from_text IS 'reads a time, which is in UTC unless it names a zone';

CREATE FUNCTION feature_ext.period_starts(calendar jsonb, dimension text, first timestamp, last timestamp)
    RETURNS SETOF text AS 'MODULE_PATHNAME', 'feature_ext_period_starts' LANGUAGE c STABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION feature_ext.period_starts IS 'the values of a date dimension from one local time to another';

CREATE FUNCTION feature_ext.count_distinct_labels_add(internal, text[]) RETURNS internal
    AS 'MODULE_PATHNAME', 'feature_ext_count_distinct_labels_add' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.count_distinct_labels_add IS 'aggregate transition function';
CREATE FUNCTION feature_ext.count_distinct_labels_final(internal) RETURNS bigint
    AS 'MODULE_PATHNAME', 'feature_ext_count_distinct_labels_final' LANGUAGE c IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.count_distinct_labels_final IS 'aggregate final function';
CREATE AGGREGATE feature_ext.count_distinct_labels(text[]) (
    STYPE = internal, SFUNC = feature_ext.count_distinct_labels_add, FINALFUNC = feature_ext.count_distinct_labels_final,
    PARALLEL = SAFE);
COMMENT ON AGGREGATE feature_ext.count_distinct_labels(text[]) IS 'number of distinct texts in all the arrays';

CREATE FUNCTION feature_ext.journey(result anyelement, plan jsonb, VARIADIC inputs "any")
    RETURNS anyelement AS 'MODULE_PATHNAME', 'feature_ext_journey' LANGUAGE c WINDOW STABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION feature_ext.journey IS 'computes a column or a report from each person''s events';

-- What the planner rewrites them with.

CREATE FUNCTION feature_ext.event_value(result anyelement, plan jsonb, VARIADIC inputs "any")
    RETURNS anyelement AS 'MODULE_PATHNAME', 'feature_ext_event_value' LANGUAGE c STABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION feature_ext.event_value IS 'computes a column of a data view from one event';

CREATE FUNCTION feature_ext.utc_time(instant timestamptz, microseconds_later bigint)
    RETURNS timestamp AS 'MODULE_PATHNAME', 'feature_ext_utc_time' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.utc_time IS 'the time in UTC, or an infinity if that is out of range';

CREATE FUNCTION feature_ext.epoch_ceiling(utc timestamp, microseconds_per_unit int)
    RETURNS bigint AS 'MODULE_PATHNAME', 'feature_ext_epoch_ceiling' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.epoch_ceiling IS 'the number of units since 1970, rounded up';

CREATE FUNCTION feature_ext.bigint_printed_as(text)
    RETURNS bigint AS 'MODULE_PATHNAME', 'feature_ext_bigint_printed_as' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.bigint_printed_as IS 'the bigint whose text is exactly this, or NULL';

CREATE FUNCTION feature_ext.uuid_printed_as(text)
    RETURNS uuid AS 'MODULE_PATHNAME', 'feature_ext_uuid_printed_as' LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION feature_ext.uuid_printed_as IS 'the uuid whose text is exactly this, or NULL';

-- The reports as version 0.1.0 declared them. Views that were made then still call these.

CREATE FUNCTION feature_ext.freeform_table_v1(
    dataviewId text, date_range date[] = NULL, dimensions text[] = '{daterangeday}',
    metrics text[] = '{visits,visitors}', top int[] = '{0}', page int = 0, segmentId anycompatible = NULL::text,
    metricSort text = 'desc', include_unspecified boolean = NULL, search text[] = NULL)
    RETURNS SETOF record AS 'MODULE_PATHNAME', 'feature_ext_freeform_table' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.freeform_table_v1 IS 'freeform_table, with the arguments of version 0.1.0';

CREATE FUNCTION feature_ext.filter_events_v1(dataviewId text, segmentId anycompatible, date_range date[] = NULL)
    RETURNS TABLE (person_id text, event_number bigint)
    AS 'MODULE_PATHNAME', 'feature_ext_filter_events' LANGUAGE c STABLE ROWS 100000;
COMMENT ON FUNCTION feature_ext.filter_events_v1 IS 'filter_events, with the arguments of version 0.1.0';

CREATE FUNCTION feature_ext.funnel_v1(
    dataviewId text, steps jsonb[], context text = 'visitors', within interval = NULL, same text = NULL,
    breakdown text = NULL, segmentId anycompatible = NULL::text, date_range date[] = NULL)
    RETURNS TABLE (breakdown text, step int, reached bigint, of_first float8, of_previous float8, median_wait interval)
    AS 'MODULE_PATHNAME', 'feature_ext_funnel' LANGUAGE c STABLE ROWS 10;
COMMENT ON FUNCTION feature_ext.funnel_v1 IS 'funnel, with the arguments of version 0.1.0';

CREATE FUNCTION feature_ext.retention_v1(
    dataviewId text, first_event jsonb, return_event jsonb, period text = 'week', periods int = 8,
    segmentId anycompatible = NULL::text, date_range date[] = NULL)
    RETURNS TABLE (cohort timestamp, period int, people bigint, share float8)
    AS 'MODULE_PATHNAME', 'feature_ext_retention' LANGUAGE c STABLE;
COMMENT ON FUNCTION feature_ext.retention_v1 IS 'retention, with the arguments of version 0.1.0';
