"""Every credential, at every object of two tenants whose objects have the same names, every way."""

import contextlib
import http.client
import itertools
import json
import socket
from dataclasses import dataclass

import pytest

from tests.harness import Client, Cluster, Gateway, Operator, eventually, http2
from tests.harness.frames import UPGRADE, websocket_frame
from tests.harness.user_end import TcpServer, read_request, respond

from . import workloads
from .hostile_callers import GRPC, KV_GET
from .kubelet import Kubelet, token_in
from .verdicts import is_true
from .workloads import KINDS, PORTS

DOMAIN = "ray.test"
# The role and name in an address, and the object that it leads to. "twin" names three objects.
ADDRESSES = {
    ("cluster", "twin"): ("rayclusters", "twin"),
    ("job", "twin"): ("rayjobs", "twin"),
    ("service", "twin"): ("rayservices", "twin"),
    ("serve", "twin"): ("rayservices", "twin"),
    ("cluster", "plain"): ("rayclusters", "plain"),
    ("serve", "plain"): ("rayclusters", "plain"),
    ("cluster", "public"): ("rayclusters", "public"),
    ("serve", "public"): ("rayclusters", "public"),
}


@dataclass(frozen=True)
class Head:
    """That of one of a tenant's objects."""

    namespace: str
    kind: str
    name: str
    ip: str
    token: str


def create_objects(api: Client) -> None:
    for name in ("twin", "plain", "public"):
        manifest = workloads.cluster(name, 0, authOptions={"mode": "token"})
        if name == "public":
            manifest["metadata"]["annotations"] = {"rayway.dev/public-serve": "true"}
        api.create(manifest)
    spec = manifest["spec"]
    api.create(workloads.job("twin", spec, submissionMode="InteractiveMode", entrypoint=""))
    api.create(workloads.service("twin", spec))


def find_head(api: Client, kind: str, name: str) -> Head:
    subject = api.get(kind, name)
    cluster = name
    if kind == "rayjobs":
        cluster = subject["status"]["rayClusterName"]
    elif kind == "rayservices":
        assert is_true(subject, "Ready")
        cluster = subject["status"]["activeServiceStatus"]["rayClusterName"]
    ip = Cluster(api, cluster).head()["status"]["podIP"]
    return Head(api.namespace, kind, name, ip, token_in(api.get("secrets", cluster)))


@pytest.fixture(scope="module")
def tenants(control_plane):
    tenants = [control_plane.create_namespace() for _ in range(2)]
    yield tenants
    for api in tenants:
        api.delete("namespaces", api.namespace)


@pytest.fixture(scope="module")
def heads(control_plane, tenants, tmp_path_factory):
    """The operator brings them up and stops, which leaves their ports to the test."""
    log = tmp_path_factory.mktemp("matrix") / "operator.log"
    with Operator(control_plane.kubeconfig, log), Kubelet(control_plane.admin).running():
        for api in tenants:
            create_objects(api)
        return [
            eventually(lambda api=api, key=key: find_head(api, *key), timeout=60)
            for api in tenants
            for key in sorted(set(ADDRESSES.values()))
        ]


@pytest.fixture(scope="module")
def credentials(control_plane, tenants, heads):
    """Each token, with the heads that it opens."""

    def account(api, name, kinds, verb="ray:write", **rule):
        common = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": name}}
        rule |= {"apiGroups": ["ray.io"], "resources": kinds, "verbs": [verb]}
        subject = {"kind": "ServiceAccount", "name": name, "namespace": api.namespace}
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": name}
        api.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})
        api.create(common | {"kind": "Role", "rules": [rule]})
        api.create(common | {"kind": "RoleBinding", "subjects": [subject], "roleRef": role})
        return control_plane.service_account(api.namespace, name).token

    opens = {"": set(), "made-up": set(), heads[0].token[:-1]: set()}
    opens |= {head.token: {head} for head in heads}
    for api in tenants:
        own = {head for head in heads if head.namespace == api.namespace}
        token = token_in(api.get("secrets", "twin-serve-token"))
        opens[token] = {head for head in own if head.kind == "rayservices"}
        opens[account(api, "member", KINDS)] = own
        opens[account(api, "reader", KINDS, verb="get")] = set()
        for kind in KINDS:
            token = account(api, kind, [kind], resourceNames=["twin"])
            opens[token] = {head for head in own if (head.kind, head.name) == (kind, "twin")}
    return opens


