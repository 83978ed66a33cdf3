"""Times the incremental refresh of a training set beside a full one, with data.sql's events."""

import statistics
import sys
from contextlib import closing

import psycopg2

from snapshots import Cursor, row_of, seconds_of
from workloads import WORKLOADS

# One late event for each of a hundredth of the users, who are others in each run. The rows are short, so they
# are scattered over the gaps in old pages, which is the slower case.
CHANGE = """
    INSERT INTO refreshed.events (user_id, occurred_at, action)
    SELECT user_id, timestamp '2024-04-01' + %(run)s * interval '1 second', 'email_opened'
    FROM refreshed.users WHERE number %% 100 = %(run)s %% 100"""
# The others' rows are drawn at random.
CHECKSUM = "SELECT count(*), sum(open_count + open_minutes) FILTER (WHERE joined) FROM refreshed.training"


def time_refresh(cursor: Cursor, mode: str) -> float:
    cursor.execute("VACUUM refreshed.training")
    refresh = f"SELECT feature_ext.refresh_derived_dataset('refreshed.training', {mode == 'full'})"
    seconds = seconds_of(lambda: cursor.execute(refresh))
    outcome = row_of(cursor, "SELECT status, mode, full_reason FROM feature_ext.derived_imports "
                             "ORDER BY import_id DESC LIMIT 1")
    if outcome[:2] != ("succeeded", mode):
        sys.exit(f"a refresh that should be {mode} gives {outcome}")
    return seconds


def describe_datasets(work_mem: str, runs: int) -> str:
    with closing(psycopg2.connect(options=f"-cjit=off -cwork_mem={work_mem}")) as connection:
        connection.autocommit = True
        cursor = connection.cursor()
        cursor.execute("""
            CREATE SCHEMA refreshed;
            CREATE TABLE refreshed.events AS TABLE events;
            CREATE INDEX ON refreshed.events (user_id);
            CREATE TABLE refreshed.users AS
            SELECT user_id, row_number() OVER (ORDER BY user_id) - 1 AS number FROM events GROUP BY user_id;
            SELECT feature_ext.track('refreshed.events');
            SET search_path = refreshed, public""")
        cursor.execute("VACUUM ANALYZE refreshed.events")
        cursor.execute("SELECT feature_ext.create_derived_dataset('training', %s, '{user_id}')",
                       [(WORKLOADS / "training" / "feature_ext.sql").read_text()])

        # The two take turns, so that a change in the machine's load falls on both.
        incremental, full = [], []
        for run in range(1 + runs):
            cursor.execute(CHANGE, {"run": run})
            incremental.append(time_refresh(cursor, "incremental"))
            checksum = row_of(cursor, CHECKSUM)
            full.append(time_refresh(cursor, "full"))
            if row_of(cursor, CHECKSUM) != checksum:
                sys.exit("an incremental refresh and a full one disagree")
        users, events = row_of(cursor, "SELECT (SELECT count(*) FROM users), count(*) FROM public.events")
        cursor.execute("DROP SCHEMA refreshed CASCADE")
    part, whole = statistics.median(incremental[1:]), statistics.median(full[1:])
    return (f"With 1% of {users:,} users changed in {events:,} indexed events, refreshing the training set "
            f"takes {part * 1e3:.0f} ms. That is {whole / part:.1f} times as fast as the "
            f"{whole * 1e3:.0f} ms of a full refresh (work_mem = {work_mem}).")
