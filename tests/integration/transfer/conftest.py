import pytest

from harness.server import run
from integration.transfer import tables


@pytest.fixture
def load(server, table_name, tmp_path):
    """load(content, *flags) imports text or bytes from a file into the table `table_name`, with --create."""

    def load(content, *flags):
        path = tmp_path / "input"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return run("import", "--server", server.address, "--create", *flags, table_name, path)

    return load


@pytest.fixture
def loaded(load, thrift2, table_name):
    """The same, for an import that must succeed. It gives the table's rows."""

    def loaded(content, *flags):
        result = load(content, *flags)
        assert result.returncode == 0, result.stderr
        return tables.rows(thrift2, table_name)

    return loaded


@pytest.fixture
def export(server):
    """export(table, *flags) gives the bytes of an export that must succeed."""

    def export(table, *flags):
        result = run("export", "--server", server.address, *flags, table, text=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return export
