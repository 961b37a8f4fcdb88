"""Ray's Jobs API for a pod that no kubelet runs, and for faults that Ray cannot be told to have."""

import http.server
import json
import threading
from typing import Self

from .client import Object
from .process import free_port


class StandInJobs:
    """Use it in a `with` block. Tests change its attributes."""

    def __init__(self, ip: str = "127.0.0.1", port: int = 0) -> None:
        self.ip = ip
        self.port = port or free_port()
        self.session = "session_1"
        self.token = ""
        self.jobs: dict[str, Object] = {}
        # Each submission that arrived, with the session of that moment.
        self.submissions: list[tuple[str, Object]] = []
        # Hang up and start a new session, once a job has been asked for this often.
        self.restart_after = -1
        stand_in = self

        class Handler(http.server.BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            wbufsize = -1

            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                shown = self.headers.get("Authorization", "").removeprefix("Bearer ")
                admitted = shown == stand_in.token
                status, reply = stand_in._answer(self.path, body) if admitted else (401, "")
                stand_in.restart_after -= self.path != "/api/version"
                if stand_in.restart_after == 0:
                    stand_in.session, stand_in.restart_after = "session_2", -1
                    self.close_connection = True
                text = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(text)))
                if self.close_connection:
                    self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(text)

            do_POST = do_GET

            def log_message(self, *_: object) -> None:
                pass

        self._server = http.server.ThreadingHTTPServer((self.ip, self.port), Handler)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def finish(self, state: str, message: str = "") -> None:
        for job in self.jobs.values():
            job |= {"status": state, "message": message, "end_time": 1_800_000_009_000}

    def _answer(self, path: str, body: bytes) -> tuple[int, Object | str]:
        if path == "/api/version":
            return 200, {"session_name": self.session}
        if path.startswith("/api/v0/logs/file?"):
            return 200, "the log\n"
        if path == "/api/jobs/":
            submission = json.loads(body)
            self.submissions.append((self.session, submission))
            if "refuse" in submission["entrypoint"]:
                return 400, "a trace"
            job = {"status": "RUNNING", "start_time": 1_800_000_000_000}
            self.jobs.setdefault(submission["submission_id"], job)
            return 200, {}
        name, _, action = path.removeprefix("/api/jobs/").partition("/")
        if name not in self.jobs:
            return 404, "no such job"
        if action == "stop":
            self.jobs[name]["status"] = "STOPPED"
        return 200, {"stop": {"stopped": True}, "logs": {"logs": "the log\n"}}.get(
            action, self.jobs[name]
        )
