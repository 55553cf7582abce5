import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest
from pydantic import ValidationError

from pcm.platforms import Launch, Offer, Rejected, Work
from pcm.platforms.shared_folder.names import FolderNames
from pcm.platforms.slurm.submission import ABILITIES, submit_body

OFFER = Offer(source_id="s", kinds=frozenset(), queue="gpu", detail={"gres": "gpu:a100:2"})
FOLDERS = FolderNames("/w", "pcm")
LARGE = Work(
    command="true", nodes=3, cpu=2.5, memory_bytes=2**30 + 1, max_runtime=timedelta(seconds=90)
)
COMMON = {
    "name": "pcm1",
    "comment": "pcm:pcm1",
    "partition": "gpu",
    "account": "lab",
    "tasks": 3,
    "tasks_per_node": 1,
    "cpus_per_task": 3,
    "current_working_directory": "/w",
    "standard_output": "/w/pcm1-%j.log",
}


def launch(work, folder=None, offer=OFFER):
    return Launch(name="pcm1", job_id="j", replica=0, work=work, offer=offer, folder=folder)


def test_a_request_in_v38_has_plain_numbers_and_the_script_at_the_top(configure):
    body = submit_body(launch(LARGE), configure(account="lab"), FOLDERS, 38)
    assert body["script"].startswith("#!/bin/bash\n")
    assert body["job"].pop("environment")["PCM_OUTPUT"] == "/w/pcm1/output"
    assert body["job"] == COMMON | {
        "nodes": 3,
        "gres": "gpu:a100:2",
        "memory_per_node": 1025,
        "time_limit": 3,
        "no_requeue": True,
    }


@pytest.mark.parametrize("version", [40, 45])
def test_a_request_from_v40_has_wrapped_numbers_and_a_list_of_variables(configure, version):
    job = submit_body(launch(LARGE), configure(account="lab"), FOLDERS, version)["job"]
    assert job.pop("script").startswith("#!/bin/bash\n")
    assert "PCM_OUTPUT=/w/pcm1/output" in job.pop("environment")
    assert job == COMMON | {
        "minimum_nodes": 3,
        "maximum_nodes": 3,
        "tres_per_node": "gres/gpu:a100:2",
        "memory_per_node": {"set": True, "number": 1025},
        "time_limit": {"set": True, "number": 3},
        "requeue": False,
    }


def test_v40_has_the_script_at_the_top_level_too_as_early_releases_of_23_11_insist(configure):
    early, later = (submit_body(launch(LARGE), configure(), FOLDERS, each) for each in (40, 41))
    assert early["script"] == early["job"]["script"]
    assert list(later) == ["job"]


@pytest.mark.parametrize("version", [38, 40])
def test_a_job_that_names_no_size_asks_for_one_core_and_nothing_else(configure, version):
    bare = launch(Work(command="true"), offer=replace(OFFER, cpu=64, detail={}))
    job = submit_body(bare, configure(), FOLDERS, version)["job"]
    assert job["cpus_per_task"] == 1
    assert job.keys().isdisjoint({"gres", "tres_per_node", "memory_per_node", "time_limit"})


