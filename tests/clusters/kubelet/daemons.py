"""Configures and starts the cluster's programs. It runs in the node's namespaces and folder."""

import json
import subprocess
from pathlib import Path

from tests.clusters.kubelet import images, programs
from tests.clusters.kubelet.isolation import NODE_ADDRESS
from tests.support.waiting import eventually

API_ADDRESS = ("127.0.0.1", 6443)
MAX_LOG_BYTES = 2**20
"""The kubelet rotates a container's log within 3 s of its passing this size."""

_API_URL = "https://{}:{}".format(*API_ADDRESS)
_CONTAINERD = """
version = 2
root = "{folder}/containerd"
disabled_plugins = [
    "io.containerd.internal.v1.opt",
    "io.containerd.snapshotter.v1.aufs",
    "io.containerd.snapshotter.v1.btrfs",
    "io.containerd.snapshotter.v1.devmapper",
    "io.containerd.snapshotter.v1.zfs",
]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
restrict_oom_score_adj = true
disable_apparmor = true
disable_hugetlb_controller = true
containerd.snapshotter = "overlayfs"
cni.bin_dir = "{plugins}"
cni.conf_dir = "{folder}/cni"
"""
_COREFILE = """
cluster.local {{
    bind {address}
    kubernetes cluster.local {{
        kubeconfig kubeconfig test
        ttl 1
    }}
}}
"""


def start_api_server():
    _start("etcd", "--data-dir=etcd", "--unsafe-no-fsync")
    _start(
        "kube-apiserver",
        "--etcd-servers=http://127.0.0.1:2379",
        f"--bind-address={API_ADDRESS[0]}",
        f"--advertise-address={API_ADDRESS[0]}",
        "--endpoint-reconciler-type=none",
        "--kubelet-preferred-address-types=InternalIP",
        "--tls-cert-file=tls.crt",
        "--tls-private-key-file=tls.key",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        f"--service-account-issuer={_API_URL}",
        "--service-cluster-ip-range=10.96.0.0/24",
    )


def start_containerd():
    """Return once it has the images."""
    addresses = {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}
    network = {
        "cniVersion": "0.4.0",
        "name": "pods",
        "plugins": [{"type": "ptp", "ipam": addresses}],
    }
    Path("cni").mkdir()
    Path("cni/pods.conflist").write_text(json.dumps(network))
    Path("containerd.toml").write_text(
        _CONTAINERD.format(folder=Path.cwd(), pause=images.PAUSE, plugins=programs.CNI_PLUGINS)
    )
    _start("containerd", "--config=containerd.toml")
    images.write_archive("images.tar")
    eventually(Path("/run/containerd/containerd.sock").exists)
    command = ["ctr", "--namespace=k8s.io", "images", "import", "images.tar"]
    subprocess.run(command, stdin=subprocess.DEVNULL, check=True)


def start_api_clients():
    """Start the programs that need the API server to be ready."""
    cluster = {"server": _API_URL, "certificate-authority": "tls.crt"}
    token = Path("tokens.csv").read_text().partition(",")[0]
    kubeconfig = {
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    Path("kubeconfig").write_text(json.dumps(kubeconfig))
    shared = ["--kubeconfig=kubeconfig", "--leader-elect=false", "--secure-port=0"]
    shared += ["--kube-api-qps=1000", "--kube-api-burst=1000"]
    _start("kube-scheduler", *shared)
    _start(
        "kube-controller-manager",
        *shared,
        "--flex-volume-plugin-dir=flex",
        # A claim that the controller sees before its volume is bound only at the next such pass.
        "--pvclaimbinder-sync-period=1s",
    )
    Path("Corefile").write_text(_COREFILE.format(address=NODE_ADDRESS))
    _start("coredns")
    _start_kubelet()


def _start_kubelet():
    settings = {
        "kind": "KubeletConfiguration",
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "containerRuntimeEndpoint": "unix:///run/containerd/containerd.sock",
        "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
        "authorization": {"mode": "AlwaysAllow"},
        # These three keep the kubelet from the kernel's settings, the firewall and OOM scores.
        "protectKernelDefaults": True,
        "makeIPTablesUtilChains": False,
        "oomScoreAdj": int(Path("/proc/self/oom_score_adj").read_text()),
        "failSwapOn": False,
        "resolvConf": "",
        "clusterDNS": [NODE_ADDRESS],
        "clusterDomain": "cluster.local",
        "volumePluginDir": str(Path.cwd() / "flex"),
        "containerLogMaxSize": str(MAX_LOG_BYTES),
        "containerLogMonitorInterval": "3s",
        # However full the host's disk is, the images stay and no pod is evicted for it.
        "imageGCHighThresholdPercent": 100,
        "evictionHard": {"memory.available": "100Mi"},
    }
    Path("kubelet.json").write_text(json.dumps(settings))
    _start(
        "kubelet",
        "--kubeconfig=kubeconfig",
        "--config=kubelet.json",
        f"--root-dir={Path.cwd()}/kubelet",
        "--cert-dir=pki",
        f"--node-ip={NODE_ADDRESS}",
    )


def _start(program, *arguments):
    """Nothing stops a program: all die with the node's first process."""
    with Path(f"{program}.log").open("wb") as log:
        subprocess.Popen([program, *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
