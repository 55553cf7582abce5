import pytest
import yaml

from pcm import PcmError
from pcm.config import load_config
from pcm.platforms.kubernetes.connection import server_url
from pcm.platforms.kubernetes.settings import IN_CLUSTER_URL

REMOTE = {"url": "https://k8s.example.org", "token": "t", "namespace": "jobs"}
SIZE = {"cpu": 8, "memory": "32Gi"}


def load(folder, entry):
    file = folder / "pcm.yaml"
    file.write_text(yaml.safe_dump({"platforms": {"k8s": {"type": "kubernetes", **entry}}}))
    return load_config(file).platforms["k8s"]


def test_with_no_url_and_no_token_the_account_is_the_pods_own(tmp_path):
    settings = load(tmp_path, {"namespace": "jobs", "account_dir": "account", "url": None})
    assert settings.url == IN_CLUSTER_URL
    assert settings.token.file == tmp_path / "account/token"
    assert settings.ca_file == tmp_path / "account/ca.crt"


def test_a_producer_loads_the_settings_without_having_the_kubeconfig(tmp_path):
    settings = load(tmp_path, {"kubeconfig": "absent/config", "context": "lab"})
    assert (settings.kubeconfig, settings.token) == (tmp_path / "absent/config", None)


@pytest.mark.parametrize(
    ("configured", "host", "url"),
    [
        (IN_CLUSTER_URL, "127.0.0.1", "https://127.0.0.1:6443"),
        (IN_CLUSTER_URL, "::1", "https://[::1]:6443"),
        (IN_CLUSTER_URL, "", IN_CLUSTER_URL),
        ("https://k8s.example.org", "127.0.0.1", "https://k8s.example.org"),
    ],
)
def test_a_pods_variables_give_the_address_of_its_own_cluster_only(configured, host, url):
    variables = {"KUBERNETES_SERVICE_HOST": host, "KUBERNETES_SERVICE_PORT": "6443"}
    assert server_url(configured, variables) == url


@pytest.mark.parametrize(
    ("entry", "complaint"),
    [
        ({"url": REMOTE["url"], "namespace": "jobs"}, "token"),
        ({"token": "t", "namespace": "jobs"}, "url"),
        ({"namespace": "jobs", "account_dir": ["a"]}, "account_dir"),
        (REMOTE | {"namespace": "../kube-system"}, "not a namespace's name"),
        (REMOTE | {"node_selector": {"pool": "a,b=c"}}, "not a label's value"),
        (REMOTE | {"tolerations": ["two words"]}, "not the key of a label or taint"),
        (REMOTE | {"cards": {"gpu": "A100"}}, "not a resource such as"),
        ({"url": REMOTE["url"], "token": "t"}, "namespace: is required"),
        (REMOTE | {"context": "lab"}, "context: needs kubeconfig"),
        (REMOTE | {"kubeconfig": "config"}, "url: comes from the kubeconfig"),
        ({"kubeconfig": "config", "token_file": "t"}, "token_file: comes from the kubeconfig"),
        (REMOTE | {"keep_ended": "5m"}, "1h or more"),
        (REMOTE | {"specs": {"big": SIZE | {"cards": 8}}}, "needs a resource"),
        (REMOTE | {"specs": {"big": SIZE | {"card": "A100"}}}, "needs a number of cards"),
        (REMOTE | {"specs": {"big": SIZE | {"memory": 32}}}, "needs a unit"),
    ],
)
def test_a_mistake_is_refused_by_name(tmp_path, entry, complaint):
    with pytest.raises(PcmError) as caught:
        load(tmp_path, entry)
    assert complaint in str(caught.value).replace(str(tmp_path), "")
