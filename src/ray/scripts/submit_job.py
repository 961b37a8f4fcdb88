# A RayJob's submitter. It submits at most once, to the session that the operator names, and prints
# the job's log. Importing Ray takes seconds, so that is done only to upload files.
from __future__ import annotations

import http.client
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from typing import Any, NamedTuple
from urllib.parse import quote

# After the order to stop: how long a job that still runs may take to end.
LAST_WAIT = 10
# Then it exits, so that the job fails in the end.
SUBMISSION_PATIENCE = 90
# Ray's tail lags by seconds, which a short job would notice. A long one's log may not fit memory.
SHORT_JOB = 10
ISTIO_AGENT_PORT = 15020
# The shell on the cluster has its own.
SHELL_OWN = {"PWD", "OLDPWD", "SHLVL", "_"}
NAME = r"[A-Za-z_][A-Za-z0-9_]*"
# As in ${NAME:-default}, without anything that could run a command.
OPERATOR = r"[:%#/^,+?-](?:[^{}$`'\"\\\[]|\$\w)*"
VARIABLE = (
    rf"\$(?:(?P<bare>{NAME})|\{{(?P<braced>{NAME})(?P<how>{OPERATOR})?\}}|\((?P<pod>{NAME})\))"
)


class Order(NamedTuple):
    # "submit", "follow" or "stop".
    verb: str = ""
    address: str = ""
    session: str = ""


class RefusedError(Exception):
    pass


def say(text: str) -> None:
    print(f"rayway: {text}", flush=True)


def value_of(match: re.Match[str]) -> str | None:
    name = match["bare"] or match["braced"] or match["pod"]
    if name in SHELL_OWN or name not in os.environ:
        return None
    if not match["how"]:
        return os.environ[name]
    shell = subprocess.run(["/bin/bash", "-c", f'printf %s "{match[0]}"'], capture_output=True)
    return os.fsdecode(shell.stdout) if shell.returncode == 0 else None


def is_assigned_earlier(match: re.Match[str]) -> bool:
    name = match["bare"] or match["braced"]
    assignment = rf"(?:^|[;&|(\n]|\b(?:export|then|do) ) *{name}=[^;&\n]*[;&\n]"
    loop = rf"\b(?:for|read) {name}\b"
    return bool(name and re.search(f"{assignment}|{loop}", match.string[: match.start()]))


def expand_command(command: str) -> str:
    # Puts in this container's variables as a shell would, but leaves the rest to the cluster's.
    quoting = ""

    def replace(match: re.Match[str]) -> str:
        nonlocal quoting
        text = match[0]
        if not text.startswith("$"):
            mark = text[-1] if quoting == "'" else text
            if mark in ("'", '"') and quoting in ("", mark):
                quoting = "" if quoting else mark
            return text
        # Kubernetes expands $(NAME) whatever the quoting.
        literal = text == "$$" or (quoting == "'" and not match["pod"])
        value = None if literal or is_assigned_earlier(match) else value_of(match)
        if value is None:
            return text
        if quoting == '"':
            return re.sub(r'[\\"$`]', r"\\\g<0>", value)
        if quoting == "'":
            return value.replace("'", "'\\''")
        return " ".join(map(shlex.quote, value.split()))

    return re.sub(rf"\\.|['\"]|\$\$|{VARIABLE}", replace, command, flags=re.DOTALL)


