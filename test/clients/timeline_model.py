"""Timelines by brute force: every tick is a stored row, and every frame a filter over its entity's rows."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from functools import cache
from zoneinfo import ZoneInfo

# A month and a week end within these days. On 4 November, New York's clocks go back at 02:00, Havana's show
# midnight twice, and Sao Paulo's skip it.
START = datetime(2018, 10, 30, tzinfo=timezone.utc)
STEP = timedelta(minutes=30)
STEPS = 8 * 48
HOUR = timedelta(hours=1)
ZONES = [None, "America/New_York", "America/Havana", "America/Sao_Paulo", "Asia/Kolkata"]


@dataclass(frozen=True)
class Row:
    ts: datetime
    id: int = None  # a tick has none
    v: int = None
    c: bool = None

    @property
    def is_tick(self):
        return self.id is None

    @property
    def rank(self):
        return self.ts, self.is_tick


@dataclass(frozen=True)
class Boundary:
    unit: str
    zone: str

    def __str__(self):
        return self.unit + (f" AT TIME ZONE '{self.zone}'" if self.zone else "")

    @cache
    def instants(self):
        """Found by watching the clocks."""
        def period(instant):
            wall = instant.astimezone(ZoneInfo(self.zone or "UTC"))
            return {"HOURLY": (wall.hour, wall.fold), "DAILY": wall.date(), "WEEKLY": wall.isocalendar()[1],
                    "MONTHLY": wall.month}[self.unit]

        instants = (START + step * STEP for step in range(-100, STEPS + 100))
        return [instant for instant in instants if period(instant) != period(instant - STEP)]


@dataclass
class Frame:
    sql: str
    holds: callable  # (rows, the current one's place, another's place)
    order: str = "ts, id"
    reach: timedelta = timedelta(0)
    boundary: Boundary = None
    label: timedelta = None


def sliding(count, boundary):
    def holds(rows, now, other):
        window = bisect_left(boundary.instants(), rows[now].ts)
        return other <= now and window - bisect_left(boundary.instants(), rows[other].ts) < count

    return Frame(f"ROWS SLIDING {count} {boundary}" if count > 1 else f"ROWS SINCE {boundary}", holds,
                 boundary=boundary)


def runs(sql, count, closes):
    """A tick is in the run of the event before it."""
    def holds(rows, now, other):
        events = [row for row in rows[other:now + 1] if not row.is_tick]
        if rows[other].is_tick:
            events.insert(0, next(row for row in reversed(rows[:other]) if not row.is_tick))
        return other <= now and sum(bool(closes(row)) for row in events[:-1]) < count

    return Frame(sql, holds)


def between(sql, start, end, **more):
    """Of times relative to the current row's."""
    def holds(rows, now, other):
        is_too_early = "label" in more and rows[now].is_tick and other <= now
        return start <= rows[other].ts - rows[now].ts <= end and not is_too_early

    return Frame(sql, holds, "ts", **more)


def trailing(hours):
    return Frame(f"ROWS_RANGE {hours}h OPEN PRECEDING",
                 lambda rows, now, other: other <= now and rows[now].ts - rows[other].ts < hours * HOUR,
                 reach=hours * HOUR)


def draw_boundary(rng, units=("HOURLY", "DAILY", "DAILY", "WEEKLY", "MONTHLY")):
    return Boundary(rng.choice(units), rng.choice(ZONES))


def draw_frame(rng):
    count = rng.choice([1, 1, 2, 3, 7])
    near, far = sorted([rng.choice([0, 1, 12]), rng.choice([2, 24, 60])])
    return rng.choice([
        sliding(count, draw_boundary(rng)),
        sliding(count, draw_boundary(rng)),
        runs(f"ROWS SLIDING {count} (c)", count, lambda row: row.c),
        runs("ROWS SINCE (v > 2)", 1, lambda row: (row.v or 0) > 2),
        runs(f"ROWS {count - 1} PRECEDING", count, lambda row: True),
        Frame("ROWS UNBOUNDED PRECEDING", lambda rows, now, other: other <= now),
        Frame("ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", lambda rows, now, other: other >= now),
        Frame("", lambda rows, now, other: rows[other].rank <= rows[now].rank, "ts"),
        between(f"RANGE BETWEEN '{far} hours' PRECEDING AND '{near} hours' PRECEDING", -far * HOUR,
                -near * HOUR, reach=far * HOUR),
        between(f"RANGE '{far} hours' PRECEDING", -far * HOUR, 0 * HOUR, reach=far * HOUR),
        between(f"RANGE BETWEEN CURRENT ROW AND '{far} hours' FOLLOWING", 0 * HOUR, far * HOUR,
                label=far * HOUR),
        between(f"RANGE BETWEEN '{near} hours' FOLLOWING AND '{far} hours' FOLLOWING", near * HOUR,
                far * HOUR, label=far * HOUR),
        trailing(far),
    ])


