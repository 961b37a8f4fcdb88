"""The preStop hook when things go wrong, beside stand-ins for Ray's processes."""

import contextlib
import signal
import socket
import subprocess
import uuid
from pathlib import Path

import pytest

HOOK = (Path(__file__).parents[2] / "src" / "ray" / "scripts" / "drain.sh").read_text()


class Pod:
    """`request` stands in for Python. The connection is the raylet's to GCS."""

    def __init__(self, stack, folder, request):
        self._stack, self._folder = stack, folder
        self.env = {"RAY_CLOUD_INSTANCE_ID": uuid.uuid4().hex}
        gcs = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.connection = stack.enter_context(socket.create_connection(gcs.getsockname()))
        python = folder / "python"
        python.write_text(f"#!/bin/bash\n{request}\n")
        python.chmod(0o755)
        (folder / "ray").write_text("read")
        self.raylet = self._start(
            *("/ray/raylet", "-c", "read", f"--gcs-address=127.0.0.1:{gcs.getsockname()[1]}"),
            *("--node_id=abc", f"--python_worker_command={python} worker.py"),
            TOKEN="set by the command",
        )
        self.starter = self._start("python", folder / "ray", "start")

    def _start(self, *words, **env):
        with (self._folder / "log").open("a") as log:
            process = subprocess.Popen(
                words, executable="/bin/bash", env=self.env | env, stdin=subprocess.PIPE, stdout=log
            )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def hook(self, **env):
        return self._start("bash", "-c", f"seconds=9\n{HOOK}", **env)

    def log(self):
        return (self._folder / "log").read_text()


@pytest.fixture
def start_pod(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda request: Pod(stack, tmp_path, request)


def assert_waits(hook):
    with pytest.raises(subprocess.TimeoutExpired):
        hook.wait(1)


def test_it_waits_for_the_raylet_and_then_ends_ray_start(start_pod):
    pod = start_pod('echo "$4 $6 $TOKEN"')
    hook = pod.hook()
    assert_waits(hook)
    pod.raylet.kill()
    assert hook.wait(10) == 0
    assert pod.starter.wait(10) == -signal.SIGTERM
    assert "abc 9 set by the command" in pod.log()


def test_it_ends_with_the_head_even_while_its_request_hangs(start_pod):
    pod = start_pod("exec /bin/sleep 30")
    hook = pod.hook()
    assert_waits(hook)
    pod.connection.close()
    assert hook.wait(10) == 0


def test_it_ends_if_ray_does_not_take_the_request(start_pod):
    pod = start_pod("exit 1")
    assert pod.hook().wait(10) == 0
    assert "did not take the request" in pod.log()


def test_it_leaves_another_pods_processes_alone(start_pod):
    pod = start_pod("echo asked")
    assert pod.hook(RAY_CLOUD_INSTANCE_ID=uuid.uuid4().hex).wait(10) == 0
    assert pod.starter.poll() is None
    assert pod.log() == ""
