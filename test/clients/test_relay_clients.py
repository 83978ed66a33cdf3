"""Real clients with the dialect on. What they learn of the database must be what they learn with it off."""

import os
import re
import subprocess
import threading
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import psycopg
import psycopg2
import psycopg2.extras
import pyodbc
import pytest

from conftest import execute, fresh_database
from own_server import PASSWORD, own_server

DIALECTS = ["on", "adobe", "bigquery", "openmldb"]

# Has each thing to which some dialect gives another meaning, so that a dump read in one would differ.
SCHEMA = """
CREATE TYPE tenant AS (user_id int, region text);
CREATE DOMAIN score AS float CHECK (VALUE / 2 < 100);
CREATE TABLE "Users" (id int PRIMARY KEY, "Name" text, tags text[], seen timestamp, _tenant tenant);
CREATE TABLE visits (id serial PRIMARY KEY, user_id int REFERENCES "Users", score score,
                     third int GENERATED ALWAYS AS (id / 3) STORED, pages int DEFAULT 7 / 2);
CREATE INDEX ON visits (user_id, score DESC) WHERE pages / 2 > 0;
CREATE VIEW summary AS
    SELECT id / 2 AS half, tags[1] AS tag, concat("Name", NULL) AS name, log(id) FROM "Users" ORDER BY "Name";
CREATE MATERIALIZED VIEW kept AS TABLE summary;
CREATE FUNCTION half(n int) RETURNS int BEGIN ATOMIC SELECT 1; SELECT n / 2; END;
CREATE RULE twice AS ON DELETE TO visits DO ALSO (SELECT 1; SELECT 7 / 2);
CREATE POLICY odd ON visits USING (id / 2 * 2 <> id);
CREATE STATISTICS pairs ON user_id, pages FROM visits;
COMMENT ON TABLE visits IS 'one; two';
GRANT SELECT ON visits TO PUBLIC;
INSERT INTO "Users" VALUES (1, 'it''s; "x" `y` \\', '{a,b}', '2024-01-01 10:00', (7, 'eu')),
    (3, NULL, NULL, NULL, NULL);
INSERT INTO visits (user_id, score) VALUES (1, 0.1), (3, NULL);
"""


@pytest.fixture(scope="module")
def sample(module_database):
    execute(module_database, SCHEMA)
    return module_database


def option(dialect):
    return f"-cfeature_ext.dialect={dialect}"


def run(dialect, *command, script=None):
    return subprocess.run(command, input=script, env={**os.environ, "PGOPTIONS": option(dialect)}, check=True,
                          encoding="utf-8", stdout=subprocess.PIPE).stdout


def psql(dialect, database, script):
    return run(dialect, "psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=on", database, script=script)


def dump(dialect, database):
    # pg_dump fences its output with a random key.
    return re.sub(r"(?m)^\\(un)?restrict .*", "", run(dialect, "pg_dump", "--inserts", database))


def test_psql(sample):
    script = ("SET feature_ext.dialect = adobe;\n\\pset format unaligned\n\\pset tuples_only\n"
              "SELECT `name` IS NULL, _tenant.region FROM `Users` WHERE id == 1;\n"
              "\\set FETCH_COUNT 1\nSELECT id FROM visits WHERE id / 2 > 0 ORDER BY 1;\n"
              "\\copy (SELECT `id` FROM visits ORDER BY 1) TO STDOUT\n")
    assert psql("off", sample, script).split() == ["f|eu", "1", "2", "1", "2"]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_psql_describes_the_same(sample, dialect):
    commands = ['d', 'd+ "Users"', 'd+ visits', 'd+ summary', 'd+ kept', 'd tenant', 'd visits_id_seq', 'di',
                'd visits_pkey', 'df+ half', 'sf half', 'sv summary', 'dx+ plpgsql', 'do+ pg_catalog.||',
                'dt', 'dv+', 'dm', 'ds', 'df', 'da', 'dT+', 'dD+', 'dn+', 'dp', 'ddp', 'du', 'dx', 'dX', 'dC',
                'dA+', 'dF+', 'dL', 'dP', 'dy', 'dRp', 'des', 'dd', 'drds', 'db', 'l', 'dconfig work_mem']
    script = "".join(f"\\{command}\n" for command in commands) + "SELECT id, score FROM visits \\gdesc\n"
    assert psql(dialect, sample, script) == psql("off", sample, script)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dump_and_restore_are_the_same(sample, dialect):
    script = dump("off", sample)
    assert dump(dialect, sample) == script
    with fresh_database() as restored:
        psql(dialect, restored, script)
        assert dump("off", restored) == script


def test_what_the_dialect_made_works_without_it(database):
    select = "SELECT payload.page.name AS page, 7 / 2 AS half, `ID` FROM (TABLE events) WHERE id == 1"
    psql("adobe", database, f"""
        CREATE TABLE events (id int, payload jsonb);
        INSERT INTO events VALUES (1, '{{"page": {{"name": "home"}}}}');
        CREATE VIEW a_view AS {select};
        CREATE MATERIALIZED VIEW a_kept_view AS {select};
        CREATE TABLE a_table AS {select};""")
    read = "REFRESH MATERIALIZED VIEW a_kept_view; TABLE a_view; TABLE a_kept_view; TABLE a_table;"
    result = psql("off", database, read)
    assert len(re.findall(r"home +\| +3\.50* +\| +1", result)) == 3
    with fresh_database() as restored:
        psql("off", restored, dump("off", database))
        assert psql("off", restored, read) == result


