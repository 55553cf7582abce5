"""Reading kubeconfig files. `tests/clusters/kubernetes/test_kubeconfig.py` connects with them."""

import json
import traceback
from contextlib import closing
from datetime import UTC, datetime

import pytest
import yaml

from pcm.platforms import BadCredentials, Kind, PlatformError, RemoteName, Site
from pcm.platforms.kubernetes.kubeconfig import Kubeconfig
from pcm.platforms.kubernetes.settings import KubernetesSettings

SECRET = "do-not-show-this"
SERVER = "https://127.0.0.1:1"


def document(cluster=(), user=None, **changes):
    user = {"token": SECRET} if user is None else user
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "preferences": {},
        "clusters": [{"name": "lab", "cluster": {"server": SERVER, **dict(cluster)}}],
        "users": [{"name": "me", "user": user}, {"name": "cloud", "user": {"exec": {}}}],
        "contexts": [
            {"name": "lab", "context": {"cluster": "lab", "user": "me", "namespace": "ml"}},
            {"name": "plain", "context": {"cluster": "lab", "user": "me"}},
        ],
        "current-context": "lab",
        **changes,
    }


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "config"
    path.write_text(yaml.safe_dump(document()))
    return path


@pytest.fixture
def connect(file):
    def connect(**settings):
        entry = {"type": "kubernetes", "kubeconfig": file, **settings}
        site = Site(name="k8s", prefix="pcm", home=file.parent)
        return closing(KubernetesSettings.model_validate(entry).connect(site))

    return connect


@pytest.mark.parametrize(
    ("settings", "scope"),
    [
        ({}, {"context": "lab", "namespace": "ml"}),
        ({"context": "plain"}, {"context": "plain", "namespace": "default"}),
        ({"namespace": "jobs"}, {"context": "lab", "namespace": "jobs"}),
    ],
)
def test_the_namespace_is_the_settings_or_else_the_contexts(connect, settings, scope):
    with connect(**settings) as adapter:
        assert adapter.scope() == scope


@pytest.mark.parametrize(
    "data",
    [
        json.dumps(document(), indent="\t").encode(),
        yaml.safe_dump(document()).replace("\n", "\r\n").encode("utf-16"),
        yaml.safe_dump(document({"certificate-authority": "", "proxy-url": None})).encode(),
    ],
    ids=["JSON", "redirected in PowerShell", "empty values"],
)
def test_other_spellings_of_a_file_mean_the_same(file, data):
    expected = Kubeconfig(file, None).access()
    file.write_bytes(data)
    assert Kubeconfig(file, None).access() == expected


def test_a_token_file_is_beside_the_kubeconfig_and_outranks_a_token(file):
    file.write_text(yaml.safe_dump(document(user={"token": "old", "tokenFile": "token"})))
    (file.parent / "token").write_text("new\n")
    assert Kubeconfig(file, None).access().token == "new"


def test_no_credential_is_sent_without_tls(file):
    file.write_text(yaml.safe_dump(document({"server": "http://127.0.0.1:1"})))
    assert Kubeconfig(file, None).access().token is None


def test_the_secret_looks_new_when_a_file_that_it_points_to_changes(file):
    file.write_text(yaml.safe_dump(document(user={"tokenFile": "token"})))
    settings = KubernetesSettings.model_validate({"type": "kubernetes", "kubeconfig": file})
    (secret,) = settings.secrets()
    seen = {secret.reveal()}
    for token in ("first", SECRET):
        (file.parent / "token").write_text(token)
        seen.add(secret.reveal())
    assert len(seen) == 3
    assert SECRET not in repr([settings, secret, settings.kubeconfig_file.access()])


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot read"),
        ("", "has no contexts"),
        (SECRET, "expected a mapping"),
        (f"users:\n- user:\n    token: '{SECRET}", "config:3: not valid YAML"),
        (document(contexts=None), "has no contexts"),
        (document(**{"current-context": ""}), "set `context` to one of lab, plain"),
        (document(**{"current-context": "labs"}), "no context 'labs'; did you mean lab?"),
        (document(clusters=[]), "has no cluster 'lab'"),
        (document(clusters=document()["clusters"] * 2), "several clusters named 'lab'"),
        (document(users=[]), "has no user 'me'"),
        (document({"server": None}), "cluster.server: is required"),
        (document({"server": f"https://me:{SECRET}@127.0.0.1"}), "must have no user"),
        (document({"insecure-skip-tls-verify": True}), "always verifies"),
        (document({"certificate-authority": "absent.crt"}), "absent.crt: No such file"),
        (document({"certificate-authority-data": "DATA+OMITTED"}), "--raw"),
        (document({"certificate-authority-data": "YWJj"}), "has no PEM certificate"),
        (document(user={}), "no user with a token"),
        (document(user={"token": "REDACTED"}), "--raw"),
        (document(user={"token": [SECRET]}), "user.token: expected a single value"),
        (document(user={"exec": {"args": [SECRET]}}), "user.exec: PCM runs no credential plug-ins"),
        (document(user={"auth-provider": {"config": SECRET}}), "user.auth-provider: PCM runs no"),
        (document(user={"username": "me", "password": SECRET}), "takes no passwords"),
        (document(user={"token": SECRET, "as": "alice"}), "does not impersonate"),
        (document(user={"client-key-data": f"{SECRET}!"}), "client-key-data: is not base64"),
        (document(user={"client-key": "key"}), "must be given together"),
        (
            document(user={"client-key-data": "YWJj", "client-certificate-data": "YWJj"}),
            "client-certificate is unusable",
        ),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_shown(file, connect, content, complaint):
    file.unlink()
    if content is not None:
        file.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
    with connect() as adapter:
        adapter.scope()
        with pytest.raises(BadCredentials) as caught:
            adapter.probe()
    assert complaint in str(caught.value)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_switching_the_current_context_never_makes_a_job_look_lost(file, connect):
    with connect() as adapter:
        scope = adapter.scope()
        file.write_text(yaml.safe_dump(document(**{"current-context": "plain"})))
        assert adapter.scope() == scope
    job = RemoteName(name="job", kind=Kind.TRAIN, sent_at=datetime.now(UTC), scope=scope)
    with connect() as restarted, pytest.raises(PlatformError, match="set `context: lab`"):
        restarted.find(job)
