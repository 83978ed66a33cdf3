"""The durations of templates, and the frames and EMIT clauses of windows, in the dialect and as markers."""

import events
from mutate_text import literal, mutate_numbers, select_not_null, text_from, words_in
from session import Case

DURATIONS = ["5m 3 seconds", "1h30", "-1.1h", ".5S", "2e-1 s", "1,000 ms", "1 000_000", "2 WEEKS, then 1mo",
             "1:30:00", "1:30 h", "500µs 3ns 4", "1 year"]
FRAMES = ["ROWS 2 PRECEDING", "ROWS BETWEEN 3 OPEN PRECEDING AND 1 PRECEDING EXCLUDE CURRENT_TIME",
          "ROWS_RANGE 2h PRECEDING", "ROWS_RANGE BETWEEN 7d PRECEDING AND 30s OPEN PRECEDING MAXSIZE 3",
          "ROWS_RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW EXCLUDE CURRENT_ROW",
          "ROWS_RANGE BETWEEN 5000 OPEN PRECEDING AND 1 PRECEDING", "ROWS 5 PRECEDING INSTANCE_NOT_IN_WINDOW"]
CALENDARS = ["MINUTELY", "HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY"]
ZONES = ["America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "UTC+3"]
TIMES = 3 * ["'2024-03-10'", "'2024-03-10 07:00'", "'294276-12-31 23:59'", "'4714-11-24 BC'"]
TIMES += ["'infinity'", "NULL"]
CALLS = ["count(*)", "sum(x)", "max(t)", "avg(f)", "count_cate(id, t)", "collect(id, 2)", "lag(id)",
         "at(t, 1)", "first_value(t)", "nth_value(x, 2)", "median(big)", "array_agg(pair)", "rank()",
         "sess_timeout(ts, 60)", "count_distinct(t)", "time_between_previous_match(tz, b)",
         "last_value(x, true)"]
WORDS = sorted({word for text in FRAMES + CALENDARS for word in text.split()} | set("smhd")
               | {"SINCE", "UNTIL", "SLIDING", "CONDITION", "EVENTS", "SNAPSHOT", "FOLLOWING"})


def window_query(rng, is_marked):
    """Either in the dialect, or as the markers that a view stores, which people can also write by hand."""
    time = rng.choice(events.TIMES + ["ts", "tz"] * 2)
    zone = rng.choice(ZONES)
    calendar = rng.choice(CALENDARS)
    if time == "tz" and rng.random() < 0.5:
        calendar += f" AT TIME ZONE {zone if is_marked else repr(zone)}"
    since, until = (rng.choice(TIMES if time in ("ts", "tz", "day") else ["0", "9", "32767"]) for _ in "ab")
    if is_marked:
        frames = [f"SLIDING 2 {calendar}", "SLIDING 1 CONDITION"]
        emits = [f"EVENTS {calendar}", f"SINCE UNTIL {calendar}", "SNAPSHOT", "SNAPSHOT SINCE UNTIL",
                 "EVENTS"]
    else:
        frames = [f"ROWS SINCE {calendar}", f"ROWS SLIDING 2 {calendar}", "ROWS SLIDING 3 (b)"]
        emits = [f"EVENTS, {calendar}", f"{calendar} SINCE {since} UNTIL {until}", "AT END", "(b)",
                 f"AT {until} CHANGED SINCE {since}"]
    has_emit = rng.random() < 0.4
    frame = rng.choice(rng.choice([FRAMES, frames]))
    order = f"b, {time}" if is_marked and "INSTANCE" in frame else f"{time}{rng.choice(['', ', b', ', b'])}"
    if rng.random() < 0.5:
        frame = mutate_numbers(rng, frame)
    else:
        frame = text_from(rng, [frame] * 10 + FRAMES + frames, WORDS, share=0.2 if has_emit else 1)
    emit = text_from(rng, emits, WORDS, share=0.3)
    columns = [f"{call} OVER w" for call in rng.sample(CALLS, rng.randint(1, 2))]
    if is_marked:
        frame = f"ROWS frame({literal(frame)}) PRECEDING"
        if has_emit:
            typed = [f"(SELECT coalesce({limit}, {time}) FROM events LIMIT 1)" for limit in (since, until)]
            columns += [f"emit({literal(emit)}, {', '.join(typed)}) OVER w", f"tick_time({time})"]
    # A few extreme times make more ticks than anybody could wait for.
    return (f"SELECT who, {time}, {', '.join(columns)} FROM {rng.choice(events.TABLES)} WINDOW w AS "
            f"({rng.choice(['', 'PARTITION BY who'])} ORDER BY {order} {frame}) "
            f"{f'EMIT {emit}' if has_emit and not is_marked else ''} LIMIT 200")


def cases(rng, query):
    query(events.SETUP)
    units = words_in("src/templates/duration.cpp")
    while True:
        yield Case("ms", [select_not_null(f"ms({literal(text_from(rng, DURATIONS, units))})")])
        yield Case("markers", [*events.settings(rng), window_query(rng, True)])
        yield Case("clauses", [*events.settings(rng),
                               f"SET LOCAL feature_ext.dialect = {rng.choice(['on', 'openmldb'])}",
                               f"SELECT * FROM query($fuzz${window_query(rng, False)}$fuzz$)"])
