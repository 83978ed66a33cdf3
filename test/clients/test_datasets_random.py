"""After any writes, a refreshed dataset has the rows that its query gives. It is refreshed incrementally if
the query is in SAFE, and otherwise in full for the reason that UNSAFE gives."""

import os
import random
from collections import Counter

import pytest

from jobs import Session

SEEDS = range(int(os.environ.get("DATASET_SEEDS", "1")))
ROUNDS = 5
USERS = 40
OPTIONS = "-cfeature_ext.dialect=on -csearch_path=public,feature_ext"

TABLES = """
    CREATE TYPE identity AS (name varchar(9));
    CREATE TABLE events (id serial, gone int, uid int, identity identity, ts timestamptz, ad int, amount int);
    ALTER TABLE events DROP gone;
    CREATE INDEX ON events (uid, ts);
    CREATE TABLE orders (id serial, uid bigint, ts timestamptz, amount int) PARTITION BY RANGE (ts);
    CREATE TABLE late_orders PARTITION OF orders DEFAULT;
    CREATE TABLE early_orders PARTITION OF orders FOR VALUES FROM (MINVALUE) TO ('2024-05-03');
    CREATE TABLE users AS SELECT n::smallint AS uid, n % 3 AS tier FROM generate_series(0, 35) AS n;
    CREATE TABLE ads AS SELECT n AS ad, 'tag' || n % 2 AS tag FROM generate_series(0, 4) AS n;
    CREATE TABLE untracked AS SELECT 1 AS one;
    CREATE VIEW large WITH (security_barrier) AS SELECT * FROM events WHERE amount > 2;
    CREATE FUNCTION order_count() RETURNS bigint STABLE LANGUAGE sql RETURN (SELECT count(*) FROM orders);
    CREATE FUNCTION with_orders(bigint) RETURNS bigint STABLE LANGUAGE sql RETURN $1 + order_count();
    CREATE AGGREGATE sum_with_orders(bigint) (SFUNC = int8pl, STYPE = bigint, FINALFUNC = with_orders);
    SELECT track(name::regclass) FROM unnest('{events,orders,users,ads}'::text[]) AS name"""

BY_TIME = "WINDOW w AS (PARTITION BY uid ORDER BY ts, id)"
TIMELINE = "SELECT uid, ts, sum(amount) OVER w FROM events WINDOW w AS (PARTITION BY uid ORDER BY ts {}) {}"
LABEL = "RANGE BETWEEN CURRENT ROW AND '1 day' FOLLOWING"
UNION = """SELECT uid, id, sum(amount) OVER w FROM (SELECT uid, id, ts, amount FROM events)
           WINDOW w AS (UNION (SELECT {}, id, ts, amount FROM orders) PARTITION BY uid ORDER BY ts
                        ROWS_RANGE BETWEEN 1d PRECEDING AND CURRENT ROW)"""
TOTALS = "SELECT uid, sum(amount) FROM {} GROUP BY uid".format

