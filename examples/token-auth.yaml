# A cluster that refuses callers without its token. The operator makes the token, keeps it in a
# Secret named after the cluster, and gives it to the cluster's own pods.
#
#   kubectl apply -f examples/token-auth.yaml
#   kubectl wait --for=condition=Ready raycluster/private --timeout=5m
#   kubectl port-forward service/private-head-svc 8265 &
#   export RAY_AUTH_MODE=token
#   export RAY_AUTH_TOKEN=$(kubectl get secret private -o jsonpath='{.data.auth_token}' | base64 -d)
#   ray job list --address http://localhost:8265
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: private
spec:
  rayVersion: "2.61.0" # tokens need 2.52 or later
  authOptions:
    mode: token # add `secretName` to use your own Secret, with the key auth_token
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      spec:
        containers:
          - name: ray-head
            image: rayproject/ray:2.61.0
            resources:
              limits: {cpu: "1", memory: 4Gi}
  workerGroupSpecs:
    - groupName: workers
      replicas: 1
      template:
        spec:
          containers:
            - name: ray-worker
              image: rayproject/ray:2.61.0
              resources:
                limits: {cpu: "1", memory: 2Gi}