@pytest.fixture(scope="module")
def echoes(heads):
    """Each port of each head says which it is, and what it was sent."""

    def echo_http(gateway):
        sent, _ = read_request(gateway)
        respond(gateway, 200, json.dumps([*gateway.getsockname(), sent]).encode())

    def echo_grpc(gateway):
        peer = http2.Peer(gateway, client=False)
        while True:
            peer.until(lambda: peer.requests, timeout=3600)
            call = peer.requests.pop().wait()
            call.respond()
            call.send(json.dumps([*gateway.getsockname(), str(call.headers)]).encode()).finish()

    ports = {"dashboard": echo_http, "serve": echo_http}
    ports |= {"client": echo_grpc, "serve-grpc": echo_grpc}
    with contextlib.ExitStack() as stack:
        for head, (port, echo) in itertools.product(heads, ports.items()):
            stack.callback(TcpServer(echo, (head.ip, PORTS[port])).close)
        yield


@pytest.fixture(scope="module")
def gateway(control_plane, echoes, tmp_path_factory):
    flags = [f"--kubeconfig={control_plane.kubeconfig}", f"--domain={DOMAIN}"]
    with Gateway(tmp_path_factory.mktemp("matrix") / "gateway.log", flags) as gateway:
        yield gateway


def by_http(gateway, path, headers):
    with contextlib.closing(http.client.HTTPConnection(gateway.address, timeout=20)) as link:
        link.request("GET", f"{path}/api/version", headers=headers)
        reply = link.getresponse()
        body = reply.read()
        assert reply.status in (200, 401), body
        return json.loads(body) if reply.status == 200 else None


def by_grpc(gateway, path, headers):
    with http2.connect(gateway.port) as peer:
        fields = {":authority" if name == "host" else name: to for name, to in headers.items()}
        call = peer.open(path, fields | dict(GRPC), end=True).wait()
    assert call.status[0] == 0 or "No access" in call.status[1], call.status
    return json.loads(call.body) if call.body else None


def by_tunnel(gateway, path, headers):
    with socket.create_connection(("127.0.0.1", gateway.port), timeout=20) as sock:
        lines = [f"GET {path}/_rayway/tunnel HTTP/1.1", *map(": ".join, headers.items()), *UPGRADE]
        sock.sendall("\r\n".join([*lines, "", ""]).encode())
        status = sock.recv(4096)[9:12]
        assert status in (b"101", b"401")
        if status == b"401":
            return None
        sock.sendall(websocket_frame(b"GET /api/version HTTP/1.1\r\nHost: localhost\r\n\r\n"))
        received = b""
        while not received.endswith(b'"]'):
            received += (piece := sock.recv(4096))
            assert piece, received
    return json.loads(received[received.index(b'["127.') :])


WAYS = {
    "http by host": (by_http, "host"),
    "http by path": (by_http, "path"),
    "http by header": (by_http, "header"),
    "grpc by host": (by_grpc, "host"),
    "grpc by header": (by_grpc, "header"),
    "tunnel by host": (by_tunnel, "host"),
    "tunnel by path": (by_tunnel, "path"),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_credential_opens_what_it_should_and_reaches_no_head(
    gateway, heads, credentials, dice, way
):
    send, form = WAYS[way]
    cases = [
        (head, role, token)
        for head, ((role, _), key), token in itertools.product(
            heads, ADDRESSES.items(), credentials
        )
        if key == (head.kind, head.name)
    ]
    # In any order, since answers about tokens are remembered.
    dice.shuffle(cases)
    for head, role, token in cases:
        address, serve = f"{head.namespace}/{role}/{head.name}", role == "serve"
        headers = {"host": DOMAIN}
        if form == "host":
            headers["host"] = f"{head.name}--{head.namespace}--{role}.{DOMAIN}"
        if form == "header":
            headers["rayway-target"] = address
        if token:
            headers[dice.choice(["authorization", "x-ray-authorization"])] = f"Bearer {token}"
        path = f"/{address}" if form == "path" else ""
        if send is by_grpc:
            path = "/app.App/Call" if serve else KV_GET

        reached = send(gateway, path, headers)

        public = serve and head.name == "public"
        allowed = head in credentials[token] or (public and send is not by_tunnel)
        assert bool(reached) == allowed, (address, credentials[token])
        if reached:
            ip, port, sent = reached
            ports = ("client", "serve-grpc") if send is by_grpc else ("dashboard", "serve")
            assert (ip, port) == (head.ip, PORTS[ports[serve]]), address
            # A public application gets Authorization as it came.
            expected = {token} if public else set() if serve else {head.token}
            shown = {each for each in credentials if each and each in sent} - {heads[0].token[:-1]}
            assert shown <= expected and (serve or shown), address
    print(f"{len(cases)} cases")
