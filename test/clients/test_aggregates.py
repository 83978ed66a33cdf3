"""OpenMLDB's aggregates against plain SQL, over running, sliding and parallel plans, and what they cost."""

import random
from contextlib import closing

import psycopg2
import pytest

ROWS = 120
FLOATS = ["NaN", "Infinity", "-Infinity", "-0", "0"]
QUARTERS = [str(quarter / 4) for quarter in range(-20, 60)]

# Floats are multiples of a quarter, so their sums are exact in any order.
COLUMNS = {
    "c": ("bool", ["true", "true", "false"]),
    "i2": ("int2", range(-3, 9)),
    "i8": ("int8", [-2**40, -1, 0, 9, 10, 2**40]),
    "f4": ("float4", QUARTERS),
    "f8": ("float8", QUARTERS + FLOATS),
    "n": ("numeric", ["0", "1", "1.0", "1.00", "-2.5", "0.125", "7", "10"] * 8 + FLOATS[:3]),
    "t": ('text COLLATE "C"', ["", "a", "B", "é", "abcdefg", "abcdefgh", "abcdefgi", "abcdefg ", "é" * 100]),
    "b": ('char(9) COLLATE "C"', ["", "a", "a b", "abcdefgh"]),
    "d": ("date", ["1999-12-31", "2000-01-01", "2024-02-29", "infinity"]),
    "u": ("uuid", [digit * 32 for digit in "07f"]),
    "a": ("int[]", ["{}", "{1}", "{1,2}"]),
}
NUMBERS = ["i2", "i8", "f4", "f8", "n"]
KEYS = ["i2", "i8", "n", "t", "b", "d", "u", "c"]
MEASURES = ["count", "sum", "avg", "min", "max"]

# A window's frame, and the same as a condition on a row f for the current row r.
FRAMES = {
    "ROWS UNBOUNDED PRECEDING": "f.id <= r.id",
    "ROWS 5 PRECEDING": "f.id BETWEEN r.id - 5 AND r.id",
    "ROWS BETWEEN 25 PRECEDING AND 3 PRECEDING": "f.id BETWEEN r.id - 25 AND r.id - 3",
    "RANGE BETWEEN 12 PRECEDING AND 4 FOLLOWING": "f.at BETWEEN r.at - 12 AND r.at + 4",
    "ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING": "f.id > r.id",
}


def six_decimals(number):
    return f"round(({number})::text::numeric, 6)::text"


def key_text(key):
    if key in ("f4", "f8"):
        return six_decimals(key)
    return "trim_scale(n)::text" if key == "n" else f"{key}::text"


def result_text(measure, value):
    if measure == "avg" and value != "n":
        # C rounds a tie to even, and so does round() of a float.
        rounded = "round((result - trunc(result)) * 1e6)::numeric / 1e6 + trunc(result)::numeric"
        return f"CASE WHEN abs(result) < 'Infinity' THEN {six_decimals(rounded)} ELSE result::text END"
    if measure == "count" or value in ("i2", "i8"):
        return "result::text"
    return six_decimals("result")


def result_of(measure, value):
    if measure == "avg" and value != "n":
        return f"sum({value})::float8 / count({value})"
    return f"{measure}({value})"


def entries(result, text, value, key, condition="true", order="key", limit="ALL"):
    return f"""SELECT coalesce(string_agg(name || ':' || {text}, ',' ORDER BY {order}), '')
               FROM (SELECT {key} AS key, {key_text(key)} AS name, {result} AS result FROM frame
                     WHERE {value} IS NOT NULL AND {key} IS NOT NULL AND {condition}
                     GROUP BY {key} ORDER BY {order} LIMIT {limit}) AS categories"""


