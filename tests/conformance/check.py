"""Check a server on this machine against answers recorded from Apache HBase 2.6.1.

A suite is a file of cases: every function in it named `case_*`. Its recording is the .txt file beside it.
To record a new case, start the reference HBase (tests/harness/hbase/launcher.py up), and in tests/ run:

    python -m conformance.check --thrift1 19001 --thrift2 19002 --record -k NAME conformance/suites/SUITE.py
"""

import argparse
import importlib.util
import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from conformance.transcript import Transcript, agrees
from harness.thrift_client import Client

SUITES = sorted((Path(__file__).parent / "suites").glob("*.py"))


def load_cases(suite):
    spec = importlib.util.spec_from_file_location(suite.stem, suite)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return {name.removeprefix("case_"): case for name, case in vars(module).items() if name.startswith("case_")}


def load_recording(suite):
    path = suite.with_suffix(".txt")
    recording = {}
    for block in path.read_text().split("\n\n") if path.exists() else []:
        title, *lines = block.splitlines()
        replies = [line.removeprefix("  -> ") for line in lines[1::2]]
        recording[title.removeprefix("== ")] = list(zip(lines[::2], replies, strict=True))
    return recording


def update_recording(suite, transcripts):
    recording = load_recording(suite) | transcripts
    blocks = [
        f"== {name}" + "".join(f"\n{call}\n  -> {reply}" for call, reply in recording[name])
        for name in load_cases(suite)
        if name in recording
    ]
    suite.with_suffix(".txt").write_text("\n\n".join(blocks) + "\n")


def run_case(case, connect, strict):
    transcript = Transcript(connect)
    try:
        try:
            case(transcript)
        finally:
            transcript.close()
    except Exception as error:
        if strict:
            raise
        transcript.lines.append(("(the case stopped)", f"{type(error).__name__}: {error}"[:300]))
    return transcript.lines


def run_suite(suite, connect, jobs, containing="", strict=False):
    """Each chosen case's calls and replies, by its name. `connect(api)` gives a Client."""
    cases = {name: case for name, case in load_cases(suite).items() if containing in name}
    with ThreadPoolExecutor(jobs) as pool:
        return dict(zip(cases, pool.map(lambda case: run_case(case, connect, strict), cases.values()), strict=True))


def first_difference(expected, actual):
    if not expected:
        return "  nothing is recorded for it"
    for (call, reply), (our_call, our_reply) in itertools.zip_longest(expected, actual, fillvalue=("(none)", "")):
        if call != our_call:
            return f"  HBase's next call: {call}\n  this server's:     {our_call} -> {our_reply}"
        if not agrees(reply, our_reply):
            return f"  {call}\n  HBase:       {reply}\n  this server: {our_reply}"
    return None


def failures(suite, transcripts):
    """A report for each transcript that differs from its recording."""
    recording = load_recording(suite)
    differences = {name: first_difference(recording.get(name), lines) for name, lines in transcripts.items()}
    return [f"FAILED {suite.stem} {name}\n{text}" for name, text in differences.items() if text]


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("suites", nargs="*", type=Path, default=SUITES, help="default: all of suites/")
    parser.add_argument("--thrift1", type=int, default=9090, metavar="PORT")
    parser.add_argument("--thrift2", type=int, metavar="PORT", help="default: the Thrift 1 port")
    parser.add_argument("--transport", choices=["buffered", "framed", "http"], default="buffered")
    parser.add_argument("--protocol", choices=["binary", "compact"], default="binary")
    parser.add_argument("-k", default="", metavar="TEXT", help="only cases whose name contains TEXT")
    parser.add_argument("--jobs", type=int, default=6)
    parser.add_argument("--record", action="store_true", help="write the recordings; the server must be HBase")
    return parser.parse_args()


def main():
    options = parse_options()
    ports = {1: options.thrift1, 2: options.thrift2 or options.thrift1}

    def connect(api):
        return Client(api, ports[api], options.transport, options.protocol)

    total = failed = 0
    for suite in options.suites:
        transcripts = run_suite(suite, connect, options.jobs, options.k, strict=options.record)
        if options.record:
            update_recording(suite, transcripts)
        total += len(transcripts)
        for report in failures(suite, transcripts):
            print(report)
            failed += 1
    print(f"{total - failed} passed, {failed} failed")
    return 1 if failed or not total else 0


if __name__ == "__main__":
    sys.exit(main())
