"""Past each of its limits the gateway refuses at once, and its memory stays bounded."""

import contextlib
import socket
import time

import pytest

from tests.harness import eventually, frames
from tests.harness.frames import PREFACE, block, frame, headers, request, reset

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
GREETING = PREFACE + frame(frames.SETTINGS, 1)
BEARER = ("authorization", "Bearer the-token")
GRPC = (("content-type", "application/grpc"), ("client_id", "c"))
# With a message of some hundred bytes in its reply's head.
REFUSED_CALL = request("/ray.rpc.RayletDriver/KVGet", "POST", *GRPC)
SHED = "rayway_gateway_shed_requests_total"
CONNECTIONS = "rayway_gateway_connections"
OPEN = "rayway_gateway_open_requests"


def deaf_caller(stage):
    """Its buffers are small, so the gateway is soon left with what it does not read."""
    sock = stage.stack.enter_context(socket.socket())
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    sock.settimeout(20)
    sock.connect(("127.0.0.1", stage.gateway.port))
    return sock


def send(sock, data):
    with contextlib.suppress(ConnectionError):
        sock.sendall(data)


def reset_answered_calls(caller):
    """9,000, which is within the limit on resets, each once its reply is queued."""
    caller.settimeout(1)
    with contextlib.suppress(ConnectionError, TimeoutError):
        for first in range(3, 18_000, 1000):
            for step in (lambda stream: headers(stream, REFUSED_CALL), reset):
                caller.sendall(b"".join(map(step, range(first, first + 1000, 2))))
                time.sleep(0.05)


@pytest.fixture
def waiting_request(stage):
    """Starts the gateway with a granted request in flight, which must outlast the test."""
    stage.start("--access-log=false")
    caller = stage.dial()
    caller.sendall(stage.request())
    head = stage.dashboard.accept()
    stage.read_until(head)
    caller.sendall(b"GET /api/x HTTP/1.1\r\nA: " + b"x" * 30_000)
    yield
    head.sendall(OK)
    assert stage.read_until(caller, b"ok").startswith(b"HTTP/1.1 200 ")


def test_many_empty_fields_count_as_large_headers(stage):
    stage.start()
    caller = stage.dial()
    caller.sendall(b"GET / HTTP/1.1\r\n" + b"a:\r\n" * 2100)
    caller.settimeout(5)
    assert stage.read_until(caller).startswith(b"HTTP/1.1 431 ")


@pytest.mark.parametrize(
    ("start", "callers"),
    [
        (b"GET / HTTP/1.1\r\n" + b"a:\r\n" * 1900, 700),
        (
            GREETING
            + frame(frames.HEADERS, 0, 1, request("/") + block([("a", "")], True) + b"\xbe" * 1900),
            700,
        ),
        (GREETING + frame(frames.GOAWAY, 0, 0, bytes(1 << 20))[:-1], 200),
    ],
    ids=["HTTP/1.1 head", "HTTP/2 head", "GOAWAY"],
)
def test_what_strangers_leave_unfinished_has_bounded_memory(stage, waiting_request, start, callers):
    for _ in range(callers):
        send(stage.dial(), start)
    eventually(lambda: stage.gateway.metrics()[SHED] > callers / 10, timeout=5)


def test_a_stranger_that_takes_no_replies_is_no_longer_read(stage):
    gateway = stage.start("--access-log=false")
    caller = deaf_caller(stage)
    caller.sendall(GREETING)
    reset_answered_calls(caller)
    begun = sum(count for name, count in gateway.metrics().items() if "requests" in name)
    assert 0 < begun < 6000


def test_a_caller_with_access_cannot_pile_up_replies_to_calls_that_it_resets(stage):
    gateway = stage.start("--access-log=false")
    caller = deaf_caller(stage)
    caller.sendall(GREETING + headers(1, request("/api/x", "GET", BEARER)))
    stage.read_until(stage.dashboard.accept())
    reset_answered_calls(caller)
    eventually(lambda: gateway.metrics()[CONNECTIONS] == 0, timeout=5)