@pytest.mark.parametrize("dialect", DIALECTS)
def test_psycopg2(sample, dialect):
    with closing(psycopg2.connect(dbname=sample, options=option(dialect))) as connection:
        psycopg2.extras.register_composite("tenant", connection)
        cursor = connection.cursor("on_the_server")
        cursor.execute("SELECT _tenant, _tenant.region FROM `Users` WHERE id == %s", [1])
        assert cursor.fetchall() == [((7, "eu"), "eu")]
        assert [column.name for column in cursor.description] == ["_tenant", "region"]


def test_cancel(sample):
    with closing(psycopg2.connect(dbname=sample, options=option("on"))) as connection:
        connection.autocommit = True
        # A cancel that comes too early is ignored, so it is repeated.
        cancelled = threading.Event()

        def cancel():
            while not cancelled.wait(0.1):
                connection.cancel()

        canceller = threading.Thread(target=cancel)
        canceller.start()
        try:
            with pytest.raises(psycopg2.errors.QueryCanceled):
                connection.cursor().execute("SELECT pg_sleep(30) AS `nap`")
        finally:
            cancelled.set()
            canceller.join()
        cursor = connection.cursor()
        cursor.execute("SELECT 1 == 1")
        assert cursor.fetchall() == [(True,)]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_psycopg3(sample, dialect):
    with psycopg.connect(dbname=sample, options=option(dialect)) as connection:
        tenant = psycopg.types.composite.CompositeInfo.fetch(connection, "tenant")
        assert tenant.field_names == ["user_id", "region"]
        assert psycopg.types.TypeInfo.fetch(connection, "score").name == "score"
        cursor = connection.cursor(binary=True)
        cursor.execute("CREATE TEMP TABLE t (a int64, b string)")
        with connection.pipeline():
            cursor.executemany("INSERT INTO t SELECT %s, %s AS `b`", [(a, str(a)) for a in range(200)])
        assert cursor.rowcount == 200
        with cursor.copy("COPY t FROM STDIN") as copy:
            copy.write_row((200, "copied"))
        for a, b in [(0, "0"), (199, "199"), (200, "copied")]:
            assert cursor.execute("SELECT b FROM t WHERE a == %s", [a], prepare=True).fetchall() == [(b,)]
        with cursor.copy("COPY (SELECT `b` FROM t WHERE a == 200) TO STDOUT") as copy:
            assert list(copy.rows()) == [("copied",)]


def odbc(database, dialect):
    return closing(pyodbc.connect(f"Driver=PostgreSQL Unicode;Server={os.environ['PGHOST']};Port=5432;"
                                  f"Database={database};Uid=postgres;UseDeclareFetch=1;Fetch=1;"
                                  f"Pqopt={{options={option(dialect)}}}"))


def odbc_metadata(connection):
    cursor = connection.cursor()
    return [[tuple(row) for row in call()] for call in [
        lambda: cursor.tables(schema="public"), lambda: cursor.columns(schema="public"),
        lambda: cursor.primaryKeys("visits"), lambda: cursor.foreignKeys(foreignTable="visits"),
        lambda: cursor.statistics("visits"), lambda: cursor.rowIdColumns("visits"),
        lambda: cursor.procedures("half"), lambda: cursor.procedureColumns("half"), cursor.getTypeInfo]]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_odbc(sample, dialect):
    with odbc(sample, "off") as plain, odbc(sample, dialect) as connection:
        assert odbc_metadata(connection) == odbc_metadata(plain)
        found = connection.execute("SELECT _tenant.region FROM `Users` WHERE id == ?", 1).fetchall()
        assert [tuple(row) for row in found] == [("eu",)]


def test_a_driver_can_ask_for_a_generated_key(sample):
    """pgJDBC adds this RETURNING clause by itself."""
    with closing(psycopg2.connect(dbname=sample, options=option("bigquery"))) as connection:
        cursor = connection.cursor()
        cursor.execute('CREATE TEMP TABLE t (id serial, a int); INSERT INTO t (a) VALUES (7) RETURNING "id"')
        assert cursor.fetchall() == [(1,)]


def test_jdbc():
    dialects = ["off", *DIALECTS]
    # The driver has no Unix sockets. It uses TLS and SCRAM here.
    with own_server() as server:
        server.start("shared_preload_libraries = feature_ext")
        with server.wire() as wire:
            wire.rows(SCHEMA)
        urls = [f"jdbc:postgresql://127.0.0.1:{server.port}/postgres?user=postgres&sslmode=require"
                f"&gssEncMode=disable&options={quote(option(dialect))}" for dialect in dialects]
        output = run("off", "java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/postgresql.jar",
                     Path(__file__).with_name("jdbc") / "Client.java", *urls, script=PASSWORD)
    plain, *relayed = output.split("connected\n")[1:]
    assert "column TABLE_CAT" in plain and "batch 300" in plain
    expected = plain.replace("dialect refused", "dialect a=1\ndialect a=2").splitlines()
    for dialect, seen in zip(DIALECTS, relayed, strict=True):
        for line, expected_line in zip(seen.splitlines(), expected, strict=True):
            assert line == expected_line, dialect
