"""Redis in the lab, and a cluster that keeps its state there."""

from .client import Object
from .lab import Namespace

ADDRESS = "redis:6379"

KEEP_COUNTER = """
import ray
ray.init(namespace="kept", log_to_driver=False)

@ray.remote(num_cpus=1)
class Counter:
    count = 0
    def add(self):
        self.count += 1
        return self.count

counter = Counter.options(name="counter", lifetime="detached", get_if_exists=True).remote()
print(ray.get(counter.add.remote()))
"""


def fault_tolerance(address: str = ADDRESS) -> Object:
    """A cluster's gcsFaultToleranceOptions."""
    reference = {"secretKeyRef": {"name": "redis", "key": "password"}}
    return {"redisAddress": address, "redisPassword": {"valueFrom": reference}}


class Redis:
    """Its Service and Secret exist from the start; `start` adds the server."""

    def __init__(self, namespace: Namespace, password: str = "plain", **files: str) -> None:
        """`files` join the password in the Secret "redis", which the server has at /secret."""
        self._namespace = namespace
        self._password = password
        named = {"apiVersion": "v1", "metadata": {"name": "redis"}}
        secret = {"kind": "Secret", "stringData": {"password": password, **files}}
        service = {"selector": {"app": "redis"}, "ports": [{"port": 6379}]}
        namespace.apply(named | secret, named | {"kind": "Service", "spec": service})

    def start(self, *flags: str) -> None:
        container = {
            "name": "redis",
            "image": "redis:7",
            "args": [
                *("redis-server", "--unixsocket", "/data/socket", "--requirepass", self._password),
                *flags,
            ],
            "env": [{"name": "REDISCLI_AUTH", "value": self._password}],
            "volumeMounts": [{"name": "secret", "mountPath": "/secret"}],
        }
        volume = {"name": "secret", "secret": {"secretName": "redis"}}
        self._namespace.api.create(
            {
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": {"name": "redis", "labels": {"app": "redis"}},
                "spec": {"containers": [container], "volumes": [volume]},
            }
        )
        self._namespace.wait("pod/redis")

    def command(self, *words: str) -> str:
        return self._namespace.exec("redis", "redis-cli", "-s", "/data/socket", *words).strip()

    def keys(self) -> list[str]:
        return self.command("keys", "*").split()
