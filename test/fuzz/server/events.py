"""The tables of events.sql, and the ways of running a query of them."""

from pathlib import Path

SETUP = Path(__file__).with_suffix(".sql").read_text(encoding="utf-8")
TABLES = ["events", "events", "extreme", "infinite"]
TIMES = ["ts", "tz", "day", "big", "id", "small"]


def settings(rng):
    """Usually none, since workers are slow to start."""
    chance = rng.random()
    if chance < 0.01:
        return [f"SET LOCAL {cost} = 0"
                for cost in ("parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size")]
    if chance < 0.3:
        return ["SET LOCAL " + rng.choice(["work_mem = 64", "feature_ext.enable_feature_window = off",
                                           "enable_sort = off", "timezone = 'America/New_York'"])]
    return []
