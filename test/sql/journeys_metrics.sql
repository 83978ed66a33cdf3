-- Calculated metrics, totals that are no sums, the metrics of sessions, and expressions.
CREATE SCHEMA metrics;
SET search_path = metrics, feature_ext;
SET datestyle = ISO;
\set VERBOSITY terse
\pset null -
\pset tuples_only on
\pset format unaligned

CREATE TABLE log (person text, ts timestamp, device text, "Item.name" text, price int, j jsonb);
INSERT INTO log VALUES
    ('a', '2024-05-01 09:00', 'phone', 'lamp', 10, '{"tax": 1}'), ('a', '2024-05-01 09:05', 'phone', 'lamp', 15, NULL),
    ('a', '2024-05-01 09:05:30.5', 'laptop', 'rug', NULL, NULL), ('a', '2024-05-02 09:00', 'phone', 'desk', NULL, NULL),
    ('b', '2024-05-01 23:50', 'tv', 'lamp', -3, '{"tax": 2}'), ('b', '2024-05-02 00:10', 'tv', NULL, NULL, NULL);
SELECT create_connection('c'), add_event_dataset('c', 'log', 'person', 'ts'), create_dataview('v', 'c'),
       add_dimension('v', 'device'), add_metric('v', 'revenue', 'price'),
       add_metric('v', 'Orders', 'price', behavior => 'instances'),
       add_metric('v', 'mean', 'price', behavior => 'average'), add_metric('v', 'low', 'price', behavior => 'minimum'),
       add_metric('v', 'high', 'price', behavior => 'maximum'),
       add_metric('v', 'items', 'Item.name', behavior => 'distinct'),
       add_calculated_metric('v', 'rate', '"Orders" / sessions'),
       add_calculated_metric('v', 'per_order', 'revenue / "Orders"'),
       add_calculated_metric('v', 'mixed', '-(high - low) * 0.5 + 100 * rate / items -- a comment') \gset

-- Each row's formulas come from its own totals. NULL ranks last.
SELECT * FROM freeform_table('v', NULL, 'device', '{per_order,rate,mixed,mean,low,high,items}')
    AS t (device text, a float8, b float8, c float8, d float8, low int, high int, items int);
SELECT * FROM freeform_table('v', NULL, '{device,daterangeday}', '{per_order,events}', top => '{1,0}', metricSort => 'asc')
    AS t (device text, day date, per_order float8, events int);
SELECT * FROM freeform_table('v', NULL, '{}', '{items,rate,low}') AS t (items int, rate numeric(4, 2), low int);
SELECT * FROM freeform_table('v', '{2020-01-01,2020-01-01}', '{}', '{items,rate,low}') AS t (items int, rate int, low int);
-- A gap has the totals of no events, for each value of the other dimensions.
SELECT * FROM freeform_table('v', '{2024-04-30,NULL}', '{daterangeday,person_id}', '{revenue,rate,items}', fill_gaps => true)
    AS t (day date, person text, revenue int, rate float8, items int);
SELECT * FROM freeform_table('v', '{2020-01-31,2020-02-01}', 'daterangemonth', 'events', fill_gaps => true) AS t (month date, n int);
SELECT count(*), sum(n) FROM freeform_table('v', NULL, 'daterangehour', 'events', fill_gaps => true) AS t (hour timestamp, n int);
SELECT * FROM freeform_table('v', NULL, 'device', 'events', fill_gaps => true) AS t (device text, n int);
SELECT * FROM freeform_table('v', '{2000-01-01,NULL}', 'daterangeminute', 'events', fill_gaps => true) AS t (at timestamp, n int);
-- Only sums are columns.
SELECT array_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'v'::regclass AND attnum > 16;
SELECT id, settings FROM get_metrics('v') WHERE id = 'rate';

-- Time and bounces are of whole sessions, whatever the range.
SELECT * FROM freeform_table('v', NULL, 'device', '{time_spent,bounces}') AS t (device text, seconds float8, bounces int);
SELECT day, t.* FROM unnest('{2024-05-01,2024-05-02}'::date[]) AS day,
     freeform_table('v', ARRAY[day, day], '{}', '{time_spent,bounces}') AS t (seconds float8, bounces int);
SELECT * FROM filter_events('v', filter_rule(metric => 'bounces', verb => 'exists'));
SELECT add_metric('v', 'bounces', 'price');
SELECT *, (SELECT count(*) FROM get_metrics('v') WHERE id = 'bounces') FROM freeform_table('v', NULL, '{}', 'bounces') AS t (n int);

-- Expressions.
CREATE FUNCTION shout(text) RETURNS text IMMUTABLE RETURN upper($1);
SELECT add_dimension('v', 'label', expression => $$metrics.shout(Device) || ' device ' || "Item.name" -- a comment$$),
       add_dimension('v', 'is_cheap', expression => 'price BETWEEN 0 AND 10'),
       add_metric('v', 'gross', expression => 'price + (j . tax)::int') \gset
SELECT label, is_cheap, gross FROM v ORDER BY "timestamp";
SELECT * FROM freeform_table('v', NULL, 'is_cheap', 'gross') AS t (is_cheap boolean, gross int);
DROP FUNCTION shout;

