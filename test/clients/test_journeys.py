"""Journeys from R and pandas, after a dump, and at sizes that take workers, files and long histories."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import connect

EXAMPLES = Path(__file__).parents[2] / "examples"
BY_CHANNEL = """
    SELECT * FROM freeform_table('customers', NULL, '{channel}', '{people,revenue}')
        AS t (channel text, people int, revenue float8) WHERE channel IS NOT NULL ORDER BY 1"""
BY_ACTION = """
    SELECT * FROM freeform_table('customers', NULL, '{action}', '{events,sessions}',
                                 segmentId => 'searched then bought') AS t (a text, e int, s int)"""


def rows(database, *statements):
    with connect(database) as connection:
        cursor = connection.cursor()
        cursor.execute(";".join(["SET search_path = public, feature_ext", *statements]))
        return cursor.fetchall()


@pytest.fixture(scope="module")
def shop(module_database):
    subprocess.run(["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=on", "--file", EXAMPLES / "journeys.sql",
                    module_database], check=True)
    return module_database


@pytest.mark.parametrize("program, example", [("Rscript", "journeys.R"), (sys.executable, "journeys.py")],
                         ids=["R", "pandas"])
def test_example(shop, program, example):
    printed = subprocess.check_output([program, EXAMPLES / example],
                                      env={**os.environ, "PGDATABASE": shop}, text=True)
    # A call that opens a session has no channel.
    lines = [line.split(",") for line in printed.splitlines() if not line.startswith("NA,")]
    got = [(label, int(first), float(second)) for label, first, second in lines if first.isdigit()]
    assert got == rows(shop, BY_CHANNEL) + rows(shop, BY_ACTION) and len(got) > 5


def test_dump_and_restore(shop, database):
    rows(shop, """
        CREATE TABLE people (gone int, id int PRIMARY KEY, plan text);
        ALTER TABLE people DROP gone;
        INSERT INTO people SELECT n, 'plan ' || n % 2 FROM generate_series(1, 100) AS n;
        SELECT add_lookup_dataset('shop', 'people', 'id', 'person_id'),
               add_dimension('customers', 'plan', 'people.plan');
        ALTER TABLE people RENAME plan TO tier;
        SELECT""")
    dump = subprocess.check_output(["pg_dump", shop])
    subprocess.run(["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=on", database], input=dump, check=True)

    for query in [BY_ACTION, "SELECT * FROM get_filters()", "SELECT * FROM get_dataviews()",
                  "SELECT * FROM customers ORDER BY person_id, event_number",
                  "SELECT * FROM freeform_table('customers', NULL, '{plan}') AS t (p text, s int, v int)"]:
        assert rows(database, query) == rows(shop, query) != []
    assert rows(database, "SELECT refresh_connection('shop')",
                "SELECT add_metric('customers', 'planned', 'people.plan')",
                "SELECT sum(planned) = count(plan) FROM customers") == [(True,)]


@pytest.fixture(scope="module")
def crowd(module_database):
    """Two thousand people, and a bot."""
    rows(module_database, """
        CREATE TABLE log AS
        SELECT CASE WHEN n % 3 = 0 THEN 0 ELSE n % 2000 END AS person, n * 7919::bigint % 30011 * 40 AS epoch,
               'item ' || n % 4999 AS item, n % 7 AS kind
        FROM generate_series(1, 24000) AS n;
        ANALYZE log;
        SELECT create_connection('c'), add_event_dataset('c', 'log', 'person', 'epoch', ts_unit => 'seconds'),
               create_dataview('v', 'c'), add_dimension('v', 'item'), add_dimension('v', 'kind'),
               add_metric('v', 'total', 'kind')""")
    return module_database


@pytest.mark.parametrize("settings", [
    "SET work_mem = '64kB'",
    """SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0;
       SET parallel_leader_participation = off"""], ids=["spilling", "workers"])
def test_totals_do_not_depend_on_how_people_are_divided(crowd, settings):
    table = """SELECT * FROM freeform_table('v', NULL, '{item}', '{total,people,events}')
               AS t (item text, total int, people int, events int)"""
    plain = """SELECT item, sum(kind), count(DISTINCT person), count(*) FROM log
               GROUP BY 1 ORDER BY 2 DESC, convert_to(item, 'UTF8')"""
    assert rows(crowd, settings, table) == rows(crowd, plain)

    steps = "filter_rule('kind', NULL, 'eq', 1), filter_rule('kind', NULL, 'gt', 4)"
    after = f"filter_seq('visitors', ARRAY[{steps}], 'after')"
    for query in [f"SELECT * FROM funnel('v', ARRAY[{steps}], 'visits')",
                  f"SELECT * FROM retention('v', {steps}, 'day')",
                  f"SELECT count(*), sum(event_number) FROM filter_events('v', {after})"]:
        assert rows(crowd, settings, query) == rows(crowd, query)
