"""The manual is complete, and its links lead somewhere."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOCS = sorted(ROOT.glob("docs/**/*.md"))
# Git does not list these, because a source archive has no repository.
SOURCE_FOLDERS = [path for path in ROOT.iterdir() if path.is_dir() and path.name not in ("build", ".git")]
ALL_PAGES = sorted([*ROOT.glob("*.md"), *(page for path in SOURCE_FOLDERS for page in path.rglob("*.md"))])
FENCED_CODE = re.compile(r"^ *```.*?^ *```$", re.MULTILINE | re.DOTALL)


def prose_of(page):
    return FENCED_CODE.sub("", page.read_text(encoding="utf-8"))


def links_of(page):
    """Yields the file and the anchor of each relative link. A link with a colon is a URL."""
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links_of(page):
    return [(target, anchor) for target, anchor in links_of(page)
            if not target.exists() or (anchor and not (target.is_file() and anchor in anchors_of(target)))]


def test_every_setting_is_listed_with_its_default(connection):
    cursor = connection.cursor()
    cursor.execute(r"SELECT name, current_setting(name) FROM pg_settings WHERE name LIKE 'feature\_ext.%'")
    page = prose_of(ROOT / "docs/reference/settings.md")
    listed = re.findall(r"^\| `(feature_ext\.\w+)` \| `(\w+)` \|", page, re.MULTILINE)
    defaults = dict(cursor.fetchall())
    # Its default depends on the machine.
    assert "| `feature_ext.max_processes` |" in page and defaults.pop("feature_ext.max_processes")
    assert dict(listed) == defaults


def test_readme_leads_to_every_page():
    assert set(DOCS) <= {target for target, _ in links_of(ROOT / "README.md")}


def test_links_lead_to_files_and_headings():
    assert {"docs", "examples", "src"} <= {page.relative_to(ROOT).parts[0] for page in ALL_PAGES}
    assert [(page, link) for page in ALL_PAGES for link in broken_links_of(page)] == []


def test_a_broken_link_is_caught(tmp_path):
    folder = tmp_path.resolve()
    page, other = folder / "page.md", folder / "other.md"
    other.write_text("## The `view`, again\n\n```sh\n# comment\n```\n", encoding="utf-8")
    page.write_text("# Top\n[a](#top) [`b`](other.md#the-view-again) [c](.) [d](https://example.com/#x)\n"
                    "`f[1](x)` [e](gone.md) [f](#gone) [g](other.md#comment)\n", encoding="utf-8")
    assert broken_links_of(page) == [(folder / "gone.md", ""), (page, "gone"), (other, "comment")]
