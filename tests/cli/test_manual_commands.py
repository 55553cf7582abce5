"""Checks every `pcm` line in the manual, in code blocks and in sentences, against the commands."""

import re
from pathlib import Path

import pytest
import typer

from pcm.cli.app import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PCM = typer.main.get_command(app)
LINE = re.compile(r"(?:^|^\$ |`|&& |\$\()pcm ([^`\n|&>#)]*)", re.MULTILINE)


def unknown_words(line):
    command, words = PCM, line.split()
    while words and getattr(command, "commands", None) and re.fullmatch(r"[a-z]+", words[0]):
        if words[0] not in command.commands:
            return words[:1]
        command = command.commands[words.pop(0)]
    known = {"--help", *(name for x in (*PCM.params, *command.params) for name in x.opts)}
    options = (word.split("=")[0] for word in words if re.match(r"--?[a-z]", word))
    return [each for each in options if each not in known]


@pytest.mark.parametrize(
    ("line", "unknown"),
    [("sweep retry ID --json", []), ("sweep again ID", ["again"]), ("list --by user", ["--by"])],
)
def test_a_wrong_command_or_option_is_noticed(line, unknown):
    assert unknown_words(line) == unknown


def test_every_command_and_option_in_the_manual_exists():
    lines = [(page.name, x) for page in PAGES for x in LINE.findall(page.read_text("utf-8"))]

    assert len(lines) > 100
    assert [each for each in lines if unknown_words(each[1])] == []
