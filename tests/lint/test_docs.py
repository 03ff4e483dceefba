"""The manual names only source files that exist."""

import re

import pytest

from lint.layers import MAY_INCLUDE, ROOT

pytestmark = pytest.mark.unsanitized

SOURCE_PATH = re.compile(rf"`((?:{'|'.join([*MAY_INCLUDE, 'tests'])})/[\w./-]*)`")


def test_every_path_in_the_manual_exists():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    named = {(page.name, path) for page in pages for path in SOURCE_PATH.findall(page.read_text())}
    assert len(named) > 50
    assert [(page, path) for page, path in sorted(named) if not (ROOT / path).exists()] == []
