import io

import pytest

from pcm.domain.errors import InvalidInput
from pcm.files import read_job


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
