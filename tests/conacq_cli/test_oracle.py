import shlex
import sys
import tempfile
import time

import pytest

from conacq import OracleError
from conacq.solving.cpsat import OutOfTime
from conacq_cli.oracle import Program

PATIENT = 60
QUESTION = {"a": 1, "b": [None, "Zoë"]}
HUGE = {"a": ["long name"] * 100_000}


def python(code):
    return shlex.join([sys.executable, "-S", "-c", code])


def failure(command, timeout=PATIENT, question=QUESTION):
    with pytest.raises(OracleError) as caught, Program(command, timeout) as oracle:
        oracle(question)
    return str(caught.value)


def test_a_command_is_started_once_and_reads_one_assignment_a_line(tmp_path):
    log = tmp_path / "log"
    command = f'echo start >> {log}; while read -r line; do printf "%s\\n" "$line" >> {log}; echo yes; done'
    with Program(command, PATIENT) as oracle:
        assert [oracle({"a": 1}), oracle({"a": None})] == [True, True]
    assert log.read_text().splitlines() == ["start", '{"a": 1}', '{"a": null}']


def test_letter_case_and_spaces_in_an_answer_do_not_matter():
    with Program(r"read line; printf ' YES\r\n'; read line; printf No", PATIENT) as oracle:
        assert [oracle(QUESTION), oracle(QUESTION)] == [True, False]


def test_a_question_larger_than_a_pipe_arrives_whole():
    command = python("import json; print('yes' if len(json.loads(input())['a']) == 100_000 else 'no')")
    with Program(command, PATIENT) as oracle:
        assert oracle(HUGE) is True


def test_a_command_may_finish_its_work_after_the_last_question(tmp_path):
    with Program(f"while read line; do echo no; done; echo bye; touch {tmp_path}/done", PATIENT) as oracle:
        oracle(QUESTION)
    assert (tmp_path / "done").exists()


def test_braces_become_the_quoted_path_of_a_file_that_is_then_removed(tmp_path, monkeypatch):
    folder = tmp_path / "it's $(a) folder"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with Program("grep -q null {} && echo yes || echo no", PATIENT) as oracle:
        assert [oracle({"a": None}), oracle({"a": 1})] == [True, False]
    assert not list(folder.iterdir())


def test_a_run_for_one_question_may_exit_with_status_1_after_no():
    with Program(": {}; echo no; exit 1", PATIENT) as oracle:
        assert oracle(QUESTION) is False


def test_a_talkative_error_stream_does_not_block_the_answer():
    with Program("read line; head -c 2000000 /dev/zero >&2; echo yes", PATIENT) as oracle:
        assert oracle(QUESTION) is True


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("read line; echo broken >&2; exit 3", "status 3 without answering. Its error stream ends: broken"),
        ("read line; kill -9 $$", "killed by signal 9"),
        ("no-such-checker", "not found"),
        ("read line; echo maybe", "printed 'maybe'"),
        ("read line; echo", "printed ''"),
        (r"read line; printf '\377\n'", "not just yes or no"),
        (r"read line; printf 'yes\nyes\n'", "not just yes or no"),
        ("read line; echo yes; read line; echo no", "more answers than there were questions"),
        ("echo yes; sleep 600", "without reading the question"),
        ("exec <&-; echo yes; sleep 600", "without reading the question"),
        ("cat /dev/zero", "flooded its output stream"),
        ("cat /dev/zero >&2", "flooded its error stream"),
        (": {}", "exited with status 0 without answering"),
        (": {}; echo yes; exit 1", "exited with status 1 after its answer"),
        (": {}; yes", "flooded its output stream"),
    ],
)
def test_a_failure_is_named_in_one_short_line(command, message):
    text = failure(command)
    assert message in text
    assert "\n" not in text and len(text) < 500


def test_the_end_of_a_traceback_is_quoted():
    assert failure(python("input(); {0: 0}['grid']")).endswith("KeyError: 'grid'")


def test_a_silent_timeout_hints_at_flushing():
    assert "flush" in failure("read line; sleep 600", timeout=0.05)


@pytest.mark.parametrize("command", ["sleep 600", "exec <&- >&- 2>&-; sleep 600", ": {}; sleep 600"])
def test_the_timeout_holds_for_a_command_that_never_reads(command):
    assert "no answer within 0.05 s" in failure(command, timeout=0.05, question=HUGE)


def test_a_deadline_ends_the_wait_for_a_hanging_command():
    with pytest.raises(OutOfTime), Program("sleep 600", 600, time.monotonic() + 0.05) as oracle:
        oracle(QUESTION)


@pytest.mark.parametrize("rest", ["exit 1", "echo what; wait", ": {}; exit 1", "cat /dev/zero"])
def test_a_failure_leaves_no_grandchild(tmp_path, wait_until_gone, rest):
    failure(f"trap '' TERM; sleep 600 & echo $! > {tmp_path}/pid; {rest}")
    wait_until_gone(tmp_path / "pid")


@pytest.mark.parametrize("start", ["read line", ": {}"])
def test_success_leaves_no_grandchild(tmp_path, wait_until_gone, start):
    with Program(f"{start}; sleep 600 & echo $! > {tmp_path}/pid; echo yes", PATIENT) as oracle:
        assert oracle(QUESTION) is True
    wait_until_gone(tmp_path / "pid")


def test_an_answer_after_the_deadline_is_not_one_too_many():
    late = Program("read line; sleep 0.2; echo yes", PATIENT, time.monotonic() + 0.05)
    with late, pytest.raises(OutOfTime):
        late(QUESTION)