-- Mistakes.
SELECT add_calculated_metric('v', 'z', 'orders / sessions');
SELECT add_calculated_metric('v', 'z', 'z + 1');
SELECT add_calculated_metric('v', 'z', 'device * 2');
SELECT add_calculated_metric('v', 'z', 'abs(revenue)');
SELECT add_calculated_metric('v', 'z', 'revenue /');
SELECT add_calculated_metric('v', 'z', 'revenue FROM log');
SELECT add_calculated_metric('v', 'z', '1 + 1');
SELECT add_calculated_metric('v', 'z', NULL);
SELECT count(add_calculated_metric('v', 'z' || n, replace('m + m + m + m', 'm', coalesce('z' || nullif(n - 1, 0), 'events'))))
FROM generate_series(1, 20) AS n;
SELECT * FROM freeform_table('v', NULL, '{}', 'z20') AS t (n numeric);
SELECT drop_component('v', 'rate');
SELECT * FROM filter_events('v', filter_rule(metric => 'rate', verb => 'gt', object => 0));
SELECT alter_dataview('v', new_session_metrics => 'time_spent');
SELECT add_metric('v', 'z', 'device', behavior => 'average');
SELECT add_metric('v', 'z', 'price', behavior => 'maximum', attribution => 'linear');
SELECT add_dimension('v', 'z', 'device', expression => '1');
SELECT add_dimension('v', 'z', expression => 'nowhere + 1');
SELECT add_dimension('v', 'z', expression => 'device + 1');
SELECT add_dimension('v', 'z', expression => 'shout(device)');
SELECT add_dimension('v', 'z', expression => '1), (2');
SELECT add_dimension('v', 'z', expression => '(SELECT max(price) FROM metrics.log)');
SELECT add_dimension('v', 'z', expression => 'sum(price)');
SELECT add_dimension('v', 'z', expression => 'random()');
SELECT add_dimension('v', 'z', expression => 'ARRAY[price]');
SELECT add_dimension('v', 'z', expression => 'j/**/.tax');

-- No constant depends on the reader's settings.
SELECT add_dimension('v', 'z', expression => $$date '08/05/2024'$$);
SELECT add_dimension('v', 'z', expression => $$timestamptz '2024-05-08'$$);
SELECT add_dimension('v', 'z', expression => $$interval '-1 2:00'$$);
SELECT add_dimension('v', 'z', expression => $$date 'today'$$);
SELECT add_dimension('v', 'z', expression => $$date '2024-05-08' - date 'May 1, 2024'$$) \gset
SET datestyle = 'SQL, DMY';
SELECT DISTINCT z FROM v;
SET datestyle = 'ISO, MDY';
SELECT drop_component('v', 'z') \gset

-- Nor may a conversion depend on the reader's settings.
SELECT add_dimension('v', 'z', expression => '"timestamp"::date');
SELECT add_dimension('v', 'z', expression => $$CASE WHEN "timestamp" > date '2024-05-01' THEN 1 END$$);
SELECT add_dimension('v', 'z', expression => $$concat('on ', date '2024-05-01')$$);
SELECT add_dimension('v', 'z', expression => 'device::date');
SELECT add_dimension('v', 'z', expression => 'current_date');
SELECT add_dimension('v', 'z', expression => $$to_char("timestamp" AT TIME ZONE 'Asia/Tokyo', 'YYYY') || (now() > "timestamp")$$) \gset
SELECT DISTINCT z FROM v;
SELECT drop_component('v', 'z') \gset

-- A distinct count is of values, not of the ways in which they print.
CREATE TABLE spellings (who text, ts timestamp, n numeric, f float8, span interval, doc jsonb);
INSERT INTO spellings VALUES ('a', '2024-01-01', 10, 0, '1 day', '{"x": 1.50}'), ('a', '2024-01-02', 10.0, '-0', '24 hours', '{"x": 1.5}'),
    ('b', '2024-01-02', 100, 1.5e100, '1 mon -29 days', '{"x": "1.50"}'), ('b', '2024-01-03', 0.00, 1.5e10, '-1 hour', '{}');
SELECT create_connection('printed'), add_event_dataset('printed', 'spellings', 'who', 'ts'), create_dataview('equal', 'printed') \gset
SELECT count(add_metric('equal', 'd_' || left(field, 1), field, behavior => 'distinct')::text) FROM unnest('{n,f,span,doc.x}'::text[]) AS field;
SELECT * FROM freeform_table('equal', NULL, '{}', '{d_n,d_f,d_s,d_d}') AS t (n int, f int, span int, x int)
UNION ALL SELECT count(DISTINCT n), count(DISTINCT f), count(DISTINCT span), count(DISTINCT doc -> 'x') FROM spellings;

-- An expression follows its functions' names, and blocks their drop even if it gives no column.
CREATE FUNCTION "first ("(text) RETURNS text IMMUTABLE RETURN left($1, 1);
SELECT add_metric('v', 'z', behavior => 'distinct',
                  expression => $$metrics."first ("(metrics . "first (" (device)) || 'metrics."first ("('$$) \gset
ALTER FUNCTION "first (" RENAME TO initial;
SELECT * FROM freeform_table('v', NULL, '{}', 'z') AS t (z int);
SELECT refresh_connection('c') \gset
SELECT settings ->> 'expression' FROM get_metrics('v') WHERE id = 'z';
DROP FUNCTION initial;
SELECT drop_component('v', 'z') \gset
DROP FUNCTION initial;

-- A function in an expression runs as the reader, as it would in any view.
CREATE ROLE regress_metrics_reader;
GRANT USAGE ON SCHEMA metrics TO regress_metrics_reader;
GRANT SELECT ON log TO regress_metrics_reader;
REVOKE EXECUTE ON FUNCTION shout FROM PUBLIC;
SET ROLE regress_metrics_reader;
SELECT * FROM freeform_table('v', NULL, 'label', 'events') AS t (label text, events int);
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA metrics CASCADE;
DROP ROLE regress_metrics_reader;
