"""Feature services among several roles, sessions and servers."""

import json
import subprocess
import uuid
from pathlib import Path

import psycopg2
import pytest

from conftest import connect, execute, fresh_database
from own_server import own_server

EXAMPLE = Path(__file__).parents[2] / "examples" / "recommendation.sql"

SETUP = """
    CREATE TABLE events (uid text, ts timestamp, amount int, tenant text, secret text);
    CREATE TABLE refunds (uid text, ts timestamp, amount int);
    CREATE INDEX ON events (uid, ts);
    INSERT INTO events VALUES ('ann', '2024-05-01', 1, 'mine'), ('ann', '2024-05-02', 10, 'theirs');
    INSERT INTO refunds VALUES ('ann', '2024-05-02', 100);
    SELECT feature_ext.create_feature_view('spending', $$
        SELECT sum(amount) OVER w AS total FROM (SELECT uid, ts, amount FROM events)
        WINDOW w AS (UNION refunds PARTITION BY uid ORDER BY ts ROWS 5 PRECEDING)$$, 'it''s all');
    SELECT feature_ext.create_feature_service('shop', '{spending}')"""
REQUEST = {"uid": "ann", "ts": "2024-05-03"}


def run(connection, sql, *parameters):
    cursor = connection.cursor()
    cursor.execute(sql, parameters or None)
    return cursor.fetchall() if cursor.description else None


def ask(connection, service="shop", version=None):
    [(answer,)] = run(connection, "SELECT feature_ext.request(%s, %s, %s)",
                      service, json.dumps(REQUEST), version)
    return answer


def totals(connection, service="shop"):
    """By a request, and by a training set that is large enough for one pass."""
    batch = run(connection, "SELECT DISTINCT total FROM feature_ext.training_set(%s, %s) AS t (total bigint)",
                service, "SELECT 'ann' AS uid, date '2024-05-03' AS ts FROM generate_series(1, 200)")
    return {ask(connection, service)["total"], *(total for (total,) in batch)}


def refused(connection, sql, message):
    with pytest.raises(psycopg2.Error, match=message):
        run(connection, sql)


@pytest.fixture
def role(connection):
    """Has no rights yet. The service exists."""
    name = f"reader_{uuid.uuid4().hex}"
    run(connection, f"{SETUP}; CREATE ROLE {name}")
    yield name
    run(connection, f"RESET ROLE; DROP OWNED BY {name} CASCADE; DROP ROLE {name}")


def test_a_request_needs_the_right_to_all_that_it_reads(connection, role):
    assert totals(connection) == {111}
    grants = {"view spending": "SELECT ON spending", "table events": "SELECT (uid, ts, amount) ON events",
              "table refunds": "SELECT ON refunds"}
    run(connection, "".join(f"GRANT {grant} TO {role};" for grant in grants.values()) + f"SET ROLE {role}")
    assert totals(connection) == {111}
    for name, grant in grants.items():
        run(connection, f"RESET ROLE; REVOKE {grant} FROM {role}; SET ROLE {role}")
        for attempt in ask, totals:
            with pytest.raises(psycopg2.errors.InsufficientPrivilege, match=name):
                attempt(connection)
        refused(connection, "TABLE spending", "permission denied")
        run(connection, f"RESET ROLE; GRANT {grant} TO {role}")


def test_row_security_applies_to_each_user(connection, role):
    run(connection, f"""GRANT SELECT ON spending, events, refunds TO {role};
                        ALTER TABLE events ENABLE ROW LEVEL SECURITY;
                        CREATE POLICY own ON events USING (tenant = current_setting('app.tenant'))""")
    assert totals(connection) == {111}
    run(connection, f"SET ROLE {role}; SET app.tenant = 'mine'")
    assert totals(connection) == {101}
    run(connection, "SET app.tenant = 'theirs'")
    assert totals(connection) == {110}
    run(connection, "SET row_security = off")
    with pytest.raises(psycopg2.Error, match="row-level security"):
        ask(connection)
    run(connection, f"RESET row_security; RESET ROLE; ALTER ROLE {role} BYPASSRLS; SET ROLE {role}")
    assert totals(connection) == {111}
    run(connection, f"RESET ROLE; ALTER ROLE {role} NOBYPASSRLS; SET ROLE {role}")
    assert totals(connection) == {110}


