"""The chart of the undecided candidates."""

import math
from collections.abc import Sequence

_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 440, 26, 190
_MOST_POINTS = 400


def shrinking(counts: Sequence[int]) -> str:
    """An SVG line of the count before the first question and after each answer, on a logarithmic scale."""
    last, highest = len(counts) - 1, max(1, *counts)

    def x(question: int) -> str:
        return f"{_LEFT + (_RIGHT - _LEFT) * question / last:.1f}"

    def y(count: int) -> str:
        return f"{_BOTTOM - (_BOTTOM - _TOP) * math.log1p(count) / math.log1p(highest):.1f}"

    questions = [*range(0, last, math.ceil(last / _MOST_POINTS)), last]
    steps = "".join(f"H{x(question)}V{y(counts[question])}" for question in questions)
    levels = [0, *(10**power for power in range(highest >= 10, len(str(highest))))]
    stride = next(s for power in range(12) for k in (1, 2, 5) if 6 * (s := k * 10**power) >= last)
    return "".join(
        [
            '<svg class="chart" viewBox="0 0 460 232" role="img" aria-label="Undecided candidates">',
            *(
                f'<path class="lines" d="M{_LEFT} {y(level)}H{_RIGHT}"/>'
                f'<text class="end" x="{_LEFT - 6}" y="{y(level)}">{level:,}</text>'
                for level in levels
            ),
            *(
                f'<text class="middle" x="{x(question)}" y="{_BOTTOM + 13}">{question:,}</text>'
                for question in range(0, last + 1, stride)
            ),
            f'<text x="{_LEFT}" y="9">undecided candidates (log scale)</text>',
            f'<text class="middle" x="{(_LEFT + _RIGHT) // 2}" y="{_BOTTOM + 32}">questions</text>',
            f'<path class="curve" d="M{x(0)} {y(counts[0])}{steps}"/></svg>',
        ]
    )
