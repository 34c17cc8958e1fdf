"""A model in a few sentences, each of which is true of it."""

from collections import Counter
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

from conacq.constraints import AllDifferent, Atom, Constraint, Tally
from conacq.describe.atoms import atom_rules
from conacq.describe.cover import Rule
from conacq.describe.wide import all_different_rules, tally_rules
from conacq.rules.problem import Problem

if TYPE_CHECKING:
    from conacq.model import Model

NO_RULES = "no rules: every assignment is a solution"


def rules(model: "Model") -> list[Rule]:
    """The model's rules, one line each and in its order. Every constraint is in at least one."""
    return _rules(model.problem, model.constraints)


def name(problem: Problem, constraint: Constraint) -> str:
    """One constraint as a sentence, such as "row 3 of grid is all different"."""
    return _rules(problem, [constraint])[0].text


def standing(model: "Model", indices: Sequence[int]) -> str:
    """Why some constraints are in the model, such as "proved" or "8 proved, 1 trusted"; "" if unknown."""
    if model.account is None:
        return ""
    counts = Counter(model.account.support[index].standing for index in indices)
    return ", ".join(f"{count} {kind}" if len(counts) > 1 else kind for kind, count in counts.most_common())


def as_html(model: "Model") -> str:
    """The rules and their standing, as a list for a notebook."""
    items = [
        f"<li><code>{escape(text)}</code> <small>{standing(model, indices)}</small></li>"
        for text, indices in rules(model)
    ]
    return f"<ul>{''.join(items)}</ul>" if items else f"<p>{NO_RULES}</p>"


def one_line(text: str) -> str:
    """The text with line breaks and other control characters written as escapes."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def _rules(problem: Problem, constraints: Sequence[Constraint]) -> list[Rule]:
    numbered = list(enumerate(constraints))
    found = [
        *all_different_rules(problem, {k: c for k, c in numbered if isinstance(c, AllDifferent)}),
        *tally_rules(problem, {k: c for k, c in numbered if isinstance(c, Tally)}),
        *atom_rules(problem, {k: c for k, c in numbered if isinstance(c, Atom)}),
    ]
    tidy = [Rule(one_line(text), tuple(sorted(indices))) for text, indices in found]
    return sorted(tidy, key=lambda rule: rule.indices)
