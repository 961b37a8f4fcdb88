apiVersion: v2
name: rayway
description: Runs Ray clusters on Kubernetes, through KubeRay's ray.io API
type: application
# `make chart` sets both to the project's version.
version: 0.0.0
appVersion: 0.0.0
