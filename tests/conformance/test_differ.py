"""The differential tester itself, with a second rowgate in place of HBase."""

from collections import Counter

import pytest

from conformance.differ.generator import Generator
from conformance.differ.rounds import Round
from conformance.differ.servers import Rowgate

SEED, STEPS = 11, 600


class Forgetful(Rowgate):
    def write(self, step, args):
        return None if step.method == "put" else super().write(step, args)


def differences(start_server, other, n_steps):
    endpoints = [Rowgate(start_server().port), other(start_server().port)]
    played = Round(endpoints, SEED, trials=20)
    played.play(n_steps)
    for endpoint in endpoints:
        endpoint.close()
    return played.n_equal, played.unlisted


def test_two_rowgates_agree(start_server):
    steps = list(Generator(SEED).steps(STEPS))
    assert {"flush", "split", "compact"} <= {step.method for step in steps}
    assert differences(start_server, Rowgate, STEPS) == (STEPS, Counter())


@pytest.mark.unsanitized
def test_lost_writes_are_reported(start_server, capsys):
    _, kinds = differences(start_server, Forgetful, 200)
    assert kinds
    assert "thrift2.put" in capsys.readouterr().out


def test_a_marker_counts_as_a_version_in_a_raw_scan_only_under_a_filter(thrift2, table):
    column = {"family": "f", "qualifier": "q"}
    thrift2.put(table, {"row": "r", "columnValues": [column | {"value": "v", "timestamp": 1}]})
    thrift2.deleteSingle(table, {"row": "r", "columns": [column | {"timestamp": 2}], "deleteType": "DELETE_COLUMN"})

    def timestamps(**scan):
        (row,) = thrift2.getScannerResults(table, {"attributes": {"_raw_": b"\xff"}} | scan, 10)
        return [cell["timestamp"] for cell in row["columnValues"]]

    assert timestamps() == [2, 1]
    assert timestamps(filterString="PrefixFilter('r')") == [2]
