"""Compares our .proto files with those in HBase's jars, so that no field is misnumbered or overlooked.

Both sides are compiled to descriptors. proto_omissions.txt lists the fields that ours leave out on purpose.
A message that serves for several of HBase's is compared with each.
"""

import re
import subprocess
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import pytest

from harness.hbase.launcher import jars
from harness.rpc_client import decode
from harness.server import ROOT

pytestmark = pytest.mark.short

OUR_FILES = {
    "hbase-protocol-shaded": [
        "store/hbase-wire/common.proto",
        "store/hbase-wire/client.proto",
        "store/hbase-wire/master.proto",
        "store/filter/filter.proto",
        "clients/cli/transfer/formats/export.proto",
    ],
    "hbase-rest": ["server/rest/rest.proto"],
}
METHODS = ROOT / "server/hbase-rpc/rg-rpc-methods.c"
# Types with one encoding, by their numbers in descriptor.proto. The rest are varints.
ENCODINGS = {1: "double", 2: "float", 6: "fixed64", 7: "fixed32", 9: "sized", 11: "sized", 12: "sized", 17: "zigzag"}
REPEATED = 3


class Field(NamedTuple):
    name: str
    encoding: str
    is_repeated: bool
    message: str  # the simple name of its type, if that is a message
    default: str


def read_field(field):
    def text(number):
        return b"".join(field[number]).decode()

    [kind] = field[5]
    is_packed = any(decode(options)[2] == [1] for options in field[8])
    encoding = "packed" if is_packed else ENCODINGS.get(kind, "varint")
    default = "" if kind == 14 or text(7) in ("0", "false") else text(7)  # we declare enums as numbers
    return Field(text(1), encoding, field[4] == [REPEATED], text(6).rpartition(".")[2] if kind == 11 else "", default)


def read_messages(messages, outer=""):
    """Yields the name of each message, with those of the messages around it, and its fields by number."""
    for message in map(decode, messages):
        name = outer + message[1][0].decode()
        yield name, {field[3][0]: read_field(field) for field in map(decode, message[2])}
        yield from read_messages(message[3], name + ".")


def compile_files(paths, output):
    subprocess.run(["protoc-c", "-o", output, *(path.name for path in paths)], cwd=paths[0].parent, check=True)
    return dict(pair for file in decode(output.read_bytes())[1] for pair in read_messages(decode(file)[4]))


def extract_files(artifact, folder):
    [path] = jars("server").glob(f"{artifact}-[0-9]*.jar")
    with zipfile.ZipFile(path) as jar:
        return [Path(jar.extract(name, folder)) for name in jar.namelist() if name.endswith(".proto")]


def compile_jar(artifact, folder):
    """Leaves out the files of HBase's own tests, whose names are in lower case."""
    extract_files("hbase-shaded-protobuf", folder)  # for the files that HBase's import
    return compile_files([path for path in extract_files(artifact, folder) if path.name[0].isupper()], folder / "all")


def aliases_in(path):
    """For each message, the others that its comment says it serves for."""
    found = re.findall(r"Also: ([^.]*)\..*\n(?:\s*//.*\n)*\s*message (\w+)", path.read_text())
    return [(name, re.findall(r"\w+", others)) for others, name in found]


def served_methods():
    """The C names of each method's request and response. Of two rows with one name, the second is HBase 1's."""
    source = re.sub("#include.*", "", METHODS.read_text())
    table = subprocess.run(["cpp", "-P"], input=source, text=True, capture_output=True, check=True).stdout
    rows = re.findall(r'"(\w+)", \w+, &rpc__(\w+)__descriptor, &rpc__(\w+)__descriptor', table)
    assert len(rows) > 100
    return {name: messages for name, *messages in reversed(rows)}


def aliases_by_method(descriptors):
    """For each of our messages, by its plain name, those that HBase's services declare in its places."""
    aliases, ours = defaultdict(set), served_methods()
    services = [service for file in decode(descriptors.read_bytes())[1] for service in decode(file)[6]]
    for method in (decode(method) for service in services for method in decode(service)[2]):
        for our, their in zip(ours.get(method[1][0].decode(), []), method[2] + method[3], strict=False):
            aliases[plain(our)].add(their.decode().rpartition(".")[2])
    return aliases


def plain(name):
    return name.replace("_", "").lower()


def agree(ours, theirs, message, aliases):
    """Outside a request, a single field and a list of one item may stand for each other."""
    return (
        ours.encoding == theirs.encoding
        and (ours.is_repeated == theirs.is_repeated or not message.endswith("Request"))
        and theirs.default in ("", ours.default)
        and (not ours.message or theirs.message in [ours.message, *aliases.get(ours.message, [])])
    )


class Comparison:
    def __init__(self):
        self.differences, self.omissions = [], set()

    def add_file(self, path, messages, hbase, by_method):
        aliases = dict(pair for each in path.parent.glob("*.proto") for pair in aliases_in(each))
        for name, fields in messages.items():
            for served in {name, *aliases.get(name, []), *by_method[plain(name)]}:
                label = f"{path.stem} {served}"
                found = [served] if served in hbase else [each for each in hbase if each.endswith("." + served)]
                if len(found) == 1:
                    self.add_message(label, fields, hbase[found[0]], aliases, is_alias=served != name)
                else:
                    self.omissions.add(f"{label}.*")

    def add_message(self, label, ours, theirs, aliases, is_alias):
        self.omissions |= {f"{label}.{field.name}" for number, field in theirs.items() if number not in ours}
        for number, our in ours.items():
            their = theirs.get(number)
            if their is None and is_alias:
                continue
            if not (their and agree(our, their, label, aliases) and (is_alias or plain(our.name) == plain(their.name))):
                self.differences.append(f"{label}, field {number}: ours is {our}, and HBase's {their}")


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    comparison = Comparison()
    for artifact, names in OUR_FILES.items():
        folder = tmp_path_factory.mktemp(artifact)
        hbase = compile_jar(artifact, folder)
        by_method = aliases_by_method(folder / "all")
        for path in (ROOT / name for name in names):
            comparison.add_file(path, compile_files([path], folder / "ours"), hbase, by_method)
    return comparison


def test_every_field_is_as_hbase_declares_it(comparison):
    assert comparison.differences == []


def test_every_field_that_is_left_out_has_its_reason(comparison):
    """A reason is a line that starts with #. The fields that it is for follow it, as `file Message: field field`.

    A * stands for a whole message that HBase 2.6.1 lacks.
    """
    lines = Path(__file__).with_name("proto_omissions.txt").read_text().splitlines()
    entries = [line.split(":") for line in lines if line and not line.startswith("#")]
    assert comparison.omissions == {f"{message}.{field}" for message, fields in entries for field in fields.split()}
