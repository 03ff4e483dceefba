"""Benchmarks. Each scenario starts its own servers, with their data under $TMPDIR, and prints its figures."""

import argparse
import inspect
import sys

from bench import commands, endurance, in_tests, latency, throughput
from bench.alternate import alternate
from bench.chart import chart
from bench.compare import compare
from bench.feed import feed
from bench.gateway import gateway
from bench.growth import growth
from bench.java_client import java_client, java_threads
from bench.status_page import status_page
from bench.ycsb import ycsb

SCENARIOS = [
    compare,
    chart,
    alternate,
    latency.wide_row,
    latency.prefix_filter,
    latency.hot_row,
    throughput.wire_forms,
    throughput.reversed_scan,
    throughput.large_table,
    endurance.queue,
    endurance.split_pause,
    endurance.steady_puts,
    endurance.synced_puts,
    endurance.recovery,
    endurance.many_regions,
    feed,
    growth,
    status_page,
    java_client,
    java_threads,
    ycsb,
    gateway,
    commands.start_up,
    in_tests.first_test,
    in_tests.clean_tables,
    commands.shell,
    commands.import_csv,
]


def main():
    """A scenario is a function, and its parameters are its flags. One without a default is a positional argument."""
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    choices = parser.add_subparsers(metavar="SCENARIO", required=True)
    for scenario in SCENARIOS:
        flags = choices.add_parser(
            scenario.__name__.replace("_", "-"), help=scenario.__doc__, description=scenario.__doc__
        )
        flags.set_defaults(scenario=scenario)
        for name, parameter in inspect.signature(scenario).parameters.items():
            flag, default = f"--{name.replace('_', '-')}", parameter.default
            if default is parameter.empty:
                flags.add_argument(name, metavar=name.upper())
            elif default is False:
                flags.add_argument(flag, action="store_true")
            else:
                flags.add_argument(flag, default=default, type=type(default), help=f"default: {default}")
    options = vars(parser.parse_args())
    sys.stdout.reconfigure(line_buffering=True)
    options.pop("scenario")(**options)


if __name__ == "__main__":
    main()
