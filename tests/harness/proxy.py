"""A proxy in front of the real API server that loses, holds and refuses what it is told to."""

import contextlib
import http.client
import http.server
import json
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import parse_qsl, urlsplit

from .client import Credentials, Object
from .control_plane import ControlPlane


@dataclass
class Reply:
    status: int
    body: bytes
    retry_after: str | None = None


def failure(code: int, reason: str) -> Object:
    details = {"status": "Failure", "code": code, "reason": reason, "message": "injected"}
    return {"apiVersion": "v1", "kind": "Status", **details}


def refusal(code: int, reason: str, retry_after: str | None = None) -> Reply:
    return Reply(code, json.dumps(failure(code, reason)).encode(), retry_after)


class Request:
    """`verb` is the HTTP method, or LIST or WATCH. `resource` is as in "pods/status".

    The pods of jobs' submitters have a list and a watch of their own, which are "submitters".
    Those that look for a running KubeRay are "rivals".
    """

    def __init__(self, method: str, target: str, headers: dict[str, str], body: bytes) -> None:
        self.method, self.target, self.headers, self.body = method, target, headers, body
        url = urlsplit(target)
        self.query = dict(parse_qsl(url.query))
        parts = url.path.split("/")[3 if url.path.startswith("/api/") else 4 :]
        self.namespace = parts[1] if parts[:1] == ["namespaces"] else ""
        parts = parts[2:] if self.namespace else parts
        self.resource = "/".join(parts[::2])
        if self.resource == "pods" and self.query.get("labelSelector", "").endswith("=RayJob"):
            self.resource = "submitters"
        selectors = self.query.get("labelSelector", "") + self.query.get("fieldSelector", "")
        if "=ray-operator-leader" in selectors or "=kuberay-operator,!" in selectors:
            self.resource = "rivals"
        self.token = headers.get("Authorization", "").removeprefix("Bearer ")
        self.verb = method
        if method == "GET" and len(parts) == 1:
            self.verb = "WATCH" if "watch" in self.query else "LIST"


# Returns what the client gets; None closes the connection without a word.
Fault = Callable[[Request], Reply | None]


@dataclass
class _Rule:
    applies: Callable[[Request], bool]
    fault: Fault
    times: float


class Watch:
    """An open watch. Once `silent`, it passes nothing on, not even its end."""

    def __init__(self, request: Request, client: socket.socket) -> None:
        self.request = request
        self.silent = False
        self._client = client
        self._lock = threading.Lock()

    def send(self, data: bytes) -> None:
        with self._lock:
            if not self.silent:
                self._client.sendall(b"%x\r\n%s\r\n" % (len(data), data))

    def fail(self, code: int, reason: str) -> None:
        """End with an ERROR event. Events that were held back are lost."""
        self.send(json.dumps({"type": "ERROR", "object": failure(code, reason)}).encode() + b"\n")
        with contextlib.suppress(OSError):  # The client may hang up at the event.
            self.send(b"")
        self.silent = True

    def cut(self) -> None:
        """Close the connection without a word."""
        self.silent = True
        with contextlib.suppress(OSError):
            self._client.shutdown(socket.SHUT_RDWR)