def values_of(rows):
    return [row.v for row in rows if row.v is not None]


# Each of a frame's rows, ticks included.
CALLS = {
    "array_agg(id)": lambda rows: [row.id for row in rows if not row.is_tick] or None,
    "count(*)": lambda rows: sum(not row.is_tick for row in rows),
    "sum(v)": lambda rows: sum(values_of(rows)) if values_of(rows) else None,
    "min(v) FILTER (WHERE c)": lambda rows: min(values_of(row for row in rows if row.c), default=None),
    "count(DISTINCT v)": lambda rows: len(set(values_of(rows))),
    "last_non_null(v::text)": lambda rows: str(values_of(rows)[-1]) if values_of(rows) else None,
    "collect(v, 2)": lambda rows: values_of(rows)[-2:],
    "first_value(ts)": lambda rows: rows[0].ts if rows else None,
    "last_value(id)": lambda rows: rows[-1].id if rows else None,
}


def minutes_since_match(rows, now):
    matches = [row for row in rows[:now + 1] if row.c]
    return (rows[now].ts - matches[-1].ts) // timedelta(minutes=1) if matches else None


# Each of all the entity's rows and a place, over ORDER BY ts.
PLACE_CALLS = {
    "row_number()": lambda rows, now: now + 1,
    "dense_rank()": lambda rows, now: len({row.rank for row in rows[:now + 1]}),
    "cume_dist()": lambda rows, now: sum(row.rank <= rows[now].rank for row in rows) / len(rows),
    "lag(id::text)": lambda rows, now: str(rows[now - 1].id) if now and not rows[now - 1].is_tick else None,
    "lead(ts, 9)": lambda rows, now: rows[now + 9].ts if now + 9 < len(rows) else None,
    "time_between_previous_match(ts, c, 'minutes')": minutes_since_match,
}


@dataclass
class Emit:
    events: str = None  # EVENTS, or the condition (c)
    boundary: Boundary = None
    since: datetime = None
    until: datetime = None

    @classmethod
    def draw(cls, rng, units):
        since, until = (rng.choice([None, START + rng.randrange(STEPS) * STEP]) for _ in range(2))
        if since and until and rng.random() < 0.9:
            since, until = sorted([since, until])
        return cls(rng.choice([None, None, "EVENTS", "(c)"]),
                   draw_boundary(rng, units) if rng.random() < 0.6 else None, since, until)

    @property
    def is_snapshot(self):
        return not self.events and not self.boundary

    def __str__(self):
        since = f"SINCE '{self.since}'" if self.since else ""
        if self.is_snapshot:
            return f"EMIT AT {repr(str(self.until)) if self.until else 'END'} {since and 'CHANGED ' + since}"
        outputs = ", ".join(str(output) for output in (self.events, self.boundary) if output)
        return f"EMIT {outputs} {since} " + (f"UNTIL '{self.until}'" if self.until else "")

    def tick_times(self, events, horizon, frames):
        if not self.is_snapshot:
            instants = self.boundary.instants() if self.boundary else []
            return [instant for instant in instants if events[0].ts <= instant <= horizon]
        has_changed = (not self.since or events[-1].ts >= self.since - max(frame.reach for frame in frames)
                       or any(self.since <= instant <= horizon
                              for frame in frames if frame.boundary for instant in frame.boundary.instants()))
        return [horizon] * has_changed

    def returns(self, row):
        is_wanted = row.is_tick or self.events == "EVENTS" or (self.events and row.c)
        return is_wanted and (self.is_snapshot or not self.since or row.ts >= self.since)


def evaluate(entities, emit, frames, calls, place_calls):
    """For each key, its output rows: ts, id, the calls over each frame, and the place calls."""
    entities = {key: sorted((row for row in rows if row.ts and (not emit.until or row.ts <= emit.until)),
                            key=lambda row: row.ts) for key, rows in entities.items()}
    entities = {key: events for key, events in entities.items() if events}
    output = {}
    for key, events in entities.items():
        horizon = emit.until or max(others[-1].ts for others in entities.values())
        rows = sorted(events + [Row(time) for time in emit.tick_times(events, horizon, frames)],
                      key=lambda row: row.ts)
        for now, row in enumerate(rows):
            if not emit.returns(row):
                continue
            results = [row.ts, row.id]
            for frame in frames:
                inside = [other for place, other in enumerate(rows) if frame.holds(rows, now, place)]
                is_known = not frame.label or row.ts + frame.label <= horizon
                results += [CALLS[call](inside) if is_known else None for call in calls]
            results += [PLACE_CALLS[call](rows, now) for call in place_calls]
            output.setdefault(key, []).append(results)
    return output
