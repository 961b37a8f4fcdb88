"""Manifests whose heads have ports that stand-ins can take."""

from tests.harness import Object, free_port, ray_cluster, ray_job

PORTS = {name: free_port() for name in ("dashboard", "client", "gcs", "serve", "serve-grpc")}
KINDS = ("rayclusters", "rayjobs", "rayservices")


def cluster(name: str, workers: int | list[Object] = 1, **spec: object) -> Object:
    manifest = ray_cluster(name, workers, **spec)
    head = manifest["spec"]["headGroupSpec"]
    head["rayStartParams"] = {
        "dashboard-port": str(PORTS["dashboard"]),
        "ray-client-server-port": str(PORTS["client"]),
        "port": str(PORTS["gcs"]),
    }
    head["template"]["spec"]["containers"][0]["ports"] = [
        {"name": port, "containerPort": PORTS[port]} for port in ("serve", "serve-grpc")
    ]
    return manifest


def job(name: str, cluster_spec: Object, **spec: object) -> Object:
    usual = {"submissionMode": "HTTPMode", "shutdownAfterJobFinishes": True}
    return ray_job(name, rayClusterSpec=cluster_spec, **usual | spec)


def serve_config(version: str) -> Object:
    return {"serveConfigV2": f"applications: [{{name: app, import_path: {version}}}]"}


def service(name: str, cluster_spec: Object) -> Object:
    spec = {"rayClusterConfig": cluster_spec, "rayClusterDeletionDelaySeconds": 0}
    return ray_cluster(name) | {"kind": "RayService", "spec": spec | serve_config("v0")}
