"""The lab (lab/README.md), driven from outside its namespaces. Needs root."""

from __future__ import annotations

import ctypes
import http.client
import os
import socket
import subprocess
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import yaml

from .client import Client, Credentials, Object
from .process import spawn
from .waiting import eventually

ROOT = Path(__file__).parents[2]
LAB = ROOT / "lab" / "lab"
RAY_VERSION = os.environ.get("LAB_RAY_VERSION", "2.61.0")
RAY_IMAGE = f"rayproject/ray:{RAY_VERSION}"
API_SERVER = ("10.200.0.1", 6443)
OPERATOR_NAMESPACE = "rayway-system"
CLONE_NEWNET = 0x40000000

# Prints the name of the pod in which a task ran.
TASK = (ROOT / "examples" / "task.py").read_text()


class CommandError(AssertionError):
    """An AssertionError, so that `eventually` tries again."""


def example(name: str) -> Object:
    """The RayCluster, RayJob or RayService that ends examples/NAME.yaml, on the lab's Ray."""
    text = (ROOT / "examples" / f"{name}.yaml").read_text()
    cluster: Object = list(yaml.safe_load_all(text))[-1]
    outer = cluster["spec"]
    spec = outer.get("rayClusterSpec") or outer.get("rayClusterConfig") or outer
    spec["rayVersion"] = RAY_VERSION
    for group in [spec["headGroupSpec"], *spec["workerGroupSpecs"]]:
        group["template"]["spec"]["containers"][0]["image"] = RAY_IMAGE
    return cluster


def has_condition(item: Object, kind: str = "Ready") -> bool:
    conditions = item.get("status", {}).get("conditions", [])
    return any(each["type"] == kind and each["status"] == "True" for each in conditions)


class Lab:
    """Use it in a `with` block. `api` is a client that may do anything.

    `settings` are the lab's variables, such as LAB_DOMAIN="corp.test".
    """

    api: Client

    def __init__(self, **settings: str) -> None:
        self._settings = settings

    def __enter__(self) -> Self:
        self._directory = tempfile.TemporaryDirectory(prefix="rayway-lab-")
        self.state = Path(self._directory.name) / "state"
        self.environment = {**os.environ, **self._settings, "LAB_STATE": str(self.state)}
        # A socket belongs for life to the network of the thread that made it.
        self._network = ThreadPoolExecutor(1, initializer=self._join_network)
        try:
            self.command("install", timeout=1800)
            self.command("up")
            pki = self._init() / "root/run/pki"
            server = "https://{}:{}".format(*API_SERVER)
            admin = Credentials(server, pki / "ca.crt", None, pki / "admin.crt", pki / "admin.key")
            self.api = _LabClient(self, admin)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._network.shutdown()
        self.command("down")
        self._directory.cleanup()

    def command(self, *arguments: str | Path, stdin: str = "", timeout: float = 300) -> str:
        """Run `lab ARGUMENTS` and return its standard output."""
        result = subprocess.run(
            [LAB, *arguments],
            input=stdin,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
        if result.returncode != 0:
            words = " ".join(map(str, arguments))
            raise CommandError(
                f"lab {words} exited with {result.returncode}:\n{result.stdout}{result.stderr}"
            )
        return result.stdout

    def run(self, *command: str | Path, stdin: str = "", timeout: float = 300) -> str:
        """Run a program of the host inside the lab."""
        return self.command("exec", *command, stdin=stdin, timeout=timeout)

    def spawn(self, *command: str | Path, log: Path) -> subprocess.Popen[bytes]:
        """Start a program inside the lab. It gets SIGTERM when the returned process ends."""
        return spawn([LAB, "exec", *command], log, self.environment)

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return self.run("kubectl", *arguments, stdin=stdin)

    def connect(self, address: tuple[str, int], timeout: float = 10) -> socket.socket:
        """Connect to the IP address and port of a pod, a Service or the node."""
        family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        connection = self._network.submit(socket.socket, family).result()
        connection.settimeout(timeout)
        try:
            connection.connect(address)
        except OSError:
            connection.close()
            raise
        return connection

    def http_get(
        self, address: tuple[str, int], path: str, headers: Mapping[str, str] | None = None
    ) -> tuple[int, str]:
        connection = http.client.HTTPConnection(*address)
        with self.connect(address) as connection.sock:
            connection.request("GET", path, headers=headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def install_operator(self, *helm_arguments: str) -> None:
        """Install or upgrade the chart and image that `make` has put in build/."""
        self.command("image", "archive", ROOT / "build" / "rayway-image.tar")
        self.run(
            *("helm", "upgrade", "--install", "rayway", ROOT / "build" / "chart"),
            *("--namespace", OPERATOR_NAMESPACE, "--create-namespace", "--wait", "--timeout=2m"),
            *helm_arguments,
        )

    def kill_operator(self) -> None:
        """SIGKILL for the chart's operator. Its successor waits for no lease and no back-off."""
        api = self.api.within(OPERATOR_NAMESPACE)

        def running() -> tuple[str, str]:
            pod = api.list("pods", "app.kubernetes.io/component=operator")[0]
            container = pod["status"]["containerStatuses"][0]
            assert "running" in container["state"]
            return pod["metadata"]["name"], container["containerID"].removeprefix("containerd://")

        pod, container = eventually(running, 60, "the operator to run")
        self.run("ctr", "--namespace=k8s.io", "tasks", "kill", "--signal=SIGKILL", container)
        if api.find("leases", "ray-operator-leader"):
            api.delete("leases", "ray-operator-leader")
        api.delete("pods", pod, gracePeriodSeconds=0)

    def create_namespace(self) -> Namespace:
        manifest = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "test-"}}
        namespace = Namespace(self, self.api.create(manifest)["metadata"]["name"])
        eventually(lambda: namespace.api.get("serviceaccounts", "default"))
        return namespace

    def _init(self) -> Path:
        return Path("/proc") / (self.state / "init").read_text().split()[0]

    def _join_network(self) -> None:
        with (self._init() / "ns/net").open() as network:
            if ctypes.CDLL(None, use_errno=True).setns(network.fileno(), CLONE_NEWNET) != 0:
                raise OSError(ctypes.get_errno(), "cannot join the lab's network")


