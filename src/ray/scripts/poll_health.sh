# shellcheck shell=bash disable=SC2154
# Succeeds as soon as localhost:$port answers $path with 200; fails after $seconds.
# kubelet probes once a second at most, so polling here saves half a second on average.
exec {silent}<> <(:)
while true; do
  status=
  if exec 3<>"/dev/tcp/localhost/$port"; then
    printf 'GET %s HTTP/1.0\r\n\r\n' "$path" >&3
    read -rt 2 _ status _ <&3
  fi 2>/dev/null
  [[ $status == 200 ]] && exit 0
  ((SECONDS < seconds)) || break
  read -rt 0.05 -u "$silent"
done
echo "Ray's agent does not answer $path on port $port"
exit 1
