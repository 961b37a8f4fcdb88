"""The objects behind GCS fault tolerance, and a deletion that always ends."""

import pytest

from tests.harness import eventually, name_of, ray_cluster

FINALIZER = "ray.io/gcs-ft-redis-cleanup-finalizer"
REDIS = {"redisAddress": "redis:6379", "redisPassword": {"value": "hunter2"}}
JOB = "demo-redis-cleanup"
CLAIM = "/api/v1/namespaces/{}/persistentvolumeclaims/demo-gcs-pvc"


@pytest.fixture
def cluster(operator, create):
    return create(gcsFaultToleranceOptions=REDIS).bring_up()


def await_gone(api):
    eventually(lambda: not api.find("rayclusters", "demo"), what="the cluster to go")


def warning(cluster):
    return eventually(lambda: cluster.events("RedisNotCleaned"))[0]["message"]


def test_redis_is_cleaned_only_once_the_head_has_ended(api, cluster, node, settle, operator):
    assert cluster.get()["metadata"]["finalizers"] == [FINALIZER]
    head = cluster.head()
    node.bind(head)
    api.delete("rayclusters", "demo")
    eventually(lambda: not cluster.pods())
    settle()
    assert api.list("jobs") == []

    node.remove(head)
    job = eventually(lambda: api.get("jobs", JOB))
    (container,) = job["spec"]["template"]["spec"]["containers"]
    variables = {each["name"]: each.get("value") for each in container["env"]}
    assert variables["RAY_external_storage_namespace"] == cluster.get()["metadata"]["uid"]
    assert "hunter2" not in str([container["args"], head["spec"]["containers"][0]["args"]])
    assert "hunter2" not in operator.output()

    api.patch("jobs/status", JOB, {"status": {"succeeded": 1}})
    await_gone(api)
    assert cluster.events("RedisNotCleaned") == []


def test_a_failed_cleaning_says_which_keys_are_left(api, cluster):
    uid = cluster.get()["metadata"]["uid"]
    api.delete("rayclusters", "demo")
    eventually(lambda: api.patch("jobs/status", JOB, {"status": {"failed": 1}}))
    await_gone(api)
    assert f"RAY{uid}@*" in warning(cluster)


def test_a_terminating_namespace_does_not_hold_the_cluster(api, cluster, operator):
    api.delete("namespaces", api.namespace)
    probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": "probe-"}}

    def is_closed():
        with pytest.raises(Exception, match="being terminated"):
            api.create(probe)
        return True

    eventually(is_closed)
    api.delete("rayclusters", "demo")
    await_gone(api)
    assert "keys stay in Redis" in operator.output()


def test_the_deletion_timeout_ends_the_wait_for_a_head_on_a_lost_node(api, operator, create, node):
    manifest = ray_cluster(gcsFaultToleranceOptions=REDIS)
    manifest["metadata"]["annotations"] = {"ray.io/gcs-ft-deletion-timeout": "2"}
    cluster = create(manifest)
    node.bind(cluster.head())
    api.delete("rayclusters", "demo")
    await_gone(api)
    assert "within 2s" in warning(cluster)
    assert api.list("jobs") == []


def test_with_cleaning_off_kuberays_finalizer_is_still_removed(api, start_operator, create):
    start_operator(env={"ENABLE_GCS_FT_REDIS_CLEANUP": "false"})
    manifest = ray_cluster(gcsFaultToleranceOptions=REDIS)
    manifest["metadata"]["finalizers"] = [FINALIZER]
    create(manifest).bring_up()
    api.delete("rayclusters", "demo")
    await_gone(api)
    assert api.list("jobs") == []


def test_the_claim_follows_its_deletion_policy_and_says_what_it_cannot(api, operator, create):
    def claim():
        return api.request("GET", CLAIM.format(api.namespace))

    def edit(**storage):
        cluster.edit(gcsFaultToleranceOptions={"storage": storage})

    cluster = create(gcsFaultToleranceOptions={"backend": "rocksdb"}).bring_up()
    volumes = {each["name"]: each for each in cluster.head()["spec"]["volumes"]}
    assert volumes["gcs-storage"]["persistentVolumeClaim"]["claimName"] == name_of(claim())
    assert claim()["spec"]["resources"]["requests"] == {"storage": "1Gi"}
    assert "finalizers" not in cluster.get()["metadata"]

    edit(deletionPolicy="Retain")
    eventually(lambda: "ownerReferences" not in claim()["metadata"])
    edit(deletionPolicy="DeleteWithCluster", storageClassName="fast")
    eventually(lambda: claim()["metadata"]["ownerReferences"][0]["name"] == "demo")
    cluster.await_condition("SpecNotApplied", saying=["storage.storageClassName"])
