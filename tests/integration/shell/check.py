#!/usr/bin/env python3
"""Check a shell against output recorded from HBase's own (shell 2.4.17, server 2.6.1).

Each NAME.hbase goes to the shell's standard input, with TZ=UTC; a first line `# options: -n` adds arguments.
Standard output and the exit status must agree with NAME.txt once both are normalised. A script drops what it
creates, so after an interrupted run the next one may fail while it clears the leftovers.
"""

import argparse
import difflib
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

SCRIPTS = Path(__file__).parent / "scripts"
ANY_ERROR = "ERROR: (any wording)"
# Left out of recordings too: the banner, stack frames, and a warning that depends on timing.
CLUTTER = re.compile(r"(?m)\AHBase Shell\n(?:.*\n)*?Took .*\n|^\s+at [\w.$]+\(.*\n|^Can not find all details .*\n")
# From "ERROR:" to the usage hint, only the first line counts.
ERROR_DETAIL = re.compile(r"(?m)^(ERROR: .*\n)(?:(?!ERROR: ).*\n)*?For usage try .*")
RUBY_ERROR = re.compile(r"(?m)^Traceback \(most recent call last\):\n.*(?:\nDid you mean\?.*(?:\n {8}.*)*)?")
# Errors that scripts search for. Any other may be worded freely, as long as it starts with "ERROR:".
FIXED_ERROR = re.compile(r"ERROR: (Unknown (table|namespace|snapshot) |Table (already exists|\S+ (is|does|should)))")
IGNORED_LINE = re.compile(r"$|hbase:\d+:\d+\S|=> |Quota is disabled|[-| ]+$")
REWRITES = [
    (r"Took [\d.]+ seconds", ""),
    (r"\s+", " "),
    (r"20(2[5-9]|[3-9]\d)-\d\d-\d\d[T ][\d:.]+( \+0000)?", "CLOCK"),
    (r",\d{13}\.[0-9a-f]{32}\.", ",ID.HASH."),
    (r"\S+:\d+ \{ENCODED => [0-9a-f]{32}", "HOST:PORT {ENCODED => HASH"),
    (r"^(\d+/\d+|All) regions updated\.", ""),
    # Attributes of HBase's own files, and spellings that differ between 2.4 and 2.6.
    (r"'hbase\.store\.file-tracker\.impl' => 'DEFAULT'(, )?|'?INDEX_BLOCK_ENCODING'? => 'NONE'(, )?", ""),
    (r"(, )?METADATA => \{\}", ""),
    (r", \{TABLE_ATTRIBUTES => \{\}\}", ""),
    (r"(?<=\d) B \(\w+B\)", ""),
]


def run(command, script):
    text = script.read_bytes()
    options = re.match(rb"# options: (.*)", text)
    arguments = [*shlex.split(command), *(options[1].decode().split() if options else [])]
    environment = {**os.environ, "TZ": "UTC", "LC_ALL": "C.UTF-8"}
    try:
        done = subprocess.run(arguments, input=text, capture_output=True, env=environment, timeout=600, check=False)
    except subprocess.TimeoutExpired:
        return "(timed out)\n", ""
    output = CLUTTER.sub("", done.stdout.decode(errors="replace"))
    lines = [*(line.rstrip() for line in output.splitlines()), f"(exit status {done.returncode})"]
    return "\n".join(lines) + "\n", done.stderr.decode(errors="replace")


def normalise(output, script):
    # Some continuation lines are echoed without a prompt.
    echoes = {" ".join(line.split()) for line in script.read_text(encoding="utf-8").splitlines()}
    lines = []
    for line in ERROR_DETAIL.sub(r"\1", RUBY_ERROR.sub(ANY_ERROR, output)).splitlines():
        for pattern, replacement in REWRITES:
            line = re.sub(pattern, replacement, line).strip()
        if line.startswith("ERROR:") and lines and lines[-1] in ("ROW COLUMN+CELL", "COLUMN CELL"):
            lines.pop()  # a command that fails need not print its heading
        if not IGNORED_LINE.match(line) and line not in echoes:
            lines.append(line)
    return lines


def differences(recorded, output, script):
    expected, actual = normalise(recorded, script), normalise(output, script)
    expected = [ANY_ERROR if line.startswith("ERROR:") and not FIXED_ERROR.match(line) else line for line in expected]
    for index, (wanted, line) in enumerate(zip(expected, actual, strict=False)):
        if wanted == ANY_ERROR and line.startswith("ERROR:"):
            actual[index] = ANY_ERROR
    return list(difflib.unified_diff(expected, actual, "HBase", "this shell", n=2, lineterm=""))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SCRIPTS, help="default: scripts/")
    parser.add_argument("--shell", required=True, metavar="COMMAND", help='for example "rowgate shell"')
    parser.add_argument("-k", default="", metavar="TEXT", help="only scripts whose name contains TEXT")
    parser.add_argument("--record", action="store_true", help="write the recordings; the shell must be HBase's")
    return parser.parse_args()


def main():
    options = parse_options()
    passed = failed = 0
    for script in sorted(path for path in options.folder.glob("*.hbase") if options.k in path.stem):
        output, errors = run(options.shell, script)
        recording = script.with_suffix(".txt")
        if options.record:
            recording.write_text(output, encoding="utf-8")
        found = differences(recording.read_text(encoding="utf-8") if recording.exists() else "", output, script)
        if found:
            print(f"FAILED {script.stem}", *found[:30], *errors.splitlines()[-5:], sep="\n  ", flush=True)
        failed += bool(found)
        passed += not found
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
