"""The manual is complete, and its links lead somewhere."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
DOCS = sorted(ROOT.glob("docs/**/*.md"))


def text_of(page):
    return page.read_text(encoding="utf-8")


def links_of(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text_of(page)):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_setting_is_listed_with_its_default(connection):
    cursor = connection.cursor()
    cursor.execute(r"SELECT name, current_setting(name) FROM pg_settings WHERE name LIKE 'feature\_ext.%'")
    page = text_of(ROOT / "docs/reference/settings.md")
    listed = re.findall(r"^\| `(feature_ext\.\w+)` \| `(\w+)` \|", page, re.MULTILINE)
    defaults = dict(cursor.fetchall())
    # Its default depends on the machine.
    assert "| `feature_ext.max_processes` |" in page and defaults.pop("feature_ext.max_processes")
    assert dict(listed) == defaults


def test_readme_leads_to_every_page():
    assert set(DOCS) <= {target for target, _ in links_of(ROOT / "README.md")}


def test_links_to_sections():
    broken = [(page.name, target.name, anchor) for page in [*ROOT.glob("*.md"), *DOCS]
              for target, anchor in links_of(page) if anchor and anchor not in anchors_of(target)]
    assert broken == []
