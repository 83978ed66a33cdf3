-- The dialect's foreign syntax, and the switches of the named dialects.
\pset format unaligned
\pset null (null)
CREATE SCHEMA shop;
CREATE TABLE shop.sales (id int, gone int, who text, amount int);
ALTER TABLE shop.sales DROP gone;
INSERT INTO shop.sales VALUES (1, 'a', 10), (2, 'a', NULL), (3, 'a', 10), (4, 'b', 5), (5, 'b', 7), (6, NULL, 0);
SET search_path = shop, public;
SET timezone = 'UTC';
SET datestyle = 'ISO';
SET intervalstyle = 'postgres';
SET feature_ext.dialect = on;

-- Subqueries without an alias.
SELECT * FROM (SELECT 1 AS a), ((SELECT 2 AS b) UNION (SELECT 2)) JOIN (VALUES (2)) ON b = column1, LATERAL (SELECT a + 2);
SELECT * FROM ((SELECT 1 AS a) LEFT JOIN (SELECT 1 AS a) USING (a)) WHERE a IS DISTINCT FROM (SELECT 2);
SELECT extract(year FROM (SELECT date '2024-05-01')) AS y FROM (SELECT) ORDER BY (SELECT 1), (SELECT 2);
DELETE FROM sales USING (SELECT 9 AS nine) WHERE id = nine;

-- Backticks and brackets.
SELECT `ID` + 1 AS `next id`, s.`who`, 1 `a.b``c` FROM `my-project-1.Shop.Sales` s WHERE `id`=1;
SELECT count(*) FROM `p:shop.sales` a, [my-project:shop.sales] b, `p-1`.shop.`sales` c, [sales] d, `sales`;
SELECT * FROM `shop..sales`;
SELECT `id FROM sales;
SELECT id` FROM sales;

-- * EXCEPT.
SELECT * EXCEPT (WHO, amount), * FROM sales WHERE id = 1;
SELECT s.* EXCEPT (id), t.* EXCEPT (who, amount) FROM sales s JOIN sales t USING (id) WHERE id = 1;
SELECT * EXCEPT (amount, id) FROM sales GROUP BY who ORDER BY who;
SELECT * EXCEPT (id) FROM sales WHERE id = 1 EXCEPT (SELECT 'z', 0);
UPDATE sales SET id = id WHERE id = 1 RETURNING * EXCEPT (who);
SELECT * EXCEPT (nothing) FROM sales;
SELECT * EXCEPT (id, who, amount) FROM sales;
SELECT * EXCEPT (id + 1) FROM sales;
SELECT 2 * EXCEPT (id) FROM sales;

