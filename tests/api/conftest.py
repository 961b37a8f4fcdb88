"""One control plane for the session; a namespace and an operator for each test."""

import contextlib
import itertools
import time

import pytest

from tests.harness import (
    Cluster,
    ControlPlane,
    Node,
    Operator,
    PodHistory,
    Proxy,
    eventually,
    name_of,
    ray_cluster,
    rayway_crds,
)
from tests.harness.chart import DOMAIN, Release
from tests.harness.user_end import Command, TcpServer


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    """Runs no controllers, so nothing is garbage-collected."""
    with ControlPlane(tmp_path_factory.mktemp("control-plane"), audit=True) as plane:
        plane.install_crds(rayway_crds())
        yield plane


@pytest.fixture
def api(control_plane):
    """Admin's client for a new namespace, `api.namespace`."""
    return control_plane.create_namespace()


@pytest.fixture
def node(api):
    return Node(api)


@pytest.fixture
def start_operator(control_plane, api, tmp_path):
    """Starts an operator that watches only this test's namespace, as the user "operator".

    `user` adds to the kubeconfig's user. With KUBECONFIG in `env` no kubeconfig is passed.
    """
    numbers = itertools.count(1)

    def start(*flags, env=None, credentials=None, user=None, wait=True):
        name = f"operator-{next(numbers)}"
        credentials = credentials or control_plane.token_user("operator")
        kubeconfig = None
        if "KUBECONFIG" not in (env or {}):
            kubeconfig = tmp_path / f"{name}.kubeconfig"
            credentials.write_kubeconfig(kubeconfig, api.namespace, **(user or {}))
        if not any(flag.startswith("--watch-namespace") for flag in flags):
            flags = (f"--watch-namespace={api.namespace}", *flags)
        operator = Operator(kubeconfig, tmp_path / f"{name}.log", flags, env)
        # pytest shows what a fixture printed only when the test fails.
        cleanup.callback(lambda: print(f"{name}:\n{operator.output()}"))
        cleanup.callback(operator.stop)
        return operator.start(wait)

    with contextlib.ExitStack() as cleanup:
        yield start


@pytest.fixture
def operator(start_operator):
    return start_operator()


@pytest.fixture(scope="module")
def release(control_plane):
    """The chart's objects, with the gateway's. No pod runs."""
    release = Release(control_plane)
    release.apply(installCRDs=False, gateway={"enabled": True, "domain": DOMAIN})
    yield release
    release.uninstall()


@pytest.fixture
def released_operator(release, start_operator):
    """An operator with the chart's rights, and its flags for the gateway."""
    flags = [flag for flag in release.arguments() if flag.startswith("--gateway")]
    return start_operator(*flags, credentials=release.credentials("rayway"))


@pytest.fixture
def stack():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def proxy(control_plane):
    with Proxy(control_plane) as proxy:
        yield proxy


@pytest.fixture
def proxied_operator(proxy, start_operator):
    """An operator behind `proxy`, with its watches open."""
    operator = start_operator(credentials=proxy.credentials)
    eventually(lambda: proxy.watches("pods") and proxy.watches("rayclusters"))
    return operator


@pytest.fixture
def create(api):
    """Creates a RayCluster from a manifest, or from the arguments of `ray_cluster`."""

    def create(manifest=None, **arguments):
        return Cluster(api, name_of(api.create(manifest or ray_cluster(**arguments))))

    return create


@pytest.fixture
def history(api):
    return PodHistory(api)


@pytest.fixture
def writes(control_plane, api):
    """Lists a user's writes in this namespace, each as in "update rayclusters/status"."""

    def describe(event):
        target = event["objectRef"]
        return f"{event['verb']} {target['resource']}/{target.get('subresource', '')}".rstrip("/")

    return lambda user="operator": list(map(describe, control_plane.writes(user, api.namespace)))


@pytest.fixture
def settle(writes):
    """Waits until the operator has written nothing for longer than it puts a write off."""

    def settle(user="operator"):
        last_change = {}

        def is_quiet():
            now = time.monotonic()
            return now - last_change.setdefault(len(writes(user)), now) > 1.2

        eventually(is_quiet, what="the writes to stop")
        return writes(user)

    return settle


@pytest.fixture
def serve():
    """Starts a TcpServer."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(contextlib.closing(TcpServer(*arguments)))


@pytest.fixture
def run_rayway(tmp_path):
    """Starts `rayway` with these arguments and this environment."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **env: stack.enter_context(
            Command(arguments, tmp_path / f"command-{next(numbers)}.log", env)
        )