def test_stored_events_and_snapshots_keep_to_the_users_rights(connection, role):
    run(connection, f"""SELECT feature_ext.track('events'), feature_ext.track('refunds');
                        GRANT SELECT ON spending, events, refunds TO {role};
                        ALTER TABLE events ENABLE ROW LEVEL SECURITY;
                        CREATE POLICY own ON events USING (tenant = 'theirs')""")
    [(before,)] = run(connection, "SELECT now()")
    run(connection, f"UPDATE events SET amount = 0; SET ROLE {role}")

    def stored(day, as_of):
        return run(connection, "SELECT * FROM feature_ext.training_set('shop', %s, kind => 'stored', "
                   "as_of => %s) AS t (total bigint)",
                   f"SELECT 'ann' AS uid, date '{day}' AS ts, {10 if as_of else 0} AS amount", as_of)

    assert stored("2024-05-02", None) == [(100,)]
    with pytest.raises(psycopg2.Error, match="names no stored event"):
        stored("2024-05-01", None)
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        stored("2024-05-02", before)
    run(connection, f"RESET ROLE; SELECT feature_ext.grant_history('events', '{role}'); SET ROLE {role}")
    assert stored("2024-05-02", before) == [(110,)]


@pytest.mark.parametrize("is_snapshot", [False, True])
def test_stored_events_of_partitions_tie_in_the_order_of_their_bounds(connection, is_snapshot):
    run(connection, """
        CREATE TABLE pay (id int PRIMARY KEY, ts timestamp) PARTITION BY RANGE (id);
        CREATE TABLE high PARTITION OF pay FOR VALUES FROM (200) TO (400);
        CREATE TABLE low PARTITION OF pay FOR VALUES FROM (0) TO (200);
        INSERT INTO pay SELECT n, '2024-05-01' FROM generate_series(0, 399) AS n;
        SELECT feature_ext.track('pay');
        SELECT feature_ext.create_feature_view('paid', $$
            SELECT count(*) OVER (ORDER BY ts) AS n FROM pay$$),
               feature_ext.create_feature_view('joined', $$
            SELECT o.id AS latest
            FROM pay LAST JOIN pay AS o ORDER BY o.ts ON o.ts <= pay.ts$$),
               feature_ext.create_feature_service('pay', '{paid, joined}');
        SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET parallel_tuple_cost = 0""")
    [(before,)] = run(connection, "SELECT now()")
    if is_snapshot:
        run(connection, "DELETE FROM pay WHERE id % 3 = 0")
    for ids in [201], list(range(0, 400, 3)):
        assert run(connection, "SELECT * FROM feature_ext.training_set('pay', %s, kind => 'stored', "
                   "as_of => %s) AS t (n bigint, latest int)", f"SELECT unnest(ARRAY{ids}) AS id",
                   before if is_snapshot else None) == [(number + 1, number) for number in ids]


def test_a_view_lends_its_owners_rights_only_as_a_table(connection, role):
    """A request inside a view's windows could ask about rows that the view itself does not show."""
    run(connection, f"""
        CREATE VIEW mine WITH (security_barrier) AS SELECT uid, ts, amount FROM events WHERE tenant = 'mine';
        CREATE VIEW summed AS SELECT sum(amount) OVER (PARTITION BY uid ORDER BY ts) AS total FROM events;
        GRANT SELECT ON mine, summed TO {role}; GRANT CREATE ON SCHEMA public TO {role}; SET ROLE {role};
        SELECT feature_ext.create_feature_view('over_mine',
                   'SELECT sum(amount) OVER (PARTITION BY uid ORDER BY ts) AS total FROM mine'),
               feature_ext.create_feature_view('over_summed', 'TABLE summed'),
               feature_ext.create_feature_service('allowed', '{{over_mine}}'),
               feature_ext.create_feature_service('probing', '{{over_summed}}')""")
    assert totals(connection, "allowed") == {1}
    with pytest.raises(psycopg2.errors.InsufficientPrivilege, match="table events"):
        ask(connection, "probing")


