"""A real control plane on loopback, and what tests and benchmarks need to drive it."""

from .client import ApiError, Client, Credentials, Object
from .control_plane import ControlPlane
from .manifests import ray_cluster, worker_group
from .node import Node
from .operator import Operator, rayway_binary, rayway_crds
from .process import free_port
from .waiting import consistently, eventually

__all__ = [
    "ApiError",
    "Client",
    "ControlPlane",
    "Credentials",
    "Node",
    "Object",
    "Operator",
    "consistently",
    "eventually",
    "free_port",
    "ray_cluster",
    "rayway_binary",
    "rayway_crds",
    "worker_group",
]
