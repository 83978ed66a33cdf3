"""Measures the latency of a feature service with pgbench, beside that of a lookup by primary key."""

import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from engines import run_script

DATA = Path(__file__).with_name("serving.sql")
LOOKUP = "\\set id random(0, 19999)\nSELECT tag FROM large_feed.material WHERE material_id = :id"


def create_service(schema: str, rows: int) -> str:
    """Gives the pgbench script that asks it."""
    run_script(f"--set=schema={schema}", f"--set=rows={rows}", f"--file={DATA}")
    return (f"\\set id random(0, {rows // 50})\nSELECT feature_ext.request('{schema}.recommend', "
            "jsonb_build_object('uid', CAST(:id AS text), 'event_time', '2024-04-29'))")


def median_microseconds(scripts: list[str], transactions: int) -> list[float]:
    """One client draws among the scripts, so that a change in the machine's load falls on all."""
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, script in enumerate(scripts):
            (folder / str(number)).write_text(f"{script};\n")
        subprocess.run(["pgbench", "--no-vacuum", "--protocol=prepared", f"--transactions={transactions}",
                        "--log", "--log-prefix=log", *(f"--file={number}" for number in range(len(scripts)))],
                       cwd=folder, check=True, stdout=subprocess.DEVNULL)
        for line in next(folder.glob("log.*")).read_text().splitlines():
            _, _, latency, script, *_ = line.split()
            times[int(script)].append(int(latency))
    return [statistics.median(times[number]) for number in range(len(scripts))]


def describe_serving(rows: int, transactions: int) -> str:
    fewer = max(rows // 10, 1)
    scripts = [LOOKUP, create_service("large_feed", rows), create_service("small_feed", fewer)]
    lookup, large, small = median_microseconds(scripts, transactions)
    return (f"A request for the tags of a user's last week takes {large:.0f} µs on {rows:,} feed rows and "
            f"{small:.0f} µs on {fewer:,}. That is {large / lookup:.1f} times the {lookup:.0f} µs of a "
            f"lookup by primary key (pgbench, one client, prepared, medians of {transactions:,} in all).")
