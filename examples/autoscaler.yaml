# A cluster that starts without workers. Ray's autoscaler adds them when tasks wait for a CPU,
# and removes them when they are idle.
#
#   kubectl apply -f examples/autoscaler.yaml
#   kubectl wait --for=condition=Ready raycluster/elastic --timeout=5m
#   kubectl exec service/elastic-head-svc -c ray-head -- \
#     python -c 'import ray; print(ray.get(ray.remote(lambda: "done").remote()))'
#   kubectl get pods --watch
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: elastic
spec:
  rayVersion: "2.61.0"
  enableInTreeAutoscaling: true # runs the autoscaler beside the head
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 30 # how long a worker may sit idle
  headGroupSpec:
    rayStartParams:
      num-cpus: "0" # every task needs a worker
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.61.0
            resources:
              limits: {cpu: "1", memory: 4Gi}
  workerGroupSpecs:
    - groupName: workers
      replicas: 0 # the autoscaler changes this, within the two bounds
      minReplicas: 0
      maxReplicas: 3
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.61.0
              resources:
                limits: {cpu: "1", memory: 2Gi}