def test_a_caller_that_leaves_while_it_is_not_being_read_is_noticed(stage):
    gateway = stage.start("--access-log=false")
    caller = deaf_caller(stage)
    caller.sendall(stage.request() * 1500)
    head = stage.dashboard.accept()
    head.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    head.settimeout(0.5)
    with pytest.raises(TimeoutError):
        head.sendall(bytes(128 << 20))
    caller.close()
    eventually(lambda: gateway.metrics()[CONNECTIONS] == gateway.metrics()[OPEN] == 0, timeout=5)


def test_a_stranger_that_reads_gets_every_reply(stage):
    stage.start(tls=True)
    peer = stage.connect()
    calls = [stage.call(peer, authorization="") for _ in range(900)]
    assert {call.wait(timeout=5).status[0] for call in calls} == {9}


def test_a_stream_past_the_limit_is_refused(stage):
    stage.start()
    caller = stage.dial()
    call = request("/ray.rpc.RayletDriver/KVGet", "POST", BEARER, *GRPC)
    caller.sendall(PREFACE + b"".join(headers(one, call, end=False) for one in range(1, 2002, 2)))
    refused = frame(frames.RST_STREAM, 0, 2001, (7).to_bytes(4))
    assert stage.read_until(caller, refused).endswith(refused)


def test_too_many_resets_end_the_connection(stage):
    gateway = stage.start("--access-log=false")
    caller, call = stage.dial(), request("/api/x")
    send(caller, GREETING + b"".join(headers(n, call) + reset(n) for n in range(1, 60_000, 2)))
    with contextlib.suppress(ConnectionError):
        stage.read_until(caller, b"")
    eventually(lambda: gateway.metrics()[CONNECTIONS] == 0, timeout=5)


def test_a_body_for_the_gateway_itself_is_refused_before_its_end(stage):
    stage.start()
    caller = stage.dial()
    line = "POST /default/demo/_rayway/dial-back"
    caller.sendall(stage.request(line, f"Content-Length: {1 << 30}") + bytes(33 << 10))
    caller.settimeout(5)
    assert b"over 32 KiB" in stage.read_until(caller, b"10 s.")


def test_a_ray_client_question_is_refused_by_the_length_that_it_declares(stage):
    stage.start()
    call = stage.call(stage.connect(), "RayletDriver/ClusterInfo", authorization="")
    assert call.send(b"\0" + ((16 << 10) + 1).to_bytes(4)).wait(timeout=5).status[0] == 9


@pytest.mark.full
def test_a_request_past_the_connections_to_one_port_gets_503(stage):
    stage.start("--access-log=false")
    fields = {":method": "GET", "authorization": BEARER[1]}
    for _ in range(2):
        peer = stage.connect()
        for _ in range(512):
            peer.open("/api/x", fields, end=True)
            stage.dashboard.accept()
    refused = peer.open("/api/x", fields, end=True).wait(timeout=5)
    assert (refused.headers[":status"], b"as many requests" in refused.body) == ("503", True)


@pytest.mark.full
def test_a_call_past_the_streams_to_one_port_is_unavailable(stage):
    gateway = stage.start("--access-log=false")
    call = request("/ray.rpc.RayletDriver/KVGet", "POST", BEARER, *GRPC)
    calls = b"".join(headers(stream, call, end=False) for stream in range(1, 2000, 2))
    allow = frame(frames.SETTINGS, 0, 0, b"\0\3" + (1000).to_bytes(4))
    for number in range(1, 21):
        # The first call makes the connection, which must hear that it may carry the others.
        caller = stage.dial()
        first = len(headers(1, call))
        caller.sendall(PREFACE + calls[:first])
        head = stage.client_port.accept()
        head.sendall(allow)
        stage.read_until(head, frame(frames.SETTINGS, 1))
        caller.sendall(calls[first:])
        eventually(lambda count=number * 1000: gateway.metrics()[OPEN] == count)
    code, message = stage.call(stage.connect()).wait(timeout=5).status
    assert (code, "as many requests" in message) == (14, True)
