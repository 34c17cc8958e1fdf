"""Make rosters.xlsx: a year of made-up weekly rosters, drawn at random from those that keep three rules.

Run it as `python examples/make_rosters.py`. It needs openpyxl.
"""

import random
from pathlib import Path

from openpyxl import Workbook
from roster_checker import keeps_the_rules

DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
SHIFTS = ["Early", "Late", "Night"]
STAFF = ["Ann", "Bob", "Cy", "Dee", "Eve"]
WEEKS = 52


def draw_week(rng):
    while True:
        week = [rng.sample(STAFF, len(SHIFTS)) for _ in DAYS]
        if keeps_the_rules(week):
            return week


if __name__ == "__main__":
    rng = random.Random(0)
    workbook = Workbook(write_only=True)
    for number in range(1, WEEKS + 1):
        sheet = workbook.create_sheet(f"Week {number}")
        sheet.append([None, *SHIFTS])
        for name, day in zip(DAYS, draw_week(rng), strict=True):
            sheet.append([name, *day])
    workbook.save(Path(__file__).with_name("rosters.xlsx"))
