"""Writes random window queries over the tables of random_windows.sql, each with an oracle query.

FeatureWindow keeps rows that tie in stored order, whereas PostgreSQL's sort may leave them in any. So the
oracle evaluates each window by itself, over input that it has already sorted with the stored position
last, and joins the results. A tiebreak inside the window would not do: it would change which rows are peers.
"""

import re
from dataclasses import dataclass, field

# {name} in any text of this file stands for one of these, picked at random. Which expression the column
# "extra" is depends on the query's source.
GRAMMAR = {
    "int": ["i2", "i4", "amount", "extra", "(info).score", "(doc->>'n')::int", "i4 % 5",
            "CASE WHEN {condition} THEN 1 ELSE 0 END"],
    "any_int": ["{int}", "{int}", "i8", "odd_i4", "odd_i8"],
    "float": ["f4", "f8", "odd_f4", "odd_f8", "f8 * i2"],
    "number": ["{any_int}", "{any_int}", "{float}", "{float}", "num", "odd_num"],
    "exact_number": ["{any_int}", "num", "odd_num"],
    "modest_number": ["{int}", "i8", "f4", "f4::float8", "num"],
    "text": ["plain", "icu", "short", "(info).owner", "doc->>'user'", "upper(icu)",
             "plain COLLATE linguistic"],
    "time": ["day", "ts", "tstz", "rising"],
    # Equal values of these types are identical, which is not so of 1.0 and 1.00, or of 0 and -0.
    "canonical": ["{any_int}", "{text}", "{time}", "f8", "odd_ts", "feeling", "list"],
    "ordered": ["{canonical}", "{number}", "caseless", "padded", "span", "toasted"],
    "any": ["{ordered}", "{ordered}", "{ordered}", "flag", "uid", "info", "doc", "doc->'x'"],
    "common": ["{text}", "{any_int}", "{float}", "num", "flag", "{time}", "uid", "toasted"],
    "category": ["i2", "plain", "icu", "(info).owner", "day", "date_trunc('month', tstz)"],
    "entity": ["entity", "entity", "entity", "entity % 4", "'e' || entity", "(info).owner", "doc->>'user'",
               "{any}", "{any}"],
    "condition": ["flag", "i2 > 0", "plain = 'a'", "caseless = 'a'", "short LIKE 'v1%'", "f8 < i4",
                  "(info).owner IN ('u1', 'u2')", "doc ? 'n'", "num IS NULL", "scale(num) = 1",
                  "odd_f8::text = '-0'", "length(toasted) > 1", "flag OR i2 = 1", "true", "i4 > 1000"],
    "bool": ["true", "false"],
    "n": ["1", "2", "3", "7"],
    "shift": ["0", "{n}", "{n}", "40"],
    "seconds": ["0", "1800", "21600", "86400"],
    "unit": ["'seconds'", "'minutes'", "'hours'", "'days'"],
    "measure": ["count", "sum", "avg", "min", "max"],
    "extreme": ["min", "max"],
    "spread": ["variance", "var_samp", "var_pop", "stddev", "stddev_samp", "stddev_pop"],
    "end": ["first", "last"],
    "direction": ["", "", "", " DESC", " NULLS FIRST", " DESC NULLS LAST"],
    "interval": ["interval '0'", "interval '30 minutes'", "interval '6 hours'", "interval '1 day'",
                 "interval '24 hours'", "interval '7 days'", "interval '1 month'",
                 "interval '1 day -1 hour'"],
}

# The keys that RANGE can measure distances on, with offsets that suit them.
RANGE_OFFSETS = {
    **dict.fromkeys(["i2", "i4", "odd_i4", "amount", "(info).score"], ["0", "{n}", "2147483647"]),
    **dict.fromkeys(["i8", "odd_i8"], ["0", "{n}", "30000000000", "9223372036854775807"]),
    **dict.fromkeys(["f4", "f8", "odd_f4", "odd_f8", "num", "odd_num"], ["0", "1.5", "{n}", "'Infinity'"]),
    **dict.fromkeys(["day", "ts", "tstz", "odd_ts", "rising", "span"], ["{interval}"]),
}


