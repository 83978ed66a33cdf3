"""Extreme values of many types, as SQL. Names and columns are those of events.sql and extremes.py."""

TIMES = ["2024-03-10", "infinity", "-infinity", "4714-11-24 BC", "294276-12-31 23:59:59.999999"]
FLOATS = ["0.5", "1", "0", "-0", "-1", "NaN", "Infinity", "-Infinity"]
NAMES = ["v", "c", "f", "d", "t", "x", "events", "ts", "who"]
TEXTS = ["", " ", "é😀", "%s%n", "a.b.c.d", '"', "SELECT 1", "UTC", "day", "1", "HEAD", "exists", "@daily",
         "hits"]
CONSTANTS = {
    "smallint": [1, 0, -1, 32767, -32768], "integer": [1, 2, 0, -1, 2**31 - 1, -2**31],
    "bigint": [1, 2, 0, -1, 2**31, 2**63 - 1, -2**63], "real": FLOATS + ["3e38"],
    "double precision": FLOATS + ["1e308", "-1e308", "5e-324"], "numeric": FLOATS + ["1e131071", "1e-16383"],
    "boolean": ["true", "false"], "text": NAMES + TEXTS, "name": ["n", "label", ""], "cstring": ["", "a"],
    "timestamp without time zone": TIMES, "timestamp with time zone": TIMES,
    "date": TIMES + ["5874897-12-31"],
    "interval": ["1 day", "0", "-1 us", "178000000 years", "-2147483648 days", "2562047788 hours",
                 "1 mon -30 days"],
    "jsonb": ["{}", "[]", "null", "1e1000", '"v"', '{"who": "1"}', '[null, [[]], {"": {}}]', '{"func": 1}'],
    "uuid": ["0" * 32], "xid8": [0, 3, 2**32, 2**64 - 1], "bytea": ["", "\\x00"], "mood": ["sad"],
    "positive": [1], "pair": ["(1,a)", "(,)"], "point": ["(0,0)"], "json": ["{}"], "character": ["a "],
    "int4range": ["empty"], "stamp": [0, -1, 2**63 - 1], "statement": ["", "SELECT 1"],
    "regclass": ["events", "tracked", "d", "f", "v", "pair", "pg_class", "pg_class_oid_index", 0, 2**32 - 1],
    "regprocedure": ['median("any")', "sum(int)", "randn()", 0, 2**32 - 1], "regrole": [0, 10, 2**32 - 1],
    "oid": [0, 1259, 2**32 - 1]}
EXPRESSIONS = {"text": [f"repeat('{piece}', 200000)" for piece in ("é", "(", "1", "dH", "a.", "{{ ")],
               "oid": ["'tracked'::regclass::oid"],
               "jsonb": ["(repeat('[', 2000) || repeat(']', 2000))::jsonb"],
               "record": ["ROW()", "ROW(1, NULL)", "(1, 'a')::pair", "(SELECT t FROM tracked AS t LIMIT 1)"]}
COLUMNS = {"smallint": "small", "integer": "id", "bigint": "big", "real": "single", "double precision": "f",
           "numeric": "x", "boolean": "b", "text": "t", "timestamp without time zone": "ts", "date": "day",
           "timestamp with time zone": "tz", "interval": "span", "jsonb": "j", "uuid": "tag", "mood": "mood",
           "positive": "positive", "pair": "pair", "character": "code", "integer[]": "list"}
# The commoner ones twice.
ANY_TYPES = [*COLUMNS, *COLUMNS, "events", "tracked", "point", "json", "bytea", "int4range", "record", "name"]


def value_of(rng, name, has_table):
    if has_table and name in COLUMNS and rng.random() < 0.6:
        return COLUMNS[name]
    if rng.random() < 0.1:
        return f"NULL::{name}"
    if name.endswith("[]"):
        one, other = (value_of(rng, name[:-2], False) for _ in "ab")
        many = 2 if "repeat" in one or "1e" in one else 20_000
        return rng.choice([f"ARRAY[{one}]", f"ARRAY[{one}, {other}]", f"ARRAY[{one}, {other}, {one}, NULL]",
                           f"(ARRAY[{one}])[2:]", f"ARRAY[[{one}], [{other}]]",
                           f"array_fill({one}, '{{{many}}}')",
                           f"array_fill({one}, '{{2}}', '{{{rng.choice([-2**31, 0, 2**31 - 3])}}}')"])
    constants = [f"'{constant}'::{'bpchar' if name == 'character' else name}"
                 for constant in CONSTANTS.get(name, [])]
    return rng.choice(constants + EXPRESSIONS.get(name, []) or [f"NULL::{name}"])
