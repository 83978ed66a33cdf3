"""Times one workload on the same events in other shapes. Each file of layouts/ makes a relation `events`."""

from pathlib import Path

from engines import Postgres, run_script
from workloads import markdown_table, measure, timing_cells

LAYOUTS = Path(__file__).with_name("layouts")


def describe_layouts(work_mem: str, runs: int) -> str:
    ours, stock = Postgres("feature_ext", work_mem), Postgres("postgresql", work_mem)
    search_path = "SET search_path = layout, public"
    for server in ours, stock:
        server.cursor.execute(search_path)
    [has_icu] = stock.run("""SELECT to_regcollation('"und-x-icu"') IS NOT NULL""")
    rows = []
    for file in sorted(LAYOUTS.iterdir()):
        if file.stem == "icu" and not has_icu:
            rows.append([file.stem, "needs ICU", "needs ICU"])
            continue
        run_script("--command=CREATE SCHEMA layout", f"--command={search_path}", f"--file={file}",
                   "--command=VACUUM ANALYZE")
        rows.append([file.stem, *timing_cells(measure("running", [ours, stock], runs), ours, [stock])])
        stock.cursor.execute("DROP SCHEMA layout CASCADE")
    return (f"{markdown_table(['Layout', 'feature_ext', 'PostgreSQL'], rows)}\n\n"
            f"Seconds for the workload running, at work_mem = {work_mem}.")
