"""SOAK_SEED decides what is done, and SOAK_SECONDS for about how long."""

import os
import random

import pytest

from tests.harness import ControlPlane, rayway_crds

SEED = int(os.environ.get("SOAK_SEED") or 1)
SECONDS = float(os.environ.get("SOAK_SECONDS") or 300)


def pytest_report_header():
    return f"SOAK_SEED={SEED} SOAK_SECONDS={SECONDS:g}"


@pytest.fixture
def dice(request):
    """A test gets the same numbers whichever others run."""
    return random.Random(f"{SEED} {request.node.name}")


@pytest.fixture
def seconds():
    """Of the whole soak; each test takes a share."""
    return SECONDS


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    # Pods are watched in etcd itself, so a watch can resume across a restart of the API server.
    flags = ["--watch-cache-sizes=pods#0", "--etcd-compaction-interval=0"]
    directory = tmp_path_factory.mktemp("control-plane")
    with ControlPlane(directory, ["garbagecollector", "namespace"], flags=flags) as plane:
        # They would take half a minute to notice the CRDs.
        plane.stop_controllers()
        plane.install_crds(rayway_crds())
        plane.start_controllers()
        yield plane
