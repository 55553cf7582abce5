"""A job document as it applies to one platform."""

import shlex
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from pcm.domain.jobs.setup import before_command
from pcm.domain.jobs.shell_outline import outline
from pcm.domain.kinds import Kind

Field = Literal[
    "image",
    "code",
    "script",
    "command",
    "shell",
    "dataset",
    "model",
    "output",
    "params",
    "env",
    "resources.nodes",
    "resources.internet",
    "service.port",
    "service.framework",
    "workdir",
    "setup",
    "secrets",
    "inputs",
    "resume",
]
"""The fields of a job document that a platform may or may not support."""

Shell = Literal["sh", "bash"]


@dataclass(frozen=True, kw_only=True)
class Work:
    """What to run on one platform, with each map by platform reduced to that platform's value.

    If the document's `code` ended in `.py`, it has been split at its last slash into `code` and
    `script`.
    """

    kind: Kind = Kind.TRAIN
    image: str | None = None
    code: str | None = None
    script: str | None = None
    command: str | None = None
    shell: Shell | None = None
    """The shell that must run `setup` and `command`, or None for the platform's usual one."""
    datasets: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    output: str | None = None
    params: tuple[tuple[str, str], ...] = ()
    env: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    nodes: int = 1
    cpu: float | None = None
    """The job's minimum of cores on each node, for platforms that take sizes and not specs."""
    memory_bytes: int | None = None
    """The job's minimum of memory on each node, for the same platforms."""
    internet: bool | None = None
    """True if it is required, False if it is not needed, and None if it is wanted where offered."""
    port: int | None = None
    framework: str | None = None
    max_runtime: timedelta | None = None
    """PCM enforces this itself. An adapter may also pass it on, as a second guard."""
    workdir: bool = False
    """Whether the job brings its own working folder, which `Adapter.stage` puts in place."""
    snapshot: str | None = None
    """The SHA-256 that identifies that folder's contents. It is always set in a `Launch`."""
    setup: str | None = None
    """Shell lines to run before the command. `shell_text` includes them."""
    secrets: tuple[str, ...] = ()
    """The names of the variables whose values are in `Launch.secrets`."""
    inputs: tuple[str, ...] = ()
    """The names of the inputs that `Adapter.stage` puts in place."""
    resume: bool = False
    """Whether the job's first run starts from another job's checkpoint."""

    @property
    def has_shell_code(self) -> bool:
        """Whether the user wrote part of `shell_text`. If not, that is one call of `python`."""
        return bool(self.command or self.setup)

    def references(self) -> dict[Field, tuple[str, ...]]:
        """Return the values of the fields that are set and that name something on the platform."""
        single: dict[Field, str | None] = {
            "image": self.image,
            "code": self.code,
            "script": self.script,
            "output": self.output,
            "service.framework": self.framework,
        }
        lists: dict[Field, tuple[str, ...]] = {"dataset": self.datasets, "model": self.models}
        lists.update({field: (value,) for field, value in single.items() if value})
        return {field: values for field, values in lists.items() if values}

    def fields(self) -> frozenset[Field]:
        """Return every field that is set, and that the platform would therefore have to support."""
        others: dict[Field, object] = {
            "command": self.command,
            "shell": self.has_shell_code and self.shell,
            "params": self.params,
            "env": self.env,
            "resources.nodes": self.nodes > 1,
            "resources.internet": self.internet,
            "service.port": self.port,
            "workdir": self.workdir,
            "setup": self.setup,
            "secrets": self.secrets,
            "inputs": self.inputs,
            "resume": self.resume,
        }
        return frozenset(self.references()) | {field for field, used in others.items() if used}

    def shell_line(self) -> str | None:
        """Return a line that runs the work when it is given to any POSIX shell.

        It is `shell_text`, passed on to `shell` if the job names one.
        """
        text = self.shell_text()
        if not (text and self.has_shell_code and self.shell):
            return text
        # `command -p` finds the shell in the system's own folders, whatever PATH the job sets.
        return f"command -p {self.shell} -c {shlex.quote(text)}"

    def shell_text(self) -> str | None:
        """Return `setup`, then `command` or `python script` with its parameters, for `shell`.

        The text may have several commands and lines, and may end in a comment. Return None if the
        work has neither a command nor a script.
        """
        text = self._program_text()
        return before_command(self.setup) + text if text and self.setup else text

    def _program_text(self) -> str | None:
        arguments = "".join(f" {shlex.quote(f'--{name}={value}')}" for name, value in self.params)
        if self.command:
            return _with_arguments(self.command, arguments)
        if self.script:
            path = f"./{self.script}" if self.script.startswith("-") else self.script
            return f"python {shlex.quote(path)}{arguments}"
        return None


def _with_arguments(command: str, arguments: str) -> str:
    """Give the arguments to the command's `"$@"`, or else add them after its last word."""
    command = _without_trailing_space(command)
    parsed = outline(command)
    if parsed.places_parameters:
        return f"set --{arguments}; {command}"
    end = parsed.end_of_arguments or len(command)
    return command[:end] + arguments + command[end:]


def _without_trailing_space(command: str) -> str:
    """Strip the end, except for a character that a backslash escapes, such as a last newline."""
    stripped = command.rstrip()
    return command[: len(stripped) + 1] if stripped.endswith("\\") else stripped
