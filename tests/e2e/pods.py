"""Reading pods."""


def name(item):
    return item["metadata"]["name"]


def restarts(pod):
    status = pod["status"]
    containers = status.get("initContainerStatuses", []) + status["containerStatuses"]
    return sum(container["restartCount"] for container in containers)
