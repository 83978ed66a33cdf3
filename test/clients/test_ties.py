"""Rows that tie count in one order, by every path and under every plan.

The oracle is PostgreSQL's own plan, over copies of the tables in which a column spells that order out.
"""

import os
import random
from collections import Counter
from contextlib import closing, contextmanager

import psycopg2
import pytest

from own_server import own_server

SEEDS = range(int(os.environ.get("TIES_SEEDS", "1")))
ROWS = 3000
USERS = 40

# The partitions' OIDs are not in bound order, and the indexes order tied rows against their position.
TABLES = """
    CREATE EXTENSION feature_ext;
    SET search_path = public, feature_ext;
    SET feature_ext.dialect = on;
    CREATE TABLE events (id int, uid int, ts timestamp, source int, kind int) PARTITION BY LIST (source);
    CREATE TABLE events_3 PARTITION OF events FOR VALUES IN (3) WITH (parallel_workers = 7);
    CREATE TABLE events_12 PARTITION OF events FOR VALUES IN (1, 2) PARTITION BY LIST (source);
    CREATE TABLE events_2 PARTITION OF events_12 FOR VALUES IN (2) WITH (parallel_workers = 7);
    CREATE TABLE events_1 PARTITION OF events_12 FOR VALUES IN (1) WITH (parallel_workers = 7);
    CREATE TABLE others (LIKE events);
    CREATE TABLE kinds (kind int PRIMARY KEY, weight int);
    CREATE TABLE requests (LIKE events);
    INSERT INTO kinds SELECT n, n * n FROM generate_series(0, 3) AS n;
    CREATE INDEX ON events (uid, ts, id DESC);
    CREATE INDEX ON events (kind, id DESC);
    CREATE INDEX ON others (uid, ts, id DESC);"""

ORACLE_TABLES = """
    DROP TABLE IF EXISTS placed_events, placed_others;
    CREATE TABLE placed_events AS
        SELECT id, uid, ts, source, kind, row_number() OVER (ORDER BY source, ctid) AS place FROM events;
    CREATE TABLE placed_others AS SELECT *, row_number() OVER (ORDER BY ctid) AS place FROM others;
    CREATE INDEX ON placed_events (uid, ts, place);
    ANALYZE placed_events"""

PARALLEL = {"parallel_setup_cost": 0, "parallel_tuple_cost": 0, "min_parallel_table_scan_size": 0,
            "min_parallel_index_scan_size": 0, "max_parallel_workers_per_gather": 8}
INDEXES = {"enable_seqscan": "off", "enable_bitmapscan": "off"}
SPILLS = {"work_mem": "64kB", "hash_mem_multiplier": 1}
PLANS = [{}, INDEXES, SPILLS, {"enable_nestloop": "off", "enable_hashjoin": "off"},
         {"enable_nestloop": "off", "enable_mergejoin": "off", **SPILLS}]

LAST_THREE = "array_agg(id) OVER (PARTITION BY uid ORDER BY ts{place} ROWS 2 PRECEDING)"
BY_KIND = "lag(id) OVER (PARTITION BY kind ORDER BY ts{place})"
# Each has a row for each event. For the oracle, {place} is a further sort key, and else nothing.
FEATURES = [
    f"SELECT id, uid, {LAST_THREE} AS f FROM {{events}} AS e",
    f"SELECT id, uid, ({LAST_THREE} || {BY_KIND}) AS f FROM {{events}} AS e",
    f"SELECT id, uid, {LAST_THREE} || weight AS f FROM {{events}} AS e LEFT JOIN kinds USING (kind)",
    f"SELECT id, uid, {LAST_THREE} || n AS f FROM (SELECT *, {BY_KIND} AS n FROM {{events}} AS e) AS s",
    f"""WITH s AS (SELECT *, {BY_KIND} AS n FROM {{events}} AS e)
        SELECT id, uid, {LAST_THREE} || n AS f FROM s"""]
