"""Feature services over distributed tables answer as they do on a single server."""

import json
import uuid

import psycopg2
import pytest

from jobs import Session
from own_server import PASSWORD

WEEK = "WINDOW w AS (PARTITION BY user_id ORDER BY ts ROWS_RANGE 7d PRECEDING)"
RECENT = f"SELECT count(*) OVER w AS n, sum(amount) OVER w AS spent FROM events {WEEK}"
INSTANTS = "SELECT user_id, ts + interval '1 h' AS ts, id AS label FROM events WHERE id % 7 = 0 " \
           "UNION ALL SELECT 'nobody', '2024-05-03', 0 ORDER BY label DESC"


def serve(both, *queries, options=""):
    name = f"s{uuid.uuid4().hex}"
    views = [f"{name}_{number}" for number in range(len(queries))]
    for session in both.single, both.citus:
        for view, query in zip(views, queries):
            session.rows("SELECT feature_ext.create_feature_view(%s, %s)", view, query)
        session.rows(f"SELECT feature_ext.create_feature_service(%s, %s{options})", name, views)
    return name


def agree_in_order(both, sql, *parameters):
    expected = both.single.rows(sql, *parameters)
    assert expected
    assert both.citus.rows(sql, *parameters) == expected


def agree_on_requests(both, service, requests, kind):
    """As a training set and, unless they are stored, as an array and one by one."""
    agree_in_order(both, "SELECT * FROM training_set(%s, %s, kind => %s)", service, requests, kind)
    if kind != "stored":
        objects = both.single.value(f"SELECT jsonb_agg(to_jsonb(r) - 'label') FROM ({requests}) AS r")
        for given in objects, objects[0], objects[-1], []:
            agree_in_order(both, "SELECT request(%s, %s)", service, json.dumps(given))


def distributed(both, definition, table, key="user_id"):
    both.run(definition)
    both.citus.rows("SELECT create_distributed_table(%s, %s)", table, key)


@pytest.mark.parametrize("query", [
    RECENT,
    f"""SELECT lag(mood) OVER w AS mood_before, count_cate(1, category) OVER w AS categories,
               ts - lag(ts) OVER w AS gap, avg(amount::float8 / 8) OVER w AS mean, lag(_acme) OVER w AS tenant
        FROM events LEFT JOIN items USING (item) {WEEK}""",
    """SELECT plan, p.price AS listed FROM events e
       ASOF LEFT JOIN profiles f ON e.user_id = f.user_id AND e.ts >= f.ts
       ASOF LEFT JOIN prices p ON p.item = 1 AND e.ts >= p.ts""",
    """SELECT count(*) OVER w AS n FROM (SELECT user_id, ts FROM events) AS e
       WINDOW w AS (UNION (SELECT user_id, ts FROM profiles) PARTITION BY user_id ORDER BY ts
                    ROWS_RANGE 2d PRECEDING)""",
    """SELECT (SELECT count(*) FROM profiles p WHERE p.user_id = e.user_id AND p.ts <= e.ts) AS changes,
       n FROM events e
       LEFT JOIN (SELECT user_id, count(*) AS n FROM profiles GROUP BY 1) AS g USING (user_id)""",
    f"""SELECT max(n) OVER w AS busiest
        FROM (SELECT user_id, ts, count(*) OVER w AS n FROM events {WEEK}) AS counted {WEEK}"""])
def test_features(both, query):
    service = serve(both, query)
    agree_on_requests(both, service, INSTANTS, "instant")
    agree_on_requests(both, service, "SELECT * FROM events WHERE id % 11 = 0 ORDER BY id", "event")
    agree_on_requests(both, service, "SELECT * FROM events ORDER BY id", "stored")


