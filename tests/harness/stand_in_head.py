"""A head's dashboard port for a pod that no kubelet runs."""

import http.server
import ipaddress
import itertools
import threading
from typing import Self

from .client import Object
from .node import Node, running_status

_hosts = itertools.count(2)


def new_host() -> str:
    """A loopback address that no other stand-in has."""
    return str(ipaddress.IPv4Address("127.0.0.0") + next(_hosts))


class StandInHead:
    """Use it in a `with` block. It has a loopback address of its own, and answers with that."""

    def __init__(self, port: int) -> None:
        self.ip = new_host()
        # The headers of each request so far, with names in lower case.
        self.requests: list[dict[str, str]] = []
        head = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_GET(self) -> None:
                head.requests.append({key.lower(): value for key, value in self.headers.items()})
                self.send_response(200)
                self.send_header("Content-Length", str(len(head.ip)))
                self.end_headers()
                self.wfile.write(head.ip.encode())

            def log_message(self, *_: object) -> None:
                pass

        self._server = http.server.ThreadingHTTPServer((self.ip, port), Handler)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def run_as(self, node: Node, pod: Object) -> None:
        """Report `pod` ready at this address."""
        node.set_status(pod, running_status({**pod, "status": {"podIP": self.ip}}))