SAFE = [
    TOTALS("large"),
    "SELECT uid, id, ts::date AS day, 'at ' || ts AS label FROM events WHERE ts > date '2024-05-02'",
    f"""SELECT uid, id, count(*) OVER w, lead(amount) OVER w, count_cate(amount, ad) OVER w,
               sum(amount) OVER (PARTITION BY ad, uid ORDER BY ts RANGE '1 day' PRECEDING),
               time_between_previous_match(ts, ad = 1, 'minutes') OVER w
        FROM events {BY_TIME}""",
    """SELECT identity.name, id FROM events
       QUALIFY row_number() OVER (PARTITION BY identity.name ORDER BY ts DESC, id) = 1""",
    "SELECT uid, id, row_number() OVER (PARTITION BY uid ORDER BY ts::date) AS tie FROM events",
    "SELECT identity, count(*) FROM events GROUP BY 1 HAVING count(*) > 1",
    "SELECT DISTINCT ON (uid) uid, amount FROM orders ORDER BY uid, ts, id",
    "SELECT coalesce(uid, 1) AS uid, count(*) FROM events GROUP BY 1",
    """{{groupAsJson groupFields="uid" rowFields="ads"}}
       (SELECT uid, {{concatForGroup "ad" "ads" orderBy="id"}} FROM events GROUP BY 1)""",
    "SELECT uid, ad FROM events UNION SELECT uid, amount FROM orders EXCEPT SELECT uid, tier FROM users",
    "SELECT uid, n FROM events, generate_series(1, ad) AS n",
    "SELECT uid, tag, count(*) FROM ads JOIN events USING (ad) GROUP BY 1, 2",
    """SELECT users.uid, count(e.id), sum(o.sum) FROM users LEFT JOIN events AS e ON e.uid = users.uid
       LEFT JOIN (SELECT uid, sum(amount) FROM orders GROUP BY 1) AS o ON o.uid = e.uid GROUP BY 1""",
    "SELECT uid, tier, amount FROM users RIGHT JOIN orders USING (uid)",
    f"""SELECT uid, e.sum AS e, o.sum AS o, tier FROM ({TOTALS('events')}) AS e
        FULL JOIN ({TOTALS('orders')}) AS o USING (uid) FULL JOIN users USING (uid)""",
    f"""WITH steps AS (SELECT uid, amount, row_number() OVER w AS n FROM events {BY_TIME})
        SELECT a.uid, b.amount - a.amount AS step
        FROM steps AS a, steps AS b WHERE a.uid = b.uid AND b.n = a.n + 1""",
    """SELECT uid, (SELECT max(amount) FROM events WHERE uid = users.uid) FROM users
       WHERE NOT EXISTS (SELECT FROM orders WHERE orders.uid = users.uid AND amount > 7)""",
    "SELECT uid, count(*) FROM orders WHERE uid IN (SELECT uid FROM events WHERE amount > 6) GROUP BY 1",
    """SELECT e.uid, e.id, o.id AS last, tag FROM events AS e
       LAST JOIN orders AS o ORDER BY o.ts ON o.uid = e.uid AND o.ts <= e.ts
       LAST JOIN ads ON ads.ad = e.ad""",
    "SELECT o.uid, o.id, e.amount FROM orders AS o ASOF JOIN events AS e ON e.uid = o.uid AND o.ts >= e.ts",
    UNION.format("uid"),
    TIMELINE.format("", "EMIT (amount > 3)"),
    TIMELINE.format(LABEL, "EMIT EVENTS UNTIL '2024-05-04'"),
    TIMELINE.format("ROWS SINCE DAILY", "EMIT DAILY SINCE '2024-05-02' UNTIL '2024-05-06'"),
    TIMELINE.format("RANGE '1 day' PRECEDING", "EMIT AT '2024-05-04' CHANGED SINCE '2024-05-03'"),
]

ACROSS = "reads it across entities"
UNSAFE = {
    f"{TOTALS('events')} ORDER BY 2, 1 LIMIT 5": "LIMIT",
    TOTALS("(SELECT * FROM events ORDER BY id OFFSET 9)"): "LIMIT",
    "SELECT uid, sum(amount) OVER (ORDER BY id) FROM events": "PARTITION BY",
    """SELECT uid, ad, count(*) OVER (PARTITION BY uid) AS a, count(*) OVER (PARTITION BY ad) AS b
       FROM events""": "PARTITION BY",
    "SELECT max(uid), count(*) FROM events": "can be traced",
    TOTALS("events").replace("BY uid", "BY ROLLUP (uid)"): "ROLLUP",
    "SELECT DISTINCT ON (ad) uid FROM events ORDER BY ad, ts DESC, id": "DISTINCT",
    "SELECT uid, count(*) FROM events GROUP BY 1 UNION ALL SELECT 1, count(*) FROM orders": "can be traced",
    "SELECT a.uid, count(*) FROM events AS a JOIN events AS b USING (ad) GROUP BY 1": ACROSS,
    "SELECT a.uid, count(*) FROM users AS a JOIN events AS b ON a.uid = b.uid OR b.ad = 0 GROUP BY 1": ACROSS,
    "SELECT e.uid, count(*) FROM users LEFT JOIN events AS e USING (uid) GROUP BY 1": "optional side",
    "SELECT e.uid FROM users FULL JOIN events AS e USING (uid)": "FULL JOIN",
    """SELECT u.uid, e.id FROM users AS u LEFT JOIN orders AS o ON coalesce(o.uid, 1) = u.uid
       LEFT JOIN events AS e ON e.uid = coalesce(o.uid, 1)""": ACROSS,
    "SELECT uid, amount - (SELECT avg(amount) FROM events) AS excess FROM events": ACROSS,
    "SELECT uid FROM users WHERE uid NOT IN (SELECT uid FROM events WHERE amount > 7)": ACROSS,
    f"WITH t AS ({TOTALS('events')}) SELECT uid FROM t WHERE sum > (SELECT avg(sum) FROM t)": "also read",
    """WITH RECURSIVE r AS (SELECT uid FROM users WHERE uid < 3
                            UNION SELECT events.ad::smallint FROM r JOIN events USING (uid))
       TABLE r""": "recursive",
    "SELECT o.uid, e.id FROM orders AS o LAST JOIN events AS e ORDER BY e.ts ON e.amount = o.amount": ACROSS,
    "SELECT o.uid, e.id FROM orders AS o LAST JOIN large AS e ORDER BY e.id ON e.uid = o.uid": ACROSS,
    UNION.format("1 AS uid"): "can be traced",
    TIMELINE.format("ROWS SINCE DAILY", "EMIT DAILY"): "EMIT has no UNTIL",
    TIMELINE.format("", "EMIT AT END"): "EMIT has no UNTIL",
    TIMELINE.format(LABEL, "EMIT EVENTS"): "EMIT has no UNTIL",
    "SELECT uid FROM events WHERE ts < now()": "now is not immutable",
    "SELECT uid FROM events WHERE ts < current_date": "clock",
    "SELECT uid FROM events WHERE ts < 'now'": "has been altered",
    "SELECT uid, ts::text::date FROM events": "date_in is not immutable",
    "SELECT uid, order_count() FROM events": "order_count is not immutable",
    "SELECT uid, sum_with_orders(amount) FROM events GROUP BY 1": "with_orders is not immutable",
    "SELECT uid FROM events WHERE (SELECT random()) < 1": "draw is shared",
    "SELECT uid FROM events TABLESAMPLE bernoulli (50) REPEATABLE (1)": "TABLESAMPLE",
    "SELECT uid, ctid::text AS place FROM events": "system column",
    "SELECT uid, to_jsonb(events)::text FROM events": "whole rows",
    "SELECT uid FROM events, untracked": "is not tracked",
}


