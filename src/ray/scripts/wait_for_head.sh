# shellcheck shell=bash disable=SC2154,SC2034
# A worker's init container. It follows reach.sh, and is given $port and $signal.

# Reading from a pipe that stays silent sleeps without starting a process.
exec {silent}<> <(:)
trap 'exit 143' TERM
server=GCS silence=0.3

# A lookup before the head has an address is cached as a miss, so wait for the operator's signal.
# Without one, look once a minute: on the minute, so that many workers leave one miss.
step="operator: the head has no address yet"
while true; do
  { read -r address && read -r verdict; } <"$signal"
  [[ $verdict == ready ]] && break
  printf -v minute '%(%M)T' -1
  if [[ $address ]] && reach "$address"; then
    reach "$FQ_RAY_IP" && break
    read -rt 1 -u "$silent"
  elif ((SECONDS > 30)) && [[ $minute != "$looked" ]]; then
    reach "$FQ_RAY_IP" && break
  fi
  looked=$minute
  [[ $step == "$said" ]] || echo "Waiting for the head. $step"
  said=$step
  read -rt 0.1 -u "$silent"
done
echo "GCS is ready."
