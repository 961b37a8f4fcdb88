"""An operator and a gateway with something to show in every metric."""

import contextlib
import http.client

import pytest

from tests.harness import Gateway, eventually, free_port, ray_cluster, ray_job, refusal
from tests.harness.tenants import Head


def condition(kind, holds):
    status = {"status": str(holds), "lastTransitionTime": "2027-01-01T00:00:00Z"}
    return {"type": kind, "reason": "Test", "message": "", **status}


def create_service(api, name, holds):
    """Left to another manager, so that the status written here stays."""
    spec = {"rayClusterConfig": ray_cluster()["spec"], "managedBy": "kueue.x-k8s.io/multikueue"}
    service = api.create(ray_cluster(name) | {"kind": "RayService", "spec": spec})
    kinds = ("Ready", "UpgradeInProgress", "UpgradeRejected")
    status = {"conditions": [condition(kind, holds) for kind in kinds]}
    api.replace(service | {"status": status}, "status")


@pytest.fixture
def busy_operator(start_operator, proxy, api, node, create):
    proxy.on("POST", "services", lambda _: refusal(500, "InternalError"), times=1)
    operator = start_operator(credentials=proxy.credentials)
    create(name="ready").bring_up()
    degraded = create(name="degraded").bring_up()
    node.running(degraded.workers()[0], ready=False)
    degraded.await_condition("Ready", False)
    create_service(api, "up", True)
    create_service(api, "down", False)
    api.create(ray_job("starting"))
    api.create(ray_job("late", activeDeadlineSeconds=1))
    eventually(lambda: api.get("rayjobs", "late")["status"]["jobDeploymentStatus"] == "Failed")
    return operator


@pytest.fixture
def busy_gateway(tmp_path):
    head = Head("up")
    (tmp_path / "token").write_text(head.token)
    flags = [
        f"--cluster=up=127.0.0.1,dashboard={head.port}",
        f"--cluster=down=127.0.0.1,dashboard={free_port()}",
        f"--token-file={tmp_path / 'token'}",
    ]
    with contextlib.closing(head), Gateway(tmp_path / "gateway.log", flags) as gateway:
        for name, status in [("up", 200), ("down", 503)]:
            caller = http.client.HTTPConnection(gateway.address, timeout=60)
            with contextlib.closing(caller):
                headers = {"Authorization": f"Bearer {head.token}"}
                caller.request("GET", f"/default/{name}/api/version", headers=headers)
                assert caller.getresponse().status == status
        yield gateway