class Writer:
    """Each batch is a day later than the one before, but for its late rows. Times often tie."""

    def __init__(self, session, rng):
        self.session, self.rng, self.day = session, rng, 0

    def user(self):
        return self.rng.choice([None, *range(USERS)]) if self.rng.random() < 0.9 else None

    def insert(self, count):
        for _ in range(count):
            day = self.day if self.rng.random() < 0.7 else self.rng.randint(0, self.day)
            time = f"2024-05-{1 + day:02} {self.rng.randrange(0, 24, 6)}:00"
            row = (self.user(), time, self.rng.randrange(9))
            if self.rng.random() < 0.3:
                self.session.rows("INSERT INTO orders (uid, ts, amount) VALUES (%s, %s, %s)", *row)
            else:
                self.insert_event(*row)

    def insert_event(self, user, time, amount):
        self.session.rows("INSERT INTO events (uid, ts, amount, ad, identity) "
                          "VALUES (%s, %s, %s, %s, ROW(%s))",
                          user, time, amount, self.rng.randrange(6), user and f"user{user}")

    def change(self, table, command, *parameters):
        [victim] = self.rng.choice(self.session.rows(f"SELECT id FROM {table} ORDER BY id"))
        self.session.rows(f"{command} WHERE id = %s", *parameters, victim)

    def write_batch(self):
        self.day += 1
        self.insert_event(self.user(), f"2024-05-{1 + self.day:02}", 1)
        self.insert(3)
        for table in ["events", "orders"]:
            self.change(table, f"UPDATE {table} SET uid = %s", self.user())
            self.change(table, f"DELETE FROM {table}")
        self.change("events", "UPDATE events SET identity = ROW(%s)", f"user{self.user()}")
        self.change("orders", "UPDATE orders SET ts = ts - interval '2 days'")
        command = self.rng.choice(["INSERT INTO users VALUES (%s, 9)", "DELETE FROM users WHERE uid = %s"])
        self.session.rows(command, self.user())


@pytest.mark.parametrize("seed", SEEDS)
def test_a_refresh_gives_the_rows_of_the_query(database, seed):
    with Session(dbname=database, options=OPTIONS) as session:
        session.rows(TABLES)
        writer = Writer(session, random.Random(seed))
        writer.insert(150)
        names = {query: f"d{number}" for number, query in enumerate([*SAFE, *UNSAFE])}
        for query, name in names.items():
            session.rows("SELECT create_derived_dataset(%s, %s)", name, query)

        for round_number in range(ROUNDS):
            writer.write_batch()
            changes_lookup = round_number == 2
            if changes_lookup:
                session.rows("UPDATE ads SET tag = 'new' WHERE ad = 1")
            for query in [*SAFE, *(UNSAFE if round_number in (0, ROUNDS - 1) else [])]:
                name = names[query]
                assert session.value("SELECT error FROM refresh_derived_dataset(%s)", name) is None, query
                expected = session.rows(session.value("SELECT render_template(%s)", query))
                assert Counter(session.rows(f"TABLE {name}")) == Counter(expected), query

                [(rows, mode, reason)] = session.rows(
                    "SELECT row_count, mode, full_reason FROM derived_imports WHERE name = %s "
                    "ORDER BY import_id DESC LIMIT 1", name)
                cause = UNSAFE.get(query, '"ads" has changed' if changes_lookup and "tag" in query else None)
                assert rows == len(expected), query
                assert mode == ("full" if cause else "incremental"), (query, reason)
                assert not cause or cause in reason, (query, reason)
