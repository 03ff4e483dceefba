from pathlib import Path

import pytest

from lint.layers import cycle, namesakes, objection

pytestmark = pytest.mark.unsanitized


@pytest.mark.parametrize(
    ("source", "header", "expected"),
    [
        ("store/leveldb/rg-env.cc", "leveldb/env.h", None),
        ("store/rg-store.c", "leveldb/c.h", "only store/leveldb/ may include LevelDB"),
        ("server/net/rg-call.c", "store/rg-store.h", None),
        ("server/net/rg-call.c", "clients/c/rg-remote-store.h", "server/ may not include clients/"),
        ("thrift/rg-reader.c", "../store/rg-cell.h", "thrift/ may not include store/"),
        ("base/net/rg-connect.c", "store/rg-cell.h", "base/ may not include store/"),
        ("thrift/rg-reader.c", "base/rg-slice.h", None),
        ("store/rg-store.c", "thrift/c_glib/thrift.h", "store/ may not include thrift/"),
    ],
)
def test_objection(source, header, expected):
    assert objection(Path(source), header) == expected


def test_directories_may_not_include_each_other():
    includes = [(Path("a/x.c"), "a/x.h"), (Path("a/x.c"), "a/b/y.h"), (Path("a/b/y.c"), "c/z.h")]
    assert cycle(includes) is None
    assert set(cycle([*includes, (Path("c/z.c"), "a/x.h")])) == {"a", "a/b", "c"}


def test_two_files_may_not_share_a_name():
    assert namesakes([Path("a/x.c"), Path("a/x.h"), Path("b/x.c")]) == [[Path("a/x.c"), Path("b/x.c")]]
