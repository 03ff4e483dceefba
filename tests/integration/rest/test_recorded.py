"""Every answer recorded from HBase's REST gateway."""

import pytest

from integration.rest.check import CASES, first_difference


@pytest.mark.parametrize("name", CASES)
def test_case(server, name):
    if difference := first_difference(name, server.port):
        pytest.fail(difference, pytrace=False)
