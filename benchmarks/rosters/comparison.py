"""Say how a learned model differs from a team's true rules. It explains a score, and is no part of it."""

from conacq import Model
from conacq.completion.entailment import follows
from conacq.rosters.forms import Ban, Cover, OneShift, Run, Succession, Total, Weekends, WeeklyTotal
from conacq.rosters.team import group_label

BOUNDED = {"cover": Cover, "run": Run, "count": Total, "weekends": Weekends}


def as_rule(record):
    who = tuple(
        value if column == "Name" else group_label(column, value)
        for column, values in record.get("who", {}).items()
        for value in values
    )
    kind, codes = record["kind"], tuple(record.get("codes", ()))
    if kind == "one_role":
        return OneShift()
    if kind == "sequence":
        return Succession(steps=tuple(map(tuple, record["steps"])), who=who)
    if kind in ("never", "only"):
        return Ban(codes=codes, who=who) if kind == "never" else Ban(codes=codes, but=who)
    fields = {"weekdays": tuple(record["weekdays"])} if "weekdays" in record else {}
    form = WeeklyTotal if record.get("per") == "week" else BOUNDED[kind]
    return form(codes=codes, who=who, at_least=record.get("min"), at_most=record.get("max"), **fields)


def differences(spec, path):
    model = Model.load(path)
    period = model.problem
    true = [period.rule(as_rule(record)) for record in spec["rules"]]
    for rule in true:
        if not follows(model.rules, rule):
            yield f"{'undecided' if follows([*model.rules, *model.soft], rule) else 'missed'}: {rule}"
    for rule in model.rules:
        # A rule for everyone is true if it holds for each of the staff, as by one rule for each contract.
        form = period.form(rule.term)
        is_for_everyone = form and form.personal and not form.who
        by_name = period.rule(form.changed(who=tuple(period.team.staff))) if is_for_everyone else rule
        if not follows(true, rule) and not follows(true, by_name):
            yield f"extra: {rule} ({rule.support[0].summary})"