def run(configure, folder, work, job_folder=None, **settings):
    body = submit_body(
        launch(work, job_folder), configure(**settings), FolderNames(str(folder), "pcm"), 38
    )
    command, environment = ["bash", "-c", body["script"]], body["job"]["environment"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done.returncode, done.stdout


def test_awkward_paths_stay_paths(configure, tmp_path):
    code = tmp_path / "it's $(a) `b`;\n*"
    code.mkdir()
    work = Work(command='echo "$PWD"', code=code.name, output="-o $HOME")
    assert run(configure, tmp_path, work, str(tmp_path)) == (0, f"{code}\n")
    assert (tmp_path / "-o $HOME").is_dir()


def test_a_job_whose_folder_is_not_on_the_cluster_runs_in_one_of_its_own(configure, tmp_path):
    elsewhere = str(tmp_path / "laptop")
    assert run(configure, tmp_path, Work(command="pwd"), elsewhere) == (0, f"{tmp_path}/pcm1\n")


@pytest.mark.parametrize("field", ["script", "code", "output"])
def test_a_relative_path_is_rejected_if_the_job_came_over_http_with_no_folder(configure, field):
    def body(path, folder):
        work = Work(**{"script": "/shared/train.py", field: path})
        return submit_body(replace(launch(work, folder), over_http=True), configure(), FOLDERS, 38)

    with pytest.raises(Rejected, match=f"{field}: the job has no folder, so mine must be"):
        body("mine", None)
    assert "/shared/mine" in body("/shared/mine", None)["script"]
    assert "/shared/alice" in body("mine", "/shared/alice")["script"]


def test_a_job_with_no_folder_runs_in_one_of_its_own(configure, tmp_path):
    assert run(configure, tmp_path, Work(command="pwd")) == (0, f"{tmp_path}/pcm1\n")


def test_a_folder_with_a_shells_or_sbatchs_syntax_stays_a_path(configure, tmp_path):
    folder = tmp_path / "it's $(a) `b`\n#SBATCH --qos=high"
    folder.mkdir()
    assert run(configure, tmp_path, Work(command="pwd"), str(folder)) == (0, f"{folder}\n")


@pytest.mark.parametrize(("shell", "program"), [(None, "bash"), ("bash", "bash"), ("sh", "sh")])
def test_the_command_runs_in_the_shell_that_it_names(configure, tmp_path, shell, program):
    work = Work(command='echo "$0" "$@" # note', shell=shell, params=(("a", "b c"),))
    assert ABILITIES.objection(work) is None
    assert run(configure, tmp_path, work) == (0, f"/bin/{program} --a=b c\n")


def test_setup_extends_the_jobs_own_search_paths(configure, tmp_path):
    env = (("PATH", "/my bin"), ("LD_LIBRARY_PATH", "/my lib"))
    setup = "set -eu; ls >/dev/null; PATH=/site:$PATH LD_LIBRARY_PATH=/site:$LD_LIBRARY_PATH"
    work = Work(command='echo "$PATH|$LD_LIBRARY_PATH"', env=env)
    assert run(configure, tmp_path, work, setup=setup) == (0, "/site:/my bin|/site:/my lib\n")


def test_a_function_that_setup_exports_reaches_the_command(configure, tmp_path):
    setup = "module() { echo loaded; }; export -f module"
    assert run(configure, tmp_path, Work(command="module"), setup=setup) == (0, "loaded\n")


def test_the_jobs_env_may_choose_the_port(configure, tmp_path):
    work = Work(command="echo $PCM_MASTER_PORT", env=(("PCM_MASTER_PORT", "29500"),))
    assert run(configure, tmp_path, work) == (0, "29500\n")


def test_a_failed_setup_fails_the_job_before_its_command(configure, tmp_path):
    assert run(configure, tmp_path, Work(command="echo ran"), setup="(exit 7)") == (7, "")


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (Work(command="x" * 2**17), "the command"),
        (Work(command="true", env=(("V", "x" * 2**17),)), "the variable 'V'"),
        (Work(command="true", code="src"), "must be an absolute path"),
    ],
)
def test_a_job_that_could_not_start_is_rejected(configure, work, words):
    with pytest.raises(Rejected, match=words):
        submit_body(launch(work), configure(), FOLDERS, 38)


@pytest.mark.parametrize("change", [{"image": "torch"}, {"code": "~/a"}, {"output": "obs://b/o"}])
def test_what_slurm_cannot_honour_rules_it_out(change):
    assert ABILITIES.objection(Work(command="true", **change))


@pytest.mark.parametrize("folder", ["work", "~/work", "/a/100%", "/a\\b"])
def test_a_work_dir_that_slurm_would_misread_is_refused(configure, folder):
    with pytest.raises(ValidationError, match="work_dir"):
        configure(work_dir=folder)
