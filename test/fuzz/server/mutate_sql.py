"""Splits scripts into statements, and mutates those by token."""

import re
from collections import defaultdict

from mutate_text import NUMBERS, few, mutate_text

COMMENT = r"--[^\n]*|/\*.*?\*/"
QUOTED = r"""[EeRr]?'(?:[^']|'')*'|"[^"]*"|`[^`]*`"""
PIECE = re.compile(rf"{COMMENT}|{QUOTED}|(\$\w*\$).*?\1|\\[^\n]*|.", re.DOTALL)
# What stands between dollar quotes is often SQL too, so it has tokens of its own.
TOKEN = re.compile(rf"\s*(?:{COMMENT}|{QUOTED}|\$\w*\$|\d[\w.]*|[$@]?\w+|[-+*/<>=~!#%^&|?:]+|\S)", re.DOTALL)
OPERANDS = ["NULL", "*", "$1", "''", "true", "(SELECT 1)", "ARRAY[1, NULL]", "ROW(1, 0.5)", "count(*)",
            "random()", "row_number() OVER ()", "generate_series(1, 2)", "'infinity'", "'NaN'::float8",
            "DEFAULT", "INTERVAL 1 DAY", "'{}'::jsonb", "current_date"]
AROUND_OPERAND = ["(SELECT @)", "(@)", "max(@)", "max(@) OVER ()", "lag(@) OVER w", "coalesce(@, @)", "(@).*",
                  "ARRAY[@]", "struct(@ AS a).a", "(@)[1]", "(@)::text", "explode(array(@))", "grouping(@)",
                  "transform(array(1), x -> @)", "(@) COLLATE \"C\"", "CASE WHEN @ IS NULL THEN @ END",
                  "a => @", "VARIADIC @", "DISTINCT @", "@ ORDER BY 1", "@ IGNORE NULLS",
                  "SAFE_CAST(@ AS STRING)"]
AROUND_QUERY = ["SELECT * FROM (@) AS q", "SELECT count(*) FROM (@)", "WITH q AS (@) SELECT * FROM q, q AS r",
                "(@) UNION ALL (@)", "SELECT EXISTS (@)", "EXPLAIN (VERBOSE, ANALYZE) @", "@ FOR UPDATE",
                "CREATE VIEW q AS @", "CREATE TABLE q AS @",
                "SELECT q FROM (VALUES (1), (2)) v, LATERAL (@) q",
                "WITH RECURSIVE q AS ((@) UNION ALL SELECT * FROM q WHERE false) TABLE q",
                "SELECT * FROM (@) AS q (a) WHERE a IS NULL", "SELECT * FROM analyze_sql($fuzzed$@$fuzzed$)",
                "@ GROUP BY ROLLUP (1, 2)", "@ QUALIFY row_number() OVER () = 1", "@ LIMIT 0"]


def split_script(script):
    """Drops comments and psql's commands."""
    statement = ""
    for piece in (match[0] for match in PIECE.finditer(script + "\n;")):
        if piece == ";" or piece.startswith("\\g"):
            if statement.strip():
                yield statement.strip()
            statement = ""
        elif not piece.startswith(("--", "\\")):
            statement += piece


def class_of(tokens, at):
    """Tokens of one class can often stand for each other. The scripts write keywords in capitals."""
    token = tokens[at].strip()
    if token[0].isdigit():
        return "number"
    if token[-1] == "'":
        return "string"
    if token.isupper():
        return "keyword"
    if token.isidentifier():
        return "function" if tokens[at + 1:at + 2] == ["("] else "name"
    return "bracket" if token in "()[]," or token[0] == "$" else "operator"


def end_of_unit(tokens, at):
    """Where a token, a call or a bracket ends."""
    depth = 0
    for end in range(at + (class_of(tokens, at) == "function"), len(tokens)):
        depth += (tokens[end].strip() in ("(", "[")) - (tokens[end].strip() in (")", "]"))
        if depth <= 0:
            return end + 1
    return len(tokens)


