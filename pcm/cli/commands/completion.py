"""`pcm completion`: scripts that ask this program what may come next, and so never go stale."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperGroup, TyperOption

from pcm.cli.invocation import Invocation

commands = typer.Typer()

# Each offers files' names where there is no candidate.
_SCRIPTS = {
    "bash": """\
_pcm() {
    local IFS=$'\\n'
    COMPREPLY=($(command pcm completion bash -- "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null))
}
complete -o default -F _pcm pcm
""",
    "zsh": """\
_pcm() {
    local -a found
    found=(${(f)"$(command pcm completion zsh -- "${(@)words[1,CURRENT]}" 2>/dev/null)"})
    if (( $#found )); then compadd -a found; else _files; fi
}
compdef _pcm pcm
""",
    "fish": """\
function __pcm_complete
    set -l word (commandline -ct)
    set -l found (command pcm completion fish -- (commandline -opc) "$word" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path "$word"
    end
end
complete -c pcm -f -a '(__pcm_complete)'
""",
}


@commands.command()
def completion(
    ctx: typer.Context,
    shell: Annotated[
        Literal["bash", "zsh", "fish"], typer.Argument(metavar="SHELL", help="bash, zsh or fish.")
    ],
    words: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="WORD")] = None,
) -> None:
    """Print the script that completes commands and options.

    \b
    In ~/.bashrc:                 eval "$(pcm completion bash)"
    In ~/.zshrc, after compinit:  eval "$(pcm completion zsh)"
    In fish's config.fish:        pcm completion fish | source
    """
    output = Invocation.of(ctx).output
    if words:
        found = _candidates(ctx, words[1:-1], words[-1])
        text = "".join(f"{each}\n" for each in found)
    else:
        text = _SCRIPTS[shell]
    if output.json:
        output.result({"text": text})
    else:
        output.log(text)


def _candidates(ctx: typer.Context, before: Sequence[str], begun: str) -> list[str]:
    """The commands, options or choices that start with `begun`."""
    command: Any = ctx.find_root().command
    awaiting = None
    # Bash makes three words of --option=value.
    for word in (each for each in before if each != "="):
        if awaiting:
            awaiting = None
        elif word.startswith("-"):
            awaiting = next(
                (x for x in _options(command) if word in x.opts and not x.is_flag), None
            )
        elif isinstance(command, TyperGroup):
            if word not in command.commands:
                return []
            command = command.commands[word]
    if awaiting:
        offered = [each.value for each in awaiting.shell_complete(ctx, begun)]
    elif begun.startswith("-"):
        offered = ["--help", *(name for each in _options(command) for name in each.opts)]
    elif isinstance(command, TyperGroup):
        offered = [name for name, each in command.commands.items() if not each.hidden]
    else:
        arguments = [each for each in command.params if not isinstance(each, TyperOption)]
        offered = [item.value for each in arguments for item in each.shell_complete(ctx, begun)]
    return sorted({each for each in offered if each.startswith(begun)})


def _options(command: Any) -> list[TyperOption]:
    return [each for each in command.params if isinstance(each, TyperOption) and not each.hidden]
