"""Filters and sequences by brute force: every choice of events is tried. It reads Adobe's definition JSON."""

import calendar
import itertools
import operator
from dataclasses import dataclass
from datetime import datetime, timedelta

SCOPES = ["hits", "visits", "visitors"]
ORDERS = {"eq": operator.eq, "lt": operator.lt, "le": operator.le, "gt": operator.gt, "ge": operator.ge}


@dataclass(eq=False)
class Event:
    person: str
    number: int
    session: int
    time: datetime
    set: dict  # for each dimension, a list of values
    values: dict  # the same, with persisted ones
    revenue: int | None


def groups(events, scope):
    keys = dict(zip(SCOPES, map(operator.attrgetter, ["number", "session", "person"])))
    return [list(group) for _, group in itertools.groupby(events, keys[scope])]


def add_months(time, months):
    year, month = divmod(time.year * 12 + time.month - 1 + months, 12)
    return time.replace(year, month + 1, min(time.day, calendar.monthrange(year, month + 1)[1]))


def name_in(reference):
    return reference["name"].partition("/")[2]


class Person:
    """The events of one person that a filter sees."""

    def __init__(self, events):
        self.events = events
        self.groups = {(event, scope): group
                       for scope in SCOPES for group in groups(events, scope) for event in group}
        self.verdicts = {}

    def group_of(self, event, scope):
        return self.groups[event, scope]

    def keeps(self, node, event, scope="hits"):
        """Whether the node holds for the event's group."""
        group = self.group_of(event, scope)
        return self.once(self.holds, node, group, scope, event)

    def once(self, work, node, group, scope, *more):
        key = work, id(node), group[0], scope
        if key not in self.verdicts:
            self.verdicts[key] = work(node, group, scope, *more)
        return self.verdicts[key]

    def holds(self, node, group, scope, event):
        function = node["func"]
        if function == "container":
            return any(self.keeps(node["pred"], other, node["context"]) for other in group)
        if function in ("and", "or"):
            return {"and": all, "or": any}[function](self.keeps(part, event, scope) for part in node["preds"])
        if function == "without":
            return not self.keeps(node["pred"], event, scope)
        if function in ("sequence-and", "sequence-or"):
            return bool(self.occurrences(node, group, scope))
        if function == "sequence":
            return bool(self.matches(node["stream"], group, scope))
        if function.startswith("sequence"):
            return any(self.is_beside_match(node, other) for other in group)
        return self.passes(node, group)

    def is_beside_match(self, node, event):
        group = self.group_of(event, node["context"])
        return any(not match or (event.number <= match[0][1].number if node["func"] == "sequence-suffix"
                                 else event.number >= match[-1][0].number)
                   for match in self.once(self.matches, node["stream"], group, node["context"]))

    def values(self, subject, event):
        dimension = name_in(subject.get("field", subject))
        allocation = subject.get("allocation-model")
        if allocation is None:
            return event.values[dimension]
        if allocation["func"] == "allocation-instance":
            return event.set[dimension]
        group = self.group_of(event, "visits" if allocation["context"] == "sessions" else "visitors")
        earlier = [other.set[dimension] for other in group
                   if other.number < event.number and other.set[dimension]]
        return [value for value in event.set[dimension] if not earlier or value not in earlier[-1]]

    def passes(self, rule, group):
        verb = rule["func"].removeprefix("not-")
        negated = verb != rule["func"]
        if verb == "event-exists":
            return any(event.revenue is not None for event in group) != negated
        subject = rule["val"]
        if verb == "exists":
            return any(self.values(subject, event) for event in group) != negated
        if subject["func"] == "attr":
            wanted = rule["list"] if verb == "streq-in" else [rule["str"]]
            return any(any(value in wanted for value in self.values(subject, event)) != negated
                       for event in group)
        if subject["func"] == "total-distinct":
            total = len({value for event in group for value in self.values(subject, event)})
        else:
            total = {"revenue": sum(event.revenue or 0 for event in group), "events": len(group),
                     "sessions": len(groups(group, "visits"))}[name_in(subject["evt"])]
        return ORDERS[verb](total, rule["num"]) != negated

    def occurrences(self, step, group, scope):
        """The first and last event of each way to take the step."""
        if step["func"] == "container" and "checkpoints" in step["pred"]:
            step = step["pred"]
        if step["func"] == "container":
            taken = min(step["context"], scope, key=SCOPES.index)
            return {(part[0], part[-1]) for part in groups(group, taken) if self.keeps(step, part[0], taken)}
        members = [self.occurrences(member, group, scope) for member in step["checkpoints"]]
        if step["func"] == "sequence-or":
            return set().union(*members)
        number = operator.attrgetter("number")
        return {(min((first for first, _ in choice), key=number),
                 max((last for _, last in choice), key=number))
                for choice in itertools.product(*members)}

    def follows(self, earlier, later, limits):
        return earlier.number < later.number and all(
            self.is_within(limit, earlier, later) == (limit["limit"] == "within") for limit in limits)

    def is_within(self, limit, earlier, later):
        count = limit["count"]
        if limit.get("unit") == "month":
            return later.time <= add_months(earlier.time, count)
        if "unit" in limit:
            return later.time - earlier.time <= timedelta(**{limit["unit"] + "s": count})
        if "container" in limit:
            place = operator.attrgetter("number" if limit["container"] == "hits" else "session")
            return place(later) - place(earlier) <= count
        return count >= sum(bool(event.set[name_in(limit["attribute"])]) for event in self.events
                            if earlier.number < event.number <= later.number)

    def is_clear(self, before, after, limits, excluded):
        if before and after:
            return self.follows(before[1], after[0], limits) and not any(
                before[1].number < first.number and last.number < after[0].number for first, last in excluded)
        if before:
            return not any(self.follows(before[1], first, limits) for first, _ in excluded)
        if after:
            return not any(self.follows(last, after[0], limits) for _, last in excluded)
        return not excluded

    def matches(self, stream, group, scope):
        steps, limits, excluded = [], [[]], [set()]
        for previous, item in zip([{"func": ""}, *stream], stream):
            if item["func"].endswith("-restriction"):
                limits[-1].append(item)
            elif previous["func"] == "exclude-next-checkpoint":
                excluded[-1] |= self.occurrences(item, group, scope)
            elif item["func"] != "exclude-next-checkpoint":
                steps.append(self.occurrences(item, group, scope))
                limits.append([])
                excluded.append(set())
        return [choice for choice in itertools.product(*steps)
                if all(map(self.is_clear, [None, *choice], [*choice, None], limits, excluded))]
