# shellcheck shell=bash
# A throwaway certificate authority, and an identity for each of the lab's components.

# identity NAME SUBJECT [SANS]: a key, a certificate and a kubeconfig that uses them.
identity() {
  local file=$PKI/$1
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365 -subj "$2" \
    -CA "$PKI/ca.crt" -CAkey "$PKI/ca.key" -keyout "$file.key" -out "$file.crt" \
    -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=serverAuth,clientAuth \
    -addext "subjectAltName=${3:-DNS:$1}" 2>/dev/null
  cat >"$file.conf" <<EOF
apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: $1}}]
clusters:
  - name: lab
    cluster:
      server: https://$NODE_IP:6443
      certificate-authority-data: $(base64 -w0 "$PKI/ca.crt")
users:
  - name: $1
    user:
      client-certificate-data: $(base64 -w0 "$file.crt")
      client-key-data: $(base64 -w0 "$file.key")
EOF
}

boot_pki() {
  local name sans=IP:$NODE_IP,IP:$API_SERVICE_IP,IP:127.0.0.1
  mkdir -m 700 "$PKI"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 365 -subj /CN=lab-ca \
    -addext keyUsage=critical,keyCertSign -keyout "$PKI/ca.key" -out "$PKI/ca.crt" 2>/dev/null
  openssl ecparam -name prime256v1 -genkey -noout -out "$PKI/tokens.key"
  for name in kubernetes{,.default{,.svc{,."$LAB_DOMAIN"}}}; do
    sans+=,DNS:$name
  done
  identity kube-apiserver /O=system:masters/CN=kube-apiserver "$sans"
  identity admin /O=system:masters/CN=admin
  identity kubelet /O=system:nodes/CN=system:node:lab "IP:$KUBELET_IP,DNS:lab"
  identity ingress /CN=ray.test "DNS:ray.test,DNS:*.ray.test"
  for name in kube-controller-manager kube-scheduler kube-proxy; do
    identity "$name" "/CN=system:$name"
  done
}
