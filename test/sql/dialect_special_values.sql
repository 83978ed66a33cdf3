-- NaN, NULL fields, special letters and decimals, where PostgreSQL's own answer differs from the other systems'.
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set VERBOSITY terse
CREATE TABLE floats (id int, x float8, r real);
INSERT INTO floats VALUES (1, 1, 1), (2, 'NaN', 'NaN'), (3, NULL, NULL), (4, '-Infinity', '-Infinity'), (5, 2, 2), (6, 'NaN', 'NaN');
CREATE TABLE prices (id int, a numeric(5, 1), b numeric(6, 3));
INSERT INTO prices VALUES (1, 1.5, 2.125);

-- NaN sorts after NULL and before all numbers.
SET feature_ext.dialect = bigquery;
SELECT ARRAY_AGG(id ORDER BY x, id), ARRAY_AGG(id ORDER BY r DESC, id), ARRAY_AGG(DISTINCT x ORDER BY x) FROM floats;
SELECT x, COUNT(*) FROM floats GROUP BY x ORDER BY x;
SELECT DISTINCT r FROM floats ORDER BY r DESC;
SELECT x FROM floats UNION DISTINCT SELECT 0 ORDER BY x LIMIT 3;
CREATE VIEW ranked AS
SELECT id, RANK() OVER (ORDER BY x) AS place, COUNT(*) OVER (ORDER BY x RANGE 1 PRECEDING) AS near,
       COUNT(*) OVER (ORDER BY r DESC RANGE BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING) AS rest,
       MIN(x) OVER (ORDER BY id ROWS 1 PRECEDING) AS low, LEAST(x, 0) AS capped
FROM floats;
SELECT * FROM ranked ORDER BY id;
SELECT MIN(x), MIN(r), MAX(x), MIN(IF(IS_NAN(x), NULL, x)), MIN(IF(false, x, NULL)), MIN(ABS(id - 1.0)) FROM floats;
SELECT LEAST(1, x, 0), LEAST(r, r), LEAST(x, NULL), GREATEST(1, x) FROM floats WHERE id = 2;

-- It equals nothing.
SELECT id, x IN (x, 2), x NOT IN (r), x IN (r, NULL), x IN (1, 2.0), x IN UNNEST([1, 2]) FROM floats WHERE id < 4 ORDER BY id;
SELECT COUNT(*) FROM floats a JOIN floats b USING (x);
SELECT COUNT(*) FROM floats a FULL JOIN floats b USING (r, id);
CREATE VIEW joined AS SELECT x FROM floats a JOIN floats b USING (x);
SELECT feature_ext.translate('SELECT x FROM floats a JOIN floats b USING (x)');
SELECT feature_ext.translate('SELECT id FROM floats a JOIN floats b USING (id)') LIKE '%USING%';
SELECT s = s FROM (SELECT STRUCT(x) AS s FROM floats WHERE id = 2);
-- These fail only if they meet a NaN.
SELECT COUNT(*) FROM floats WHERE NOT IS_NAN(x) AND x IN (SELECT r FROM floats);
SELECT x IN UNNEST([x]), (id, x) = (id, x), NULLIF(x, r), CASE x WHEN r THEN 1 END FROM floats WHERE id = 1;
SELECT MIN_BY(id, x), APPROX_QUANTILES(x, 1) FROM floats WHERE NOT IS_NAN(x);
SELECT COUNT(*) FROM floats WHERE x IN (SELECT r FROM floats);
SELECT COUNT(*) FROM floats WHERE (id, x) IN (SELECT id, x FROM floats);
SELECT x NOT IN UNNEST([x]) FROM floats;
SELECT (id, x) = (id, x) FROM floats;
SELECT NULLIF(x, r) FROM floats;
SELECT CASE x WHEN r THEN 1 END FROM floats;
SELECT MIN_BY(id, x) FROM floats;
SELECT PERCENTILE_CONT(x, 0.5) OVER () FROM floats;

-- A NULL field equals no other.
CREATE TABLE pairs AS SELECT id, STRUCT(1 AS a, IF(id = 1, 'x', NULL) AS b) AS s FROM floats WHERE id < 3;
CREATE VIEW sought AS
SELECT id, s IN (s) AS listed, s NOT IN (s, s) AS unlisted, s IN UNNEST([s]) AS held, s NOT IN UNNEST([s]) AS lacking,
       s NOT IN (SELECT s FROM pairs) AS missing, (id, s) = (id, s) AS paired
FROM pairs;
SELECT * FROM sought ORDER BY id;
SELECT id FROM pairs WHERE s IN (SELECT s FROM pairs);
SELECT a.id, b.id FROM pairs a LEFT JOIN pairs b USING (s) ORDER BY 1;
SELECT feature_ext.translate('SELECT (SELECT COUNT(*) FROM pairs a JOIN pairs b USING (s))');
SELECT id FROM pairs WHERE (id, s) IN (SELECT id, s FROM pairs);