def test_a_grant_on_an_owners_service_is_enough_also_after_a_promotion(connection, role):
    run(connection, f"""
        CREATE FUNCTION bonus() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM refunds';
        SELECT feature_ext.create_feature_view('more', 'SELECT total + bonus() AS total FROM spending'),
               feature_ext.create_feature_service('app', '{{spending}}', security => 'owner'),
               feature_ext.create_feature_service('app', '{{more}}', 'v2', security => 'owner');
        SET ROLE {role}""")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege, match="feature service app"):
        ask(connection, "app")
    run(connection, f'RESET ROLE; GRANT SELECT ON "app@" TO {role}; SET ROLE {role}')
    assert ask(connection, "app") == {"total": 111}
    run(connection, f"""RESET ROLE; SELECT feature_ext.promote_feature_service('app', 'v2'); SET ROLE {role};
                        CREATE TEMP TABLE refunds ()""")
    assert ask(connection, "app") == {"total": 112}
    assert run(connection, "SELECT current_user::text") == [(role,)]
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        totals(connection, "app")
    run(connection, f'RESET ROLE; REVOKE SELECT ON "app@" FROM {role}; SET ROLE {role}')
    with pytest.raises(psycopg2.errors.InsufficientPrivilege, match="feature service app"):
        ask(connection, "app")


def test_the_log_is_for_the_owner_and_expires(connection, role):
    run(connection, f"""SELECT feature_ext.create_feature_service('app', '{{spending}}', security => 'owner');
                        GRANT SELECT ON "app@", spending TO {role}; SET ROLE {role}""")
    log = "SELECT service, version, caller, input, answer FROM feature_ext.request_log"
    [(answer,)] = run(connection, "SELECT feature_ext.log_request('app', %s)", json.dumps(REQUEST))
    assert answer == {"total": 111}
    assert run(connection, log) == []
    refused(connection, "SELECT feature_ext.request_report('app')", "must be owner")
    refused(connection, "TABLE feature_ext.stored_requests", "permission denied")
    run(connection, "RESET ROLE")
    assert run(connection, log) == [("app", "v1", role, REQUEST, {"total": 111})]

    run(connection, "SET feature_ext.request_log_retention = 0")
    assert run(connection, log) == []
    run(connection, "SELECT feature_ext.log_request('app', '[]') FROM generate_series(1, 100)")
    assert run(connection, "TABLE feature_ext.stored_requests") == []


def test_the_report_shows_late_events_and_no_others(connection):
    run(connection, """
        CREATE TABLE pay (id int, uid int, at timestamptz, amount float8, note text);
        SELECT feature_ext.create_feature_view('paid', $$
            SELECT at, count(*) OVER w AS n, sum(amount) OVER w AS total, lag(amount) OVER w AS before
            FROM pay WINDOW w AS (PARTITION BY uid ORDER BY at)$$);
        SELECT feature_ext.create_feature_service('pay', '{paid}'); SET TimeZone = 'Asia/Tokyo'""")
    for number in range(8):
        event = json.dumps({"id": number, "uid": number % 2, "at": f"2024-05-0{1 + number // 4}",
                            "amount": 0.1})
        run(connection, "SELECT feature_ext.log_request('pay', %s)", event)
        # The last is declined, and never stored.
        if number < 7:
            run(connection, "INSERT INTO pay SELECT * FROM jsonb_populate_record(NULL::pay, %s)", event)
    run(connection, "SELECT feature_ext.log_request('pay', %s); SET TimeZone = 'UTC'",
        json.dumps([{"uid": uid, "at": "2024-05-03"} for uid in (0, 1)]))
    report = "SELECT * FROM feature_ext.request_report('pay')"
    assert run(connection, report) == [("at", 10, 0, 10, 0), ("n", 10, 0, 10, 0), ("total", 10, 0, 10, 0),
                                       ("before", 10, 0.2, 10, 0)]
    run(connection, "INSERT INTO pay VALUES (99, 1, '2024-05-01 01:00', NULL)")
    assert [row[4] for row in run(connection, report)] == [0, 0.3, 0, 0.1]
    assert run(connection, "SELECT DISTINCT requests, null_share FROM feature_ext.request_report('pay', "
                           "since => now())") == [(0, None)]


