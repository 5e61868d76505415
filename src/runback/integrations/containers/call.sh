# Starts a call from the live shell, and prints the process id of its supervisor.
# It is given $call, a folder; $script; and $kept, the KB to keep of each stream.
# How the call goes is told by the names of files, which can be made where no space is left.

# Through a pipe, since whoever opens /dev/stdout would empty a file.
keep() {
  trap '' XFSZ
  ulimit -f "$kept"
  cat > "$call/$1" || { : > "$call/cut"; cat > /dev/null; }
  : > "$call/$1-closed"
}

# With job control, a job has a process group of its own, and does not ignore Ctrl-C.
set -m
{
  exec 3> >(keep out) 4> >(keep err)
  set -m
  (: > "$call/pid=$BASHPID"; eval "$script") < "$call/in" >&3 2>&4 3>&- 4>&- &
  set +m
  exec 3>&- 4>&-
  wait $!
  : > "$call/status=$?"
} < /dev/null &> /dev/null &
echo "supervisor=$!"
