"""Benchmark problems, each with its target model and an oracle.

A benchmark's language is the six comparisons and whatever else its target uses. Every function takes another
as `language`, where None stands for the broad default language.
"""

from conacq.catalog.benchmark import Benchmark
from conacq.catalog.networks import random_graph, random_network, read_target
from conacq.catalog.puzzles import (
    exams,
    golomb,
    greater_than_sudoku,
    jigsaw_sudoku,
    magic_square,
    nurses,
    queens,
    roster,
    sudoku,
    zebra,
)

__all__ = [
    "Benchmark",
    "exams",
    "golomb",
    "greater_than_sudoku",
    "jigsaw_sudoku",
    "magic_square",
    "nurses",
    "queens",
    "random_graph",
    "random_network",
    "read_target",
    "roster",
    "sudoku",
    "zebra",
]