class Proxy:
    """Use it in a `with` block. `credentials` are those of the user "operator", through it."""

    def __init__(self, plane: ControlPlane) -> None:
        self.requests: list[Request] = []
        self._plane = plane
        self._rules: list[_Rule] = []
        self._watches: list[Watch] = []
        self._held: tuple[str, ...] = ()
        self._upstreams: list[socket.socket] = []
        self._closed = False
        self._state = threading.Condition()
        self._client_tls = ssl.create_default_context(cafile=plane.ca)
        self._server = _Server(plane, self._serve)
        url = f"https://127.0.0.1:{self._server.server_port}"
        self.credentials: Credentials = replace(plane.token_user("operator"), server=url)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        with self._state:
            self._closed = True
            self._state.notify_all()
        for upstream in self._upstreams:
            with contextlib.suppress(OSError):
                upstream.shutdown(socket.SHUT_RDWR)

    def on(
        self,
        verbs: str,
        resources: str,
        fault: Fault,
        times: float = float("inf"),
        where: Callable[[Request], bool] = lambda _: True,
    ) -> None:
        """Hand matching requests to `fault`. Names are separated by spaces; "" matches all."""
        self._rules.append(
            _Rule(lambda each: _matches(each, verbs, resources) and where(each), fault, times)
        )

    def heal(self) -> None:
        self._rules = []

    def seen(self, verbs: str, resources: str = "") -> list[Request]:
        return [each for each in list(self.requests) if _matches(each, verbs, resources)]

    def watches(self, resource: str) -> list[Watch]:
        return [
            each
            for each in list(self._watches)
            if each.request.resource == resource and not each.silent
        ]

    def forward(self, request: Request) -> Reply:
        with contextlib.closing(self._send(request)) as connection:
            response = connection.getresponse()
            return Reply(response.status, response.read(), response.getheader("Retry-After"))

    def lose_reply(self, request: Request) -> None:
        self.forward(request)

    def hang(self, _: Request) -> None:
        """Neither forward nor answer. The test may `forward` the request later."""
        with self._state:
            self._state.wait_for(lambda: self._closed)

    @contextlib.contextmanager
    def stale(self, *resources: str) -> Iterator[None]:
        """Hold back the watch events of these resources until the block ends."""
        self._held = resources
        try:
            yield
        finally:
            with self._state:
                self._held = ()
                self._state.notify_all()

    def _send(self, request: Request) -> http.client.HTTPSConnection:
        connection = http.client.HTTPSConnection(
            "127.0.0.1", self._plane.port, context=self._client_tls, timeout=120
        )
        connection.request(request.method, request.target, request.body, request.headers)
        return connection

    def _serve(self, request: Request, client: socket.socket) -> bool:
        """False if the connection must be closed."""
        with self._state:
            self.requests.append(request)
            rule = next((one for one in self._rules if one.times and one.applies(request)), None)
            if rule:
                rule.times -= 1
        if not rule and request.verb == "WATCH":
            self._relay(request, client)
            return False
        reply = (rule.fault if rule else self.forward)(request)
        if reply:
            headers = {"Content-Length": len(reply.body), "Retry-After": reply.retry_after}
            client.sendall(_head(reply.status, headers) + reply.body)
        return reply is not None

    def _relay(self, request: Request, client: socket.socket) -> None:
        watch = Watch(request, client)
        with contextlib.closing(self._send(request)) as connection:
            self._upstreams.append(connection.sock)
            response = connection.getresponse()
            headers = {"Transfer-Encoding": "chunked", "Connection": "close"}
            client.sendall(_head(response.status, headers))
            self._watches.append(watch)
            try:
                for line in response:
                    with self._state:
                        self._state.wait_for(lambda: request.resource not in self._held)
                    watch.send(line)
                watch.send(b"")
            finally:
                self._watches.remove(watch)
        if watch.silent:
            self.hang(request)


def _matches(request: Request, verbs: str, resources: str) -> bool:
    return all(
        not names or name in names.split()
        for name, names in ((request.verb, verbs), (request.resource, resources))
    )


def _head(status: int, headers: Object) -> bytes:
    lines = [f"HTTP/1.1 {status} Proxied", "Content-Type: application/json"]
    lines += [f"{name}: {value}" for name, value in headers.items() if value is not None]
    return "\r\n".join([*lines, "", ""]).encode()


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(
        self, plane: ControlPlane, serve: Callable[[Request, socket.socket], bool]
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.serve = serve
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.directory / "server.crt", plane.directory / "server.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        # Either side may be killed at any moment.
        with contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def do_GET(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        request = Request(self.command, self.path, dict(self.headers), self.rfile.read(size))
        whole = len(request.body) == size
        self.close_connection = not (whole and self.server.serve(request, self.connection))

    do_POST = do_PUT = do_PATCH = do_DELETE = do_GET