class Corpus:
    """The parts of some statements."""

    def __init__(self, statements):
        self.by_class = defaultdict(list)
        self.places = defaultdict(list)
        for tokens in map(TOKEN.findall, statements):
            for at, token in enumerate(tokens):
                self.by_class[class_of(tokens, at)].append(token.strip())
                self.places[token.strip()].append((tokens, at))

    def token(self, rng, kind):
        return rng.choice(self.by_class[kind] or ["1"])

    def place(self, rng, token):
        return rng.choice(self.places[token] or [([token], 0)])


def mutate_sql(rng, statement, near, far):
    """Borrows mostly from the near corpus, whose tables and columns exist."""
    for _ in range(few(rng)):
        if not (tokens := TOKEN.findall(statement)):
            break
        corpus = near if rng.random() < 0.75 else far
        operands = [at for at in rng.sample(range(len(tokens)), min(len(tokens), 8))
                    if class_of(tokens, at) in ("name", "function", "number", "string")]
        if rng.random() < 0.1:
            statement = rng.choice(AROUND_QUERY).replace("@", statement)
        elif operands and rng.random() < 0.65:
            statement = with_other_operand(rng, tokens, operands[0], corpus)
        else:
            statement = with_other_syntax(rng, tokens, rng.randrange(len(tokens)), corpus)
    return statement


def spliced(tokens, begin, end, text):
    return f"{''.join(tokens[:begin])} {text.strip()}{''.join(tokens[end:])}"


def with_other_operand(rng, tokens, at, corpus):
    kind = class_of(tokens, at)
    end = end_of_unit(tokens, at)
    match rng.randrange(7):
        case 0:
            return spliced(tokens, at, end, rng.choice(OPERANDS))
        case 1:
            return spliced(tokens, at, end, rng.choice(AROUND_OPERAND).replace("@", "".join(tokens[at:end])))
        case 2:
            other, start = corpus.place(rng, corpus.token(rng, rng.choice(["function", "name", "string"])))
            return spliced(tokens, at, end, "".join(other[start:end_of_unit(other, start)]))
        case 3 | 4 if kind == "number":
            return spliced(tokens, at, end, re.sub(r"[\d.]+", rng.choice(NUMBERS), tokens[at], count=1))
        case 3 | 4 if kind == "string":
            text = mutate_text(rng, tokens[at].strip()[1:-1], [corpus.token(rng, "string")[1:-1]])
            return spliced(tokens, at, end, "'" + text.replace("'", "''") + "'")
    return spliced(tokens, at, at + 1, corpus.token(rng, kind))


def with_other_syntax(rng, tokens, at, corpus):
    other, start = corpus.place(rng, tokens[at].strip())
    match rng.randrange(9):
        case 0:
            return spliced(tokens, at, at + few(rng), "")
        case 1:
            return spliced(tokens, at, at, "".join(tokens[at:at + few(rng)]))
        case 2:
            return spliced(tokens, at, at + rng.randrange(2), corpus.token(rng, class_of(tokens, at)))
        case 3:
            return spliced(tokens, at, len(tokens), "".join(other[start:]))
        case 4:
            return spliced(tokens, at, end_of_unit(tokens, at),
                           "".join(other[start:end_of_unit(other, start)]))
        case 5 | 6:
            # A phrase in two halves, so that one construct crosses another.
            other, start = corpus.place(rng, corpus.token(rng, "keyword"))
            middle, later = start + rng.randint(1, 3), at + rng.randrange(8)
            parts = other[start:middle], tokens[at:later], other[middle:middle + rng.randint(1, 3)]
            return spliced(tokens, at, later, " ".join(map("".join, parts)))
    # All up to a later token that both have.
    later = {token.strip(): end for end, token in reversed(list(enumerate(other))) if end > start}
    shared = [(end, later[token.strip()]) for end, token in enumerate(tokens)
              if end > at and token.strip() in later]
    end, other_end = rng.choice(shared[:4] or [(len(tokens), len(other))])
    return spliced(tokens, at, end, "".join(other[start:other_end]) + " ")
