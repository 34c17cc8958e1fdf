"""The steps of a project, without a browser."""

import time
from datetime import timedelta
from pathlib import Path

import pytest

from conacq import InputError
from conacq.solving.cpsat import check_deadline
from hybrid.projects import Workspace
from tests.conacq_cli.test_untidy_rosters import START, drawn, save


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = Workspace(tmp_path / "projects").create(
        "past.csv", Path(save("past.csv", drawn(0, length=14))).read_bytes()
    )
    found.learn()
    yield found
    found.close()


def test_a_new_reading_reaches_the_next_roster_and_keeps_what_was_typed(project):
    project.plan().edit([(0, 1, "n")])
    project.plan().add_person("Wren", [])
    project.toggle("leave_out", "Gus")
    project.learn()
    sheet = project.plan().sheet
    assert list(sheet.staff)[-3:] == ["Femi", "Hana", "Wren"] and sheet.shown[0][1] == "N"


def test_a_draft_that_does_not_fit_is_refused_and_one_that_does_is_given_back(project):
    with pytest.raises(InputError, match=r"mine\.csv: its days are not headed"):
        project.plan().use_draft("mine.csv", b"Name,Mon,Tue\nAda,,\n")
    draft = Path(save("mine.csv", [[""] * 8] * 7, START + timedelta(14))).read_bytes()
    project.plan().use_draft("mine.csv", b"Next week\n" + draft)
    project.fill()
    assert project.plan().export(".csv").read_text().startswith("Next week")


def test_mending_keeps_the_bars(project):
    project.plan().edit([(person, 0, "not N") for person in range(6)])
    project.fill()
    night = next(person for person in (6, 7) if project.plan().sheet.shown[person][0] == "N")
    project.plan().edit([(night, 0, "not N")])
    project.mend()
    assert project.plan().sheet.shown[13 - night][0] == "N"


def test_each_step_is_undone_back_to_the_empty_roster(project):
    plan = project.plan()
    states = [plan.sheet.shown]
    for step in (
        lambda: plan.edit([(0, 1, "n"), (1, 1, "off?")]),
        lambda: plan.restart(START + timedelta(15), START + timedelta(17)),
        lambda: plan.remove_person("Ben"),
    ):
        step()
        states.append(project.plan().sheet.shown)
    assert states.pop()[:2] == [["N", "", ""], ["", "", ""]]
    while states:
        project.plan().undo()
        assert project.plan().sheet.shown == states.pop()


def test_a_step_can_be_cancelled(project):
    def endless():
        while True:
            check_deadline()
            time.sleep(0.01)

    project.start("Waiting", endless)
    job = project.busy
    project.cancel()
    job.thread.join(30)
    assert not project.busy and project.notice.lines == ["Cancelled."]
