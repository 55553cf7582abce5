"""The shell script that is a pod's first process, and passes a stop on to the job's programs.

It asks nothing of the job's image but `/bin/sh`.
"""

# The arguments are a shell and the text for it to run.
#
# A container's first process is the only one that gets SIGTERM, and the others are killed when it
# exits. A shell does not pass the signal on. So this script stays as the first process, signals
# the others, and waits for all of them.
#
# - A shell starts a background command with SIGINT and SIGQUIT ignored. `trap -` undoes that in
#   bash. With other shells GNU's `env` does it, if the image has that.
# - The job gets a session of its own, if the image has `setsid`. Otherwise a job that ends its
#   helpers with `kill 0` would signal this script too, and be taken for stopped.
# - Where a pod shares its process ids, the script is not process 1. It then takes only the
#   processes of its own session and the job's, which leaves out those of other containers.
# - The job's shell is paused while the signals are sent. So it starts no command that they would
#   miss, and a program that its own trap starts gets none.
# - A job that had ended before the signal could be passed on keeps its exit code.
# - The script opens descriptor 9 to tell the job's shell that the SIGTERM is a stop.
# - A filter at the end of a pipe is spared, or the program would die of a broken pipe as it saves.
# - A program that saves and exits with 0 has not finished its work. Kubernetes would call that a
#   success, so the code becomes 143, as for a program that SIGTERM killed.
SUPERVISOR = r"""
trap 'pcm_signalled=1' TERM INT QUIT
if ! pcm_shell=$(PATH=$PATH:/usr/local/bin:/usr/bin:/bin; command -v "$1"); then
  echo "pcm: the job has shell: $1, but its image has no $1" >&2
  exit 127
fi
set -- "$pcm_shell" -c "$2"
if /usr/bin/env --default-signal /bin/sh -c : 2>/dev/null; then
  set -- /usr/bin/env --default-signal=INT,QUIT "$@"
fi
if pcm_setsid=$(PATH=/usr/bin:/bin; command -v setsid); then
  set -- "$pcm_setsid" "$@"
fi
{ trap - INT QUIT; exec "$@"; } &
child=$!
set +efu
unset IFS
[ "$pcm_signalled" ] || wait $child
code=$?
[ "$pcm_signalled" ] || exit $code

trap '' TERM INT QUIT
list_processes() {
  processes=
  for folder in /proc/[0-9]*; do
    read -r stat < $folder/stat || continue
    set -- ${stat%% *} ${stat##*) }
    [ $1 != $$ ] && [ $2 != Z ] || continue
    if [ $$ = 1 ] || [ $1 = $child ] || [ $5 = $$ ] || [ $5 = $child ]; then
      processes="$processes $1"
    fi
  done 2>/dev/null
}
kill -STOP $child 2>/dev/null
list_processes
case "$processes " in *" $child "*) ;; *) wait $child; exit ;; esac

exec 9</dev/null
for process in $processes; do
  read -r name < /proc/$process/comm
  case $name in tee | cat | grep | sed | awk) [ -p /proc/$process/fd/0 ] && continue ;; esac
  kill -TERM $process
done 2>/dev/null
kill -CONT $child 2>/dev/null
wait $child
code=$?
while list_processes; [ "$processes" ]; do /bin/sleep 1; done 2>/dev/null
exit $((code ? code : 143))
"""

# A shell runs a trap only once its current command has ended. So with this in front of the job's
# text, at a stop it waits for the program, keeps the program's exit code, and starts no further
# command. It carries on after a SIGTERM from the job itself, as a container's first process would.
_EXIT_AFTER_CURRENT_COMMAND = (
    "trap 'pcm_code=$?; [ ! -e /proc/$PPID/fd/9 ] || exit $pcm_code' TERM; "
)


def supervisor_arguments(shell: str, text: str) -> list[str]:
    """Return the arguments with which `SUPERVISOR` has this shell run the text."""
    return [shell, _EXIT_AFTER_CURRENT_COMMAND + text]
