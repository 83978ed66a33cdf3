"""Definitions can be applied again, exported, and restored after a tool has rebuilt their tables."""

import re
import subprocess

import psycopg2
import pytest

from conftest import fresh_database
from jobs import Session

TABLES = """
    CREATE TABLE events AS
    SELECT n AS id, 'u' || n % 3 AS who, timestamp '2024-05-01' + n * interval '5 hours' AS ts,
           ('{view,buy}'::text[])[n % 2 + 1] AS kind, n % 7 AS amount, n % 2 AS item
    FROM generate_series(1, 30) AS n;
    CREATE TABLE items (item int PRIMARY KEY, label text);
    INSERT INTO items VALUES (0, 'tea'), (1, 'jam')"""
SPENDING = """SELECT who, sum(amount) OVER w AS spent FROM events
              WINDOW w AS (PARTITION BY who ORDER BY ts ROWS_RANGE 2d PRECEDING)"""
CALLS = [
    f"create_feature_view('spending', '{SPENDING}', 'two days', or_replace => true)",
    "create_feature_service('risk', '{spending}', or_replace => true)",
    """create_feature_service('risk', '{spending:spent}', 'v2', kind => 'event', event_table => 'events',
                              time_zone => 'UTC+9', aliases => '{"who": "user"}', security => 'owner',
                              or_replace => true)""",
    "promote_feature_service('risk', 'v2')",
    """create_template('note', 'SELECT $word', '{"word": "1"}', or_replace => true)""",
    "schedule_template('note', '0 0 29 2 *', time_zone => '+05:30', or_replace => true)",
    """create_derived_dataset('totals', 'SELECT who, sum(amount) AS total FROM events GROUP BY who', '{who}',
                              lookup_fields => '{total}', or_replace => true)""",
    "create_connection('site', or_replace => true)",
    "add_event_dataset('site', 'events', 'who', 'ts', tiebreak => 'id', or_replace => true)",
    "add_lookup_dataset('site', 'items', 'item', 'item', or_replace => true)",
    "create_dataview('visits', 'site', session_timeout => '16 hours', or_replace => true)",
    "add_dimension('visits', 'kind', or_replace => true)",
    "add_dimension('visits', 'product', 'items.label', or_replace => true)",
    "add_metric('visits', 'amount', or_replace => true)",
    "add_calculated_metric('visits', 'rate', 'amount / sessions', or_replace => true)",
    """filter_build('visits', 'buys', rules => ARRAY[filter_where('kind = ''buy''')], create_filter => true,
                    or_replace => true)""",
    "alter_dataview('visits', security => 'owner')"]
READS = [
    """SELECT request('risk', '{"user": "u1", "ts": "2024-05-06", "amount": 1}')""",
    """SELECT request('risk', '{"who": "u1", "ts": "2024-05-06"}', 'v1')""",
    """SELECT * FROM freeform_table('visits', NULL, 'product', '{amount,rate}', segmentId => 'buys')
           AS t (product text, amount numeric, rate numeric)""",
    "SELECT lookup_derived('totals', 'u1')",
    "SELECT relname, relacl, reloptions, obj_description(oid, 'pg_class') FROM pg_class "
    "WHERE relnamespace = 'public'::regnamespace AND relkind = 'v' ORDER BY 1"]
ROW_VERSIONS = """
    SELECT ARRAY(SELECT (oid, xmin)::text FROM pg_rewrite
                 UNION ALL SELECT (id, xmin)::text FROM stored_templates
                 UNION ALL SELECT (id, xmin)::text FROM stored_schedules
                 UNION ALL SELECT (relation, xmin)::text FROM stored_datasets ORDER BY 1)"""
# What dbt-postgres sends for a model, in its order.
REBUILD = """
    BEGIN;
    create {kind} "public"."{name}__dbt_tmp" as ({query});
    alter table "public"."{name}" rename to "{name}__dbt_backup";
    alter table "public"."{name}__dbt_tmp" rename to "{name}";
    COMMIT;
    drop {kind} if exists "public"."{name}__dbt_backup" cascade"""


