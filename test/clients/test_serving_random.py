"""Random feature queries: a request gets what the query itself gives once that row is stored."""

import json
import os
import random

import pytest

from conftest import connect

SEEDS = range(int(os.environ.get("SERVING_SEEDS", "2")))

TABLES = """
    CREATE TABLE events (id int, gone int, uid text, shop int, ts timestamp, amount int, kind text);
    ALTER TABLE events DROP gone;
    CREATE TABLE others (id bigint, uid text, shop bigint, ts timestamp, amount int, kind text);
    CREATE TABLE kinds (kind text PRIMARY KEY, weight int);
    CREATE TABLE rates (shop int, since timestamp, rate int);
    INSERT INTO kinds VALUES ('a', 1), ('b', 10);
    CREATE INDEX ON events (uid, ts DESC);
    CREATE INDEX ON events (shop, ts);
    CREATE INDEX ON others (uid, ts, kind);
    CREATE VIEW big_events AS SELECT * FROM events WHERE amount > 3;"""

# These end at the row itself.
FRAMES_TO_NOW = ["ROWS UNBOUNDED PRECEDING", "ROWS 2 PRECEDING", "ROWS CURRENT ROW", "",
                 "RANGE '3 hours' PRECEDING", "ROWS_RANGE 2h PRECEDING", "ROWS_RANGE 5h OPEN PRECEDING",
                 "ROWS_RANGE 9h PRECEDING MAXSIZE 3", "ROWS 3 OPEN PRECEDING"]
TIMELINE_FRAMES = ["ROWS SINCE DAILY", "ROWS SLIDING 3 HOURLY", "ROWS SINCE (kind = 'a')",
                   "ROWS SLIDING 2 (true)"]
OTHER_FRAMES = ["ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING", "ROWS 2 PRECEDING EXCLUDE CURRENT ROW",
                "RANGE BETWEEN '6 hours' PRECEDING AND '1 hour' PRECEDING", "GROUPS 1 PRECEDING",
                "RANGE '4 hours' PRECEDING EXCLUDE TIES", "RANGE UNBOUNDED PRECEDING EXCLUDE GROUP",
                "ROWS 2 PRECEDING EXCLUDE CURRENT_TIME",
                "ROWS_RANGE BETWEEN 9h PRECEDING AND 2h PRECEDING MAXSIZE 2"]
UNION_FRAMES = ["ROWS 3 PRECEDING", "ROWS_RANGE 4h PRECEDING", "ROWS 2 PRECEDING INSTANCE_NOT_IN_WINDOW",
                "ROWS_RANGE 6h PRECEDING MAXSIZE 4 EXCLUDE CURRENT_ROW"]
AGGREGATES = ["count(*)", "sum(coalesce(amount, 100))", "array_agg(id)", "count_cate(amount, kind)",
              "count(DISTINCT amount)", "avg(amount)", "distinct_count(kind)",
              "max(amount) FILTER (WHERE kind <> 'a')", "count_where(id, amount = first_value(amount))"]
FRAME_FUNCTIONS = ["last_value(id)", "first_value(id)", "time_between_previous_match(ts, kind = 'a')",
                   "previous(kind, 1, false)", "attribution_last_touch(ts, 'kind', kind)"]
OTHER_FUNCTIONS = ["lag(id, 2)", "row_number()", "rank()", "sess_timeout(ts, 7200)", "lag(kind) IGNORE NULLS"]
KEYS = ["uid", "uid", "shop", "uid, kind", "upper(uid)"]


def call(rng, functions, frames, keys=KEYS, union=""):
    frame = rng.choice(frames)
    is_plain = not union and not any(word in frame for word in ("_", "OPEN", "S SINCE", "SLIDING"))
    order = rng.choice(["ts", "ts", "ts NULLS FIRST"]) if is_plain else "ts"
    return f"{rng.choice(functions)} OVER ({union} PARTITION BY {rng.choice(keys)} ORDER BY {order} {frame})"


def any_call(rng):
    return rng.choice([
        call(rng, AGGREGATES + FRAME_FUNCTIONS, FRAMES_TO_NOW + OTHER_FRAMES),
        call(rng, AGGREGATES + FRAME_FUNCTIONS, FRAMES_TO_NOW),
        call(rng, AGGREGATES, TIMELINE_FRAMES),
        call(rng, OTHER_FUNCTIONS, ["", "ROWS 1 PRECEDING"])])


