"""Filters, the settings of data views and reports, and the definitions and plans that views store."""

import json
import re

import events
from mutate_json import JsonMutator, json_literal
from mutate_text import ROOT, literal, words_in
from session import Case

OWN_VALUE = {"func": "container", "context": "hits", "pred": {"func": "not-streq", "str": "10"}}
SUBSTRINGS = [{"method": "left", "from": {"match": ",", "include": True}, "to": {"match": ",", "index": 2}},
              {"method": "right", "from": 2, "length": 3}, {"method": "url", "part": "query", "key": "k"},
              [{"method": "delimiter", "delimiter": ","}, {"method": "left", "from": 1, "to": 2}],
              {"method": "delimiter", "delimiter": "/", "index": -2}, {"method": "url", "part": "host"},
              {"method": "trim", "whitespace": True, "characters": "é,"},
              {"method": "regex", "regex": r"\<(a|h)(.)?", "output": "$`$&${1}$2$+$$",
               "case_sensitive": False}]
DIMENSIONS = [*({"field": "t", "substr": substring} for substring in SUBSTRINGS),
              {"field": "f", "buckets": [0, 2.5], "no_value": "None", "no_value_mode": "value"},
              {"field": "j[].parts[].k", "lowercase": True, "include": OWN_VALUE, "no_value_mode": "hide"},
              {"field": "pair.label", "allocation": "original", "expiration": "metric:x"},
              {"field": "ts", "allocation": "most_recent", "expiration": "2 hours"},
              {"field": "j.k", "allocation": "last_known", "expiration": "person"}, {"field": "list[]"}]
METRICS = [{"field": "big", "dedup_scope": "session", "dedup_id": "t", "dedup_keep": "last"},
           {"field": "t", "behavior": "instances", "include": OWN_VALUE}, {"field": "b", "behavior": "both"},
           {"field": "j[].price", "attribution": "custom", "weights": [1, 0, 2], "lookback": "3 hours"},
           {"field": "f", "attribution": "time_decay", "half_life": "1 hour", "lookback": "person"},
           {"field": "x", "attribution": "participation"}, {"field": "single", "attribution": "linear"}]
SETTINGS = [{"session_timeout": "1 hour", "new_session_metrics": ["b"], "time_zone": "America/New_York"},
            {"calendar": "5-4-4", "first_month": 12, "first_weekday": "monday"}]
STEP = {"func": "exists", "val": {"func": "attr", "name": "variables/t"}}
REPORTS = [("freeform_table", {"dimensions": ["daterangemonth", "t"], "metrics": ["shared"], "top": [2],
                               "date_range": ["2024-01-01", "2024-12-31"], "page": 0, "metricSort": "asc"}),
           ("freeform_table", {"dimensions": ["name", "kept"], "metrics": ["price", "people"],
                               "search": ["NOT (MATCH 'a' OR ENDS-WITH \"b\") AND 'c'"],
                               "include_unspecified": True}),
           ("funnel", {"steps": [STEP, STEP], "context": "visits", "within": "1 day", "same": "name",
                       "breakdown": "daterangequarter"}),
           ("retention", {"first_event": STEP, "return_event": STEP, "period": "hour", "periods": 3})]
BINDINGS = {"t": {"input": 2, "type": "text"}, "x": {"input": 3, "type": "number"},
            "b": {"input": 4, "type": "boolean"},
            "j[].name": {"input": 5, "type": "json", "within": [["name"]], "lookups": [5]},
            "j[].price": {"input": 5, "type": "json", "within": [["price"]]}}
COLUMN_TASKS = [({"kind": "column", "dimension": "kept"}, "text[]"),
                ({"kind": "column", "metric": "x"}, "numeric"),
                ({"kind": "elements", "dimensions": ["name"], "metrics": ["price"]}, "jsonb"),
                ({"kind": "event_number", "filters": [STEP]}, "int8")]


def argument(name, value):
    if name in ("substr", "include", "first_event", "return_event"):
        return json_literal(value)
    if name == "steps" and isinstance(value, list):
        return f"ARRAY[{', '.join(map(json_literal, value))}]::jsonb[]"
    if isinstance(value, list):
        return literal("{" + json.dumps(value, ensure_ascii=False)[1:-1] + "}")
    return "NULL" if value is None else literal(str(value))