def expand_values(tree: Any) -> Any:
    if isinstance(tree, dict):
        return {key: expand_values(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [expand_values(item) for item in tree]
    if isinstance(tree, str):
        return re.sub(VARIABLE, lambda m: m[0] if value_of(m) is None else value_of(m) or "", tree)
    return tree


def names_local_files(env: dict[str, Any]) -> bool:
    places = [env.get("working_dir"), *(env.get("py_modules") or [])]
    lists = [env.get(key) for key in ("pip", "conda", "uv")]
    lists += [each.get("packages") for each in lists if isinstance(each, dict)]
    return any(isinstance(place, str) and "://" not in place for place in places) or any(
        isinstance(each, str) for each in lists
    )


def with_files_uploaded(submission: dict[str, Any], address: str) -> dict[str, Any]:
    from ray.job_submission import JobSubmissionClient

    class PreparedError(Exception):
        pass

    class Uploader(JobSubmissionClient):  # type: ignore[misc]
        # The submission itself must go by the connection whose session was checked.
        def _do_request(self, method: str, endpoint: str, **options: Any) -> Any:
            if (method, endpoint) == ("POST", "/api/jobs/"):
                raise PreparedError(options["json_data"])
            return super()._do_request(method, endpoint, **options)

    for name in ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):
        os.environ.pop(name, None)
    try:
        Uploader(f"http://{address}").submit_job(**submission)
    except PreparedError as prepared:
        return dict(prepared.args[0])
    except (ValueError, TypeError) as error:
        raise RefusedError(error) from error
    return submission


def credentials() -> dict[str, str]:
    token = os.environ.get("RAY_AUTH_TOKEN", "")
    if not token and os.environ.get("RAY_AUTH_TOKEN_PATH"):
        with open(os.environ["RAY_AUTH_TOKEN_PATH"]) as file:
            token = file.readline()
    if not token or os.environ.get("RAY_AUTH_MODE", "").lower() == "disabled":
        return {}
    return {"Authorization": f"Bearer {token.strip()}"}


class Head:
    # One connection that never reopens, so each request reaches the Ray whose session it checked.
    def __init__(self, order: Order) -> None:
        self.order = order
        self.connection = http.client.HTTPConnection(order.address, timeout=3)
        self.connection.connect()
        self.connection.auto_open = False
        if self.get("/api/version").get("session_name", "") != order.session:
            raise ConnectionError("Ray has restarted, and its jobs are gone")

    def call(self, path: str, body: Any = None, timeout: float = 5) -> tuple[int, str]:
        if self.connection.sock:
            self.connection.sock.settimeout(timeout)
        headers = {**credentials(), "Content-Type": "application/json"}
        method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
        self.connection.request(method, path, text, headers)
        reply = self.connection.getresponse()
        return reply.status, reply.read().decode(errors="replace")

    def get(self, path: str, timeout: float = 5) -> dict[str, Any]:
        status, text = self.call(path, timeout=timeout)
        if status not in (200, 404):
            raise ConnectionError(f"GET {path} gave status {status}")
        return dict(json.loads(text)) if status == 200 else {}


class Log:
    def __init__(self, path: str) -> None:
        self.path = path + "/logs"
        self.printed = 0
        self.lock = threading.Lock()
        self.tail = threading.Thread()
        self.tailed_at = 0.0
        self.whole = False

    def show(self, text: str, offset: int) -> None:
        with self.lock:
            print(text[max(0, self.printed - offset) :], end="", flush=True)
            self.printed = max(self.printed, offset + len(text))

    def follow(self, address: str) -> None:
        if self.tail.is_alive() or time.monotonic() < self.tailed_at + 5:
            return
        self.tailed_at, self.whole = time.monotonic(), False
        self.tail = threading.Thread(target=self.read_tail, args=[address], daemon=True)
        self.tail.start()

    def read_tail(self, address: str) -> None:
        import asyncio

        try:
            import aiohttp
        except ImportError:
            self.tailed_at = float("inf")
            return say("this image has no aiohttp, so the log comes when the job ends")

        async def read() -> None:
            offset = 0
            async with aiohttp.ClientSession(headers=credentials()) as session:
                url = f"http://{address}{self.path}/tail"
                stream = await session.ws_connect(url, max_msg_size=0)
                async for message in stream:
                    self.show(message.data, offset)
                    offset += len(message.data)
                self.whole = stream.close_code == 1000

        try:
            asyncio.run(read())
        except Exception as error:
            say(f"the log's stream broke: {error}")

    def finish(self, head: Head, seconds_run: float) -> None:
        if seconds_run > SHORT_JOB and self.tail.is_alive():
            self.tail.join()
            if self.whole:
                return
        try:
            self.show(head.get(self.path, timeout=60).get("logs", ""), 0)
        except (OSError, ValueError, http.client.HTTPException) as error:
            say(f"the end of the log cannot be read: {error}")


def read_order() -> Order:
    with open(os.environ["RAYWAY_ORDER_FILE"]) as file:
        return Order(*file.read().split(" ", 2))


def leave_verdict(verdict: dict[str, Any]) -> None:
    # It shows in the pod's status, so the operator learns it even if the head is lost meanwhile.
    with open(os.environ["RAYWAY_VERDICT_FILE"], "w") as file:
        json.dump(verdict, file)


class Submitter:
    def __init__(self, submission: dict[str, Any]) -> None:
        self.submission = submission
        self.path = "/api/jobs/" + quote(submission["submission_id"], safe="")
        self.log = Log(self.path)
        self.head: Head | None = None
        self.seen_at: float | None = None
        self.running_at: float | None = None

    def submit(self, head: Head) -> None:
        body = self.submission
        if names_local_files(body.get("runtime_env", {})):
            body = with_files_uploaded(body, head.order.address)
        if read_order() != head.order:
            return
        status, text = head.call("/api/jobs/", body, timeout=120)
        if status == 200 or head.get(self.path):
            self.seen_at = time.monotonic()
            say(f"submitted job {body['submission_id']}")
        elif status == 400:
            raise RefusedError(text)
        else:
            raise ConnectionError(f"the submission gave status {status}: {text}")

    def step(self, order: Order) -> str:
        # Returns Ray's state of the job, or nothing if it has none.
        if self.head is None or self.head.order != order:
            self.head = Head(order)
        job = self.head.get(self.path)
        if not job:
            if order.verb == "submit" and self.seen_at is None:
                self.submit(self.head)
            return ""
        now, state = time.monotonic(), str(job["status"])
        self.seen_at = self.seen_at or now
        if state == "RUNNING":
            self.running_at = self.running_at or now
        if state in ("PENDING", "RUNNING"):
            if now > min(self.seen_at + 5, (self.running_at or now) + 0.5):
                self.log.follow(order.address)
            return state
        # The message of a failure quotes the log.
        kept = ["status", "start_time", "end_time", *["message"] * (state == "SUCCEEDED")]
        leave_verdict({key: job.get(key) for key in kept})
        self.log.finish(self.head, now - self.seen_at)
        say(f"job {self.submission['submission_id']} ended: {state}")
        sys.exit(0)

    def run(self) -> None:
        said = ""
        stop_by = submit_by = float("inf")
        while True:
            order, state, pause = read_order(), "", 0.05
            news = "" if order.verb else "waiting for the cluster"
            if order.address:
                try:
                    state = self.step(order)
                except (OSError, ValueError, http.client.HTTPException) as error:
                    self.head, news, pause = None, f"Ray at {order.address}: {error}", 1
            now = time.monotonic()
            if order.verb == "submit" and self.seen_at is None:
                submit_by = min(submit_by, now + SUBMISSION_PATIENCE)
                if now > submit_by:
                    sys.exit(f"rayway: cannot submit the job. {news}")
            if order.verb == "stop":
                stop_by = min(stop_by, now + LAST_WAIT)
                if not state or now > stop_by:
                    return say("this attempt is over; the RayJob's status says why")
            if news and news != said:
                say(news)
            said = news
            time.sleep(max(pause, min(2, (now - (self.seen_at or now)) / 30)))


def end_mesh_proxy() -> None:
    # Unless it is a native sidecar, Istio's proxy would keep the Job's pod running for ever.
    try:
        if "istio-proxy" in json.loads(os.environ["RAYWAY_ISTIO_STATUS"])["containers"]:
            agent = http.client.HTTPConnection("localhost", ISTIO_AGENT_PORT, timeout=5)
            agent.request("POST", "/quitquitquit")
            agent.getresponse()
    except (KeyError, TypeError, ValueError):
        pass
    except (OSError, http.client.HTTPException) as error:
        say(f"cannot end Istio's proxy: {error}")


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    submission = json.loads(os.environ["RAYWAY_SUBMISSION"])
    submission["entrypoint"] = expand_command(submission["entrypoint"])
    for key in submission.keys() & {"runtime_env", "metadata"}:
        submission[key] = expand_values(submission[key])
    try:
        Submitter(submission).run()
    except RefusedError as error:
        say(f"Ray refused the job: {error}")
        leave_verdict({"refused": True})
        sys.exit(1)
    finally:
        end_mesh_proxy()


if __name__ == "__main__":
    main()
