"""What psql cannot show of the dialect: positions, mangled text, and other ways of loading."""

import random
import re

import psycopg2
import pytest

from conftest import connect
from own_server import own_server

VALID_OR_NOT = [
    "SELECT 1 AS userId, 7 / 2, (ARRAY[1, 2])[1], concat('a', NULL), interval '1' week",
    "SELECT qualify FROM (VALUES (1)) qualify (qualify) ORDER BY qualify - 1",
    "SELECT interval - 1 week FROM (SELECT 3 AS interval) AS t",
    "SELECT * FROM (VALUES (1)) AS t EXCEPT (SELECT 2)",
    "SELECT @x, x<-1, '`a`' /* `b` /* == */ */, $$`c` == d$$ FROM (SELECT -2 AS x) AS t",
    "SELECT (t).x, (t.*).x, t.to_json::text FROM (SELECT 1 AS x) AS t",
    "SELECT (j).jsonb_typeof, j['a'].name FROM (SELECT jsonb '{\"a\": {\"name\": 1}}' AS j) AS t",
    'SELECT (r).count FROM (SELECT r FROM (SELECT 7 AS "Count") AS r) AS t',
    "WITH RECURSIVE a AS (SELECT x[(SELECT n FROM c)], x && (TABLE b) FROM b), b AS (SELECT ARRAY[7] AS x), "
    "c AS (SELECT 1 AS n) TABLE a",
    "WITH RECURSIVE a AS (TABLE d), b AS (SELECT ARRAY[1] && (TABLE a)), d AS (SELECT ARRAY[1]) TABLE b",
    "SELECT * FROM (SELECT false AS x) QUALIFY (x)",
    "SELECT 'é€', nothing",
    "SELECT 'é€' FROM (SELECT 1 AS x) AS t WHERE t.y",
    "SELECT (t).y FROM (SELECT 1 AS x) AS t",
    "SELECT x, u.x FROM (SELECT 1 AS x) AS t FULL JOIN (SELECT 2 AS x) AS u USING (x) ORDER BY x",
    "SELECT 'é'; SELECT 1 +",
    "SELECT 'é'; SELECT 1 + ; SELECT 2",
    "DELETE FROM;",
    "SELECT 'unterminated",
    "CREATE TEMP VIEW v AS SELECT 'é', nothing",
    "CREATE TEMP TABLE t (é int, b nothing)",
    f"CREATE OR REPLACE TEMP VIEW v AS SELECT 1 AS {'long' * 20}",
]

FOREIGN = [
    "SELECT * EXCEPT ( a ) , r . x [ 0 ] , j . k . l AS Key FROM ( SELECT * FROM `public.t` ) "
    "ORDER BY key , x",
    "WITH c AS ( SELECT a / 2 AS h , r FROM [p:public.t] ) SELECT DISTINCT h , r . * FROM c "
    "JOIN c d USING ( H ) QUALIFY rank ( ) OVER w == 1 WINDOW w AS ( ORDER BY h ) LIMIT 1",
    "SELECT lag ( r , 1 ) IGNORE NULLS OVER ( ORDER BY a ) . x , count ( DISTINCT a ) OVER ( ) "
    "FROM t GROUP BY a , r",
    "INSERT INTO T ( A ) SELECT concat ( \"1\" , a ) :: int64 FROM t QUALIFY a > 0 RETURNING * EXCEPT ( r )",
    "CREATE VIEW v AS SELECT timestamp_sub ( current_timestamp ( ) , INTERVAL a + 1 day ) "
    "FROM t UNION SELECT NULL",
]


def outcome(connection, sql):
    del connection.notices[:]
    cursor = connection.cursor()
    try:
        cursor.execute(sql)
    except psycopg2.Error as error:
        return error.pgcode, error.diag.message_primary, error.diag.statement_position
    rows = cursor.description and cursor.fetchall()
    return cursor.description, rows, cursor.statusmessage, connection.notices[:]


@pytest.mark.parametrize("sql", VALID_OR_NOT)
def test_on_keeps_postgresqls_meaning(module_database, sql):
    with connect(module_database) as connection:
        plain = outcome(connection, sql)
        connection.cursor().execute("SET feature_ext.dialect = on")
        assert outcome(connection, sql) == plain