# These are not for services, and may have any rows.
OTHER_QUERIES = [
    """SELECT id, uid, sum(id) OVER (PARTITION BY uid ORDER BY ts{place} ROWS_RANGE 1d PRECEDING) AS f
       FROM {events} AS e""",
    f"""SELECT id, uid, {LAST_THREE} AS f FROM {{events}} AS e
        WHERE kind IN (SELECT kind FROM kinds WHERE weight > 0)""",
    """SELECT id, uid, array_agg(id) OVER (PARTITION BY uid ORDER BY ts{branch}{place} ROWS 2 PRECEDING) AS f
       FROM (SELECT id, uid, ts, 1 AS branch{place} FROM {events} AS e WHERE uid > 3
             UNION ALL SELECT id, uid, ts, 2{place} FROM {others} WHERE kind > 0) AS s""",
    """SELECT id, uid,
              array_agg(other) OVER (PARTITION BY uid ORDER BY ts{place}{other_place} ROWS 2 PRECEDING) AS f
       FROM {events} AS e JOIN (SELECT id, uid, ts, kind{place} FROM {others}) AS o ({other_columns})
       USING (uid, ts, kind)"""]
LAST_JOINS = [
    """SELECT o.id, e.id FROM others AS o LAST JOIN {events} AS e
       ORDER BY e.ts ON e.uid = o.uid AND e.ts <= o.ts""",
    """SELECT o.id, e.id FROM others AS o
       LAST JOIN (SELECT e.* FROM {events} AS e LEFT JOIN kinds USING (kind)) AS e
       ORDER BY e.ts ON e.uid = o.uid AND e.ts <= o.ts"""]
LAST_JOIN_ORACLE = """
    SELECT o.id, (SELECT id FROM placed_events AS e WHERE e.uid = o.uid AND e.ts <= o.ts
                  ORDER BY ts DESC, place DESC LIMIT 1)
    FROM others AS o"""


def spelled(query, events="events"):
    return query.format(events=events, others="others", place="", branch="", other_place="",
                        other_columns="other, uid, ts, kind")


