"""Derived datasets with the scheduler, other sessions, dumps and crashes."""

import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg2
import pytest

from jobs import GATE, Session
from own_server import own_server
from wire import wait_until

EXAMPLES = Path(__file__).parents[2] / "examples" / "personalization" / "all.sql"
OPTIONS = "-csearch_path=public,feature_ext"
TOTALS = "SELECT uid, sum(amount) FROM events GROUP BY 1"
EVENTS = "CREATE TABLE events AS SELECT n % 2 AS uid, n AS amount FROM generate_series(1, 4) AS n"
# A trigger, so that the import stops with the old rows deleted.
HOLD_UP = f"""CREATE FUNCTION hold_up() RETURNS trigger LANGUAGE plpgsql
              AS 'BEGIN EXECUTE $${GATE}$$; RETURN NULL; END';
              CREATE TRIGGER hold_up BEFORE INSERT ON totals EXECUTE FUNCTION hold_up()"""


def make_totals(session):
    session.rows(f"{EVENTS}; SELECT track('events')")
    session.rows("SELECT create_derived_dataset('totals', %s, '{uid}', '@yearly', lookup_fields => '{sum}')",
                 TOTALS)
    session.rows("INSERT INTO events VALUES (1, 10)")


@pytest.fixture
def session(database):
    """Its dataset "totals" is out of date."""
    with Session(dbname=database, options=OPTIONS) as opened:
        make_totals(opened)
        yield opened


@pytest.fixture
def other(database):
    with Session(dbname=database, options=OPTIONS) as opened:
        yield opened


@pytest.fixture
def role(session):
    name = f"role_{uuid.uuid4().hex}"
    session.rows(f"CREATE ROLE {name} LOGIN; GRANT SELECT ON events TO {name}")
    yield name
    session.wait_until_idle()
    session.rows(f"DROP OWNED BY {name}; DROP ROLE {name}")


OLD, NEW = [(0, 6), (1, 4)], [(0, 6), (1, 14)]


def totals(session):
    return session.rows("TABLE totals ORDER BY uid")


def refresh(session):
    return session.value("SELECT status FROM refresh_derived_dataset('totals')")


def imports(session, name="totals"):
    """Those after the first."""
    return session.rows("SELECT cause, coalesce(error_code, mode) FROM derived_imports "
                        "WHERE name = %s ORDER BY import_id OFFSET 1", name)


def make_all_due(session):
    session.rows("UPDATE stored_schedules SET next_run_at = now()")


def wait_for_lock(session, kind):
    wait_until(lambda: session.rows("SELECT FROM pg_locks WHERE locktype = %s AND NOT granted", kind))


def test_the_scheduler_refreshes_as_the_owner_and_upstream_first(session, role):
    session.rows(f"{HOLD_UP}; GRANT SELECT ON totals TO {role}; GRANT CREATE ON SCHEMA public TO {role}")
    session.rows(f"SET ROLE {role}")
    session.rows("SELECT create_derived_dataset('all', %s, schedule => 'daily at 09:00')",
                 "SELECT current_user, session_user, sum(sum) FROM totals")
    session.rows("RESET ROLE")
    session.close_gate()
    make_all_due(session)
    session.wait_at_gate(1)
    assert session.rows("SELECT state FROM queries ORDER BY state") == [("IN_PROGRESS",), ("SUBMITTED",)]
    session.open_gate()
    wait_until(lambda: imports(session, '"all"'))
    assert session.rows('TABLE "all"') == [(role, role, 20)]
    assert imports(session) == [("schedule", "incremental")]
    assert session.value("SELECT bool_and(next_run_at > now()) FROM derived_datasets")


