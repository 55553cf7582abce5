"""Imitates `run_train.sh`, the launcher in Huawei's base images, which fetches a v1 job's code.

In an image for CPUs or GPUs, its arguments are the command to run. In an image for Ascend cards,
as on CloudBrain Two, they are the code's OBS URL, the boot file and a log path.
"""

import posixpath
import re
import shlex

from pcm.emulators.sandbox import Container, Files, below, placed

_LAUNCHER = "/home/work/run_train.sh"
_CODE_ROOT = "/home/work/user-job-dir"
# The imitation copies the code from here, where the real script would download it.
_IN_OBS = "/home/work/.obs"
_FETCH = """\
cd "$(dirname "$0")/user-job-dir" || exit
if [ -d ../.obs ]; then cp -R ../.obs/. . || exit; fi
"""
_RUN_COMMAND = 'exec "$@"\n'
_RUN_BOOT_FILE = 'boot_file=$2; shift 3; exec python "$boot_file" "$@"\n'


def container(code: Files, ascend: bool) -> Container:
    """Return a v1 job's container, which has no code until the job calls the launcher."""
    script = _FETCH + (_RUN_BOOT_FILE if ascend else _RUN_COMMAND)
    return Container(
        roots=("/home", "/tmp", "/cache"),
        files={_LAUNCHER: script.encode(), **placed(_IN_OBS, code)},
        folders=[_CODE_ROOT],
        variables={"DLS_TASK_INDEX": "0", "BATCH_CUSTOM0_HOSTS": "localhost:6666"},
        working_folder="/home/work",
    )


def fetched(container: Container) -> Files:
    """Return the files that the launcher fetches, by their paths in the container."""
    return placed(_CODE_ROOT, below(_IN_OBS, container.files))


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
