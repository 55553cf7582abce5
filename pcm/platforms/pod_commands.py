"""Builds the line for a platform that runs it with `sh -c` as a Kubernetes pod's first process."""

import re
import shlex
from collections.abc import Sequence

from pcm.domain.jobs.shell_outline import outline
from pcm.domain.jobs.work import Work

# These programs are known to be no shell script, so each can take the shell's place.
_PYTHON = re.compile(r"python[\d.]*|torchrun")

# A stop signals only the first process, and the others are killed when that one exits. A shell does
# not pass the signal on, so these commands run their arguments and do that for it.
_FORWARD_SIGTERM = (
    "set +efu",
    "trap pcm_stop=1 TERM",
    # A shell starts a background command with SIGINT and SIGQUIT ignored. GNU's `env` undoes that.
    'env --default-signal true 2>/dev/null && set -- env --default-signal=INT,QUIT "$@"',
    '"$@" & job=$!',
    '[ "$pcm_stop" ] || wait $job',
    "code=$?",
    '[ "$pcm_stop" ] || exit $code',
    "trap '' TERM",
    "kill $job 2>/dev/null",
    # Only for process 1 is every other process the job's own. A filter at the end of a pipe is
    # spared, or the program would die of a broken pipe as it saves.
    "[ $$ = 1 ] && for each in /proc/[0-9]*; do read -r name <$each/comm",
    "case $name in tee|cat|grep|sed|awk) [ -p $each/fd/0 ] && continue;; esac",
    "[ $each = /proc/$job ] || kill ${each#/proc/}; done 2>/dev/null",
    "wait $job",
    "code=$?",
    "while [ $$ = 1 ] && kill -s 0 -- -1; do sleep 1; done 2>/dev/null",
    # A program that saves and exits with 0 has not finished its work, so that is not a success.
    "exit $((code ? code : 143))",
)
# A shell runs a trap only once its current command has ended. So with this, the job's own shell
# waits for the program, keeps its exit code, and starts no further command. It is a quoted word.
_EXIT_AFTER_CURRENT_COMMAND = r'''"trap 'exit \$?' TERM; "'''


def stoppable_line(work: Work, preparations: Sequence[str]) -> str:
    """Return a line that runs the preparations and then the work, which a stop's SIGTERM reaches.

    The preparations run in the job's own shell, so a PATH that they set cannot hide that shell.
    """
    shell, text = work.shell or "sh", work.shell_text() or ""
    if not work.command or _is_one_python_program(text):
        line = "; ".join([*preparations, f"exec {text}"])
        return f"exec bash -c {shlex.quote(line)}" if work.command and shell == "bash" else line
    script = _EXIT_AFTER_CURRENT_COMMAND + shlex.quote("; ".join([*preparations, text]))
    return "; ".join([f"set -- {shell} -c {script}", *_FORWARD_SIGTERM])


def escape_for_kubelet(text: str) -> str:
    """Escape a command or a variable, in which the kubelet would expand `$(NAME)` and `$$`."""
    return re.sub(r"\$(?=[$(])", "$$", text)


def _is_one_python_program(text: str) -> bool:
    parsed = outline(text)
    if "\n" in text or not parsed.tokens or any(each.kind != "word" for each in parsed.tokens):
        return False
    return _PYTHON.fullmatch(parsed.tokens[0].text) is not None
