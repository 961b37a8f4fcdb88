"""Run one Ray task and print the pod it ran in.

kubectl exec -i service/demo-head-svc -- python - < examples/task.py
"""

import socket

import ray

ray.init(logging_level="error")
print(ray.get(ray.remote(lambda: socket.gethostname()).remote(), timeout=120))
