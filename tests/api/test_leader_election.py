"""Only one operator writes, be the other Rayway or KubeRay."""

import time
from datetime import UTC, datetime

import pytest

from tests.harness import Peaks, consistently, eventually, refusal

ELECT = "--enable-leader-election=true"
LEASE = "ray-operator-leader"
KUBERAY = "kuberay-operator-6f9c_0b1d"


def holder(api):
    return api.get("leases", LEASE)["spec"].get("holderIdentity")


def renewal():
    return {"renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}


def test_a_standby_writes_nothing_until_the_leader_stops(
    start_operator, control_plane, api, create, writes, history
):
    leader = start_operator(ELECT)
    first = eventually(lambda: holder(api))
    standby = start_operator(ELECT, credentials=control_plane.certificate_user("standby"))
    cluster = create().bring_up()
    assert writes("standby") == []
    series = f'leader_election_master_status{{name="{LEASE}"}}'
    assert (leader.metrics()[series], standby.metrics()[series]) == (1, 0)

    leader.stop()

    assert holder(api) != first
    cluster.edit_group(replicas=2)
    cluster.bring_up()
    assert api.get("leases", LEASE)["spec"]["leaseTransitions"] == 1
    assert history.peaks() == Peaks(heads=1, workers=2)


def test_kuberays_lease_is_respected_while_it_is_renewed(
    start_operator, control_plane, create, writes
):
    theirs = control_plane.create_namespace()
    spec = {"holderIdentity": KUBERAY, "leaseDurationSeconds": 2, **renewal()}
    lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": LEASE}}
    theirs.create(lease | {"spec": spec})
    cluster = create()

    start_operator(ELECT, f"--leader-election-namespace={theirs.namespace}")

    def renew():
        return theirs.patch("leases", LEASE, {"spec": renewal()})["spec"]["holderIdentity"]

    consistently(lambda: renew() == KUBERAY, 4)
    assert writes() == []
    cluster.bring_up()
    assert holder(theirs) != KUBERAY


def test_a_leader_whose_lease_is_taken_exits_and_leaves_it(start_operator, api):
    leader = start_operator(ELECT)
    eventually(lambda: holder(api))

    api.patch("leases", LEASE, {"spec": {"holderIdentity": KUBERAY, **renewal()}})

    assert leader.wait() == 1
    assert holder(api) == KUBERAY


@pytest.mark.full
def test_a_leader_paused_past_its_lease_writes_nothing_and_exits(
    start_operator, control_plane, api, create, writes, settle
):
    leader = start_operator(ELECT)
    first = eventually(lambda: holder(api))
    cluster = create().bring_up()
    start_operator(ELECT, credentials=control_plane.certificate_user("standby"))
    leader.pause()
    paused_at = time.monotonic()
    before = settle()

    cluster.edit_group(replicas=3)
    eventually(lambda: holder(api) != first, timeout=40)
    assert time.monotonic() - paused_at > 10
    cluster.await_workers(3)
    leader.resume()

    assert leader.wait() == 1
    assert writes() == before


@pytest.mark.full
def test_a_leader_that_cannot_renew_exits(start_operator, proxy, api):
    leader = start_operator(ELECT, credentials=proxy.credentials)
    eventually(lambda: holder(api))

    proxy.on("", "leases", proxy.hang)

    assert leader.wait(timeout=15) == 1


@pytest.mark.full
def test_a_leader_survives_a_lost_renewal_and_writes_nothing_else(
    start_operator, proxy, api, create, settle, writes
):
    leader = start_operator(ELECT, credentials=proxy.credentials)
    create().bring_up()
    start = len(settle())

    proxy.on("PUT", "leases", proxy.lose_reply, times=1)
    proxy.on("PUT", "leases", lambda _: refusal(500, "InternalError"), times=1)

    consistently(leader.healthy, 16)
    assert set(writes()[start:]) == {"update leases"}
