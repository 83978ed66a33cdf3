"""What is more than a query: installation, commands, jobs, snapshots, journeys and datasets."""

import pytest

from cluster import create_database
from test_docs import CITUS_PAGE, check_examples


def has_extension(database, node):
    with database.session(node) as session:
        return session.value("SELECT count(*) FROM pg_extension WHERE extname = 'feature_ext'") == 1


def test_the_extension_reaches_present_and_later_workers(servers):
    database = create_database(servers, workers=[1])
    with database.session() as coordinator:
        coordinator.rows("CREATE SCHEMA features")
        coordinator.rows("CREATE EXTENSION feature_ext SCHEMA features")
        assert [has_extension(database, node) for node in (1, 2)] == [True, False]
        database.add_worker(2)
        with database.session(2) as worker:
            assert worker.value("SELECT features.count_cate(1, 2)") == "2:1"
        coordinator.rows("DROP EXTENSION feature_ext")
        assert [has_extension(database, node) for node in (1, 2)] == [False, False]


def test_the_page(empty_cluster):
    check_examples(CITUS_PAGE.read_text(encoding="utf-8"), empty_cluster.conninfo())


def test_workers_read_the_coordinators_sql_as_plain(empty_cluster):
    for node in range(3):
        with empty_cluster.session(node) as session:
            session.rows("SET citus.enable_ddl_propagation = off")
            session.rows(f"ALTER DATABASE {empty_cluster.name} SET feature_ext.dialect = adobe")
    with empty_cluster.session() as coordinator:
        coordinator.rows("CREATE TABLE t AS SELECT n AS k, ARRAY[n, 0] AS a FROM generate_series(1, 4) AS n")
        coordinator.rows("SELECT create_distributed_table('t', 'k')")
        query = "SELECT a[0], k / 2, k OPERATOR(pg_catalog./) 2 FROM t ORDER BY k"
        expected = [(n, n / 2, n // 2) for n in range(1, 5)]
        assert coordinator.rows(query) == expected
        with empty_cluster.session(1) as worker:
            assert worker.rows(query) == expected


def test_a_command_must_mean_the_same_on_the_shards(both):
    both.citus.rows("CREATE TABLE altered (k int, ts timestamp)")
    both.citus.rows("SELECT create_distributed_table('altered', 'k')")
    both.citus.rows("SET feature_ext.dialect = bigquery")
    for command in "ALTER ts TYPE timestamp", "ADD note string", 'RENAME "TS" TO t':
        both.refuses(f"ALTER TABLE altered {command}", "0A000", 'a command on Citus table "altered"')
    both.citus.rows("ALTER TABLE `altered` ALTER ts TYPE timestamptz, ADD note text, ADD n numeric(5, 2)")
    both.citus.rows("CREATE INDEX ON altered (ts)")
    assert both.citus.rows("""
        SELECT DISTINCT result FROM run_command_on_placements('altered', 'SELECT pg_typeof(max(ts)) FROM %s')
    """) == [("timestamp with time zone",)]


def test_using_on_floats_is_refused_where_the_shards_would_read_it_otherwise(both):
    both.citus.rows("CREATE TABLE measured (k int, x float8)")
    both.citus.rows("SELECT create_distributed_table('measured', 'k')")
    both.citus.rows("SET feature_ext.dialect = bigquery")
    assert both.citus.value("SELECT count(*) FROM measured a JOIN measured b USING (k)") == 0
    both.refuses("SELECT count(*) FROM measured a JOIN measured b USING (k, x)", "0A000",
                 "cannot join floats or structs with USING")


def test_jobs_read_and_write_distributed_tables(both):
    both.run("CREATE TABLE counted (user_id text, counts text)")
    both.citus.rows("SELECT create_distributed_table('counted', 'user_id')")
    insert = """INSERT INTO counted
                SELECT user_id, count_cate(1, kind) OVER (PARTITION BY user_id) FROM events
                QUALIFY row_number() OVER (PARTITION BY user_id ORDER BY ts) = 1"""
    both.single.rows(insert)
    job = both.citus.submit(insert)
    assert both.citus.outcome(job) == "SUCCESS"
    assert both.citus.value("SELECT row_count FROM feature_ext.queries WHERE id = %s", job) == 23
    both.agree("TABLE counted")


def test_a_failure_undoes_the_writes_to_a_shard(both):
    session = both.citus
    session.rows("CREATE TABLE undone (k int)")
    session.rows("SELECT create_distributed_table('undone', 'k')")
    script = "INSERT INTO undone VALUES (1); SELECT 1 / 0;"
    session.rows("SELECT feature_ext.create_template('failing', %s)", script)
    assert session.run(script) == "22012"
    for sql in (f"$$ BEGIN {script} END $$", "CALL feature_ext.run_template('failing')",
                f"SELECT feature_ext.execute('{script}')"):
        assert session.refusal(sql) == "22012"
    session.rows(f"$$ BEGIN {script} EXCEPTION WHEN OTHER THEN INSERT INTO undone VALUES (2); END $$")
    assert session.rows("TABLE undone") == [(2,)]


def test_a_schedule_runs_once_and_in_its_time_zone(both, cluster):
    session = both.citus
    session.rows("CREATE TABLE local_hours (hour numeric)")
    schedule = session.schedule(
        "INSERT INTO local_hours SELECT extract(hour FROM ts AT TIME ZONE 'UTC') FROM profiles GROUP BY 1",
        "@once", "Asia/Tokyo")
    session.wait_for_runs(schedule, "SUCCESS")
    assert session.rows("TABLE local_hours") == [(9,)]
    for node in 1, 2:
        with cluster.session(node) as worker:
            assert worker.rows("TABLE feature_ext.queries") == []
            assert worker.rows("TABLE feature_ext.schedules") == []


def test_shards_compute_in_the_time_zone_of_the_session(both):
    both.run("CREATE TABLE moments (id int, at timestamptz, wall timestamp)")
    both.citus.rows("SELECT create_distributed_table('moments', 'id')")
    both.run("INSERT INTO moments SELECT n, '2024-05-01 20:00+00' FROM generate_series(1, 8) AS n")
    both.run("CREATE FUNCTION day_of(at timestamptz) RETURNS date IMMUTABLE RETURN at::date")
    both.run("PREPARE days (int) AS SELECT at::date FROM moments WHERE id = $1")
    for _ in range(6):
        both.agree("EXECUTE days (1)")

    def agree_in(zone):
        both.run(f"SET TimeZone = '{zone}'")
        for value in ["at::date", "at::text", "day_of(at)", "localtimestamp - (now() AT TIME ZONE 'UTC')",
                      "jsonb_agg(at) OVER (PARTITION BY id)"]:
            both.agree(f"SELECT id, {value} FROM moments")
        both.agree("WITH days AS MATERIALIZED (SELECT date_trunc('day', at) FROM moments) TABLE days")
        both.agree("EXECUTE days (1)")

    agree_in("Asia/Tokyo")
    both.run("SET citus.select_opens_transaction_block = off")
    agree_in("America/Lima")
    both.run("BEGIN")
    agree_in("Asia/Tokyo")
    both.run("SAVEPOINT before")
    agree_in("America/Lima")
    both.run("ROLLBACK TO before")
    agree_in("America/Lima")
    both.run("COMMIT")

    both.run("INSERT INTO moments SELECT id, at, at FROM moments")
    both.run("UPDATE moments SET wall = day_of(at) WHERE id = 1")
    both.agree("SELECT id, wall FROM moments")
    both.run("ALTER TABLE moments ALTER at TYPE timestamp")
    both.agree("TABLE moments")


def test_a_query_that_uses_no_time_zone_opens_no_transaction_on_the_shards(both):
    both.citus.rows("SET citus.log_remote_commands = on")
    notices = both.citus.connection.notices
    for value, opens in ("ts AT TIME ZONE 'UTC', now(), random()", False), ("ts::timestamptz", True):
        notices.clear()
        both.citus.rows(f"SELECT {value} FROM events")
        assert notices and any("BEGIN" in notice for notice in notices) == opens


def test_a_worker_runs_no_jobs(empty_cluster):
    with empty_cluster.session(1) as worker:
        worker.rows("SELECT feature_ext.create_template('one', 'SELECT 1')")
        for call in "submit_query('SELECT 1')", "schedule_template('one', '@once')":
            assert worker.refusal(f"SELECT feature_ext.{call}") == "55000"

    # As a restored dump would add it. The coordinator, which shows that a run would have begun, goes last.
    for node in 1, 0:
        with empty_cluster.session(node) as session:
            session.rows("""
                INSERT INTO feature_ext.stored_schedules
                    (owner, kind, target, parameters, search_path, dialect, time_zone, schedule, next_run_at)
                VALUES ('postgres', 'sql', 'SELECT 1', '{}', 'public', 'on', 'UTC', '@yearly', now())""")
    with empty_cluster.session() as coordinator, empty_cluster.session(1) as worker:
        coordinator.wait_for_runs(coordinator.value("SELECT id FROM feature_ext.schedules"), "SUCCESS")
        worker.wait_until_idle()
        assert worker.rows("TABLE feature_ext.queries") == []


def test_a_shard_cannot_submit_a_job(both):
    both.refuses("SELECT feature_ext.submit_query('SELECT 1') FROM events", "55000", "on a Citus worker")


@pytest.mark.parametrize("table", ["events", "items"])
def test_a_citus_table_cannot_be_tracked(both, table):
    both.refuses(f"SELECT feature_ext.track('{table}')", "42809", "Citus keeps its rows in shards")


def test_a_tracked_table_stays_local(both):
    both.run("CREATE TABLE tracked (item int PRIMARY KEY)")
    both.run("SELECT feature_ext.track('tracked')")
    both.run("INSERT INTO tracked VALUES (1), (2)")
    distributions = "create_distributed_table('tracked', 'item')", "create_reference_table('tracked')"
    for call in distributions:
        both.refuses(f"SELECT {call}", "XX000", "because it has triggers")
    both.citus.rows("SET citus.enable_unsafe_triggers = on")
    for call in distributions:
        both.refuses(f"SELECT {call}", "55000", '"tracked" cannot become a Citus table')
    for sql in ("SELECT citus_add_local_table_to_metadata('tracked')",
                "SELECT create_distributed_table_concurrently('tracked', 'item')",
                "ALTER TABLE tracked ADD FOREIGN KEY (item) REFERENCES items"):
        both.refuses(sql, "55000", "feature_ext.untrack()")

    both.run("DELETE FROM tracked WHERE item = 1")
    both.agree("SELECT id FROM events JOIN tracked SNAPSHOT AS OF TAIL USING (item)")
    both.agree("SELECT id, snapshot_generation FROM events, history_meta('tracked')")
    both.run("SELECT feature_ext.untrack('tracked')")
    both.citus.rows(f"SELECT {distributions[0]}")
    both.agree("TABLE tracked")


def test_journeys(both):
    view, buy = (f"filter_rule('kind', verb => 'streq', object => '{kind}'::text)"
                 for kind in ("view", "buy"))
    reports = [
        "TABLE web", "TABLE visits",
        "SELECT * FROM freeform_table('visits') AS t (day timestamp, visits numeric, visitors numeric)",
        """SELECT * FROM freeform_table('visits', dimensions => '{kind}', metrics => '{visitors, amount}')
           AS t (kind text, visitors numeric, amount numeric)""",
        f"SELECT * FROM funnel('visits', ARRAY[{view}, {buy}])",
        f"SELECT * FROM retention('visits', {view}, {buy}, 'day')",
        f"SELECT * FROM filter_events('visits', {buy})"]
    for call in ("create_connection('web')", "add_event_dataset('web', 'events', 'user_id', 'ts')",
                 "create_dataview('visits', 'web')", "add_dimension('visits', 'kind')",
                 "add_metric('visits', 'amount')"):
        both.run(f"SELECT {call}")
    both.agree_on_shards("TABLE visits")
    for report in reports:
        both.agree(report)

    for call in ("add_event_dataset('web', 'profiles', 'user_id', 'ts')",
                 "add_lookup_dataset('web', 'items', 'item', 'item')",
                 "add_dimension('visits', 'category', 'items.category')"):
        both.run(f"SELECT {call}")
    for report in reports:
        both.agree(report)
    both.refuses("SELECT add_event_dataset('web', 'notes', 'user_id', 'ts')", "0A000",
                 'Distribute "table public.notes" first')


def test_journeys_over_a_table_that_is_distributed_later(both):
    both.run("CREATE TABLE visited AS TABLE notes")
    for call in ("create_connection('site')", "create_dataview('pages', 'site')",
                 "add_event_dataset('site', 'visited', 'user_id', 'ts')", "add_dimension('pages', 'note')"):
        both.run(f"SELECT {call}")
    both.agree("TABLE pages")
    both.citus.rows("SELECT create_distributed_table('visited', 'user_id')")
    both.agree_on_shards("TABLE pages")
    both.run("SELECT drop_dataview('pages'), drop_connection('site')")


def test_a_derived_dataset_reads_distributed_tables_in_its_time_zone(both):
    hours = "SELECT id, item, extract(hour FROM ts AT TIME ZONE 'UTC') AS hour"
    both.run(f"""SELECT create_derived_dataset(
        'hours', $${hours}, count_cate(1, kind) OVER (PARTITION BY user_id ORDER BY ts) FROM events$$,
        primary_key => '{{id}}', time_zone => 'Asia/Tokyo')""")
    both.agree("TABLE hours")
    both.run("BEGIN")
    both.agree("SELECT * FROM refresh_derived_dataset('hours')")
    both.agree(f"{hours} FROM events")
    both.run("COMMIT")
    both.agree("TABLE hours")
    both.agree("SELECT mode, full_reason FROM feature_ext.derived_imports")

    schedule = both.citus.value("SELECT schedule_id FROM feature_ext.derived_datasets")
    both.citus.rows("SELECT trigger_schedule(%s)", schedule)
    both.citus.wait_for_runs(schedule, "SUCCESS")
    both.agree("SELECT hour, kind FROM hours JOIN events USING (id)")

    both.refuses("SELECT create_distributed_table('hours', 'id')", "XX000", "because it has triggers")
    both.refuses("ALTER TABLE hours ADD FOREIGN KEY (item) REFERENCES items NOT VALID", "55000",
                 '"hours" cannot become a Citus table')
