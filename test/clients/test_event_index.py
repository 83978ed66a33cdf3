"""Queries give the same with an event index as without, through writes, vacuums, crashes and replay."""

import os
import random
import threading

import psycopg2
import pytest

from conftest import connect
from own_server import empty_server, own_server
from wire import wait_until

SEEDS = range(int(os.environ.get("EVENT_INDEX_SEEDS", "1")))
PRELOAD = "shared_preload_libraries = feature_ext"

# Each is the type of the entity, and its value for the number {}. The bigints collide in PostgreSQL's
# hash, and the numerics are equal without being alike.
ENTITIES = {
    "text": ("text", "'user ' || {}"),
    "bigint": ("bigint", "({0} % 4)::bigint << 32 | ({0} # {0} % 4)"),
    "numeric": ("numeric", "round({}, (random() * 2)::int)"),
    "uuid": ("uuid", "md5(({})::text)::uuid"),
}

# These make the planner take the index however much of the table it lacks.
WITH_INDEX = ("SET feature_ext.dialect = on; SET feature_ext.force_feature_window = on; "
              "SET enable_seqscan = off; SET jit = off; SET feature_ext.enable_event_index = on")
PLANS = ["SET max_parallel_workers_per_gather = 0; RESET work_mem",
         "SET max_parallel_workers_per_gather = 0; SET work_mem = '64kB'",
         "SET max_parallel_workers_per_gather = 2; SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; "
         "SET min_parallel_table_scan_size = 0; RESET work_mem"]

CALLS = ["lag(id) OVER w", "sum(amount) OVER (w ROWS 3 PRECEDING)", "md5(lead(body) OVER w)",
         "distinct_count(kind) OVER (w ROWS 9 PRECEDING)", "previous(props ->> 'city') OVER w",
         "count(*) FILTER (WHERE kind = 'k1') OVER w", "row_number() OVER (PARTITION BY {key} ORDER BY kind)",
         "lag(id) OVER (PARTITION BY {key} ORDER BY ts DESC)", "row_number() OVER (PARTITION BY {key})",
         "lag(id) OVER (PARTITION BY kind ORDER BY ts)", "max(id) OVER (PARTITION BY {key}, kind)",
         "lag(id) OVER (PARTITION BY who::text ORDER BY ts)"]
CONDITIONS = ["true", "true", "true", "kind <> 'k2'", "ts >= '2024-01-01 05:00'", "ts = '2024-01-01 02:00'",
              "'2024-01-01 07:00' > ts AND ts > '2024-01-01 01:00'",
              "who = (SELECT who FROM events ORDER BY id LIMIT 1)", "id % 7 NOT IN (SELECT 3)"]


def digest(rows):
    return f"SELECT count(*), sum(hashtext(result::text)) FROM ({rows}) AS result"