def call(function, first, arguments):
    named = arguments.items() if isinstance(arguments, dict) else []
    return f"{function}({', '.join([first, *(f'{key} => {argument(key, value)}' for key, value in named)])})"


def report(function, view, arguments):
    statement = "SELECT * FROM " + call(function, repr(view), arguments)
    if function != "freeform_table" or not isinstance(arguments, dict):
        return statement
    lists = [arguments.get("dimensions", [0]), arguments.get("metrics", [0, 0])]
    width = max(1, sum(len(ids) for ids in lists if isinstance(ids, list)))
    return f"{statement} AS t ({', '.join(f'c{at} text' for at in range(width))})"


def breakdown(view, dimensions, metrics):
    return report("freeform_table", view, {"dimensions": dimensions, "metrics": metrics})


def cases(rng, query):
    query(events.SETUP + (ROOT / "test/fuzz/server/journeys.sql").read_text(encoding="utf-8"))
    filters = [row[0] for row in query("TABLE filters")]
    # The view's text, around its definition.
    stored = {name: re.fullmatch(r"(?s)(.*defined_as\()'((?:[^']|'')*)'::jsonb(.*)",
                                 query(f"SELECT pg_get_viewdef('{name}')")[0][0]).groups()
              for name in ("c", "v")}
    definitions = {name: json.loads(stored[name][1].replace("''", "'")) for name in stored}
    tasks = COLUMN_TASKS + [
        ({**arguments, "kind": function.removesuffix("_table"), "search": [], "filters": []}, "report_cell[]")
        for function, arguments in REPORTS]
    mutate = JsonMutator(rng, [filters, DIMENSIONS, METRICS, SETTINGS, BINDINGS, definitions,
                               [task for task, _ in tasks]], words_in("src/journeys/**/*.cpp")).mutate

    while True:
        view = rng.choice(["v", "v", "ends_v"])
        for _ in range(5):
            yield Case("filters", [*events.settings(rng), f"SELECT count(*) FROM filter_events('{view}', "
                                                          f"{json_literal(mutate(rng.choice(filters)))})"])
        for function, arguments in rng.sample(REPORTS, 2):
            yield Case("reports", [*events.settings(rng), report(function, view, mutate(arguments))])
        for task, result in rng.sample(tasks, 3):
            plan = {**definitions["v"], "filters": None, "fields": BINDINGS, "task": task}
            part = rng.choice(["task", "task", "fields", "components"])
            plan = mutate(plan) if rng.random() < 0.2 else {**plan, part: mutate(plan[part])}
            yield Case("plans", [f"SELECT journey(NULL::{result}, {json_literal(plan)}, who, tz, t, x, b, j) "
                                 f"OVER (PARTITION BY who ORDER BY tz) FROM {rng.choice(events.TABLES)}"])
        match rng.randrange(4):
            case 0:
                added = call("add_dimension", f"'{view}', 'new'", mutate(rng.choice(DIMENSIONS)))
                yield Case("dimensions", [f"SELECT {added}", f"SELECT new FROM {view}",
                                          breakdown(view, ["new", "name"], ["shared", "price", "visits"])])
            case 1:
                added = call("add_metric", f"'{view}', 'new'", mutate(rng.choice(METRICS)))
                yield Case("metrics",
                           [f"SELECT {added}", breakdown(view, [rng.choice(["t", "name"])], ["new"])])
            case 2:
                altered = call("alter_dataview", f"'{view}'", mutate(rng.choice(SETTINGS)))
                yield Case("settings", [f"SELECT {altered}", f"TABLE {view}"])
            case 3:
                name = rng.choice(list(definitions))
                before, _, after = stored[name]
                use = rng.choice([breakdown("v", ["name", "t"], ["shared"]), "SELECT get_dataviews()",
                                  "SELECT get_dimensions('v'), get_metrics('v'), get_filters('v')",
                                  "SELECT drop_component('v', 'b')", "SELECT refresh_connection('c')"])
                forged = f"{before}{json_literal(mutate(definitions[name]))}{after}"
                yield Case("definitions", [f"CREATE OR REPLACE VIEW {name} AS {forged}", use])
