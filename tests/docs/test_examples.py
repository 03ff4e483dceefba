"""The README and the tutorial work as written. tests/packages runs the README's first block, which installs rowgate."""

import sys

import pytest

from docs.examples import examples_of, follow
from harness.server import ROWGATE

pytestmark = pytest.mark.unsanitized


def test_the_readme(tmp_path):
    installation, *examples = examples_of("README.md")
    assert "pip install" in installation.code
    assert len(examples) >= 3
    follow(examples, tmp_path, ROWGATE, sys.executable)


def test_the_tutorial(tmp_path):
    examples = examples_of("docs/tutorial.md")
    assert len(examples) >= 10
    follow(examples, tmp_path, ROWGATE, sys.executable)


def test_an_example_that_prints_something_else_fails(tmp_path):
    first = next(example for example in examples_of("docs/tutorial.md") if example.language == "python")
    with pytest.raises(AssertionError, match="printed"):
        follow([first._replace(shown="more\n")], tmp_path, ROWGATE, sys.executable)
