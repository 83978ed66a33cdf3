-- What ASOF JOIN means, and when it and LAST JOIN get the LastJoin node.
SET feature_ext.dialect = on;
\pset format unaligned
CREATE SCHEMA asof_join;
SET search_path = asof_join, public;
CREATE TABLE l (id int, k text, t int, sub int);
CREATE TABLE r (k text, t int, sub int, v text);
INSERT INTO l VALUES (1, 'a', 4, 1), (2, 'a', 1, 1), (3, 'a', 9, 1), (4, 'b', 9, 1), (5, NULL, 9, 1), (6, 'a', NULL, 1);
INSERT INTO r VALUES ('a', 4, 1, '4.1'), ('a', 7, 1, '7.1'), ('a', 4, 2, '4.2'), ('a', 2, 1, '2.1'), ('b', NULL, 1, 'no time'),
                     (NULL, 1, 1, 'no key');

SELECT id, v FROM l ASOF LEFT JOIN r ON l.k = r.k AND l.t >= r.t ORDER BY id;
SELECT id, v FROM l ASOF JOIN r ON l.k = r.k AND r.t < l.t ORDER BY id;
SELECT id, v FROM l a asof inner join r b ON a.k = b.k AND (a.t, a.sub) >= (b.t, b.sub) ORDER BY id;
SELECT id, v FROM (TABLE l) ASOF JOIN r ON l.k = r.k AND l.t < r.t ORDER BY id;
SELECT id, v FROM l ASOF LEFT OUTER JOIN r ON l.t - 3 >= r.t AND r.t < 4 ORDER BY id;
SELECT asof.id FROM l AS asof JOIN r ON asof.k = r.k AND v = 'no time';
SELECT feature_ext.translate('SELECT id, v FROM l ASOF JOIN r ON l.k = r.k AND (l.t, l.sub) >= (r.t, r.sub)');

SELECT * FROM l ASOF JOIN r ON l.k = r.k;
SELECT * FROM l ASOF JOIN r ON l.k = r.k OR l.t >= r.t;
SELECT * FROM l ASOF JOIN r ON l.t >= r.t AND l.t < r.t + 5;
SELECT * FROM l ASOF JOIN r USING (k, t);
SELECT * FROM l ASOF JOIN r ORDER BY r.t ON l.t >= r.t;
SELECT * FROM l ASOF FULL JOIN r ON l.t >= r.t;

-- An operator is a comparison by its operator class. These two only have the names, and mean "differs" and "at least".
CREATE SCHEMA lookalike;
CREATE OPERATOR lookalike.= (LEFTARG = int, RIGHTARG = int, FUNCTION = int4ne);
CREATE OPERATOR lookalike.< (LEFTARG = int, RIGHTARG = int, FUNCTION = int4ge);
SELECT id, v FROM l ASOF JOIN r ON l.k = r.k AND r.t OPERATOR(lookalike.<) l.t;
SELECT id, v FROM l ASOF JOIN r ON l.k = r.k AND l.t >= r.t AND r.sub OPERATOR(lookalike.<) l.sub + 1 ORDER BY id;
SELECT id, v FROM l ASOF JOIN r ON l.k = r.k AND l.t >= r.t AND l.sub OPERATOR(lookalike.=) r.sub ORDER BY id;
DROP OPERATOR lookalike.= (int, int), lookalike.< (int, int);
DROP SCHEMA lookalike;

-- With no index it is LastJoin, however few rows the left side seems to have.
INSERT INTO r SELECT n, n, n, n FROM generate_series(1, 2000) n;
ANALYZE l, r;
EXPLAIN (COSTS OFF)
SELECT v FROM l LAST JOIN r ORDER BY r.t ON l.k = r.k AND r.t BETWEEN l.t - 5 AND l.t AND l.sub <> r.sub AND r.v > ''
WHERE id = 1 AND v IS DISTINCT FROM l.k;
CREATE INDEX ON r (t);
EXPLAIN (COSTS OFF) SELECT v FROM l ASOF JOIN r ON l.k = r.k AND l.t >= r.t WHERE id = 1;

-- With an index on the key, the cheaper plan wins.
CREATE INDEX ON r (k, t);
DROP INDEX r_t_idx;
CREATE FUNCTION plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN EXECUTE 'EXPLAIN ' || feature_ext.translate(query) LOOP
        RETURN QUERY SELECT regexp_substr(line, 'LastJoin|Nested Loop|r_k_t_idx') WHERE line ~ 'LastJoin|Nested Loop|r_k_t_idx';
    END LOOP;
END $$;
SELECT plan_of('SELECT v FROM l ASOF JOIN r ON l.k = r.k AND l.t >= r.t WHERE id = 1');
SELECT plan_of('SELECT r.v FROM r l ASOF JOIN r ON l.k = r.k AND l.t >= r.t');

-- What must be evaluated for each left row stays a nested loop.
SELECT plan_of('SELECT v FROM l LAST JOIN r ON l.t = r.t AND random() < 0.5');
SELECT plan_of('SELECT v FROM l LAST JOIN r ORDER BY abs(l.t - r.t) DESC ON l.sub = r.sub');

-- Privileges and row security hold in the node too.
CREATE ROLE regress_asof_join;
GRANT USAGE ON SCHEMA asof_join TO regress_asof_join;
GRANT SELECT ON l, r TO regress_asof_join;
ALTER TABLE r ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON r USING (t < 4);
CREATE VIEW matched AS SELECT id, v FROM l ASOF JOIN r ON l.k || '' = r.k || '' AND l.t >= r.t;
ALTER VIEW matched OWNER TO regress_asof_join;
SELECT plan_of('TABLE matched');
TABLE matched;
REVOKE SELECT ON r FROM regress_asof_join;
TABLE matched;

SET client_min_messages = warning;
DROP SCHEMA asof_join CASCADE;
DROP ROLE regress_asof_join;
