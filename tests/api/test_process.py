"""The operator as a program: flags, probes, metrics, logs and shutdown."""

import pytest

from tests.harness import ControlPlane, Operator, eventually, name_of, ray_cluster, rayway_crds


def test_metrics_have_kuberays_names_and_go_with_their_cluster(operator, create, api):
    uid = create().bring_up().get()["metadata"]["uid"]

    def samples():
        found = {}
        for series, value in operator.metrics().items():
            name, _, labels = series.rstrip("}").partition("{")
            if uid in labels:
                found[name] = (set(labels.split(",")), value)
        return found

    labels = {'name="demo"', f'namespace="{api.namespace}"', f'uid="{uid}"'}
    provisioned = (labels | {'condition="true"'}, 1)
    eventually(lambda: samples()["kuberay_cluster_condition_provisioned"] == provisioned)
    assert samples()["kuberay_cluster_info"] == (labels | {'owner_kind="None"'}, 1)
    assert samples()["kuberay_cluster_provisioned_duration_seconds"][0] == labels
    api.delete("rayclusters", "demo")
    eventually(lambda: not samples())


def test_logs_are_json_and_hold_no_token(start_operator, control_plane, create):
    operator = start_operator("--log-level=debug")
    create().bring_up()

    operator.stop()

    assert {line["level"] for line in operator.logs()} <= {"debug", "info"}
    assert all(line["ts"] and line["msg"] for line in operator.logs())
    assert operator.logs()[-1]["msg"] == "stopped"
    assert control_plane.token_user("operator").token not in operator.output()


def test_without_permission_it_is_alive_but_not_ready(start_operator, control_plane):
    operator = start_operator(credentials=control_plane.token_user("nobody"), wait=False)

    eventually(lambda: any("grant list and watch" in it.get("fix", "") for it in operator.logs()))
    assert operator.healthy("/healthz")
    assert not operator.healthy("/readyz")


@pytest.mark.parametrize(
    ("verb", "resource"),
    [
        ("LIST", "pods"),
        ("POST", "pods"),
        ("POST", "events"),
        ("GET", "leases"),
        pytest.param("PUT", "leases", marks=pytest.mark.full),
    ],
)
def test_shutdown_does_not_wait_for_a_request_that_hangs(
    start_operator, proxy, create, verb, resource
):
    proxy.on(verb, resource, proxy.hang)
    create()
    operator = start_operator(
        "--enable-leader-election=true", credentials=proxy.credentials, wait=False
    )
    eventually(lambda: proxy.seen(verb, resource))

    operator.process.terminate()

    assert operator.wait(timeout=10) == 0


@pytest.mark.parametrize(
    ("flag", "env", "named"),
    [
        ("--no-such-flag", {}, "--no-such-flag"),
        ("--enable-leader-election=maybe", {}, "--enable-leader-election"),
        ("--watch-namespace=Not_One", {}, "Not_One"),
        ("--feature-gates=NoSuchGate=true", {}, "NoSuchGate"),
        ("--feature-gates=RayMultiHostIndexing", {}, "RayMultiHostIndexing"),
        ("--reconcile-concurrency=0", {}, "--reconcile-concurrency"),
        ("--qps=many", {}, "--qps"),
        ("--metrics-addr=127.0.0.1:port", {}, "--metrics-addr"),
        ("--kubeconfig=no-such-file", {}, "no-such-file"),
        ("--context=no-such-context", {}, "no-such-context"),
        ("--log-level=info", {"ENABLE_PROBES_INJECTION": "perhaps"}, "ENABLE_PROBES_INJECTION"),
        ("--log-level=info", {"CLUSTER_DOMAIN": "not a domain"}, "CLUSTER_DOMAIN"),
    ],
)
def test_a_bad_setting_is_named(start_operator, flag, env, named):
    operator = start_operator(flag, env=env, wait=False)

    assert operator.wait(timeout=10) in (1, 2)
    assert named in operator.output()


def test_toggles_and_gates_take_effect(start_operator, create):
    env = {"ENABLE_RANDOM_POD_DELETE": "true", "CLUSTER_DOMAIN": "example.internal"}
    start_operator("--feature-gates=RayMultiHostIndexing=false", "--qps=200", env=env)
    cluster = create(workers=2, enableInTreeAutoscaling=True).bring_up()

    cluster.edit_group(replicas=1)

    cluster.await_workers(1)
    (worker,) = cluster.workers()
    assert "ray.io/worker-group-replica-index" not in worker["metadata"]["labels"]
    address = f"demo-head-svc.{cluster.api.namespace}.svc.example.internal:6379"
    assert address in worker["spec"]["containers"][0]["args"][0]


def test_a_port_that_is_taken_is_named(operator, start_operator):
    second = start_operator(f"--metrics-addr={operator.metrics_address}", wait=False)

    assert second.wait() == 1
    assert operator.metrics_address in second.output()


def test_it_waits_for_the_one_crd_it_needs_and_then_serves_every_namespace(tmp_path):
    with ControlPlane(tmp_path) as plane:
        operator = Operator(plane.kubeconfig, tmp_path / "operator.log").start(wait=False)
        eventually(lambda: "rayway crds | kubectl apply" in operator.output())
        assert not operator.healthy()

        plane.install_crds(crd for crd in rayway_crds() if "rayclusters" in name_of(crd))

        eventually(operator.healthy)
        for _ in range(2):
            plane.create_namespace().create(ray_cluster())
        eventually(lambda: len(plane.admin.list("pods")) == 4)
        operator.stop()
