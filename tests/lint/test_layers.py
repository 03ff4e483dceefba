from pathlib import Path

import pytest

from lint.layers import objection

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize(
    ("source", "header", "expected"),
    [
        ("store/leveldb/rg-env.cc", "leveldb/env.h", None),
        ("store/rg-store.c", "leveldb/c.h", "only store/leveldb/ may include LevelDB"),
        ("server/net/rg-call.c", "store/rg-store.h", None),
        ("server/net/rg-call.c", "clients/c/rg-remote-store.h", "server/ may not include clients/"),
        ("thrift/rg-reader.c", "../store/rg-cell.h", "thrift/ may not include store/"),
        ("store/rg-store.c", "thrift/c_glib/thrift.h", "store/ may not include thrift/"),
    ],
)
def test_objection(source, header, expected):
    assert objection(Path(source), header) == expected
