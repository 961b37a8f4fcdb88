"""What a caller may send to the gateway. Each function uses one connection."""

import contextlib
import random
import socket
import ssl
import time
from dataclasses import dataclass

from tests.harness import frames
from tests.harness.frames import END_HEADERS, PREFACE, block, frame, headers, request, reset

from .hostile_heads import SMUGGLED

TOKEN = "token-of-target"
ROUTE = ("rayway-target", "default/target")
BEARER = ("authorization", f"Bearer {TOKEN}")
GRPC = (("content-type", "application/grpc"), ("client_id", "c"))
KV_GET = "/ray.rpc.RayletDriver/KVGet"
GREETING = PREFACE + frame(frames.SETTINGS, 1)


def http1(line: str, *lines: str, token: str = TOKEN) -> bytes:
    fields = ["Host: localhost", ": ".join(ROUTE), f"Authorization: Bearer {token}", *lines]
    return "\r\n".join([f"{line} HTTP/1.1", *fields, "", ""]).encode("latin-1")


TUNNEL = http1("GET /_rayway/tunnel", *frames.UPGRADE)


@dataclass
class Wire:
    """A connection in the clear or with TLS, and perhaps a tunnel in that."""

    socket: socket.socket
    tunnelled: bool = False

    @classmethod
    def open(cls, port: int, tls: ssl.SSLContext | None, tunnelled: bool) -> "Wire":
        sock = socket.socket()
        # Small buffers, so that the gateway is soon left with what is not read.
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
        sock.settimeout(60)
        sock.connect(("127.0.0.1", port))
        if tls:
            sock = tls.wrap_socket(sock, server_hostname="localhost")
        if tunnelled:
            sock.sendall(TUNNEL)
            sock.recv(4096)
        sock.settimeout(0.2)
        return cls(sock, tunnelled)

    def send(self, data: bytes) -> None:
        self.socket.sendall(frames.websocket_frame(data) if self.tunnelled else data)

    def read(self) -> None:
        """Until the gateway pauses, or for a moment."""
        self.socket.settimeout(0.02)
        with contextlib.suppress(TimeoutError):
            for _ in range(200):
                self.socket.recv(1 << 16)


def some_call(dice: random.Random) -> bytes:
    token = dice.choice([(), (BEARER,)])
    grpc, plain = request(KV_GET, "POST", ROUTE, *GRPC, *token), request("/", "GET", ROUTE, *token)
    return dice.choice([grpc, grpc, plain])


def resets(wire: Wire, dice: random.Random) -> None:
    """At once, or once the replies are queued; or made to come from the gateway."""
    call, pause = some_call(dice), dice.choice([0, 0.02])
    end = dice.choice([reset, lambda stream: frame(frames.WINDOW, 0, stream, bytes(4))])
    wire.send(GREETING)
    for first in range(1, 24_000, 800):
        streams = range(first, first + 800, 2)
        wire.send(b"".join(headers(each, call) + (b"" if pause else end(each)) for each in streams))
        if pause:
            time.sleep(pause)
            wire.send(b"".join(map(end, streams)))


def continuations(wire: Wire, dice: random.Random) -> None:
    filler = dice.choice(
        [b"", block([("a", "b")]), block([("a", "x" * 3000)], True), b"\xbe" * 999]
    )
    wire.send(GREETING + frame(frames.HEADERS, 0, 1, some_call(dice) + block([("a", "b")], True)))
    for _ in range(20):
        wire.send(frame(frames.CONTINUATION, 0, 1, filler) * 200)