def union_call(rng):
    source = rng.choice(["others", "others, (SELECT * FROM others WHERE amount > 4)", "big_events"])
    return call(rng, AGGREGATES + ["lag(id)"], UNION_FRAMES, ["uid", "shop"], f"UNION {source}")


def queries(rng):
    """Each has the columns id and f, and perhaps more."""
    for _ in range(6):
        yield f"SELECT id, {any_call(rng)} AS f FROM events"
    yield f"SELECT id, {any_call(rng)} AS f, {any_call(rng)} AS g, {any_call(rng)} AS h FROM events"
    yield f"SELECT id, {union_call(rng)} AS f FROM events"
    yield f"SELECT id, {union_call(rng)} AS f, {union_call(rng)} AS g, {any_call(rng)} AS h FROM events"
    # Over a window with other keys, ties have no fixed order.
    by_id = f"OVER (PARTITION BY {rng.choice(KEYS)} ORDER BY ts, id ROWS 2 PRECEDING)"
    yield f"SELECT id, array_agg(n) {by_id} AS f FROM (SELECT *, {any_call(rng)}::text AS n FROM events)"
    yield f"""SELECT id, {call(rng, ['sum(n)'], FRAMES_TO_NOW, ['uid', 'uid, kind'])} AS f
              FROM (SELECT *, {call(rng, ['count(*)'], FRAMES_TO_NOW, ['uid'])} AS n FROM events)"""
    yield f"""WITH first AS (SELECT *, {any_call(rng)} AS g FROM events)
              SELECT id, g, sum(amount) {by_id} AS f FROM first ORDER BY f"""
    yield f"""SELECT id, rate, {call(rng, ['sum(weight * rate)'], FRAMES_TO_NOW, ['uid', 'uid, weight'])} AS f
              FROM events LEFT JOIN kinds USING (kind)
              LAST JOIN rates ORDER BY since ON rates.shop = events.shop AND since <= ts"""
    yield f"""SELECT a.id, f, g FROM (SELECT id, {any_call(rng)} AS f FROM events) AS a
              LAST JOIN (SELECT id, {rng.choice([any_call, union_call])(rng)} AS g FROM events) AS b
              ON a.id = b.id"""
    yield """SELECT e.id, o.id AS f, (SELECT sum(amount) FROM big_events WHERE uid = e.uid AND ts <= e.ts)
             FROM events AS e LAST JOIN events AS o ORDER BY o.ts ON o.shop = e.shop AND o.ts <= e.ts"""
    plain_call = call(rng, AGGREGATES, ["RANGE '2 hours' PRECEDING", "ROWS 2 PRECEDING"])
    yield f"""SELECT id, f FROM (
                  SELECT id, is_own, {plain_call} AS f
                  FROM (SELECT *, true AS is_own FROM events UNION ALL SELECT *, false FROM others))
              WHERE is_own"""
    yield """SELECT id, lead(id, 2) OVER w AS f, sum(id) OVER (w ROWS BETWEEN CURRENT ROW AND 2 FOLLOWING)
             FROM events WINDOW w AS (PARTITION BY uid ORDER BY ts DESC, id DESC)"""


def random_row(rng, number, days=(1, 2), may_lack_time=False):
    time = f"2024-05-0{rng.choice(days)} {rng.randrange(0, 24, 2) + rng.choice([0, 0, 1]):02}:00"
    return {"id": number, "uid": rng.choice(["ann", "ann", "Ann", "bob", None]), "shop": rng.choice([1, 2]),
            "ts": None if may_lack_time and rng.random() < 0.03 else time,
            "amount": rng.choice([None, *range(9)]), "kind": rng.choice(["a", "b", "c", None])}