class Workload:
    def __init__(self, seed, entity, key="who", partitioned=False):
        self.random = random.Random(seed)
        self.seed = seed
        self.type, self.entity = ENTITIES[entity]
        self.key = key
        self.partitioned = partitioned

    def create(self, cursor):
        options = "WITH (autovacuum_enabled = off, fillfactor = 80)"
        cursor.execute(f"""
            SELECT setseed({self.seed} / 1e6);
            CREATE TABLE events (id serial, who {self.type}, site int, ts timestamp, kind text, amount float8,
                                 body text, props jsonb, note int)
            {'PARTITION BY LIST (site)' if self.partitioned else options}""")
        if self.partitioned:
            cursor.execute(f"CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1) {options};"
                           f"CREATE TABLE events_0 PARTITION OF events FOR VALUES IN (0) {options}")
        cursor.execute(self.insert(9000))
        cursor.execute(f"""
            SET maintenance_work_mem = '1MB';
            CREATE INDEX ON events USING event_index ({self.key}, ts, (props ->> 'city'))
                INCLUDE (id, kind, amount, body);
            CREATE TABLE names AS SELECT 'k' || n % 3 AS code, 20 * n AS since, md5(n::text) AS name
                                  FROM generate_series(1, 400) AS n;
            ANALYZE events, names""")

    def insert(self, rows):
        """A third of the rows are of one entity, many tie, and a few have values that are toasted."""
        return f"""
            INSERT INTO events (who, site, ts, kind, amount, body, props)
            SELECT CASE WHEN n < 190 THEN {self.entity.format('n')} END, (random() < 0.3)::int,
                   CASE WHEN random() < 0.99
                        THEN timestamp '2024-01-01' + (random() * 600)::int * interval '1 min' END,
                   nullif('k' || (random() * 4)::int, 'k0'), nullif((random() * 40)::int, 0) / 4.0,
                   CASE WHEN random() < 0.998 THEN md5(random()::text)
                        ELSE (SELECT string_agg(md5(n + i || ''), '') FROM generate_series(1, 400) AS i) END,
                   jsonb_build_object('city', nullif((random() * 9)::int, 0))
            FROM (SELECT greatest((random() * 300)::int - 100, 0) AS n
                  FROM generate_series(1, {rows})) AS drawn"""

    def change(self, source):
        first = source.randrange(9000)
        rows = source.choice([f"id % 499 = {first % 499}", f"id BETWEEN {first} AND {first + 150}"])
        statement = source.choice([
            self.insert(source.choice([1, 40, 700])), self.insert(200), f"DELETE FROM events WHERE {rows}",
            f"UPDATE events SET note = {first} WHERE {rows}",
            f"UPDATE events SET kind = 'k{first % 9}' WHERE {rows}",
            "VACUUM events", "VACUUM events", "VACUUM (INDEX_CLEANUP off) events"])
        rolls_back = "VACUUM" not in statement and source.random() < 0.2
        return f"BEGIN; {statement}; ROLLBACK" if rolls_back else statement

    def query(self):
        window = f"WINDOW w AS (PARTITION BY {self.key} ORDER BY ts)"
        source = f"FROM events WHERE {self.random.choice(CONDITIONS)} {window}"
        if self.random.random() < 0.2:
            emit = self.random.choice(["AT END", "HOURLY", "AT '2024-01-01 04:00'"])
            rows = f"SELECT ts, count(*) OVER w, last_non_null(id) OVER w {source} EMIT {emit}"
        else:
            calls = [f"{call.format(key=self.key)} AS c{number}"
                     for number, call in enumerate(self.random.sample(CALLS, self.random.choice([1, 1, 3])))]
            rows = f"SELECT id, who, {', '.join(calls)} {source}"
        return digest(rows)

    def join(self):
        pick = self.random.choice
        left, right = (f"(SELECT * FROM events WHERE {pick(CONDITIONS[:7])})" for _ in range(2))
        left = pick([left, left, left, "(SELECT * FROM events ORDER BY id LIMIT 300)"])
        keys = self.key.split(", ") + pick([[], [], [], ["kind"]])
        same = " AND ".join(f"l.{key} = r.{key}" for key in keys)
        join = pick([f"ASOF LEFT JOIN {right} AS r ON {same} AND l.ts >= r.ts",
                     f"ASOF JOIN {right} AS r ON {same} AND l.ts - interval '1 hour' > r.ts",
                     f"ASOF JOIN {right} AS r ON {same} AND l.ts < r.ts",
                     f"LAST JOIN {right} AS r ORDER BY r.kind ON {same}",
                     f"LAST JOIN {right} AS r ON {same}"])
        return digest(f"SELECT l.id, l.who, r.id, r.kind, md5(r.body) FROM {left} AS l {join}")

    def union(self):
        pick = self.random.choice
        columns = f"SELECT id, {self.key}, ts, kind FROM events"
        own = pick([f"{columns} WHERE id % 5 = 0", f"{columns} ORDER BY id LIMIT 300"])
        named = (f"SELECT id, {self.key}, ts, name AS kind FROM events "
                 f"{pick(['LAST', 'ASOF'])} JOIN names ON kind = code AND id >= since")
        if self.random.random() < 0.3:
            window = f"OVER (PARTITION BY {self.key} ORDER BY ts)"
            return digest(f"SELECT id, previous(kind) {window} FROM ({named}) AS n")
        others = pick([f"{columns} WHERE {pick(CONDITIONS[:7])}", named])
        return digest(f"""
            SELECT id, lag(id) OVER w, count(kind) OVER w FROM ({own})
            WINDOW w AS (UNION ({others})
                         PARTITION BY {self.key} ORDER BY {pick(['ts', 'ts', 'id % 3'])}
                         ROWS BETWEEN 3 PRECEDING AND CURRENT ROW)""")

    def compare(self, cursor, queries=2, draw=query):
        cursor.execute(f"{WITH_INDEX}; {self.random.choice(PLANS)}")
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        for _ in range(queries):
            query = draw(self)
            cursor.execute("SET feature_ext.enable_event_index = off; " + query)
            expected = cursor.fetchall()
            cursor.execute("SET feature_ext.enable_event_index = on")
            cursor.execute("EXPLAIN " + query)
            # Only a statement that uses the extension has the columns that order ties across partitions.
            may_decline = self.partitioned and "previous" not in query
            assert "Event Index" in str(cursor.fetchall()) or may_decline, query
            cursor.execute(query)
            assert cursor.fetchall() == expected, query
        cursor.execute("COMMIT")