@pytest.mark.parametrize("table, partitioning", [("plain", ""), ("parted", "PARTITION BY LIST (plan)")])
def test_ties_and_dropped_columns(both, table, partitioning):
    both.run(f"CREATE TABLE {table} (gone int, id int, user_id text, ts timestamp, plan text) {partitioning}")
    if partitioning:
        both.run("CREATE TABLE parted_rest PARTITION OF parted DEFAULT")
        both.run("CREATE TABLE parted_some PARTITION OF parted "
                 "FOR VALUES IN ('plan 41', 'plan 62', 'plan 83')")
    distributed(both, f"ALTER TABLE {table} DROP gone", table)
    for session in both.single, both.citus:
        session.rows(f"INSERT INTO {table} SELECT n, 'u' || n % 7, date '2024-05-01' + n % 2, 'plan ' || n "
                     "FROM generate_series(1, 100) AS n")
    service = serve(both, f"""SELECT lag(plan) OVER w AS before, lag(to_jsonb(t)) OVER w AS whole,
                                     count(*) OVER (PARTITION BY user_id ORDER BY ts GROUPS 1 PRECEDING) AS n
                              FROM {table} AS t {WEEK}""")
    for kind in "event", "stored":
        agree_on_requests(both, service, f"SELECT * FROM {table} ORDER BY id", kind)


def test_several_views_and_precomputed_rows(both):
    distributed(both, "CREATE TABLE scores (person text PRIMARY KEY, score float8)", "scores", "person")
    both.run("INSERT INTO scores SELECT 'u' || n, n / 7.0 FROM generate_series(1, 15) AS n")
    service = serve(both, RECENT, "SELECT score FROM scores", "SELECT category FROM items",
                    options=""", kind => 'instant', aliases => '{"person": "user_id"}'""")
    both.run("SET extra_float_digits = 1; SET DateStyle = 'ISO, DMY'")
    agree_on_requests(both, service, "SELECT user_id, ts, item FROM events ORDER BY id", "instant")
    agree_in_order(both, "SELECT request(%s, %s)", service,
                   '{"user_id": "u1", "ts": "02/05/2024", "item": 1}')


def test_reference_tables_alone(both):
    service = serve(both, "SELECT lag(price) OVER (PARTITION BY item ORDER BY ts) AS before FROM prices")
    for kind in "event", "stored":
        agree_on_requests(both, service, "SELECT * FROM prices ORDER BY price", kind)


def test_the_sessions_time_zone_and_writes(both):
    distributed(both, "CREATE TABLE logins (user_id text, ts timestamptz)", "logins")
    service = serve(both, "SELECT max(ts::date) OVER (PARTITION BY user_id ORDER BY ts) AS day FROM logins",
                    options=", kind => 'instant'")
    both.run("SET TimeZone = 'Asia/Tokyo'")
    both.run("BEGIN")
    both.run("INSERT INTO logins SELECT 'u' || n, '2024-05-01 20:00Z' FROM generate_series(1, 9) AS n")
    request = '{"user_id": "u3", "ts": "2024-05-02 05:00"}'
    assert both.citus.value("SELECT request(%s, %s)", service, request) == {"day": "2024-05-02"}
    agree_on_requests(both, service, "SELECT * FROM logins ORDER BY 1", "instant")
    both.run("ROLLBACK")


def test_a_table_that_is_distributed_later_and_a_shard_that_moves(both):
    both.run("CREATE TABLE served AS SELECT user_id, ts, amount FROM events ORDER BY id")
    both.run("CREATE VIEW viewed AS TABLE served")
    service = serve(both, RECENT.replace("events", "viewed"))
    agree_on_requests(both, service, INSTANTS, "instant")
    both.citus.rows("SELECT create_distributed_table('served', 'user_id', colocate_with => 'none')")
    agree_on_requests(both, service, INSTANTS, "instant")
    both.citus.rows("SELECT isolate_tenant_to_new_shard('served', 'u7', "
                    "shard_transfer_mode => 'block_writes')")
    agree_on_requests(both, service, INSTANTS, "instant")


def test_the_report_on_logged_requests(both):
    distributed(both, "CREATE TABLE logged (user_id text, ts timestamp, amount int)", "logged")
    service = serve(both, RECENT.replace("events", "logged"), options=", kind => 'event'")
    for n in range(12):
        event = {"user_id": f"u{n % 5}", "ts": f"2024-05-{n + 2:02}", "amount": n}
        agree_in_order(both, "SELECT log_request(%s, %s)", service, json.dumps(event))
        if n != 11:
            both.run("INSERT INTO logged VALUES ('{user_id}', '{ts}', {amount})".format(**event))
    both.run("INSERT INTO logged VALUES ('u1', '2024-05-01', 100)")
    agree_in_order(both, "SELECT * FROM request_report(%s) WHERE difference_share > 0", service)