def session_in(database):
    return Session(dbname=database, options="-c search_path=public,feature_ext -c lock_timeout=5s")


def apply(session):
    for call in CALLS:
        session.rows(f"SELECT {call}")


def answers(session):
    return [session.rows(sql) for sql in READS]


def run_script(database, script):
    subprocess.run(["psql", "-Xq", "--set=ON_ERROR_STOP=1", "--output=/dev/null", database], input=script,
                   text=True, check=True)


def rebuild(session, name, query, kind="table"):
    for statement in REBUILD.format(kind=kind, name=name, query=query).split(";"):
        session.rows(statement)


def restore(session):
    return dict(session.rows("SELECT name, coalesce(error, status) FROM restore_definitions()"))


def kept(session):
    return [name for name, in session.rows("SELECT name FROM dropped_definitions ORDER BY 1")]


@pytest.fixture
def owner(database):
    with session_in(database) as session:
        session.rows(TABLES)
        apply(session)
        session.rows('GRANT SELECT ON visits, "risk@" TO pg_monitor; REVOKE ALL ON site FROM PUBLIC')
        yield session


@pytest.fixture
def reader(database, owner):
    """A role that may read only the data view."""
    role = f"reader_{database}"
    owner.rows(f"CREATE ROLE {role}; GRANT SELECT ON visits TO {role}")
    with session_in(database) as session:
        session.rows(f"SET ROLE {role}")
        yield session
    owner.rows(f"DROP OWNED BY {role}; DROP ROLE {role}")


def test_applying_again_changes_nothing_and_waits_for_no_reader(database, owner):
    script = owner.value("SELECT export_definitions()")
    before = owner.value(ROW_VERSIONS)
    with session_in(database) as other:
        other.rows("BEGIN")
        expected = answers(other)
        apply(owner)
        owner.rows(script)
    owner.rows("RESET ALL")
    assert owner.value(ROW_VERSIONS) == before
    assert answers(owner) == expected


def test_or_replace_takes_a_change_unless_a_version_serves_it(owner):
    longer = SPENDING.replace("2d", "9d")
    assert owner.refusal("SELECT create_feature_view('spending', %s, or_replace => true)", longer) == "2BP01"
    assert owner.refusal("SELECT create_feature_service('risk', '{spending}', kind => 'instant', "
                         "or_replace => true)") == "42710"
    assert owner.refusal("SELECT create_feature_view('events', 'SELECT 1', or_replace => true)") == "42P07"
    assert owner.refusal("SELECT create_derived_dataset('totals', 'SELECT 1 AS a', "
                         "or_replace => true)") == "42P16"
    owner.rows("""
        SELECT create_feature_view('draft', 'SELECT id FROM events');
        SELECT create_feature_view('draft', 'SELECT count(*) AS n FROM events', or_replace => true);
        SELECT create_template('note', 'SELECT 2', or_replace => true);
        SELECT schedule_template('note', '0 1 29 2 *', '{}', or_replace => true);
        SELECT create_derived_dataset('totals', 'SELECT who, count(*) AS total FROM events GROUP BY who',
                                      '{who}', or_replace => true);
        SELECT create_dataview('visits', 'site', session_timeout => '1 hour', or_replace => true);
        SELECT filter_build('visits', 'buys', rules => ARRAY[filter_where('amount > 5')],
                            create_filter => true, or_replace => true)""")
    assert owner.rows("TABLE draft") == [(30,)]
    assert owner.rows("SELECT sql FROM templates") == [("SELECT 2",)]
    assert owner.rows("SELECT schedule FROM schedules WHERE relation IS NULL") == [("0 1 29 2 *",)]
    assert owner.rows("SELECT DISTINCT total FROM totals") == [(10,)]
    assert owner.value("SELECT count(DISTINCT session_id) FROM visits") == 30
    assert owner.value("SELECT count(*) FROM filter_events('visits', 'buys')") == 4


