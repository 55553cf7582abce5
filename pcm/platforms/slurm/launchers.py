"""Decides who starts the tasks of a job with several nodes: PCM, or the command itself."""

import re
from enum import Enum, auto

from pcm.domain.jobs.shell_outline import SimpleCommand, outline
from pcm.domain.jobs.work import Work
from pcm.platforms.errors import Rejected

_PREFIXES = ("exec", "time", "command", "nohup")
_QUESTIONS = ("-V", "--version", "-h", "--help", "--usage")
# These match a launcher's own options, and stop at the program that it is to start.
_OPTIONS = r"(?:-\S+ (?:[^-\s]\S* )?)*"
_OVERLAP = re.compile(rf"{_OPTIONS}--overlap ")
_OWN_NODE_ONLY = re.compile(
    rf"{_OPTIONS}(?:-w|--nodelist|-H|--?hosts?)[ =]?\"?"
    r"(?:localhost|127\.0\.0\.1|\$\{?(?:SLURMD_NODENAME|HOSTNAME)\}?|\$\(hostname\))(?::\d+)?\"? "
)
_LITERAL_OR_RANK = re.compile(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*"|\$\{?PCM_NODE_RANK\b""", re.DOTALL)
_RANK = re.compile(r"(?<!\\)\$\{?PCM_NODE_RANK\b")


class Layout(Enum):
    FIRST_NODE = auto()
    """The command runs once, as the script of `sbatch` does. It starts any other tasks itself."""
    EACH_NODE = auto()
    """PCM's `srun` runs the command on each node."""
    EACH_NODE_WITHOUT_SRUN = auto()
    """The same, where the command's own `srun` asks for just that and is therefore passed over."""


def layout_of(work: Work) -> Layout:
    """Return where the command runs. Raise `Rejected` if every node would be given rank 0."""
    if work.nodes == 1:
        return Layout.FIRST_NODE
    parsed = outline(work.command or "")
    is_only_command = len(parsed.commands) == 1
    launches = [each for each in parsed.commands if _starts_tasks(each, is_only_command)]
    if not launches:
        return Layout.EACH_NODE
    needs_rank = any(_expands_rank(word) for command in launches for word in command.words)
    is_alone = is_only_command and all(x.kind != "redirection" for x in parsed.tokens)
    if (is_alone or needs_rank) and all(map(_is_plain_srun, launches)):
        return Layout.EACH_NODE_WITHOUT_SRUN
    if needs_rank:
        raise Rejected(
            "command: the shell fills in $PCM_NODE_RANK before the tasks start, so it would be 0 "
            "on every node. Leave out srun, or let each task fill it in: srun bash -c '...'"
        )
    return Layout.FIRST_NODE


def _starts_tasks(command: SimpleCommand, is_only_command: bool) -> bool:
    """Return whether this call is meant to start the tasks of the whole job."""
    words = command.words[1:] if command.program in _PREFIXES else command.words
    # A call inside a condition may be meant for one node, while the others have work of their own.
    if command.nested or len(words) < 2 or words[1] in _QUESTIONS:
        return False
    launcher, arguments = words[0].rpartition("/")[2], " ".join(words[1:])
    if launcher == "srun":
        # An overlapping call adds tasks beside each copy of the command, such as a monitor.
        return not _OVERLAP.match(arguments) or (
            is_only_command and not _OWN_NODE_ONLY.match(arguments)
        )
    return launcher in ("mpirun", "mpiexec") and not _OWN_NODE_ONLY.match(arguments)


def _is_plain_srun(command: SimpleCommand) -> bool:
    """Return whether this is `srun` followed by a program, and not by what may be an option."""
    return command.words[0] == "srun" and not command.words[1].startswith(("-", "$", "'", '"'))


def _expands_rank(word: str) -> bool:
    pieces = _LITERAL_OR_RANK.findall(word)
    return any(_RANK.search(piece) for piece in pieces if not piece.startswith("'"))