-- The views read back the same, and PostgreSQL's own meanings stay.
SET feature_ext.dialect = on;
\set ECHO none
SELECT 'CREATE VIEW ' || name || '_again AS ' || pg_get_viewdef(name::regclass) FROM unnest('{ranked, sought}'::text[]) name \gexec
\set ECHO all
SELECT count(*) FROM (TABLE ranked EXCEPT TABLE ranked_again) AS lost;
SELECT count(*) FROM (TABLE sought EXCEPT TABLE sought_again) AS lost;
SELECT array_agg(id ORDER BY x, id), min(x), count(*) FILTER (WHERE x IN (SELECT r FROM floats)), pg_typeof(1.5) FROM floats;
SELECT bool_and(amvalidate(oid)) FROM pg_opclass WHERE opcname LIKE 'nan\_first%';

-- A change of case may give several letters, or depend on the place in the word.
SET feature_ext.dialect = bigquery;
SELECT UPPER('Straße ﬁn é'), LOWER('İ') = 'i' || CHR(775), LOWER('ΟΔΟΣ ΣΑΣ. Σ ΑΣ.Α'), UPPER(NULL), LOWER(''), CONTAINS_SUBSTR('Straße', 'SS');
SELECT UPPER('ᾳ');
SET feature_ext.dialect = adobe;
SELECT upper('ß'), ucase('ǰ') = concat('J', E'\u030c'), lcase('ΟΔΟΣ'), length(lower('İİ')), initcap('ΟΔΟΣ ΣΑΣ'), upper(true);
SELECT initcap('ßa STRAßE ﬁn aﬁ ß'), initcap('ǰ') = concat('J', E'\u030c');
SELECT initcap('a ǆa');
SELECT initcap('ᾳ');

-- A pattern that was written for PostgreSQL's to_char would give minutes for the month.
SELECT to_char(timestamp '2024-05-05 13:07', 'yyyy-mm-dd');
SELECT to_char(timestamp '2024-05-05 13:07', pattern) FROM (SELECT 'dd/mm' AS pattern OFFSET 0);
SELECT to_char(t, 'yyyy-MM-dd'), to_char(t, 'dd HH:mm'), to_char(t, 'mm:ss'), date_format(t, 'yyyy-mm')
FROM (SELECT timestamp '2024-05-05 13:07' AS t);

-- The keys of a map that the statement makes keep their type.
SELECT key + 1, value FROM (SELECT explode(map(10, 'a', 9, 'b'))) ORDER BY key;

-- That type holds the keys and the values of every branch.
SELECT k + 1, v FROM (SELECT map(1, 'a') m UNION ALL SELECT map(5000000000, 'b') UNION ALL SELECT NULL) t LATERAL VIEW explode(m) x AS k, v ORDER BY 1;
SELECT explode(CASE WHEN id = 2 THEN map(1, 1) WHEN id = 3 THEN map() ELSE map(2.5, 0.5) END) FROM prices;
SELECT k, m[k] FROM (VALUES (map(1, 1)), (map(2.5, 5000000000))) t(m) LATERAL VIEW explode(m) x AS k, v ORDER BY k;
SELECT key, pg_typeof(key) FROM (SELECT explode(map(1, 'a', '01', 'b'))) ORDER BY key;
SELECT map('a', 1, 'b', '01')['b'];

-- The decimals in a column of UNION have one scale.
SELECT string(v), v / 3 FROM (SELECT a AS v FROM prices UNION ALL SELECT b FROM prices UNION ALL SELECT id FROM prices UNION ALL SELECT NULL) t ORDER BY v;
WITH u AS (SELECT a FROM prices UNION SELECT 0.25), w AS (SELECT * FROM u) SELECT concat(a, '') FROM w GROUP BY a ORDER BY a;
CREATE TABLE united AS SELECT id, a AS Price FROM prices UNION ALL SELECT id, b FROM prices ORDER BY id;
CREATE VIEW united_view AS WITH u AS (SELECT a FROM prices UNION SELECT b FROM prices) SELECT a FROM u GROUP BY a;
SELECT string(price), price / 3 FROM united ORDER BY price;
SELECT string(a) FROM united_view ORDER BY a;
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
WHERE attrelid IN ('united'::regclass, 'united_view'::regclass) AND attnum > 0 ORDER BY attrelid, attnum;
SELECT feature_ext.translate('SELECT 1.5 a UNION ALL SELECT b FROM prices');
SELECT feature_ext.create_feature_view('united_features', 'SELECT v FROM (SELECT 1.5 v FROM prices UNION ALL SELECT b FROM prices) t');
SELECT v FROM united_features ORDER BY v;
SELECT feature_ext.drop_feature_view('united_features');
SELECT feature_ext.create_derived_dataset('united_set', 'SELECT 1.5 v UNION ALL SELECT b FROM prices') > 0;
SELECT v FROM united_set ORDER BY v;
-- Release 0.1.0 gave such a column no precision.
ALTER TABLE united_set ALTER COLUMN v TYPE pg_catalog.numeric;
UPDATE prices SET b = 2.25;
SELECT status FROM feature_ext.refresh_derived_dataset('united_set');
SELECT v FROM united_set ORDER BY v;
DROP TABLE united_set;

