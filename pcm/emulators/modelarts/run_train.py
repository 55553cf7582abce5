"""Checks how a v1 job's command calls `run_train.sh`, the launcher in Huawei's base images.

In an image for CPUs or GPUs, its arguments are the command to run. In an image for Ascend cards,
as on CloudBrain Two, they are the code's OBS URL, the boot file and a log path.
"""

import posixpath
import re
import shlex

_LAUNCHER = "/home/work/run_train.sh"


def fails_on_ascend(command: str, app_url: str) -> bool:
    """Return whether the command gives an Ascend image's launcher arguments that it cannot use."""
    try:
        words = shlex.split(command)
    except ValueError:
        # The quoting is beyond `shlex`, as in a here-document, so the command is not judged.
        return False
    if _LAUNCHER not in words:
        return False
    arguments = words[words.index(_LAUNCHER) + 1 :]
    if len(arguments) < 3:
        return True
    url, boot_file, log = arguments[:3]
    folder = posixpath.basename(app_url.rstrip("/"))
    is_code = re.sub(r"^(s3|obs):/+", "/", url) == app_url
    return not (is_code and boot_file.startswith(f"{folder}/") and log.startswith("/"))
