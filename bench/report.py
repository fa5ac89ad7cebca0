"""What a suite found: series of samples, figures against their targets, and what could not be measured."""

import math
from collections import defaultdict

PERCENTILES = (50, 95, 99)


class Report:
    def __init__(self):
        self.series = defaultdict(list)
        self.figures = []
        self.notes = []

    def time(self, name, seconds):
        self.series[name].append(seconds * 1000)

    def figure(self, name, value, at_most=None):
        met = None if at_most is None else value <= at_most
        self.figures.append({"name": name, "value": value, "at_most": at_most, "met": met})

    def ratio(self, name, ours, theirs, at_most=None):
        """Compare the medians of two series."""
        if ours in self.series and theirs in self.series:
            self.figure(
                name, percentile(self.series[ours], 50) / percentile(self.series[theirs], 50), at_most
            )
        else:
            self.notes.append(f"{name}: not measured")

    def as_json(self):
        series = {
            name: {f"p{rank}": percentile(samples, rank) for rank in PERCENTILES} | {"samples": samples}
            for name, samples in self.series.items()
        }
        return {"series_ms": series, "figures": self.figures, "notes": self.notes}

    def __str__(self):
        lines = [_row("ms", *(f"p{rank}" for rank in PERCENTILES), "n")]
        for name, samples in sorted(self.series.items()):
            lines.append(_row(name, *(f"{percentile(samples, r):.1f}" for r in PERCENTILES), len(samples)))
        lines.append("")
        for figure in self.figures:
            verdict = f"   target {figure['at_most']}: {'met' if figure['met'] else 'MISSED'}"
            lines.append(
                _row(figure["name"], f"{figure['value']:.2f}") + verdict * (figure["at_most"] is not None)
            )
        return "\n".join(lines + [f"  ! {note}" for note in self.notes])


def percentile(samples, rank):
    """By nearest rank, so that it is always a value that was measured."""
    return sorted(samples)[math.ceil(len(samples) * rank / 100) - 1]


def _row(name, *cells):
    return f"  {name:<50}" + "".join(f"{cell:>9}" for cell in cells)
