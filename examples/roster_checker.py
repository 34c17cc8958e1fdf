"""The three rules behind rosters.xlsx, as an oracle that stands in for a planner.

It reads one JSON assignment a line, and judges the filled cells alone, so it can be used with --partial.
"""

import json
import sys
from collections import Counter
from itertools import pairwise

MOST_NIGHTS = 2


def most_often(names):
    return max(Counter(filter(None, names)).values(), default=0)


def keeps_the_rules(week):
    nobody_twice_a_day = all(most_often(day) < 2 for day in week)
    no_early_after_a_night = all(most_often([day[-1], after[0]]) < 2 for day, after in pairwise(week))
    few_nights = most_often(day[-1] for day in week) <= MOST_NIGHTS
    return nobody_twice_a_day and no_early_after_a_night and few_nights


if __name__ == "__main__":
    for line in sys.stdin:
        (week,) = json.loads(line).values()
        print("yes" if keeps_the_rules(week) else "no", flush=True)
