"""Say one thing of many groups of cells, by the layouts that they fill."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeVar

from conacq.describe.places import Place, listed, place
from conacq.problems.layouts import Group, Layout
from conacq.rules.problem import Problem

T = TypeVar("T")

MOST_EXCEPTIONS = 4


class Rule(NamedTuple):
    """A sentence that is true of a model, and the constraints that it stands for, by their indices."""

    text: str
    indices: tuple[int, ...]


def few(exceptions: int, among: int) -> bool:
    """Whether "all but these" reads better than naming the rest."""
    return exceptions <= min(MOST_EXCEPTIONS, among // 3)


def greedily(offers: Iterable[tuple[T, set[int]]]) -> Iterator[tuple[T, set[int]]]:
    """Take the offer that covers the most new constraints, the earliest of equals, while one covers two."""
    covered: set[int] = set()
    left = list(offers)
    while left := [offer for offer in left if len(offer[1] - covered) > 1]:
        best = max(left, key=lambda offer: len(offer[1] - covered))
        covered |= best[1]
        yield best


def subject(problem: Problem, layout: Layout, missing: Sequence[Group]) -> Place:
    """The name of a layout's groups, less the missing ones."""
    if len(layout.groups) == 1:
        return place_of(problem, layout.groups[0])
    exceptions = f", except {listed(place_of(problem, g).part for g in missing)}," if missing else ""
    return Place(layout.phrase + exceptions, plural=layout.kind == "window")


def place_of(problem: Problem, group: Group) -> Place:
    return place(problem.cells[index] for index in group)


def cover(
    problem: Problem, stated: Mapping[Group, list[int]], trivial: Callable[[Group], bool]
) -> Iterator[tuple[Place, set[int]]]:
    """Subjects that together name exactly the `stated` groups, and others only where `trivial` holds.

    `stated` maps each sorted group to the constraints that say the thing of it.
    """
    offers = []
    for layout in problem.layouts if len(stated) > 1 else ():
        present = [group for group in layout.groups if group in stated]
        if len(present) > 1:
            missing = [group for group in layout.groups if group not in stated and not trivial(group)]
            if few(len(missing), len(present) + len(missing)):
                offers.append((subject(problem, layout, missing), {k for g in present for k in stated[g]}))
    covered: set[int] = set()
    for name, indices in greedily(offers):
        covered |= indices
        yield name, indices
    lines: dict[str, list[tuple[str, list[int]]]] = {}
    for group, own in stated.items():
        if covered.isdisjoint(own):
            name = place_of(problem, group)
            if name.owner and not name.plural:
                lines.setdefault(name.owner, []).append((name.part, own))
            else:
                yield name, set(own)
    for owner, members in lines.items():
        parts = "each of " * (len(members) > 1) + listed(part for part, _ in members)
        yield Place(parts, owner), {k for _, own in members for k in own}
