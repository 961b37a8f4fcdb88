# shellcheck shell=bash disable=SC2154,SC2034
# Needs nothing but bash, and is given $port, $server and $silence.

# reach HOST: sets $step to what fails. A server speaks first or stays silent; a proxy with
# nothing behind it hangs up.
reach() {
  local reply LC_ALL=C
  read -rd '' -t 5 reply < <(
    exec 2>&1
    exec 3<>"/dev/tcp/$1/$port" || exit
    read -rn1 -d '' -t "$silence" <&3
    (($? == 1)) && echo closed || echo open
  )
  kill $! 2>/dev/null
  case $reply in
    open*) return 0 ;;
    closed*) step="$server: $1:$port hangs up" ;;
    *connect:*) step="TCP: $1:$port refuses the connection" ;;
    '') step="TCP: $1:$port does not answer" ;;
    *) step="DNS: $1 does not resolve" ;;
  esac
  false
}
