import logging

import numpy as np
import pytest

import hybrid
from conacq import COMPARISONS, InputError, Model, Problem, Variable, catalog
from conacq_cli import main
from hybrid.default import Hybrid
from hybrid.method import Query
from hybrid.relations.beliefs import Beliefs


def random_grid(seed):
    """Rows or columns of a 5×5 grid are all different, and a few random pairs are ordered."""
    rng = np.random.default_rng(seed)
    variables = [Variable("g", range(8), (5, 5))]
    stated = [f"AllDifferent(g[{k}, :])" if seed % 2 else f"AllDifferent(g[:, {k}])" for k in range(5)]
    for cells in rng.permutation(25)[:6].reshape(3, 2).tolist():
        first, second = (f"g[{cell // 5}, {cell % 5}]" for cell in cells)
        stated.append(f"{first} {rng.choice(['<', '<=', '!='])} {second}")
    problem = Problem(variables, COMPARISONS)
    return catalog.Benchmark("grid", problem, Model(problem, Problem(variables, [], known=stated).known))


@pytest.mark.parametrize(("seed", "partial"), [(0, True), (1, True), (2, True), (3, False), (4, False)])
def test_random_targets_are_learned_with_trust(seed, partial):
    grid, method = random_grid(seed), Hybrid(few_open=5)  # By default, families this small are proved.
    result = hybrid.acquire(
        grid.problem, grid.oracle, solutions=grid.solutions(2), partial=partial, seed=seed, method=method
    )
    assert result.status == "confident" and result.trusted and grid.equivalent(result.model)


@pytest.mark.parametrize("inference", ["none", "rules", "backbone"])
@pytest.mark.parametrize("partial", [False, True])
def test_each_level_of_inference_is_exact(inference, partial):
    network = catalog.random_network(7, 7, 10, path=4)
    options = {"solutions": network.solutions(1), "partial": partial, "method": Hybrid(inference=inference)}
    result = hybrid.acquire(network.problem, network.oracle, **options)
    assert result.status == "converged" and network.equivalent(result.model)


@pytest.mark.parametrize(("method", "partial"), [("hybrid", True), ("hybrid", False), ("mquacq2", True)])
def test_reading_the_result_changes_no_question(method, partial):
    exams = catalog.exams(3, 3, 4, 3)
    options = {"solutions": exams.solutions(1), "partial": partial, "method": method, "max_queries": 40}

    def questions(reading):
        asked, interview = [], hybrid.Interview(exams.problem, **options)
        at_first = hybrid.Interview(exams.problem).open_candidates
        while (question := interview.ask()) is not None:
            asked.append(question)
            interview.tell(exams.oracle(question))
            if reading:
                assert interview.open_candidates <= at_first and interview.result().queries == len(asked)
        return asked

    assert questions(reading=True) == questions(reading=False) != []


def test_the_interview_lets_a_learner_go_on_with_an_inconsistent_base():
    class Persistent:
        def start(self, base, settings):
            self.conclusion = Hybrid().start(base, settings).conclusion
            return self

        def questions(self):
            yield Query(np.array([1, 1]), "to persist")

    problem, asked = Problem([Variable("v", range(3), 2)], ["x != y"]), []
    for method in (Persistent(), "hybrid", "quacq"):
        asked.append([])
        options = {"non_solutions": [{"v": [0, 1]}], "partial": True, "method": method}
        result = hybrid.acquire(problem, lambda question: bool(asked[-1].append(question["v"])), **options)
        assert result.status == "inconsistent"
    assert asked == [[[0, 1], [1, 1]], [[0, 1]], [[0, 1]]]


@pytest.mark.parametrize(
    "parameter", [{"inference": "all"}, {"probes": 0}, {"probes": 2.5}, {"risk": 1}, {"effort": float("nan")}]
)
def test_a_bad_parameter_is_named(parameter):
    with pytest.raises(InputError, match=next(iter(parameter))):
        Hybrid(**parameter)


def test_each_question_has_its_reason_in_the_log(caplog):
    sudoku = catalog.sudoku(2)
    with caplog.at_level(logging.INFO, "hybrid"):
        result = hybrid.acquire(sudoku.problem, sudoku.oracle, partial=True, careful=True)
    assert len(caplog.messages) == result.queries and all(m.startswith("Asking to ") for m in caplog.messages)


@pytest.mark.parametrize("flags", [[], ["-v"]])
def test_the_command_shows_the_reasons_if_asked_to(tmp_path, capsys, flags):
    (tmp_path / "rows.csv").write_text("a,b,c\n1,2,3\n2,3,1\n")
    oracle = "sh -c 'while read line; do echo yes; done'"
    options = ["--language", "comparisons", "--oracle", oracle, "--set", "inference=rules", *flags]
    assert main(["learn", str(tmp_path / "rows.csv"), *options]) == 0
    assert ("Asking to " in capsys.readouterr().err) == bool(flags)


def test_a_proof_that_explains_a_probe_does_not_make_trust_come_and_go(monkeypatch):
    """Each time that trust is withdrawn, every proof is made again."""
    queens, proofs, entail = catalog.queens(6), [], Beliefs.entail
    monkeypatch.setattr(Beliefs, "entail", lambda *args, **more: proofs.append(entail(*args, **more)))
    result = hybrid.acquire(queens.problem, queens.oracle, solutions=queens.solutions(1, 0))
    assert queens.equivalent(result.model) and len(proofs) < 300
