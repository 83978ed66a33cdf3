"""The bytes of aggregates' partial states."""

import re

import events
from mutate_text import few
from session import Case

NUMBERS = ["id", "small", "big", "single", "f", "x"]
KEYS = ["id", "small", "big", "x", "t", "ts", "tz", "day", "b", "tag", "code"]
COLUMNS = {"boolean": ["b"], "smallint": ["small"], "integer": ["id"], "bigint": ["big"], "real": ["single"],
           "double precision": ["f"], "numeric": ["x"]}
AGGREGATES = """
SELECT aggfnoid::regprocedure::text, prorettype::regtype::text, proargtypes::regtype[]::text[]
FROM pg_aggregate JOIN pg_proc ON oid = aggfnoid
WHERE aggcombinefn = 'aggregate_combine'::regproc ORDER BY 1"""
WORDS = [value.to_bytes(width, "big", signed=True) for width in (2, 4, 8)
         for value in (0, 1, -1, 2**(width * 8 - 1) - 1, -2**(width * 8 - 1), 2**(width * 8 - 2))]


def mutate_bytes(rng, state):
    state = bytearray(state)
    for _ in range(few(rng)):
        at = rng.randrange(len(state) + 1)
        word = rng.choice(WORDS)
        match rng.randrange(8):
            case 0:
                del state[at:at + rng.choice([1, 4, 8, 1000])]
            case 1:
                state[at:at] = state[at:at + rng.randrange(40)]
            case 2 | 3 | 4:
                state[at:at + len(word)] = word
            case _:
                state[at:at + 1] = [rng.randrange(256)]
    return state


def sample(rng, query, aggregate, result, types):
    """A true state, and the other arguments of combine_states."""
    values = NUMBERS if re.search("sum|avg|min|max|median", aggregate) else NUMBERS + KEYS
    columns = [rng.choice(COLUMNS.get(name, KEYS if at > 0 else values)) for at, name in enumerate(types)]
    if aggregate.startswith("top") and types[-1] == "bigint":
        columns[-1] = "2::int8"
    state, *names = query(f"SELECT (feature_ext.array_agg('{aggregate}', {', '.join(columns)}))[1], "
                          f"{', '.join(f'min(pg_typeof({column})::text)' for column in columns)} "
                          f"FROM events WHERE id < {rng.choice([3, 9])}")[0]
    return state, ", ".join([f"'{aggregate}'", *(f"NULL::{name}" for name in [result, *names])])


def cases(rng, query):
    query(events.SETUP)
    samples = [sample(rng, query, *aggregate) for aggregate in query(AGGREGATES) * 4]
    while True:
        state, rest = rng.choice(samples)
        mutant = mutate_bytes(rng, state)
        states = rng.choice([[mutant], [mutant, mutant], [state, mutant], [mutant, state]])
        array = ", ".join(f"'\\x{one.hex()}'" for one in states)
        yield Case("combined", [f"SELECT combine_states(ARRAY[{array}]::bytea[], {rest})::text"])
