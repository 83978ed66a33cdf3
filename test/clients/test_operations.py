"""The database of everything.sql through what docs/guides/operations.md describes.

UPGRADE_FROM may name the pg_config of an older PostgreSQL that has feature_ext installed.
"""

import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from everything import (DIALECT_READS, PAUSED, PRELOAD, READS, answer, build, go_on, go_on_without_jobs,
                        read_all, session_in, without_dialect)
from own_server import empty_server, own_server
from pgbouncer import pgbouncer
from wire import query, wait_until

OPEN_TO_DECODING = """
    SELECT own.relname FROM pg_class AS own LEFT JOIN pg_class AS toast ON toast.oid = own.reltoastrelid
    WHERE own.relnamespace = 'feature_ext'::regnamespace AND own.relkind = 'r'
      AND 0 IN (own.relrewrite, toast.relrewrite)"""


def answers_of(server):
    server.start(PRELOAD, PAUSED)
    answers = read_all(server)
    server.stop()
    assert all(answers.values())
    return answers


@pytest.fixture(scope="module")
def original():
    """Stopped, and never changed."""
    with empty_server() as server:
        build(server)
        server.answers = answers_of(server)
        yield server


@pytest.fixture
def server(original):
    """A stopped copy."""
    with own_server(original.folder) as copy:
        yield copy


def log_since_start(server):
    return server.log().rpartition("starting PostgreSQL")[2]


def complaints(server):
    return set(re.findall(r"^(?:WARNING|ERROR|FATAL|PANIC): +(.*)", log_since_start(server), re.MULTILINE))


