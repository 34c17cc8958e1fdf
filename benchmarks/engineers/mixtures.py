"""Seeded random targets of two or three rules, which nobody picked."""

import random

from benchmarks.engineers.draft import SHAPES, Draft
from benchmarks.engineers.kinds import KINDS
from benchmarks.engineers.target import Target, TooTight

DRAFTS, PATIENCE, FEWEST_CELLS = 2000, 2500, 12
TRIALS, BITES = 20, 6  # of so many solutions of the other rules, each rule rejects at least so many


def mixture(seed, cells=60):
    """A target of at most `cells` cells. Successive seeds lead with each kind in turn."""
    if cells < FEWEST_CELLS:
        raise ValueError(f"some kinds need {FEWEST_CELLS} cells")
    rng, leader = random.Random(seed), list(KINDS)[seed % len(KINDS)]
    for _ in range(DRAFTS):
        target = _drawn(rng, leader, cells)
        try:
            if target and _bites(target) and target.samples:
                return target
        except TooTight:
            continue
    raise ValueError(f"seed {seed} gives no mixture within {cells} cells")


def _drawn(rng, leader, cells):
    target = Target(PATIENCE)
    draft = Draft(target, rng, "x", rng.choice(KINDS[leader]), cells)
    leader(draft)
    if not target.rules:
        return None
    used, wanted = [leader], rng.randint(2, 3)
    while len(target.rules) < wanted:
        room = cells - len(target.domains)
        if len(target.rules) == 2 and len(target.variables) == 1 and room >= 6 and rng.random() < 0.35:
            draft = Draft(
                target, rng, "y", rng.choice([style for style in SHAPES if style != "options"]), room
            )
        left = [kind for kind, styles in KINDS.items() if draft.style in styles and kind not in used]
        if not left:
            return None
        used.append(rng.choice(left))
        used[-1](draft)
    arrays = sum(bool(v.shape) for v in target.variables)
    return target if len(target.domains) <= cells and arrays <= 2 else None


def _bites(target):
    target.sample(2)  # most drafts that fail have no solution, which is found out soonest
    for text, bounds in target.rules.items():
        others = Target(PATIENCE)
        others.variables = target.variables
        others.rules = {key: own for key, own in target.rules.items() if key != text}
        if sum(any(b.excess(values) for b in bounds) for values in others.sample(TRIALS)) < BITES:
            return False
    return True