def test_rights(both, cluster):
    role = f"r{uuid.uuid4().hex}"
    invoker, owner = serve(both, RECENT), serve(both, RECENT, options=", security => 'owner'")
    both.citus.rows(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
    both.citus.rows("INSERT INTO pg_dist_authinfo VALUES (0, %s, %s)", role, f"password={PASSWORD}")
    both.citus.rows(f'GRANT SELECT ON "{owner}@", {invoker}_0 TO {role}')
    call = """SELECT feature_ext.request(%s, '{"user_id": "u1", "ts": "2024-05-04"}')"""
    expected = both.single.value(call, owner)
    with Session(**{**cluster.options(), "user": role}) as user:
        assert user.value(call, owner) == expected
        assert user.refusal(call, invoker) == "42501"
        both.citus.rows(f"GRANT SELECT ON events TO {role}")
        assert user.value(call, invoker) == expected
        both.citus.rows("ALTER TABLE events ENABLE ROW LEVEL SECURITY")
        try:
            assert user.value(call, invoker) == {"n": 0, "spent": None}
        finally:
            both.citus.rows("ALTER TABLE events DISABLE ROW LEVEL SECURITY")


@pytest.mark.parametrize("queries, words", [
    ([RECENT.replace("BY user_id", "BY item")], 'several shards of "events"'),
    ([RECENT, "SELECT count(*) OVER (PARTITION BY item ORDER BY ts) AS m FROM events"], 'shards of "events"'),
    ([RECENT.replace("BY user_id", "BY lower(user_id)")], 'several shards of "events"'),
    (["SELECT plan FROM events e ASOF LEFT JOIN profiles p ON e.kind = p.plan AND e.ts >= p.ts"],
     "several shards"),
    (["""SELECT count(*) OVER w AS n FROM (SELECT user_id, ts FROM events) AS e WINDOW w AS
         (UNION (SELECT plan AS user_id, ts FROM profiles)
          PARTITION BY user_id ORDER BY ts ROWS 2 PRECEDING)"""],
     'several shards of "profiles"'),
    (["""SELECT n FROM events LEFT JOIN (SELECT user_id, count(*) AS n FROM profiles GROUP BY 1
         ORDER BY 2 LIMIT 3) AS g USING (user_id)"""], "several shards"),
    (["""SELECT n FROM events LEFT JOIN (SELECT user_id, rank() OVER (ORDER BY count(*)) AS n FROM profiles
         GROUP BY 1) AS g USING (user_id)"""], "several shards"),
    ([RECENT.replace("count(*) OVER w", "(SELECT count(*) FROM profiles)")], 'several shards of "profiles"'),
    ([RECENT, f"SELECT count(*) OVER w AS m FROM notes {WEEK}"], 'cannot read both "notes" and Citus table')])
def test_what_one_shard_cannot_answer_is_refused(both, queries, words):
    name = f"s{uuid.uuid4().hex}"
    for number, query in enumerate(queries):
        both.citus.rows("SELECT create_feature_view(%s, %s)", f"{name}_{number}", query)
    views = ", ".join(f"{name}_{number}" for number in range(len(queries)))
    both.refuses(f"SELECT create_feature_service('{name}', '{{{views}}}')", "0A000", words)


def test_refused_requests(both):
    service = serve(both, RECENT)
    both.refuses(f"""SELECT request('{service}', '{{"user_id": null, "ts": "2024-05-04"}}')""", "22004",
                 'needs a value for "user_id"')
    both.refuses(f"SELECT * FROM training_set('{service}', 'events', kind => 'event', as_of => now())",
                 "0A000", "has no snapshots")
    stored_last = """SELECT user_id, ts, CASE WHEN id = 9 THEN amount ELSE -1 END AS amount
                     FROM events ORDER BY id"""
    both.refuses(f"SELECT * FROM training_set('{service}', '{stored_last}')", "42702", "could be a label")
    of_events = serve(both, RECENT, options=", kind => 'event'")
    both.refuses(f"SELECT * FROM training_set('{of_events}', '{stored_last}')", "22023",
                 "row 9 of the requests")
    requests = [{"user_id": f"u{n}", "ts": "2024-05-04" if n != 8 else "soon"} for n in range(9)]
    with pytest.raises(psycopg2.Error, match="request 9 of the array"):
        both.citus.rows("SELECT request(%s, %s)", service, json.dumps(requests))
