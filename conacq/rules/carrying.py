"""Carry rules to an instance of another size or with other data, and say what that takes on trust."""

from collections.abc import Iterator, Sequence

from conacq.errors import InputError
from conacq.formulas.printing import printed
from conacq.problems.places import listed
from conacq.problems.sizes import Expressions, Fit, Sizes, sizes_of
from conacq.rules.account import Standing, Support
from conacq.rules.lifting import Lifted, lift
from conacq.rules.problem import Problem
from conacq.rules.rule import Rule

_MOST_NAMED = 3
_FURTHEST = 50  # past the greatest size seen, in the search for one that settles an expression


def general_form(rule: Rule, sizes: Expressions) -> Lifted:
    """A rule that holds in all the instances of `sizes`, with its numbers as expressions in their sizes."""
    count = len(sizes.seen)
    lifted = lift([rule.term] * count, [rule.space] * count, sizes)
    assert lifted, "a constant always fits"
    return lifted


def check_variables(source: Problem, target: Problem) -> None:
    """Two instances of one problem have the same variables, with as many axes."""
    forms = [[(each.name, len(each.shape)) for each in problem.variables] for problem in (source, target)]
    if sorted(forms[0]) != sorted(forms[1]):
        own, other = (listed(f"{name} with {axes} axes" for name, axes in form) for form in forms)
        raise InputError(f"the model is about {own}, but this instance has {other}")


def carry(
    rules: Sequence[Rule], source: Problem, seen: Sequence[Sizes], target: Problem
) -> tuple[list[Rule], list[str]]:
    """The rules on `target`, and a note on each guess. `seen` has the sizes that they were learned on.

    A soft rule that does not fit is left out.
    """
    check_variables(source, target)
    expressions, sizes, known = Expressions(seen), sizes_of(target), set(source.known)
    carried, notes, refused = [], [], []
    for rule in rules:
        lifted = general_form(rule, expressions)
        fixed = [axis for axis in lifted.particular if len({each.get(axis) for each in seen}) == 1]
        if fixed and target.known and known.issuperset(rule.constraints):
            notes.append(f'"{rule}" was stated for particular cells of another instance, and is left out.')
            continue
        if any(sizes.get(axis) != seen[0].get(axis) for axis in fixed):
            refused += [] if rule.weight else [f'"{rule}" is about particular cells']
            continue
        try:
            carried.append(
                Rule.read(lifted.term, target).with_support(Support(Standing.CARRIED), weight=rule.weight)
            )
        except InputError as error:
            refused += [] if rule.weight else [f'"{rule}" does not fit ({error})']
            continue
        if fixed and target.data != source.data:
            notes.append(
                f'"{rule}" is about particular cells, and is kept although the data is not the same.'
            )
        notes += doubts(rule, lifted, seen, sizes)
    if refused:
        more = f"; and so on for {len(refused) - _MOST_NAMED} more" if len(refused) > _MOST_NAMED else ""
        raise InputError(
            f"a rule cannot be carried to this instance: {'; '.join(refused[:_MOST_NAMED])}{more}. Check "
            "that the data is this instance's. A rule about particular cells can be learned again with "
            "the data that it comes from, or deleted from the model file"
        )
    return carried, notes


def doubts(rule: Rule, lifted: Lifted, seen: Sequence[Sizes], target: Sizes | None = None) -> Iterator[str]:
    """The expressions of a rule that the sizes seen do not settle, and that matter on a `target`."""
    said = set()
    for chosen, *rivals in lifted.choices:
        # Two sizes that have changed in step are taken to do so always, until an instance shows otherwise.
        if target is None and len({chosen.value(sizes) for sizes in seen}) > 1:
            rivals = [fit for fit in rivals if fit.symbols(seen[0]) == chosen.symbols(seen[0])]
        trials = [(target, "")] if target else []
        trials += _larger(seen, [chosen, *rivals])
        differing = [_differing(chosen, rivals, sizes) for sizes, _ in trials]
        if not any(differing[: 1 if target else None]) or chosen.value(seen[-1]) in said:
            continue
        said.add(chosen.value(seen[-1]))
        others = next(filter(None, differing))
        settling = (
            text for (_, text), own in zip(trials, differing, strict=True) if text and len(own) >= len(others)
        )
        yield (
            f'In "{rule}", the sizes seen do not settle {chosen.value(seen[-1])}. It is taken as '
            f"{printed(chosen.term)}, and could be {' or '.join(others[:_MOST_NAMED])}. "
            f"Solutions with {next(settling, 'sizes on which these differ')} would settle it."
        )


def _differing(chosen: Fit, rivals: Sequence[Fit], sizes: Sizes) -> list[str]:
    """The rivals with another value than the chosen expression, one for each value."""
    values = {fit.value(sizes): printed(fit.term) for fit in reversed(rivals)}
    return [text for value, text in reversed(values.items()) if value not in (None, chosen.value(sizes))]


def _larger(seen: Sequence[Sizes], fits: Sequence[Fit]) -> Iterator[tuple[Sizes, str]]:
    """Sizes just past those seen on which all of some expressions come out even, each with its words.

    Sizes that have always been equal grow together.
    """
    symbols = list(dict.fromkeys(symbol for fit in fits for symbol in fit.symbols(seen[0])))
    for symbol in symbols:
        alike = [other for other in seen[0] if all(each.get(other) == each.get(symbol) for each in seen)]
        greatest = max(each.get(symbol, 0) for each in seen)
        for size in range(greatest + 1, greatest + _FURTHEST):
            sizes = {**seen[-1], **dict.fromkeys(alike, size)}
            if all(fit.value(sizes) is not None for fit in fits) and _differing(fits[0], fits[1:], sizes):
                yield sizes, f"{printed(symbol)} = {size}" if set(symbols) <= set(alike) else ""
                break
