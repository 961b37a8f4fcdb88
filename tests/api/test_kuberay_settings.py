"""KubeRay's flags, file and variables, as its chart and its users write them."""

import json

import pytest
import yaml

from tests.harness import Operator, eventually, rayway_binary
from tests.harness.chart import Release

HEADER = "apiVersion: config.ray.io/v1alpha1\nkind: Configuration\n"
# What the chart of KubeRay 1.7 passes when it has its default values.
CHART_ARGUMENTS = [
    *("--log-stdout-encoder", "json", "--log-file-encoder", "json"),
    *("--enable-metrics=true", "--reconcile-concurrency=1", "--qps=100", "--burst=200"),
    "--feature-gates=RayClusterStatusConditions=true,RayJobDeletionPolicy=true,"
    "RayMultiHostIndexing=true,RayServiceIncrementalUpgrade=true,RayCronJob=false,"
    "RayClusterMTLS=false,RayClusterNetworkPolicy=false,RayClusterHistoryServer=false",
    "--enable-leader-election=true",
]
DEFAULTS = {
    "headSidecarContainers": [{"name": "logs", "image": "shipper"}],
    "workerSidecarContainers": [{"name": "stats", "image": "meter"}],
    "defaultContainerEnvs": [{"name": "TEAM", "value": "ml"}],
    "defaultPodLabels": {"cost": "shared", "ray.io/cluster": "other"},
    "defaultPodAnnotations": {"example.com/note": "a b"},
}


def warnings(operator):
    return [line["msg"] for line in operator.logs() if line["level"] == "warn"]


def config_file(folder, text):
    path = folder / "config.yaml"
    path.write_text(HEADER + text)
    return f"--config={path}"


def test_it_runs_as_manager_with_the_arguments_of_kuberays_chart(
    control_plane, api, create, tmp_path
):
    (tmp_path / "manager").symlink_to(rayway_binary())
    kubeconfig = control_plane.token_user("operator").write_kubeconfig(
        tmp_path / "kubeconfig", api.namespace
    )
    flags = [*CHART_ARGUMENTS, "--watch-namespace", api.namespace, ""]
    with Operator(kubeconfig, tmp_path / "log", flags, command=[tmp_path / "manager"]) as operator:
        create().bring_up()
        assert any(series.startswith("kuberay_cluster_info") for series in operator.metrics())
    assert warnings(operator) == []


def test_flags_may_be_written_as_for_go(start_operator, api, create):
    operator = start_operator(
        *("-enable-leader-election=T", "-enable-metrics=1", "-enable-metrics=False"),
        *("-batch-scheduler=", "-qps", "-1", "--leader-election-namespace="),
    )
    create().bring_up()
    assert api.get("leases", "ray-operator-leader")
    assert not any(series.startswith("kuberay_") for series in operator.metrics())
    assert any(series.startswith("workqueue_depth") for series in operator.metrics())


def test_what_has_no_effect_is_named(start_operator):
    env = {"ENABLE_WEBHOOKS": "true", "RAYCLUSTER_DEFAULT_REQUEUE_SECONDS_ENV": "10"}
    flags = ["--forced-cluster-upgrade", "--zap-stacktrace-level"]
    gate = "RayClusterStatusConditions"
    operator = start_operator(*flags, "error", f"--feature-gates={gate}=false", env=env)

    for name in [*env, *flags, gate]:
        assert any(message.startswith(name) for message in warnings(operator)), name


def test_the_log_goes_to_a_file_in_another_form(start_operator, tmp_path):
    path = tmp_path / "logs" / "operator.log"
    operator = start_operator(f"--log-file-path={path}", "--zap-devel", "--zap-time-encoding=epoch")
    operator.stop()

    last = json.loads(path.read_text().splitlines()[-1])
    assert (last["msg"], type(last["ts"])) == ("stopped", float)
    assert operator.output().splitlines()[-1].split("\t")[1:] == ["info", "stopped"]


def test_zaps_level_is_taken(start_operator):
    operator = start_operator("--zap-log-level=error")
    operator.stop()
    assert operator.output() == ""


def test_the_file_replaces_flags_and_adds_to_pods(start_operator, api, create, tmp_path):
    settings = {"watchNamespace": api.namespace, "enableLeaderElection": True, "qps": 100.0}
    config = config_file(tmp_path, yaml.safe_dump(settings | DEFAULTS))
    operator = start_operator(config, "--watch-namespace=other")
    cluster = create().bring_up()

    assert api.get("leases", "ray-operator-leader")
    assert "--watch-namespace is ignored: --config sets watchNamespace" in warnings(operator)
    for pod, sidecar in [(cluster.head(), "logs"), (cluster.workers()[0], "stats")]:
        ray, added = pod["spec"]["containers"]
        assert added["name"] == sidecar
        assert {"name": "TEAM", "value": "ml"} in ray["env"]
        assert pod["metadata"]["labels"]["cost"] == "shared"
        assert pod["metadata"]["annotations"]["example.com/note"] == "a b"


def test_a_new_file_restarts_no_pod(start_operator, create, settle, tmp_path):
    first = start_operator()
    create(upgradeStrategy={"type": "Recreate"}).bring_up()
    before = settle()
    first.stop()

    start_operator(config_file(tmp_path, yaml.safe_dump(DEFAULTS)))

    assert settle() == before


@pytest.mark.parametrize(
    ("text", "flags", "named"),
    [
        ("watchNamespaces: a", [], "write watchNamespace"),
        ("watchNamespace: Not_One", [], "watchNamespace"),
        ("logFileEncoder: xml", [], "logFileEncoder"),
        ("reconcileConcurrency: -1", [], "reconcileConcurrency"),
        ("batchScheduler: slurm", [], "slurm"),
        ("batchScheduler: yunikorn", ["--enable-batch-scheduler"], "--enable-batch-scheduler"),
        ("logFile: /dev/null/log", [], "/dev/null/log"),
        ("", ["--config=no-such-file"], "no-such-file"),
    ],
)
def test_a_bad_file_is_named(start_operator, tmp_path, text, flags, named):
    operator = start_operator(config_file(tmp_path, text), *flags, wait=False)

    assert operator.wait(timeout=10) == 2
    assert named in operator.output()


def test_the_chart_mounts_the_file_and_rolls_when_it_changes(
    control_plane, start_operator, tmp_path
):
    release = Release(control_plane)
    values = {"installCRDs": False, "watchNamespaces": [release.namespace]}
    release.apply(**values, config=DEFAULTS, useKubernetesProxy=True)
    before = release.pod_template()
    (volume,) = before["spec"]["volumes"]
    (mount,) = before["spec"]["containers"][0]["volumeMounts"]
    path = f"/api/v1/namespaces/{release.namespace}/configmaps/{volume['configMap']['name']}"
    ((name, text),) = release.api.request("GET", path)["data"].items()
    assert f"--config={mount['mountPath']}/{name}" in release.arguments()
    (tmp_path / name).write_text(text)
    start_operator(f"--config={tmp_path / name}")
    proxy_verbs = {"get", "create", "update"}
    eventually(lambda: release.verbs(release.namespace, "", "pods/proxy") == proxy_verbs)

    release.apply(**values, config={"defaultPodLabels": {"a": "b"}})

    assert release.pod_template()["metadata"] != before["metadata"]
    release.uninstall()
