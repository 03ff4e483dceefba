"""Fails if a source file includes a header from a layer that it must not know."""

import os
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MAY_INCLUDE = {
    "base": {"base"},
    "store": {"base", "store"},
    "thrift": {"base", "thrift"},
    "server": {"base", "server", "thrift", "store"},
    "clients": {"base", "clients", "thrift", "store"},
}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.+?)[>"]')


def objection(source: Path, header: str) -> str | None:
    """What is wrong with `source` including `header`, if anything. `source` is relative to the root."""
    if header.startswith("."):
        header = os.path.normpath(source.parent / header)
    layer, target = source.parts[0], header.partition("/")[0]
    if target == "leveldb" and source.parts[:2] != ("store", "leveldb"):
        return "only store/leveldb/ may include LevelDB"
    if target in [*MAY_INCLUDE, "tests"] and target not in MAY_INCLUDE[layer]:
        return f"{layer}/ may not include {target}/"
    return None


def main() -> int:
    sources = [
        path for layer in MAY_INCLUDE for path in (ROOT / layer).rglob("*") if path.suffix in (".c", ".cc", ".h")
    ]
    status = 0
    for path in sources:
        source = path.relative_to(ROOT)
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if (include := INCLUDE.match(line)) and (reason := objection(source, include[1])):
                print(f"{source}:{number}: {reason}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
