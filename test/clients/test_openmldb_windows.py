"""OpenMLDB's windows against a model that builds each frame step by step."""

import random
from collections import Counter, namedtuple
from dataclasses import dataclass

import pytest
from conftest import connect
from psycopg2.extras import execute_values

Row = namedtuple("Row", "id k ms v")
TABLES = ["t0", "t1", "t2"]


@dataclass
class Window:
    sources: list
    by_time: bool
    start: int  # None is UNBOUNDED
    start_open: bool
    end: int
    end_open: bool
    max_size: int
    no_time: bool
    no_row: bool
    no_instance: bool

    @classmethod
    def draw(cls, rng):
        by_time = rng.random() < 0.5
        step = 1000 if by_time else 1
        end = rng.choice([0, 0, 0, 1, 2]) * step
        return cls(rng.sample(TABLES[1:], rng.randrange(3)), by_time,
                   rng.choice([None, end, end + step, end + 4 * step]), rng.random() < 0.2, end,
                   rng.random() < 0.2, rng.choice([0, 1, 3]) if by_time else 0,
                   *(rng.random() < 0.3 for _ in range(3)))

    def sql(self, time):
        def bound(amount, is_open):
            if amount is None:
                return "UNBOUNDED PRECEDING"
            spelling = f"{amount // 1000}s" if self.by_time else amount
            return f"{spelling} {'OPEN ' * is_open}PRECEDING"

        return " ".join([
            f"UNION {', '.join(self.sources)}" * bool(self.sources), f"PARTITION BY k ORDER BY {time}",
            "ROWS_RANGE" if self.by_time else "ROWS",
            f"BETWEEN {bound(self.start, self.start_open)} AND {bound(self.end, self.end_open)}",
            f"MAXSIZE {self.max_size}" * bool(self.max_size), "EXCLUDE CURRENT_TIME" * self.no_time,
            "INSTANCE_NOT_IN_WINDOW" * self.no_instance, "EXCLUDE CURRENT_ROW" * self.no_row])

    def is_plain_sql(self):
        return not (self.sources or self.by_time or self.no_time or self.no_row or self.no_instance
                    or self.end_open or (self.start_open and self.start is not None))

    def survivors(self, data, row):
        """The rows that lag counts in, the current one last."""
        if row.ms is None:
            return [row]
        tables = [*reversed(self.sources), "t0"]
        rows = sorted((other for table in tables for other in data[table]
                       if other.k == row.k and other.ms is not None), key=lambda other: other.ms)
        primary = {other.id for other in data["t0"]} if self.no_instance else ()
        return [other for other in rows[:rows.index(row)]
                if other.id not in primary and not (self.no_time and other.ms == row.ms)] + [row]

    def frame(self, data, row):
        rows = self.survivors(data, row)

        def is_within(place, other):
            distance = (row.ms or 0) - (other.ms or 0) if self.by_time else len(rows) - 1 - place
            return (distance >= self.end + self.end_open
                    and (self.start is None or distance <= self.start - self.start_open))

        kept = [other for place, other in enumerate(rows)
                if is_within(place, other) and not (self.no_row and other is row)]
        return kept[-self.max_size:]


def model(window, data, row):
    frame = window.frame(data, row)
    values = [other.v for other in frame if other.v is not None]
    counts = ",".join(f"{value}:{count}" for value, count in sorted(Counter(values).items()))
    return [[other.id for other in frame] or None, sum(values) if values else None, min(values, default=None),
            len({other.v or 0 for other in frame}), counts, frame[0].id if frame else None]


CALLS = ["array_agg(id)", "sum(v)", "min(v)", "distinct_count(v)", "count_cate(id, v)", "first_value(id)"]


def load(cursor, rng, rows, keys):
    ids = iter(range(10**6))
    data = {table: [Row(next(ids), rng.choice(keys),
                        rng.choice([None] + [rng.randrange(-5, rows) * 500] * 20),
                        rng.choice([None, 1, 2, 3, 4])) for _ in range(rows)] for table in TABLES}
    for table, table_rows in data.items():
        cursor.execute(f"""DROP TABLE IF EXISTS {table};
                           CREATE TABLE {table} (id int, k text, ms bigint, v int, ts timestamp
                               GENERATED ALWAYS AS (timestamp 'epoch' + ms * interval '1 ms') STORED)""")
        execute_values(cursor, f"INSERT INTO {table} VALUES %s", table_rows, page_size=rows)
    return data


@pytest.mark.parametrize("rows, keys, queries, work_mem", [(25, ["a", "", None], 200, "4MB"),
                                                           (300, ["a"], 6, "64kB")],
                         ids=["in memory", "paged"])
def test_frames_agree_with_the_model(module_database, rows, keys, queries, work_mem):
    rng = random.Random(rows)
    with connect(module_database) as connection:
        cursor = connection.cursor()
        data = load(cursor, rng, rows, keys)
        cursor.execute("""SET feature_ext.dialect = openmldb; SET feature_ext.enable_feature_window = off;
                          SET work_mem = %s""", (work_mem,))
        for _ in range(queries):
            windows = [window for window in (Window.draw(rng) for _ in range(3)) if not window.is_plain_sql()]
            if not windows:
                continue
            calls = [f"{call} OVER w{n}" for n in range(len(windows)) for call in [*CALLS, "lag(id, 2)"]]
            definitions = [f"w{n} AS ({window.sql(rng.choice(['ts', 'ms']))})"
                           for n, window in enumerate(windows)]
            query = f"SELECT id, {', '.join(calls)} FROM t0 WINDOW {', '.join(definitions)} ORDER BY id"
            cursor.execute(query)
            for row, (got_id, *got) in zip(data["t0"], cursor.fetchall(), strict=True):
                assert got_id == row.id, query
                for n, window in enumerate(windows):
                    *aggregates, lag = got[n * (len(CALLS) + 1):][:len(CALLS) + 1]
                    assert aggregates == model(window, data, row), (row, n, query)
                    earlier = [other.id for other in window.survivors(data, row)[:-2]]
                    assert row.ms is None or lag == (earlier or [None])[-1], (row, n, query)