-- QUALIFY.
SELECT * FROM sales QUALIFY row_number() OVER (PARTITION BY who ORDER BY id DESC) = 1 ORDER BY id;
SELECT id, rank() OVER w AS r FROM sales QUALIFY r <= 2 WINDOW w AS (ORDER BY id) ORDER BY amount DESC LIMIT 1;
SELECT DISTINCT who FROM sales WINDOW w AS (PARTITION BY who) QUALIFY count(*) OVER w > 1 ORDER BY 1;
SELECT who, sum(amount) AS total FROM sales GROUP BY who HAVING count(*) > 1 QUALIFY rank() OVER (ORDER BY total) = 1;
WITH c AS (SELECT * FROM sales)
SELECT id, (SELECT id FROM c WHERE c.who = s.who QUALIFY row_number() OVER (ORDER BY id) = s.id % 2 + 1) FROM c AS s
QUALIFY id IN (SELECT id + 2 FROM c) AND CASE lag(id) OVER (ORDER BY id) WHEN 5 THEN false ELSE true END ORDER BY 1;
SELECT id FROM (SELECT id FROM sales) QUALIFY lead(id) OVER (ORDER BY id) IS NULL UNION ALL SELECT 0;
SELECT count(*) FROM (SELECT random() AS r FROM generate_series(1, 200) QUALIFY abs(r) < 0.5) WHERE r >= 0.5;
WITH gone AS (DELETE FROM sales WHERE false RETURNING id) SELECT id, id FROM sales QUALIFY id = max(id) OVER ();
BEGIN;
INSERT INTO sales SELECT id + 10, 'c', '3' FROM sales QUALIFY id = min(id) OVER () RETURNING *;
ROLLBACK;
-- A filter on the partition key keeps other rows from the window.
CREATE TEMP SEQUENCE seen;
SELECT count(*) = currval('seen') AS is_filtered_first
FROM (SELECT who FROM sales QUALIFY max(nextval('seen')) OVER (PARTITION BY who) > 0) WHERE who = 'a';
SELECT qualify, qualify + 1 FROM (SELECT 1 qualify) qualify, (SELECT) ORDER BY qualify - 1;
SELECT feature_ext.translate('SELECT id FROM sales QUALIFY rank() OVER (ORDER BY amount) = 1 ORDER BY who');
SELECT id FROM sales QUALIFY rank() OVER (ORDER BY id);
SELECT who FROM sales GROUP BY who QUALIFY rank() OVER (ORDER BY id) = 1;
SELECT id FROM sales QUALIFY id = 1, id = 2;
SELECT id FROM sales QUALIFY id =;
SELECT id FROM sales QUALIFY id = 1 QUALIFY id = 2;
-- Grouping sets make even a constant NULL.
SELECT 'all' AS label FROM sales GROUP BY ROLLUP (1) QUALIFY rank() OVER () = 1 ORDER BY 1;

-- Intervals and times.
SELECT INTERVAL 24 hour, INTERVAL id + 1 DAY, INTERVAL -2 weeks, INTERVAL (id) QUARTER, INTERVAL 1 day 2 hours,
       INTERVAL '1' day, '3'::interval day to second FROM sales WHERE id = 1;
SELECT INTERVAL 3 fortnights;
SELECT current_timestamp() = now() AS a, current_date() = current_date AS b;
SET timezone = 'Europe/Oslo';
SELECT timestamp_sub(timestamptz '2024-03-31 12:00', INTERVAL 1 day), timestamp_add(timestamp '2024-03-30 12:00', INTERVAL 1 day);
SELECT timestamp_sub(now(), INTERVAL 1 month);
SET timezone = 'UTC';