@pytest.mark.parametrize("dialect", ["on", "adobe", "bigquery"])
def test_mangled_text_gets_a_proper_error(connection, dialect):
    cursor = connection.cursor()
    cursor.execute("CREATE TYPE rec AS (x int[]); CREATE TABLE t (a int, r rec, j jsonb)")
    cursor.execute("INSERT INTO t VALUES (1)")
    cursor.execute(f"SET feature_ext.dialect = {dialect}")
    connection.autocommit = False
    generator = random.Random(dialect)
    words = " ".join(FOREIGN).split()
    accepted = 0
    for _ in range(600):
        mangled = generator.choice(FOREIGN).split()
        for _ in range(generator.randrange(3)):
            at = generator.randrange(1, len(mangled))
            mangled[at:at + generator.randrange(3)] = generator.sample(words, generator.randrange(3))
        sql = " ".join(mangled)
        try:
            cursor.execute(sql)
            accepted += 1
        except psycopg2.Error as error:
            assert error.pgcode is not None and not error.pgcode.startswith("XX"), f"{sql}\n{error}"
            assert int(error.diag.statement_position or 0) <= len(sql) + 1, sql
            assert not re.search(r'"feature_ext\.[*A-Z]', error.diag.message_primary), f"{sql}\n{error}"
        connection.rollback()
    assert accepted > 120


@pytest.fixture(scope="module")
def stopped_server():
    with own_server() as server:
        yield server


def test_a_users_schema_does_not_pass_for_the_extensions(connection):
    cursor = connection.cursor()
    cursor.execute("""
        DROP EXTENSION feature_ext;
        CREATE SCHEMA feature_ext;
        CREATE FUNCTION feature_ext.struct_field() RETURNS record LANGUAGE sql AS 'SELECT 1';
        CREATE TABLE feature_ext.stored_templates AS
        SELECT 1 AS id, current_user::regrole AS owner, 'x' AS name, 'SELECT 1' AS sql,
               2 AS parameters, 'on' AS dialect;
        SET feature_ext.dialect = on""")
    with pytest.raises(psycopg2.errors.UndefinedColumn):
        cursor.execute("SELECT feature_ext.struct_field().x")
    with pytest.raises(psycopg2.Error, match='needs the extension "feature_ext"'):
        cursor.execute("BEGIN SELECT * FROM (#x); END")


def test_query_needs_no_preloading(stopped_server):
    stopped_server.start()
    with stopped_server.connect("off") as connection:
        cursor = connection.cursor()
        cursor.execute("SELECT * FROM feature_ext.query('SELECT 1 == 1')")
        assert cursor.fetchall() == [(True,)]
    stopped_server.stop()


@pytest.mark.parametrize("libraries", ["pg_stat_statements, feature_ext", "feature_ext, pg_stat_statements"])
def test_pg_stat_statements(stopped_server, libraries):
    stopped_server.start(f"shared_preload_libraries = '{libraries}'", "pg_stat_statements.track = all")
    with stopped_server.connect("adobe") as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE EXTENSION IF NOT EXISTS pg_stat_statements; SELECT pg_stat_statements_reset()")
        for number in (1, 2):
            cursor.execute(f"SELECT 'é'; SELECT abs({number}) / 8 AS counted")
            cursor.execute(f"SELECT {number} AS `counted` QUALIFY true")
            cursor.execute(f"EXPLAIN SELECT `n` FROM generate_series(1, {number}) AS n")
        cursor.execute("CREATE TEMP VIEW counted AS SELECT 1 AS `x`")
        cursor.execute("SELECT query, calls FROM pg_stat_statements WHERE query ~ 'counted' AND toplevel")
        rows = {(" ".join(query.split()), calls) for query, calls in cursor.fetchall()}
    stopped_server.stop()
    assert {("SELECT abs($1) / $2 AS counted", 2), ("SELECT 1 AS `counted` QUALIFY true", 2)} < rows
    assert any(query.startswith("CREATE TEMP VIEW counted AS SELECT") for query, _ in rows)
