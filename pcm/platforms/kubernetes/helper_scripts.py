"""The shell scripts that PCM runs in a helper pod, whose image has BusyBox or the GNU tools.

Each may be cut off at any line, and may run beside another copy of itself.
"""

FILES = "/files"
"""Where a helper pod has its one folder of a claim."""
SCRATCH = "/scratch"
DONE = b"done\n"
"""A script's last output. The API server may report success for a command that it lost track of."""

IDLE_SECONDS = 300
# This is the pod's first process. It exits once no command has run beside it for as many seconds
# as its argument says, so the pod of a worker that has died goes away.
IDLE = r"""
trap 'exit 0' TERM
idle=0 limit=$1
while [ $((idle += 1)) -le "$limit" ]; do
  sleep 1 & wait
  set -- /proc/[0-9]*
  [ $# = 1 ] || idle=0
done
"""

# A job may leave folders to which not even their owner can write.
_PROLOGUE = rf"""
set -eu -o pipefail
cd {FILES}
remove() {{
  rm -rf "$@" 2>/dev/null && return
  find "$@" -type d ! -perm -700 -exec chmod u+rwx {{}} \; 2>/dev/null || :
  rm -rf "$@"
}}
"""

# The arguments are the run's name, this try's folder, and the folders to make in that. The folder
# of an earlier try is renamed before it is emptied, so that try cannot commit what is left of it.
BEGIN = r"""
run=$1 incoming=$2
shift 2
if [ -d "$run" ]; then
  echo staged
else
  for old in "$run".incoming-*; do [ ! -e "$old" ] || mv "$old" "$run.abandoned-${old##*-}"; done
  remove "$run".abandoned-*
  mkdir "$incoming"
  cd "$incoming"
  mkdir -p "$@"
fi
"""

# The arguments are this try's folder, a folder in it, and the name of the archive's last entry,
# since `tar` accepts an archive that ends between two entries. The output tells the worker to stop
# sending. The input is still read to its end, or the error could be lost with the connection.
UNPACK = r"""
if ! (cd "$1/$2" && tar -xmof - && rm "$3"); then
  echo failed
  remove "$1"
  cat > /dev/null
  exit 1
fi
"""

# The arguments are the run's name and this try's folder. One rename makes the run's files appear.
# The job's image may have another user than the helper's, so everyone may write to them.
#
# A checkpoint that came with them then takes the place of the replica's. The old one is moved into
# the new one, so that a late copy of this script cannot move the checkpoint of a running job: its
# target is gone by then.
COMMIT = r"""
if [ ! -d "$1" ]; then
  chmod -R a+rwX "$2"
  mv -T "$2" "$1" || [ -d "$1" ]
fi
if [ -d "$1/checkpoint" ]; then
  mv -T checkpoint "$1/checkpoint/.replaced-$1" 2>/dev/null || :
  mv -T "$1/checkpoint" checkpoint || [ ! -e "$1/checkpoint" ]
fi
remove "$2" "checkpoint/.replaced-$1"
"""

# The argument is the run's name.
DISCARD = r"""
remove "$1" "$1".*
"""

# The arguments are the name for the last entry and, for a folder that is not only the job's, the
# times between which a file must have been written. The output is several archives in a row.
#
# - In one archive, a file's second name would become a link. So each such file gets its own.
# - The script ends only when the worker has read everything, and closes the input.
PACK = rf"""
last=$1
if [ $# = 3 ]; then
  touch -d "@$2" {SCRATCH}/start
  touch -d "@$3" {SCRATCH}/end
  set -- -type d ! -executable -prune -o -newer {SCRATCH}/start ! -newer {SCRATCH}/end
else
  set --
fi
find . -mindepth 1 "$@" \( -type d -empty -o ! -type d ! \( -type f -links +1 \) \) -print0 |
  xargs -0 -r tar --no-recursion -cf -
find . -mindepth 1 "$@" -type f -links +1 -print0 | xargs -0 -r -n 1 tar -cf -
cd {SCRATCH}
: > "$last"
tar -cf - "$last"
cat > /dev/null
"""


def command(script: str, *arguments: str) -> list[str]:
    return ["/bin/sh", "-c", f"{_PROLOGUE}{script}printf '{DONE.decode()}'", "pcm", *arguments]