-- A column of type numeric has no fraction in Spark, and nine decimals in BigQuery.
CREATE TABLE amounts (a numeric);
CREATE TABLE amounts (a numeric(4, 2), b pg_catalog.numeric, c decimal);
ALTER TABLE amounts ADD COLUMN d numeric;
SET feature_ext.dialect = bigquery;
ALTER TABLE amounts ADD COLUMN d NUMERIC, ADD COLUMN e BIGNUMERIC;
INSERT INTO amounts VALUES (1, 1, 1, 0.1234567891, 2);
SELECT d, a / 3, 2 / c, SAFE_DIVIDE(a, 3), e / 3, e / 4 FROM amounts;
SELECT (a + c) / 3, (d - 1) / 7, (d + d) * d, -a * 1.5 / 7, (a + e) / 7, (a + CAST(1 AS BIGNUMERIC)) / 3 FROM amounts;
SELECT SUM(a) / 3, MAX(a) / COUNT(*) / 3, AVG(a + 1) FROM amounts;
SELECT total / 3, most / 3, running / 3 FROM (SELECT SUM(a) AS total, MAX(a + c) AS most, SUM(SUM(a)) OVER () AS running FROM amounts);

-- A result is a NUMERIC only if no operand is a BIGNUMERIC.
SELECT BIGNUMERIC '0.00001' * BIGNUMERIC '0.00001', CAST(0.00001 AS BIGNUMERIC) * CAST('0.00001' AS BIGNUMERIC),
       BIGNUMERIC '1e20' * BIGNUMERIC '1e15', (BIGNUMERIC '1' + 1) / 3, BIGNUMERIC '1e-20' * BIGNUMERIC '1e-20';
SELECT d * BIGNUMERIC '0.1', d / e, SAFE_DIVIDE(a, e + 1), SAFE_DIVIDE(1, a + 2), COALESCE(a, e) / 3, CAST(-a AS BIGNUMERIC) / 3 FROM amounts;
ALTER TABLE amounts ADD COLUMN f BIGNUMERIC(20, 6) DEFAULT 0.0000011;
SELECT f, f * f FROM amounts;

-- Such a result has all of NUMERIC's digits, whatever the operands declare.
CREATE TABLE totals AS SELECT SUM(a) AS s, MAX(a) * 2 AS p, MIN(a) AS m FROM amounts;
INSERT INTO totals VALUES (0.125, 0.125, 0.125);
SELECT * FROM totals ORDER BY s;
WITH RECURSIVE r AS (SELECT SUM(a) x FROM amounts UNION ALL SELECT x * 1.5 FROM r WHERE x < 2) SELECT * FROM r;
SELECT MAX(a) / 3, MIN(a) / 3, ANY_VALUE(a) / 3 FROM amounts;
SELECT MAX(a) OVER () / 3, LAG(a, 1, 1) OVER (ORDER BY a) / 3, GREATEST(a, a) / 3, LEAST(a, 1.5, 2) / 3, ABS(a) / 3, ROUND(a) / 3,
       ROUND(a, 1) / 3, FLOOR(a) / 3, MOD(a, 2) / 3, SAFE_CAST('1' AS NUMERIC) / 3 FROM amounts;
SELECT COALESCE(a, 0) / 3, IFNULL(a, 0.5) / 3, IF(a > 0, a, c) / 3, CASE WHEN a > 0 THEN a END / 3, NULLIF(a, 0) / 3 FROM amounts;
SELECT x / 3 FROM (SELECT -a AS x FROM amounts UNION ALL SELECT c FROM amounts UNION ALL SELECT 2) ORDER BY 1;
SELECT NULLIF(a, 0), COALESCE(a, a) FROM amounts;
\set QUIET off
CREATE TEMP FUNCTION third(x NUMERIC) AS (x / 3);
\set QUIET on
SELECT third(1), third(a) FROM amounts;

-- The elements of an array of NUMERIC are NUMERIC. NULLIF has the greater type of its two arguments.
SELECT ARRAY_AGG(a)[OFFSET(0)] / 3, ARRAY_AGG(e)[OFFSET(0)] / 3 FROM amounts;
SELECT [a, d][OFFSET(0)] / 3, [a, e][OFFSET(0)] / 3, NULLIF(a, d) / 3, NULLIF(a, e) / 3 FROM amounts;
SELECT x / 3 FROM (SELECT ARRAY_AGG(a) AS list FROM amounts), UNNEST(list) AS x;

-- OpenMLDB has doubles, and no decimals.
SET feature_ext.dialect = openmldb;
SELECT 0.1 + 0.2 = 0.3, 1.0 / 3, pg_typeof(-1.5), 5.5 % 2, round(1.256, 2), pg_typeof(12345678901), int32(2.9);
SELECT avg(id), pg_typeof(avg(id)), pg_typeof(stddev(id)) FROM floats WHERE id IN (1, 2, 4);

RESET feature_ext.dialect;
DROP VIEW united_view, ranked, ranked_again, sought, sought_again;
SELECT pg_typeof(s) AS pair FROM pairs LIMIT 1 \gset
DROP TABLE floats, prices, pairs, united, amounts, totals;
DROP TYPE :pair;
