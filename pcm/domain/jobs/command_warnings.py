"""Finds the ways in which a job's command may succeed without doing what was asked."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from pcm.domain.jobs.shell_outline import Outline, SimpleCommand, outline
from pcm.domain.jobs.warnings import JobWarning, WarningCode

# Nothing is lost if one of these fails. The empty name is a command that only sets variables.
_HARMLESS = frozenset(
    {
        *("", ":", "date", "echo", "export", "printf", "set", "trap", "true", "unset", "sleep"),
        *("nvidia-smi", "npu-smi", "hostname", "pwd", "whoami", "uname", "df", "free"),
    }
)
# These prepare for a job's program, and are never that program themselves.
_PREPARATION = _HARMLESS | {
    *("cd", "pushd", ".", "source", "module", "ml", "eval", "ulimit", "umask", "exit"),
    *("[", "[[", "test", "which", "ls", "cat", "mkdir", "cp", "mv", "ln", "rm", "chmod", "touch"),
    *("tar", "unzip", "git", "wget", "curl", "rsync", "pip", "pip3", "apt", "apt-get"),
}
_PREPARING_ARGUMENTS = frozenset({"activate", "install", "pip", "sync", "login", "--version", "-V"})
_TESTS = frozenset({"[", "[[", "test", "command", "which", "grep"})
_FILTERS = frozenset({"awk", "cat", "grep", "head", "sed", "tail", "tee", "ts"})
_BASH_PROGRAMS = frozenset({"source", "[[", "pushd", "popd", "declare", "shopt", "mapfile", "let"})
_BASH_REDIRECTIONS = ("&>", "&>>", "<<<", "|&")
# A range inside a longer word is left out, because data loaders expand `shard-{0..9}.tar`.
_BASH_WORD = re.compile(r"[<>]\(|\$'|\w+=\(|\{[0-9]+\.\.[0-9]+\}$")
_BASH_FIRST_LINE = re.compile(r"#![^\n]*\bbash\b")
_SHELL = re.compile(r"(.*/)?(ba|da|z)?sh")
_RUN_TEXT_OPTION = re.compile(r"-[a-z]*c[a-z]*")
_EXIT_ON_ERROR = re.compile(r"-[a-df-zA-Z]*e[a-zA-Z]*|errexit")
_PLACE_PARAMS = 'write "$@", with the quotes, where they belong'


@lru_cache(maxsize=32)
def command_warnings(command: str, *, has_params: bool, in_bash: bool) -> tuple[JobWarning, ...]:
    """Return the warnings about a command. `in_bash` says that bash is sure to run it."""
    return tuple(_find_warnings(command, outline(command), has_params, in_bash))


@lru_cache(maxsize=32)
def setup_warnings(setup: str, *, in_bash: bool) -> tuple[JobWarning, ...]:
    """Return the warnings about `setup`. PCM checks each of its lines, so fewer apply."""
    parsed = outline(setup)
    return (*_about_line_ends("setup", setup), *_about_bash("setup", setup, parsed, in_bash))


def _about_line_ends(field: str, text: str) -> Iterator[JobWarning]:
    if "\r\n" in text.rstrip():
        yield JobWarning(
            WarningCode.CARRIAGE_RETURN,
            f"{field} has Windows line ends, and the shell takes each carriage return as part of a"
            " word; end its lines with a newline alone",
        )


def _about_bash(field: str, text: str, parsed: Outline, in_bash: bool) -> Iterator[JobWarning]:
    if not in_bash and (feature := _bash_feature(text, parsed)):
        yield JobWarning(
            WarningCode.NEEDS_BASH,
            f"{field} uses {feature}, which needs bash, but may be run by sh; set `shell: bash`",
        )


def _find_warnings(
    command: str, parsed: Outline, has_params: bool, in_bash: bool
) -> Iterator[JobWarning]:
    commands = parsed.commands
    yield from _about_line_ends("command", command)
    if not commands:
        return
    if has_params and not parsed.places_parameters and (problem := _problem_with_params(parsed)):
        yield JobWarning(WarningCode.PARAMS_MISPLACED, problem)
    # An author who reads a status and exits has decided what a failure means.
    chooses_status = "$?" in command and any(each.program == "exit" for each in commands)
    if not chooses_status and (problem := _ignored_failure(commands)):
        yield JobWarning(WarningCode.FAILURE_IGNORED, problem)
    if "PIPESTATUS" not in command and (program := _filter_that_hides_failure(commands)):
        yield JobWarning(
            WarningCode.FAILURE_IGNORED,
            f"command has a pipe to {program}, so the job succeeds even if the program before it"
            " fails; set `shell: bash` and begin with `set -o pipefail`",
        )
    if commands[-1].followed_by == "&":
        yield JobWarning(
            WarningCode.LEFT_IN_BACKGROUND,
            "command ends in &, so the job ends at once and its program is killed;"
            " remove the &, or add `wait` after it",
        )
    yield from _about_bash("command", command, parsed, in_bash)


def _problem_with_params(parsed: Outline) -> str | None:
    """Return why the end of the command may be the wrong place for the params, or None."""
    *earlier, last = parsed.commands
    if parsed.ends_in_block:
        return (
            "params cannot follow the loop, condition or brackets that command ends in, so the job"
            f" will fail; {_PLACE_PARAMS}"
        )
    if _inner_shell_drops_params(last):
        return (
            "params are added at the end of command, where the shell that it starts with -c ignores"
            f" them; set `shell` in place of starting one, and {_PLACE_PARAMS}"
        )
    if earlier and (_prepares(last) or not all(map(_prepares, earlier))):
        return (
            "params are added at the end of command, which may not be the program that needs them;"
            f" {_PLACE_PARAMS}"
        )
    return None


def _inner_shell_drops_params(command: SimpleCommand) -> bool:
    """Return whether the command is like `bash -c "python train.py"`.

    Such a shell passes arguments on only through a `$@` in its text, and takes the first as `$0`.
    """
    for index, (program, option) in enumerate(pairwise(command.words)):
        if _SHELL.fullmatch(program) and _RUN_TEXT_OPTION.fullmatch(option):
            rest = command.words[index + 2 :]
            return len(rest) < 2 or "$@" not in rest[0]
    return False


def _prepares(command: SimpleCommand) -> bool:
    """Return whether the command is like `cd src`, `conda activate x` or `python -m pip ...`."""
    return command.program in _PREPARATION or not _PREPARING_ARGUMENTS.isdisjoint(
        command.words[1:3]
    )


def _ignored_failure(commands: Sequence[SimpleCommand]) -> str | None:
    """Return how a program can fail without failing the job, or None."""
    exits_on_error, previous, chained = False, "", False
    for command in commands[:-1]:
        if command.program == "set":
            exits_on_error |= any(map(_EXIT_ON_ERROR.fullmatch, command.words))
        matters = not (command.nested or command.program in _HARMLESS)
        if command.followed_by == "&&" and matters and command.program not in _TESTS:
            chained = True
        # The author of `a || b` has said what happens if `a` fails.
        if command.followed_by in ("\n", ";") and previous != "||":
            # One line of commands is usually meant, unless its last command can only succeed.
            unmeant = command.followed_by == "\n" or commands[-1].program in _HARMLESS
            if not exits_on_error and unmeant and (matters or chained):
                return (
                    "command runs several programs, and the job succeeds if only the last one does;"
                    " begin with `set -e` to fail at the first error"
                )
            if exits_on_error and chained:
                return (
                    "command goes on after a failure before &&, which `set -e` does not catch;"
                    " put each program on a line of its own"
                )
        chained = chained and command.followed_by == "&&"
        previous = command.followed_by
    return None


def _filter_that_hides_failure(commands: Sequence[SimpleCommand]) -> str | None:
    """Return the name of a filter such as `tee` that a program's output is piped to, or None."""
    if any("pipefail" in command.words for command in commands):
        return None
    for source, following in pairwise(commands):
        piped = source.followed_by in ("|", "|&") and following.program in _FILTERS
        if piped and not (_prepares(source) or source.program in _FILTERS):
            return following.program
    return None


def _bash_feature(command: str, parsed: Outline) -> str | None:
    """Return the first thing in the command that plain `sh` lacks, in words, or None."""
    if _BASH_FIRST_LINE.match(command):
        return "a #! line"
    for each in parsed.commands:
        if each.program in _BASH_PROGRAMS:
            return f"`{each.program}`"
        if each.program == "set" and "pipefail" in each.words:
            return "`pipefail`"
    begins_command = True
    for token in parsed.tokens:
        if token.text in _BASH_REDIRECTIONS or (begins_command and token.text == "function"):
            return f"`{token.text}`"
        begins_command = token.kind == "separator"
        if match := _BASH_WORD.match(token.text):
            return f"`{match[0]:.40}`"
    return None
