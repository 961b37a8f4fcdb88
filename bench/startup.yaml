# What bench/startup.py creates. It fills in name, image, version and gates.
# Every contender gets the same containers: a head and a worker of 1 CPU each.
parts:
  container: &container
    name: ray
    image: ${image}
    resources:
      limits: {cpu: "1", memory: 4Gi}
    # From Ray 2.61 a head without a token does not start unless it is told this.
    env: [{name: RAY_AUTH_MODE, value: disabled}]
  probes: &probes
    # kubelet probes once a second at most, so this probe polls by itself and returns on success.
    # Readiness is first probed as soon as start-up passes.
    startupProbe:
      exec:
        command:
          - bash
          - -c
          - |
            for _ in {1..200}; do
              if exec 3<>/dev/tcp/127.0.0.1/52365; then
                printf 'GET /api/healthz HTTP/1.0\r\n\r\n' >&3
                read -r _ status _ <&3
                [[ $$status == 200 ]] && exit 0
              fi 2>/dev/null
              sleep 0.1
            done
            exit 1
      periodSeconds: 1
      timeoutSeconds: 30
      failureThreshold: 30
    readinessProbe:
      httpGet: {path: /api/healthz, port: 52365}
      periodSeconds: 5
  agent_port: &agent_port {name: agent, port: 52365}
  head_pod: &head_pod
    schedulingGates: ${gates}
  cluster: &cluster
    apiVersion: ray.io/v1
    kind: RayCluster
    metadata: {name: "${name}"}
  worker_group: &worker_group {groupName: workers, replicas: 1, minReplicas: 1, maxReplicas: 1}

# What a new user writes.
plain:
  - <<: *cluster
    spec:
      rayVersion: "${version}"
      headGroupSpec:
        rayStartParams: {num-cpus: "0"}
        template:
          spec: {<<: *head_pod, containers: [*container]}
      workerGroupSpecs:
        - <<: *worker_group
          template:
            spec: {containers: [*container]}

# For KubeRay without its init container. A Service with a cluster IP has a DNS name at once, so
# no miss is cached. The worker knocks on the port of the head's agent: `ray start` needs the head's
# raylet, which comes up with the agent, and would look for it only every 2 s.
tuned:
  - <<: *cluster
    spec:
      rayVersion: "${version}"
      headGroupSpec:
        rayStartParams: {num-cpus: "0"}
        headService:
          spec: {type: ClusterIP, publishNotReadyAddresses: true, ports: [*agent_port]}
        template:
          spec: {<<: *head_pod, containers: [{<<: [*container, *probes]}]}
      workerGroupSpecs:
        - <<: *worker_group
          template:
            spec:
              containers:
                - <<: [*container, *probes]
                  command:
                    - >-
                      until timeout 1 bash -c ': </dev/tcp/${name}-head-svc/52365';
                      do sleep 0.1; done

# The same without an operator.
by_hand:
  - apiVersion: v1
    kind: Service
    metadata: {name: "${name}-head-svc"}
    spec:
      selector: &head_labels {ray.io/cluster: "${name}", ray.io/node-type: head}
      publishNotReadyAddresses: true
      ports: [{name: gcs, port: 6379}, {name: dashboard, port: 8265}, *agent_port]
  - apiVersion: v1
    kind: Pod
    metadata: {name: "${name}-head", labels: *head_labels}
    spec:
      <<: *head_pod
      volumes: &volumes [{name: shm, emptyDir: {medium: Memory, sizeLimit: 4Gi}}]
      containers:
        - <<: [*container, *probes]
          volumeMounts: &mounts [{name: shm, mountPath: /dev/shm}]
          command: [ray, start, --head, --block, --num-cpus=0, --dashboard-host=0.0.0.0]
  - apiVersion: v1
    kind: Pod
    metadata:
      name: ${name}-worker
      labels: {ray.io/cluster: "${name}", ray.io/node-type: worker}
    spec:
      volumes: *volumes
      containers:
        - <<: [*container, *probes]
          volumeMounts: *mounts
          command:
            - bash
            - -c
            - >-
              until timeout 1 bash -c ': </dev/tcp/${name}-head-svc/52365'; do sleep 0.1; done;
              exec ray start --block --num-cpus=1 --address=${name}-head-svc:6379
