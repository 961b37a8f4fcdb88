"""One control plane for the session; a namespace and an operator for each test."""

import contextlib
import itertools

import pytest

from tests.harness import ControlPlane, Node, Operator, rayway_crds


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
    """Starts an operator that watches only this test's namespace, as the user "operator"."""
    numbers = itertools.count(1)

    def start(*flags, env=None, credentials=None, wait=True):
        name = f"operator-{next(numbers)}"
        credentials = credentials or control_plane.token_user("operator")
        kubeconfig = credentials.write_kubeconfig(tmp_path / f"{name}.kubeconfig", api.namespace)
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