def category_cases():
    keys = random.Random(1)
    for measure in MEASURES:
        for value in NUMBERS:
            key = keys.choice(KEYS)
            parts = result_of(measure, value), result_text(measure, value), value, key
            yield f"{measure}_cate({value}, {key})", entries(*parts)
            yield f"{measure}_cate_where({value}, c, {key})", entries(*parts, "c")
            yield f"top_n_key_{measure}_cate_where({value}, c, {key}, 2)", entries(*parts, "c", "key DESC", 2)
            yield (f"top_n_value_{measure}_cate_where({value}, c, {key}, 3)",
                   entries(*parts, "c", "result DESC, key DESC", 3))
        yield (f"{measure}_cate_jsonb(f8, t)",
               f"""SELECT coalesce(jsonb_object_agg(t, result), '{{}}')
                   FROM (SELECT t, {result_of(measure, "f8")} AS result FROM frame
                         WHERE f8 IS NOT NULL AND t IS NOT NULL GROUP BY t) AS categories""")
    for key in KEYS:
        yield f"count_cate(a, {key})", entries("count(*)", "result", "a", key)
    ratio = "count(*) FILTER (WHERE c) / count(*)::float8", result_text("avg", "c"), "a", "t", "true"
    yield "top_n_key_ratio_cate(a, c, t, 2)", entries(*ratio, "key DESC", 2)
    yield "top_n_value_ratio_cate(a, c, t, -1)", entries(*ratio, "result DESC, key DESC")


def frequency_cases():
    zeros = {"c": "false", "t": "''", "b": "''", **dict.fromkeys(NUMBERS, "0")}
    for value in COLUMNS:
        shares = f"""(SELECT count(*) / sum(count(*)) OVER ()::float8 AS share FROM frame
                      WHERE {value} IS NOT NULL GROUP BY {value}) AS shares"""
        yield (f"distinct_count({value})",
               f"""SELECT count(*)
                   FROM (SELECT DISTINCT coalesce({value}, {zeros.get(value, "NULL")}) FROM frame) AS s""")
        yield f"entropy({value})", f"SELECT -sum(share * ln(share) / ln(2)) FROM {shares}"
        yield f"top1_ratio({value})", f"SELECT coalesce(max(share), 0) FROM {shares}"
    for value in KEYS + ["f8"]:
        values = f"SELECT {key_text(value)} FROM frame WHERE {value} IS NOT NULL"
        yield (f"top({value}, 4)",
               f"SELECT array_to_string(ARRAY({values} ORDER BY frame.{value} DESC LIMIT 4), ',')")
        yield (f"topn_frequency({value}, 3)",
               f"""SELECT CASE WHEN count(*) = 0 THEN '' ELSE array_to_string(
                       (ARRAY({values} GROUP BY frame.{value} ORDER BY count(*) DESC, frame.{value})
                        || '{{NULL,NULL,NULL}}')[:3], ',', 'NULL') END FROM frame""")


def number_cases():
    for value in NUMBERS:
        for measure in MEASURES:
            cast = "::float8" if measure == "avg" else ""
            yield f"{measure}_where({value}, c)", f"SELECT {measure}({value}){cast} FROM frame WHERE c"
        yield (f"median({value})",
               f"""SELECT (percentile_disc(0.5) WITHIN GROUP (ORDER BY {value})::float8
                           + percentile_disc(0.5) WITHIN GROUP (ORDER BY {value} DESC)::float8) / 2
                   FROM frame""")
        yield f"std({value})", f"SELECT stddev_samp({value}::float8) FROM frame"


def ordered_cases():
    for value in ["i2", "f4"]:
        yield (f"drawdown({value})",
               f"""SELECT max(coalesce((peak - {value}) / nullif(peak, 0), 0))
                   FROM (SELECT {value}, max({value}::float8) OVER (ORDER BY id) AS peak FROM frame
                         WHERE {value} >= 0) AS peaks""")
    for value in NUMBERS:
        yield (f"ew_avg({value}, 0.25)",
               f"""SELECT sum({value}::float8 * weight) / sum(weight)
                   FROM (SELECT {value}, 0.75::float8 ^ (rank() OVER (ORDER BY id DESC) - 1) AS weight
                         FROM frame WHERE {value} IS NOT NULL) AS weights""")
    for value in ["i2", "t", "u"]:
        matches = f"SELECT {value} FROM frame WHERE c"
        yield f"nth_value_where({value}, 2, c)", f"{matches} ORDER BY id OFFSET 1 LIMIT 1"
        yield f"nth_value_where({value}, -3, c)", f"{matches} ORDER BY id DESC OFFSET 2 LIMIT 1"


