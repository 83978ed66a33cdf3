-- More kinds of relation for sqlsmith to read and write.
CREATE TABLE tracked AS SELECT id, who, ts, t, x, b FROM events;
ALTER TABLE tracked ADD PRIMARY KEY (id);
CREATE TABLE parted (LIKE events) PARTITION BY LIST (b);
CREATE TABLE parted_true PARTITION OF parted FOR VALUES IN (true);
CREATE TABLE parted_other PARTITION OF parted DEFAULT;
INSERT INTO parted TABLE events;
CREATE INDEX ON parted (who, ts);
SELECT track('tracked'), track('parted'), execute($$
    CREATE VIEW recent AS
    SELECT id, who, ts, sum(x) OVER w AS x, count_cate(id, t) OVER w AS t, lag(f) OVER w AS f FROM events
    WINDOW w AS (UNION ends PARTITION BY who ORDER BY ts ROWS_RANGE 2h PRECEDING EXCLUDE CURRENT_TIME);
    CREATE VIEW ticks AS
    SELECT who, tz, count(*) OVER (w ROWS SINCE (b)) AS big, last_non_null(t) OVER w AS t FROM events
    WINDOW w AS (PARTITION BY who ORDER BY tz) EMIT EVENTS, HOURLY;
    CREATE VIEW sessions AS
    SELECT who, ts, b, (sess_timeout(ts, 3000) OVER w).depth AS id, row_number() OVER w AS big FROM parted
    WINDOW w AS (PARTITION BY who ORDER BY ts);
    CREATE VIEW joined AS
    SELECT e.id, e.who, o.ts, o.t FROM events AS e LAST JOIN tracked AS o ORDER BY o.ts ON o.who = e.who AND o.ts < e.ts;
    CREATE VIEW earlier AS SELECT * FROM snapshot_as_of(NULL::tracked, 'HEAD')$$);
SELECT create_connection('c'), add_event_dataset('c', 'tracked', 'who', 'ts'), create_dataview('v', 'c'),
       add_dimension('v', 't'), add_metric('v', 'x');
ANALYZE tracked, parted;

-- Read in place of the catalog. It has our functions and few others, each with plain types, and it passes window
-- functions off as aggregates, since sqlsmith writes OVER only after those.
CREATE SCHEMA smith;
CREATE TABLE smith.pg_proc (oid serial, proname name, pronamespace oid, prorettype oid, proargtypes oid[],
                            prokind "char", proretset boolean DEFAULT false);
DO $$
DECLARE
    call record;
    result regtype;
BEGIN
    FOR call IN
        SELECT DISTINCT proname, pronamespace, prokind, ARRAY(
            SELECT CASE WHEN declared::text LIKE 'any%array' AND declared::text <> 'anynonarray' THEN 'int[]'
                        WHEN declared::text LIKE '%any%' THEN chosen ELSE declared END
            FROM unnest(proargtypes::regtype[]) AS declared) AS types
        FROM (SELECT *, row_number() OVER (PARTITION BY proname ORDER BY oid) AS overload FROM pg_proc) AS p,
             unnest('{int, int8, numeric, float8, text, timestamp, pair}'::regtype[]) AS chosen
        WHERE (pronamespace IN ('public'::regnamespace, 'feature_ext'::regnamespace) OR prokind = 'w'
               OR proname IN ('sum', 'max', 'count', 'array_agg', 'string_agg', 'bool_or'))
          AND overload <= 6 AND prokind <> 'p' AND provolatile <> 'v' AND NOT proretset
          AND NOT 'internal'::regtype = ANY (proargtypes)
        ORDER BY 1, 2, 3, 4
    LOOP
        BEGIN
            -- With a row, so that a call which refuses these types is left out.
            EXECUTE format('SELECT pg_typeof(%s.%I(%s) %s) FROM events WHERE id = 1', call.pronamespace::regnamespace,
                           call.proname, (SELECT string_agg('NULL::' || type, ', ') FROM unnest(call.types) AS type),
                           CASE WHEN call.prokind <> 'f' THEN 'OVER ()' END) INTO result;
            INSERT INTO smith.pg_proc (proname, pronamespace, prorettype, proargtypes, prokind)
            VALUES (call.proname, call.pronamespace, result, call.types, translate(call.prokind, 'w', 'a'));
        EXCEPTION WHEN syntax_error_or_access_rule_violation OR data_exception OR feature_not_supported THEN
        END;
    END LOOP;
END $$;

CREATE FUNCTION smith.feature_window_in(statement text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || statement INTO plan;
    RETURN nullif(plan LIKE '%FeatureWindow%', false);
END $$;
