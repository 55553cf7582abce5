"""`pcm completion`: prints a shell's completion script, and answers that script's questions.

On Tab, a script runs `pcm completion SHELL -- WORD...` and offers the lines that it prints. Users
keep saved copies of the scripts, so that call must go on working.

Typer works out the candidates, but its own scripts are not used. Its bash script completes no
command or choice after `--option=`, and its fish script starts `pcm` twice for each Tab.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

import typer

from pcm.cli.invocation import Invocation
from pcm.cli.output import Output

commands = typer.Typer()

# Each script offers file names when there is no candidate.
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
    """Print a script that sets up Tab completion in your shell.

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


def _candidates(ctx: typer.Context, before: Sequence[str], incomplete: str) -> list[str]:
    """Return the commands, options or choices that can follow `before` and match `incomplete`."""
    # Typer has no public call that returns candidates. This one is imported here so that a change
    # in Typer can break only completion. Its answers are the same for every shell.
    from typer._completion_classes import BashComplete

    # Parsing the line runs the options' callbacks, so a --json in it must not reach our output.
    settings = {"obj": Invocation(Output())}
    completer = BashComplete(ctx.find_root().command, settings, "pcm", complete_var="")
    # Bash splits --option=value into three words.
    arguments = [word for word in before if word != "="]
    return sorted(item.value for item in completer.get_completions(arguments, incomplete))