def check(cursor):
    cursor.execute("""SELECT sum(feature_ext.check_event_index(pg_class.oid))
                      FROM pg_class JOIN pg_am ON pg_am.oid = relam
                      WHERE amname = 'event_index' AND relkind = 'i'
                        AND relname NOT IN ('slowly', 'of_scratch')""")
    assert cursor.fetchone()[0] == one(cursor, "SELECT count(*) FROM events")


def row(cursor, query):
    cursor.execute(query)
    return cursor.fetchone()


def one(cursor, query):
    return row(cursor, query)[0]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("entity, key, partitioned", [
    ("text", "who", False), ("bigint", "who", False), ("numeric", "site, who", False), ("uuid", "who", True)])
def test_random_queries_between_changes(connection, seed, entity, key, partitioned):
    cursor = connection.cursor()
    workload = Workload(10 * seed + list(ENTITIES).index(entity), entity, key, partitioned)
    workload.create(cursor)
    for _ in range(5):
        workload.compare(cursor)
        workload.compare(cursor, 2, Workload.join)
        workload.compare(cursor, 2, Workload.union)
        for _ in range(4):
            cursor.execute(workload.change(workload.random))
    check(cursor)


@pytest.mark.parametrize("entity, key", [("text", "who"), ("numeric", "site, who")])
def test_stacked_windows_and_groups_stay_with_their_entity(connection, entity, key):
    cursor = connection.cursor()
    Workload(0, entity, key).create(cursor)
    window = f"OVER (PARTITION BY {key} ORDER BY ts, id)"
    starts = f"SELECT id, {key}, ts, kind, ts - lag(ts) {window} > '5 min' AS starts FROM events"
    numbered = f"SELECT *, count(*) FILTER (WHERE starts) {window} AS session FROM ({starts}) AS a"
    queries = [digest(rows) for rows in (
        numbered, f"SELECT count(*), min(id), max(kind) FROM ({numbered}) AS b GROUP BY {key}, session",
        f"SELECT count(*), min(id) FROM ({numbered}) AS b GROUP BY session, kind",
        f"SELECT id, count(starts) OVER (PARTITION BY {key}, kind) FROM ({starts}) AS a",
        f"SELECT id, count(starts) OVER (PARTITION BY {key.split(',')[0]}) FROM ({starts}) AS a")]
    cursor.execute("SET feature_ext.enable_feature_window = off")
    expected = [row(cursor, query) for query in queries]
    cursor.execute(f"RESET feature_ext.enable_feature_window; {WITH_INDEX}; RESET enable_seqscan")
    for plan in PLANS:
        for uses_index in (False, True):
            cursor.execute(f"{plan}; SET feature_ext.enable_event_index = {uses_index}")
            assert [row(cursor, query) for query in queries] == expected
    plan = str(one(cursor, f"EXPLAIN (FORMAT JSON) {queries[1]}"))
    assert plan.rindex("Gather") < plan.index("'Hashed'")


class Writers:
    """Sessions that change the table until the block ends, or the server does."""

    def __init__(self, workload, open_connection):
        self.must_stop = threading.Event()
        self.errors = []
        self.threads = [threading.Thread(target=self.write, args=(workload, open_connection, source))
                        for source in [random.Random(workload.random.random()) for _ in range(2)]]

    def write(self, workload, open_connection, source):
        try:
            with open_connection() as connection:
                while not self.must_stop.wait(0.005):
                    try:
                        connection.cursor().execute(workload.change(source))
                    except psycopg2.errors.DeadlockDetected:
                        connection.cursor().execute("ROLLBACK")
        except psycopg2.Error as error:
            if error.pgcode is not None and not error.pgcode.startswith("57P"):
                self.errors.append(error)

    def __enter__(self):
        for thread in self.threads:
            thread.start()

    def __exit__(self, *_):
        self.must_stop.set()
        for thread in self.threads:
            thread.join()
        assert self.errors == []


