-- OpenMLDB's spellings, and the valid PostgreSQL that looks like them.
SET feature_ext.dialect = on;
\pset format unaligned
CREATE TEMP TABLE t (a int, b int, mod int, yes bool, no bool);
INSERT INTO t VALUES (7, 2, 4, true, false);

SELECT a, b, FROM t;
SELECT 1L AS l, pg_typeof(1l), 0.5f AS f, pg_typeof(1e3F), -2L * 3 AS product;
SELECT 1.5L;
SELECT count_where(*, a > 1), count_where(*, a > 7) FROM t;
SELECT bigint('12') + 1 AS sum, pg_typeof(smallint(a)), double(a) / 2 AS half, string(a) || 'x' AS text, int32(2.6),
       timestamp('2020-01-02')::date AS day, 1::float(10) AS precise, 'abc'::varchar(2) AS cut
FROM t;

-- A subquery with no alias answers to its table's name.
SELECT t.a FROM (SELECT * FROM (SELECT a FROM t)) WHERE t.a = 7;
SELECT t.a FROM (SELECT a FROM t), (SELECT a FROM t);
SELECT t.a FROM (SELECT a + 1 AS a FROM t), t;

SELECT a DIV b AS quotient, a MOD b AS rest, 1 + a DIV b * 2 AS bound, 7.5 DIV 2 AS whole, mod MOD 3 AS named, mod(a, b), a div
FROM t;
SELECT div.a, FROM t div (a) JOIN t mod ON div.a MOD 5 = mod.b;
SELECT yes XOR no AS one, yes XOR yes AS both, yes XOR NULL AS unknown, yes OR yes XOR yes AS looser,
       (yes OR yes) XOR yes AS grouped, yes XOR yes AND no AS tighter, yes XOR yes XOR yes AS chained
FROM t;
SELECT a XOR b FROM t;
SELECT !yes AS negated, ! a = 2 AS loose, yes && no AS both, a > 1 && b < 3 && a <> b AS compared, yes && !no AS mixed,
       ARRAY[1] && ARRAY[1, 2] AS overlap, ARRAY[1] && '{2}' = false AS apart
FROM t;
SELECT no = no && no FROM t;

SET feature_ext.dialect = openmldb;
SELECT a DIV b AS quotient, a / b AS fraction, pg_typeof(float(a)), db.x.a FROM t x;
SELECT sum(t.a) OVER w FROM (SELECT a, b FROM t)
WINDOW w AS (UNION (SELECT 1 AS a, 2 AS b) PARTITION BY t.b ORDER BY t.a ROWS 1 PRECEDING);
