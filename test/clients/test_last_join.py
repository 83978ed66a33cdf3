"""LastJoin against the plain plan, and its promises about time, memory and cancellation."""

import random
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg2
import pytest
from conftest import connect, fresh_database

TABLES = """
SELECT setseed(0.25);
CREATE FUNCTION pick(n int) RETURNS int LANGUAGE sql RETURN nullif(floor(random() * (n + 1)), n);
CREATE TABLE r AS
SELECT id, 'key ' || pick(6) AS k, pick(4)::int8 AS n, pick(3) * 1.0 AS amount, pick(30) - 5 AS t,
       pick(3) AS sub, timestamp '2024-01-01' + pick(20) * interval '12 hours' AS ts,
       pick(9) / 2::float8 AS x, chr(97 + pick(9))::varchar AS word, repeat('.', pick(200)) AS pad
FROM generate_series(1, 500) AS id;
CREATE TABLE l AS
SELECT id, 'key ' || pick(7) AS k, pick(5)::int2 AS n, pick(4) * 1.00 AS amount, pick(34) - 7 AS t,
       pick(3) AS sub, date '2023-12-31' + pick(12) AS ts, pick(9) / 2::float4 AS x,
       chr(97 + pick(9)) AS word
FROM generate_series(1, 40) AS id;
UPDATE r SET x = 'NaN' WHERE id % 37 = 0;
CREATE TABLE parts (LIKE r) PARTITION BY HASH (id);
CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parts TABLE r;
CREATE TABLE few AS SELECT generate_series(0, 3) AS o;
CREATE VIEW viewed AS TABLE r;
ANALYZE l, r, parts
"""

LEFTS = ["l", "l", "(SELECT * FROM l WHERE id > 9 UNION ALL SELECT * FROM l WHERE id <= 9) l",
         "(SELECT id, k, n, amount, coalesce(t, 0) AS t, sub, ts, x, word FROM l) l RIGHT JOIN l AS other "
         "ON l.id = other.id + 3"]
RIGHTS = ["r", "r", "parts r", "viewed r", "(TABLE part0 UNION ALL TABLE part1) r"]
EQUALITIES = ["l.k = r.k", "r.k = l.k", "l.n = r.n", "l.amount = r.amount", "l.sub + 1 = r.sub",
              "l.word = r.word", "l.x = r.x", "l.ts = r.ts"]
COMPARED = [("l.t", "r.t"), ("l.t - 3", "r.t"), ("l.ts", "r.ts"), ("l.x", "r.x"), ("l.word", "r.word"),
            ("l.amount", "r.amount"), ("(l.t, l.sub)", "(r.t, r.sub)"), ("(l.word, l.ts)", "(r.word, r.ts)")]
OTHERS = ["r.id % 3 = 0", "l.id % 3 > 0", "l.sub <> r.sub", "(l.id + r.id) % 41 = 0",
          "(l.n = r.n OR r.t = 1)", "r.sub IN (SELECT sub FROM l m WHERE id < 3)",
          "EXISTS (SELECT WHERE l.t + r.t > 20 OFFSET 0)"]
ORDERS = ["r.t", "r.t", "r.t DESC", "r.ts", "r.x DESC", "r.word", "r.t, r.sub", "r.sub DESC, r.t", "-r.t"]
FILTERS = ["", "", "", "WHERE r.sub = 1", "WHERE r.id IS NULL OR l.sub = r.sub", "WHERE now() IS NOT NULL"]


def draw_inequality(rng):
    left, right = rng.choice(COMPARED)
    return f" {rng.choice(['>=', '>', '<=', '<'])} ".join(rng.sample([left, right], 2))


def draw_query(rng):
    conditions = rng.sample(EQUALITIES, rng.choice([0, 1, 1, 2]))
    conditions += rng.sample(OTHERS, rng.choice([0, 0, 1, 2]))
    conditions.append(draw_inequality(rng))
    if rng.random() < 0.3:
        join = f"ASOF {rng.choice(['', 'LEFT'])} JOIN {rng.choice(RIGHTS)}"
    else:
        order = f"ORDER BY {rng.choice(ORDERS)}" if rng.random() < 0.8 else ""
        join = f"LAST JOIN {rng.choice(RIGHTS)} {order}"
        conditions[-1:] = rng.choice([conditions[-1:], [conditions[-1], draw_inequality(rng)],
                                      [rng.choice(EQUALITIES)], ["l.t >= r.t", "l.t - 2 < r.t"]])
    return f"""SELECT l.id, r.id, r.amount::text, length(r.pad), r.k FROM {rng.choice(LEFTS)} {join}
               ON {' AND '.join(conditions)} {rng.choice(FILTERS)}"""


def rows_of(cursor, query):
    cursor.execute(query)
    return cursor.fetchall()


def methods_of(cursor, query):
    plan = rows_of(cursor, f"EXPLAIN (ANALYZE, TIMING OFF) {query}")
    return [line.split(": ")[1] for line, in plan if line.strip() in ("Method: hash", "Method: merge")]


