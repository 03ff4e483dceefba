"""A client that obeys canRetry must not apply a change twice when the WAL's sync fails."""

import subprocess

import pytest

from harness.server import wait_until
from harness.thrift_client import RemoteError

pytestmark = pytest.mark.unsanitized

FAILING_SYNC = """
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fdatasync(int fd) {
  if (access(getenv("SYNCS_FAIL_IF"), F_OK) != 0)
    return syscall(SYS_fdatasync, fd);
  errno = EIO;
  return -1;
}
"""
COUNTER = {"row": "r", "columns": [{"family": "f", "qualifier": "n"}]}
PUT = {"row": "r", "columnValues": [{"family": "f", "qualifier": "q", "value": "v"}]}
CALLS = {
    "atomicIncrement": (1, False, lambda t: (t, "r", "f:n", 1)),
    "incrementRows": (1, False, lambda t: ([{"table": t, "row": "r", "column": "f:n", "ammount": 1}],)),
    "mutateRow": (1, True, lambda t: (t, "r", [{"column": "f:q", "value": "v"}])),
    "increment": (2, False, lambda t: (t, COUNTER)),
    "deleteMultiple": (2, False, lambda t: (t, [COUNTER | {"deleteType": 0}])),
    "checkAndPut": (2, False, lambda t: (t, "r", "f", "absent", None, PUT)),
    "put": (2, True, lambda t: (t, PUT)),
}


def test_only_idempotent_calls_may_be_retried(start_server, tmp_path):
    library, trigger = tmp_path / "failing_sync.so", tmp_path / "fail"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=FAILING_SYNC, text=True, check=True)
    server = start_server("--sync", "always", env={"LD_PRELOAD": str(library), "SYNCS_FAIL_IF": str(trigger)})
    clients = {api: server.client(api) for api in (1, 2)}
    for table in CALLS:
        clients[1].createTable(table, [{"name": "f"}])
        clients[1].mutateRow(table, "other", [{"column": "f:q", "value": "v"}])
    admin = server.client("Admin")
    for method, (api, can_retry, arguments) in CALLS.items():
        trigger.touch()
        with pytest.raises(RemoteError) as caught:
            getattr(clients[api], method)(*arguments(method))
        assert caught.value.fields["canRetry"] == can_retry, method
        assert ("outcome is unknown" in str(caught.value)) != can_retry, method
        trigger.unlink()
        wait_until(lambda: "fault" not in admin.getStatus())
