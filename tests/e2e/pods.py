"""Helpers for pods."""

from tests.harness.lab import example


def cluster_with_held_head():
    """Its head has no address until its scheduling gate is removed."""
    cluster = example("cluster")
    cluster["spec"]["headGroupSpec"]["template"]["spec"]["schedulingGates"] = [{"name": "test"}]
    return cluster


def name(item):
    return item["metadata"]["name"]


def restarts(pod):
    status = pod["status"]
    containers = status.get("initContainerStatuses", []) + status["containerStatuses"]
    return sum(container["restartCount"] for container in containers)
