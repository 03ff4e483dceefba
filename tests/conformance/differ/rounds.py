"""A round makes one table on both servers, compares their answers, and prints the first difference of each kind."""

import itertools
import re
import uuid
from collections import Counter

from conformance.differ.answers import cells_in
from conformance.differ.generator import Generator
from conformance.differ.listed import listed_reason
from conformance.differ.servers import Table
from conformance.differ.shrink import OPTIONAL, shrunk, simpler_sequences, simpler_steps
from conformance.differ.steps import MAINTENANCE, SPACE, filter_of, queries


def brief(value):
    text = re.sub(r"(\w)\1{19,}", lambda run: f"{run[1]}*{len(run[0])}", repr(value))
    return text if len(text) < 900 else text[:900] + "..."


class Round:
    MOST_DIFFERENCES = 5  # as one wrong cell shows in many answers

    def __init__(self, endpoints, seed, trials):
        """Each kind of difference is replayed up to `trials` times, to shrink it."""
        self.seed, self.trials = seed, trials
        self.n_equal, self.listed, self.unlisted = 0, Counter(), Counter()  # calls, by reason and by kind
        self.generator = Generator(seed)
        self.table = Table(endpoints, f"differ_{uuid.uuid4().hex[:12]}", self.generator.families)
        self.spaces = (b"A%c%c" % letters for letters in itertools.product(b"CDEFGHIJKMNOPQRSTUVWXYZ", repeat=2))

    def play(self, n_steps):
        writes, found = [], []
        with self.table.created(self.generator.splits):
            for step in self.generator.steps(n_steps):
                if not (answers := self.table.difference(step)):
                    self.n_equal += 1
                    if not step.is_read:
                        writes.append(step._replace(method="compact", args={}) if step.method == "split" else step)
                elif reason := listed_reason(step, self.generator, answers):
                    self.listed[reason] += 1
                elif not step.is_read:
                    found.append(([*writes, step], answers))
                    break  # the tables may differ from here on
                else:
                    step = shrunk(step, simpler_steps, self.still_differs, 60)
                    found.append(([*writes, step], self.table.difference(step) or answers))
                    if len(found) == self.MOST_DIFFERENCES:
                        break
            for steps, answers in found:
                kind = self.kind(steps[-1], answers)
                self.unlisted[kind] += 1
                if self.unlisted[kind] == 1:
                    print("\n".join(self.report(kind, steps, answers)), flush=True)

    def still_differs(self, step, space=SPACE):
        """The two answers, if they differ for no listed reason."""
        answers = self.generator.is_usable(step) and self.table.difference(step, space)
        return answers and not listed_reason(step, self.generator, answers) and answers

    def kind(self, step, answers):
        ours, theirs = map(set, map(cells_in, answers))
        words = {key for query in queries(step) for key in query if key in OPTIONAL and not key.startswith("filter")}
        words |= {node.name for query in queries(step) if filter_of(query) for node in filter_of(query).walk()}
        words |= {"raw" for query in queries(step) if "attributes" in query}
        settings = [self.generator.families[family] for family in {cell[1] for cell in ours ^ theirs} if family]
        traits = {"attributes": "NEW_VERSION_BEHAVIOR", "keepDeletedCells": "KEEP_DELETED_CELLS", "timeToLive": "TTL"}
        words |= {word for key, word in traits.items() if settings and all(key in family for family in settings)}
        return " ".join(["read" if step.is_read else step.method, *sorted(words)])

    def replay(self, steps):
        """The difference at the last step, in unused rows of the round's table, which lie in one region."""
        space = next(self.spaces, None)
        for step in steps[:-1] if space else []:
            self.table.difference(step, space)
        return space and self.still_differs(steps[-1], space)

    def report(self, kind, steps, answers):
        ours, theirs = map(set, map(cells_in, answers))
        rows = sorted({cell[0] for cell in ours ^ theirs})[:1] or re.findall(r"'row': (b'.*?')", repr(steps[-1]))
        near = [s for s in steps[:-1] if s.api == MAINTENANCE or any(f"'row': {row}," in repr(s) for row in rows)]
        near.append(steps[-1])
        start = next((case for case in (near, steps) if self.trials and self.replay(case)), None)
        yield f"\n{kind}\n  round {self.seed}, split at {self.generator.splits}"
        if start is None:
            yield f"  after {len(steps) - 1} writes; only the read is shrunk"
        steps = shrunk(start, simpler_sequences, self.replay, self.trials) if start else steps[-1:]
        for name, settings in self.generator.families.items():
            if start is None or re.search(rf"b'{name.decode()}[':]", repr(steps)):
                yield f"  family {settings}"
        for step in steps:
            yield f"  {f'thrift{step.api}.' if step.api else ''}{step.method} {brief(step.args)}"
        answers = (start and self.replay(steps)) or answers
        ours, theirs = map(cells_in, answers)
        if set(ours) != set(theirs) and not any(isinstance(answer, tuple) for answer in answers):
            answers = [
                {"only here": [cell for cell in a if cell not in b]} for a, b in ((ours, theirs), (theirs, ours))
            ]
        for server, answer in zip(("rowgate", "HBase"), answers, strict=True):
            yield f"  {server:7} -> {brief(answer)}"