def test_a_scheduled_import_that_cannot_start_or_dies_is_recorded(session, role):
    session.rows(f"{HOLD_UP}; ALTER TABLE totals OWNER TO {role}; ALTER ROLE {role} NOLOGIN")
    make_all_due(session)
    wait_until(lambda: imports(session) == [("schedule", "28000")])
    session.rows(f"ALTER ROLE {role} LOGIN")
    session.close_gate()
    make_all_due(session)
    session.wait_at_gate(1)
    session.rows("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = %s", role)
    wait_until(lambda: imports(session)[1:] == [("schedule", "57P02")])
    assert totals(session) == OLD
    assert session.rows("SELECT last_status, consecutive_failures FROM derived_datasets") == [("failed", 2)]


@pytest.mark.parametrize("in_full", [False, True])
def test_readers_and_writers_are_not_blocked(session, other, in_full):
    session.rows(f"{HOLD_UP}; SET lock_timeout = '5s'")
    session.close_gate()
    with ThreadPoolExecutor() as pool:
        importing = pool.submit(other.rows, "SELECT refresh_derived_dataset('totals', %s)", in_full)
        try:
            session.wait_at_gate(1)
            session.rows("VACUUM totals")
            session.rows("INSERT INTO events VALUES (2, 1)")
            assert imports(session) == []
            assert session.value("SELECT lookup_derived('totals', '1')") == {"sum": 4}
            session.rows("BEGIN ISOLATION LEVEL REPEATABLE READ")
            assert totals(session) == OLD
        finally:
            session.open_gate()
        importing.result()
    assert (totals(session), imports(session)) == (OLD, [])
    assert session.refusal("SELECT refresh_derived_dataset('totals')") == "40001"
    session.rows("ROLLBACK")
    assert totals(session) == NEW
    refresh(session)
    assert totals(session) == [*NEW, (2, 1)]


def test_imports_take_turns(session, other):
    session.rows("BEGIN")
    refresh(session)
    with ThreadPoolExecutor() as pool:
        second = pool.submit(refresh, other)
        try:
            wait_for_lock(session, "object")
            session.rows("INSERT INTO events VALUES (2, 1)")
        finally:
            session.rows("COMMIT")
        assert second.result() == "succeeded"
    assert totals(session) == [*NEW, (2, 1)]
    assert imports(session) == [("manual", "incremental")] * 2


def test_two_sessions_cannot_each_add_half_of_a_cycle(session, other):
    session.rows("SELECT create_derived_dataset('copy', %s)", TOTALS)
    session.rows("BEGIN; SELECT alter_derived_dataset('copy', 'TABLE totals')")
    with ThreadPoolExecutor() as pool:
        second = pool.submit(other.refusal, "SELECT alter_derived_dataset('totals', 'TABLE copy')")
        try:
            wait_for_lock(session, "object")
        finally:
            session.rows("COMMIT")
        assert second.result() == "42P17"


def test_refreshes_among_concurrent_writers_miss_nothing(session, database):
    def write():
        with Session(dbname=database) as writer:
            while not done:
                writer.rows("INSERT INTO events VALUES (random() * 300, 1); SELECT pg_sleep(random() / 100)")
                writer.rows("DELETE FROM events WHERE uid = (SELECT (random() * 300)::int)")
                writer.rows("SELECT FROM history_meta('events') WHERE (SELECT random() < 0.3)")

    done = False
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write) for _ in range(2)]
        try:
            for _ in range(12):
                assert refresh(session) == "succeeded"
                snapshot = session.value("SELECT snapshots -> 'public.events' FROM derived_imports "
                                         "ORDER BY import_id DESC LIMIT 1")
                if snapshot is not None:
                    then = TOTALS.replace("events", f"snapshot_as_of(NULL::events, {snapshot})")
                    assert totals(session) == session.rows(f"{then} ORDER BY 1")
        finally:
            done = True
    assert [writer.exception() for writer in writers] == [None, None]
    assert imports(session).count(("manual", "incremental")) > 6