class Session:
    def __init__(self, connection, seed):
        self.cursor = connection.cursor()
        self.rng = random.Random(seed)
        self.ids = self.rng.sample(range(10 * ROWS), 10 * ROWS)
        self.run(TABLES)
        self.insert("events", ROWS)
        self.insert("others", ROWS // 10)
        self.run("SELECT track('events'); SELECT track('others'); SELECT track('kinds')")
        self.run("ANALYZE")
        self.record_places()

    def run(self, statement, *arguments):
        self.cursor.execute(statement, arguments or None)

    def rows(self, query, *arguments):
        self.run(query, *arguments)
        return Counter(map(repr, self.cursor.fetchall()))

    def insert(self, table, count, users=USERS):
        rows = [(self.ids.pop(), self.rng.randrange(users), f"2024-05-0{self.rng.randint(1, 3)}",
                 self.rng.randint(1, 3), self.rng.randrange(5)) for _ in range(count)]
        self.run(f"INSERT INTO {table} VALUES " + ", ".join(["%s"] * count), *rows)

    def record_places(self):
        self.run(ORACLE_TABLES)

    def expected(self, query, events="placed_events"):
        self.run("SET feature_ext.enable_feature_window = off")
        rows = self.rows(query.format(
            events=events, others="placed_others", place=", place", branch=", branch",
            other_place=", other_place", other_columns="other, uid, ts, kind, other_place"))
        self.run("RESET feature_ext.enable_feature_window")
        return rows

    @contextmanager
    def settings(self, settings):
        self.run("; ".join(f"SET {name} = '{value}'" for name, value in settings.items()))
        yield
        self.run("; ".join(f"RESET {name}" for name in settings))

    def plans(self, count=len(PLANS)):
        """Puts some plans in force, one after another, each with its own number of processes."""
        for plan, processes in zip(self.rng.sample(PLANS, count), self.rng.sample(range(1, 9), count)):
            settings = {**plan, **PARALLEL, "feature_ext.max_processes": processes}
            with self.settings(settings):
                yield settings

    def change_events(self, users):
        """Moves some rows of the first users, and gives their old places to others."""
        for statement in ["UPDATE events SET kind = kind + 1", "UPDATE events SET source = source % 3 + 1",
                          "DELETE FROM events"]:
            self.run(f"{statement} WHERE uid < {users} AND id % 5 = {self.rng.randrange(5)}")
        self.run("VACUUM (INDEX_CLEANUP) events")
        self.insert("events", 20 * users, users)


@pytest.fixture(scope="module")
def server():
    with own_server() as server:
        server.start("shared_preload_libraries = feature_ext", "max_worker_processes = 24",
                     "max_parallel_workers = 16")
        yield server


@pytest.fixture(params=SEEDS)
def session(server, request):
    server.client("createdb", "ties")
    with closing(psycopg2.connect(host=str(server.folder), port=server.port, user="postgres",
                                  dbname="ties")) as connection:
        connection.autocommit = True
        yield Session(connection, request.param)
    server.client("dropdb", "--force", "ties")


def test_the_plans_are_what_they_claim(session):
    session.run("SELECT create_feature_view('f', %s)", spelled(FEATURES[0]))
    for plan, sign in [(INDEXES, "Index Scan"), (SPILLS, "Spilled Runs"),
                       ({**PARALLEL, "feature_ext.max_processes": 8}, "Workers Launched: 7")]:
        with session.settings(plan):
            session.run("EXPLAIN ANALYZE TABLE f")
            lines = "\n".join(line for line, in session.cursor)
        assert "FeatureWindow" in lines and sign in lines, lines


def test_views(session):
    for number, query in enumerate(FEATURES + OTHER_QUERIES):
        session.run(f"SELECT create_feature_view('f{number}', %s)", spelled(query))
        expected = session.expected(query)
        for plan in session.plans():
            assert session.rows(f"TABLE f{number}") == expected, (query, plan)


def test_last_joins(session):
    expected = session.rows(LAST_JOIN_ORACLE)
    for query in LAST_JOINS:
        for plan in session.plans():
            assert session.rows(spelled(query)) == expected, (query, plan)


def test_requests_and_training_sets(session):
    session.insert("requests", 3)
    session.run("SELECT id, to_jsonb(requests)::text FROM requests")
    requests = session.cursor.fetchall()
    for number, query in enumerate(FEATURES):
        session.run(f"SELECT create_feature_view('f{number}', %s)", spelled(query))
        session.run(f"SELECT create_feature_service('s{number}', '{{f{number}:f}}')")
        expected = Counter()
        for own, _ in requests:
            events = f"(TABLE placed_events UNION ALL SELECT *, {ROWS + 1} FROM requests WHERE id = {own})"
            answer = f"SELECT id, to_jsonb(f) FROM ({query}) AS q WHERE id = {own}"
            expected += session.expected(answer, events)
        for plan in session.plans(2):
            # A session keeps the plans of a service.
            session.run(f"COMMENT ON VIEW f{number} IS NULL; ANALYZE events_1")
            answers = [session.rows(f"SELECT %s, request('s{number}', %s) -> 'f'", *request)
                       for request in requests]
            assert sum(answers, Counter()) == expected, (query, plan)
            training = session.rows(f"""SELECT (r -> 'id')::int, r -> 'f' FROM (
                SELECT to_jsonb(training_set('s{number}', 'requests', kind => 'event')) AS r) AS s""")
            assert training == expected, (query, plan)


def test_snapshots(session):
    session.run("SELECT max(snapshot_id) FROM history_meta('events')")
    snapshot = f"snapshot_as_of(NULL::events, {session.cursor.fetchone()[0]})"
    expected = {query: session.expected(query) for query in FEATURES + OTHER_QUERIES}
    expected.update(dict.fromkeys(LAST_JOINS, session.rows(LAST_JOIN_ORACLE)))
    session.change_events(USERS)
    session.change_events(USERS)
    for query, rows in expected.items():
        for plan in session.plans(2):
            assert session.rows(spelled(query, snapshot)) == rows, (query, plan)


def test_refreshes(session):
    queries = [FEATURES[0], FEATURES[2], *OTHER_QUERIES]
    for number, query in enumerate(queries):
        session.run(f"SELECT create_derived_dataset('d{number}', %s)", spelled(query))
    for in_full, plan in zip([False, False, True, False, True], session.plans()):
        session.change_events(5)
        session.record_places()
        for number, query in enumerate(queries):
            session.run(f"SELECT refresh_derived_dataset('d{number}', in_full => {in_full})")
            session.run("SELECT mode FROM derived_imports ORDER BY import_id DESC LIMIT 1")
            assert session.cursor.fetchone() == ("full" if in_full else "incremental",), query
            assert session.rows(f"SELECT id, uid, f FROM d{number}") == session.expected(query), (query, plan)