def test_only_the_owner_changes_a_service(connection, role):
    run(connection, f"GRANT CREATE ON SCHEMA public TO {role}; SET ROLE {role}")
    for call in ("create_feature_service('shop', '{spending}', 'v2')",
                 "promote_feature_service('shop', 'v1')",
                 "drop_feature_service('shop')", "drop_feature_view('spending')"):
        refused(connection, f"SELECT feature_ext.{call}", "must be owner")
    run(connection, 'CREATE VIEW "fake@v1" AS SELECT 1 WHERE feature_ext.service_version(ROW(2))')
    assert run(connection, "SELECT name, version FROM feature_ext.feature_services") == [("shop", "v1")]


def test_a_session_sees_the_changes_of_another(database, connection):
    run(connection, f"""{SETUP};
        CREATE FUNCTION factor() RETURNS int IMMUTABLE RETURN 2;
        SELECT feature_ext.create_feature_view('doubled', 'SELECT total * factor() AS total FROM spending'),
               feature_ext.create_feature_service('shop', '{{doubled}}', 'v2')""")
    with connect(database) as client:
        # A transaction that has used the service does not hold up a promotion.
        run(client, "BEGIN")
        assert ask(client) == {"total": 111}
        run(connection, "SET lock_timeout = '5s'; SELECT feature_ext.promote_feature_service('shop', 'v2')")
        assert ask(client) == {"total": 222}
        run(client, "COMMIT")
        run(connection, "CREATE OR REPLACE FUNCTION factor() RETURNS int IMMUTABLE RETURN 3")
        assert ask(client) == {"total": 333}
        run(connection, "DROP INDEX events_uid_ts_idx; TRUNCATE refunds")
        assert ask(client) == {"total": 33}
        run(connection, "SELECT feature_ext.drop_feature_service('shop')")
        with pytest.raises(psycopg2.errors.UndefinedObject):
            ask(client)


def test_a_plan_follows_its_domains(connection):
    run(connection, f"""{SETUP}; CREATE DOMAIN small AS bigint;
        SELECT feature_ext.create_feature_view('checked', 'SELECT total::small FROM spending'),
               feature_ext.create_feature_service('checked', '{{checked}}')""")
    assert ask(connection, "checked") == {"total": 111}
    run(connection, "ALTER DOMAIN small ADD CHECK (VALUE < 100)")
    with pytest.raises(psycopg2.errors.CheckViolation):
        ask(connection, "checked")


def test_services_survive_dump_and_restore(database, connection):
    run(connection, f"""{SETUP};
        SELECT feature_ext.create_feature_service('shop', '{{spending:total}}', 'v2', '{{uid}}', 'instant',
                   'events', 'Asia/Tokyo', '{{"amount": "sum"}}', NULL, '{{total}}', 'owner'),
               feature_ext.promote_feature_service('shop', 'v2'),
               feature_ext.execute('DEPLOY week SELECT count(*) OVER (PARTITION BY uid ORDER BY ts '
                                   'ROWS_RANGE 7d PRECEDING) FROM events')""")
    lists = ["SELECT name, sql, dialect, description FROM feature_ext.feature_views ORDER BY 1",
             "SELECT name, version, is_default, features, keys, kind, event_table, key_fields, time_fields, "
             "fields, time_zone, aliases, accept_leaks, security, queries "
             "FROM feature_ext.feature_services ORDER BY 1, 2"]
    with fresh_database() as copy:
        execute(copy, "DROP EXTENSION feature_ext")
        subprocess.run(["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=on", copy], check=True,
                       input=subprocess.check_output(["pg_dump", database]), stdout=subprocess.DEVNULL)
        with connect(copy) as restored:
            assert [run(restored, sql) for sql in lists] == [run(connection, sql) for sql in lists]
            assert (totals(restored), ask(restored, "week")) == ({111}, {"count": 2})
            assert run(restored, "TABLE spending ORDER BY 1") == [(1,), (111,)]


def test_a_standby_answers_requests_without_preloading():
    with own_server() as server:
        server.start()
        with server.connect("off") as connection:
            run(connection, SETUP)
        server.stop()
        (server.folder / "standby.signal").touch()
        server.start()
        with server.connect("off") as connection:
            assert run(connection, "SELECT pg_is_in_recovery()") == [(True,)]
            assert totals(connection) == {111}


DAILY = "SELECT u, date_trunc('day', ts) + interval '{} day' AS d, sum(x) AS s FROM ev GROUP BY 1, 2"
LEAK = f"CREATE OR REPLACE VIEW v0 AS {DAILY.format(0)}"


