"""Checks the layout: which layer includes which, that no directories form a cycle, and that file names are unique."""

import graphlib
import os
import re
import sys
from collections import defaultdict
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


def cycle(includes: list[tuple[Path, str]]) -> list[str] | None:
    """Directories that include each other in a circle, if there are any. Each pair is a source and a header."""
    graph: dict[str, set[str]] = defaultdict(set)
    for source, header in includes:
        if Path(header).parent != source.parent:
            graph[str(source.parent)].add(str(Path(header).parent))
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        return list(reversed(error.args[1]))
    return None


def namesakes(sources: list[Path]) -> list[list[Path]]:
    """Groups of files that have the same name."""
    by_name = defaultdict(list)
    for source in sources:
        by_name[source.name].append(source)
    return [group for group in by_name.values() if len(group) > 1]


def main() -> int:
    paths = [path for layer in MAY_INCLUDE for path in (ROOT / layer).rglob("rg-*")]
    sources = [path.relative_to(ROOT) for path in paths if path.suffix in (".c", ".cc", ".h")]
    problems = [f"one name for {' and '.join(map(str, group))}" for group in namesakes(sources)]
    includes = []
    for source in sources:
        for number, line in enumerate((ROOT / source).read_text().splitlines(), 1):
            if include := INCLUDE.match(line):
                includes.append((source, include[1]))
                if reason := objection(source, include[1]):
                    problems.append(f"{source}:{number}: {reason}")
    if directories := cycle(includes):
        problems.append(f"a cycle of includes: {' -> '.join(directories)}")
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
