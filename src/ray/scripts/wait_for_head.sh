# shellcheck shell=bash disable=SC2154
# A worker's init container. It needs nothing but bash, and is given $port and $signal.

# Reading from a pipe that stays silent sleeps without starting a process.
exec {silent}<> <(:)
trap 'exit 143' TERM
LC_ALL=C

# reach HOST: sets $step to what fails. gRPC speaks first, or stays silent under TLS; a proxy
# with nothing behind it hangs up.
reach() {
  local reply
  read -rd '' -t 5 reply < <(
    exec 2>&1
    exec 3<>"/dev/tcp/$1/$port" || exit
    read -rn1 -d '' -t 0.3 <&3
    (($? == 1)) && echo closed || echo open
  )
  kill $! 2>/dev/null
  case $reply in
    open*) return 0 ;;
    closed*) step="GCS: $1:$port hangs up" ;;
    *connect:*) step="TCP: $1:$port refuses the connection" ;;
    '') step="TCP: $1:$port does not answer" ;;
    *) step="DNS: $1 does not resolve" ;;
  esac
  false
}

# A lookup before the head has an address is cached as a miss, so wait for the operator's signal.
# Without one, look once a minute: on the minute, so that many workers leave one miss.
step="operator: the head has no address yet"
while true; do
  read -r address <"$signal"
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