CASES = {
    "categories": dict(category_cases()),
    "frequencies": dict(frequency_cases()),
    "numbers": dict(number_cases()),
    "ordered": dict(ordered_cases()),
}


@pytest.fixture(scope="module")
def sample_database(module_database):
    draw = random.Random(7)
    with closing(psycopg2.connect(dbname=module_database)) as connection, connection:
        cursor = connection.cursor()
        columns = ", ".join(f"{name} {type_}" for name, (type_, _) in COLUMNS.items())
        cursor.execute(f"CREATE TABLE sample (id int, entity int, at int, {columns}) PARTITION BY HASH (id)")
        for part in range(3):
            cursor.execute(f"""CREATE TABLE part{part} PARTITION OF sample
                               FOR VALUES WITH (MODULUS 3, REMAINDER {part})""")
        at = 0
        for row in range(ROWS):
            at += draw.choice([0, 1, 1, 2, 3] * 4 + [20])
            values = [None if draw.random() < 0.15 else str(draw.choice(choices))
                      for _, choices in COLUMNS.values()]
            cursor.execute("INSERT INTO sample VALUES %s", [(row, row // 50, at, *values)])
        cursor.execute("ANALYZE sample")
    return module_database


@pytest.fixture
def cursor(sample_database):
    with closing(psycopg2.connect(dbname=sample_database, options="-c jit=off")) as connection:
        yield connection.cursor()


def column(cursor, query):
    cursor.execute(query)
    return [row[0] for row in cursor.fetchall()]


def comparable(value):
    """Floats may round differently; a numeric must even have the same scale."""
    if isinstance(value, float):
        return pytest.approx(value, rel=1e-12, abs=1e-12, nan_ok=True)
    return value if value is None or isinstance(value, dict) else str(value).replace("-0.000000", "0.000000")


def assert_same(call, found, expected):
    found = [value if isinstance(value, float) else comparable(value) for value in found]
    assert found == [comparable(value) for value in expected], call


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("family", CASES)
def test_windows_match_plain_sql(cursor, family, frame):
    cursor.execute("CREATE TEMP TABLE events AS SELECT * FROM sample ORDER BY id")
    window = f"PARTITION BY entity ORDER BY {'at' if frame.startswith('RANGE') else 'id'} {frame}"
    for call, plain in CASES[family].items():
        expected = column(cursor, f"""
            SELECT (WITH frame AS (SELECT * FROM events AS f WHERE f.entity = r.entity AND {FRAMES[frame]})
                    {plain})
            FROM events AS r ORDER BY id""")
        for enabled in ("on", "off"):
            cursor.execute(f"SET feature_ext.enable_feature_window = {enabled}")
            query = f"SELECT {call} OVER ({window}) FROM events ORDER BY id"
            assert_same(call, column(cursor, query), expected)


@pytest.mark.parametrize("family", ["categories", "frequencies", "numbers"])
def test_partial_states_combine(cursor, family):
    # Each partition of the table gives a partial state; parallel workers might start too late to.
    cursor.execute("""SET enable_partitionwise_aggregate = on; SET max_parallel_workers_per_gather = 0;
                      SET cpu_tuple_cost = 1""")
    for call, plain in CASES[family].items():
        query = f"SELECT {call} FROM sample GROUP BY entity ORDER BY entity"
        in_floats = call.startswith(("std", "sum_where(f", "avg_where(f"))
        assert ("Partial" in str(column(cursor, f"EXPLAIN {query}"))) != in_floats, call
        expected = column(cursor, f"""
            SELECT (WITH frame AS (SELECT * FROM sample WHERE entity = wanted ORDER BY id) {plain})
            FROM generate_series(0, 2) AS wanted""")
        found = column(cursor, query)
        if call in ("min_where(n, c)", "max_where(n, c)"):  # either of 1 and 1.0 may win
            found, expected = [list(map(float, values)) for values in (found, expected)]
        assert_same(call, found, expected)


MANY_ROWS = """(SELECT id, id / 3 AS key, repeat('k', 20) || id / 3 AS name
                FROM (SELECT generate_series(1, 60000)) AS ids (id)) AS events"""


@pytest.mark.parametrize("frame, calls", [
    ("ROWS 9 PRECEDING",
     ["distinct_count(name)", "top1_ratio(key)", "median(id)", "median(-id)", "top(name, 2)", "std(id)",
      "min_cate(id::numeric, name)", "avg_cate(id::float8, key)", "sum_where(id::numeric, true)",
      "top_n_value_sum_cate_where(id::numeric, true, name, 2)", "nth_value_where(name, 2, true)"]),
    ("ROWS UNBOUNDED PRECEDING",
     ["top(name, 2)", "top_n_key_max_cate_where(id::numeric, true, name, 2)", "sum_cate(id::float8, id % 3)",
      "top1_ratio(id % 2)", "min_where(id, true)", "drawdown(id)", "ew_avg(id, 0.5)",
      "nth_value_where(name, 2, true)", "nth_value_where(name, -2, true)"]),
])
def test_state_does_not_grow_with_the_rows_seen(cursor, frame, calls):
    outputs = ", ".join(f"{call} OVER w" for call in calls)
    cursor.execute(f"""SET feature_ext.enable_feature_window = off;
                       DECLARE features CURSOR FOR SELECT {outputs} FROM {MANY_ROWS} WINDOW w AS ({frame})""")
    used = "SELECT sum(used_bytes) FROM pg_backend_memory_contexts WHERE name LIKE 'WindowAgg %Aggregate%'"
    [early] = column(cursor, f"MOVE 1000 IN features; {used}")
    [late] = column(cursor, f"MOVE 58000 IN features; {used}")
    assert 0 < late < early + 10000


@pytest.mark.parametrize("frame", ["ROWS UNBOUNDED PRECEDING", "ROWS 30000 PRECEDING"])
def test_long_frames_are_not_quadratic(cursor, frame):
    calls = ["median(id)", "entropy(key)", "top1_ratio(key)", "top(id, 2)", "topn_frequency(key, 2)",
             "top_n_value_min_cate_where(id, true, name, 2)", "top_n_key_sum_cate_where(id, true, key, 2)",
             "drawdown(id)", "max_where(-id, true)", "sum_where(id::numeric, true)",
             "nth_value_where(id, -9000, true)"]
    outputs = ", ".join(f"{call} OVER w" for call in calls)
    cursor.execute("SET statement_timeout = '10s'")
    features = f"SELECT {outputs} FROM {MANY_ROWS} WINDOW w AS ({frame})"
    assert column(cursor, f"SELECT count(features.*) FROM ({features}) AS features") == [60000]


def test_installing_runs_nothing_from_the_installation_schema(connection):
    cursor = connection.cursor()
    cursor.execute("""
        DROP EXTENSION feature_ext;
        CREATE SCHEMA "My Schema";
        CREATE FUNCTION "My Schema".unnest(text[]) RETURNS SETOF text
            LANGUAGE plpgsql AS $$BEGIN RAISE 'the wrong unnest ran'; END$$;
        CREATE EXTENSION feature_ext SCHEMA "My Schema" """)
    assert column(cursor, """SELECT "My Schema".count_cate(1, 'a')""") == ["a:1"]
