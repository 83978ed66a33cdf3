"""Mutates JSON as a tree."""

import json
from collections import defaultdict

from mutate_text import few, literal, mutate_text

NUMBERS = [0, 1, -1, 2, 3, 13, 100, 10_000, 2**31 - 1, -2**31, -2**31 + 1, 2**31, 2**63 - 1, -2**63, 10**40,
           0.5, 1e-300, 1e308]
ODD_VALUES = [None, True, False, "", " ", "é" * 200, "NaN", "infinity", "-infinity", [], {}, [None], [[]],
              [{}], 0, -1]


def json_literal(value):
    return f"{literal(json.dumps(value))}::jsonb"


def places(holder, name=None):
    """Each value's holder, its key there, and the nearest key that is a name."""
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        own_name = key if isinstance(holder, dict) else f"{name}[]"
        yield holder, key, own_name
        if isinstance(holder[key], (dict, list)):
            yield from places(holder[key], own_name)


def copy_of(value):
    return json.loads(json.dumps(value))


class JsonMutator:
    def __init__(self, rng, seeds, words=()):
        self.rng = rng
        self.words = words
        self.by_name = defaultdict(list)
        for holder, key, name in places(seeds):
            self.by_name[name].append(holder[key])
        self.values = [value for values in self.by_name.values() for value in values]
        self.texts = [value for value in self.values if isinstance(value, str)]
        self.objects = [value for value in self.values if isinstance(value, dict) and value]

    def mutate(self, value):
        root = [copy_of(value)]
        for _ in range(few(self.rng)):
            holder, key, name = self.rng.choice(list(places(root)))
            if holder is not root and self.rng.random() < 0.08:
                del holder[key]
            else:
                holder[key] = copy_of(self.changed(holder[key], name))
        return root[0]

    def changed(self, value, name):
        rng = self.rng
        alike = self.by_name.get(name, self.values)
        chance = rng.random()
        if chance < 0.4:
            return rng.choice(alike)
        if chance < 0.5:
            return rng.choice([rng.choice(ODD_VALUES), rng.choice(self.values), [value]])
        if isinstance(value, dict):
            return self.changed_object(value)
        if isinstance(value, list):
            more = rng.choice(self.by_name.get(f"{name}[]", self.values))
            return rng.choice([rng.sample([*value, more], len(value) + 1), value[::-1],
                               (value * rng.choice([2, 3, 40]))[:120]])
        if isinstance(value, str):
            return mutate_text(rng, value, self.texts, self.words)
        return not value if isinstance(value, bool) else rng.choice(NUMBERS)

    def changed_object(self, value):
        """Gains a member of a similar object, or is nested in one."""
        similar = [other for other in self.objects if other.keys() & value.keys()]
        other = self.rng.choice(similar or self.objects)
        key = self.rng.choice(list(other))
        if not isinstance(other[key], dict) or self.rng.random() < 0.5:
            return {**value, key: other[key]}
        for _ in range(self.rng.choice([1, 1, 1, 2, 20])):
            value = {**other, key: value}
        return value
