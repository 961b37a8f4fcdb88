"""One gateway meets each kind of hostile caller in turn, while a bystander keeps using it."""

import collections
import contextlib
import functools
import http.client
import random
import socket
import ssl
import time

import pytest

from bench.usage import cpu_seconds
from tests.harness import Gateway, eventually, free_port, http2
from tests.harness.certificates import self_signed
from tests.harness.user_end import TcpServer

from . import hostile_callers
from .background import repeating
from .hostile_callers import GRPC, KV_GET, TOKEN, Wire
from .hostile_heads import SMUGGLED, Dashboard, DyingGrpc, answer_calls

BUFFER_MIB = 32
# That, 64 for callers without access, and the rest for the code and the connections.
MEMORY_MIB = BUFFER_MIB + 64 + 64
KEPT_OPEN = 300
# Of the gateway's own CPU time, so that a busy machine does not count.
PATIENCE_SECONDS = 2
BYSTANDER = {"rayway-target": "default/bystander", "authorization": "Bearer token-of-bystander"}


@pytest.fixture(scope="module")
def certificate_and_key(tmp_path_factory):
    return self_signed(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def dashboard():
    return Dashboard()


@pytest.fixture
def gateway(tmp_path, certificate_and_key, dashboard, dice):
    certificate, key = certificate_and_key
    flags = [f"--tls-cert={certificate}", f"--tls-key={key}", "--allow-cleartext"]
    flags += [f"--buffer-limit={BUFFER_MIB}", "--access-log=false"]
    heads = {
        "target": (TOKEN, dashboard, DyingGrpc(dice)),
        "bystander": ("token-of-bystander", Dashboard(), answer_calls),
    }
    with contextlib.ExitStack() as stack:
        for name, (token, *handlers) in heads.items():
            web, grpc = (stack.enter_context(contextlib.closing(TcpServer(h))) for h in handlers)
            (tmp_path / name).write_text(token)
            ports = f"dashboard={web.port},client={grpc.port},gcs={free_port()}"
            flags += [f"--cluster={name}=127.0.0.1,{ports}", f"--token-file={tmp_path / name}"]
        yield stack.enter_context(Gateway(tmp_path / "gateway.log", flags))


@pytest.fixture(scope="module")
def tls(certificate_and_key):
    return ssl.create_default_context(cafile=certificate_and_key[0])


@pytest.fixture
def bystander(gateway):
    """Makes a call on a connection that it keeps, and a request on a new one. None may fail."""
    waits = []

    def step():
        began = cpu_seconds(gateway.process.pid)
        call = peer.open(KV_GET, BYSTANDER | dict(GRPC), end=True).wait()
        assert (call.body, call.status) == (b"ok", (0, ""))
        with contextlib.closing(http.client.HTTPConnection(gateway.address, timeout=20)) as link:
            link.request("GET", "/api/version", headers=BYSTANDER)
            assert link.getresponse().read() == b"ok"
        waits.append(cpu_seconds(gateway.process.pid) - began)

    with http2.connect(gateway.port) as peer:
        step()
        with repeating(step, pause=0.02):
            yield
    print(f"The bystander's longest wait of {len(waits)}: {max(waits):.3f} s of CPU")
    assert max(waits) < PATIENCE_SECONDS
    assert "unexpectedly" not in gateway.output()
    # Whatever was held for the callers goes with them.
    for gauge in ("connections", "tunnels", "open_requests", "buffered_bytes"):
        series = f"rayway_gateway_{gauge}"
        eventually(lambda series=series: gateway.metrics()[series] == 0, what=f"no {gauge}")


@pytest.mark.parametrize("send", hostile_callers.ALL)
def test_a_flood_harms_nobody_else(gateway, dashboard, tls, bystander, dice, seconds, send):
    wires, made = collections.deque(), []

    def flood(seeds):
        dice = random.Random(seeds.random())
        wire = Wire.open(gateway.port, dice.choice([None, None, tls]), dice.random() < 0.2)
        # The gateway may hang up, or stop reading.
        with contextlib.suppress(OSError):
            send(wire, dice)
        wires.append(wire)
        made.append(1)
        if len(wires) > KEPT_OPEN:
            wires.popleft().socket.close()

    with repeating(*(functools.partial(flood, random.Random(dice.random())) for _ in range(16))):
        time.sleep(seconds * 0.1 / len(hostile_callers.ALL))
    for wire in wires:
        wire.socket.close()

    print(f"{len(made)} connections; peak {gateway.memory_mib(peak=True):.0f} MiB")
    assert gateway.memory_mib(peak=True) < MEMORY_MIB
    assert not [line for line in set(dashboard.lines) if SMUGGLED.encode() in line]


def test_headers_that_trickle_in_are_cut_off_in_time(gateway, bystander):
    slow = [socket.create_connection(("127.0.0.1", gateway.port)) for _ in range(KEPT_OPEN)]
    for sock in slow:
        sock.sendall(b"GET / HTTP/1.1\r\nSlow: ")

    def is_open(sock):
        with contextlib.suppress(ConnectionError):
            return sock.send(b"x")
        return sock.close()

    def all_are_closed():
        slow[:] = filter(is_open, slow)
        time.sleep(0.3)
        return not slow

    eventually(all_are_closed, timeout=16)
