"""Statements of the dialect. It replays the tests and the manual, and tries mutants before each statement."""

import re

from mutate_sql import Corpus, mutate_sql, split_script
from mutate_text import ROOT
from session import Case

# These would break the batch, or leave something running beside it. PostgreSQL's own nextval raises an
# internal error for a bad OID.
UNFIT = re.compile(r"^(BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|END)\b|\b(COPY|ROLE)\b|client_encoding|"
                   r"statement_timeout|submit_query|schedule|wait_for|pg_sleep|pg_terminate|"
                   r"(next|curr|set)val", re.IGNORECASE)
QUERY = re.compile(r"SELECT|WITH|INSERT|UPDATE|DELETE|MERGE")
DIALECTS = ["on", "adobe", "bigquery", "openmldb"]
CLEAN_UP = ["RESET ALL", "SET LOCAL statement_timeout = 0", "CLOSE ALL", "DEALLOCATE ALL", "DISCARD TEMP",
            "DROP OWNED BY CURRENT_USER CASCADE"]


def scripts():
    texts = [path.read_text(encoding="utf-8") for path in sorted(ROOT.glob("test/sql/dialect_*.sql"))]
    for page in sorted({*ROOT.glob("docs/**/*.md")} - {ROOT / "docs/guides/citus.md"}):
        texts.append(";".join(re.findall(r"(?s)```sql\n(.*?)```", page.read_text(encoding="utf-8"))))
    return [[statement for statement in split_script(text) if not UNFIT.search(statement)]
            for text in texts if text]


def cases(rng, query):
    all_scripts = scripts()
    far = Corpus(statement for script in all_scripts for statement in script)
    while True:
        script = rng.choice(all_scripts)
        near = Corpus(script)
        for statement in script:
            for _ in range(0 if re.match(r"(RE)?SET |ANALYZE|INSERT.*VALUES", statement) else 12):
                setup = [f"SET LOCAL feature_ext.dialect = {rng.choice(DIALECTS)}"] * (rng.random() < 0.4)
                function = "translate" if QUERY.match(statement) and rng.random() < 0.4 else "query"
                mutant = mutate_sql(rng, statement, near, far)
                yield Case(function, [*setup, f"SELECT * FROM feature_ext.{function}($fuzz${mutant}$fuzz$)"])
            yield Case("unchanged", [statement], kept=True)
        yield Case("unchanged", CLEAN_UP, kept=True)
