"""The JSON of requests to feature services."""

import events
from mutate_json import JsonMutator, json_literal
from session import Case

SERVICES = """
SELECT create_feature_view('recent', $$
    SELECT who, ts, tz, day, small, big, single, f, b, span, t, list, pair, mood, positive, tag, code, j,
           sum(x) OVER (w ROWS_RANGE 2h PRECEDING) AS total,
           count_cate(id, t) OVER (w ROWS 3 PRECEDING) AS kinds,
           max(f) OVER (w RANGE '1 day' PRECEDING) AS most, count(*) OVER (w ROWS SINCE MONTHLY) AS events
    FROM events WINDOW w AS (PARTITION BY who ORDER BY ts)$$);
SELECT create_feature_service('plain', '{recent}');
SET LOCAL feature_ext.dialect = openmldb;
SELECT create_feature_view('numbered', $$
    SELECT who, ts, tz, day, sum(x) OVER w AS total, count(*) OVER v AS events FROM events
    WINDOW w AS (PARTITION BY who ORDER BY ts ROWS_RANGE 2h PRECEDING),
           v AS (PARTITION BY who ORDER BY big ROWS_RANGE 5s PRECEDING MAXSIZE 2)$$);
SELECT create_feature_service('milliseconds', '{numbered}')
"""
TIMES = [{"ts": time} for time in ("4714-11-24 BC", "294276-12-31 23:59:59", "infinity", 1710028800000)]


def cases(rng, query):
    query(events.SETUP + SERVICES)
    rows = [row[0] for row in query("SELECT to_jsonb(e) FROM extreme AS e")]
    mutate = JsonMutator(rng, rows + TIMES).mutate
    while True:
        row = rng.choice(rows)
        request = rng.choice([row, row, {"who": row["who"], "ts": row["ts"]}, [row, rng.choice(rows)]])
        service = rng.choice(["plain", "milliseconds"])
        yield Case(service, [f"SELECT request('{service}', {json_literal(mutate(request))})"])