def test_every_drop_takes_if_exists(owner):
    schedule = owner.value("SELECT id FROM schedules WHERE relation IS NULL")
    for call in ["drop_feature_service('risk', 'v1'", "drop_feature_service('risk'",
                 "drop_feature_view('spending'", f"drop_schedule('{schedule}'", "drop_template('note'",
                 "drop_derived_dataset('totals'",
                 "drop_filter('visits', 'buys'", "drop_component('visits', 'rate'", "drop_dataview('visits'",
                 "remove_dataset('site', 'items'", "drop_connection('site'"]:
        for _ in range(2):
            owner.rows(f"SELECT {call}, if_exists => true)")
        assert owner.connection.notices.pop().endswith("does not exist, skipping\n")
        assert owner.refusal(f"SELECT {call})") in ("42704", "42P01")
    assert owner.value("SELECT export_definitions()").split() == [
        "SET", "feature_ext.dialect", "=", "off;", "RESET", "feature_ext.dialect;"]
    assert kept(owner) == []


def test_an_export_makes_the_same_definitions_elsewhere(owner):
    owner.rows("""
        SELECT create_feature_view('above', 'SELECT who, total * 2 AS twice FROM totals');
        SELECT disable_schedule(schedule_template('note', 'manual', '{"word": "2"}'));
        SET feature_ext.dialect = bigquery;
        SELECT create_feature_view('halves', 'SELECT id, amount / 2 AS half FROM `events`');
        RESET feature_ext.dialect""")
    script = owner.value("SELECT export_definitions()")
    with fresh_database() as copy, session_in(copy) as other:
        other.rows(TABLES)
        for _ in range(2):
            run_script(copy, script)
            assert other.value("SELECT export_definitions()") == script
        assert answers(other) == answers(owner)
        assert other.rows("TABLE halves") == owner.rows("TABLE halves")


def test_an_export_restores_parameters_that_a_template_no_longer_uses(owner):
    owner.rows("""SELECT schedule_template('note', 'manual', '{"word": "2"}');
                  SELECT alter_template('note', 'SELECT 1')""")
    script = owner.value("SELECT export_definitions()")
    with fresh_database() as copy, session_in(copy) as other:
        other.rows(TABLES)
        run_script(copy, script)
        assert other.value("SELECT export_definitions()") == script


def test_a_rebuild_by_dbt_is_undone_on_the_new_tables(owner):
    expected, script = answers(owner), owner.value("SELECT export_definitions()")
    rebuild(owner, "events", "TABLE events")
    names = ['public."risk@"', 'public."risk@v1"', 'public."risk@v2"', "public.site", "public.spending",
             "public.visits"]
    assert kept(owner) == names
    assert restore(owner) == dict.fromkeys(names, "restored")
    assert (answers(owner), owner.value("SELECT export_definitions()")) == (expected, script)
    assert restore(owner) == {}

    rebuild(owner, "events", "SELECT id, who, ts, kind, amount * 10 AS amount, item FROM events")
    assert restore(owner) == dict.fromkeys(names, "restored")
    assert owner.value("SELECT sum(amount) FROM visits") == 870


def test_a_rebuild_of_a_view_is_undone(owner):
    owner.rows("""CREATE VIEW staged AS TABLE events;
                  SELECT create_connection('c'), add_event_dataset('c', 'staged', 'who', 'ts'),
                         create_dataview('v', 'c')""")
    rebuild(owner, "staged", "SELECT * FROM events WHERE id < 5", "view")
    assert restore(owner) == {"public.c": "restored", "public.v": "restored"}
    assert owner.value("SELECT count(*) FROM v") == 4


def test_what_cannot_be_restored_is_kept_until_it_can(owner):
    expected = answers(owner)
    owner.rows("CREATE TABLE saved AS TABLE events")
    rebuild(owner, "events", "SELECT id, who, ts, kind, item FROM events")
    outcome = restore(owner)
    assert outcome.pop("public.site") == "restored" and "amount" in outcome["public.spending"]
    assert kept(owner) == sorted(outcome)
    rebuild(owner, "events", "TABLE saved")
    assert set(restore(owner).values()) == {"restored"}
    assert answers(owner) == expected


