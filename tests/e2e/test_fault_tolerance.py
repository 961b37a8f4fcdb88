"""A cluster's state outlives its head, in a real Redis or on a volume."""

import subprocess

import pytest

from tests.harness import Cluster, eventually, name_of
from tests.harness.lab import example, has_condition
from tests.harness.redis import ADDRESS, KEEP_COUNTER, Redis, fault_tolerance

# With what a shell would split and expand.
PASSWORD = "two words; $HOME *"


def lives(namespace):
    return [
        (pod["metadata"]["uid"], pod["status"]["containerStatuses"][0]["restartCount"])
        for pod in namespace.pods("demo", "worker")
    ]


def assert_actor_outlives_head(namespace):
    namespace.wait("raycluster/demo")
    assert namespace.run_ray("demo", KEEP_COUNTER) == "1"
    workers, old = lives(namespace), name_of(namespace.head("demo"))

    namespace.api.delete("pods", old)

    def is_replaced():
        head = namespace.head("demo")
        return name_of(head) != old and has_condition(head)

    eventually(is_replaced, 120, "a new head")
    namespace.wait("raycluster/demo", seconds=30)
    assert namespace.run_ray("demo", KEEP_COUNTER) == "2"
    assert lives(namespace) == workers


def test_a_head_waits_for_redis_recovers_from_it_and_leaves_it_clean(namespace):
    redis = Redis(namespace, PASSWORD)
    manifest = example("cluster")
    manifest["spec"]["gcsFaultToleranceOptions"] = fault_tolerance()
    namespace.apply(manifest)

    def says_what_it_waits_for():
        ready = Cluster(namespace.api, "demo").condition("Ready")
        assert ready and ready["reason"] == "WaitingForRedis", ready
        return ADDRESS in ready["message"]

    eventually(says_what_it_waits_for, 60)
    redis.start()
    assert_actor_outlives_head(namespace)
    assert namespace.head("demo")["status"]["containerStatuses"][0]["restartCount"] == 0

    redis.command("set", "another", "tenant's")
    assert len(redis.keys()) > 1
    namespace.kubectl("delete", "raycluster/demo", "--timeout=90s")
    assert redis.keys() == ["another"]


@pytest.mark.full
def test_the_older_spelling_with_tls_is_cleaned_after_a_foreground_deletion(namespace, tmp_path):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=redis"),
            *("-addext", "subjectAltName=DNS:redis", "-keyout", key, "-out", certificate),
        ],
        check=True,
        capture_output=True,
    )
    redis = Redis(namespace, PASSWORD, key=key.read_text(), certificate=certificate.read_text())
    redis.start(
        *("--port", "0", "--tls-port", "6379", "--tls-auth-clients", "no"),
        *("--tls-key-file", "/secret/key", "--tls-cert-file", "/secret/certificate"),
    )
    manifest = example("cluster")
    manifest["metadata"]["annotations"] = {
        "ray.io/ft-enabled": "true",
        "ray.io/external-storage-namespace": "mine",
    }
    manifest["spec"]["workerGroupSpecs"] = []
    head = manifest["spec"]["headGroupSpec"]
    head["rayStartParams"]["redis-password"] = '"$OWN_PASSWORD"'
    pod = head["template"]["spec"]
    pod["volumes"] = [{"name": "redis", "secret": {"secretName": "redis"}}]
    pod["containers"][0]["volumeMounts"] = [{"name": "redis", "mountPath": "/redis"}]
    pod["containers"][0]["env"] += [
        {"name": "RAY_REDIS_ADDRESS", "value": f"rediss://{ADDRESS}"},
        {"name": "RAY_REDIS_CA_CERT", "value": "/redis/certificate"},
        {"name": "OWN_PASSWORD", "value": PASSWORD},
    ]
    namespace.apply(manifest)
    namespace.wait("raycluster/demo")
    assert {key.partition("@")[0] for key in redis.keys()} == {"RAYmine"}  # noqa: SIM118

    namespace.kubectl("delete", "raycluster/demo", "--cascade=foreground", "--timeout=90s")
    assert redis.keys() == []


@pytest.mark.full
def test_a_namespace_with_a_fault_tolerant_cluster_is_deleted_promptly(lab):
    namespace = lab.create_namespace()
    Redis(namespace)
    manifest = example("cluster")
    manifest["spec"]["gcsFaultToleranceOptions"] = fault_tolerance()
    namespace.apply(manifest)
    eventually(lambda: namespace.head("demo")["status"]["phase"] == "Running", 60)

    lab.api.delete("namespaces", namespace.name)

    # Far below the five minutes after which any deletion ends.
    eventually(lambda: not lab.api.find("namespaces", namespace.name), 90)


@pytest.mark.full
def test_an_actor_outlives_a_head_that_keeps_its_state_on_a_volume(namespace):
    folder = f"/run/{namespace.name}"
    namespace.lab.run("install", "-d", "-m", "777", folder)
    volume = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": namespace.name,
        "hostPath": {"path": folder},
    }
    metadata = {"name": namespace.name}
    manifest = example("cluster")
    manifest["spec"]["gcsFaultToleranceOptions"] = {
        "backend": "rocksdb",
        "storage": {"storageClassName": namespace.name, "subPath": "demo"},
    }
    namespace.apply(
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": volume},
        manifest,
    )
    assert_actor_outlives_head(namespace)
    assert namespace.lab.run("ls", f"{folder}/demo")
