"""The bash programs that the operator puts in pods, against sockets on loopback."""

import contextlib
import os
import socket
import subprocess
import threading
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "src" / "ray" / "scripts"


@contextlib.contextmanager
def server(behave):
    def serve():
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as connection, contextlib.suppress(OSError):
                    behave(connection)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1]


@contextlib.contextmanager
def closed_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def speak_first(connection):
    connection.sendall(b"\0\0\0\4\0\0\0\0\0")


def stay_silent(connection):
    connection.recv(1)


def hang_up(_):
    pass


@contextlib.contextmanager
def script(name, **variables):
    """It gets an empty PATH, so it can use nothing but bash."""
    environment = {"PATH": os.devnull} | {key: str(value) for key, value in variables.items()}
    source = "".join((SCRIPTS / part).read_text() for part in ("reach.sh", name))
    command = ["/bin/bash", "-c", source]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=environment, text=True, **output) as process:
        try:
            yield process
        finally:
            process.kill()


def waiter(tmp_path, port, address="127.0.0.1", name="127.0.0.1"):
    (tmp_path / "signal").write_text(address)
    return script("wait_for_head.sh", port=port, signal=tmp_path / "signal", FQ_RAY_IP=name)


@pytest.mark.parametrize("gcs", [speak_first, stay_silent])
def test_a_worker_goes_on_at_the_first_try_when_gcs_is_there(tmp_path, gcs):
    with server(gcs) as port, waiter(tmp_path, port) as process:
        assert process.communicate(timeout=20)[0] == "GCS is ready.\n"
        assert process.returncode == 0


def test_a_worker_waits_for_the_signal_and_ends_on_sigterm(tmp_path):
    with server(speak_first) as port, waiter(tmp_path, port, address="") as process:
        assert "operator: the head has no address yet" in process.stdout.readline()
        (tmp_path / "signal").write_text("127.0.0.1")
        assert process.wait(20) == 0
    with closed_port() as port, waiter(tmp_path, port) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(20) == 143


def test_a_worker_that_is_told_so_goes_on_without_looking(tmp_path):
    with closed_port() as port, waiter(tmp_path, port, address="127.0.0.1\nready") as process:
        assert process.wait(20) == 0


def test_the_only_line_names_the_step_that_fails(tmp_path):
    def first_line(port, **addresses):
        with waiter(tmp_path, port, **addresses) as process:
            return process.stdout.readline().removeprefix("Waiting for the head. ").strip()

    with closed_port() as port:
        assert first_line(port) == f"TCP: 127.0.0.1:{port} refuses the connection"
    with server(hang_up) as port:
        assert first_line(port) == f"GCS: 127.0.0.1:{port} hangs up"
    with server(speak_first) as port:
        # The resolver refuses this name without asking a server.
        assert first_line(port, name="no..name") == "DNS: no..name does not resolve"


@pytest.mark.parametrize(("statuses", "seconds", "code"), [([503, 503, 200], 20, 0), ([503], 0, 1)])
def test_the_probe_polls_until_the_agent_is_healthy(statuses, seconds, code):
    requests = []

    def answer(connection):
        requests.append(connection.recv(1024).split(b"\r")[0])
        connection.sendall(b"HTTP/1.0 %d X\r\n\r\n" % statuses[len(requests) - 1])

    with (
        server(answer) as port,
        script("poll_health.sh", checks=f"{port}/api/healthz", seconds=seconds) as process,
    ):
        assert process.wait(30) == code
    assert requests == [b"GET /api/healthz HTTP/1.0"] * len(statuses)


@pytest.mark.parametrize("form", ["{}", "redis://{}", "rediss://user:secret@{},other:1"])
def test_a_head_waits_for_redis_without_showing_its_password(form):
    with socket.socket() as redis:
        redis.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{redis.getsockname()[1]}"
        with script("wait_for_redis.sh", RAY_REDIS_ADDRESS=form.format(address)) as process:
            line = process.stdout.readline()
            assert line == f"Waiting for Redis. TCP: {address} refuses the connection\n"
            redis.listen()
            assert process.communicate(timeout=20)[0] == "Redis answers.\n"


@pytest.mark.parametrize("address", ["", "redis", "redis:port"])
def test_a_head_leaves_a_misshapen_redis_address_to_ray(address):
    with script("wait_for_redis.sh", RAY_REDIS_ADDRESS=address) as process:
        assert process.communicate(timeout=20)[0] == ""
        assert process.returncode == 0
