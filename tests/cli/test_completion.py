import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest

from pcm.cli.main import main
from tests.support.waiting import eventually

# What the first release printed. Users have saved it, so this copy must never change.
SAVED_SCRIPT = r"""
_pcm() {
    local IFS=$'\n'
    COMPREPLY=($(command pcm completion bash -- "${COMP_WORDS[@]:0:COMP_CWORD+1}" 2>/dev/null))
}
complete -o default -F _pcm pcm
"""


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("doc", ["doctor"]),
        ("--config specs specs sy", ["sync"]),
        ("--config = a.yaml --json db upg", ["upgrade"]),
        ("init --", ["--config", "--force", "--help", "--json"]),
        ("up --log-level ", ["debug", "error", "info", "warning"]),
        ("completion ", ["bash", "fish", "zsh"]),
        ("--config ", []),
        ("run ", []),
        ("nonsense ", []),
        ("up --log-level = deb", ["debug"]),
        ("quota set --keep", ["--keep-running"]),
        ("--help --version doc", ["doctor"]),
        ("--config  doc", ["doctor"]),
    ],
)
def test_what_may_come_next(line, expected, capsys):
    assert main(["completion", "bash", "--", "pcm", *line.split(" ")]) == 0
    assert capsys.readouterr().out.split() == expected


@pytest.mark.parametrize(
    "setup", ['eval "$(pcm completion bash)"', SAVED_SCRIPT], ids=["new", "saved"]
)
def test_tab_in_a_real_bash_completes_commands_options_and_files(setup):
    Path("training.yaml").touch()
    Path("rc").write_text(setup + '\npcm() { echo "<$*>"; }; PS1="ready "')
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    ours, theirs = pty.openpty()
    screen = bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            screen.extend(os.read(ours, 4096))
        return text in screen

    with subprocess.Popen(
        ["bash", "--rcfile", "rc", "-i"],
        env={"PATH": path, "HOME": str(Path.cwd()), "TERM": "dumb"},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    ) as bash:
        try:
            eventually(lambda: shows(b"ready "))
            os.write(ours, b"pcm --config=a.yaml subm\t--js\ttrai\t\n")
            eventually(lambda: shows(b">"))
        finally:
            bash.kill()
            os.close(ours)
            os.close(theirs)
    assert b"<--config=a.yaml submit --json training.yaml>" in screen
