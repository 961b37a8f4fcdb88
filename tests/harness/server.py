"""`rayway` as a child process that serves probes and metrics."""

import json
import os
import re
import signal
import subprocess
import urllib.request
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from .client import Object
from .process import spawn, tail
from .waiting import eventually

SANITIZER_REPORT = re.compile(r"(ERROR|SUMMARY): \w+Sanitizer|:\d+: runtime error: ")


def rayway_binary() -> Path:
    default = Path(__file__).parents[2] / "build" / "rayway"
    binary = Path(os.environ.get("RAYWAY_BIN", default)).resolve()
    if not binary.is_file():
        raise FileNotFoundError(f"{binary} does not exist: run `make build` or set RAYWAY_BIN")
    return binary


class Server:
    """Use it in a `with` block, which fails on a sanitizer report or an unclean exit."""

    def __init__(
        self,
        command: Sequence[str | Path],
        defaults: Mapping[str, object],
        flags: Sequence[str],
        log: Path,
        env: Mapping[str, str],
    ) -> None:
        self.log = log
        self.stdout = log
        self.metrics_address = str(defaults["--metrics-addr"])
        self.health_address = str(defaults.get("--health-probe-bind-address", self.metrics_address))
        given = {flag.partition("=")[0] for flag in flags}
        self._command = [
            *command,
            *(f"{name}={value}" for name, value in defaults.items() if name not in given),
            *flags,
        ]
        sanitizers = {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
        self._env = {**sanitizers, **env}
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def process(self) -> subprocess.Popen[bytes]:
        assert self._process, "the server is not running"
        return self._process

    def start(self, wait: bool = True) -> Self:
        """Start it, also after `stop` or `kill`, and wait for /readyz."""
        assert not self._process, "the server is already running"
        self._process = spawn(self._command, self.log, self._env, self.stdout)
        if wait:
            eventually(self._ready_or_raise, timeout=60, what="the server's /readyz")
        return self

    def stop(self) -> None:
        """Send SIGTERM, if it was running, and assert a clean exit."""
        if self._process:
            self.resume()
            self.process.terminate()
            code = self.wait()
            assert code == 0, f"the server exited with {code}:\n{tail(self.log)}"

    def kill(self) -> None:
        self.process.kill()
        code = self.wait()
        assert code == -signal.SIGKILL, f"the server had exited with {code}:\n{tail(self.log)}"

    def wait(self, timeout: float = 30) -> int:
        """Wait for an exit and return its code."""
        process, self._process = self.process, None
        try:
            code = process.wait(timeout)
        finally:
            process.kill()
        assert not SANITIZER_REPORT.search(self.output()), tail(self.log, 100)
        return code

    def pause(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def resume(self) -> None:
        self.process.send_signal(signal.SIGCONT)

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def logs(self) -> list[Object]:
        """The complete lines logged so far, each of which must be JSON."""
        return [json.loads(line) for line in self.output().split("\n")[:-1]]

    def metrics(self) -> dict[str, float]:
        """Each sample by its name and labels as printed: 'name{label="value"}'."""
        lines = _get(self.metrics_address, "/metrics").splitlines()
        samples = (line.rpartition(" ") for line in lines if line and not line.startswith("#"))
        return {series: float(value) for series, _, value in samples}

    def memory_mib(self, peak: bool = False) -> float:
        """Its heap and stacks now, or the most that it has had resident, code included."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:" if peak else "RssAnon:")[2].split()[0]) / 1024

    def healthy(self, path: str = "/readyz") -> bool:
        try:
            _get(self.health_address, path)
        except OSError:
            return False
        return True

    def _ready_or_raise(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"the server exited with {self.wait()}:\n{tail(self.log)}")
        return self.healthy()


def _get(address: str, path: str) -> str:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{address}{path}", timeout=10) as response:
        return str(response.read().decode())
