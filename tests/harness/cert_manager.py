"""A stand-in for cert-manager: it signs what Certificates ask for, with openssl."""

import base64
import contextlib
import subprocess
import threading
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from .client import ApiError, Client, Object, plural
from .waiting import eventually

GROUP = "cert-manager.io"
USAGES = {"server auth": "serverAuth", "client auth": "clientAuth"}


def serve_kind(api: Client, group: str, kind: str) -> None:
    """Install a CRD that takes any fields."""
    name = f"{plural(kind)}.{group}"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    spec = {
        "group": group,
        "names": {"kind": kind, "plural": plural(kind)},
        "scope": "Namespaced",
        "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
    }
    crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    if not api.find("customresourcedefinitions", name):
        api.create(crd | {"metadata": {"name": name}, "spec": spec})
    eventually(lambda: api.request("GET", f"/apis/{group}/v1/{plural(kind)}"))


class CertManager:
    """Acts in the client's namespace, when told to or while `running`."""

    def __init__(self, api: Client, directory: Path) -> None:
        self._api = api
        self._directory = directory
        for kind in ("Issuer", "Certificate"):
            serve_kind(api, GROUP, kind)

    def issue(self) -> None:
        """Bring each Certificate whose issuer can sign up to date."""
        for certificate in self._api.list("certificates"):
            generation = certificate["metadata"]["generation"]
            conditions = certificate.get("status", {}).get("conditions", [])
            if any(each.get("observedGeneration") == generation for each in conditions):
                continue
            if self._sign(certificate["spec"]):
                ready = {"type": "Ready", "status": "True", "observedGeneration": generation}
                expiry = (datetime.now(UTC) + timedelta(days=1)).isoformat()
                status = {"notAfter": expiry, "conditions": [ready]}
                name = certificate["metadata"]["name"]
                self._api.patch("certificates/status", name, {"status": status})

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        stop = threading.Event()

        def work() -> None:
            while not stop.wait(0.2):
                # Objects come and go between its requests.
                with contextlib.suppress(ApiError):
                    self.issue()

        thread = threading.Thread(target=work)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _sign(self, spec: Object) -> bool:
        issuer = self._api.find("issuers", spec["issuerRef"]["name"])
        if not issuer:
            return False
        name = spec["secretName"]
        authority = issuer["spec"].get("ca", {}).get("secretName", name)
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "1"]
        command += ["-subj", f"/CN={spec.get('commonName', 'node')}"]
        command += ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
        if not spec.get("isCA"):
            if not (self._directory / f"{authority}.crt").exists():
                return False
            hosts = [f"DNS:{each}" for each in spec["dnsNames"]]
            hosts += [f"IP:{each}" for each in spec["ipAddresses"]]
            usages = [USAGES[each] for each in spec["usages"] if each in USAGES]
            command += ["-CA", f"{authority}.crt", "-CAkey", f"{authority}.key"]
            command += ["-addext", "basicConstraints=CA:FALSE"]
            command += ["-addext", f"subjectAltName={','.join(hosts)}"]
            command += ["-addext", f"extendedKeyUsage={','.join(usages)}"]
        subprocess.run(command, cwd=self._directory, capture_output=True, check=True)
        files = {"tls.crt": f"{name}.crt", "tls.key": f"{name}.key", "ca.crt": f"{authority}.crt"}
        data = {
            key: base64.b64encode((self._directory / file).read_bytes()).decode()
            for key, file in files.items()
        }
        self._api.patch("secrets", name, {"data": data})
        return True
