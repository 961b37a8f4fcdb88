"""Small, valid manifests for a test to change."""

from .client import Object

RAY_VERSION = "2.54.0"
# The status of a RayCronJob that has missed ticks.
LONG_AGO = {"lastScheduleTime": "2001-01-01T00:00:00Z"}


def pod_template(container: str) -> Object:
    resources = {bound: {"cpu": "1", "memory": "2Gi"} for bound in ("requests", "limits")}
    image = f"rayproject/ray:{RAY_VERSION}"
    return {"spec": {"containers": [{"name": container, "image": image, "resources": resources}]}}


def worker_group(name: str = "workers", replicas: int = 1, **fields: object) -> Object:
    """`fields` are those of a worker group, such as numOfHosts=2."""
    template = pod_template("ray-worker")
    return {"groupName": name, "replicas": replicas, "template": template, **fields}


def ray_cluster(name: str = "demo", workers: int | list[Object] = 1, **spec: object) -> Object:
    """`workers` is the size of one group named "workers", or a list of groups."""
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayCluster",
        "metadata": {"name": name},
        "spec": {
            "rayVersion": RAY_VERSION,
            "headGroupSpec": {"template": pod_template("ray-head")},
            "workerGroupSpecs": (
                [worker_group(replicas=workers)] if isinstance(workers, int) else workers
            ),
            **spec,
        },
    }


def ray_job(name: str = "demo", on: str = "", **spec: object) -> Object:
    """`on` names an existing cluster; without it the job gets one with no workers."""
    own = {"rayClusterSpec": ray_cluster(workers=0)["spec"]}
    where = {"clusterSelector": {"ray.io/cluster": on}} if on else own
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayJob",
        "metadata": {"name": name},
        "spec": {"entrypoint": "true", **where, **spec},
    }


def ray_cron_job(name: str = "demo", job: Object | None = None, **spec: object) -> Object:
    """`job` adds to the template. The schedule is yearly, so that no real tick disturbs a test."""
    template = ray_job()["spec"] | (job or {})
    return {
        "apiVersion": "ray.io/v1",
        "kind": "RayCronJob",
        "metadata": {"name": name},
        "spec": {"schedule": "@yearly", "jobTemplate": template, **spec},
    }


def schemaless_crd(api_version: str, kind: str) -> Object:
    """Stands in for another project's CRD, and takes any object."""
    group, version = api_version.split("/")
    plural = f"{kind.lower()}s"
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": version, "served": True, "storage": True}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.{group}",
            "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [served | {"schema": {"openAPIV3Schema": schema}}],
        },
    }
