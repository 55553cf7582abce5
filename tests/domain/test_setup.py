"""A job's `setup`, run by real shells."""

import subprocess

import pytest

from pcm import InvalidInput, JobSpec
from pcm.domain.jobs.command_warnings import setup_warnings
from pcm.platforms.pod_commands import stoppable_line


def work(setup, **fields):
    return JobSpec(setup=setup, **({"command": "echo ran"} | fields)).work_on("any")


def run_in(folder, shell, text):
    return subprocess.run([shell, "-c", text], cwd=folder, capture_output=True, text=True)


@pytest.fixture(params=["sh", "bash"])
def run(request, tmp_path):
    return lambda setup, **fields: run_in(
        tmp_path, request.param, work(setup, **fields).shell_text()
    )


def test_the_command_runs_in_the_shell_that_setup_prepared(run, tmp_path):
    (tmp_path / "activate").write_text("export A=1; greet() { echo hello; }")

    done = run(["mkdir src", ". ./activate", "cd src"], command='greet; echo "$A ${PWD##*/}"')

    assert (done.returncode, done.stdout, done.stderr) == (0, "hello\n1 src\n", "")


@pytest.mark.parametrize(
    ("setup", "line", "code"),
    [
        ("(exit 7)\necho later", 1, 7),
        ("# a comment\n\ntrue\n(exit 7) && true\necho later", 4, 7),
        ("true &&\n  true\nno-such-program\necho later", 3, 127),
        ("if true; then\n  false\nfi\necho later", 1, 1),
        ("true\nexit 3", 2, 3),
        ("set -e\nfor i in 1 2; do\n  [ $i = 2 ]\ndone", 2, 1),
        ("true\necho 'never closed\necho later", 1, 2),
        ("true\nif true; then", 2, 2),
    ],
)
def test_a_failed_line_fails_the_job_with_its_code(run, setup, line, code):
    done = run(setup)

    assert (done.returncode, done.stdout) == (code, "")
    assert done.stderr.endswith(f"pcm: setup failed at line {line}: exit code {code}\n")


def test_a_job_whose_setup_exits_has_not_succeeded(run):
    done = run("exit 0")

    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "pcm: setup failed: line 1 ended the shell\n"


@pytest.mark.parametrize(
    "setup",
    [
        "cat <<'END'\nit's\nEND\ntrue",
        'echo "it\'s" \\\n  | cat  # a comment',
        'echo "it\'s" |\n  # a comment\n  cat',
        'false ||\n\n  echo "it\'s"',
        'say()\n{\n  false\n  echo "it\'s"\n}\nsay',
        'case a in\n  b) false ;;\n  (a)\n    echo "it\'s" ;;\nesac\n',
        'x=$(\n  false\n  echo "it\'s"\n)\necho $x \\\n',
        'while true\ndo\n  echo "it\'s"\n  break\ndone',
    ],
)
def test_a_command_may_span_lines(run, setup):
    done = run(setup)

    assert (done.returncode, done.stdout, done.stderr) == (0, "it's\nran\n", "")


def test_comments_alone_do_nothing(run):
    assert run("# nothing yet").stdout == "ran\n"


def test_the_command_handles_errors_as_it_would_without_setup(run):
    done = run("set -eu", command="false\necho on $unset\n(exit 5)")

    assert (done.returncode, done.stdout, done.stderr) == (5, "on\n", "")


def test_a_trap_that_setup_sets_runs_after_the_command(run):
    assert run("trap 'echo cleaned' EXIT").stdout == "ran\ncleaned\n"


@pytest.mark.parametrize("command", ["printf '%s|'", "printf '%s|' \"$@\"; true"])
def test_params_go_to_the_command_only(run, command):
    done = run('echo "setup $#"\nset -- other', command=command, params={"tag": "a b"})

    assert done.stdout == "setup 0\n--tag=a b|"


@pytest.mark.parametrize("line_of", [lambda x: x.shell_line(), lambda x: stoppable_line(x, [])])
def test_bash_runs_the_setup_of_a_script(tmp_path, line_of):
    setup = 'set -o pipefail\n[[ 1 ]]\npython() { false | true && echo "$@"; }'
    job = work(setup, command=None, script="a.py", shell="bash", params={"n": "1"})

    assert run_in(tmp_path, "sh", line_of(job)).stdout == "a.py --n=1\n"
    assert "shell" in job.fields()


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"setup": []}, "setup: must not be empty"),
        ({"setup": ["true", {"echo a": "b"}]}, r"setup\[1\]: .* put it in quotes"),
        ({"setup": "true", "command": None, "kind": "notebook"}, "needs a script or a command"),
    ],
)
def test_a_bad_setup_is_refused(fields, message):
    with pytest.raises(InvalidInput, match=message):
        JobSpec(**{"command": "true"} | fields)


def test_setup_is_reviewed_for_bash_and_line_ends_but_not_for_ignored_failures():
    def codes(setup, in_bash=False):
        return [each.code for each in setup_warnings(setup, in_bash=in_bash)]

    assert codes("source venv/bin/activate\r\nmake") == ["carriage_return", "needs_bash"]
    assert codes("source venv/bin/activate", in_bash=True) == []
    assert codes("make\nmake install") == []