class Session:
    def __init__(self, connection):
        self.connection = connection
        self.cursor = connection.cursor()

    def run(self, sql, *parameters):
        self.cursor.execute(sql, parameters or None)
        return [row[0] for row in self.cursor.fetchall()] if self.cursor.description else None

    def insert(self, table, rows):
        self.run(f"INSERT INTO {table} SELECT * FROM jsonb_populate_recordset(NULL::{table}, %s)",
                 json.dumps(rows))

    def fill(self, rng):
        self.run("TRUNCATE events, others, rates")
        for table in "events", "others":
            self.insert(table, [random_row(rng, number, may_lack_time=True) for number in range(60)])
        self.insert("rates", [{"shop": row["shop"], "since": row["ts"], "rate": row["id"]}
                              for row in (random_row(rng, number) for number in range(8))])
        # An index keeps these rows where they were, but a scan finds them later.
        self.run("UPDATE events SET amount = amount WHERE id % 5 = 0")

    def serve(self, sql):
        self.run("SELECT create_feature_view('v', %s), create_feature_service('s', '{v}')", sql)

    def batch(self, condition):
        """The filter comes after the windows, and leaves the plan as it is for the whole view."""
        return self.run(f"WITH r AS MATERIALIZED (TABLE v) SELECT to_jsonb(r) FROM r WHERE {condition} "
                        "ORDER BY id")

    def request(self, rows):
        return self.run("SELECT request('s', %s)", json.dumps(rows))[0]

    def training_set(self, rows, ways):
        """Enough copies of the requests that one pass is the cheaper way, where there is one."""
        self.run(f"CREATE TEMP TABLE asked AS SELECT {', '.join(rows[0])} FROM generate_series(1, 8), "
                 "jsonb_populate_recordset(NULL::events, %s) WITH ORDINALITY "
                 "ORDER BY generate_series, ordinality", json.dumps(rows))
        self.run("SET LOCAL client_min_messages = debug1")
        kind = "'event'" if "id" in rows[0] else "NULL"
        found = self.run(f"SELECT to_jsonb(t) FROM training_set('s', 'asked', kind => {kind}) AS t")
        ways.add([text for text in self.connection.notices if "answering" in text][-1]
                 .split("requests ")[1].strip())
        self.run("SET LOCAL client_min_messages = warning; DROP TABLE asked")
        assert found == found[:len(rows)] * 8
        return found[:len(rows)]


@pytest.fixture(scope="module")
def session(module_database):
    with connect(module_database) as connection:
        opened = Session(connection)
        opened.run(f"{TABLES} SET feature_ext.dialect = 'on'")
        yield opened


@pytest.fixture
def transaction(session):
    session.run("BEGIN")
    yield
    session.run("ROLLBACK")


@pytest.mark.parametrize("seed", SEEDS)
def test_requests_equal_the_batch_answer(session, transaction, seed):
    rng = random.Random(seed)
    session.fill(rng)
    ways = set()
    for sql in queries(rng):
        session.run("SAVEPOINT query")
        session.serve(sql)
        events = [random_row(rng, 1000 + number) for number in range(4)]
        answers = session.request(events)
        for event, answer in zip(events, answers):
            session.run("SAVEPOINT event")
            session.insert("events", [event])
            assert [answer] == session.batch("id >= 1000"), (sql, event)
            session.run("ROLLBACK TO event")

        keys = [name for name in ("uid", "shop", "ts") if name in sql] + ["kind"] * ("uid, kind" in sql)
        for rows in events, [{name: event[name] for name in keys} for event in events]:
            session.run("SAVEPOINT keys; SELECT create_feature_service('s', '{v}', 'v2', %s), "
                        "promote_feature_service('s', 'v2')", keys)
            answers = session.request(rows)
            found = session.training_set(rows, ways)
            assert [{name: row[name] for name in answers[0]} for row in found] == answers, (sql, rows)
            session.run("ROLLBACK TO keys")
        session.run("ROLLBACK TO query")
    assert ways == {"in one pass", "one by one"}


def stored_features(session, ways, ids, as_of=None):
    session.run("SET LOCAL client_min_messages = debug1")
    del session.connection.notices[:]
    found = session.run("SELECT to_jsonb(training_set('s', %s, kind => 'stored', as_of => %s))",
                        f"SELECT unnest(ARRAY{ids}) AS id", as_of)
    ways.update(way for way in ("in one pass", "one by one") if way in "".join(session.connection.notices))
    session.run("SET LOCAL client_min_messages = warning")
    return found


