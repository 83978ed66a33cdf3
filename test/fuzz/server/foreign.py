"""What other systems' functions parse: date patterns, times, zones, regular expressions and casts."""

from mutate_text import literal, select_not_null, text_from, words_in
from session import Case

PATTERNS = {"yyyy-MM-dd HH:mm:ss.SSSSSS": "2024-02-29 23:59:59.123456", "yyMMddHmm": "240229905",
            "d MMMM y 'at' h a XXX": "1 March 2024 at 9 PM +05:30",
            "yyyyyy DDD kk''K Z": "290000 366 24'0 -1800", "dd/LLL/yyyy'T'HHX": "31/Dec/0000T00+18",
            "EEEE, QQQ z": "Monday, Q1 UTC"}
TIMES = ["2024-03-10 02:30:00", "2024-11-03T01:30:00.123456789Z", " 1969-7-20 20:17:40 America/New_York ",
         "0000", "290000-12-31 23:59:59 -18:00", "2024-02-29T1:2:3 GMT+8"]
INSTANTS = ["2024-03-10 02:30", "4714-11-24 BC", "294276-12-31 23:59:59.999999", "0001-12-31 BC", "infinity"]
ZONES = ["Asia/Seoul", "Etc/GMT+12", "+09:00", "UTC-3", "PST", "EST5EDT", "Z", "A/B3C,M3.2.0/2,J365/25"]
EXPRESSIONS = [r"(\d+)-(\w*)", r"(?i)^a|(b)?$", r"[[:alpha:]é]{2,5}?", r"\bx*\C", r"(?P<n>\pL)\Q.\E", ""]
SUBJECTS = ["100-200, é€-b", "", "baac\n😀"]
REPLACEMENTS = ["$1$20", r"\1\\\$", "${n}x", ""]
CASTS = {"int": " 12 ", "numeric(4, 1)": "1.5e2", "date": "2024-01-31", "interval": "P1Y2DT3S",
         "float4": "1e38", "jsonb": '{"a": [1, null]}', "timestamptz": "2024-01-31 10:00+02",
         "boolean": "true"}


def cases(rng, query):
    words = words_in("src/functions/foreign/*.cpp") + [letter * width for letter in "yQMLdDEaHkhKmsSXZz"
                                                       for width in range(1, 5)]

    def text(seeds, share=1.0):
        return literal(text_from(rng, list(seeds), words, share))

    while True:
        instant = f"timestamp '{rng.choice(INSTANTS)}'"
        pattern, example = rng.choice(list(PATTERNS.items()))
        changed = text(PATTERNS)
        expression = f"{text(SUBJECTS, 0.5)}, {text(EXPRESSIONS)}"
        cast, value = rng.choice(list(CASTS.items()))
        for kind, call in [
                ("patterns", f"read_time(write_time({instant}, {changed}), {changed})"),
                ("patterns", f"read_time({text([example])}, {text([pattern], 0.3)})"),
                ("times", f"{rng.choice(['utc', 'utc_date'])}({text(TIMES)}::text)"),
                ("zones", f"{rng.choice(['utc_to_local', 'local_to_utc'])}({instant}, {text(ZONES)})"),
                ("expressions",
                 f"regexp_extract{rng.choice(['', '_all'])}({expression}, {rng.randint(0, 2)})"),
                ("expressions", f"replace_matches({expression}, {text(REPLACEMENTS)}, {rng.random() < 0.5})"),
                ("casts", f"cast_or_null({text([value])}::text, NULL::{cast})")]:
            yield Case(kind, [select_not_null(call)])