def serve_dataset(connection, query="SELECT * FROM v0 JOIN dim USING (u)"):
    run(connection, f"""
        SET feature_ext.dialect = on;
        CREATE TABLE ev (u int, ts timestamp, x int);
        CREATE TABLE dim (u int PRIMARY KEY);
        CREATE VIEW v0 AS {DAILY.format(1)};
        SELECT feature_ext.create_derived_dataset('ds', %s, primary_key => '{{u,d}}');
        SELECT feature_ext.create_feature_view('f',
            'SELECT s FROM ev ASOF LEFT JOIN ds x ON x.u = ev.u AND ev.ts >= x.d');
        SELECT feature_ext.create_feature_service('s', '{{f}}')""", query)


@pytest.mark.parametrize("query", [
    "TABLE public.V0",
    "TABLE `project.public.v0`",
    'TABLE U&"v\\0030"',
    'SELECT * FROM v{{ms "0s"}}',
    "WITH v0 AS (SELECT * FROM v0) TABLE v0",
])
def test_a_view_is_found_however_a_dataset_names_it(connection, query):
    serve_dataset(connection, query)
    run(connection, "SET search_path = pg_catalog")
    refused(connection, LEAK.replace("v0", "public.v0").replace("FROM ev", "FROM public.ev"), "look ahead")


def test_a_lock_timeout_does_not_skip_the_check_for_leaks(database, connection):
    serve_dataset(connection)
    with connect(database) as other:
        run(other, "BEGIN; TRUNCATE dim")
        run(connection, "SET lock_timeout = '200ms'")
        with pytest.raises(psycopg2.errors.LockNotAvailable):
            run(connection, LEAK)
        run(other, "ROLLBACK")
    run(connection, "RESET lock_timeout")
    refused(connection, LEAK, "look ahead")


def test_replacing_an_unrelated_view_neither_waits_nor_warns(database, connection):
    serve_dataset(connection, "WITH w AS (TABLE dim) SELECT * FROM v0 JOIN w USING (u)")
    # Their names are also those of a column, a WITH query and a view in the dataset's text.
    views = "un", "u", "w", "dev.v0"
    run(connection, "CREATE SCHEMA dev;" + "".join(f"CREATE VIEW {view} AS TABLE dim;" for view in views))

    def replace_all(value):
        connection.notices.clear()
        for view in views:
            run(connection, f"CREATE OR REPLACE VIEW {view} AS SELECT {value} AS u")
        assert connection.notices == []

    with connect(database) as other:
        run(other, "BEGIN; LOCK dim, ev, v0, ds")
        run(connection, "SET lock_timeout = '10s'")
        replace_all(1)
        run(other, "ROLLBACK")
    run(connection, "DROP TABLE dim")
    replace_all(2)
    run(connection, f"CREATE OR REPLACE VIEW v0 AS {DAILY.format(2)}")
    assert '"ds" is not checked for leaks' in connection.notices[0]


def test_the_recommendation_example(database, connection):
    subprocess.run(["psql", "--no-psqlrc", "--quiet", "--file", EXAMPLE, database], check=True)
    served, expected = zip(*run(connection, """
        SELECT tags_seen,
               (SELECT string_agg(tag || ':' || n, ',' ORDER BY tag)
                FROM (SELECT tag, count(*) AS n FROM shop.shown JOIN shop.ads USING (ad_id)
                      WHERE user_id = t.user_id AND at BETWEEN t.at - interval '7 days' AND t.at
                      GROUP BY tag) AS counts)
        FROM shop.training AS t"""))
    assert served == expected and len(served) > 500


def test_the_ranking_example(database, connection):
    subprocess.run(["psql", "--no-psqlrc", "--quiet", "--file", EXAMPLE.with_name("ranking.sql"), database],
                   check=True)
    assert run(connection, """
        SELECT count(*) FROM ranking.ranked AS r
        WHERE score = item_id % 10 / 10.0
          AND (user_clicks, item_clicks) = (
              SELECT count(*) FILTER (WHERE user_id = 7 AND ts >= '2024-05-14'),
                     count(*) FILTER (WHERE item_id = r.item_id AND ts >= '2024-05-08')
              FROM ranking.clicks)""") == [(200,)]
