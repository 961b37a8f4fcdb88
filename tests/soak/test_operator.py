"""Two replicas of the operator under churn and faults, on a real control plane."""

import time

import pytest

from tests.harness import name_of

from . import workloads
from .background import repeating
from .churn import Churn
from .faults import Faults
from .kubelet import Kubelet, namespace
from .operators import Operators
from .verdicts import HeadWatch, Snapshot, starts

# A silent watch takes 85 s to notice, and a deleted job may wait a minute for its head.
CONVERGENCE_SECONDS = 180


@pytest.fixture
def kubelet(control_plane):
    with Kubelet(control_plane.admin).running() as kubelet:
        yield kubelet


@pytest.fixture
def operators(control_plane, tmp_path):
    print(f"The operators' logs are in {tmp_path}")
    with Operators(control_plane, tmp_path).running() as operators:
        yield operators


@pytest.fixture
def converge(control_plane, kubelet, operators):
    def converge(check=Snapshot.check_converged):
        def holds():
            return check(Snapshot(control_plane.admin, kubelet))

        operators.until(holds, check.__name__, CONVERGENCE_SECONDS)

    return converge


@pytest.fixture
def clear(control_plane, converge):
    """Deletes what users made, after which nothing may be left."""

    def clear():
        admin = control_plane.admin
        for kind in workloads.KINDS:
            for each in admin.list(kind):
                if "ownerReferences" not in each["metadata"]:
                    admin.within(namespace(each)).delete(kind, name_of(each))
        converge(Snapshot.check_empty)

    return clear


def test_everything_converges_after_faults(
    control_plane, kubelet, operators, converge, clear, dice, seconds
):
    heads, churn = HeadWatch(control_plane.admin), Churn(control_plane, dice)
    faults = Faults(control_plane, operators, churn, heads, dice)
    began = time.monotonic()

    def note(what):
        print(f"{time.monotonic() - began:5.0f} s  {what}")

    def is_quiet():
        writes = operators.counts["writes"]
        operators.work_for(3)
        return operators.counts["writes"] == writes

    with repeating(heads.follow, pause=0.1):
        with repeating(churn.step, pause=0.15):
            operators.until_more("writes", by=100)
            while time.monotonic() < began + seconds * 0.15 or not operators.counts["injected"]:
                for fault in faults.shuffled():
                    operators.leader()
                    operators.until_more("writes", by=20)
                    note(fault.__name__)
                    fault()
            # Last, since any fault that ends the leader would end these too.
            operators.leader()
            note("silence_watches")
            faults.silence_watches()
            operators.work_for(5)
        # Kubernetes' garbage collector misses an owner that was deleted and made again while its
        # watch was broken.
        control_plane.stop_controllers()
        control_plane.start_controllers()
        converge()
        note("converged")
        operators.until(is_quiet, "the writes to stop", timeout=30)
        clear()

    started = starts(kubelet)
    note(f"{churn.steps} edits, {len(heads.seen)} heads, {len(started)} jobs; {operators.counts}")
    assert heads.seen and not heads.doubles
    assert started
    for entrypoint, ids in started.items():
        assert len(ids) == len(set(ids)) <= churn.allowed_starts[entrypoint], entrypoint


def test_memory_is_flat_while_objects_come_and_go(
    control_plane, operators, converge, clear, seconds
):
    leader, sizes = operators.leader(), []
    process = leader.process
    end = time.monotonic() + seconds * 0.1
    while len(sizes) < 6 or time.monotonic() < end:
        # New names each time, so that whatever is kept by name adds up.
        api = control_plane.create_namespace()
        # Large, so that a few objects that are kept show.
        spec = workloads.cluster("any", headServiceAnnotations={"filler": "x" * 100_000})["spec"]
        for number in range(2):
            api.create(workloads.cluster(f"cluster-{number}") | {"spec": spec})
            api.create(workloads.job(f"job-{number}", spec))
            api.create(workloads.service(f"service-{number}", spec))
        for watch in operators.proxy.watches("pods") + operators.proxy.watches("rayclusters"):
            watch.fail(410, "Expired")
        converge()
        clear()
        sizes.append(leader.memory_mib())
    print("MiB after each round:", *(f"{size:.1f}" for size in sizes))
    assert leader.process is process
    # The heap takes a few rounds to reach its size. Kept objects would add about 1 MiB in each.
    assert sizes[-1] < sizes[0] + 4
