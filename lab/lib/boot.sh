# shellcheck shell=bash
# The lab's PID 1: starts Kubernetes, then only reaps orphans.

boot_config() {
  cp -r "$LAB_HOME/config" "$CONFIG"
  sed -i "s/cluster\.local/$LAB_DOMAIN/g" "$CONFIG"/{Corefile,kubelet.yaml}
  [[ $LAB_DNS_CACHE == on ]] || sed -i '/^ *cache /d' "$CONFIG/Corefile"
  [[ $LAB_IP_FAMILY == IPv4 ]] || sed -i -e "s|10\.96\.0\.10|\"$DNS_IP\"|" \
    -e "s|10\.200\.0\.1|\"$KUBELET_IP\"|" -e 's|10\.244\.0\.0/24|fd00:244::/64|' \
    -e 's|10\.244\.0\.0/16|fd00:244::/56|' -e 's|addressType: IPv4|addressType: IPv6|' \
    -e '/^mode: iptables/a bindAddress: "::"' \
    "$CONFIG"/{addons.yaml,cni.conflist,kube-proxy.yaml,kubelet.yaml}
  install -D "$CONFIG/cni.conflist" /run/cni/cni.conflist
}

boot_control_plane() {
  daemon etcd etcd --data-dir /var/lib/etcd --unsafe-no-fsync --logger zap \
    --experimental-watch-progress-notify-interval 250ms
  daemon kube-apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 \
    --advertise-address "$KUBELET_IP" --service-cluster-ip-range "$SERVICE_CIDR" \
    --authorization-mode Node,RBAC --allow-privileged \
    --enable-admission-plugins NodeRestriction \
    --client-ca-file "$PKI/ca.crt" \
    --tls-cert-file "$PKI/kube-apiserver.crt" --tls-private-key-file "$PKI/kube-apiserver.key" \
    --kubelet-client-certificate "$PKI/kube-apiserver.crt" \
    --kubelet-client-key "$PKI/kube-apiserver.key" \
    --kubelet-certificate-authority "$PKI/ca.crt" --kubelet-preferred-address-types InternalIP \
    --service-account-issuer "https://kubernetes.default.svc.$LAB_DOMAIN" \
    --service-account-key-file "$PKI/tokens.key" \
    --service-account-signing-key-file "$PKI/tokens.key"
  await kube-apiserver kubectl get --raw /readyz
  daemon kube-controller-manager kube-controller-manager --kubeconfig "$PKI/kube-controller-manager.conf" \
    --leader-elect=false --secure-port 0 --use-service-account-credentials \
    --kube-api-qps 200 --kube-api-burst 400 \
    --root-ca-file "$PKI/ca.crt" --service-account-private-key-file "$PKI/tokens.key" \
    --flex-volume-plugin-dir /var/lib/kubelet/volume-plugins
  daemon kube-scheduler kube-scheduler --kubeconfig "$PKI/kube-scheduler.conf" \
    --leader-elect=false --secure-port 0
  kubectl apply -f "$CONFIG/addons.yaml"
}

node_schedulable() {
  kubectl get node lab -o json | jq -e '(.spec.taints | length == 0)
    and any(.status.conditions[]; .type == "Ready" and .status == "True")'
}

boot_node() {
  daemon kubelet unshare --mount --propagation unchanged "$LAB_SCRIPT" _kubelet
  daemon kube-proxy kube-proxy --config "$CONFIG/kube-proxy.yaml"
  daemon coredns coredns -conf "$CONFIG/Corefile"
  await "the node" node_schedulable
  await "the default service account" kubectl get serviceaccount/default configmap/kube-root-ca.crt
  await "cluster DNS" env RES_OPTIONS='timeout:1 attempts:1' getent "ahosts${LAB_IP_FAMILY#IP}" kubernetes
}

# PID 1 records itself while /proc is still the host's, so that `down` finds it even if `up` was
# interrupted. It moves before it makes the cgroup namespace, which is rooted where its maker is.
cmd_enter() {
  local pid
  [[ $$ == 1 ]] || die "_enter is started by 'lab up'"
  read -r pid _ </proc/self/stat
  echo "$pid $(fingerprint "$pid")" >"$LAB_STATE/init"
  join_cgroups
  mount -t proc proc /proc
  exec unshare --cgroup "$LAB_SCRIPT" _boot
}

cmd_boot() {
  [[ $$ == 1 ]] || die "_boot is started by 'lab up'"
  export KUBECONFIG=$PKI/admin.conf
  boot_mounts
  mount_cgroups
  boot_network
  boot_config
  boot_pki
  boot_hosts
  daemon containerd containerd --config "$CONFIG/containerd.toml"
  boot_control_plane
  boot_node
  touch "$LAB_STATE/ready"
  exec catatonit -P
}