def test_a_newer_definition_wins_and_a_kept_one_can_be_forgotten(owner):
    rebuild(owner, "events", "TABLE events")
    owner.rows("SELECT create_connection('site')")
    assert owner.value("SELECT forget_definitions('public.visits')") == 1
    assert restore(owner)["public.site"] == "superseded"
    assert owner.value("SELECT to_regclass('visits')") is None


def test_others_neither_see_nor_restore_nor_replace_definitions(owner, reader):
    assert "visits" not in reader.value("SELECT export_definitions()")
    for call in CALLS[1], CALLS[10], CALLS[11]:
        assert reader.refusal(f"SELECT {call}") == "42501"
    rebuild(owner, "events", "TABLE events")
    assert (kept(reader), restore(reader), reader.value("SELECT forget_definitions()")) == ([], {}, 0)
    restore(owner)
    assert reader.value("SELECT count(*) FROM visits") == 30


def test_kept_definitions_survive_a_dump(database, owner):
    expected = answers(owner)
    rebuild(owner, "events", "TABLE events")
    with fresh_database() as copy, session_in(copy) as other:
        run_script(copy, subprocess.check_output(["pg_dump", database], text=True))
        assert set(restore(other).values()) == {"restored"}
        assert answers(other) == expected


def test_kept_definitions_follow_reassign_owned_and_drop_owned(owner, reader):
    role = reader.value("SELECT current_user")
    for command, left in [(f"DROP OWNED BY {role}", []),
                          (f"REASSIGN OWNED BY {role} TO postgres", ["public.f"])]:
        owner.rows(f"""CREATE TABLE t (a int); SELECT create_feature_view('f', 'TABLE t');
                       ALTER VIEW f OWNER TO {role}; DROP TABLE t CASCADE; {command}""")
        assert kept(owner) == left
    assert owner.rows("SELECT owner FROM dropped_definitions") == [("postgres",)]


@pytest.mark.parametrize("call, words", [
    ("create_derived_dataset('Low stock', 'SELECT 1 AS a')", "double quotes"),
    ("create_template('pasted', 'SELECT\u00a0a FROM t')", "no-break space")])
def test_a_space_that_is_refused_is_named(database, call, words):
    with session_in(database) as session, pytest.raises(psycopg2.Error, match=words):
        session.rows(f"SELECT {call}")


def reimport(session, drop):
    """Applies an export to the definitions that are there, and then in their place."""
    script = session.value("SELECT export_definitions()")
    session.rows(f"RESET TimeZone; RESET DateStyle; {script} SET search_path = public, feature_ext")
    session.rows(f"{drop}; {script} SET search_path = public, feature_ext")


@pytest.fixture
def logins(database):
    with session_in(database) as session:
        session.rows("""CREATE TABLE logins (u int, ts timestamptz, x int, y int);
                        INSERT INTO logins VALUES (1, '2024-02-01 20:00Z', 1, 1000)""")
        yield session


SUM = "SELECT sum(x) OVER (PARTITION BY u ORDER BY ts) AS n FROM logins"
ASK = """SELECT request('s', '{"u": 1, "ts": "2024-03-01 00:00Z"}') -> 'n'"""


@pytest.mark.parametrize("way", ["restore", "export"])
def test_a_version_keeps_its_fields_when_its_table_has_gained_a_column(logins, way):
    logins.rows("""ALTER TABLE logins DROP x, DROP y;
                   SELECT create_feature_view('f', %s), create_feature_service('s', '{f}');
                   ALTER TABLE logins ADD agent text""", SUM.replace("sum(x)", "count(*)"))
    assert logins.value(ASK) == 2
    if way == "export":
        reimport(logins, "SELECT drop_feature_service('s')")
    else:
        rebuild(logins, "logins", "TABLE logins")
        assert set(restore(logins).values()) == {"restored"}
    assert logins.value(ASK) == 2


@pytest.mark.parametrize("fields", ['[["u", "ts"]]', "{}", "[[1]]"])
def test_table_fields_must_have_what_the_features_read(logins, fields):
    logins.rows("SELECT create_feature_view('f', %s)", SUM)
    assert logins.refusal("SELECT create_feature_service('s', '{f}', table_fields => %s)", fields) == "22023"