def control_frames(wire: Wire, dice: random.Random) -> None:
    """Pings above all. Their answers are never read."""
    ping = frame(frames.PING, 0, 0, bytes(8))
    others = [
        frame(frames.SETTINGS),
        frame(frames.PRIORITY, 0, 3, bytes(5)),
        frame(frames.WINDOW, 0, 0, (1).to_bytes(4)),
        frame(frames.DATA, 0, 1),
        frame(0xEE),
    ]
    one, burst = dice.choice([ping, dice.choice(others)]), dice.choice([500, 50_000])
    wire.send(GREETING + headers(1, some_call(dice), end=False))
    for _ in range(100_000 // burst):
        wire.send(one * burst)
        time.sleep(0.001)


def websocket_frames(wire: Wire, dice: random.Random) -> None:
    if not wire.tunnelled:
        wire.send(TUNNEL)
    sent = [
        frames.websocket_frame(bytes(125), first=0x89) * 20_000,
        frames.websocket_frame(b"", first=0x02) + frames.websocket_frame(b"", first=0) * 200_000,
        frames.websocket_frame(bytes(70_000), first=0x89),
        b"\x82\xff" + (1 << 62).to_bytes(8) + bytes(1 << 20),
        dice.randbytes(1000),
    ]
    wire.socket.sendall(dice.choice(sent))


def unfinished_heads(wire: Wire, dice: random.Random) -> None:
    """Each takes as much memory as it can for the bytes sent."""
    repeated = request("/") + block([("a", "x" * 30)], True) + b"\xbe" * 1000
    starts = [
        b"GET / HTTP/1.1\r\n" + b"a:\r\n" * dice.choice([1900, 16_000]),
        b"GET / HTTP/1.1\r\na: " + b"x" * 64_000,
        GREETING + frame(frames.HEADERS, 0, 1, repeated),
        GREETING + frame(frames.GOAWAY, 0, 0, bytes(1 << 20))[:-1],
    ]
    wire.send(dice.choice(starts))


def unread_replies(wire: Wire, dice: random.Random) -> None:
    path, token = dice.choice(["/", "/endless"]), dice.choice([TOKEN, "wrong"])
    call = request(path, "GET", ROUTE, ("authorization", f"Bearer {token}"))
    streams = GREETING + b"".join(headers(each, call) for each in range(1, 40, 2))
    wire.send(dice.choice([streams, http1(f"GET {path}", token=token) * 5000]))


def ambiguous_http1(wire: Wire, dice: random.Random) -> None:
    """The inner request has no token, so a head may see it only as a body. A tunnel lends one."""
    inner = (
        f"GET {'/' if wire.tunnelled else SMUGGLED} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()
    )
    bodies = [b"", b"0\r\n\r\n", b"0\n\n", b"1;\n\r\nx\r\n0\r\n\r\n", b"-0\r\n\r\n", b"0x0\r\n\r\n"]
    body = dice.choice([*bodies, b"10000000000000000\r\n\r\n", b"1\r\nxx\r\n0\r\n\r\n"]) + inner
    sizes = [0, 5, len(body), f"0, {len(body)}", f"+{len(body)}", -1, "0x5", 1 << 64, ""]
    codings = ["chunked", "Chunked", "identity", "chunked, identity", '"chunked"', "\vchunked"]
    choices = [
        *(f"Content-Length: {size}" for size in sizes),
        *(f"Transfer-Encoding: {coding}" for coding in codings),
        *(f"A: b{gap}Transfer-Encoding: chunked" for gap in ("\n", "\r", "\r\n ", "\0")),
        *("Transfer-Encoding:\r\n chunked", "Content-Length : 5", "Content_Length: 5"),
        *("Connection: content-length, transfer-encoding", "Expect: 100-continue"),
        *("Connection: upgrade\r\nUpgrade: websocket", "Connection: upgrade\r\nUpgrade: h2c"),
    ]
    method = dice.choice(["POST", "GET", "HEAD"])
    wire.send(http1(f"{method} /", *dice.sample(choices, dice.randrange(1, 4))) + body)
    wire.read()


def ambiguous_http2(wire: Wire, dice: random.Random) -> None:
    """A dashboard is asked in HTTP/1.1, where these could end a line or a request."""
    inner = f"GET {SMUGGLED} HTTP/1.1\r\nHost: localhost\r\n\r\n"
    fields = [
        *(("content-length", size) for size in ("0", "1", "999", "-1", "0, 9")),
        *(("transfer-encoding", "chunked"), ("upgrade", "websocket"), ("connection", "close")),
        *(("a", f"b\r\n\r\n{inner}"), (f"a: b\r\n\r\n{inner}", "c"), ("host", f"h\n\n{inner}")),
    ]
    path = dice.choice(["/", "/", "/", f"/ HTTP/1.1\r\n\r\n{inner}", f"/ {SMUGGLED}"])
    method = dice.choice(["POST", "POST", "GET", "HEAD", f"GET {SMUGGLED}"])
    call = request(path, method, ROUTE, BEARER, *dice.sample(fields, dice.randrange(3)))
    body = frame(frames.DATA, frames.END_STREAM, 1, f"0\r\n\r\n{inner}".encode())
    wire.send(GREETING + headers(1, call, end=dice.random() < 0.2) + body)
    wire.read()


def malformed_frames(wire: Wire, dice: random.Random) -> None:
    """A sound conversation with a few bytes changed, then frames of any type and size."""
    sent = bytearray(headers(1, some_call(dice), end=False) + frame(frames.DATA, 0, 1, bytes(50)))
    for _ in range(dice.randrange(3)):
        sent[dice.randrange(len(sent))] = dice.randrange(256)
    for _ in range(5):
        payload = dice.randbytes(dice.choice([0, 4, 5, 6, 8, 9, 20_000, (1 << 20) + 1]))
        flags = dice.choice([0, END_HEADERS, dice.randrange(256)])
        sent += frame(dice.randrange(12), flags, dice.choice([0, 1, 1, 2, 3]), payload)
    wire.send(GREETING + sent[: dice.choice([len(sent), dice.randrange(len(sent))])])
    wire.read()


def calls_to_dying_heads(wire: Wire, dice: random.Random) -> None:
    call = request(KV_GET, "POST", ROUTE, BEARER, *GRPC)
    upload = [frame(frames.DATA, 0, each, bytes(16_000)) for each in range(1, 20, 2)]
    calls = [headers(each, call, end=False) for each in range(1, 20, 2)]
    dying = http1(f"PUT /die/{dice.randrange(1 << 30)}", "Content-Length: 200000") + bytes(200_000)
    wire.send(dice.choice([b"".join([GREETING, *calls, *upload]), dying]))
    wire.read()


ALL = [
    resets,
    continuations,
    control_frames,
    websocket_frames,
    unfinished_heads,
    unread_replies,
    ambiguous_http1,
    ambiguous_http2,
    malformed_frames,
    calls_to_dying_heads,
]
