-- Names and paths in the dialect.
\pset format unaligned
\pset null (null)
CREATE SCHEMA names;
SET search_path = names, public;
CREATE TYPE inner_t AS (id text, "Score" int);
CREATE TYPE tenant AS (user_id text, deep inner_t, tags text[], doc jsonb, list inner_t[]);
CREATE TABLE events (n int, eventType text, _acme tenant, props jsonb);
INSERT INTO events VALUES
    (1, 'open', ('a', ('x', 7), '{p,q}', '{"k": "v"}', ARRAY[('y', 1)::inner_t]),
     '{"userId": "U1", "userid": "lower", "geo": {"City": "Oslo"}, "items": [{"skuId": 5}]}'),
    (2, 'click', ('a', NULL, NULL, NULL, NULL), '{}'),
    (3, 'open', NULL, NULL);
CREATE TABLE "People" ("userId" text PRIMARY KEY, "Age" int);
INSERT INTO "People" VALUES ('a', 30), ('b', 40);
SET feature_ext.dialect = on;

-- Paths, in every clause.
SELECT _acme.user_id, _acme.deep.id, e._acme.deep.score, _acme.doc.k FROM events AS e ORDER BY n;
SELECT names.events._acme.deep.id FROM events WHERE _acme.deep.score = 7;
SELECT _acme.user_id, count(*) FROM events GROUP BY _acme.user_id HAVING _acme.user_id > '' ORDER BY _acme.user_id;
SELECT n, count(*) OVER (PARTITION BY _acme.user_id ORDER BY _acme.deep.id) FROM events ORDER BY n;
SELECT n, age FROM events JOIN people ON _acme.user_id = people.userid ORDER BY n;
SELECT (SELECT _acme.deep.id) FROM events WHERE n = 1;
SELECT _acme.deep.*, _acme.list[1].* FROM events WHERE n = 1;
SELECT _acme.tags[1], _acme['deep']['ID'], _acme.list[1].score, _acme.list[1]['id'] FROM events WHERE n = 1;
SELECT r.f2.id FROM (SELECT ROW(1, _acme.deep) AS r FROM events WHERE n = 1);
SELECT s.num FROM (SELECT sess_timeout(date '2024-01-01' + n, 60) OVER (ORDER BY n) AS s FROM events);
-- A table wins over a column.
SELECT _acme.n, _acme.user_id FROM events AS _acme WHERE n = 1;
-- JSON keys keep the case typed.
SELECT props.userId, props.userid, props.`userId`, props.geo.City, props.items[0].skuId, props.geo, props['geo'].City
FROM events ORDER BY n;
SELECT feature_ext.translate('SELECT _acme.deep.id, props.geo.City FROM events');
SELECT _acme.nothing FROM events;
SELECT _acme.user_id.more FROM events;
SELECT nothing.n FROM events;

-- Any case.
SELECT USERID, "AGE", p."age", "P".age FROM PEOPLE AS p ORDER BY 1;
SELECT "E".* FROM (SELECT n FROM "NAMES"."EVENTS") AS e WHERE "N" = 1;
WITH "Recent" AS (SELECT 1 AS "One") SELECT one FROM recent;
SELECT n AS "Num" FROM events ORDER BY num DESC;
SELECT eventType AS "Kind", count(*) AS "Total" FROM events GROUP BY kind HAVING total > 1 ORDER BY -total;
SELECT DISTINCT ON (kind) eventType AS "Kind" FROM events ORDER BY kind;
SELECT 2 AS "Num" UNION SELECT 1 ORDER BY num;
SELECT * FROM people JOIN people AS other USING (userid) ORDER BY 1;
WITH u AS (SELECT _acme.user_id AS userid, n FROM events) SELECT * FROM u JOIN people USING (userId) ORDER BY n;
INSERT INTO people (userid, age) VALUES ('a', 1) ON CONFLICT (userid) DO UPDATE SET age = excluded.age + people.age
RETURNING AGE;
UPDATE people SET (age, userid) = (age + 1, userid) WHERE userid = 'b' RETURNING *;
MERGE INTO people USING (SELECT 'c' AS id) ON userid = id WHEN NOT MATCHED THEN INSERT (userid) VALUES (id);
COPY people (userid, age) TO STDOUT;
SELECT Ab, aB FROM (SELECT 1 AS "Ab", 2 AS "aB");
SELECT ab FROM (SELECT 1 AS "Ab", 2 AS "aB");
SELECT n, _acme.deep.id, eventType AS id FROM events ORDER BY id;
SELECT id, d.id FROM (SELECT -n AS id, _acme.deep AS d FROM events) ORDER BY id;

-- Another case needs no more privileges than the exact one.
CREATE ROLE regress_dialect_reader;
GRANT USAGE ON SCHEMA names TO regress_dialect_reader;
GRANT SELECT ("userId") ON "People" TO regress_dialect_reader;
SET ROLE regress_dialect_reader;
SELECT p.userid FROM people AS p ORDER BY 1;
SELECT * EXCEPT (age) FROM people ORDER BY 1;
SELECT p.age FROM people AS p;
RESET ROLE;

-- Under "on", the case typed shows only if the statement needs the dialect.
SELECT eventType, n AS rowNumber FROM (SELECT * FROM events) WHERE n = 1;
SELECT eventType, n rowNumber, _acme.USER_ID FROM events WHERE n = 1;
WITH c AS (SELECT _acme.user_id AS userId FROM events) SELECT * FROM (SELECT *, 1 AS oneMore FROM c) LIMIT 1;
SELECT _acme.user_id AS userId FROM events WHERE n = 1 UNION SELECT 'z' ORDER BY userId;
-- And an exact name in an outer query still wins.
SELECT (SELECT n FROM (SELECT 9 AS "N") AS s) FROM events WHERE n = 1;
SET feature_ext.dialect = adobe;
SELECT (SELECT n FROM (SELECT 9 AS "N") AS s) AS innerOne, eventType FROM events WHERE n = 1;
SELECT -n AS "N" FROM events ORDER BY n;
SELECT _acme['deep']['id'], _acme.tags[0] FROM events WHERE n = 1;

RESET feature_ext.dialect;
SET client_min_messages = warning;
DROP SCHEMA names CASCADE;
DROP ROLE regress_dialect_reader;
