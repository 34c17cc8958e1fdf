"""Read rosters in layouts that are drawn at random: ``python -m benchmarks.sheets [FIRST LAST]``."""

import csv
import random
import sys
import tempfile
import time
from collections import Counter
from datetime import date, timedelta
from itertools import groupby
from pathlib import Path

from babel.dates import format_date

from conacq import InputError, read_duties

NAMES = ["Ada", "Bram", "Cleo", "Dov", "Esa", "Femi", "Gwen", "Hugo", "Ines", "Jonas", "Kira", "Luis"]
CODES = [["E", "L", "N"], ["Early", "Late"], ["06:00-14:00", "14:00-22:00"], ["Till", "Floor", "Stock"]]
WORDS = {
    "en": ("Name", "Date", "Shift"),
    "de": ("Name", "Datum", "Schicht"),
    "fr": ("Nom", "Date", "Poste"),
    "es": ("Nombre", "Fecha", "Turno"),
    "nl": ("Naam", "Datum", "Dienst"),
    "pl": ("", "Data", ""),
}
HEADINGS = [
    ["yyyy-MM-dd"],
    ["dd.MM.yyyy"],
    ["M/d/yy"],
    ["EEE d MMM"],
    ["d MMMM y"],
    ["EEE", "dd/MM/y"],
    ["d", "EEE"],
    ["LLLL", "EEEE", "d"],
    ["EEE d"],
]
NOTES = ["Fire drill at ten", "Stock delivery", "Audit, bring your badge", "New till"]


def drawn(seed, people=0, length=0):
    """The rows of a sheet and its duties. Each feature of the layout is drawn on its own."""
    rng = random.Random(seed)
    staff = [
        f"{NAMES[k % 12]}{'abcdefghijklmnopqrst'[k // 12] if k > 11 else ''}"
        for k in range(people or rng.randint(6, 12))
    ]
    codes, language = rng.choice(CODES), rng.choice(["en", "en", *WORDS])
    first = date(2024, 1, 1) + timedelta(rng.randrange(700))
    days = [first + timedelta(k) for k in range(length or rng.choice([14, 28, 45, 70]))]
    posts = [*codes, *codes[: rng.randint(0, 1)]]
    held = {day: dict(zip(rng.sample(staff, len(posts)), posts, strict=True)) for day in days}
    truth = {(day, name, code) for day in days for name, code in held[day].items()}
    cells, forms = rng.choice(["codes", "codes", "names", "list"]), rng.choice(HEADINGS)
    is_down, off, joint = (
        cells == "list" or rng.random() < 0.5,
        rng.choice(["", "", "-", "OFF"]),
        rng.choice([" / ", " & ", "\n"]),
    )
    has_ids, has_notes, has_totals, has_key, is_beside = (rng.random() < 0.4 for _ in range(5))
    name, when, shift = WORDS[language]

    def table(own):
        lines = [
            [
                when if is_down and k == len(forms) - 1 else "",
                *(format_date(day, form, language) for day in own),
            ]
            for k, form in enumerate(forms)
        ]
        if cells == "list":
            rows = [(k, person, code) for k, day in enumerate(own, 1) for person, code in held[day].items()]
            lines = [[line[0], *(line[k] for k, _, _ in rows)] for line in lines]
            return [
                *lines,
                [name or "Name", *(row[1] for row in rows)],
                [shift or "Shift", *(row[2] for row in rows)],
            ]
        lines[-1][0] = lines[-1][0] or (name if cells == "codes" else shift)
        if cells == "codes":
            body = [[person, *(held[day].get(person, off) for day in own)] for person in staff]
        else:
            body = [
                [code, *(joint.join(p for p, c in held[day].items() if c == code) for day in own)]
                for code in codes
            ]
        if has_notes:
            body.append(
                [
                    rng.choice(["Notes", "Diary"]),
                    *(rng.choice(NOTES) if rng.random() < 0.2 else "" for _ in own),
                ]
            )
        if has_totals:
            body.append(["On duty", *(str(len(posts)) for _ in own)])
        if has_ids and cells == "codes" and not is_down:
            lines = [["", *line] for line in lines]
            body = [[f"P{4100 + 37 * k}" if line[0] in staff else "", *line] for k, line in enumerate(body)]
        return lines + body

    by = rng.choice([lambda day: 0, lambda day: day.month, lambda day: (day - first).days // 14])
    blocks = []
    for _, own in groupby(days, by):
        own = list(own)
        lines = table(own)
        lines = [list(line) for line in zip(*lines, strict=True)] if is_down else lines
        blocks.append([[format_date(own[0], "LLLL y", language)], *lines])
    if is_beside and cells != "list":
        widths = [len(block[1]) + 1 for block in blocks]
        rows = [
            [
                text
                for block, width in zip(blocks, widths, strict=True)
                for text in ([*block, *[[]] * k][k] + [""] * width)[:width]
            ]
            for k in range(max(map(len, blocks)))
        ]
    else:
        rows = [row for block in blocks for row in [*block, []]]
    rows += [[], ["Key"], *([code, f"Works the {code} turn"] for code in codes)] if has_key else []
    return [*rng.choice([[], [["Harbour team"], []]]), *rows], truth


def verdict(rows, truth, folder):
    """Whether a sheet is read "right" or "misread", or else the error."""
    with (path := Path(folder, "roster.csv")).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    try:
        return "right" if {each[:3] for each in read_duties(path).duties} == truth else "misread"
    except InputError as error:
        return f"refused: {error}"


if __name__ == "__main__":
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(*map(int, sys.argv[1:] or (1000, 1300))):
            counts[(found := verdict(*drawn(seed), scratch)).partition(":")[0]] += 1
            if found != "right":
                print(seed, found)
        print(dict(counts))
        for people in 20, 200:
            rows, truth = drawn(5, people, 181)
            start = time.perf_counter()
            print(people, "people:", verdict(rows, truth, scratch), f"{time.perf_counter() - start:.2f} s")
