# shellcheck shell=bash disable=SC2154
# Succeeds as soon as each PORT/PATH in $checks answers 200 on localhost; fails after $seconds.
# kubelet probes once a second at most, so polling here saves half a second on average.
exec {silent}<> <(:)
for check in $checks; do
  while true; do
    status=
    if exec 3<>"/dev/tcp/localhost/${check%%/*}"; then
      printf 'GET /%s HTTP/1.0\r\n\r\n' "${check#*/}" >&3
      read -rt 4 _ status _ <&3
    fi 2>/dev/null
    [[ $status == 200 ]] && break
    if ((SECONDS >= seconds)); then
      echo "localhost:$check answers ${status:-nothing}"
      exit 1
    fi
    read -rt 0.05 -u "$silent"
  done
done
