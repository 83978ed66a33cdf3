"""The statements that sqlsmith generates, which must be installed."""

import re
import subprocess

import events
from extremes import SQL_FRAMES
from mutate_text import ROOT, literal, select_not_null
from session import Case

WINDOW = re.compile(r"(over \([^()]*order by [^()]*)\)")
OUTPUT = re.compile(r"^ *(\w+\.\w+) as (c\d+)", re.MULTILINE)
SAME_TYPE = ["lag(@)", "first_value(@, true)", "last_non_null(@)", "at(@, 1)",
             "feature_ext.lead_ignore_nulls(@)", "nth_value_where(@, 2, true)", "last_value(@)"]


def generate(database, role, seed):
    target = f"dbname={database} user={role} options='-csearch_path=smith,pg_catalog'"
    output = subprocess.run(["sqlsmith", f"--target={target}", f"--seed={seed}", "--dry-run",
                             "--exclude-catalog", "--max-queries=2000"], check=True, capture_output=True,
                            text=True).stdout
    return output.split(";\n")[:-1]


def enriched(rng, statement):
    """sqlsmith writes few windows and no frames, and casts to pseudo-types that PostgreSQL refuses."""
    def windowed(output):
        call = rng.choice(SAME_TYPE).replace("@", output[1])
        keys = rng.choice(["", f"partition by {output[1]} is null"])
        return rng.choice([output[0], f"{call} over ({keys} order by {output[1]}::text) as {output[2]}"])

    statement = OUTPUT.sub(windowed, re.sub(r"as any(\w*range)", r"as int4\1", statement))
    return WINDOW.sub(lambda window: f"{window[1]} {rng.choice(SQL_FRAMES)})", statement)


def cases(rng, query):
    query(events.SETUP + (ROOT / "test/fuzz/server/smith.sql").read_text(encoding="utf-8"))
    database, role = query("SELECT current_database(), current_user")[0]
    while True:
        for generated in generate(database, role, rng.randrange(10**9)):
            statement = enriched(rng, generated)
            dialect = rng.choice(["off"] * 4 + ["on", "on", "adobe", "bigquery", "openmldb"])
            setup = [*events.settings(rng), f"SET LOCAL feature_ext.dialect = {dialect}"]
            setup += ["SET LOCAL enable_sort = off"] * rng.randrange(2)
            yield Case("plain" if dialect == "off" else "dialect", [*setup, statement])
            if rng.random() < 0.1:
                yield Case("sample, accepted if it has a FeatureWindow",
                           [*setup, select_not_null(f"smith.feature_window_in({literal(statement)})")])
