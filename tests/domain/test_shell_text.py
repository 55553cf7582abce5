"""Where a job's params go, checked by running the text in real shells."""

import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm import InvalidInput, JobSpec
from pcm.domain.jobs.shell_outline import outline

PARAMS = {"lr": "1e-3", "tag": "a b; 'c' $HOME #d"}
DELIVERED = "[--lr=1e-3][--tag=a b; 'c' $HOME #d]"


@pytest.fixture(params=["sh", "bash"])
def run(request, tmp_path):
    """Run a command in which `show` prints each of its arguments in brackets."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    show = tmp_path / "show"
    show.write_text('#!/bin/sh\nfor each; do printf "[%s]" "$each"; done\n')
    show.chmod(0o755)

    def run(command, params=PARAMS, **fields):
        line = JobSpec(command=command, params=params, **fields).work_on("any").shell_line()
        done = subprocess.run(
            [request.param, "-c", line, "wrapper", "its-own-argument"],
            env={"PATH": f"{tmp_path}:/usr/bin:/bin"},
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout

    return run


@pytest.mark.parametrize(
    "command",
    [
        "show",
        "show  # baseline",
        "show # it's the baseline\n# and another (\n\n",
        "# first\nshow",
        "show;",
        "show ; # done",
        "show \\\n",
        "cd . && show",
        "A=1 show 2>&1",
        'show <<EOF\nit\'s "$@" # text\nEOF\n',
        "show <<-'END' # note\n\tbody\n\tEND",
        # In these, "$@" belongs to something else, so the params are added at the end.
        'f() { show "$@"; }; f',
        'f() (\n  case x in x) show "$@";; esac\n)\nf',
        "sh -c 'show \"$@\"' name",
        "cat > s <<'EOF'\nshow \"$@\"\nEOF\nsh s",
        'set -- ; show "$@"',
        'show # "$@"',
    ],
)
def test_params_are_added_after_the_last_word(run, command):
    assert run(command) == DELIVERED


@pytest.mark.parametrize(
    ("word", "shown"),
    [
        ("a#b", "a#b"),
        ("\\#", "#"),
        ("'#'", "#"),
        ('" # "', " # "),
        ("${unset:-#}", "#"),
        ('"$(echo ") #")"', ") #"),
        ("`echo a`#b", "a#b"),
        ("$((1 << 2))", "4"),
        ("a\\ ", "a "),
    ],
)
def test_a_hash_inside_a_word_begins_no_comment(run, word, shown):
    assert run(f"show {word}") == run(f"show {word} # note") == f"[{shown}]{DELIVERED}"


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ('show "$@" && show done', "{}[done]"),
        ('show "${@}" last | tee log', "{}[last]"),
        ('show first\nshow "$@"\nshow last', "[first]{}[last]"),
        ('f() { show "$@"; }\nf "$@"; f last', "{}[last]"),
        ('(f() { show "$@"; }; f "$@")', "{}"),
        ('case x in (x) show "$@";; esac', "{}"),
        ('true & show "$@"; wait', "{}"),
        ('for i in 1 2; do show "$@"; done', "{0}{0}"),
        ('x=$(show "$@"); printf %s "$x"', "{}"),
        ('set -- first "$@"; show "$@"', "[first]{}"),
    ],
)
def test_params_go_where_the_command_says_and_nowhere_else(run, command, output):
    assert run(command) == output.format(DELIVERED)
    assert run(command, params={}) == output.format("")


def test_shell_chooses_bash_whatever_shell_the_platform_has(run):
    command = '[[ -n $BASH_VERSION ]] && source /dev/null && show "$@"'

    assert run(command, shell="bash") == DELIVERED


def test_the_chosen_shell_is_found_whatever_path_the_job_sets():
    line = JobSpec(command="echo ok", shell="bash").work_on("any").shell_line()

    done = subprocess.run(["/bin/sh", "-c", line], env={"PATH": "${PATH}"}, capture_output=True)

    assert done.stdout == b"ok\n"


def test_an_unknown_shell_is_refused():
    with pytest.raises(InvalidInput, match=r"shell: .*zsh.* is unknown"):
        JobSpec(command="true", shell="zsh")


def test_a_command_that_no_shell_could_read_is_left_as_it_is():
    work = JobSpec(command="echo 'open # x", params={"a": 1}).work_on("any")

    assert work.shell_text() == "echo 'open # x --a=1"


PIECES = [*" \n\t\\'\"`#$(){}<>|&;=a1", '"$@"', "<<", "function", "case", "esac", "do", "done"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_has_an_outline_whose_tokens_are_where_they_say(text):
    for token in outline(text).tokens:
        assert token.text
        assert text[: token.end].endswith(token.text)
