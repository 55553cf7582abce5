import os

import pytest

from pcm.platforms import PlatformError
from pcm.platforms.slurm.logs import read_page


@pytest.mark.parametrize("make", [lambda log: log.symlink_to(__file__), os.mkfifo, os.mkdir])
def test_only_a_plain_file_is_read_as_a_log(tmp_path, make):
    make(tmp_path / "job.log")
    with pytest.raises(PlatformError, match=r"job\.log"):
        read_page(str(tmp_path / "job.log"), 0)
