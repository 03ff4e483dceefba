"""Prints the man page, made from the program's own --help. Usage: man_page.py ROWGATE ETC-FOLDER"""

import itertools
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator

ENTRY = re.compile(r"  (\S.*?)  +(\S.*)")  # a flag or a name, and what it means

CLOSING = """\
.SH ENVIRONMENT
.TP
.BI ROWGATE_ SETTING
Stands for a flag of \\fBrowgate serve\\fR, in capitals and with underscores.
.TP
.B ROWGATE_PASSWORD
The password of a client's \\fB\\-\\-user\\fR.
.TP
.B ROWGATE_FOLLOW_PASSWORD
The password of a standby's \\fB\\-\\-follow\\-user\\fR.
.TP
.BR KRB5_CONFIG ", " KRB5CCNAME
The settings of Kerberos, and the ticket cache for a cluster without a keytab.
.TP
.B TMPDIR
Where \\fB\\-\\-temporary\\fR makes its directory.
.SH SIGNALS
SIGTERM and SIGINT make a server finish the calls in flight and exit.
SIGHUP makes it read its users and certificates again.
.SH FILES
.TP
.I {etc}/rowgate/rowgate.conf
The settings of the systemd service.
.TP
.I /var/lib/rowgate
Its data.
.SH EXIT STATUS
0 for success, 1 for a failure, and 2 for a bad flag or setting.
.SH SEE ALSO
The manual is in \\fIshare/doc/rowgate\\fR, and the Thrift IDL files in \\fIshare/rowgate/thrift\\fR,
under the prefix of the installation."""


def ask(rowgate: str, *words: str) -> str:
    return subprocess.check_output([rowgate, *words], env={"LC_ALL": "C.UTF-8"}, encoding="utf-8")


def escape(text: str) -> str:
    for plain, roff in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga"), ("…", "..."):
        text = text.replace(plain, roff)
    return r"\&" + text


def paragraph(lines: list[str]) -> Iterator[str]:
    """Prose is filled, entries become tagged paragraphs, and other indented lines stay as they are."""
    yield ".PP"
    for line in lines:
        if entry := ENTRY.fullmatch(line):
            yield f".TP\n\\fB{escape(entry[1])}\\fR\n{escape(entry[2])}"
        elif line.startswith(" "):
            yield f".br\n{escape(line)}\n.br"
        else:
            yield escape(line)


def command_section(rowgate: str, command: str) -> Iterator[str]:
    yield f".SS rowgate {command}"
    for has_text, group in itertools.groupby(ask(rowgate, command, "--help").splitlines(), bool):
        first, *rest = group
        if first == "Usage:":
            yield from (f"\\fB{escape(line.strip())}\\fR\n.br" for line in rest)
        elif has_text and first != "Help Options:":
            yield from paragraph(rest if first == "Application Options:" else [first, *rest])


def page(rowgate: str, etc: str) -> Iterator[str]:
    overview = ask(rowgate, "--help").splitlines()
    commands = [entry for line in overview if (entry := ENTRY.fullmatch(line))]
    built = time.gmtime(float(os.environ.get("SOURCE_DATE_EPOCH", os.path.getmtime(rowgate))))
    yield f'.TH ROWGATE 1 {time.strftime("%F", built)} "{ask(rowgate, "--version").strip()}"\n.nh\n.ad l'
    yield ".SH NAME\nrowgate \\- " + overview[0].removeprefix("rowgate: ").rstrip(".")
    yield ".SH SYNOPSIS\n.B rowgate\n.IR COMMAND \\ [ OPTION ...]\n.SH DESCRIPTION"
    yield from paragraph([entry[0] for entry in commands])
    yield from paragraph(overview[-1:])
    yield ".SH COMMANDS"
    for entry in commands:
        yield from command_section(rowgate, entry[1])
    yield CLOSING.format(etc=etc)


if __name__ == "__main__":
    print(*page(*sys.argv[1:]), sep="\n")
