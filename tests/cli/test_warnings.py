import json

import pytest

DOUBTFUL = "command: echo one && echo two\nparams: {lr: 1}\n"


@pytest.mark.parametrize(
    ("command", "more"),
    [("plan", ""), ("submit", ""), ("run", ""), ("sweep submit", "sweep: {grid: {n: [1, 2]}}")],
)
def test_a_warning_is_printed_once_on_standard_error_and_is_in_the_json(pcm, command, more):
    done = pcm(*command.split(), "-", "--json", input=DOUBTFUL + more)

    (warning,) = json.loads(done.stdout)["warnings"]
    assert (done.returncode, warning["code"]) == (0, "params_misplaced")
    assert done.stderr.count(f"pcm: warning: {warning['message']} (params_misplaced)\n") == 1


def test_running_a_key_again_replays_the_log_and_says_that_nothing_new_ran(pcm, client):
    first, again = (pcm("run", "-", input="command: echo $$\nkey: once") for _ in range(2))

    (job,) = client.list()
    assert first.stdout == again.stdout
    assert "nothing new" not in first.stderr
    assert f"nothing new runs, because the key once already names {job.id}" in again.stderr


def test_a_comment_does_not_swallow_the_params(pcm):
    done = pcm("run", "-", input="command: |\n  echo train  # baseline\nparams: {lr: 1}")

    assert done.stdout == "train --lr=1\n"
    assert "warning" not in done.stderr
