"""Samples from several rounds, as a Markdown table."""

import math
import statistics
import sys
from collections import defaultdict

# A figure for each measure. Infinity stands for a run that reached its time limit.
Sample = dict[str, float]


def _number(value: float) -> str:
    if math.isinf(value):
        return "timed out"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _summary(values: list[float]) -> str:
    if not values:
        return ""
    median, low, high = map(_number, (statistics.median(values), min(values), max(values)))
    return median if low == high else f"{median} ({low} to {high})"


def _ratio(ours: list[float], theirs: list[float]) -> str:
    if not ours or not theirs:
        return ""
    top, bottom = statistics.median(ours), statistics.median(theirs)
    return _number(top / bottom) if math.isfinite(top) and 0 < bottom < math.inf else ""


class Results:
    """The first contender added is compared with each of the others."""

    def __init__(self) -> None:
        self._samples: dict[str, list[Sample]] = defaultdict(list)

    def add(self, contender: str, sample: Sample) -> None:
        self._samples[contender].append(sample)
        figures = ", ".join(f"{measure}: {_number(value)}" for measure, value in sample.items())
        print(f"{contender}: {figures}", file=sys.stderr, flush=True)

    def markdown(self, title: str, method: str) -> str:
        first, *others = self._samples
        measures = list(self._samples[first][0])
        rows = [["", *measures], ["---"] * (len(measures) + 1)]
        for name in self._samples:
            rows.append([name, *(_summary(self._values(name, each)) for each in measures)])
        for name in others:
            pairs = ((self._values(first, each), self._values(name, each)) for each in measures)
            rows.append([f"{first} / {name}", *(_ratio(*pair) for pair in pairs)])
        table = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        rounds = len(self._samples[first])
        return f"### {title}\n\n{method} Median (least to most) of {rounds}.\n\n{table}"

    def _values(self, contender: str, measure: str) -> list[float]:
        return [sample[measure] for sample in self._samples[contender] if measure in sample]
