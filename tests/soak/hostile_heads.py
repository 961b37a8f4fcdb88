"""A head that dies, lies and floods, and one that behaves."""

import contextlib
import random
import socket
import struct
from typing import BinaryIO

from tests.harness import frames
from tests.harness.frames import block, frame
from tests.harness.http2 import Peer

SMUGGLED = "/smuggled"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
LAST_WORDS = [
    b"",
    OK[:20],
    OK[:-1],
    OK + OK,
    b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nffffffffffffffffff\r\n",
    b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
    b"HTTP/1.1 200 OK\r\n" + b"a:\r\n" * 50_000,
    b"HTTP/1.1 100 Continue\r\n\r\n" * 20_000,
]


def die(gateway: socket.socket, dice: random.Random) -> None:
    """The close that follows is a reset, half of the time."""
    gateway.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", dice.randrange(2), 0))


class Dashboard:
    """Reads requests as leniently as any server might, and keeps each line that starts one."""

    def __init__(self) -> None:
        self.lines: set[bytes] = set()

    def __call__(self, gateway: socket.socket) -> None:
        with gateway.makefile("rb") as stream:
            while line := stream.readline():
                if b" /die/" in line:
                    dice = random.Random(line)
                    stream.read(dice.randrange(100_000))
                    gateway.sendall(dice.choice(LAST_WORDS))
                    return die(gateway, dice)
                self.lines.add(line)
                self._read_rest(stream)
                if b" /endless " in line:
                    gateway.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    while True:
                        gateway.sendall(bytes(1 << 16))
                gateway.sendall(OK.removesuffix(b"ok") if line.startswith(b"HEAD") else OK)
        return None

    @staticmethod
    def _read_rest(stream: BinaryIO) -> None:
        lines = iter(lambda: stream.readline().strip().lower(), b"")
        fields = {name.strip(): value for name, _, value in (one.partition(b":") for one in lines)}
        if b"chunked" not in fields.get(b"transfer-encoding", b""):
            stream.read(int(fields.get(b"content-length", 0)))
            return
        while size := int(stream.readline() or b"0", 16):
            stream.read(size + 2)
        stream.readline()


class DyingGrpc:
    def __init__(self, dice: random.Random) -> None:
        self._dice = random.Random(dice.random())

    def __call__(self, gateway: socket.socket) -> None:
        dice = random.Random(self._dice.random())
        reply = frames.headers(1, block([(":status", "200")]), end=False)
        last_words = [
            b"",
            reply,
            reply + frame(frames.DATA, 0, 1, bytes(60_000))[:40_000],
            reply + frame(frames.DATA, 0, 1, bytes(1 << 20)) * 2,
            reply + frames.reset(1) + frames.reset(3),
            frame(frames.GOAWAY, 0, 0, bytes(8)),
            frame(frames.PING, 0, 0, bytes(8)) * 20_000,
            frame(frames.PUSH, frames.END_HEADERS, 1, (2).to_bytes(4) + frames.request("/")),
            dice.randbytes(1000),
        ]
        gateway.sendall(frame(frames.SETTINGS))
        gateway.recv(1 << 16)
        gateway.sendall(frame(frames.SETTINGS, 1) + dice.choice(last_words))
        gateway.settimeout(dice.choice([0.001, 0.1]))
        with contextlib.suppress(TimeoutError):
            gateway.recv(1 << 16)
        die(gateway, dice)


def answer_calls(gateway: socket.socket) -> None:
    peer = Peer(gateway, client=False)
    while True:
        peer.until(lambda: peer.requests, timeout=3600)
        call = peer.requests.pop().wait()
        call.respond()
        call.send(b"ok").finish()
