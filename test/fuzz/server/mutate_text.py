"""Mutates short texts by character and by word, and quotes them for SQL."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
NUMBERS = ["0", "1", "2", "-1", "7", "24", "60", "255", "1000", "32768", "65536", "2147483647", "2147483648",
           "-2147483648", "4294967296", "106751991167", "9223372036854775", "9223372036854775807",
           "9223372036854775808", "-9223372036854775808", "0.5", "1e-320", "1e30", "1e308", "1e4000",
           "9" * 40]
CHARACTERS = " \t\r\n\\'\"`%$*?|^.,:;=+-_/(){}[]<>0a\x01\x7fé\xa0µß€İ\ufeff😀"
WORD = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)


def literal(text):
    """Means the same whether or not backslashes escape."""
    return "E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def select_not_null(call):
    """Fails on NULL, so that an input which gives it does not count as accepted."""
    return f"SELECT 1 / ({call} IS NOT NULL)::int"


def words_in(*patterns):
    """The short string constants of source files, which are the words that they look for."""
    sources = (path.read_text(encoding="utf-8") for pattern in patterns for path in ROOT.glob(pattern))
    return sorted({word for source in sources for word in re.findall(r'"([\w-]{1,30})"', source)})


def few(rng):
    """Mostly one, so that an input is seldom refused before its mutation is reached."""
    return rng.choice([1, 1, 1, 1, 2, 2, 3, 6])


def mutate_text(rng, text, seeds, words=()):
    for _ in range(few(rng)):
        parts = (WORD.findall(text) if rng.random() < 0.8 else list(text)) or [""]
        begin = rng.randrange(len(parts))
        end = begin + few(rng)
        other = WORD.findall(rng.choice(seeds)) or [""]
        start = rng.randrange(len(other))
        match rng.randrange(10):
            case 0:
                del parts[begin:end]
            case 1:
                parts[begin:end] *= rng.choice([2, 2, 3, 10, 300])
            case 2:
                parts.insert(begin + rng.randrange(2), rng.choice(CHARACTERS))
            case 3:
                parts[begin:begin] = other[start:start + few(rng)]
            case 4:
                parts[begin:] = rng.choice([other[start:], other, [*parts[begin:], *other], []])
            case 5:
                parts[begin] = parts[begin].swapcase()
            case 6 | 7:
                digits = [at for at, part in enumerate(parts) if part.isdigit()] or [begin]
                parts[rng.choice(digits)] = rng.choice([rng.choice(NUMBERS), f"{rng.randrange(64):02}"])
            case _:
                letters = [at for at, part in enumerate(parts) if part.isidentifier()] or [begin]
                parts[rng.choice(letters)] = rng.choice([rng.choice(words or other), other[start]])
        text = "".join(parts)[:20_000]
    return text


def mutate_numbers(rng, text):
    return re.sub(r"\d+", lambda number: rng.choice([number[0], rng.choice(NUMBERS)]), text)


def text_from(rng, seeds, words=(), share=1.0):
    """A seed, which is mutated in that share of the calls."""
    seed = rng.choice(seeds)
    return mutate_text(rng, seed, seeds, words) if rng.random() < share else seed
