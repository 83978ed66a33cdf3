-- Text that PostgreSQL accepts too has the named system's meaning, or is refused.
SET feature_ext.dialect = adobe;
SET DateStyle = ISO;
SET TimeZone = UTC;
\pset format unaligned
\pset tuples_only on
\pset null NULL
\set VERBOSITY terse
CREATE SCHEMA same_text;
SET search_path = same_text, public;
CREATE TABLE t (id int, d double, m jsonb);
INSERT INTO t VALUES (1, 1, map('n', 10, 's', 'b')), (2, 2.5, map('n', 9, 's', 'a')), (3, NULL, map('s', NULL));

SELECT trim('x', 'xax'), trim(concat('x', 'y'), 'xyay'), trim('x' FROM 'xax'), trim(BOTH substr('xy', 1, 1) FROM 'xax'), trim(' a '), btrim('xax', 'x'), ltrim('x', 'xax'), rtrim('x', 'xax');
SELECT string(double(x)) FROM (VALUES ('1'), ('-0'), ('100'), ('0.001'), ('0.00099'), ('9999999'), ('1e7'), ('-1.2345678901234567e-300'), ('NaN'), ('-Infinity'), (NULL)) v(x);
SELECT CAST(d AS string), try_cast(d AS varchar(9)), concat('a', d), 'a' || d || 'b', concat_ws('-', d, true), array(d) || d, string(CAST(d / 10 AS real)) FROM t;
SELECT string(timestamptz '2024-01-02 03:04:05Z'), CAST(2.567 AS decimal), CAST(2.567 AS decimal(3, 1));
SELECT string(array(1));
SELECT CAST(struct(1) AS string);
SELECT 5 ^ 3;
SELECT first(if(random() < 0.5, id, NULL), true) FROM t;

-- Backslashes.
SELECT 'a\tb';
SELECT 'a\\b';
SELECT E'a\\b', r'a\b', 'a_' LIKE 'a\_', 'a' LIKE 'a' ESCAPE '\', '\x41'::bytea, regexp_replace('a1', '\d', '\t') = E'a\t';
SELECT count(*) FROM pg_namespace WHERE nspname ~ '^pg_c\w+g$';
SELECT feature_ext.create_template('paths', $$CREATE TABLE paths AS SELECT $p AS a, 'in $p' AS b, r'$p' AS c$$) IS NOT NULL;
CALL feature_ext.run_template('paths', $${"p": "c:\\new's\\"}$$);
TABLE paths;
SELECT feature_ext.drop_template('paths');

-- A stored map's numbers are never ordered as text.
SELECT id FROM t ORDER BY m['n'];
SELECT id FROM t WHERE m.n > '9';
SELECT max(element_at(m, 'n')) FROM t;
SELECT greatest(m.n, '9') FROM t;
SELECT rank() OVER (ORDER BY nvl(m.n, '0')) FROM t;
SELECT collect_list(id ORDER BY m.n) FROM t;
WITH a AS (SELECT '1' AS n UNION ALL SELECT m.n FROM t), b AS (SELECT n FROM a GROUP BY n) SELECT min(n) FROM b;
SELECT id FROM t ORDER BY int(m.n);
SELECT id FROM t ORDER BY string(m.n);
CREATE VIEW sorted AS SELECT m.s, upper(m.s), string(sum(d)) FROM t GROUP BY m.s HAVING m.s >= 'a' ORDER BY 1;
TABLE sorted;
SELECT 'CREATE VIEW restored AS ' || pg_get_viewdef('sorted') AS definition \gset
SET feature_ext.dialect = off;
:definition
TABLE restored;

SET feature_ext.dialect = bigquery;
SELECT CAST(d AS INT64), SAFE_CAST(-d AS INT64), CAST(d * 0.49999999999999994 AS INT64), CAST(d AS STRING), TRIM('xax', 'x') FROM t;
SELECT EXTRACT(HOUR FROM TIMESTAMP '2024-01-01' AT TIME ZONE '+09:00'), EXTRACT(DATE FROM TIMESTAMP '2024-01-01' AT TIME ZONE "America/Lima");
SELECT 5 ^ 3;
SELECT 'a\nb';
SELECT "a\nb";
SELECT r"a\nb", REGEXP_CONTAINS("1", "\d");
CREATE FUNCTION concat(int) RETURNS text LANGUAGE sql RETURN 'mine';
SELECT concat(1);

SET feature_ext.dialect = on;
SELECT trim('xax', 'x'), 5 ^ 3, 'a\nb', CAST(d AS text), CAST(d AS decimal) FROM t WHERE id = 1;

SET client_min_messages = warning;
DROP SCHEMA same_text CASCADE;
