"""Cuts a sequence of steps down to the least that still shows a difference."""

from conformance.differ.steps import Filter

OPTIONAL = {
    *("columns", "maxVersions", "timestamp", "timeRange", "colFamTimeRangeMap", "filterString", "filterBytes"),
    *("storeLimit", "storeOffset", "startRow", "stopRow", "reversed", "caching", "batchSize", "limit", "readType"),
    "sortColumns",
}


def is_needed(key, query):
    """A raw scan names the families that can be compared."""
    return key == "columns" and "attributes" in query


def simpler(value, name=None):
    """Everything that is one cut simpler than this part of a step's arguments."""
    if isinstance(value, Filter):
        yield from value.members()
        for i, member in enumerate(value.members()):
            if len(value.args) > 2:
                yield Filter(value.name, value.args[:i] + value.args[i + 1 :])
            yield from (Filter(value.name, (*value.args[:i], less, *value.args[i + 1 :])) for less in simpler(member))
    elif isinstance(value, dict):
        for key, item in value.items():
            if name in ("tget", "tgets", "tscan", "scan") and key in OPTIONAL and not is_needed(key, value):
                yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: less} for less in simpler(item, key))
    elif isinstance(value, list):
        yield from shorter(value)
        for i, item in enumerate(value):
            yield from ([*value[:i], less, *value[i + 1 :]] for less in simpler(item, name))


def shorter(items):
    size = len(items) // 2
    while size > 0:
        yield from (items[:i] + items[i + size :] for i in range(0, len(items), size))
        size //= 2


def simpler_steps(step):
    return () if step.has_garbage else (step._replace(args=args) for args in simpler(step.args))


def simpler_sequences(steps):
    *writes, last = steps
    yield from ([*fewer, last] for fewer in ([[]] if len(writes) == 1 else shorter(writes)))
    for i, step in enumerate(steps):
        yield from ([*steps[:i], less, *steps[i + 1 :]] for less in simpler_steps(step))


def shrunk(case, candidates, still_differs, trials):
    while True:
        for candidate in candidates(case):
            trials -= 1
            if trials < 0:
                return case
            if still_differs(candidate):
                case = candidate
                break
        else:
            return case
