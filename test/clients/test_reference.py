"""docs/reference/signatures.md has the signatures of each public function, as the catalog gives them.

To add a function, give it a row that begins with its name. The test then writes the page with current
signatures to build/reference.md. Read that before you copy it to docs/.
"""

import re
from collections import defaultdict

import pytest

from conftest import connect
from test_docs import PAGES, ROOT

PAGE = ROOT / "docs/reference/signatures.md"
SIGNATURES = re.compile(r"^\| `([\w.]+)\(.*?` \|", re.MULTILINE)
FUNCTIONS = """
    SELECT proname, pronamespace = 'feature_ext'::regnamespace,
           pg_get_function_arguments(p.oid) COLLATE "C" AS arguments, pg_get_function_result(p.oid)
    FROM pg_proc AS p JOIN pg_depend ON (classid, objid, deptype) = ('pg_proc'::regclass, p.oid, 'e')
    WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'feature_ext')
    ORDER BY pronargs, arguments"""
# The docs show these only as what the dialect writes.
MARKERS = {"feature_ext.frame"}


@pytest.fixture(scope="module")
def signatures(module_database):
    found = defaultdict(list)
    with connect(module_database) as connection, connection.cursor() as cursor:
        cursor.execute(FUNCTIONS)
        for name, is_qualified, arguments, result in cursor:
            name = "feature_ext." * is_qualified + name
            arguments = re.sub(r"::[\w.\" ]+(\[\])?|\bIN ", "", arguments)
            text = f"`{name}({arguments}){f' → {result}' if result else ''}`"
            found[name].append(text.replace(" without time zone", "").replace(" with time zone", "tz"))
    return dict(found)


def test_signatures_are_current(signatures):
    page = PAGE.read_text(encoding="utf-8")
    current = SIGNATURES.sub(lambda row: f"| {'<br>'.join(signatures[row[1]])} |", page)
    (ROOT / "build/reference.md").write_text(current, encoding="utf-8")
    assert page == current


def test_no_public_function_is_missing(signatures):
    docs = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    shown = set(re.findall(r"feature_ext\.\w+(?=\()", docs))
    public = {name for name in signatures if "." not in name} | shown - MARKERS
    assert public - set(SIGNATURES.findall(PAGE.read_text(encoding="utf-8"))) == set()
