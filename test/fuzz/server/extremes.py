"""Calls every function of the extension with NULLs and extreme values, of every type that it takes."""

from itertools import groupby

import events
from session import Case
from values import ANY_TYPES, value_of

FUNCTIONS = """
SELECT p.oid::regproc::text, prokind, provariadic <> 0,
       prorettype = 'record'::regtype AND proargmodes IS NULL, proargtypes::regtype[]::text[],
       pronargdefaults, proargnames
FROM pg_proc AS p JOIN pg_depend ON (classid, objid, deptype) = ('pg_proc'::regclass, p.oid, 'e')
JOIN pg_extension AS e ON e.oid = refobjid
WHERE extname = 'feature_ext' AND NOT 'internal'::regtype = ANY (proargtypes)
ORDER BY p.oid::regprocedure::text"""
# So that a call can get past its names.
OBJECTS = """
CREATE TABLE tracked AS SELECT id, who, ts FROM events;
SELECT track('tracked'), create_connection('c'), add_event_dataset('c', 'events', 'who', 'tz'),
       create_dataview('v', 'c'), add_dimension('v', 't'), add_metric('v', 'x'),
       create_template('v', 'SELECT 1'),
       create_feature_view('f', 'SELECT who, sum(x) OVER (PARTITION BY who ORDER BY ts) FROM events'),
       create_feature_service('v', '{f}'), create_derived_dataset('d', 'SELECT id FROM events', '{id}')"""
APT = {"dataviewid": ["v"], "connection": ["c"], "service": ["v"], "template": ["v"], "version": ["v1"],
       "name": ["v", "c", "f", "d", "new"], "field": ["t", "x", "j[].name"], "dimension": ["t"],
       "verb": ["eq"], "person_id": ["who"], "ts": ["ts"], "zone": ["Pacific/Apia"], "time_zone": ["UTC"],
       "unit": ["days"], "part": ["week", "hour", "isoyear"], "schedule": ["every 6 hours"],
       "sql": ["SELECT 1 AS id"], "query": ["SELECT 1 AS id"], "requests": ["TABLE events"],
       "last": ["HEAD"], "features": ["{f}"]}
SQL_FRAMES = ["", "ROWS 2 PRECEDING", "ROWS BETWEEN 1 FOLLOWING AND 9223372036854775807 FOLLOWING",
              "GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE TIES",
              "RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING"]
FRAMES = SQL_FRAMES + ["ROWS frame('ROWS_RANGE 5 PRECEDING') PRECEDING",
                       "ROWS frame('SLIDING 2 DAILY') PRECEDING"]


def arguments_of(rng, types, names, is_variadic, has_table):
    element = rng.choice(ANY_TYPES)
    compatible = element if rng.random() < 0.7 else rng.choice(ANY_TYPES)
    actual = {"anyelement": element, "anynonarray": element, "anyarray": f"{element.removesuffix('[]')}[]",
              "anycompatible": compatible, "anycompatiblearray": f"{compatible.removesuffix('[]')}[]"}
    spelled_out = is_variadic and rng.random() < 0.7
    if spelled_out:
        types = types[:-1] + [types[-1].removesuffix("[]")] * rng.randint(1, 4)
    elif is_variadic and types[-1] == '"any"':
        types = types[:-1] + ["anyarray"]
    types = [rng.choice(ANY_TYPES) if name == '"any"' else actual.get(name, name) for name in types]
    values = [rng.choice(["NULL", "'1'"]) if rng.random() < 0.05 else value_of(rng, name, has_table)
              for name in types]
    for at, (name, declared) in enumerate(zip(names, types)):
        if name in APT and declared.startswith("text") and rng.random() < 0.75:
            values[at] = f"'{rng.choice(APT[name])}'"
    if is_variadic and not spelled_out:
        values[-1] = f"VARIADIC {values[-1]}"
    return values


def statement_for(rng, name, kind, is_variadic, gives_records, types, defaults, names):
    has_table = kind in "aw" or (kind == "f" and not gives_records and rng.random() < 0.2)
    values = arguments_of(rng, types, names or [], is_variadic, has_table)
    # With many odd arguments, one would always be refused before the others are used.
    required = len(values) - defaults
    chosen = rng.sample(range(required, len(values)), min(defaults, rng.randint(0, 3)))
    if defaults > 0 and names:
        values[required:] = [f'"{names[at]}" => {values[at]}' for at in chosen]
    call = f"{name}({', '.join(values)})"
    if kind == "p":
        return f"CALL {call}"
    if gives_records and rng.random() < 0.8:
        return f"SELECT * FROM {call} AS t (a text, b numeric, c numeric)"
    if kind == "w" or (kind == "a" and rng.random() < 0.7):
        call += (f" OVER ({rng.choice(['', 'PARTITION BY who'])} ORDER BY {rng.choice(events.TIMES)}"
                 f"{rng.choice(['', '', ' DESC'])} {rng.choice(FRAMES)})")
    return f"SELECT length(({call})::text)" + (f" FROM {rng.choice(events.TABLES)}" if has_table else "")


def cases(rng, query):
    query(events.SETUP + OBJECTS)
    overloads = [list(group) for _, group in groupby(query(FUNCTIONS), key=lambda function: function[0])]
    while True:
        for function in map(rng.choice, rng.sample(overloads, len(overloads))):
            yield Case({"a": "aggregates", "w": "window functions"}.get(function[1], "functions"),
                       [*events.settings(rng), statement_for(rng, *function)])
