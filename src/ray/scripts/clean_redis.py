"""Removes one cluster's keys from Redis. It runs in the head's image, with the head's variables."""

from __future__ import annotations

import os
import sys
from typing import Any
from urllib.parse import urlsplit

from ray._private.gcs_utils import cleanup_redis_storage

first = os.environ["RAY_REDIS_ADDRESS"].split(",")[0]
address = urlsplit(first if "://" in first else "redis://" + first)
namespace = os.environ["RAY_external_storage_namespace"]  # noqa: SIM112
options: dict[str, Any] = {
    "host": address.hostname,
    "port": address.port,
    "use_ssl": address.scheme == "rediss",
    "password": os.environ.get("REDIS_PASSWORD", ""),
    "storage_namespace": namespace,
}
# Ray before 2.41 does not know the argument.
if os.environ.get("REDIS_USERNAME"):
    options["username"] = os.environ["REDIS_USERNAME"]
if not cleanup_redis_storage(**options):
    sys.exit(f"Redis kept the keys of the storage namespace {namespace}")
print(f"Removed the storage namespace {namespace}")
