"""Schedules on a running server. Instead of waiting for a slot, a superuser moves it."""

import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from conftest import execute
from jobs import GATE, Session
from wire import wait_until


@pytest.fixture
def admin(module_database):
    with Session(dbname=module_database) as session:
        yield session
        session.rows("TRUNCATE feature_ext.stored_jobs, feature_ext.stored_schedules")


@pytest.fixture
def user(admin, module_database):
    name = f"role_{uuid.uuid4().hex}"
    admin.rows(f"CREATE ROLE {name} LOGIN; CREATE SCHEMA AUTHORIZATION {name}")
    with Session(dbname=module_database, user=name) as session:
        session.role = name
        yield session
    if admin.value("SELECT to_regrole(%s)", name):
        admin.rows(f"DROP OWNED BY {name} CASCADE; DROP ROLE {name}")


def listing(session, schedule):
    return session.rows("SELECT state, next_run_at = feature_ext.next_run(schedule, now(), time_zone) "
                        "FROM feature_ext.schedules WHERE id = %s", schedule)


def test_a_stored_schedule_and_job_run_with_a_parameter_that_is_not_used(admin, user):
    user.rows("CREATE TABLE output (n int)")
    schedule = user.schedule("INSERT INTO output VALUES ($n + $m)", n=7, m=1)
    [(job, _)] = user.rows("""
        SELECT feature_ext.submit_query(template => id::text, parameters => '{"n": 1, "m": 1}'),
               feature_ext.alter_template(id::text, 'INSERT INTO output VALUES ($n)')
        FROM feature_ext.templates""")
    assert user.outcome(job) == "SUCCESS"
    admin.make_due(schedule)
    user.wait_for_runs(schedule, "SUCCESS")
    assert user.rows("TABLE output ORDER BY n") == [(1,), (7,)]


def test_a_schedule_runs_at_its_slot_as_its_owner(admin, user):
    user.rows("CREATE TABLE output (who text, zone text, n int)")
    schedule = user.schedule("INSERT INTO output SELECT session_user, current_setting('TimeZone'), $n",
                             time_zone="Asia/Tokyo", n=7)
    assert listing(user, schedule) == [("ENABLED", True)]
    admin.make_due(schedule, "100ms")
    user.wait_for_runs(schedule, "SUCCESS")
    assert user.rows("TABLE output") == [(user.role, "Asia/Tokyo", 7)]
    delay = user.value("SELECT started_at - scheduled_for FROM feature_ext.schedule_runs")
    assert 0 <= delay.total_seconds() < 1
    assert listing(user, schedule) == [("ENABLED", True)]


def test_runs_never_overlap_and_missed_slots_collapse(admin):
    admin.close_gate()
    schedule = admin.schedule(GATE)
    admin.make_due(schedule)
    admin.wait_at_gate(1)
    for _ in range(2):
        admin.make_due(schedule)
        assert admin.run("SELECT 1") == "SUCCESS"
    assert admin.runs(schedule) == ["IN_PROGRESS"]
    admin.open_gate()
    admin.wait_for_runs(schedule, "SUCCESS", "SUCCESS")
    assert listing(admin, schedule) == [("ENABLED", True)]


def test_a_failed_run_waits_for_the_next_slot(admin):
    schedule = admin.schedule("SELECT 1 / 0")
    admin.make_due(schedule)
    admin.wait_for_runs(schedule, "22012")
    assert listing(admin, schedule) == [("ENABLED", True)]


def test_once_and_manual(user):
    once, manual = user.schedule("SELECT 1", "@once"), user.schedule("SELECT 1", "manual")
    user.wait_for_runs(once, "SUCCESS")
    assert user.runs(manual) == []
    user.rows("SELECT feature_ext.trigger_schedule(%s)", manual)
    user.wait_for_runs(manual, "SUCCESS")
    assert user.rows("SELECT next_run_at FROM feature_ext.schedules") == [(None,), (None,)]