def test_a_dump_restores_datasets_that_go_on(session, database, tmp_path):
    session.rows("SELECT set_property(vertical => 'totals')")
    session.rows("SELECT create_derived_dataset('built', 'SELECT sum(sum) FROM {{vertical}}')")
    listing = "SELECT * FROM derived_datasets JOIN derived_imports USING (name) ORDER BY import_id"
    before = session.rows(listing)
    dump = tmp_path / "dump"
    subprocess.run(["pg_dump", "--format=custom", f"--file={dump}", database], check=True)
    subprocess.run(["pg_restore", "--clean", "--exit-on-error", f"--dbname={database}", dump], check=True)
    assert session.rows(listing) == before
    assert totals(session) == OLD
    assert session.refusal("DELETE FROM totals") == "42809"
    assert session.refusal("DROP TABLE totals") == "2BP01"
    make_all_due(session)
    wait_until(lambda: imports(session, "built"))
    assert session.rows("TABLE built") == [(20,)]
    refresh(session)
    assert imports(session) == [("schedule", "full"), ("manual", "incremental")]

    # Alone, the table is an ordinary one.
    session.rows("DROP TABLE built, totals")
    alone = subprocess.check_output(
        ["pg_restore", "--file=-", "--table=totals", "--trigger=totals feature_ext_guard", dump], text=True)
    assert "feature_ext_guard" in alone
    subprocess.run(["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", database], input=alone,
                   encoding="utf-8", check=True, stdout=subprocess.DEVNULL)
    assert session.rows("DELETE FROM totals RETURNING 1") == [(1,), (1,)]


def test_dropping_the_extension_leaves_ordinary_tables(session):
    session.rows("SELECT create_derived_dataset('built', 'TABLE totals'), track('totals')")
    session.rows("DROP EXTENSION feature_ext CASCADE")
    assert totals(session) == OLD
    session.rows("UPDATE totals SET sum = 14 WHERE uid = 1")
    assert totals(session) == NEW
    assert session.refusal("INSERT INTO totals VALUES (1, 1)") == "23505"
    session.rows("DROP TABLE totals; TRUNCATE built")


def test_without_preloading_a_crashed_import_keeps_the_rows_and_is_recorded():
    with own_server() as server, ThreadPoolExecutor() as pool:
        server.start()
        address = {"host": str(server.folder), "port": server.port, "user": "postgres", "dbname": "postgres",
                   "options": OPTIONS}
        with Session(**address) as session, Session(**address) as other:
            make_totals(session)
            assert any("will not be refreshed in the background" in one for one in session.connection.notices)
            session.rows(HOLD_UP)
            session.close_gate()
            importing = pool.submit(refresh, other)
            try:
                session.wait_at_gate(1)
                wait_until(lambda: session.rows("SELECT FROM stored_imports WHERE finished_at IS NULL"))
                # The deletion reaches the disk.
                session.rows("CHECKPOINT")
            finally:
                server.stop("immediate")
            assert isinstance(importing.exception(), psycopg2.DatabaseError) and other.connection.closed
        server.start()
        with Session(**address) as session:
            assert (totals(session), imports(session)) == (OLD, [("manual", "40000")])
            assert session.value("SELECT name FROM run_due_derived_datasets(now() + '1 year')") == "totals"
            assert (totals(session), imports(session)[1:]) == (NEW, [("schedule", "incremental")])


def test_the_examples(database, other):
    subprocess.run(["psql", "--no-psqlrc", "--quiet", f"--file={EXAMPLES}", database], check=True)
    assert other.rows("SELECT visitor, product, runs_out_on - (now() AT TIME ZONE 'UTC')::date "
                      "FROM replenishment ORDER BY 1, 2") == [("ann", "coffee", 2), ("bob", "coffee", 20),
                                                              ("bob", "razors", 5)]
    assert other.rows("SELECT visitor, category, size FROM size_preference ORDER BY 1, 2") == [
        ("ann", "shirts", "M"), ("ann", "shoes", "39"), ("bob", "shoes", "44")]
    assert imports(other, "size_preference") == [("manual", "incremental")]
    assert other.rows("SELECT product, stock FROM low_stock ORDER BY 1") == [("boots", 2), ("coffee", 4)]
    assert other.rows("TABLE reorder_now") == [("ann", '[{"product":"coffee","stock":"4"}]')]