@dataclass(frozen=True)
class Function:
    call: str
    aggregate: bool = True  # so it takes FILTER
    sees_ties: bool = False  # its result may depend on the order of peers
    rounds: bool = False  # its last digits may depend on the order of additions
    slow: bool = False  # the plain plan's time for a row grows with even a frame that only grows
    counts: bool = False  # it gives a small integer, which an outer query can filter on


def functions(*calls, **traits):
    return [Function(call, **traits) for call in calls]


BUILT_IN = [
    *functions("count(*)", "count(*)", "count({any})", counts=True),
    *functions("sum({int})", "sum({exact_number})", "avg({exact_number})", "{spread}({exact_number})",
               "sum(span)", "avg(span)", "{extreme}({canonical})", "bool_and({condition})",
               "bool_or({condition})", "bit_xor({any_int})", "total({int})"),
    *functions("sum({float})", "avg({float})", "{spread}({float})", "covar_pop(f8, {int})", rounds=True),
    *functions("{extreme}({number})", "{extreme}({ordered})", "mixed({int})", sees_ties=True),
    *functions("array_agg({canonical}::text)", "array_agg({number})", "string_agg({text}, ',')",
               "jsonb_agg(info)", sees_ties=True, slow=True),
    *functions("rank()", "dense_rank()", aggregate=False, counts=True),
    *functions("percent_rank()", "cume_dist()", aggregate=False),
    *functions("row_number()", "row_number()", "ntile({n})", aggregate=False, sees_ties=True, counts=True),
    *functions("lag({any})", "lead({any}, {shift})", "lag({any}, i2)", "lead({int}, -{n}, i4)",
               "{end}_value({any})", "{end}_value({any})", "nth_value({any}, {n})",
               "nth_value({any}, amount + 1)", aggregate=False, sees_ties=True),
]

EXTENSION = [
    *functions("time_between_previous_match({time}, {condition}, {unit})",
               "time_between_next_match({time}, {condition}, {unit})",
               "previous({common}, {shift}, {bool})", "next({common}, {shift}, {bool})",
               "sess_timeout({time}, {seconds})", "sess_start_if({time}, {condition})",
               "sess_end_if({time}, {condition})", "attribution_{end}_touch({time}, short, {common})",
               "attribution_{end}_touch_exp_if({time}, 'label', {common}, {condition}, {bool})",
               "attribution_{end}_touch_exp_timeout({time}, 'label', {common}, {seconds})",
               "at({any}, {shift})", "{end}_value({any}, {bool})", aggregate=False, sees_ties=True),
    *functions("count_where({any}, {condition})", "distinct_count({any})",
               "feature_ext.count_distinct({any})", counts=True),
    *functions("sum_where({modest_number}, {condition})", "top1_ratio({any})"),
    *functions("{extreme}_where({number}, {condition})", "nth_value_where({any}, {n}, {condition})",
               "nth_value_where({any}, -{n}, {condition})", sees_ties=True),
    *functions("median({number})", "std({number})", rounds=True),
    *functions("drawdown({modest_number})", "ew_avg({modest_number}, 0.25)", sees_ties=True, rounds=True),
    *functions("avg_where({number}, {condition})", "entropy({any})", rounds=True),
    *functions("{measure}_cate({modest_number}, {category})", "count_cate({any}, {category})",
               "{measure}_cate_jsonb({modest_number}, {category})",
               "{measure}_cate_where({modest_number}, {condition}, {category})",
               "top_n_key_{measure}_cate_where({modest_number}, {condition}, {category}, {n})",
               "top_n_value_{measure}_cate_where({modest_number}, {condition}, {category}, {n})",
               "top_n_key_ratio_cate({any}, {condition}, {category}, {n})",
               "top_n_value_ratio_cate({any}, {condition}, {category}, {n})",
               "top({category}, {n})", "topn_frequency({category}, {n})", sees_ties=True, slow=True),
]


@dataclass(frozen=True)
class Source:
    tables: str  # the FROM clause and what follows it, with TABLE for the table's name
    extra: str = "added"
    position: str | None = "ctid"  # sorts its rows as they come, if their order is certain


