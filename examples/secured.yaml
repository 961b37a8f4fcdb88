# A cluster with encrypted, isolated traffic, which Kubernetes' RBAC opens. It needs cert-manager.
#
#   kubectl apply -f examples/secured.yaml
#   kubectl create clusterrolebinding ray-secured --clusterrole=system:auth-delegator \
#     --serviceaccount=NAMESPACE:secured
#   kubectl wait --for=condition=Ready raycluster/secured --timeout=5m
#   kubectl port-forward service/secured-head-svc 8265 &
#   export RAY_AUTH_MODE=token RAY_AUTH_TOKEN=$(kubectl create token secured)
#   ray job list --address http://localhost:8265
apiVersion: v1
kind: ServiceAccount
metadata:
  name: secured
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: secured-user
rules:
  - apiGroups: [ray.io]
    resources: [rayclusters]
    resourceNames: [secured]
    verbs: ["ray:write"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: secured-user
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: secured-user}
subjects: # the cluster's own pods; add your users and groups
  - {kind: ServiceAccount, name: secured}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: secured
spec:
  rayVersion: "2.61.0" # Kubernetes tokens need 2.55 or later
  authOptions: {mode: token, enableK8sTokenAuth: true}
  tlsOptions: {enabled: true}
  networkPolicy:
    mode: DenyAllIngress # with DenyAll, add egressRules for the API server
  headGroupSpec:
    rayStartParams:
      num-cpus: "0"
    template:
      spec:
        serviceAccountName: secured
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
          serviceAccountName: secured
          containers:
            - name: ray-worker
              image: rayproject/ray:2.61.0
              resources:
                limits: {cpu: "1", memory: 2Gi}
