"""Builds the node's images from programs on this machine, so that nothing is pulled.

Most have BusyBox's tools in /bin. They differ in their shells, as common images do.
"""

import hashlib
import io
import json
import platform
import re
import subprocess
import tarfile

from tests.clusters.kubelet import programs

BUSYBOX = "pcm.test/busybox:1"
"""`sh` is BusyBox's, as in Alpine. There is no bash."""
DASH = "pcm.test/dash:1"
"""`sh` is dash. There is no bash."""
BASH = "pcm.test/bash:1"
"""`sh` is dash and there is bash too, as in Debian, Ubuntu and most CUDA images."""
BASH_AS_SH = "pcm.test/bash-as-sh:1"
"""`sh` is bash, as in Red Hat's images and openEuler."""
NO_SHELL = "pcm.test/no-shell:1"
"""There is no `sh`."""
ONLY_SH = "pcm.test/only-sh:1"
"""`sh` is dash, and there is no other program."""
PAUSE = "pcm.test/pause:1"

_SHELLS = {
    BUSYBOX: {"sh": "busybox"},
    DASH: {"sh": "dash"},
    BASH: {"sh": "dash", "bash": "bash"},
    BASH_AS_SH: {"sh": "bash", "bash": "bash"},
    NO_SHELL: {},
    ONLY_SH: {"sh": "dash"},
    PAUSE: {"sh": "busybox"},
}
_IDLE = ["sh", "-c", "trap exit TERM; sleep 86400 & wait"]
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


def write_archive(path):
    """Write every image to one file, in the format of `docker save`."""
    tools, manifest, files = _tools_layer(), [], {}
    for image, shells in _SHELLS.items():
        layers = [*([] if image == ONLY_SH else [tools]), _shells_layer(shells)]
        config = {
            "architecture": _ARCHITECTURES[platform.machine()],
            "os": "linux",
            "config": {"Env": ["PATH=/usr/bin:/bin"], "Cmd": _IDLE, "Labels": {"name": image}},
            "rootfs": {"type": "layers", "diff_ids": [f"sha256:{_hash(each)}" for each in layers]},
        }
        blobs = [json.dumps(config).encode(), *layers]
        files |= {_hash(blob): blob for blob in blobs}
        config_name, *layer_names = map(_hash, blobs)
        manifest.append({"Config": config_name, "RepoTags": [image], "Layers": layer_names})
    with tarfile.open(path, "w") as archive:
        for name, data in {**files, "manifest.json": json.dumps(manifest).encode()}.items():
            _add(archive, name, data, size=len(data))


def _tools_layer():
    busybox, layer = programs.find("busybox"), io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as archive:
        _add(archive, "tmp", type=tarfile.DIRTYPE, mode=0o1777)
        archive.add(busybox, "bin/busybox")
        for tool in subprocess.check_output([busybox, "--list"], text=True).split():
            if tool not in ("busybox", "sh", "ash"):
                _add(archive, f"bin/{tool}", type=tarfile.SYMTYPE, linkname="busybox")
        _add(archive, "usr/bin/env", type=tarfile.SYMTYPE, linkname="/bin/busybox")
    return layer.getvalue()


def _shells_layer(shells):
    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w", dereference=True) as archive:
        _add(archive, "bin", type=tarfile.DIRTYPE, mode=0o755)
        for name, shell in shells.items():
            program = programs.find(shell)
            archive.add(program, f"bin/{name}")
            linked = subprocess.run(["ldd", program], capture_output=True, text=True).stdout
            for library in re.findall(r"(/\S+) \(0x", linked):
                archive.add(library)
    return layer.getvalue()


def _add(archive, name, data=b"", **attributes):
    entry = tarfile.TarInfo(name)
    for attribute, value in attributes.items():
        setattr(entry, attribute, value)
    archive.addfile(entry, io.BytesIO(data))


def _hash(data):
    return hashlib.sha256(data).hexdigest()
