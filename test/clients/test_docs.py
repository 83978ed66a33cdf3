"""Runs the examples of README.md and docs/.

A page's sql blocks run in order, in one psql session. A text block right after one is what psql must print
for it, errors included. Anywhere else, an error fails the page.
"""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CITUS_PAGE = ROOT / "docs/guides/citus.md"  # run by make test-citus
PAGES = sorted({*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")} - {CITUS_PAGE})
EXAMPLE = re.compile(r"^( *)```sql\n(.*?)^\1```$(?:\s*^\1```text\n(.*?)^\1```$)?", re.MULTILINE | re.DOTALL)
SEPARATOR = "-- end of example --"


def tidy(output, indent=""):
    lines = (line.removeprefix(indent).rstrip() for line in output.splitlines())
    return "\n".join(line for line in lines if not re.fullmatch(r"\(\d+ rows?\)", line)).strip("\n")


def check_examples(page, database):
    examples = list(EXAMPLE.finditer(page))
    assert len(examples) == page.count("```sql"), "an sql block is malformed"
    # The semicolon sends a last statement that lacks its own.
    script = "".join(f"{example[2]};\n\\echo '{SEPARATOR}'\n" for example in examples)
    session = subprocess.run(["psql", "--no-psqlrc", "--quiet", database], input=script, encoding="utf-8",
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT, cwd=ROOT)
    *outputs, rest = session.stdout.split(SEPARATOR + "\n")
    assert (session.returncode, len(outputs)) == (0, len(examples)), rest
    for example, output in zip(examples, outputs):
        indent, sql, expected = example.groups()
        if expected is None:
            assert not re.search(r"^(ERROR:|invalid command)", output, re.MULTILINE), f"{sql}\n{output}"
        else:
            assert tidy(output) == tidy(expected, indent), f"{sql}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=[page.name for page in PAGES])
def test_page(page, database):
    check_examples(page.read_text(encoding="utf-8"), database)


def test_blocks_share_a_session(database):
    check_examples("```sql\nSET work_mem = '5MB';\n```\nThen:\n```sql\nSHOW work_mem\n```\n\n"
                   "```text\n work_mem\n----------\n 5MB\n```\n", database)


@pytest.mark.parametrize("page", ["```sql\nSELECT 1 AS a;\n```\n```text\n a\n---\n 2\n```\n",
                                  "```sql\nSELECT 1 / 0;\n```\n",
                                  "```sql\nSELECT 'unclosed;\n```\n",
                                  "```sql\nSELECT 1;\n"],
                         ids=["output", "error", "quote", "fence"])
def test_a_wrong_example_is_caught(page, database):
    with pytest.raises(AssertionError):
        check_examples(page, database)