@pytest.fixture(scope="module")
def tables_database(module_database):
    with connect(module_database) as connection:
        connection.cursor().execute(TABLES)
    return module_database


@pytest.fixture
def cursor(tables_database):
    with connect(tables_database) as connection:
        cursor = connection.cursor()
        cursor.execute("SET feature_ext.dialect = on; SET jit = off; SET hash_mem_multiplier = 1")
        yield cursor


def test_both_methods_agree_with_the_plain_plan(cursor):
    rng = random.Random(5)
    merges = 0
    for _ in range(150):
        query = draw_query(rng)
        expected = rows_of(cursor, f"SET LOCAL feature_ext.enable_last_join = off; {query}")
        cursor.execute("SET work_mem = '4MB'")
        hashed = rows_of(cursor, query)
        assert methods_of(cursor, query) == ["hash"], query
        assert sorted(hashed, key=repr) == sorted(expected, key=repr), query
        cursor.execute("SET work_mem = '64kB'")
        assert rows_of(cursor, query) == hashed, query
        merges += methods_of(cursor, query) == ["merge"]
    assert merges > 100


@pytest.mark.parametrize("work_mem", ["4MB", "64kB"])
@pytest.mark.parametrize("query", [
    # Rescans, in which the left side, the right side or the condition changes.
    "SELECT (SELECT sum(r.id + length(pad)) FROM l LAST JOIN r ON l.k = r.k WHERE l.sub = o) FROM few",
    "SELECT (SELECT sum(r.id) FROM l LAST JOIN r ON l.k = r.k AND r.sub <> o) FROM few",
    "SELECT (SELECT r.id FROM l LAST JOIN r ON l.t + o = r.t AND l.id + r.id > 99 * o LIMIT 1) FROM few",
    """SELECT (SELECT sum(s) FROM (SELECT sum(r.id) OVER (PARTITION BY l.k) AS s
                                   FROM l LAST JOIN parts r ON l.k = r.k AND r.sub <> o) w) FROM few""",
    # Many blocks of left rows, chains and nests, and a window that sees ties in the left's order.
    "SELECT a.id, b.id, c.id FROM r a ASOF JOIN r b ON a.k = b.k AND a.t > b.t LAST JOIN l c ON c.n = b.n",
    "SELECT l.id, b FROM l LAST JOIN (SELECT r.pad, m.* FROM r LAST JOIN l m ON m.t = r.t) b ON l.k = b.k",
    "SELECT a.id, sum(b.id) OVER (ORDER BY a.sub ROWS_RANGE 1 PRECEDING) FROM r a LAST JOIN r b ON a.t = b.t",
    """SELECT o.id, s.* FROM l o
       LEFT JOIN (SELECT l.id, coalesce(r.t, 0), l.k || r.k FROM l LAST JOIN r ON l.t = r.t) s
       ON s.id = 2 * o.id LAST JOIN r ON r.t = s.coalesce""",
    """SELECT * FROM l o FULL JOIN (SELECT l.id, coalesce(r.t, 0) FROM l ASOF JOIN r ON l.t > r.t) s
       ON s.id = 2 * o.id""",
    """WITH w AS MATERIALIZED (TABLE r)
       SELECT l.id, w.id, m.id FROM l LAST JOIN w ON l.k = w.k LEFT JOIN l m ON m.t = w.t""",
], ids=range(10))
def test_the_node_fits_into_larger_plans(cursor, query, work_mem):
    cursor.execute("SET work_mem = %s", (work_mem,))
    expected = rows_of(cursor, f"SET LOCAL feature_ext.enable_last_join = off; {query}")
    assert sorted(rows_of(cursor, query), key=repr) == sorted(expected, key=repr)
    assert methods_of(cursor, query)


@pytest.mark.parametrize("query, node", [
    ("SELECT count(*), sum(a.id * b.id) FROM r a ASOF JOIN l b ON a.k = b.k AND a.t > b.t",
     "Parallel Seq Scan"),
    ("""SELECT id, array_agg(id) OVER w FROM (SELECT id, k, t FROM l)
        WINDOW w AS (UNION (SELECT b.id, a.k, a.t FROM r a LAST JOIN parts b ON a.t = b.t AND a.sub = b.sub)
                     PARTITION BY k ORDER BY t ROWS 5 PRECEDING)""", "Parallel Custom Scan (FeatureWindow)"),
], ids=["sharing the left rows", "below a parallel window"])
def test_workers_give_the_same_rows(cursor, query, node):
    expected = rows_of(cursor, f"SET LOCAL feature_ext.enable_last_join = off; {query}")
    cursor.execute("""SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
                      SET min_parallel_table_scan_size = 0""")
    plan = str(rows_of(cursor, f"EXPLAIN {query}"))
    assert plan.index("Gather") < plan.index("LastJoin") and node in plan
    assert sorted(rows_of(cursor, query)) == sorted(expected)