-- Types and ==.
CREATE TABLE typed (a string, b double, c int64, d int32, e bytes, f datetime, g string[], CHECK (c > 0));
ALTER TABLE typed ADD h float64;
SELECT string_agg(format_type(atttypid, atttypmod), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'typed'::regclass AND attnum > 0;
SELECT CAST(1 AS string) == '' || 1 AS a, 1==-1 AS b, NULL::session_place IS NULL AS c, 1!=-1 AS d;

-- The user's own objects win.
BEGIN;
CREATE DOMAIN string AS int;
CREATE FUNCTION timestamp_sub(int, int) RETURNS text RETURN 'mine';
CREATE OPERATOR == (LEFTARG = int, RIGHTARG = int, FUNCTION = int4pl);
CREATE OPERATOR ` (LEFTARG = int, RIGHTARG = int, FUNCTION = int4mi);
SELECT '1'::string + 1 AS a, timestamp_sub(1, 2), 3 == 4 AS b, 9 ` 1 ` 2 AS c;
ROLLBACK;

-- Window calls.
SELECT id, previous(amount) OVER w.value, next(who) OVER (ORDER BY id).value AS nextWho,
       count(DISTINCT amount) OVER w, count(DISTINCT amount) FILTER (WHERE id > 1) OVER w,
       lag(amount) IGNORE NULLS OVER w, lead(amount, 2, -1 IGNORE NULLS) OVER w, lag(amount) RESPECT NULLS OVER w,
       last_value(amount IGNORE NULLS) OVER w, nth_value(amount, 2) IGNORE NULLS OVER w
FROM sales WINDOW w AS (ORDER BY id) ORDER BY id;
SELECT sum(amount IGNORE NULLS) FROM sales;
SELECT lag(amount) IGNORE NULLS FROM sales;
SELECT nth_value(amount, 0) IGNORE NULLS OVER () FROM sales;

-- The same text in each dialect.
\set probe 'SELECT 7 / 2 AS a, 7.0 / 2 > 3 AS b, (ARRAY[1, 2])[1] AS c, concat(1, NULL) AS d, pg_typeof(1::float) AS e, '
\set probe :probe 'pg_typeof(NULL::timestamp(3)) AS f, round(log(100)) AS g, INTERVAL ''1'' week, '
\set probe :probe '(SELECT amount FROM sales ORDER BY amount LIMIT 1) AS i, (SELECT "who" FROM sales WHERE id = 1) AS j'
:probe;
SET feature_ext.dialect = adobe;
:probe;
SELECT 1 / amount AS a, 1 % amount AS b, 1.5 / 0 AS c, INTERVAL 1 day / amount AS d, 1::real / 0::real AS e,
       7 OPERATOR(pg_catalog./) 2 AS f FROM sales WHERE id = 6;
SELECT id / 4 AS q, count(*) FROM sales WHERE id / 2 BETWEEN 1 AND (SELECT 3) / 2 GROUP BY id / 4 ORDER BY q;
SELECT pg_catalog.array_agg(amount ORDER BY amount DESC), pg_catalog.array_agg(amount ORDER BY amount NULLS LAST) FROM sales;
SELECT a[0], a[i], a[2], a[1:1], ('[5, 6]'::jsonb)[0] AS j, (ARRAY[[1, 2], [3, 4]])[1][0] AS m FROM (SELECT ARRAY[7, 8] AS a, 1 AS i);
INSERT INTO typed (g) VALUES ('{x,y}');
UPDATE typed SET g[0] = g[1], (b, c) = (1 / 2, 4 / 2) RETURNING g, b, c;
SELECT concat('a', 1, true), concat(ARRAY[1], ARRAY[2]), concat(ARRAY[1], NULL), concat('a'::bytea, 'b');
WITH RECURSIVE r (n) AS (SELECT 8::float8 UNION ALL SELECT n / 2 FROM r WHERE n > 2) SELECT * FROM r;
WITH RECURSIVE r (n) AS (SELECT 8::float8 UNION ALL SELECT (SELECT n FROM r) / 2 FROM r) SELECT * FROM r;
WITH RECURSIVE half AS (SELECT (TABLE whole) / 2 AS n), whole AS (SELECT 7) SELECT * FROM half;
SELECT date '2024-01-08' + INTERVAL -1 week;
SELECT * FROM (VALUES (true), (false)) QUALIFY (column1);
SET feature_ext.dialect = bigquery;
:probe;
SELECT "" AS "Empty", "it's" IN ("it's", "b") AS a, DATE "2024-01-02" AS b, pg_typeof(NULL::timestamp without time zone),
       length("0123456789012345678901234567890123456789012345678901234567890123456789") FROM "sales" LIMIT 1;
SELECT 1 / 0;
SET feature_ext.dialect = openmldb;
:probe;

-- Tools keep PostgreSQL's meaning.
SET feature_ext.dialect = bigquery;
SELECT "relname", 7 / 2 AS halfOf FROM pg_class WHERE oid = 'sales'::regclass;
SELECT "relname", 7 / 2 AS halfOf FROM pg_class, sales WHERE oid = 'sales'::regclass AND id = 1;
CREATE FUNCTION half() RETURNS float8 LANGUAGE sql AS 'SELECT 7 / 2';
SELECT half();
SET search_path = '';
SELECT "id" / 2 AS halfOf FROM shop.sales WHERE id = 5;
SET search_path = shop;
SET application_name = 'citus_internal gpid=1';
SELECT "id" / 2 AS halfOf FROM sales WHERE id = 5;

RESET feature_ext.dialect;
SET client_min_messages = warning;
DROP SCHEMA shop CASCADE;