def test_many_stored_events_take_one_pass(session, transaction):
    session.run("""INSERT INTO events (id, uid, ts, amount)
                   SELECT n, n % 20000, timestamp '2024-01-01' + n * interval '1 min', 1
                   FROM generate_series(1, 100000) AS n;
                   ALTER TABLE events ADD PRIMARY KEY (id); ANALYZE events""")
    session.serve("SELECT sum(amount) OVER (PARTITION BY uid ORDER BY ts ROWS 3 PRECEDING) AS f FROM events")
    ways = set()
    assert len(stored_features(session, ways, list(range(1, 5001)))) == 5000
    assert ways == {"in one pass"}


@pytest.mark.parametrize("seed", SEEDS)
def test_stored_events_get_what_was_served_before_their_insertion(database, connection, seed):
    """The log is in the order of time. Where it ties across tables, the event table's rows come last."""
    rng = random.Random(seed)
    session = Session(connection)
    session.run(f"""{TABLES} ALTER TABLE events ADD PRIMARY KEY (id); SET feature_ext.dialect = 'on';
                    INSERT INTO rates VALUES (1, '2024-01-01', 3), (2, '2024-05-01 12:00', 5)""")
    session.run("SELECT track('events'), track('others'), track('kinds'), track('rates')")
    session.run("SELECT create_feature_view('of_others', %s), create_feature_view('of_big', %s)",
                f"SELECT {call(rng, AGGREGATES, FRAMES_TO_NOW, ['uid'])} AS other FROM others",
                f"SELECT {call(rng, AGGREGATES, FRAMES_TO_NOW, ['uid'])} AS big FROM big_events")
    views = list(queries(rng))
    for number, sql in enumerate(views):
        session.run("SELECT create_feature_view(%s, %s), create_feature_service('s', %s, %s, NULL, 'event')",
                    f"v{number}", sql, [f"v{number}"] + ["of_others", "of_big"] * (number == 0), str(number))

    log = [(rng.choice(["events", "events", "others"]), random_row(rng, 0, days=(1,))) for _ in range(36)]
    log.sort(key=lambda entry: (entry[1]["ts"], entry[0] == "events"))
    served = []
    for number, (table, row) in enumerate(log):
        row["id"] = number
        if table == "events":
            served.append(session.run("SELECT request('s', %s, n::text) FROM generate_series(0, %s) AS n",
                                      json.dumps(row), len(views) - 1))
        session.insert(table, [row])
    ids = [answers[0]["id"] for answers in served]

    def check(as_of=None):
        ways = set()
        for number, sql in enumerate(views):
            session.run("BEGIN; SELECT promote_feature_service('s', %s)", str(number))
            expected = [answers[number] for answers in served]
            assert stored_features(session, ways, ids * 2, as_of) == expected * 2, sql
            for at in rng.sample(range(len(ids)), 2):
                assert stored_features(session, ways, [ids[at]], as_of) == [expected[at]], sql
            session.run("ROLLBACK")
        assert ways == {"in one pass", "one by one"}

    check()
    [before] = session.run("SELECT now()")
    session.run("UPDATE events SET amount = 9 WHERE id % 3 = 0; DELETE FROM others WHERE id % 2 = 0;"
                "DELETE FROM events WHERE id % 5 = 0; UPDATE kinds SET weight = 7; TRUNCATE rates")
    session.insert("events", [random_row(rng, 100 + number) for number in range(10)])
    check(before)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_pass_answers_timelines_sessions_and_distinct_counts(session, transaction, seed):
    rng = random.Random(seed)
    session.fill(rng)
    counts = ["count(DISTINCT amount)", "count(DISTINCT kind) FILTER (WHERE amount > 2)", "avg(amount)",
              "count_cate(amount, kind)", "array_agg(id)"]
    calls = [call(rng, [function], [frame], ["uid"])
             for function in counts for frame in TIMELINE_FRAMES + rng.sample(FRAMES_TO_NOW, 3)]
    calls += [f"{function} OVER (PARTITION BY uid ORDER BY ts {nulls})" for nulls in ("", "NULLS FIRST")
              for function in ("sess_timeout(ts, 7200)", "sess_end_if(ts, kind = 'a')", "row_number()")]
    calls += [f"array_agg(id) OVER (PARTITION BY uid ORDER BY ts NULLS FIRST {frame})"
              for frame in TIMELINE_FRAMES]
    calls += [call(rng, FRAME_FUNCTIONS, TIMELINE_FRAMES[:2], ["uid"]) for _ in range(4)]
    session.serve(f"SELECT {', '.join(f'{text} AS f{at}' for at, text in enumerate(calls))} FROM events")
    events = [random_row(rng, 1000 + number) for number in range(25)]
    ways = set()
    for rows in events, [{"uid": event["uid"], "ts": event["ts"]} for event in events]:
        for row, found, answer in zip(rows, session.training_set(rows, ways), session.request(rows)):
            assert [text for at, text in enumerate(calls) if found[f"f{at}"] != answer[f"f{at}"]] == [], row
    assert ways == {"in one pass"}