def test_disable_enable_and_drop(admin):
    schedule = admin.schedule("SELECT 1")
    admin.rows("BEGIN")
    admin.make_due(schedule)
    admin.rows("SELECT feature_ext.disable_schedule(%s); COMMIT", schedule)
    assert listing(admin, schedule) == [("DISABLED", None)]
    assert admin.refusal("SELECT feature_ext.trigger_schedule(%s)", schedule) == "55000"
    admin.rows("SELECT feature_ext.enable_schedule(%s)", schedule)
    assert listing(admin, schedule) == [("ENABLED", True)]
    assert admin.runs(schedule) == []
    admin.make_due(schedule)
    admin.wait_for_runs(schedule, "SUCCESS")
    admin.rows("SELECT feature_ext.drop_schedule(%s)", schedule)
    assert (listing(admin, schedule), admin.runs(schedule)) == ([], ["SUCCESS"])


def test_others_can_neither_see_nor_change_a_schedule(admin, user):
    schedule = admin.schedule("SELECT 1", "@once")
    admin.wait_for_runs(schedule, "SUCCESS")
    assert (listing(user, schedule), user.runs(schedule)) == ([], [])
    for verb in ["enable", "disable", "trigger", "drop"]:
        assert user.refusal(f"SELECT feature_ext.{verb}_schedule(%s)", schedule) == "42704"
    template = admin.value("SELECT template_id FROM feature_ext.schedules")
    assert user.refusal("SELECT feature_ext.schedule_template(%s, '@daily')", template) == "42704"


def test_a_template_is_not_dropped_under_a_schedule_that_is_being_created(admin, module_database):
    admin.rows("SELECT feature_ext.create_template('wanted', 'SELECT 1')")
    admin.rows("BEGIN; SELECT feature_ext.schedule_template('wanted', '@yearly')")
    with Session(dbname=module_database) as other, ThreadPoolExecutor() as pool:
        dropping = pool.submit(other.refusal, "SELECT feature_ext.drop_template('wanted')")
        wait_until(lambda: admin.rows("SELECT FROM pg_locks WHERE NOT granted"))
        admin.rows("COMMIT")
        assert dropping.result() == "2BP01"


def test_a_schedule_that_cannot_run_is_disabled_and_stops_no_other(admin, user, module_database):
    orphan, damaged, sound = user.schedule("SELECT 1"), admin.schedule("SELECT 1"), admin.schedule("SELECT 1")
    execute(module_database, f"""
        UPDATE feature_ext.stored_schedules SET owner = 0 WHERE id = '{orphan}';
        UPDATE feature_ext.stored_schedules SET time_zone = 'Mars/Olympus' WHERE id = '{damaged}';
        UPDATE feature_ext.stored_schedules SET next_run_at = now()""")
    admin.wait_for_runs(sound, "SUCCESS")
    disabled = admin.rows("SELECT id FROM feature_ext.schedules WHERE state = 'DISABLED'")
    assert sorted(disabled) == sorted([(orphan,), (damaged,)])


def test_a_schedule_at_an_offset_keeps_its_zone(admin):
    schedule = admin.schedule("SELECT 1 / (extract(timezone_hour FROM now()) = 8)::int", "@daily", "UTC+8")
    admin.make_due(schedule)
    admin.wait_for_runs(schedule, "SUCCESS")
    assert admin.value("SELECT extract(hour FROM next_run_at AT TIME ZONE 'UTC') FROM feature_ext.schedules "
                       "WHERE id = %s", schedule) == 16


def test_a_schedule_whose_runs_keep_dying_is_disabled(admin):
    schedule = admin.schedule("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(30)")
    for deaths in range(1, 4):
        assert listing(admin, schedule) == [("ENABLED", True)]
        admin.make_due(schedule)
        admin.wait_for_runs(schedule, *["57P02"] * deaths)
    wait_until(lambda: listing(admin, schedule) == [("DISABLED", None)])