@pytest.mark.parametrize("create", ["SELECT create_feature_view('f', $${}$$, or_replace => true)",
                                    "CREATE OR REPLACE VIEW f AS {}"])
def test_a_version_is_not_restored_on_another_query(logins, create):
    logins.rows(create.format(SUM) + "; SELECT create_feature_service('s', '{f}')")
    rebuild(logins, "logins", "TABLE logins")
    logins.rows(create.format(SUM.replace("sum(x)", "100 * sum(x)")))
    assert "other queries" in restore(logins)['public."s@v1"']
    logins.rows("DROP VIEW f; " + create.format(SUM))
    assert set(restore(logins).values()) == {"restored"}
    assert logins.value(ASK) == 1


def test_a_version_is_not_restored_on_another_query_further_down(logins):
    inner = "SELECT create_feature_view('base', 'SELECT u, ts, %s * x AS x FROM logins')"
    logins.rows(inner, 1)
    logins.rows("SELECT create_feature_view('f', %s), create_feature_service('s', '{f}')",
                SUM.replace("logins", "base"))
    rebuild(logins, "logins", "TABLE logins")
    logins.rows(inner, 2)
    assert "other queries" in restore(logins)['public."s@v1"']


def test_a_version_is_not_restored_without_the_key_that_it_looked_up(logins):
    logins.rows("""ALTER TABLE logins ADD PRIMARY KEY (u, ts);
                   SELECT create_feature_view('f', 'SELECT x AS n FROM logins'),
                          create_feature_service('s', '{f}')""")
    rebuild(logins, "logins", "TABLE logins")
    assert "primary keys" in restore(logins)['public."s@v1"']
    logins.rows("ALTER TABLE logins ADD PRIMARY KEY (u, ts)")
    assert set(restore(logins).values()) == {"restored"}


def test_keeping_a_version_does_not_wait_for_its_other_views(database, logins):
    logins.rows("""CREATE TABLE more AS TABLE logins;
                   SELECT create_feature_view('f', %s), create_feature_view('g', %s),
                          create_feature_service('s', '{f,g}', kind => 'instant')""",
                SUM, SUM.replace("n FROM logins", "m FROM more"))
    with session_in(database) as other:
        other.rows("BEGIN; LOCK g")
        logins.rows("DROP TABLE logins CASCADE")
    assert 'public."s@v1"' in kept(logins)


@pytest.mark.parametrize("source", ["logins", "(SELECT * FROM logins) AS l",
                                    "logins LEFT JOIN (SELECT 1 AS u) AS one USING (u)"])
def test_a_feature_view_is_restored_only_on_the_columns_that_it_read(logins, source):
    logins.rows("SELECT create_feature_view('f', %s)", SUM.replace("logins", source))
    rebuild(logins, "logins", "SELECT 0 AS extra, y, x, ts, u FROM logins")
    assert restore(logins) == {"public.f": "restored"}
    logins.rows("ALTER TABLE logins RENAME x TO z; ALTER TABLE logins RENAME y TO x")
    rebuild(logins, "logins", "TABLE logins")
    assert "columns" in restore(logins)["public.f"]


@pytest.mark.parametrize("setting, time", [("TimeZone = 'Asia/Tokyo'", "2024-02-02"),
                                           ("DateStyle = 'SQL, DMY'", "03/01/2024 00:00Z")])
def test_an_export_keeps_the_times_in_a_query(logins, setting, time):
    logins.rows(f"SET {setting}")
    logins.rows("SELECT create_feature_view('f', %s)", f"SELECT ts > '{time}' AS late FROM logins")
    reimport(logins, "DROP VIEW f")
    assert logins.value("TABLE f") is True


