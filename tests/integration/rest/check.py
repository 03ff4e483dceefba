"""Runs the cases of cases.py against a REST server on this machine. cases.txt holds what Apache HBase 2.6.1 answered.

Compared: the status, the media type, a few headers, and the parsed body of every reply that is not an error.
To record a new case, start the reference HBase (tests/harness/hbase/launcher.py up), and in tests/ run:

    python -m integration.rest.check --record-from 19003 NAME...
"""

import argparse
import contextlib
import itertools
from pathlib import Path

from conformance.check import load_cases, load_recording, update_recording
from integration.rest.recorder import Recorder

SUITE = Path(__file__).with_name("cases.py")
CASES = load_cases(SUITE)
RECORDING = load_recording(SUITE)


def run_case(name, port):
    """The case's requests, each with its reply."""
    with contextlib.closing(Recorder(port)) as recorder:
        CASES[name](recorder)
    return recorder.lines


def first_difference(name, port):
    """Runs the case, and tells where it first departs from its recording; None if it does not."""
    pairs = itertools.zip_longest(RECORDING[name], run_case(name, port), fillvalue=("(none)", ""))
    for (call, reply), (our_call, our_reply) in pairs:
        # HBase answers some of a client's mistakes with 500 or 503. Ours must blame the client.
        blames_server = reply in ("500", "503") and not call.startswith("DELETE /namespaces/")
        agrees = our_reply.startswith("4") if blames_server else our_reply == reply
        if our_call != call or not agrees:
            return f"  HBase:       {call} -> {reply}\n  this server: {our_call} -> {our_reply}"
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--record-from", type=int, required=True, metavar="PORT", help="the port of HBase's gateway")
    parser.add_argument("names", nargs="+", choices=CASES, metavar="NAME")
    options = parser.parse_args()
    update_recording(SUITE, {name: run_case(name, options.record_from) for name in options.names})
