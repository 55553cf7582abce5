"""Builds the line for a platform that runs it with `sh -c` as a Kubernetes pod's first process."""

import re
import shlex
from collections.abc import Sequence

from pcm.domain.jobs.shell_outline import outline
from pcm.domain.jobs.work import Work
from pcm.platforms.pod_supervisor import SUPERVISOR, supervisor_arguments

# These programs are known to be no shell script, so each can take the shell's place.
_PYTHON = re.compile(r"python[\d.]*|torchrun")


def stoppable_line(work: Work, preparations: Sequence[str]) -> str:
    """Return a line that runs the preparations and then the work, which a stop's SIGTERM reaches.

    The preparations run in the job's own shell, so a PATH that they set cannot hide that shell.
    """
    shell, text = work.shell or "sh", work.shell_text() or ""
    if not work.has_shell_code or _is_one_python_program(text):
        line = "; ".join([*preparations, f"exec {text}"])
        return f"exec bash -c {shlex.quote(line)}" if work.command and shell == "bash" else line
    arguments = supervisor_arguments(shell, "; ".join([*preparations, text]))
    return f"set -- {shlex.join(arguments)}{SUPERVISOR}"


def escape_for_kubelet(text: str) -> str:
    """Escape a command or a variable, in which the kubelet would expand `$(NAME)` and `$$`."""
    return re.sub(r"\$(?=[$(])", "$$", text)


def _is_one_python_program(text: str) -> bool:
    parsed = outline(text)
    if "\n" in text or not parsed.tokens or any(each.kind != "word" for each in parsed.tokens):
        return False
    return _PYTHON.fullmatch(parsed.tokens[0].text) is not None