@pytest.mark.parametrize("way", ["restore", "export"])
def test_datasets_and_fields_keep_their_names_after_a_rename(owner, way):
    owner.rows("""SELECT drop_feature_service('risk'), drop_feature_view('spending'),
                         drop_derived_dataset('totals');
                  ALTER TABLE events RENAME TO hits; ALTER TABLE items RENAME TO goods;
                  ALTER TABLE hits RENAME who TO person; ALTER TABLE goods RENAME label TO title;
                  ALTER TABLE hits RENAME id TO was; ALTER TABLE hits RENAME amount TO id;
                  CREATE TABLE events AS TABLE hits LIMIT 1""")
    read = "SELECT dataset_id, product, sum(amount) FROM visits GROUP BY 1, 2 ORDER BY 1, 2"
    expected = owner.rows(read)
    if way == "export":
        reimport(owner, "SELECT drop_dataview('visits'), drop_connection('site')")
    else:
        rebuild(owner, "hits", "TABLE hits")
        assert set(restore(owner).values()) == {"restored"}
    assert owner.rows(read) == expected


@pytest.mark.parametrize("redeployments", [0, 1, 2])
def test_the_log_the_default_and_the_grants_outlast_a_rebuild(owner, redeployments):
    owner.rows(READS[0].replace("request", "log_request"))
    expected = answers(owner)
    for number in range(max(redeployments, 1)):
        rebuild(owner, "events", "TABLE events")
        if number < redeployments:
            for call in CALLS[:2]:
                owner.rows(f"SELECT {call}")
            with pytest.raises(psycopg2.Error, match="restore_definitions"):
                owner.rows(READS[0])
            apply(owner)
    assert set(restore(owner).values()) == {"superseded" if redeployments else "restored"}
    assert owner.rows("SELECT version FROM request_log") == [("v2",)]
    assert answers(owner)[:-1] == expected[:-1]
    assert owner.rows("""SELECT has_table_privilege('pg_monitor', '"risk@"', 'SELECT'),
                                has_table_privilege('pg_monitor', 'visits', 'SELECT'),
                                has_table_privilege('public', 'visits', 'SELECT')""") == [(True, True, False)]


@pytest.mark.parametrize("option", ["", ", if_exists => true"])
def test_a_drop_discards_a_kept_definition(owner, option):
    rebuild(owner, "events", "TABLE events")
    for call in ["drop_filter('visits', 'buys'", "drop_component('visits', 'rate'",
                 "remove_dataset('site', 'items'"]:
        with pytest.raises(psycopg2.Error, match="restore_definitions"):
            owner.rows(f"SELECT {call}{option})")
    for call, left in [("drop_feature_service('risk', 'v1'", 5), ("drop_feature_service('risk'", 3),
                       ("drop_feature_view('public.spending'", 2), ("drop_dataview('visits'", 1),
                       ("drop_connection('site'", 0)]:
        owner.rows(f"SELECT {call}{option})")
        assert len(kept(owner)) == left


def test_errors_name_the_way_out(owner):
    def check(sql, words):
        with pytest.raises(psycopg2.Error, match=words) as error:
            owner.rows(sql)
        assert "SQL statement" not in str(error.value)

    for call in CALLS:
        once = re.sub(r",\s+or_replace => true", "", call)
        if once != call and not call.startswith("schedule_template"):
            check(f"SELECT {once}", "or_replace")
    for kind in "feature_view", "feature_service", "template", "derived_dataset", "connection", "dataview":
        check(f"SELECT drop_{kind}('absent')", "if_exists")
    for call in ["drop_filter('visits', 'absent')", "drop_component('visits', 'absent')",
                 "remove_dataset('site', 'totals')"]:
        check(f"SELECT {call}", "if_exists")
    rebuild(owner, "events", "TABLE events")
    for sql in READS[:3]:
        check(sql, "restore_definitions")


def test_reassign_owned_refuses_kept_definitions_of_one_name(owner, reader):
    role = reader.value("SELECT current_user")
    for name in role, "postgres":
        owner.rows(f"""CREATE TABLE t (a int); SELECT create_feature_view('f', 'TABLE t');
                       ALTER VIEW f OWNER TO {name}; DROP TABLE t CASCADE""")
    assert owner.refusal(f"REASSIGN OWNED BY {role} TO postgres") == "42710"
