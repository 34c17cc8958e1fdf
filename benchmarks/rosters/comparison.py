"""Say how a learned model differs from a team's true rules. It explains a score, and is no part of it."""

from conacq.files import model_file
from conacq.rosters.entailment import entails
from conacq.rosters.kinds import Ban, Cover, OneShift, Run, Succession, Total, Weekends
from conacq.rosters.timeline import group_label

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
    fields |= {"per": record["per"]} if "per" in record else {}
    return BOUNDED[kind](
        codes=codes, who=who, at_least=record.get("min"), at_most=record.get("max"), **fields
    )


def differences(spec, path):
    model = model_file.load(path)
    team, true = model.team, list(map(as_rule, spec["rules"]))
    learned, followed = [each.rule for each in model.rules], [each.rule for each in model.findings()]
    for rule in true:
        if not entails(team, learned, rule, model.doubles):
            standing = "undecided" if entails(team, followed, rule, model.doubles) else "missed"
            yield f"{standing}: {rule.sentence(team)}"
    for finding in model.rules:
        # A rule for everyone is true if it holds for each of the staff, as by one rule for each contract.
        rule = finding.rule
        own = rule.changed(who=tuple(team.staff)) if rule.personal and not rule.who else rule
        if not any(entails(team, true, each, model.doubles) for each in (rule, own)):
            yield f"extra: {finding.comment} ({finding.evidence})"
