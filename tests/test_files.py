import io

import pytest

from pcm.domain.errors import InvalidInput
from pcm.files import read_job, read_runnable


def test_a_job_knows_its_files_absolute_folder(tmp_path, monkeypatch):
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs/job.yaml").write_text("command: x")
    monkeypatch.chdir(tmp_path)
    assert read_job("jobs/job.yaml").folder == str(tmp_path.resolve() / "jobs")


def test_a_dash_reads_standard_input_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("command: 训".encode("utf-16"))))
    spec = read_job("-")
    assert (spec.command, spec.folder) == ("训", str(tmp_path.resolve()))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("absent", "No such file"), (".", "Is a directory"), ("a\0", "not a valid file name")],
)
def test_an_unreadable_file_is_bad_input(tmp_path, name, cause):
    with pytest.raises(InvalidInput, match=cause):
        read_job(tmp_path / name)


def test_an_endless_file_is_refused():
    with pytest.raises(InvalidInput, match="larger than 1 MiB"):
        read_job("/dev/zero")


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("train.py", "def main():\n    x = {a: 1}\nmain()\n", "`script: train.py`"),
        ("train.sh", "python train.py\n", "`command: bash train.sh`"),
    ],
)
def test_a_program_in_place_of_a_job_file_gets_advice(tmp_path, name, text, advice):
    (tmp_path / name).write_text(text)
    with pytest.raises(InvalidInput, match=f"is a program, not a job file; .*{advice}"):
        read_runnable(tmp_path / name)
