"""The gateway between a caller and a head whose every byte the test decides."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.harness import Gateway, free_port, http2
from tests.harness.certificates import self_signed

TOKEN = "the-token"
CALL = {"content-type": "application/grpc", "authorization": f"Bearer {TOKEN}", "client_id": "c1"}


class Stage:
    def __init__(self, folder: Path, stack: ExitStack) -> None:
        self.folder = folder
        self.stack = stack
        self.client_port = stack.enter_context(http2.ScriptedHead())
        self.dashboard = stack.enter_context(http2.ScriptedHead())
        self.gcs_port = free_port()
        self.token_file = folder / "token"
        self.token_file.write_text(TOKEN)
        self.tls: ssl.SSLContext | None = None

    def issue_certificate(self) -> list[str]:
        """Writes a new self-signed one, trusts it alone, and returns the gateway's flags."""
        certificate, key = self_signed(self.folder)
        self.tls = ssl.create_default_context(cafile=certificate)
        return [f"--tls-cert={certificate}", f"--tls-key={key}"]

    def start(self, *flags: str, tls: bool = False) -> Gateway:
        ports = (
            f"client={self.client_port.port},dashboard={self.dashboard.port},gcs={self.gcs_port}"
        )
        own = [f"--cluster=demo=127.0.0.1,{ports},expose-gcs", f"--token-file={self.token_file}"]
        own += self.issue_certificate() if tls else []
        self.gateway = self.stack.enter_context(
            Gateway(self.folder / "gateway.log", [*own, *flags])
        )
        return self.gateway

    def connect(self, frame_size: int = 1 << 22) -> http2.Peer:
        return self.stack.enter_context(http2.connect(self.gateway.port, self.tls, frame_size))

    def call(self, peer: http2.Peer, name: str = "RayletDriver/KVGet", **headers: str):
        """A header given as "" is left out."""
        fields = {key: value for key, value in (CALL | headers).items() if value}
        return peer.open(f"/ray.rpc.{name}", fields)

    def dial(self) -> socket.socket:
        sock = socket.create_connection(("127.0.0.1", self.gateway.port), timeout=20)
        if self.tls:
            sock = self.tls.wrap_socket(sock, server_hostname="localhost")
        return self.stack.enter_context(sock)

    def request(self, line: str = "GET /api/x", *headers: str, version: str = "1.1") -> bytes:
        fields = ["Host: localhost", f"Authorization: Bearer {TOKEN}", *headers]
        return "\r\n".join([f"{line} HTTP/{version}", *fields, "", ""]).encode()

    @staticmethod
    def read_until(sock: socket.socket, end: bytes = b"\r\n\r\n") -> bytes:
        """An empty `end` reads to the end of the stream."""
        data = b""
        while not (end and data.endswith(end)) and (piece := sock.recv(1 if end else 1 << 20)):
            data += piece
        return data

    @staticmethod
    def read_exactly(sock: socket.socket, size: int) -> bytes:
        data = bytearray()
        while len(data) < size and (piece := sock.recv(min(size - len(data), 1 << 20))):
            data += piece
        return bytes(data)


@pytest.fixture
def stage(tmp_path):
    with ExitStack() as stack:
        yield Stage(tmp_path, stack)


@pytest.fixture
def background():
    with ThreadPoolExecutor() as executor:
        yield executor.submit
