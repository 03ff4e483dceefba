"""Draws the figures of `compare`."""

import json
import statistics
from pathlib import Path

from bench.compare import ratios
from bench.workloads import WORKLOADS

WIDTH, LEFT, LONGEST_BAR, TOP, ROW_HEIGHT = 760, 96, 440, 62, 26
OURS, THEIRS, INK = "#2a6fbb", "#c3c8cf", "#24292f"


def bar(x, y, width, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="16" fill="{colour}"/>'


def text(x, y, words, style=""):
    return f'<text x="{x:.1f}" y="{y + 13}" {style}>{words}</text>'


def draw(results):
    times = ratios(results)
    unit = LONGEST_BAR / max(1, *times.values())
    height = TOP + ROW_HEIGHT * len(times) + 6
    title = f"rowgate's rate as a multiple of HBase's (geometric mean {statistics.geometric_mean(times.values()):.1f})"
    yield (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" height="{height}" '
        f'font-family="sans-serif" font-size="13" fill="{INK}" role="img"><title>{title}</title>'
    )
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield text(LEFT, 10, title, 'font-weight="bold"')
    for x, colour, label in ((LEFT, THEIRS, "HBase 2.6.1"), (LEFT + 120, OURS, "rowgate")):
        yield bar(x, 34, 16, colour) + text(x + 22, 34, label)
    for number, (name, factor) in enumerate(times.items()):
        y, rate = TOP + number * ROW_HEIGHT, results["rowgate"]["workloads"][name]["rate"]
        yield text(LEFT - 8, y, name, 'text-anchor="end"')
        yield from (bar(LEFT, y, size * unit, colour) for size, colour in sorted([(factor, OURS), (1, THEIRS)])[::-1])
        yield text(LEFT + max(factor, 1) * unit + 6, y, f"{factor:.1f}× ({rate:,.0f} {WORKLOADS[name].unit}/s)")
    yield "</svg>\n"


def chart(figures="build/yardstick.json", save="docs/performance.svg"):
    """Turn the figures that `compare` saved into an SVG chart."""
    results = json.loads(Path(figures).read_text())
    if "hbase" not in results:
        raise SystemExit(f"{figures} has no figures of HBase: run `compare` without --no-hbase")
    Path(save).write_text("\n".join(draw(results)))
    print(f"wrote {save}")
