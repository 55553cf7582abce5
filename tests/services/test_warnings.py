"""Documents that are accepted, but are probably not what their authors meant."""

import pytest

from pcm import JobSpec, WarningCode
from pcm.domain.jobs.command_warnings import command_warnings
from pcm.store.tables.jobs import jobs
from tests.support.rig import JOB


def codes(command, *, has_params=False, in_bash=False):
    found = command_warnings(command, has_params=has_params, in_bash=in_bash)
    return [each.code.value for each in found]


@pytest.mark.parametrize(
    "command",
    [
        "python train.py && echo done",
        "python train.py; cp model /out",
        "set -o pipefail; python train.py | tee log",
        "set -e\npython train.py\npython evaluate.py",
        "python train.py $@ && echo done",
        "for i in 1 2; do python train.py; done",
        "(cd src && python train.py)",
        'bash -c "python train.py"',
        "srun /bin/bash -lc 'cd src && python train.py'",
        "sh -c 'python train.py \"$@\"'",
    ],
)
def test_params_that_may_reach_the_wrong_program(command):
    assert codes(command, has_params=True, in_bash=True) == ["params_misplaced"]
    assert codes(command, in_bash=True) == []


@pytest.mark.parametrize(
    "command",
    [
        "python train.py",
        "python train.py  # a && b | c",
        "python train.py \\\n  --fast \\\n  --quiet\n",
        "python train.py > log 2>&1",
        "cd src && . venv/bin/activate && python train.py",
        "pip install -r requirements.txt && python train.py",
        "python -m pip install . && python train.py",
        "conda activate x && python train.py",
        "export A=1\nB=2\npython train.py",
        "set -eu\ncd src\npython train.py",
        "set -o errexit\ncd src\npython train.py",
        'cd src || exit\npython train.py "$@"',
        'python train.py "$@" &&\n  echo done',
        'python train.py "$@" & wait',
        "python - <<'EOF'\nimport sys\nsource = [[1]]\nEOF",
        "python -c 'import sys\nprint(sys.argv)'",
        "python train.py --source x --range '{1..3}'",
        "set -e\n[ -f env ] && . ./env\npython train.py",
        "set -e\ncd src && python train.py",
        "cd src; python train.py",
        "echo 'open",
        "cd src || exit 1\npython train.py",
        "rm -rf out && chmod +x run.sh && ./run.sh",
        "wandb login $KEY && python train.py",
        "[ -d data ] || wget -q $URL; python train.py",
        "python --version && which python && python train.py",
        "nvidia-smi\npython train.py",
        'python train.py "$@"\nstatus=$?\ncp model /out\nexit $status',
        "python train.py --mode function",
        "python train.py --shards data-{000..127}.tar",
        "sh -c 'python train.py \"$@\"' name",
        "bash train.sh -c config.yaml",
        'pip list | grep torch | head -1; python train.py "$@"',
    ],
)
def test_ordinary_commands_have_no_warning(command):
    assert codes(command, has_params=True) == []


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("python prepare.py\npython train.py", "failure_ignored"),
        ("cd src\nset -e\npython train.py", "failure_ignored"),
        ("set -x\npython train.py\necho done", "failure_ignored"),
        ("python train.py 2>&1 | tee log", "failure_ignored"),
        ("set -e\npython train.py | tee log\necho done", "failure_ignored"),
        ("python train.py | grep loss | tee log", "failure_ignored"),
        ("python train.py | tee log && cp model /out", "failure_ignored"),
        ("python train.py\necho ended with $?", "failure_ignored"),
        ("python train.py; echo done", "failure_ignored"),
        ("python train.py && echo ok\necho done", "failure_ignored"),
        ("set -e\ncd src && python train.py\necho done", "failure_ignored"),
        ("nohup python train.py > log &", "left_in_background"),
        ("set -e\r\npython train.py\r\n", "carriage_return"),
    ],
)
def test_a_failure_that_would_pass_for_success(command, code):
    assert code in codes(command)


def test_a_pipe_whose_statuses_are_read_hides_no_failure():
    assert codes("python train.py | tee log; exit ${PIPESTATUS[0]}", in_bash=True) == []


