"""What Linux says of the server's processes, and whether it grows."""

import os
import re
import time
from collections import defaultdict
from pathlib import Path

# A leak raises the lowest reading by more than this in both of the run's last quarters. A cache fills once.
ALLOWED_GROWTH = {"private kB": 256, "contexts kB": 32, "open files": 8, "temporary files": 0}
# A backend's caches go on filling for about this many pieces of work.
WARM_UP = 300


def status_field(pid, name):
    match = re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    if match is None:
        raise ProcessLookupError(pid)
    return int(match[1])


def cpu_seconds(postmaster):
    """Of the server, with the processes that have ended, and of this program."""
    ticks = 0
    for pid in [postmaster, *Path(f"/proc/{postmaster}/task/{postmaster}/children").read_text().split()]:
        try:
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
        except (FileNotFoundError, ProcessLookupError):
            pass
    return ticks / os.sysconf("SC_CLK_TCK") + time.process_time()


class Gauges:
    def __init__(self, data_folder):
        self.temporary_folder = Path(data_folder, "base/pgsql_tmp")
        self.readings = defaultdict(list)

    def note(self, process, gauge, value):
        self.readings[process, gauge].append(value)

    def temporary_files(self, pid="*"):
        return len(list(self.temporary_folder.glob(f"pgsql_tmp{pid}.*")))

    def read(self, process, pid):
        try:
            self.note(process, "private kB", status_field(pid, "RssAnon"))
            self.note(process, "open files", len(os.listdir(f"/proc/{pid}/fd")))
            self.note(process, "temporary files", self.temporary_files(pid))
        except (FileNotFoundError, ProcessLookupError):
            pass

    def report(self, long_lived):
        """Prints a table, and returns what has grown among those processes."""
        grown, unjudged = [], set()
        print(f"{'':26}{'':16}{'samples':>8}   {'lowest of each quarter':>28}{'highest':>9}")
        for (process, gauge), values in sorted(self.readings.items()):
            quarter = len(values) // 4
            lows = [min(values[at * quarter:][:quarter]) for at in range(4)] if quarter else []
            print(f"{process:26}{gauge:16}{len(values):8}   {''.join(f'{low:7}' for low in lows):28}"
                  f"{max(values):9}")
            if process not in long_lived:
                continue
            if quarter < WARM_UP:
                unjudged.add(process)
            elif min(lows[2] - lows[1], lows[3] - lows[2]) > ALLOWED_GROWTH[gauge]:
                grown.append(f"{process}: {gauge} grew from {lows[1]} to {lows[3]}")
        if unjudged:
            print("\nThe run was too short to tell leaks from caches in:", ", ".join(sorted(unjudged)))
        return grown