SOURCES = {
    "table": [Source("TABLE AS t"), Source("TABLE AS t"), Source("TABLE AS t WHERE {condition}")],
    "child plan": [
        Source("TABLE_split AS t", position="ROW(tableoid, ctid)"),
        Source("(SELECT * FROM TABLE ORDER BY id DESC OFFSET 0) AS t", position="-id"),
        Source("TABLE AS t LEFT JOIN weights USING (i2)", "weight", None),
        Source("TABLE AS t JOIN weights AS w (bound) ON i2 <= bound GROUP BY id", "count(*)::int", None),
    ],
}


@dataclass
class Window:
    partition: list[str]
    order: list[tuple[str, str]]  # expression and direction
    frame: str
    calls: dict[str, str] = field(default_factory=dict)  # by the name of their column

    def definition(self):
        partition = ", ".join(self.partition)
        order = ", ".join(key + direction for key, direction in self.order)
        clauses = [partition and f"PARTITION BY {partition}", order and f"ORDER BY {order}", self.frame]
        return " ".join(filter(None, clauses))

    def sort_keys(self):
        return [(key, "") for key in self.partition] + self.order


@dataclass
class Query:
    sql: str
    oracle: str
    is_sorted: bool
    rounded_columns: set[str]


class Generator:
    """With `large`, it goes easy on frames that cost the plain plan quadratic time."""

    def __init__(self, random, table, sources, functions, large):
        self.random = random
        self.table = table
        self.sources = sources
        self.functions = functions
        self.large = large

    def chance(self, probability):
        return self.random.random() < probability

    def expand(self, *choices):
        return re.sub(r"{(\w+)}", self.expand_match, self.random.choice(choices))

    def expand_match(self, match):
        text = self.expand(*GRAMMAR[match[1]])
        # Brackets keep an expression whole, wherever it lands.
        is_compound = re.search(r"\S \S|->", text) and match[1] not in ("direction", "interval")
        return f"({text})" if is_compound else text

    def partition(self, first):
        """Windows mostly share their entity. Some add to its keys, and some have others or none."""
        other = [self.expand("{entity}") for _ in range(self.random.choice([1, 1, 1, 2]))]
        if first is None:
            return other if self.chance(0.9) else []
        return self.random.choices([first, first[::-1], first + other[:1], other, []], [12, 1, 3, 2, 1])[0]

    def frame(self, mode, offsets, narrow):
        """Returns the frame's text, and whether it only ever grows."""
        bounds = ["UNBOUNDED PRECEDING", "OFFSET PRECEDING", "CURRENT ROW", "OFFSET FOLLOWING",
                  "UNBOUNDED FOLLOWING"]
        allowed = [(start, end) for start in range(4) for end in range(max(start, 1), 5)
                   if (offsets or (start % 2, end % 2) == (0, 0))
                   and not (narrow and (start == 0 or end == 4))]
        common = [pair for pair in [(0, 2), (1, 2), (0, 4)] if pair in allowed]
        start, end = self.random.choice(common if self.chance(0.4) else allowed)
        excludes = (narrow or not self.large) and self.chance(0.25)
        exclusion = self.expand("CURRENT ROW", "GROUP", "TIES") if excludes else ""
        text = f"{mode} BETWEEN {bounds[start]} AND {bounds[end]}{exclusion and ' EXCLUDE '}{exclusion}"
        return re.sub("OFFSET", lambda _: self.expand(*offsets), text), start == 0 and not exclusion

    def window(self, partition, source):
        """Returns a window with no calls yet, and the functions to call in it."""
        kind = self.random.choice(["default", "rows", "narrow", "range", "distance", "distance", "groups"])
        if self.large and self.chance(0.5):
            kind = self.random.choice(["default", "narrow"])
        keys = [self.expand("{time}", "{any}") for _ in range(self.random.choice([0, 1, 1, 1, 1, 2]))]
        offsets = ["{shift}", "{shift}", "3000"] if kind == "rows" else ["{shift}"]
        if kind == "distance":
            keys = [self.random.choice([*RANGE_OFFSETS, "ts", "tstz", "tstz", "rising"])]
            offsets = RANGE_OFFSETS[keys[0]]
        elif kind == "range":
            offsets = []
        elif kind == "groups":
            keys = keys or ["i2"]

        candidates = self.functions
        if source.position is None and kind == "distance":
            candidates = [function for function in candidates if not function.sees_ties]
        elif source.position is None:
            keys.append("id")

        mode = {"rows": "ROWS", "narrow": "ROWS", "groups": "GROUPS"}.get(kind, "RANGE")
        frame, grows = ("", True) if kind == "default" else self.frame(mode, offsets, kind == "narrow")
        count = self.random.randint(1, 4)
        if self.large and kind != "narrow":
            candidates = [function for function in candidates if not function.slow]
            count = count if grows else 1
        order = [(key, self.expand("{direction}")) for key in keys]
        return Window(partition, order, frame), self.random.choices(candidates, k=count)

    def outer_filter(self, counters):
        if not counters or self.chance(0.6):
            return self.expand("true", "true", "true", "id % 3 = 0")
        a, b = self.random.choices(counters, k=2)
        return self.expand(f"{a} <= {{n}}", f"{a} = {{n}}", f"{a} > {{n}}", f"{a} < {{n}} AND {b} >= {{n}}",
                           f"({a} = 1 AND id % 2 = 0) OR {b} = {{n}}")

    def query(self):
        source = self.random.choice(self.sources)
        tables = self.expand(source.tables).replace("TABLE", self.table)
        windows = []
        called = {}
        for _ in range(self.random.choice([1, 1, 2, 2, 3, 4])):
            window, chosen = self.window(self.partition(windows[0].partition if windows else None), source)
            windows.append(window)
            for function in chosen:
                name = f"c{len(called)}"
                called[name] = function
                filtered = function.aggregate and self.chance(0.25)
                window.calls[name] = self.expand(function.call + " FILTER (WHERE {condition})" * filtered)

        # The planner may rely on the order in which windows leave their rows, so some queries ask for it.
        is_sorted = self.chance(0.2)
        shown = windows[0].sort_keys() if is_sorted else [(self.expand("{any}"), "")] * self.chance(0.5)
        passed = ["id", *(f"{key} AS k{n}" for n, (key, _) in enumerate(shown))]
        wanted = [name for name in called if name == "c0" or self.chance(0.9)]
        head = f"SELECT {', '.join(['id', *(f'k{n}' for n in range(len(shown))), *wanted])}"
        tail = "WHERE " + self.outer_filter([name for name, function in called.items() if function.counts])
        if is_sorted:
            keys = [*(f"k{n}{direction}" for n, (_, direction) in enumerate(shown)), "id"]
            tail += f" ORDER BY {', '.join(keys)}" + self.expand("", " LIMIT 20")

        calls = [f"{call} OVER ({window.definition()}) AS {name}"
                 for window in windows for name, call in window.calls.items()]
        columns = re.sub(r"\bextra\b", source.extra, ",\n    ".join(passed + calls))
        rows = f"SELECT t.*, {source.extra} AS extra, {source.position or 'id'} AS position FROM {tables}"
        parts = [f"(SELECT {', '.join(passed)} FROM input) AS passed",
                 *(f"({oracle_of(window)}) AS w{n} USING (id)" for n, window in enumerate(windows))]
        return Query(
            sql=f"{head} FROM (SELECT {columns}\n  FROM {tables}) AS q\n{tail}",
            oracle=f"WITH input AS MATERIALIZED ({rows})\n{head} FROM {' JOIN '.join(parts)}\n{tail}",
            is_sorted=is_sorted,
            rounded_columns={name for name, function in called.items() if function.rounds})


def oracle_of(window):
    """The planner finds the input sorted already, and adds no sort. OFFSET keeps outer filters out."""
    keys = window.sort_keys()
    # The CASE tells a repeated key from its twin: the planner would drop it, and lose track of the order.
    columns = ["*", *(f"CASE WHEN id > -{n} THEN {key} END AS key{n}" for n, (key, _) in enumerate(keys))]
    aliases = [(f"key{n}", direction) for n, (_, direction) in enumerate(keys)]
    order = [*(alias + direction for alias, direction in aliases), "position"]
    split = len(window.partition)
    renamed = Window([alias for alias, _ in aliases[:split]], aliases[split:], window.frame)
    calls = ", ".join(f"{call} OVER w AS {name}" for name, call in window.calls.items())
    return (f"SELECT id, {calls}\n"
            f"  FROM (SELECT {', '.join(columns)} FROM input ORDER BY {', '.join(order)} OFFSET 0) AS s\n"
            f"  WINDOW w AS ({renamed.definition()}) OFFSET 0")
