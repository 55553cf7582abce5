"""The shell scripts that PCM runs in a job's image, which is sure to have only `/bin/sh`."""

from pcm.domain.jobs.work import Work
from pcm.platforms.kubernetes.mounts import OUTPUT
from pcm.platforms.kubernetes.objects import HAS_OUTPUTS
from pcm.platforms.pod_supervisor import SUPERVISOR, supervisor_arguments

# The arguments come in pairs: a path, and what to say if it is missing. Below a folder that this
# user may not search, nothing can be known, and the kubelet may still be able to mount the path.
_FOLDER_CHECK = r"""
missing=
while [ $# -gt 0 ]; do
  parent=${1%/*}
  until [ -e "$parent" ] || [ -L "$parent" ]; do parent=${parent%/*}; done
  if [ ! -e "$1" ] && [ ! -L "$1" ] && { [ -x "$parent" ] || [ -f "$parent" ]; }; then
    missing="${missing:+$missing; }$2"
  fi
  shift 2
done
[ "$missing" ] || exit 0
printf 'pcm: %s\n' "$missing" >&2
printf %s "$missing" > /dev/termination-log
exit 1
"""
# The termination message is part of the pod's status, so PCM learns of outputs with no request.
_REPORT_OUTPUTS = f"""
trap 'set -- {OUTPUT}/*; [ ! -e "$1" ] || printf %s "{HAS_OUTPUTS}" >> /dev/termination-log' EXIT"""


def job_command(work: Work, *, reports_outputs: bool = False) -> list[str]:
    """Return the command of the job's own container. Its last word has the job's text."""
    shell = "bash" if work.has_shell_code and work.shell == "bash" else "/bin/sh"
    arguments = supervisor_arguments(shell, work.shell_text() or "")
    script = _REPORT_OUTPUTS + SUPERVISOR if reports_outputs else SUPERVISOR
    return ["/bin/sh", "-c", script, "pcm", *arguments]


def folder_check_command(complaints: dict[str, str]) -> list[str]:
    """Return a command that fails with the complaint of each of these paths that is missing."""
    pairs = (word for pair in complaints.items() for word in pair)
    return ["/bin/sh", "-c", _FOLDER_CHECK, "pcm", *pairs]
