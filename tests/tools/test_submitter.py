"""The program that the operator puts in a job's submitter."""

import contextlib
import json
import os
import random
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import consistently, eventually
from tests.harness.stand_in_jobs import StandInJobs
from tests.tools.test_pod_scripts import server

SCRIPT = Path(__file__).parents[2] / "src" / "ray" / "scripts" / "submit_job.py"
program = runpy.run_path(str(SCRIPT))


def words(command, env):
    line = ["/bin/bash", "-fc", f"printf '[%s]' {command}"]
    return subprocess.run(line, env=env, capture_output=True, text=True, check=True).stdout


def test_variables_give_the_words_that_a_shell_here_would_make(monkeypatch):
    pieces = ["$A", '"$A"', "${A}x", '"x${A:-d}"', "'$A'", r"\$A", "\"'$A'\"", r"'\'", r'"\"$A"']
    draw = random.Random(1)
    for _ in range(60):
        value = "x" + "".join(draw.choices(" ;&|$`'\"\\(a\n", k=6)) + "x"
        command = " ".join(draw.choices(pieces, k=4))
        monkeypatch.setenv("A", value)
        assert words(program["expand_command"](command), {}) == words(command, {"A": value})


@pytest.mark.parametrize(
    ("command", "expanded"),
    [
        ("a $A && b $(A) | c > $ELSEWHERE", "a 1 && b 1 | c > $ELSEWHERE"),
        ("echo '$(A)' $(date) $$A", "echo '1' $(date) $$A"),
        ("A=2; echo $A", "A=2; echo $A"),
        ("for A in x; do echo $A $PWD; done", "for A in x; do echo $A $PWD; done"),
        ("run --A=$A x.A=$A --env A=$(A)", "run --A=1 x.A=1 --env A=1"),
        ("A=$A run && run ${A:?} ${B%/}", "A=1 run && run ${A:?} b"),
        ("env A=$A run ${A:?}", "env A=1 run 1"),
    ],
)
def test_what_the_cluster_defines_is_left_to_it(monkeypatch, command, expanded):
    monkeypatch.setenv("A", "1")
    monkeypatch.setenv("B", "b/")
    assert program["expand_command"](command) == expanded


@pytest.fixture
def ray():
    with StandInJobs() as stand_in:
        yield stand_in


@pytest.fixture
def start(ray, tmp_path):
    def order(verb):
        (tmp_path / "next").write_text(verb and f"{verb} 127.0.0.1:{ray.port} session_1")
        (tmp_path / "next").rename(tmp_path / "order")

    def start(verb, entrypoint="work"):
        order(verb)
        submission = {"entrypoint": entrypoint, "submission_id": "j", "runtime_env": {"a": "$A"}}
        env = {
            "A": "1",
            "RAYWAY_ORDER_FILE": str(tmp_path / "order"),
            "RAYWAY_VERDICT_FILE": str(tmp_path / "verdict"),
            "RAYWAY_SUBMISSION": json.dumps(submission),
        }
        command = [sys.executable, SCRIPT]
        process = subprocess.Popen(command, env=os.environ | env, stdout=subprocess.PIPE, text=True)
        stack.enter_context(process)
        stack.callback(process.kill)
        process.order = order
        process.verdict = lambda: json.loads((tmp_path / "verdict").read_text())
        return process

    with contextlib.ExitStack() as stack:
        yield start


def test_it_waits_for_its_order_and_exits_0_after_a_failure_without_quoting_the_log(ray, start):
    submitter = start("")
    assert "waiting" in submitter.stdout.readline()
    assert not ray.submissions
    submitter.order("submit")
    ((_, submission),) = eventually(lambda: ray.jobs and ray.submissions)
    assert submission["runtime_env"] == {"a": "1"}
    ray.finish("FAILED", "password")
    assert "the log\n" in submitter.stdout.read()
    assert submitter.wait() == 0
    assert submitter.verdict().keys() == {"status", "start_time", "end_time"}


def test_a_head_that_restarts_between_the_check_and_the_submission_gets_none(ray, start):
    ray.restart_after = 1
    submitter = start("submit")
    assert any("has restarted" in line for line in submitter.stdout)
    assert not ray.submissions
    submitter.order("stop")
    assert submitter.wait(20) == 0


def test_a_job_that_vanishes_is_not_submitted_again(ray, start):
    submitter = start("submit")
    assert "submitted" in submitter.stdout.readline()
    ray.jobs.clear()
    consistently(lambda: len(ray.submissions) == 1, 0.3)


def test_a_refusal_is_reported(start):
    submitter = start("submit", "refuse")
    assert "a trace" in submitter.stdout.read()
    assert (submitter.wait(), submitter.verdict()) == (1, {"refused": True})


@pytest.mark.parametrize(
    ("status", "requests"),
    [
        (
            '{"initContainers": ["istio-init"], "containers": ["istio-proxy"]}',
            [b"POST /quitquitquit"],
        ),
        ('{"initContainers": ["istio-proxy"], "containers": null}', []),
        ("", []),
    ],
)
def test_it_ends_a_proxy_that_would_outlive_it(monkeypatch, status, requests):
    seen = []

    def answer(connection):
        seen.append(connection.recv(1024).partition(b" HTTP")[0])
        connection.sendall(b"HTTP/1.0 200 OK\r\n\r\n")

    end_mesh_proxy = program["end_mesh_proxy"]
    monkeypatch.setenv("RAYWAY_ISTIO_STATUS", status)
    with server(answer) as port:
        monkeypatch.setitem(end_mesh_proxy.__globals__, "ISTIO_AGENT_PORT", port)
        end_mesh_proxy()
    assert seen == requests


def test_it_gives_up_on_a_head_that_never_takes_the_job(ray, tmp_path, monkeypatch):
    ray.token = "another"
    (tmp_path / "order").write_text(f"submit 127.0.0.1:{ray.port} session_1")
    monkeypatch.setenv("RAYWAY_ORDER_FILE", str(tmp_path / "order"))
    submitter = program["Submitter"]({"submission_id": "j"})
    monkeypatch.setitem(submitter.run.__globals__, "SUBMISSION_PATIENCE", 0)
    with pytest.raises(SystemExit, match="status 401"):
        submitter.run()
