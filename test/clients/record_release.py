"""Usage: record_release.py FOLDER

Runs in the checkout of a released version, with its server on PATH. It stores that version's everything.sql,
and leaves in FOLDER the cluster, a dump of it, and the answers that the version gives.
"""

import json
import shutil
import sys
from pathlib import Path

# What users may have stored that reads a view, or calls a function, that has changed since.
CALLERS = """
    SET search_path = public, feature_ext;
    CREATE VIEW stored_filter AS
    SELECT count(*) FROM filter_events('public.visits', filter_build(
        'public.visits', rules => ARRAY[filter_rule('kind', verb => 'streq', object => 'buy')]));
    CREATE VIEW stored_listing AS SELECT name FROM feature_views WHERE schema = 'public'::regnamespace;
    CREATE PROCEDURE stored_calls() BEGIN ATOMIC
        SELECT expire_snapshots('events', interval '100 years');
        SELECT create_connection('c');
        SELECT add_event_dataset('c', 'orders', 'who', 'ts');
        SELECT create_dataview('v', 'c', session_timeout => interval '1 hour');
        SELECT add_metric('v', 'amount');
        SELECT alter_dataview('v', NULL, '2 hours', NULL, NULL, NULL, NULL, '{amount}', NULL);
        SELECT alter_dataview('v', new_session_metrics => ARRAY['amount']);
        SELECT drop_dataview('v');
        SELECT drop_connection('c');
        SELECT drop_template(create_template('t', 'SELECT 1')::text);
        SELECT create_feature_view('f', 'SELECT count(*) OVER (PARTITION BY who ORDER BY ts) FROM events');
        SELECT create_feature_service('s', '{f}');
        SELECT drop_feature_service('s');
        SELECT drop_feature_view('f');
    END"""
VIEW, SEARCH, BUY = (f"feature_ext.filter_rule('kind', verb => 'streq', object => '{kind}')"
                     for kind in ("view", "search", "buy"))
STEPS = f"'visits', ARRAY[{VIEW}, {SEARCH}, {BUY}]"
MORE_READS = [
    "TABLE stored_filter",
    "TABLE stored_listing ORDER BY name",
    f"SELECT * FROM feature_ext.funnel({STEPS})",
    f"SELECT * FROM feature_ext.funnel({STEPS}, within => '23 hours', same => 'product')",
    f"SELECT * FROM feature_ext.funnel({STEPS}, 'visits', segmentId => 'buyers', "
    "date_range => '{2024-05-02,2024-05-04}')",
    f"SELECT cohort, period, people FROM feature_ext.retention('visits', {BUY}, {VIEW}, 'hour', 30)",
    f"SELECT cohort, period, people, share FROM feature_ext.retention('visits', {BUY}, {VIEW}, 'day', "
    "date_range => '{2024-05-01,2024-05-04}')"]


def main(folder):
    # The release's own modules know what it can store and read.
    sys.path[0] = "test/clients"
    from everything import PAUSED, PRELOAD, READS, build, session_in
    from own_server import empty_server

    with empty_server() as server:
        build(server)
        server.start(PRELOAD, PAUSED)
        with session_in(server) as keeper:
            keeper.rows(CALLERS)
        answers = []
        for user, sql in READS + [("keeper", sql) for sql in MORE_READS]:
            with session_in(server, user) as session:
                cursor = session.connection.cursor()
                cursor.execute(sql)
                answers.append([user, sql, [column.name for column in cursor.description],
                                [list(map(repr, row)) for row in cursor]])
        (folder / "answers.json").write_text(json.dumps(answers))
        server.client("pg_dump", "--create", "--format=custom", f"--file={folder / 'dump'}", "shop")
        server.client("psql", "-Xq", "--set=ON_ERROR_STOP=1", "postgres", input=r"""
            CREATE DATABASE bare; \connect bare
            CREATE SCHEMA "Odd name"; CREATE EXTENSION feature_ext SCHEMA "Odd name";""")
        server.stop()
        shutil.move(server.folder, folder / "cluster")
        server.folder.mkdir()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