@pytest.mark.parametrize("zone, way", [("UTC", "in one pass"), ("Etc/GMT-9", "in one pass"),
                                       ("Europe/Paris", "one by one")])
def test_days_of_a_timestamptz_take_one_pass_if_all_have_24_hours(session, transaction, zone, way):
    rng = random.Random(0)
    session.run(f"SET LOCAL timezone = '{zone}'; ALTER TABLE others ALTER ts TYPE timestamptz")

    def around_the_clock_change(numbers):
        return [{**random_row(rng, number), "ts": f"2024-03-{rng.randrange(29, 32)} {rng.randrange(4, 8)}:00"}
                for number in numbers]

    session.insert("others", around_the_clock_change(range(60)))
    session.serve("SELECT count(*) OVER (PARTITION BY uid ORDER BY ts RANGE '1 day' PRECEDING) AS f "
                  "FROM others")
    events = around_the_clock_change(range(1000, 1025))
    ways = set()
    for rows in events, [{"uid": event["uid"], "ts": event["ts"]} for event in events]:
        assert [{"f": row["f"]} for row in session.training_set(rows, ways)] == session.request(rows)
    assert ways == {way}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_precomputed_row_is_the_latest_that_is_not_too_old(session, transaction, seed):
    rng = random.Random(seed)
    session.fill(rng)
    session.run("SELECT create_feature_view('v', %s), "
                "create_feature_service('s', '{v}', keys => '{uid, ts}', max_age => '5 hours')",
                "SELECT uid, ts, ts AS since, coalesce(id, -1) AS found, weight "
                "FROM events LEFT JOIN kinds USING (kind)")
    rows = [{name: row[name] for name in ("uid", "ts")} for row in (random_row(rng, 0) for _ in range(30))]
    expected = session.run("""
        SELECT jsonb_build_object('uid', r.uid, 'ts', r.ts, 'since', e.ts, 'found', coalesce(e.id, -1),
                                  'weight', (SELECT weight FROM kinds WHERE kind = e.kind))
        FROM jsonb_populate_recordset(NULL::events, %s) WITH ORDINALITY AS r
        LEFT JOIN events AS e ON e.ctid = (
            SELECT ctid FROM events WHERE uid = r.uid AND ts BETWEEN r.ts - interval '5 hours' AND r.ts
            ORDER BY ts DESC, ctid DESC LIMIT 1)
        ORDER BY ordinality""", json.dumps(rows))
    ways = set()
    assert session.request(rows) == session.training_set(rows, ways) == expected
    assert ways == {"in one pass"}


@pytest.mark.parametrize("source", [
    "events LEFT JOIN kinds USING (kind) WINDOW w AS (",
    "events WINDOW w AS (UNION (SELECT others.* FROM others JOIN kinds USING (kind))"])
def test_a_join_does_not_reorder_the_ties_of_a_training_set(session, transaction, source):
    rng = random.Random(0)
    session.fill(rng)
    session.run("UPDATE events SET ts = '2024-05-01'; UPDATE others SET ts = '2024-05-01';"
                "SET LOCAL enable_hashjoin = off")
    column = "weight" if "LEFT" in source else "kind"
    session.serve(f"SELECT array_agg(id || ' ' || {column}) OVER w AS f FROM {source} "
                  "PARTITION BY uid ORDER BY ts ROWS 30 PRECEDING)")
    rows = [random_row(rng, 1000 + number) for number in range(20)]
    ways = set()
    assert [{"f": row["f"]} for row in session.training_set(rows, ways)] == session.request(rows)
    assert ways == {"in one pass"}


