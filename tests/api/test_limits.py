"""Input past a limit is refused, with the limit named, in little time and memory."""

import contextlib
import json
import os
import socket
import subprocess

import pytest

from tests.harness import (
    Gateway,
    eventually,
    free_port,
    http2,
    ray_cluster,
    ray_job,
    rayway_binary,
    worker_group,
)
from tests.harness.user_end import dashboard, read_request

from .test_jobs import cluster_spec, start_head, status


def capped(*arguments, text="", **env):
    """With 512 MiB of address space and 5 s of CPU, except that sanitizers need far more."""
    binary = rayway_binary()
    caps = [] if "sanitize" in binary.parts else ["prlimit", f"--as={512 << 20}", "--cpu=5"]
    result = subprocess.run(
        [*caps, binary, *arguments],
        input=text,
        capture_output=True,
        text=True,
        timeout=60,
        env={"PATH": os.environ["PATH"], **env},
    )
    assert result.returncode in (1, 2), result.stderr
    return result.stdout + result.stderr


def service(applications):
    config = json.dumps({"applications": applications})
    spec = {"rayClusterConfig": ray_cluster()["spec"], "serveConfigV2": config}
    return ray_cluster() | {"kind": "RayService", "spec": spec}


def doubling(levels):
    lines = [f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]" for n in range(1, levels)]
    return "\n".join([f"a0: &a0 {'x' * 1000}", *lines])


INPUTS = {
    "53": lambda: ray_cluster("a" * 54),
    "150000 pods": lambda: ray_cluster(workers=2**31 - 1),
    "1000 groups": lambda: ray_cluster(workers=[worker_group(f"g{n}") for n in range(1001)]),
    "1 to 10000": lambda: ray_cluster(workers=[worker_group(numOfHosts=10_001)]),
    "120 KiB": lambda: ray_job(entrypoint="x" * (121 << 10)),
    "200 KiB": lambda: service([{"name": "a", "import_path": "x" * (200 << 10)}]),
    "1000 applications": lambda: service([{"name": f"a{n}"} for n in range(1001)]),
    "128 bytes": lambda: service([{"name": "a" * 129}]),
    "8 MiB": lambda: "a: " + "x" * (9 << 20),
    "200": lambda: "[" * 1_000_000,
    "aliases": lambda: doubling(60),
}


@pytest.mark.parametrize("limit", INPUTS)
def test_a_manifest_past_a_limit(limit):
    made = INPUTS[limit]()
    text = made if isinstance(made, str) else json.dumps(made)
    assert limit in " ".join(capped("doctor", "-f", "-", text=text).split())


@pytest.mark.parametrize(
    "arguments",
    [
        ["doctor", "-f", "/dev/zero"],
        ["status", "--kubeconfig=/dev/zero"],
        ["gateway", "--listen=127.0.0.1:0", "--cluster=a=127.0.0.1", "--token-file=/dev/zero"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_file_without_an_end(arguments):
    assert "/dev/zero is larger than 16 MiB" in capped(*arguments)


def test_a_token_too_long_for_a_header(serve):
    url = f"http://127.0.0.1:{serve(dashboard([])).port}"
    assert "16384" in capped("connect", url, "--listen=0", RAYWAY_TOKEN="x" * 16_385)


def test_an_address_too_long_to_be_one(serve):
    url = f"http://127.0.0.1:{serve(dashboard([])).port}/{'a' * 2000}"
    assert "2000 characters" in " ".join(capped("doctor", url).split())


def test_a_head_whose_reply_has_no_end_costs_the_operator_little(operator, api, node, serve):
    sizes = []

    def flood(caller):
        read_request(caller)
        caller.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        sent = 0
        with contextlib.suppress(ConnectionError):
            while sent < 256 << 20:
                sent += caller.send(b"[" * (1 << 20))
        sizes.append(sent)

    api.create(ray_job(rayClusterSpec=cluster_spec(serve(flood).port), submissionMode="HTTPMode"))
    start_head(api, node)
    # The kernel's buffers hold some.
    assert eventually(lambda: sizes)[0] < 40 << 20
    eventually(lambda: "limit" in status(api)["message"])


def test_connect_refuses_a_connection_past_its_limit(serve, run_rayway, tmp_path):
    (tmp_path / "token").write_text("word")
    ports = f"dashboard={serve(dashboard([])).port},gcs={free_port()}"
    flags = [f"--cluster=demo=127.0.0.1,{ports}", f"--token-file={tmp_path / 'token'}"]
    with Gateway(tmp_path / "gateway.log", flags) as gateway, contextlib.ExitStack() as stack:
        url = f"http://{gateway.address}/default/demo"
        command = run_rayway("connect", url, "--listen=0", "-o", "json", RAYWAY_TOKEN="word")
        address = ("127.0.0.1", json.loads(command.output())["port"])
        callers = [stack.enter_context(socket.create_connection(address, 5)) for _ in range(257)]
        assert callers[-1].recv(1) == b""
        command.says("256 are open already")


def test_a_request_past_those_held_for_a_starting_cluster_gets_503(
    control_plane, api, create, tmp_path
):
    create()
    flags = [f"--kubeconfig={control_plane.kubeconfig}", f"--namespace={api.namespace}"]
    fields = {":method": "GET", "authorization": f"Bearer {api.credentials.token}"}
    url = f"/{api.namespace}/demo"
    with Gateway(tmp_path / "gateway.log", flags) as gateway, contextlib.ExitStack() as stack:
        *holders, last = (stack.enter_context(http2.connect(gateway.port)) for _ in range(3))
        assert last.open(f"{url}/_rayway/info", fields, end=True).wait().headers[":status"] == "200"
        for peer in holders * 1000:
            peer.open(f"{url}/api/version", fields, end=True)
        eventually(lambda: gateway.metrics()["rayway_gateway_open_requests"] == 2000)
        refused = last.open(f"{url}/api/version", fields, end=True).wait(timeout=5)
        assert refused.headers["rayway-refusal"] == "starting"