@pytest.mark.parametrize("seed", SEEDS)
def test_concurrent_writes_a_crash_and_a_standby(seed):
    settings = [PRELOAD, "wal_consistency_checking = generic", "wal_keep_size = 1GB",
                "hot_standby_feedback = on", "max_standby_streaming_delay = -1"]
    workload = Workload(seed, "text")
    with own_server() as primary, empty_server() as standby:
        primary.start(*settings)
        standby.run("pg_basebackup", f"--host={primary.folder}", f"--port={primary.port}", "--pgdata=.",
                    "--username=postgres", "--checkpoint=fast", "--write-recovery-conf", "--no-sync")
        standby.start(*settings)

        def catch_up():
            with primary.connect("off") as source, standby.connect("off") as target:
                # A commit flushes the log.
                source.cursor().execute("SELECT txid_current()")
                end = one(source.cursor(), "SELECT pg_current_wal_flush_lsn()")
                wait_until(lambda: one(target.cursor(), f"SELECT pg_last_wal_replay_lsn() >= '{end}'"))

        with primary.connect("off") as connection:
            workload.create(connection.cursor())
            connection.cursor().execute("CREATE UNLOGGED TABLE scratch AS TABLE events; "
                                        "CREATE INDEX of_scratch ON scratch USING event_index (who, ts)")
        catch_up()
        with Writers(workload, lambda: primary.connect("off")):
            for server in (primary, standby) * 2:
                with server.connect("on") as connection:
                    compare_despite_conflicts(workload, connection.cursor())
            primary.stop("immediate")

        primary.start(*settings)
        with primary.connect("on") as connection:
            cursor = connection.cursor()
            check(cursor)
            cursor.execute("VACUUM events")
            workload.compare(cursor)
            assert one(cursor, "SELECT feature_ext.check_event_index('of_scratch')") == 0
        standby.stop()
        standby.start(*settings)
        catch_up()
        with standby.connect("on") as connection:
            check(connection.cursor())


def compare_despite_conflicts(workload, cursor):
    """A standby's feedback may come too late."""
    while True:
        try:
            return workload.compare(cursor)
        except psycopg2.errors.SerializationFailure:
            cursor.execute("ROLLBACK")


PLAIN = """
    CREATE TABLE events (who int, ts int, kind text) WITH (autovacuum_enabled = off);
    CREATE INDEX by_who ON events USING event_index (who, ts) INCLUDE (kind)"""
LOAD = "INSERT INTO events SELECT n % 900, n, md5(n % 50 || '') FROM generate_series(1, 30000) AS n"
WINDOW = "SELECT count(lag) FROM (SELECT lag(kind) OVER (PARTITION BY who ORDER BY ts) FROM events) AS lagged"


def plan_of(cursor):
    return str(one(cursor, f"EXPLAIN (ANALYZE, FORMAT JSON) {WINDOW}"))


def test_new_rows_enter_without_a_command(connection):
    cursor = connection.cursor()
    cursor.execute(f"{PLAIN}; {WITH_INDEX}")
    for _ in range(2):
        cursor.execute(LOAD)
        wait_until(lambda: "'Rows from Table': 0" in plan_of(cursor))
    check(cursor)


def test_new_rows_enter_a_table_that_their_transaction_has_locked():
    """The many locks make the commit slow to release the one on the table."""
    with own_server() as server:
        server.start(PRELOAD, "max_locks_per_transaction = 4000")
        with server.connect("off") as connection:
            cursor = connection.cursor()
            cursor.execute(PLAIN)
            for _ in range(3):
                cursor.execute(f"""SELECT count(pg_advisory_xact_lock(n)) FROM generate_series(1, 300000) n;
                                   TRUNCATE events; {LOAD}""")
                wait_until(lambda: one(cursor, "SELECT coverage FROM feature_ext.event_indexes") == 1)


