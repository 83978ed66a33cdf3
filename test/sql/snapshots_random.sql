-- Random transactions on a partitioned table. Every read must agree with copies taken after each of them.
CREATE SCHEMA random_writes;
SET search_path = random_writes, public;
SET seed = 0.25;
SET jit = off;
CREATE SEQUENCE versions;
CREATE TABLE t (k int, version bigint DEFAULT nextval('versions')) PARTITION BY RANGE (k);
CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
CREATE TABLE high PARTITION OF t DEFAULT;
CREATE TABLE copies (generation int, k int, version bigint);
SELECT feature_ext.track('t');

CREATE PROCEDURE write(depth int) LANGUAGE plpgsql AS $$
DECLARE
    draw float8 := random();
    some_k int := floor(random() * 20);
BEGIN
    IF draw < 0.3 THEN
        INSERT INTO t SELECT floor(random() * 20) FROM generate_series(1, 4);
    ELSIF draw < 0.5 THEN
        UPDATE t SET k = (k + some_k) % 20, version = DEFAULT WHERE k % 4 = some_k % 4;
    ELSIF draw < 0.65 THEN
        DELETE FROM t WHERE k % 5 = some_k % 5;
    ELSIF draw < 0.72 THEN
        EXECUTE 'TRUNCATE ' || (ARRAY['t', 'low', 'high'])[1 + some_k % 3];
    ELSIF depth < 3 THEN
        BEGIN
            CALL write(depth + 1);
            CALL write(depth + 1);
            PERFORM 1 / (some_k % 2);
        EXCEPTION WHEN division_by_zero THEN
        END;
    END IF;
END $$;

DO $$
BEGIN
    FOR generation IN 1..30 LOOP
        CALL write(0);
        CALL write(0);
        INSERT INTO t VALUES (generation % 20);
        CALL write(0);
        INSERT INTO copies SELECT generation, k, version FROM t;
        COMMIT;
    END LOOP;
END $$;

CREATE VIEW pairs AS
SELECT a.snapshot_generation AS older, b.snapshot_generation AS newer, b.output_record_count,
       ARRAY(SELECT (k, version) FROM snapshot_as_of(NULL::t, b.snapshot_id) ORDER BY 1)
           = ARRAY(SELECT (k, version) FROM copies WHERE generation = b.snapshot_generation ORDER BY 1) AS as_of,
       ARRAY(SELECT version FROM snapshot_between(NULL::t, a.snapshot_id, b.snapshot_id) ORDER BY 1) AS written,
       ARRAY(SELECT version FROM copies WHERE generation = b.snapshot_generation EXCEPT
             SELECT version FROM copies WHERE generation = a.snapshot_generation ORDER BY 1) AS gained,
       ARRAY(SELECT version FROM feature_ext.removed_between(NULL::t, a.snapshot_id, b.snapshot_id) ORDER BY 1)
           = ARRAY(SELECT version FROM copies WHERE generation = a.snapshot_generation EXCEPT
                   SELECT version FROM copies WHERE generation = b.snapshot_generation ORDER BY 1) AS removed
FROM history_meta('t') AS a JOIN history_meta('t') AS b ON a.snapshot_id <= b.snapshot_id;

CREATE VIEW verdict AS
SELECT count(*) AS pairs, every(as_of) AS as_of, every(written = gained) AS written, every(removed) AS removed,
       every(output_record_count = cardinality(gained)) FILTER (WHERE newer = older + 1) AS counts
FROM pairs;
TABLE verdict;

-- Again through the indexes, after half of the snapshots have expired.
UPDATE feature_ext.snapshots SET committed_at = '2000-01-01' WHERE relation = 't'::regclass AND generation < 15;
SELECT feature_ext.expire_snapshots('t', '1 year');
SET enable_seqscan = off;
TABLE verdict;

SET client_min_messages = warning;
DROP SCHEMA random_writes CASCADE;