class _LabClient(Client):
    def __init__(self, lab: Lab, credentials: Credentials) -> None:
        super().__init__(credentials)
        self._lab = lab

    def _connect(self, timeout: float = 60) -> http.client.HTTPSConnection:
        lab, tls = self._lab, self._tls

        class Connection(http.client.HTTPSConnection):
            def connect(self) -> None:
                plain = lab.connect(API_SERVER, timeout)
                plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.sock = tls.wrap_socket(plain, server_hostname=self.host)

        return Connection(*API_SERVER, context=tls)


class Namespace:
    """One Kubernetes namespace of a lab. `api` is admin's client for it."""

    def __init__(self, lab: Lab, name: str) -> None:
        self.lab = lab
        self.name = name
        self.api = lab.api.within(name)

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        return self.lab.kubectl("--namespace", self.name, *arguments, stdin=stdin)

    def apply(self, *manifests: Object) -> None:
        self.kubectl("apply", "--filename=-", stdin=yaml.safe_dump_all(manifests))

    def wait(self, target: str, until: str = "condition=Ready", seconds: int = 120) -> None:
        """`kubectl wait`, for a target such as "raycluster/demo"."""
        self.kubectl("wait", target, f"--for={until}", f"--timeout={seconds}s")

    def exec(self, pod: str, *command: str, stdin: str = "") -> str:
        """Run a command in a pod's first container."""
        return self.kubectl("exec", "--stdin", "--quiet", pod, "--", *command, stdin=stdin)

    def pods(self, cluster: str, node_type: str) -> list[Object]:
        """A cluster's "head" or "worker" pods, terminating ones included."""
        return self.api.list("pods", f"ray.io/cluster={cluster},ray.io/node-type={node_type}")

    def head(self, cluster: str) -> Object:
        heads = self.pods(cluster, "head")
        assert len(heads) == 1, f"{cluster} has {len(heads)} head pods"
        return heads[0]

    def run_ray(self, cluster: str, script: str = TASK) -> str:
        """Run Python on a cluster's head and return what it printed."""
        head = self.head(cluster)["metadata"]["name"]
        return self.exec(head, "python", "-", stdin=script).strip()

    def diagnostics(self) -> str:
        """Objects, events and the end of each log, for a reader who has to find a fault."""
        return self.lab.run(ROOT / "lab" / "diagnose", self.name)

    def delete(self) -> None:
        """Free the CPU at once: a namespace alone takes its pods' grace period and more."""
        self.api.delete("namespaces", self.name)
        self.api.request("DELETE", self.api.path("pods"), {"gracePeriodSeconds": 0})