@pytest.mark.parametrize("end, rows_after", [("COMMIT", 59700), ("ROLLBACK", 30000)])
def test_the_worker_gives_up_the_blocks_of_a_prepared_transaction(end, rows_after):
    """PREPARE TRANSACTION starts the worker as a commit does, but its rows are still in progress."""
    query = digest("SELECT who, ts, lag(kind) OVER (PARTITION BY who ORDER BY ts) FROM events")
    uncovered_blocks = """SELECT round((1 - coverage) * pg_relation_size('events') / 8192)
                          FROM feature_ext.event_indexes"""
    with own_server() as server:
        server.start(PRELOAD, "max_prepared_transactions = 1")
        with server.connect("off") as connection:
            cursor = connection.cursor()

            def expect(rows):
                cursor.execute("RESET ALL; SET feature_ext.enable_feature_window = off")
                assert "FeatureWindow" not in str(one(cursor, f"EXPLAIN (FORMAT JSON) {query}"))
                plain = row(cursor, query)
                cursor.execute(f"RESET ALL; {WITH_INDEX}")
                assert "Event Index" in str(one(cursor, f"EXPLAIN (FORMAT JSON) {query}"))
                assert row(cursor, query) == plain and plain[0] == rows
                check(cursor)

            # These rows start no worker, so any coverage is the work of the one that PREPARE starts.
            cursor.execute(f"SET feature_ext.maintain_event_indexes = off; {PLAIN}; {LOAD}")
            assert one(cursor, "SELECT coverage FROM feature_ext.event_indexes") == 0
            cursor.execute("BEGIN; RESET feature_ext.maintain_event_indexes")
            changed_blocks = one(cursor, f"""
                WITH deleted AS (DELETE FROM events WHERE ts <= 300 RETURNING ctid),
                     inserted AS ({LOAD} RETURNING ctid)
                SELECT count(DISTINCT (ctid::text::point)[0])
                FROM (TABLE deleted UNION ALL TABLE inserted) AS changed""")
            cursor.execute("PREPARE TRANSACTION 'load'")
            wait_until(lambda: one(cursor, "SELECT coverage FROM feature_ext.event_indexes") > 0)
            assert one(cursor, uncovered_blocks) == changed_blocks
            expect(30000)
            cursor.execute("VACUUM events")
            assert one(cursor, uncovered_blocks) == changed_blocks
            expect(30000)

            cursor.execute(f"{end} PREPARED 'load'")
            expect(rows_after)
            cursor.execute("VACUUM events")
            assert one(cursor, uncovered_blocks) == 0
            expect(rows_after)


def test_the_worker_gives_way_to_a_command(connection):
    cursor = connection.cursor()
    cursor.execute(f"""{PLAIN};
        CREATE FUNCTION slow(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
        BEGIN
            IF n % 100 = 0 AND current_setting('application_name') = '' THEN
                PERFORM pg_sleep(1);
            END IF;
            RETURN n;
        END $$;
        CREATE INDEX slowly ON events USING event_index (who, ts, slow(ts));
        SET application_name = loader; {LOAD}""")
    wait_until(lambda: one(cursor, "SELECT count(*) FROM pg_stat_activity WHERE query ~ '^maint.*slowly'"))
    cursor.execute("SET lock_timeout = '30s'; ALTER TABLE events ADD note text")
    check(cursor)


def test_a_report_reads_the_index(connection):
    cursor = connection.cursor()
    Workload(0, "text").create(cursor)
    cursor.execute(f"""{WITH_INDEX}; SET search_path = public, feature_ext;
                       SELECT create_connection('c'), add_event_dataset('c', 'events', 'who', 'ts'),
                              create_dataview('v', 'c'), add_dimension('v', 'kind')""")
    report = """SELECT array_agg(reached ORDER BY step) FROM funnel('v', within => '1 minute', steps => ARRAY[
                    filter_rule(dimension => 'kind', verb => 'streq', object => 'k1'),
                    filter_rule(dimension => 'kind', verb => 'streq', object => 'k2')])"""
    scans = "SELECT pg_stat_get_xact_numscans(indexrelid) FROM pg_index WHERE indrelid = 'events'::regclass"
    cursor.execute(f"BEGIN; {PLANS[0]}; SET feature_ext.enable_event_index = off")
    expected = one(cursor, report)
    assert 0 < expected[1] < expected[0] and one(cursor, scans) == 0
    cursor.execute("RESET feature_ext.enable_event_index")
    assert one(cursor, report) == expected and one(cursor, scans) == 1


