"""Every link in every Markdown file leads somewhere. Links to other sites are checked only for their form."""

import os
import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from harness.server import ROOT

pytestmark = pytest.mark.unsanitized

FENCED = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
CODE_SPAN = re.compile(r"`[^`]*`")
LINK = re.compile(r"\]\(([^)]*)\)|<(\w+://[^>]*)>|^\[[^\]]+\]: *(\S+)", re.MULTILINE)
NOT_SOURCE = re.compile(r"\..*|build.*|target|node_modules")


def pages(root):
    for directory, subdirectories, names in os.walk(root):
        subdirectories[:] = [name for name in subdirectories if not NOT_SOURCE.fullmatch(name)]
        yield from (Path(directory, name) for name in names if name.endswith(".md"))


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    return ["".join(forms) for forms in LINK.findall(CODE_SPAN.sub("", prose(page)))]


def anchors(page):
    """As GitHub makes them from headings. It numbers a repeated one."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{anchor}-{n}" if n else anchor for anchor, count in counts.items() for n in range(count)}


def leads_somewhere(page, link):
    url = urlsplit(link)
    if not link or " " in link:
        return False
    if url.scheme:
        return url.scheme in ("http", "https") and bool(url.hostname)
    target = page.parent / unquote(url.path) if url.path else page
    if url.path.startswith("/") or not target.exists():
        return False
    return not url.fragment or (target.suffix == ".md" and url.fragment in anchors(target))


def broken_links(root):
    found = [(page, link) for page in sorted(pages(root)) for link in links(page)]
    return [f"{page.relative_to(root)}: {link}" for page, link in found if not leads_somewhere(page, link)]


def test_no_link_is_broken():
    assert sum(len(links(page)) for page in pages(ROOT)) > 200
    assert broken_links(ROOT) == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert {page.name for page in pages(index.parent)} - set(links(index)) == {index.name}


def test_each_kind_of_broken_link_is_found(tmp_path):
    good = ["#under---cluster", "a.md#under---cluster-1", "https://example.org/a"]
    bad = ["b.md", "#comment", "a.md#under-cluster", "htps://example.org", "http:/example.org", "/etc", ""]
    text = "# Under `--cluster`\n\n```sh\n# comment\n[x](code.md)\n```\n\n## Under `--cluster`\n\n`[x](span.md)`\n"
    (tmp_path / "a.md").write_text(text + "".join(f"[`x`]({link})\n" for link in good + bad))
    assert broken_links(tmp_path) == [f"a.md: {link}" for link in bad]
