"""Solve rate against cost, as one SVG that needs no other file.

Arms often land almost on one spot. So no name stands beside its point: each has a row to the right
of the chart, in the order of the rates, and a line leads from the point to the row.
"""

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import jinja2
from rich.cells import cell_len

from runback.core.result_files import replace_file
from runback.core.text import one_line, shorten
from runback.runs.comparison import Arm, Comparison
from runback.runs.table import dollars, percents

_TEMPLATE = Path(__file__).with_name("plot.svg.jinja")
_NOT_XML = re.compile("[\ufffe\uffff]")

_LEFT, _RIGHT, _TOP, _LEAST_HEIGHT = 64, 524, 68, 320
_LINE, _BETWEEN_ROWS, _CHARACTER, _WRAP = 15, 9, 7.6, 44


@dataclass(frozen=True, slots=True)
class _Axis:
    ticks: list[float]
    start: float
    end: float

    def at(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)

    def labels(self, form: str, scale: float = 1) -> list[tuple[float, str]]:
        """Each tick's place and its text, which `form` makes from the number."""
        places = max(0, -math.floor(math.log10((self.ticks[1] - self.ticks[0]) * scale) + 1e-6))
        return [(self.at(tick), form.format(f"{tick * scale:,.{places}f}")) for tick in self.ticks]


def write_plot(comparison: Comparison, path: Path) -> None:
    replace_file(path, [plot(comparison).encode()])


def plot(comparison: Comparison) -> str:
    """Cost is in dollars if every arm has a price, and in tokens if not."""
    arms = sorted(comparison.arms, key=lambda arm: (-arm.solve_rate, arm.tokens))
    priced = all(arm.cost is not None for arm in arms) and any(arm.cost for arm in arms)
    costs = [(arm.cost or 0) if priced else arm.tokens for arm in arms]
    names = [_lines(arm.name) for arm in arms]
    heights = [_LINE * (len(lines) + 1) + _BETWEEN_ROWS for lines in names]
    bottom = _TOP + max(_LEAST_HEIGHT, sum(heights))
    ends = [end for arm in arms for end in arm.interval]
    across = _Axis(_ticks(0, max(costs) * 1.04 or 1), _LEFT, _RIGHT)
    up = _Axis(_ticks(min(ends), max(ends)), bottom, _TOP)
    tops = _stacked([up.at(arm.solve_rate) - _LINE / 2 for arm in arms], heights, bottom)
    marks = [
        {
            "colour": comparison.arms.index(arm),
            "assisted": arm.oracle_assisted,
            "x": across.at(cost),
            "y": up.at(arm.solve_rate),
            "ends": [up.at(end) for end in arm.interval],
            "row": round(top + _LINE / 2, 1),
            "name": lines,
            "figures": _figures(arm, dollars(cost) if priced else f"{cost:,.0f} tokens"),
        }
        for arm, cost, lines, top in zip(arms, costs, names, tops, strict=True)
    ]
    longest = max(_WRAP, *(cell_len(line) for lines in names for line in lines))
    return _template().render(
        width=round(_RIGHT + 80 + _CHARACTER * longest),
        left=_LEFT,
        right=_RIGHT,
        top=_TOP,
        bottom=bottom,
        line=_LINE,
        unit="US dollars" if priced else "Tokens",
        across=across.labels("${}" if priced else "{}"),
        up=up.labels("{}%", 100),
        marks=marks,
        tasks=f"{comparison.paired_tasks:,}",
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8"))


def _lines(name: str) -> list[str]:
    """Broken after a mark such as + or /, where there is one: an arm's name has few spaces."""
    text = shorten(_NOT_XML.sub("\ufffd", one_line(name)), 150)
    return re.findall(rf".{{1,{_WRAP}}}$|.{{1,{_WRAP - 1}}}\W|.{{{_WRAP}}}", text) or [""]


def _figures(arm: Arm, cost: str) -> str:
    return f"{arm.solve_rate:.1%} ({percents(arm.interval)}), {cost}"


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers, evenly spaced, that span the range in a few steps."""
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * each for each in (1, 2, 5, 10) if power * each * 6 >= high - low)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [step * count for count in range(first, last + 1)]


def _stacked(wanted: list[float], heights: list[int], bottom: float) -> list[float]:
    """The tops of rows that keep their order, do not overlap, and are near the wanted ones."""
    tops, free = [], float(_TOP - _LINE)
    for top, height in zip(wanted, heights, strict=True):
        tops.append(max(top, free))
        free = tops[-1] + height
    for index in reversed(range(len(tops))):
        bottom = tops[index] = min(tops[index], bottom - heights[index])
    return tops
