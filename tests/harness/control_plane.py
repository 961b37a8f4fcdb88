"""A real etcd and kube-apiserver on loopback. Needs no root."""

import json
import secrets
import subprocess
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

from .client import ApiError, Client, Credentials, Object
from .process import free_port, spawn, tail
from .waiting import eventually

# Users with a static token. Those in system:masters need no role.
GROUPS = {"admin": "system:masters", "operator": "system:masters", "nobody": "unprivileged"}

AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "users": ["system:apiserver", "admin"]},
        {"level": "Metadata", "verbs": ["create", "update", "patch", "delete", "deletecollection"]},
    ],
}


class ControlPlane:
    """Use it in a `with` block. `admin` is a client that may do anything.

    `controllers` names those of kube-controller-manager to run, such as "garbagecollector".
    With `audit`, writes by users other than admin are recorded for `writes`.
    `flags` go to kube-apiserver.
    """

    def __init__(
        self,
        directory: Path,
        controllers: Sequence[str] = (),
        audit: bool = False,
        flags: Sequence[str] = (),
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.ca = directory / "ca.crt"
        self._controllers = controllers
        self._flags = [*flags, *(self._audit_flags() if audit else [])]
        self._etcd_url = f"http://127.0.0.1:{free_port()}"
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._tokens = {user: secrets.token_hex(16) for user in GROUPS}
        self._write_secrets()
        self.admin = Client(self.token_user("admin"))
        self.kubeconfig = self.admin.credentials.write_kubeconfig(directory / "admin.kubeconfig")

    def __enter__(self) -> Self:
        try:
            self._start_etcd()
            self.start_api_server()
            if self._controllers:
                self.start_controllers()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for name in reversed(list(self._processes)):
            self._kill(name)

    def start_api_server(self) -> None:
        files = self.directory
        self._start(
            "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            "--bind-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--permit-address-sharing",
            # A loopback address may be advertised only if it is not published as an endpoint.
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--authorization-mode=RBAC",
            "--allow-privileged",
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            f"--client-ca-file={self.ca}",
            f"--token-auth-file={files}/tokens.csv",
            f"--tls-cert-file={files}/server.crt",
            f"--tls-private-key-file={files}/server.key",
            "--service-account-issuer=https://kubernetes.default.svc.cluster.local",
            f"--service-account-key-file={files}/signing.key",
            f"--service-account-signing-key-file={files}/signing.key",
            *self._flags,
        )
        deadline = time.monotonic() + 120
        while not self._ready():
            for name, process in self._processes.items():
                if process.poll() is not None:
                    raise RuntimeError(f"{name} exited:\n{tail(files / f'{name}.log')}")
            if time.monotonic() > deadline:
                raise RuntimeError(f"not ready:\n{tail(files / 'kube-apiserver.log')}")
            time.sleep(0.1)

    def stop_api_server(self) -> None:
        """Kill it. Its data and its port are kept for `start_api_server`."""
        self._kill("kube-apiserver")

    def restart_api_server(self) -> None:
        self.stop_api_server()
        self.start_api_server()

    def start_controllers(self) -> None:
        self._start(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={','.join(self._controllers)}",
            "--leader-elect=false",
            "--secure-port=0",
            f"--flex-volume-plugin-dir={self.directory}/volume-plugins",
        )

    def stop_controllers(self) -> None:
        self._kill("kube-controller-manager")

    def compact(self, version: int) -> None:
        """Make etcd forget what happened before this resource version."""
        command = ["etcdctl", f"--endpoints={self._etcd_url}", "compact", str(version)]
        subprocess.run(command, capture_output=True, timeout=60, check=True)

    def token_user(self, user: str) -> Credentials:
        """One of the users in GROUPS."""
        return Credentials(self.url, self.ca, token=self._tokens[user])

    def certificate_user(self, user: str, group: str = "system:masters") -> Credentials:
        certificate, key = self._issue(f"user-{user}", f"/O={group}/CN={user}")
        return Credentials(self.url, self.ca, certificate=certificate, key=key)

    def service_account(self, namespace: str, name: str) -> Credentials:
        """A new token for an existing ServiceAccount."""
        path = self.admin.within(namespace).path("serviceaccounts/token", name)
        reply = self.admin.request("POST", path, {"spec": {"expirationSeconds": 86400}})
        return Credentials(self.url, self.ca, token=reply["status"]["token"])

    def create_namespace(self, name: str = "") -> Client:
        """Make a namespace in which pods are admitted, and return admin's client for it."""
        metadata = {"name": name} if name else {"generateName": "test-"}
        made = self.admin.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
        api = self.admin.within(made["metadata"]["name"])
        api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}})
        return api

    def install_crds(self, definitions: Iterable[Object]) -> None:
        for definition in [self.admin.create(definition) for definition in definitions]:
            self._await_served(definition["spec"])

    def kubectl(self, *arguments: str, stdin: str = "") -> str:
        """Run kubectl as admin and return its output, warnings last."""
        options = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.directory}/kubectl"]
        result = subprocess.run(
            ["kubectl", *options, *arguments],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert result.returncode == 0, f"kubectl {' '.join(arguments)}: {result.stderr}"
        return result.stdout + result.stderr

    def writes(self, user: str = "operator", namespace: str | None = None) -> list[Object]:
        """The audit events of a user's writes so far, refused ones included."""
        # The last piece is empty, or a line that is still being written.
        lines = (self.directory / "audit.log").read_text().split("\n")[:-1]
        return [
            event
            for event in (json.loads(line) for line in lines if (namespace or "") in line)
            if event["user"].get("username") == user
            and namespace in (None, event.get("objectRef", {}).get("namespace"))
        ]

    def _await_served(self, spec: Object) -> None:
        path = f"/apis/{spec['group']}/{spec['versions'][0]['name']}/{spec['names']['plural']}"
        eventually(lambda: self.admin.request("GET", path), timeout=60, what=path)

    def _ready(self) -> bool:
        try:
            return bool(self.admin.request("GET", "/readyz") == "ok")
        except (OSError, ApiError):
            return False

    def _start(self, program: str, *flags: str) -> None:
        self._processes[program] = spawn([program, *flags], self.directory / f"{program}.log")

    def _kill(self, program: str) -> None:
        process = self._processes.pop(program)
        process.kill()
        process.wait()

    def _start_etcd(self) -> None:
        peer_url = f"http://127.0.0.1:{free_port()}"
        self._start(
            "etcd",
            f"--data-dir={self.directory}/etcd",
            f"--listen-client-urls={self._etcd_url}",
            f"--advertise-client-urls={self._etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
            "--unsafe-no-fsync",
            "--logger=zap",
            # This etcd cannot be asked for progress, which consistent reads from the cache await.
            "--experimental-watch-progress-notify-interval=250ms",
        )

    def _audit_flags(self) -> list[str]:
        policy = self.directory / "audit-policy.json"
        policy.write_text(json.dumps(AUDIT_POLICY))
        return [
            f"--audit-policy-file={policy}",
            f"--audit-log-path={self.directory}/audit.log",
            "--audit-log-maxsize=10000",
        ]

    def _write_secrets(self) -> None:
        self._new_certificate("ca", "/CN=test-ca", "-addext", "keyUsage=critical,keyCertSign")
        self._issue("server", "/CN=kube-apiserver")
        self._openssl("ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", "signing.key")
        rows = [f"{self._tokens[user]},{user},{user},{group}\n" for user, group in GROUPS.items()]
        (self.directory / "tokens.csv").write_text("".join(rows))

    def _issue(self, name: str, subject: str) -> tuple[Path, Path]:
        self._new_certificate(
            name,
            subject,
            *("-CA", "ca.crt", "-CAkey", "ca.key"),
            *("-addext", "basicConstraints=CA:FALSE"),
            *("-addext", "extendedKeyUsage=serverAuth,clientAuth"),
            *("-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"),
        )
        return self.directory / f"{name}.crt", self.directory / f"{name}.key"

    def _new_certificate(self, name: str, subject: str, *options: str) -> None:
        self._openssl(
            *("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"),
            *("-subj", subject, "-keyout", f"{name}.key", "-out", f"{name}.crt", *options),
        )

    def _openssl(self, *arguments: str) -> None:
        subprocess.run(["openssl", *arguments], cwd=self.directory, capture_output=True, check=True)