@pytest.fixture(scope="module")
def dumps(original, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dumps")
    with own_server(original.folder) as server:
        server.start(PRELOAD, PAUSED)
        for format in "plain", "custom":
            server.client("pg_dump", "--create", f"--format={format}", f"--file={folder / format}", "shop")
    return folder


@pytest.mark.parametrize("format, restore", [
    ("plain", ["psql", "-Xq", "--set=ON_ERROR_STOP=1", "--dbname=postgres", "--file"]),
    ("custom", ["pg_restore", "--exit-on-error", "--create", "--jobs=3", "--dbname=postgres"])])
def test_dump_and_restore(original, dumps, format, restore):
    with own_server() as new:
        new.start(PRELOAD, PAUSED)
        # The other order gives each role the other's OID.
        new.client("psql", "-Xc", "CREATE ROLE analyst LOGIN; CREATE ROLE keeper LOGIN", "postgres")
        new.client(*restore, dumps / format)
        assert complaints(new) == set()
        assert read_all(new) == original.answers
        with session_in(new) as keeper:
            assert keeper.rows(OPEN_TO_DECODING) == []
        go_on(new)


def test_a_parallel_restore_may_load_partitions_after_their_roots_triggers(original, dumps, tmp_path):
    entries = subprocess.check_output(["pg_restore", "--list", "--create", dumps / "custom"], text=True)
    is_late = re.compile(r"(TABLE DATA|TRIGGER) Back Office (old|new)_prices").search
    (tmp_path / "order").write_text("\n".join(sorted(entries.splitlines(), key=lambda e: bool(is_late(e)))))
    assert len(list(filter(is_late, entries.splitlines()))) >= 4
    with own_server() as new:
        new.start(PRELOAD, PAUSED)
        new.client("psql", "-Xc", "CREATE ROLE analyst LOGIN; CREATE ROLE keeper LOGIN", "postgres")
        new.client("pg_restore", "--exit-on-error", "--create", f"--use-list={tmp_path / 'order'}",
                   "--dbname=postgres", dumps / "custom")
        assert read_all(new) == original.answers


def test_pg_upgrade(request):
    with ExitStack() as stack:
        new_programs = old_programs = Path(shutil.which("pg_upgrade")).parent
        if "UPGRADE_FROM" in os.environ:
            pg_config = os.environ["UPGRADE_FROM"]
            old_programs = subprocess.check_output([pg_config, "--bindir"], text=True).strip()
            old = stack.enter_context(empty_server(old_programs))
            build(old)
            answers = answers_of(old)
        else:
            old = request.getfixturevalue("server")
            answers = request.getfixturevalue("original").answers
        new = stack.enter_context(empty_server())
        new.initdb()
        # Jobs are not paused: nothing may run while pg_upgrade has the servers up.
        options = "-c shared_preload_libraries=feature_ext -c feature_ext.max_running_jobs=3 -c fsync=off"
        new.run("pg_upgrade", "--username=postgres", "--no-sync", "--link",
                f"--old-bindir={old_programs}", f"--old-datadir={old.folder}", f"--old-options={options}",
                f"--new-bindir={new_programs}", f"--new-datadir={new.folder}", f"--new-options={options}")
        new.start(PRELOAD, PAUSED)
        assert read_all(new) == answers
        with session_in(new) as keeper:
            assert keeper.rows(OPEN_TO_DECODING) == []
        go_on(new)


WRITES = ["INSERT INTO arrivals VALUES (2)",
          "SELECT feature_ext.track('items')",
          "SELECT feature_ext.untrack('events')",
          "SELECT feature_ext.expire_snapshots('events', '0')",
          "SELECT feature_ext.create_template('t', 'SELECT 1')",
          "SELECT feature_ext.alter_template('note', 'SELECT 1')",
          "SELECT feature_ext.drop_template('see')",
          "SELECT feature_ext.forget_last_run('see')",
          "CALL feature_ext.run_template('see')",
          "CALL feature_ext.run_template('note')",
          "SELECT feature_ext.set_property(vertical => 'tr')",
          "SELECT feature_ext.submit_query('SELECT 1')",
          "SELECT feature_ext.cancel_query(id) FROM feature_ext.queries WHERE state = 'SUBMITTED'",
          "SELECT feature_ext.schedule_template('note', '@daily')",
          *[f"SELECT feature_ext.{verb}_schedule(id) FROM feature_ext.schedules WHERE relation IS NULL"
            for verb in ("enable", "disable", "trigger", "drop")],
          "SELECT feature_ext.create_feature_view('v', 'SELECT who FROM events')",
          "SELECT feature_ext.create_feature_service('s', '{spending}')",
          "SELECT feature_ext.promote_feature_service('risk', 'v1')",
          "SELECT feature_ext.drop_feature_service('gap')",
          "SELECT feature_ext.drop_feature_view('pricing')",
          "SELECT feature_ext.create_connection('c')",
          "SELECT feature_ext.add_event_dataset('site', 'labels', 'who', 'ts')",
          "SELECT feature_ext.refresh_connection('site')",
          "SELECT feature_ext.create_dataview('d', 'site')",
          "SELECT feature_ext.add_metric('visits', 'item')",
          "SELECT feature_ext.drop_filter('visits', 'buyers')",
          "SELECT feature_ext.drop_dataview('visits')",
          "SELECT feature_ext.create_derived_dataset('d', 'SELECT 1 AS one')",
          "SELECT feature_ext.alter_derived_dataset('peaks', schedule => '@daily')",
          "SELECT feature_ext.refresh_derived_dataset('peaks')",
          "SELECT feature_ext.run_due_derived_datasets('2100-01-01')",
          "SELECT feature_ext.drop_derived_dataset('peaks')"]


def test_a_read_only_transaction_reads_and_refuses_writes(original, server):
    server.start(PRELOAD, PAUSED, "default_transaction_read_only = on")
    assert read_all(server) == original.answers
    with session_in(server) as reader:
        assert [sql for sql in WRITES if reader.refusal(sql) != "25006"] == []


def test_a_standby_reads_refuses_writes_and_takes_over(original, server):
    server.start(PRELOAD, PAUSED)
    with empty_server() as standby:
        standby.run("pg_basebackup", f"--host={server.folder}", f"--port={server.port}", "--pgdata=.",
                    "--username=postgres", "--checkpoint=fast", "--no-sync", "--write-recovery-conf")
        standby.start(PRELOAD, PAUSED)
        assert read_all(standby) == original.answers
        assert complaints(standby) == set()
        with session_in(standby) as reader:
            assert [sql for sql in WRITES if reader.refusal(sql) != "25006"] == []

            # The session has plans of what the primary now replaces.
            request = """SELECT feature_ext.request('gap', '{"who": "u1", "ts": "2024-05-07"}')"""
            assert reader.value(request) == {"since_last": "1 day"}
            with session_in(server) as writer:
                writer.rows("""SELECT feature_ext.drop_feature_service('gap'), feature_ext.execute(
                    'DEPLOY gap SELECT lag(id) OVER (PARTITION BY who ORDER BY ts) AS id FROM events')""")
                written = writer.value("SELECT pg_current_wal_flush_lsn()")
            # A request made during the replay could deadlock with it, and be cancelled.
            wait_until(lambda: reader.value("SELECT pg_last_wal_replay_lsn() >= %s", written))
            assert reader.value(request) == {"id": 401}
            server.stop("immediate")
            with session_in(standby, "postgres") as admin:
                assert admin.value("SELECT pg_promote()")
        go_on(standby)
        assert "background worker" not in log_since_start(standby)


@pytest.mark.parametrize("libraries, dialect", [("pg_stat_statements, auto_explain, feature_ext", "off"),
                                                ("pg_stat_statements, auto_explain, feature_ext", "on"),
                                                ("feature_ext, auto_explain, pg_stat_statements", "off"),
                                                ("feature_ext, auto_explain, pg_stat_statements", "on")])
def test_beside_pg_stat_statements_and_auto_explain(original, server, libraries, dialect):
    server.start(f"shared_preload_libraries = '{libraries}'", PAUSED, f"feature_ext.dialect = {dialect}",
                 "pg_stat_statements.track = all", "pg_stat_statements.track_planning = on",
                 "auto_explain.log_min_duration = 0",
                 f"auto_explain.log_format = {'json' if dialect == 'on' else 'text'}",
                 *[f"auto_explain.log_{what} = on"
                   for what in ("analyze", "buffers", "nested_statements", "triggers", "verbose")])
    assert read_all(server) == original.answers
    assert complaints(server) == set()
    go_on(server)
    with session_in(server, "postgres") as admin:
        admin.rows("CREATE EXTENSION pg_stat_statements")
        counted = admin.rows("SELECT calls, rows FROM pg_stat_statements WHERE query = 'TABLE chosen'")
        assert counted == [(1, len(original.answers["keeper", "TABLE chosen"]))]
        assert admin.rows("SELECT query FROM pg_stat_statements WHERE query ~ '\"feature_ext[.]query '") == []
    assert "FeatureWindow" in server.log() and "LastJoin" in server.log()


def dialect_reads_are_right(original, session):
    for sql in DIALECT_READS:
        assert answer(session, sql) == original.answers["keeper", without_dialect(sql)]


@pytest.mark.parametrize("pool_mode, holder", [("session", "ROLE keeper"), ("transaction", "DATABASE shop")])
def test_behind_pgbouncer(original, server, pool_mode, holder):
    server.start(PRELOAD, PAUSED)
    server.client("psql", "-Xc", f"ALTER {holder} SET feature_ext.dialect = on", "postgres")
    with pgbouncer(server, pool_mode, pool_size=2) as pooler:
        with session_in(pooler) as first, session_in(pooler) as second:
            for session in first, second:
                session.rows("BEGIN")
            backends = {session.value("SELECT pg_backend_pid()") for session in (first, second)}
            for session in first, second:
                session.rows("SET LOCAL feature_ext.dialect = adobe")
                assert session.value("SELECT 7 / 2") == 3.5
                session.rows("COMMIT")
            if pool_mode == "session":
                first.rows("SET feature_ext.dialect = off")
                second.rows('USE "Back Office"')
        with session_in(pooler) as first, session_in(pooler) as second:
            assert {session.value("SELECT pg_backend_pid()") for session in (first, second)} == backends
            for session in first, second:
                assert session.rows("SELECT 7 / 2 == 3, current_schema") == [(True, "public")]
                dialect_reads_are_right(original, session)
        assert read_all(pooler) == original.answers
        go_on(server, pooler)


def test_without_preloading(original, server):
    server.start()
    for user, sql in READS:
        with session_in(server, user) as session:
            assert answer(session, sql) == original.answers[user, sql], sql
    with session_in(server, options="-cfeature_ext.dialect=on") as keeper:
        assert keeper.refusal(DIALECT_READS[0]) == "42601"
        keeper.rows("SELECT feature_ext.ms('1s')")
        dialect_reads_are_right(original, keeper)
        plan = keeper.rows("EXPLAIN SELECT * FROM plain_windows JOIN last_joined USING (id)")
        assert "FeatureWindow" in str(plan) and "LastJoin" in str(plan)
    with session_in(server) as keeper:
        go_on_without_jobs(keeper)
        assert keeper.rows("SELECT * FROM feature_ext.run_due_derived_datasets('2100-01-01')") == [
            ("running", "succeeded")]
        assert keeper.rows("TABLE notes") == [("ec default",)]


@pytest.mark.parametrize("settings, warnings", [([], [True]), ([PRELOAD], [])])
def test_creating_the_extension_says_what_to_add(settings, warnings):
    with own_server() as server:
        server.start(*settings)
        with server.wire(database="template1") as wire:
            replies = wire.ask(query("CREATE EXTENSION feature_ext"))
    assert ["shared_preload_libraries" in body["H"] for kind, body in replies if kind == "N"] == warnings


def test_only_views_that_read_a_stamp_keep_a_table_from_being_untracked(server):
    server.start(PRELOAD, PAUSED)
    joined = 'FROM items LAST JOIN "Back Office".prices AS p ON items.item = p.item'
    untrack = """SELECT feature_ext.untrack('"Back Office".prices')"""
    with session_in(server, options="-cfeature_ext.dialect=on") as keeper:
        for reading in "p._snapshot_stamp", "to_jsonb(p) -> '_snapshot_stamp'":
            keeper.rows(f"CREATE VIEW stamps AS SELECT ({reading})::text::int AS stamp {joined}")
            assert keeper.value("SELECT count(stamp) FROM stamps") == 3
            assert keeper.refusal(untrack) == "2BP01"
            keeper.rows("DROP VIEW stamps")
        before = answer(keeper, "TABLE last_joined")
        keeper.rows(untrack)
        assert answer(keeper, "TABLE last_joined") == before
        assert keeper.rows("""
            SELECT pg_describe_object(classid, objid, 0) FROM pg_depend, pg_attribute
            WHERE (refobjid, refobjsubid) = (attrelid, attnum) AND attname = '_snapshot_stamp'
              AND classid = 'pg_rewrite'::regclass""") == []


def test_dropping_the_extension_keeps_the_data(server):
    server.start(PRELOAD, PAUSED)
    tables = {"events": "id, who, ts, kind, amount, item, mood, device, props, channel",
              '"Back Office".prices': "item, ts, price", '"Back Office".new_prices': "price, ts, item",
              "running": "who, id, spent", "peaks": "who, peak",
              '"Back Office".ranks': "shop, id, rank, zero", "places": "id"}
    with session_in(server) as keeper, session_in(server, "postgres") as admin:
        before = {table: answer(keeper, f"SELECT {tables[table]} FROM {table}") for table in tables}
        admin.rows("DROP EXTENSION feature_ext CASCADE")
        assert keeper.rows("SELECT relname FROM pg_class WHERE relowner = 'keeper'::regrole "
                           "AND relkind IN ('v', 'm') ORDER BY 1") == [
            ("asof_joined",), ("kept_joins",), ("last_joined",)]
        for table in tables:
            keeper.rows(f"CREATE TEMP TABLE copy AS TABLE {table}; DELETE FROM {table}; TRUNCATE {table}; "
                        f"INSERT INTO {table} TABLE copy; DROP TABLE copy")
            assert answer(keeper, f"TABLE {table}") == before[table]
        assert "feature_ext" not in server.client("pg_dump", "shop")
        admin.rows("CREATE EXTENSION feature_ext")
        keeper.rows("SELECT feature_ext.track('events')")
        tracked = f"SELECT {tables['events']} FROM snapshot_as_of(NULL::events, 'TAIL')"
        assert answer(keeper, tracked) == before["events"]
