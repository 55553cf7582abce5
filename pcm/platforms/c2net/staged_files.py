"""Gives a job the files that PCM staged for it, and starts it in its working folder.

Some centres mount a job's files and keep its output folder. Others do neither, and leave it to the
job to call the `c2net` package. The job finds out which kind it is at only when it runs.
"""

import shlex

from pcm.domain.jobs.work import Work
from pcm.platforms.c2net import mounts
from pcm.platforms.pod_supervisor import SUPERVISOR, supervisor_arguments
from pcm.platforms.site_store import container
from pcm.platforms.site_store.layout import ARCHIVE, Layout

_COPIES_FILES = '[ "$DATA_DOWNLOAD_METHOD" = MOXING ]'
_FETCH = "from c2net.context import prepare; prepare()"
# The package unpacks the code without its run bits and deletes the archive, so it is fetched again.
_FETCH_ARCHIVE = "import moxing, os, sys; moxing.file.copy(os.environ['CODE_URL'], sys.argv[1])"
_SEND_OUTPUT = "from c2net.context import upload_output; upload_output()"
_CHECKPOINT = "pcm-checkpoint"


class StagedFiles:
    """`root` is the container's folder that holds `code`, `pretrainmodel` and the others."""

    def __init__(self, layout: Layout, work: Work, root: str, endpoint: str) -> None:
        self._layout = layout
        self._work = work
        self._endpoint = endpoint
        self._code = f"{root}/code"
        self._models = f"{root}/pretrainmodel"
        # The code's mount may be shared by the job's nodes, so each node unpacks its own copy.
        self._scratch = f"{root}/{layout.run_name}"

    @property
    def code(self) -> str | None:
        return self._layout.url(self._layout.archive) if self._work.workdir else self._work.code

    @property
    def output(self) -> str:
        return self._work.output or self._layout.folder_url(self._layout.output)

    def model_mounts(self) -> list[mounts.Mount]:
        """Return the mounts of the inputs and the checkpoint.

        They go among the models, because the package copies no folder that is listed beside an
        archive, and only datasets are likely to be archives.
        """
        layout = self._layout
        keys = {_input_entry(name): layout.input(name) for name in sorted(layout.filled_inputs)}
        if layout.has_checkpoint:
            keys[_CHECKPOINT] = layout.checkpoint
        return [
            mounts.named_input(layout.folder_url(key), self._models, entry, self._endpoint)
            for entry, key in keys.items()
        ]

    def paths(self) -> dict[str, str]:
        """Return arguments for `Launch.environment`."""
        paths = {"checkpoint": f"{self._scratch}/checkpoint"}
        for name in self._work.inputs:
            parent = self._models if name in self._layout.filled_inputs else self._scratch
            paths[f"input_{name}"] = f"{parent}/{_input_entry(name)}"
        return paths

    def command(self) -> str:
        paths = self.paths()
        own_folders = [path for path in paths.values() if path.startswith(self._scratch)]
        steps = [
            shlex.join(["mkdir", "-p", *own_folders, f"{self._scratch}/work"]),
            f"if {_COPIES_FILES}; then {self._fetch()}; fi",
        ]
        if self._layout.has_checkpoint:
            brought = f"{self._models}/{_CHECKPOINT}"
            steps.append(container.copy_contents(brought, paths["checkpoint"]))
        if self.code:
            steps.append(enter_code(self.code, self._code, f"{self._scratch}/work"))
        return "; ".join([*container.or_exit(steps), _run_and_send(self._work)])

    def _fetch(self) -> str:
        fetch = container.python(_FETCH)
        if not self._work.workdir:
            return fetch
        return f"{fetch} && {container.python(_FETCH_ARCHIVE)} {self._code}/{ARCHIVE}"


def enter_code(reference: str, mounted_at: str, unpack_to: str) -> str:
    """Return the command that changes to the job's code, and first unpacks it if nothing has."""
    enter = f"cd {mounted_at}"
    if not mounts.is_archive(reference):
        return enter
    archive = f"{mounted_at}/{ARCHIVE}"
    unpack = f"{container.unpack(archive, unpack_to)} && cd {unpack_to}"
    return f"if [ -f {archive} ]; then {unpack}; else {enter}; fi"


def _run_and_send(work: Work) -> str:
    """Return text that runs the work and then, where the centre would not, sends its output.

    At a stop, the supervisor ends only when the job's programs have, so what they save is sent.
    """
    # A job that names no shell gets the centre's, as it would if it brought no files.
    shell = work.shell or '"${BASH:-/bin/sh}"'
    _, text = supervisor_arguments(shell, work.shell_text() or "")
    return (
        f"/bin/sh -c {shlex.quote(SUPERVISOR)} pcm {shell} {shlex.quote(text)} &"
        " trap 'kill $! && wait $!' TERM; wait $!; pcm_status=$?;"
        f" if {_COPIES_FILES}; then cd / && {container.python(_SEND_OUTPUT)}; fi; exit $pcm_status"
    )


def _input_entry(name: str) -> str:
    return f"pcm-input-{name}"