@pytest.mark.parametrize(
    "command",
    [
        "source ./activate && python train.py",
        "[[ -d data ]] && python train.py",
        "python train.py &> log",
        "python train.py <<< text",
        "diff <(a) <(b)",
        "seeds=(1 2); python train.py",
        "for i in {1..3}; do python train.py; done",
        "set -euo pipefail; python train.py",
        "function f { python train.py; }; f",
        "#!/usr/bin/env bash\npython train.py",
    ],
)
def test_what_only_bash_has(command):
    assert codes(command) == ["needs_bash"]
    assert codes(command, in_bash=True) == []


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"command": "a && b", "params": {"x": 1}}, "params_misplaced", ["params", '"$@"']),
        ({"command": {"east": "a\nb"}}, "failure_ignored", ["command", "set -e"]),
        ({"command": "source a && b"}, "needs_bash", ["`source`", "shell: bash"]),
        ({"command": "source a && b", "shell": "sh"}, "needs_bash", ["shell: bash"]),
        ({"env": {"KEY": "${KEY}"}}, "not_expanded", ["env.KEY"]),
        ({"env": {"PATH": "/opt/bin:$PATH", "C": "~/c"}}, "not_expanded", ["env.PATH, env.C"]),
        ({"params": {"out": "$PCM_OUTPUT/a"}}, "not_expanded", ["params.out"]),
        ({"command": "(python a.py)", "params": {"x": 1}}, "params_misplaced", ["will fail"]),
        ({"image": {"east": "img1", "other": "img:${TAG}"}}, "not_expanded", ["image"]),
    ],
)
def test_submit_and_plan_give_the_same_warning_and_the_job_runs(rig, fields, code, words):
    plan, job = rig.client.plan(JOB | fields), rig.client.submit(JOB | fields)

    (warning,) = job.warnings
    assert warning.code is WarningCode(code)
    assert all(word in warning.message for word in words)
    assert plan.to_json()["warnings"] == job.to_json()["warnings"] == [warning.to_json()]
    rig.reach(job.id, "running")


def test_a_password_is_neither_taken_for_a_variable_nor_shown(rig):
    env = {"HASH": "$2b$12$ABCD", "PASSWORD": "pa$SWORD", "URL": "https://u:hunter2@${HOST}"}

    (warning,) = rig.client.submit(JOB | {"env": env}).warnings

    assert warning.message.startswith("env.URL will")
    assert "hunter2" not in warning.message


def test_jobs_of_one_shape_get_their_own_warnings(rig):
    accepted = rig.client.submit_many(JOB | {"command": each} for each in ("a", "a\nb", "c"))

    assert [len(job.warnings) for job in accepted] == [0, 1, 0]


@pytest.fixture
def on_local(build):
    return build(local={"type": "local"})


def test_a_sweep_or_replicas_that_share_an_output_folder(on_local):
    job = {"user": "alice", "command": "python train.py", "output": "runs"}
    sweep = job | {"key": "k", "sweep": {"grid": {"lr": [1, 2, 3]}}}
    own_folder = {"key": "l", "command": 'python train.py --out "$PCM_OUTPUT/$PCM_JOB_ID"'}

    first, again = (on_local.client.submit_sweep(sweep) for _ in range(2))

    (warning,) = first.warnings
    assert warning.code == "shared_output"
    assert "$PCM_OUTPUT/$PCM_JOB_ID" in warning.message
    assert (first.repeated, again.repeated) == (False, True)
    assert first.to_json() == again.to_json()
    assert on_local.client.submit_sweep(sweep | own_folder).warnings == ()
    assert on_local.client.submit(job).warnings == ()
    assert "PCM_REPLICA" in on_local.client.submit(job | {"replicas": 2}).warnings[0].message


def test_a_grids_params_count_as_params(rig):
    sweep = JOB | {"command": "python train.py && echo done", "sweep": {"grid": {"lr": [1, 2]}}}

    assert [x.code for x in rig.client.submit_sweep(sweep).warnings] == ["params_misplaced"]


def test_a_sweep_is_recognised_again_after_the_job_that_it_followed_is_pruned(rig):
    first = rig.client.stop(rig.submit())
    sweep = JOB | {"key": "k", "after": [first.id], "sweep": {"grid": {"lr": [1]}}}
    accepted = rig.client.submit_sweep(sweep)
    rig.run_until(lambda: rig.client.get_sweep(accepted.id).ended)
    with rig.db.write() as tx:
        tx.run(jobs.delete().where(jobs.c.id == first.id))

    assert rig.client.submit_sweep(sweep).id == accepted.id


def test_a_shell_for_a_script(on_local):
    plan = on_local.client.plan(JobSpec(user="alice", script="train.py", shell="bash"))

    assert [each.code for each in plan.warnings] == ["shell_unused"]


def test_a_repeated_key_gives_the_same_answer_and_says_that_it_is_a_repeat(rig):
    document = JOB | {"key": "k", "command": "a\nb"}

    first, again = rig.client.submit(document), rig.client.submit(document)

    assert (first.repeated, again.repeated) == (False, True)
    assert first == again == rig.client.get(first.id)
    assert first.to_json() == again.to_json()


def test_a_misspelt_platform_in_a_map(build, east):
    rig = build(east=east, local={"type": "local"})

    (warning,) = rig.client.plan(JOB | {"image": {"est": "img1", "local": None}}).warnings

    assert warning.code == "unknown_platform"
    assert warning.message == "image names est, which is not a platform here; did you mean east?"
    for images in ({"east": "img1", "eats": "img2"}, {"octopus": "img1", "local": None}):
        assert rig.client.plan(JOB | {"image": images}).warnings == ()