# With a scan of the right side for each left row, or of a key's rows, each of these would take hours.
@pytest.mark.parametrize("work_mem, method", [("64MB", "hash"), ("1MB", "merge")])
@pytest.mark.parametrize("join", [
    "ASOF JOIN many b ON a.k = b.k AND a.t >= b.t",
    "LAST JOIN many b ON a.t >= b.t",
    "LAST JOIN many b ORDER BY b.t ON b.t BETWEEN a.t - 1 AND a.t AND b.t + a.t > 1",
], ids=["as of", "stored order", "between"])
def test_one_large_key_takes_linear_time(cursor, join, work_mem, method):
    cursor.execute("""CREATE TABLE IF NOT EXISTS many AS
                      SELECT 'bot' AS k, t FROM generate_series(1, 100000) AS t;
                      SET work_mem = %s; SET statement_timeout = '60s'""", (work_mem,))
    [[[explained]]] = rows_of(cursor, f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) SELECT FROM many a {join} "
                                      "WHERE a.t - b.t = 0")
    plan = explained["Plan"]
    assert (plan["Method"], plan["Actual Rows"]) == (method, 100_000)
    assert plan["Hash Memory"] <= 1024 * int(work_mem[:-2])


@pytest.mark.parametrize("work_mem", ["64MB", "64kB"])
def test_cancel_leaves_no_files_and_a_working_session(cursor, work_mem):
    cursor.execute("SET work_mem = %s; SET statement_timeout = 200", (work_mem,))
    with pytest.raises(psycopg2.errors.QueryCanceled):
        cursor.execute("""SELECT count(b) FROM generate_series(1, 50000) a
                          LAST JOIN generate_series(1, 50000) b ON a + b = 0""")
    cursor.execute("RESET statement_timeout")
    files = "SELECT name FROM pg_ls_tmpdir() WHERE name ~ ('_tmp' || pg_backend_pid() || '[.]')"
    assert rows_of(cursor, files) == []


@pytest.mark.parametrize("partitioning",
                         ["", "PARTITION BY LIST (id); CREATE TABLE rest PARTITION OF target DEFAULT"],
                         ids=["plain", "partitioned"])
def test_an_update_rechecks_a_row_that_changed_meanwhile(cursor, tables_database, partitioning):
    cursor.execute(f"""DROP TABLE IF EXISTS target; CREATE TABLE target (id int, total int) {partitioning};
                       INSERT INTO target VALUES (1, 0), (2, 0); ANALYZE target""")
    source = "(SELECT l.id, r.id AS last FROM l LAST JOIN r ORDER BY r.id ON r.id < 10 * l.id) s"
    update = f"UPDATE target SET total = total + last FROM {source} WHERE s.id = target.id"
    assert "LastJoin" in str(rows_of(cursor, f"EXPLAIN VERBOSE {update}"))
    with ThreadPoolExecutor() as pool, connect(tables_database) as connection:
        other = connection.cursor()
        other.execute("BEGIN; UPDATE target SET total = 100")
        waiting = pool.submit(cursor.execute, update)
        while not waiting.done() and not rows_of(other, "SELECT FROM pg_locks WHERE NOT granted"):
            pass
        other.execute("COMMIT")
        waiting.result()
    assert rows_of(cursor, "SELECT total FROM target ORDER BY id") == [(109,), (119,)]


def test_views_survive_dump_and_restore(cursor, tables_database):
    cursor.execute("SET feature_ext.dialect = openmldb")
    cursor.execute("""
        CREATE VIEW features AS
        SELECT l.id, near.id AS near, count_cate(l.id, l.word) OVER wide AS words,
               sum(l.id) OVER narrow AS total,
               count_where(l.id, l.sub = first_value(l.sub)) OVER narrow AS alike
        FROM (SELECT id, k, t, sub, word FROM l) l
        ASOF LEFT JOIN parts near ON l.k = near.k AND (l.t, l.sub) >= (near.t, near.sub)
        WINDOW wide AS (UNION (SELECT r.id, r.k, r.t, r.sub, m.word
                               FROM r LAST JOIN l m ORDER BY m.x ON m.n = r.n)
                        PARTITION BY l.k ORDER BY l.t ROWS_RANGE BETWEEN 1s OPEN PRECEDING AND CURRENT ROW
                        MAXSIZE 9 EXCLUDE CURRENT_TIME INSTANCE_NOT_IN_WINDOW),
               narrow AS (PARTITION BY l.k ORDER BY l.t
                          ROWS BETWEEN 2 PRECEDING AND CURRENT ROW EXCLUDE CURRENT_ROW)""")
    expected = rows_of(cursor, "SELECT * FROM features ORDER BY id")
    assert all(any(column) for column in zip(*expected))
    dump = subprocess.check_output(["pg_dump", tables_database])
    with fresh_database() as restored, connect(restored) as connection:
        subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=on", restored], input=dump, check=True)
        assert rows_of(connection.cursor(), "SELECT * FROM features ORDER BY id") == expected