def test_space_is_reused(connection):
    cursor = connection.cursor()
    cursor.execute(f"SET feature_ext.maintain_event_indexes = off; {PLAIN}; {LOAD}")
    sizes = []
    for _ in range(10):
        cursor.execute("UPDATE events SET ts = -ts WHERE who % 10 = 0")
        cursor.execute("VACUUM events")
        sizes.append(one(cursor, "SELECT pg_relation_size('by_who')"))
    assert sizes[-1] < 3 * sizes[0]
    check(cursor)


def test_a_huge_entity_and_long_values_keep_within_little_memory(database):
    with connect(database) as connection:
        cursor = connection.cursor()
        cursor.execute(f"""{PLAIN}; {WITH_INDEX}; SET work_mem = '64kB'; SET maintenance_work_mem = '1MB';
                           INSERT INTO events
                           SELECT least(n, 9), -n, repeat(md5(n || ''), 1 + 9000 * (n % 5000 = 0)::int)
                           FROM generate_series(1, 40000) AS n""")
        for command in ("ANALYZE events", "REINDEX INDEX by_who"):
            cursor.execute(command)
            plan = plan_of(cursor)
            assert "Event Index" in plan and one(cursor, WINDOW) == 40000 - 9
            check(cursor)


def test_a_damaged_page_gives_an_error():
    source = random.Random(1)
    with own_server() as server:
        # PostgreSQL's own checksums would catch the damage first.
        server.run("pg_checksums", "--disable", "--no-sync", "--pgdata=.")
        server.start(PRELOAD)
        with server.connect("off") as connection:
            cursor = connection.cursor()
            cursor.execute(f"SET feature_ext.maintain_event_indexes = off; {PLAIN}; {LOAD}")
            for number in range(12):
                cursor.execute(f"CREATE INDEX copy_{number} ON events USING event_index (who, ts, kind)")
            files = [server.folder / one(cursor, f"SELECT pg_relation_filepath('copy_{number}')")
                     for number in range(12)]
        server.stop()
        for number, file in enumerate(files):
            pages = bytearray(file.read_bytes())
            # Page 1 is the block map, and the last is not full.
            page = source.randrange(2, len(pages) // 8192 - 1) if number > 3 else number // 2
            # Every other copy is damaged where a page says what it is, and which follows it.
            place = source.choice([8176, 8180, 8191] if page > 1 else [8191])
            place = place if number % 2 == 1 else source.randrange(24, 200)
            pages[page * 8192 + place] ^= 1 << source.randrange(8)
            file.write_bytes(pages)
        server.start(PRELOAD)
        with server.connect("off") as connection:
            cursor = connection.cursor()
            for number in range(12):
                with pytest.raises(psycopg2.errors.IndexCorrupted, match="REINDEX"):
                    cursor.execute(f"SELECT feature_ext.check_event_index('copy_{number}')")
            cursor.execute("REINDEX TABLE events")
            assert one(cursor, "SELECT feature_ext.check_event_index('copy_0')") == 30000


def test_an_outer_filter_reaches_windows_over_an_index(connection):
    """The serial plan reads the table, and only the parallel one reads the index."""
    cursor = connection.cursor()
    cursor.execute("SET feature_ext.dialect = on")
    cursor.execute("""
        CREATE TABLE events AS
        SELECT n % 500 AS who, timestamp '2024-01-01' + n * interval '1 s' AS ts, n % 9 AS kind, md5(n::text)
        FROM generate_series(1, 30000) AS n;
        CREATE TABLE asked AS SELECT who, ts, kind FROM events LIMIT 3000;
        CREATE TABLE kinds AS SELECT n AS kind, n % 2 AS tag FROM generate_series(0, 8) AS n;
        CREATE INDEX ON events USING event_index (who, ts) INCLUDE (kind);
        SET min_parallel_table_scan_size = 0; SET parallel_setup_cost = 0""")
    cursor.execute("VACUUM ANALYZE events, asked, kinds")
    cursor.execute("SET feature_ext.max_processes = 2")
    cursor.execute("""EXPLAIN SELECT sum(n) FROM (SELECT sum(kind) OVER w AS n FROM asked WINDOW w AS (
        UNION (SELECT who, ts, tag AS kind FROM events LAST JOIN kinds ON events.kind = kinds.kind)
        PARTITION BY who ORDER BY ts ROWS_RANGE 1h PRECEDING)) AS sums""")
    plan = "\n".join(line for (line,) in cursor)
    assert "Event Index:" in plan and "Filter:" in plan.split("FeatureWindow")[1], plan
