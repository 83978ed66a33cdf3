"""Timelines: random queries against a brute-force model, the limits on ticks, and pg_dump."""

import random
import re
import subprocess
from datetime import timedelta
from pathlib import Path

import psycopg2
import pytest
from conftest import connect, fresh_database
from psycopg2.extras import execute_values
from timeline_model import CALLS, PLACE_CALLS, START, STEP, STEPS, Emit, Row, draw_frame, evaluate

CRAMPED = "SET work_mem = '64kB'; SET hash_mem_multiplier = 1"
PARALLEL = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
              SET max_parallel_workers_per_gather = 1"""


def load(cursor, rng, count, keys, padding):
    """Many times tie, or lie on a boundary or just beside one. Some are NULL."""
    times = [START + rng.randrange(STEPS) * STEP + rng.choice([0, 0, 0, 1, -1]) * timedelta(microseconds=1)
             for _ in range(count)]
    rows = [(rng.choice(keys), Row(rng.choice(times + [None] * 2), number, rng.choice([None, 1, 2, 3, 4]),
                                   rng.choice([None, False, True]))) for number in range(count)]
    cursor.execute("""DROP TABLE IF EXISTS events;
                      CREATE TABLE events (k text, ts timestamptz, id int, v int, c boolean, pad text)""")
    execute_values(cursor, "INSERT INTO events VALUES %s",
                   [(key, row.ts, row.id, row.v, row.c, rng.randbytes(padding).hex()) for key, row in rows])
    cursor.execute("ANALYZE events")
    return {key: [row for other, row in rows if other == key] for key in keys}


@pytest.mark.parametrize("count, keys, padding, queries, settings, plan", [
    (30, ["a", "b", "", None], 0, 150, "", "Reads: heap pages"),
    (140, ["a"] * 9 + ["b"], 500, 12, CRAMPED, "Paged Entities: [1-9]"),
    (30, list("abcdefgh"), 0, 12, PARALLEL, "Parallel Custom Scan"),
], ids=["in memory", "paged", "parallel"])
def test_queries_agree_with_the_model(module_database, count, keys, padding, queries, settings, plan):
    rng = random.Random(count + len(keys))
    with connect(module_database) as connection:
        cursor = connection.cursor()
        cursor.execute(f"SET feature_ext.dialect = 'on'; SET timezone = 'Europe/Paris'; {settings}")
        plans = []
        answered = 0
        for number in range(queries):
            if number % 25 == 0:
                entities = load(cursor, rng, count, keys, padding)
            emit = Emit.draw(rng, ["DAILY", "DAILY", "WEEKLY"] + ["HOURLY"] * (number % 10 == 0))
            frames = [draw_frame(rng) for _ in range(rng.randint(1, 3))]
            calls = rng.sample(list(CALLS), 3)
            place_calls = rng.sample(list(PLACE_CALLS), rng.choice([0, 0, 2]))
            columns = [f"{call} OVER w{n}" for n in range(len(frames)) for call in calls]
            columns += [f"{call} OVER w" for call in place_calls]
            windows = [f"w{n} AS (PARTITION BY k ORDER BY {frame.order} {frame.sql})"
                       for n, frame in enumerate(frames)]
            query = f"""SELECT k, ts, id, {', '.join(columns)}, max(pad) OVER w FROM events
                        WINDOW w AS (PARTITION BY k ORDER BY ts), {', '.join(windows)} {emit}"""
            cursor.execute(query)
            got = {}
            for key, *row, _ in cursor:
                got.setdefault(key, []).append(row)
            if emit.events and not emit.boundary:
                got = {key: sorted(rows, key=lambda row: row[:2]) for key, rows in got.items()}
            assert got == evaluate(entities, emit, frames, calls, place_calls), query
            answered += bool(got)
            if number < 12:
                cursor.execute(f"EXPLAIN (ANALYZE, VERBOSE) {query}")
                plans.append(str(cursor.fetchall()))
        assert answered > queries / 2
        assert sum(bool(re.search(plan, text)) for text in plans) >= 4


def peak_memory_kb(connection):
    status = Path(f"/proc/{connection.get_backend_pid()}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def test_billions_of_ticks_are_streamed(connection):
    cursor = connection.cursor()
    cursor.execute("SET feature_ext.dialect = 'on'; SET jit = off")
    cursor.execute("""
        CREATE TABLE events AS SELECT 'a' AS k, unnest('{2000-01-01, 9000-01-01}'::timestamp[]) AS ts;
        CREATE VIEW minutes AS
        SELECT ts, count(*) OVER (w ROWS SLIDING 2 DAILY) AS recent, lead(ts) OVER w AS next
        FROM events WINDOW w AS (PARTITION BY k ORDER BY ts) EMIT MINUTELY""")
    cursor.execute("SELECT next::text FROM minutes LIMIT 1")
    assert cursor.fetchall() == [("2000-01-01 00:01:00",)]

    before = peak_memory_kb(connection)
    cursor.execute("SELECT sum(recent), count(next) FROM (TABLE minutes LIMIT 1000000) AS first")
    assert cursor.fetchall() == [(24 * 60 + 1, 1000000)]
    assert peak_memory_kb(connection) - before < 4096

    # For aggregates, the ticks before SINCE cost nothing.
    cursor.execute("""SELECT ts::text, count(*) OVER w FROM events WINDOW w AS (PARTITION BY k ORDER BY ts)
                      EMIT MINUTELY SINCE '8999-12-31 23:59'""")
    assert cursor.fetchall() == [("8999-12-31 23:59:00", 1), ("9000-01-01 00:00:00", 2)]

    cursor.execute("SET statement_timeout = 50")
    for query in ["SELECT count(*) FROM minutes", "SELECT * FROM minutes WHERE recent > 5",
                  """SELECT rank() OVER w FROM events WINDOW w AS (PARTITION BY k ORDER BY ts)
                     EMIT MINUTELY SINCE '8999-12-31'"""]:
        with pytest.raises(psycopg2.errors.QueryCanceled):
            cursor.execute(query)


def test_views_survive_pg_dump(database, connection):
    cursor = connection.cursor()
    load(cursor, random.Random(1), 30, ["a", "b"], 0)
    cursor.execute("SET feature_ext.dialect = 'on'")
    cursor.execute("""
        CREATE DOMAIN known AS int NOT NULL;
        ALTER TABLE events ALTER id TYPE known;
        CREATE VIEW history AS
        SELECT *, sum(v) OVER (w ROWS SINCE DAILY AT TIME ZONE 'America/Havana') AS today,
               count(*) OVER (w RANGE BETWEEN CURRENT ROW AND '1 day' FOLLOWING) AS tomorrow,
               collect(v, 2) OVER (w ROWS SLIDING 2 (c)) AS latest, lag(id) OVER w AS previous
        FROM events WINDOW w AS (PARTITION BY k ORDER BY ts)
        EMIT (v > 1), DAILY AT TIME ZONE 'America/Havana' SINCE '2018-11-01';
        CREATE MATERIALIZED VIEW snapshot AS
        SELECT k, ts, id, last_non_null(v) OVER w FROM events WINDOW w AS (PARTITION BY k ORDER BY ts)
        EMIT AT END CHANGED SINCE '2018-11-01'""")
    queries = ["SELECT * FROM history ORDER BY k, ts, id",
               "SELECT * FROM history WHERE k = 'a' ORDER BY ts, id",
               "SELECT * FROM history WHERE k = 'b' ORDER BY ts, id", "SELECT * FROM snapshot ORDER BY k"]

    def results(cursor):
        return [cursor.execute(query) or cursor.fetchall() for query in queries]

    dump = subprocess.check_output(["pg_dump", database])
    with fresh_database() as copy, connect(copy) as restored:
        subprocess.run(["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=on", copy], input=dump,
                       check=True)
        everything, of_a, of_b, snapshot = results(cursor)
        assert results(restored.cursor()) == [everything, of_a, of_b, snapshot]
        assert everything == of_a + of_b and len(of_a) > 5 and len(snapshot) == 2
