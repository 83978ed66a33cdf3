"""Times feature_ext beside stock PostgreSQL and other engines, and prints a Markdown table.

A workload is a folder of workloads/, with a query for each engine that takes part: feature_ext.sql,
postgresql.sql, duckdb.sql and so on. Its checksum.sql is a select list that reduces the query's rows to one,
so that no engine is timed sending rows. All engines must give the same checksum.

A peer NAME is peers/run_NAME.py (see engines.Peer) and peers/NAME.txt, the conda-forge packages it needs.
micromamba installs those, unless a variable such as DUCKDB_PYTHON names a Python that has them.
"""

import argparse
import math
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from engines import PEERS, Engine, Peer, Postgres, Row
from relay import describe_overhead
from serving import describe_serving
from snapshots import describe_snapshots

BENCH = Path(__file__).parent
WORKLOADS = BENCH / "workloads"


def parse_arguments() -> argparse.Namespace:
    workloads = sorted(folder.name for folder in WORKLOADS.iterdir())
    peers = sorted(file.stem for file in PEERS.glob("*.txt"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--workloads", nargs="+", choices=workloads, default=workloads, help="default: all")
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers, help="default: all")
    parser.add_argument("--rows", type=int, default=2_000_000, help="events (default: %(default)s)")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of a query (default: %(default)s)")
    parser.add_argument("--work-mem", nargs="+", default=["256MB", "4MB"], help="default: 256MB 4MB")
    arguments = parser.parse_args()
    if min(arguments.rows, arguments.runs) < 1:
        parser.error("--rows and --runs must be at least 1")
    return arguments


def query_of(workload: str, engine: Engine) -> str | None:
    """A file that is not SQL goes to its engine as it is, and computes the checksum itself."""
    file = next((WORKLOADS / workload).glob(f"{engine.name}.*"), None)
    if file is None:
        return None
    if file.suffix != ".sql":
        return file.read_text()
    return f"{file.with_name('checksum.sql').read_text()}FROM (\n{file.read_text()}) AS result"


def same(left: Row, right: Row) -> bool:
    """Engines add floats in different orders. All else must be equal."""
    return len(left) == len(right) and all(
        math.isclose(a, b, rel_tol=1e-9) if isinstance(a, float) and isinstance(b, float) else a == b
        for a, b in zip(left, right))


def measure(workload: str, engines: list[Engine], runs: int) -> dict[Engine, float]:
    """The median seconds of each engine that has a query for the workload."""
    medians = {}
    expected = None
    for engine in engines:
        if (query := query_of(workload, engine)) is None:
            continue
        seconds = []
        for _ in range(1 + runs):
            start = time.perf_counter()
            checksum = engine.run(query)
            seconds.append(time.perf_counter() - start)
            expected = expected or checksum
            if not same(checksum, expected):
                sys.exit(f"{workload}: {engine.label} gives {checksum}, "
                         f"but {engines[0].label} gives {expected}")
        medians[engine] = statistics.median(seconds[1:])
        print(f"{workload}: {engine.label}: {medians[engine]:.3f} s", file=sys.stderr)
    return medians


def table_line(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def timing_cells(medians: dict[Engine, float], ours: Engine, others: list[Engine]) -> list[str]:
    return [f"{medians[ours]:.2f}",
            *(f"{medians[other]:.2f} ({medians[other] / medians[ours]:.1f}×)" if other in medians else "-"
              for other in others)]


def hardware() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"{memory / 2**30:.0f} GiB of memory")


def main() -> None:
    arguments = parse_arguments()
    # Without it, libpq would fall back on the system's server.
    if "PGHOST" not in os.environ:
        sys.exit("PGHOST is not set: run this with make bench")
    subprocess.run(["psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=on",
                    f"--set=rows={arguments.rows}", "--command=CREATE EXTENSION feature_ext",
                    f"--file={BENCH / 'data.sql'}"], check=True)

    pairs = {work_mem: (Postgres("feature_ext", work_mem), Postgres("postgresql", work_mem))
             for work_mem in arguments.work_mem}
    server, _ = pairs[arguments.work_mem[0]]
    with tempfile.TemporaryDirectory() as folder:
        tables = server.export(Path(folder)) if arguments.peers else []
        peers = [Peer(name, tables) for name in arguments.peers]
    engines: list[Engine] = [*(engine for pair in pairs.values() for engine in pair), *peers]

    header = ["Workload", "work_mem", "feature_ext", "PostgreSQL", *(peer.label for peer in peers)]
    lines = [table_line(header), table_line(["---", *["---:"] * (len(header) - 1)])]
    for workload in arguments.workloads:
        medians = measure(workload, engines, arguments.runs)
        lines += [table_line([workload, work_mem, *timing_cells(medians, ours, [stock, *peers])])
                  for work_mem, (ours, stock) in pairs.items()]

    print(*lines, sep="\n")
    print(f"\nSeconds, and in brackets the multiple of feature_ext's time. Median of {arguments.runs} "
          f"after a warm-up run, on {arguments.rows:,} events. All checksums agree.\n\n"
          f"- {server.describe()}. The PostgreSQL column is the same server with FeatureWindow off.\n"
          "- Other engines hold the data in memory, use every core, and have no limit such as work_mem.\n"
          f"- {hardware()}.")
    print(f"\n{describe_snapshots(arguments.runs)}")
    print(f"\n{describe_overhead(20 * arguments.runs)}")
    print(f"\n{describe_serving(arguments.rows, max(arguments.runs * arguments.rows // 100, 100))}")


if __name__ == "__main__":
    main()
