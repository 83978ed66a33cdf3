"""The demo builds and updates a training set that plain SQL agrees with."""

import subprocess
from pathlib import Path

import pytest

from test_docs import ROOT, check_examples

DEMO = Path(__file__).parents[2] / "examples" / "demo.sql"


@pytest.fixture
def cursor(database, connection):
    cursor = connection.cursor()
    cursor.execute("DROP EXTENSION feature_ext")
    subprocess.run(["psql", "--no-psqlrc", "--set", "users=300", "--file", DEMO, database], check=True)
    return cursor


def test_the_readme_and_the_tutorials_run_in_its_database(database, cursor):
    for page in ROOT / "README.md", *sorted(ROOT.glob("docs/tutorials/*.md")):
        check_examples(page.read_text(encoding="utf-8"), database)


def test_training_set(cursor):
    cursor.execute("SELECT feature_ext.check_event_index('events_by_user') = count(*) FROM events")
    assert cursor.fetchall() == [(True,)]

    cursor.execute("SELECT mode, changed_entities FROM feature_ext.derived_imports WHERE cause = 'manual'")
    assert cursor.fetchall() == [("incremental", 21)]

    cursor.execute("""SELECT (identity).user_id, bool_or(event_type = 'web.formFilledOut')::int
                      FROM events GROUP BY 1 ORDER BY 1""")
    labels = cursor.fetchall()
    assert {label for _, label in labels} == {0, 1}
    cursor.execute("SELECT user_id, subscribed FROM training_set ORDER BY 1")
    assert cursor.fetchall() == labels

    cursor.execute("""
        SELECT ARRAY[opens, minutes_since_open],
               (SELECT ARRAY[count(*), floor(extract(epoch FROM t.occurred_at - max(e.occurred_at)) / 60)]
                FROM events AS e
                WHERE (e.identity).user_id = t.user_id AND e.occurred_at <= t.occurred_at
                  AND e.event_type = 'directMarketing.emailOpened')
        FROM training_set AS t""")
    features, expected = zip(*cursor.fetchall())
    assert features == expected
