"""Runs a small job on each of HBase's clients: on a table that is left alone, and then on one that keeps splitting.

Usage: ./dev test-ecosystem [NAME...]

NAME is a program, such as hive-3, or all releases of one, such as hive. Logs stay in build/ecosystem/runs/.
"""

import shutil
import subprocess
import sys
import time

from ecosystem.programs import BUILD, PROGRAMS, step
from ecosystem.splitter import Splitter
from harness.server import Server

STILL, SPLITTING = "still", "splitting"
MIN_SPLITS = 3
TIMEOUT_S = 900


def run_job(program, folder):
    """Returns the number of splits that the job went through."""
    with Server(folder / "server") as server, (folder / "job.log").open("w") as log:
        command = program.build(folder, server, log)
        for table in (STILL, SPLITTING):
            for suffix, families in program.tables.items():
                server.client(1).createTable(table + suffix, [{"name": family} for family in families])
        with Splitter(server, SPLITTING) as splitter:
            step([*command, server.address, STILL, SPLITTING], log, cwd=folder, timeout=TIMEOUT_S)
    assert f"passed on {SPLITTING}" in (folder / "job.log").read_text(errors="replace"), "the job ended early"
    assert splitter.splits >= MIN_SPLITS, f"the table split only {splitter.splits} times"
    return splitter.splits


def passes(name):
    folder = BUILD / "runs" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    started = time.monotonic()
    try:
        splits = run_job(PROGRAMS[name], folder)
    except subprocess.CalledProcessError as error:
        cause = f"{error.cmd[0]} ended with status {error.returncode}"
    except subprocess.TimeoutExpired:
        cause = f"still running after {TIMEOUT_S} s"
    except (AssertionError, OSError) as error:
        cause = error
    else:
        print(f"{name}: passed in {time.monotonic() - started:.0f} s, with {splits} splits", flush=True)
        return True
    print(f"{name}: FAILED: {cause}; see {folder}/job.log and server.log", flush=True)
    return False


def matching(word):
    names = [name for name in PROGRAMS if word in (name, name.partition("-")[0])]
    return names or sys.exit(f"There is no program '{word}'. There are: {', '.join(PROGRAMS)}")


def main(words):
    names = [name for word in words for name in matching(word)] or PROGRAMS
    outcomes = [passes(name) for name in names]
    print(f"{outcomes.count(True)} passed, {outcomes.count(False)} failed")
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