@pytest.mark.parametrize("seed", SEEDS)
def test_an_instant_has_the_features_of_its_last_event(session, transaction, seed):
    rng = random.Random(seed)
    session.fill(rng)
    last_events = session.run("SELECT DISTINCT ON (uid, ts) to_jsonb(events) FROM events "
                              "WHERE ts IS NOT NULL ORDER BY uid, ts, ctid DESC")
    last_events.sort(key=lambda event: event["id"])
    calls = [call(rng, AGGREGATES, [frame], ["uid"]) for frame in FRAMES_TO_NOW + TIMELINE_FRAMES]
    calls += [call(rng, FRAME_FUNCTIONS[:3], FRAMES_TO_NOW, ["uid"]) for _ in range(4)]
    columns = ", ".join(f"{text} AS f{number}" for number, text in enumerate(calls))
    for sql in (f"SELECT id, {columns} FROM events",
                f"SELECT id, {call(rng, AGGREGATES, UNION_FRAMES[:2], ['uid'], 'UNION others')} FROM events",
                """SELECT id, sum(n) OVER (PARTITION BY uid ORDER BY ts NULLS FIRST)
                   FROM (SELECT *, count(*) OVER (PARTITION BY uid ORDER BY ts) AS n FROM events)""",
                f"""SELECT a.id, f, g FROM (SELECT id, {rng.choice(calls)} AS f FROM events) AS a
                    LAST JOIN (SELECT id, {rng.choice(calls)} AS g FROM events) AS b ON a.id = b.id""",
                f"""SELECT id, {call(rng, ['sum(n)'], FRAMES_TO_NOW, ['uid'])}
                    FROM (SELECT *, {call(rng, ['count(*)'], FRAMES_TO_NOW, ['uid'])} AS n FROM events)"""):
        session.run("SAVEPOINT query")
        session.serve(sql)
        expected = session.batch(f"id IN ({', '.join(str(event['id']) for event in last_events)})")
        answers = session.request([{"uid": event["uid"], "ts": event["ts"]} for event in last_events])
        assert answers == [{**row, "id": None} for row in expected], sql
        session.run("ROLLBACK TO query")


@pytest.mark.parametrize("seed", SEEDS)
def test_later_events_change_only_what_looks_ahead(session, transaction, seed):
    rng = random.Random(seed)
    session.fill(rng)
    ahead = ["count(*) OVER (PARTITION BY uid)", "lead(id) OVER (PARTITION BY uid ORDER BY ts)",
             "count(*) OVER (ORDER BY ts RANGE BETWEEN CURRENT ROW AND '1 day' FOLLOWING)",
             "rank() OVER (ORDER BY amount)", "(SELECT count(*) FROM others WHERE others.ts > events.ts)"]
    # A row with no time comes after all others.
    session.run("DELETE FROM events WHERE ts IS NULL")
    columns = [*ahead, *(any_call(rng) for _ in range(12))]
    sql = f"SELECT id, {', '.join(f'{text} AS f{number}' for number, text in enumerate(columns))} FROM events"
    session.run("SELECT create_feature_view('v', %s)", sql)
    marked = session.run("SELECT name FROM analyze_sql(%s) WHERE looks_ahead", sql)
    session.run("SELECT create_feature_service('s', array_agg('v:' || name)) FROM analyze_sql(%s) "
                "WHERE NOT looks_ahead", sql)

    requests = [random_row(rng, 1000 + number) for number in range(10)]
    before, answers = session.batch("id < 100"), session.request(requests)
    for table in "events", "others":
        session.insert(table, [random_row(rng, 100 + number, days=(3,)) for number in range(40)])
    changed = {name for old, new in zip(before, session.batch("id < 100")) for name in old
               if old[name] != new[name]}
    assert sorted(changed) == marked == [f"f{number}" for number in range(len(ahead))]
    assert session.request(requests) == answers
