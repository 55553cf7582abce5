import os

import pytest

from pcm.platforms import PlatformError
from pcm.platforms.slurm.logs import read_page


def test_a_hard_link_to_another_file_is_not_read_as_a_log(tmp_path):
    (tmp_path / "other").write_text("not a log")
    (tmp_path / "job.log").hardlink_to(tmp_path / "other")

    with pytest.raises(PlatformError, match="is a hard link"):
        read_page(str(tmp_path / "job.log"), 0)


@pytest.mark.parametrize("make", [lambda log: log.symlink_to(__file__), os.mkfifo, os.mkdir])
def test_only_a_plain_file_is_read_as_a_log(tmp_path, make):
    make(tmp_path / "job.log")
    with pytest.raises(PlatformError, match=r"job\.log"):
        read_page(str(tmp_path / "job.log"), 0)
