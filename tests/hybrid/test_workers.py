"""Several questions at once."""

import random
import sys
import threading
import time
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import count, product
from pathlib import Path

import pytest

import hybrid
from conacq import Model, Problem, Variable
from conacq_cli import main
from hybrid.interview.workers import ask_all

PROBLEM = Problem([Variable("x", range(6), 4)])
ALL = [{"x": list(values)} for values in product(range(6), repeat=4)]


def is_valid(assignment):
    return len(set(assignment["x"])) == 4 and sum(assignment["x"]) <= 11


SOLUTIONS = list(filter(is_valid, ALL))[::50]


def test_workers_learn_the_same_model():
    with ThreadPoolExecutor(4) as pool:
        model = hybrid.acquire(PROBLEM, is_valid, solutions=SOLUTIONS, executor=pool).model
    assert list(map(model.accepts, ALL)) == list(map(is_valid, ALL))


def test_a_failed_worker_loses_no_answer(tmp_path):
    calls, lock, answered = count(1), threading.Lock(), []

    def failing(assignment):
        with lock:
            if next(calls) == 10:
                raise OSError("the worker is gone")
            answered.append(assignment)
        return is_valid(assignment)

    journal = tmp_path / "journal"
    with ThreadPoolExecutor(4) as pool, pytest.raises(OSError, match="gone"):
        hybrid.acquire(PROBLEM, failing, solutions=SOLUTIONS, executor=pool, journal=journal)
    resumed = hybrid.acquire(
        PROBLEM, is_valid, solutions=SOLUTIONS, journal=journal, same_oracle=True, max_queries=0
    )
    assert resumed.queries == len(answered) > 9


def test_the_command_runs_copies_of_a_checker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.jsonl").write_text(
        "".join(f'{{"x": {each["x"]}}}\n' for each in [*SOLUTIONS, {"x": [5, 0, 1, 2]}])
    )
    Path("check.py").write_text(
        "import json, os, sys\nopen(f'ran-{os.getpid()}', 'w')\nfor line in sys.stdin:\n"
        "    x = json.loads(line)['x']\n"
        "    print('yes' if len(set(x)) == 4 and sum(x) <= 11 else 'no', flush=True)\n"
    )
    assert (
        main(["learn", "a.jsonl", "--oracle", f"{sys.executable} check.py", "--jobs", "3", "-o", "m.json"])
        == 0
    )
    assert list(map(Model.load("m.json").accepts, ALL)) == list(map(is_valid, ALL))
    assert len(list(tmp_path.glob("ran-*"))) == 3


def test_ctrl_c_keeps_the_answers_that_have_come():
    class Immediate(Executor):
        def submit(self, function, question):
            (future := Future()).set_result(function(question))
            return future

    told = []

    def tell(answer, question):
        told.append(question["x"])
        if len(told) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ask_all(ALL[:4], is_valid, Immediate(), tell)
    assert sorted(told) == [each["x"] for each in ALL[:4]]


def test_a_run_on_several_sizes_repeats_itself_from_its_journal_whatever_the_order_of_answers(tmp_path):
    asked = []

    def rises(_, assignment):
        time.sleep(random.random() / 500)
        asked.append(assignment)
        return assignment["x"] == sorted(assignment["x"])

    instances = [(Problem([Variable("x", range(5), n)]), [{"x": list(range(n))}]) for n in (3, 4)]
    with ThreadPoolExecutor(4) as pool:
        options = {"executor": pool, "journal": tmp_path / "journal", "same_oracle": True, "max_queries": 60}
        hybrid.acquire_across(instances, oracle=rises, **options)
        result = hybrid.acquire_across(instances, oracle=rises, **options)
    assert result.queries >= len(asked) > 60
