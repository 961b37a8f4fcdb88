#!/usr/bin/env python3
"""Print src/ray/schema/kubernetes_types.json: the Kubernetes types that the CRDs embed.

The input is the OpenAPI v3 of Kubernetes 1.36 or later: api__v1_openapi.json and
apis__networking.k8s.io__v1_openapi.json, from api/openapi-spec/v3 in its source.
The output has one definition per line, in the dialect that CRDs take, except that a definition
uses another as {"$ref": NAME}. It has no descriptions, to keep the CRDs small.
"""

import argparse
import json
from pathlib import Path
from typing import Any

Schema = dict[str, Any]

# These, and whatever they use.
ROOTS = [
    "io.k8s.api.core.v1.PodTemplateSpec",
    "io.k8s.api.core.v1.Service",
    "io.k8s.api.networking.v1.IngressTLS",
    "io.k8s.api.networking.v1.NetworkPolicyEgressRule",
    "io.k8s.api.networking.v1.NetworkPolicyIngressRule",
]

KEYWORDS = {
    "format",
    "required",
    "type",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-list-type",
    "x-kubernetes-map-type",
}

INT_OR_STRING = {
    "anyOf": [{"type": "integer"}, {"type": "string"}],
    "x-kubernetes-int-or-string": True,
}
DECIMAL = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)"
STRINGS = {"type": "object", "additionalProperties": {"type": "string"}}

# Types that a CRD must spell differently.
REPLACEMENTS: dict[str, Schema] = {
    "IntOrString": INT_OR_STRING,
    "Quantity": INT_OR_STRING | {"pattern": f"^{DECIMAL}([KMGTPE]i|[numkMGTPE]|[eE]{DECIMAL})?$"},
    # The rest of an object's metadata is the server's to set.
    "ObjectMeta": {
        "type": "object",
        "properties": {
            "annotations": STRINGS,
            "finalizers": {"type": "array", "items": {"type": "string"}},
            "labels": STRINGS,
            "name": {"type": "string"},
            "namespace": {"type": "string"},
        },
    },
}

DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?"
QUALIFIED_NAME = {
    "maxLength": 316,
    "pattern": rf"^({DNS_LABEL}(\.{DNS_LABEL})*/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$",
}

# Limits that Kubernetes declares for CRDs but leaves out of its OpenAPI.
LIMITS: dict[str, Schema] = {
    "Condition.message": {"maxLength": 32768},
    "Condition.observedGeneration": {"minimum": 0},
    "Condition.reason": {
        "minLength": 1,
        "maxLength": 1024,
        "pattern": "^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$",
    },
    "Condition.status": {"enum": ["True", "False", "Unknown"]},
    "Condition.type": QUALIFIED_NAME,
    "PortStatus.error": QUALIFIED_NAME,
}

# KubeRay's CRDs lack these defaults. Adding them would change stored specs, and so their hashes.
NO_DEFAULT = {"AzureDiskVolumeSource.cachingMode", "AzureDiskVolumeSource.kind"}

# Kubernetes' CRD generator makes these atomic, as they embed a reference that is.
ATOMIC = {
    "ConfigMapEnvSource",
    "ConfigMapProjection",
    "ConfigMapVolumeSource",
    "SecretEnvSource",
    "SecretProjection",
}


class Converter:
    def __init__(self, source: dict[str, Schema]) -> None:
        self.definitions: dict[str, Schema] = {}
        self._source = source
        self._full_names: dict[str, str] = {}

    def define(self, full_name: str) -> str:
        name = full_name.rpartition(".")[2]
        if full_name not in self._source:
            raise SystemExit(f"no input file defines {full_name}; see --help for the files needed")
        if self._full_names.setdefault(name, full_name) != full_name:
            raise SystemExit(f"{full_name} and {self._full_names[name]} have the same short name")
        if name not in self.definitions:
            schema = self._source[full_name]
            self.definitions[name] = REPLACEMENTS.get(name) or self._convert(schema, name)
            if name in ATOMIC:
                self.definitions[name]["x-kubernetes-map-type"] = "atomic"
        return name

    def _convert(self, schema: Schema, owner: str) -> Schema:
        result = {key: value for key, value in schema.items() if key in KEYWORDS}
        # A list is atomic unless told otherwise, and saying so would cost a CRD up to 20 KB.
        if result.get("x-kubernetes-list-type") == "atomic":
            del result["x-kubernetes-list-type"]
        if reference := schema.get("allOf", [schema])[0].get("$ref"):
            result["$ref"] = self.define(reference.rpartition("/")[2])
        for key in ("items", "additionalProperties"):
            if key in schema:
                result[key] = self._convert(schema[key], owner)
        for name, field in schema.get("properties", {}).items():
            path = f"{owner}.{name}"
            converted = self._convert(field, owner) | LIMITS.get(path, {})
            # The OpenAPI gives Go's zero value as the default of structs and of required fields.
            is_zero_value = field.get("default") == {} or name in schema.get("required", [])
            if "default" in field and not is_zero_value and path not in NO_DEFAULT:
                converted["default"] = field["default"]
            result.setdefault("properties", {})[name] = converted
        return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("openapi", type=Path, nargs="+")
    source: dict[str, Schema] = {}
    for path in parser.parse_args().openapi:
        source |= json.loads(path.read_text())["components"]["schemas"]
    converter = Converter(source)
    for root in ROOTS:
        converter.define(root)
    lines = [
        f'"{name}":{json.dumps(schema, separators=(",", ":"), sort_keys=True)}'
        for name, schema in sorted(converter.definitions.items())
    ]
    print("{", ",\n".join(lines), "}", sep="\n")


if __name__ == "__main__":
    main()
