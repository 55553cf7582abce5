"""Finds the programs that `.ci/install` and `.ci/install-kubelet` put under `.tools`."""

import os
import shutil
from pathlib import Path

REPOSITORY = Path(__file__).parents[3]
_DEBIAN = REPOSITORY / ".tools/kubelet/debian"
CNI_PLUGINS = _DEBIAN / "usr/lib/cni"
PATH = os.pathsep.join(
    [
        *(str(_DEBIAN / folder) for folder in ("bin", "usr/bin", "usr/sbin")),
        *(
            str(REPOSITORY / ".tools" / folder)
            for folder in ("kubelet/conda/bin", "kubernetes/bin")
        ),
        *("/usr/sbin", "/usr/bin", "/sbin", "/bin"),
    ]
)
_NEEDED = (
    *("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "coredns"),
    *("containerd", "ctr", "runc", "busybox", "ip", "openssl"),
    *("findmnt", "setpriv", "unshare"),
)


def find(name):
    return shutil.which(name, path=PATH)


def missing():
    return [name for name in _NEEDED if not find(name)]
