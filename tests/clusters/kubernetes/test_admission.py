"""A job whose pod the cluster will never run is rejected or fails, with the setting that helps."""

from dataclasses import replace
from datetime import timedelta

import pytest

from pcm.platforms import AttemptState, Rejected, Work
from pcm.platforms.kubernetes import explanations, refusals
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

WORK = Work(image="torch:2", command="true")
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


def add(stage, namespace, kind, spec):
    metadata = {"name": "site", "namespace": namespace}
    stage.plane.create({"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec})


def with_quota(stage, hard):
    namespace = stage.new_namespace()
    add(stage, namespace, "ResourceQuota", {"hard": hard})
    route = f"/api/v1/namespaces/{namespace}/resourcequotas/site"
    eventually(lambda: len(stage.plane.call("GET", route)["status"].get("used", ())) == len(hard))
    return namespace


def why_it_failed(rig, job):
    seen = eventually(lambda: (seen := rig.poll([job])[job.id]).over and seen)
    assert (seen.state, seen.started_at) == (AttemptState.FAILED, None)
    assert rig.stage.kubelet.pods(job.name) == []
    return seen.message


def failure_of(rig, **fields):
    return why_it_failed(rig, rig.create(rig.launch(replace(WORK, **fields))))


def refusal_of(rig, **fields):
    """Return why the create is rejected. No attempt fails, so another platform may be tried."""
    launch = rig.launch(replace(WORK, **fields))
    with pytest.raises(Rejected) as caught:
        rig.create(launch)
    assert not rig.adapter.find(rig.name_of(launch))
    return str(caught.value)


def namespace_without(stage, verbs, labels=None):
    """Return a namespace in which the account lacks one verb for each of these resources."""

    def take_rights(manifest):
        if manifest["kind"] == "Role":
            for rule in manifest["rules"]:
                rule["verbs"] = [x for x in rule["verbs"] if x != verbs.get(rule["resources"][0])]
            manifest["rules"] = [rule for rule in manifest["rules"] if rule["verbs"]]

    return stage.new_namespace(labels, leave_out=take_rights)


def test_a_restricted_namespace_needs_security(connect, stage):
    namespace = stage.new_namespace(RESTRICTED)
    assert "set `security: restricted`" in refusal_of(connect(namespace=namespace))
    rig = connect(namespace=namespace, security="restricted")
    rig.running()
    with_check = rig.create(rig.launch(replace(WORK, datasets=("sets/a",))))
    eventually(lambda: stage.kubelet.pods(with_check.name))
    patch = {"spec": {"hostNetwork": True}}
    rig = connect(namespace=namespace, security="restricted", pod_patch=patch)
    assert "`pod_patch` or a webhook adds something" in refusal_of(rig)


def test_an_account_that_may_not_try_a_pod_learns_of_the_refusal_from_its_job(connect, stage):
    namespace = namespace_without(stage, {"pods": "create"}, RESTRICTED)
    assert "set `security: restricted`" in failure_of(connect(namespace=namespace))
    connect(namespace=namespace, security="restricted").running()


def test_a_quota_on_limits_needs_limits(connect, stage):
    namespace = with_quota(stage, {"limits.cpu": "8", "limits.memory": "64Gi"})
    assert "set `limits: true`" in refusal_of(connect(namespace=namespace))
    rig = connect(namespace=namespace, limits=True)
    rig.running()
    with_check = rig.create(rig.launch(replace(WORK, datasets=("sets/a",))))
    eventually(lambda: stage.kubelet.pods(with_check.name))


def test_a_job_larger_than_the_whole_quota_does_not_wait(connect, stage):
    rig = connect(namespace=with_quota(stage, {"requests.cpu": "2", "requests.memory": "4Gi"}))
    too_large = "more than the namespace's whole quota"
    assert too_large in refusal_of(rig, cpu=2.5)
    assert too_large in refusal_of(rig, memory_bytes=5 * 2**30)
    # One of these pods fits, so only the second shows the problem.
    assert too_large in failure_of(rig, cpu=1.5, nodes=2)


def test_a_quota_that_allows_no_job_rejects_the_create(connect, stage):
    with pytest.raises(Rejected, match="exceeded quota"):
        connect(namespace=with_quota(stage, {"count/jobs.batch": "0"})).create()


@pytest.mark.parametrize(
    ("limit", "remedy"),
    [
        ({"max": {"cpu": "4"}}, "outside the namespace's LimitRange"),
        ({"default": {"cpu": "4"}}, "set `limits: true`"),
    ],
)
def test_a_job_outside_a_limit_range_is_rejected(connect, stage, limit, remedy):
    namespace = stage.new_namespace()
    add(stage, namespace, "LimitRange", {"limits": [{"type": "Container", **limit}]})
    rig = connect(namespace=namespace, limits="max" in limit)
    assert remedy in refusal_of(rig, cpu=8)


def with_policy(stage, expression, message):
    """Return a namespace whose policy refuses each pod for which the expression is false."""
    namespace = stage.new_namespace()
    pods = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"]}
    policy = {
        "matchConstraints": {
            "resourceRules": [pods | {"resources": ["pods"]}],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": namespace}},
        },
        "validations": [{"expression": expression, "message": message}],
    }
    binding = {"policyName": namespace, "validationActions": ["Deny"]}
    root, metadata = "/apis/admissionregistration.k8s.io/v1", {"name": namespace}
    for route, spec in (("policies", policy), ("policybindings", binding)):
        body = {"metadata": metadata, "spec": spec}
        stage.plane.call("POST", f"{root}/validatingadmission{route}", body)
    trial = {"metadata": metadata, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    route = f"/api/v1/namespaces/{namespace}/pods"
    eventually(lambda: not stage.plane.request("POST", route, trial, dryRun="All").ok)
    return namespace


def test_a_policy_that_allows_only_a_controllers_pods_lets_jobs_run(connect, stage):
    namespace = with_policy(stage, "has(object.metadata.ownerReferences)", "no bare pods")
    connect(namespace=namespace).running()


def test_a_policy_that_demands_a_label_is_met_by_pod_patch(connect, stage):
    namespace = with_policy(stage, "'team' in object.metadata.labels", "no team")
    message = failure_of(connect(namespace=namespace))
    assert "`pod_patch`" in message
    assert message.endswith("no team")
    connect(namespace=namespace, pod_patch={"metadata": {"labels": {"team": 7}}}).running()


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ({"runtime_class": "nvidai"}, "correct `runtime_class`"),
        ({"pod_patch": {"spec": {"priorityClassName": "hihg"}}}, "correct `priorityClassName`"),
    ],
)
def test_a_class_that_does_not_exist_rejects_the_job(connect, settings, remedy):
    assert remedy in refusal_of(connect(**settings))


def test_a_missing_claim_is_awaited_for_a_while_and_then_fails_the_job(rig, monkeypatch):
    job = rig.create(rig.launch(replace(WORK, datasets=("stes",))))
    assert "the job fails if this lasts 5m" in eventually(lambda: rig.adapter.status(job).message)
    monkeypatch.setattr(refusals, "PATIENCE", timedelta(0))
    assert 'persistentvolumeclaim "stes" not found' in why_it_failed(rig, job)


def test_an_image_that_the_registry_lacks_fails_the_job_and_an_outage_does_not(
    rig, stage, monkeypatch
):
    monkeypatch.setattr(refusals, "PATIENCE", timedelta(0))
    job = rig.create()
    stage.kubelet.hold_up(job.name, "ErrImagePull", "failed to resolve reference: i/o timeout")
    assert [each.state for each in rig.adapter.statuses([job])] == [AttemptState.PENDING]
    stage.kubelet.hold_up(job.name, "ErrImagePull", "failed to resolve reference: not found")
    assert why_it_failed(rig, job).startswith("check `image` and `image_pull_secrets`")


def test_a_volume_that_does_not_mount_is_the_reason_to_wait(rig, stage, monkeypatch):
    monkeypatch.setattr(explanations, "SLOW_START", timedelta(0))
    job = rig.create()
    stage.kubelet.hold_up(job.name, "ContainerCreating", "")
    pod = stage.kubelet.placed(job.name)["metadata"]
    about = {"kind": "Pod", **{key: pod[key] for key in ("name", "namespace", "uid")}}
    event = {"involvedObject": about, "type": "Warning", "reason": "FailedMount"}
    event |= {"metadata": {"name": job.name}, "message": "mount.nfs: Connection timed out"}
    stage.plane.call("POST", f"/api/v1/namespaces/{pod['namespace']}/events", event)
    seen = rig.adapter.status(job)
    assert (seen.state, seen.message) == (AttemptState.PENDING, "mount.nfs: Connection timed out")


def test_an_account_that_may_not_list_events_says_so(connect, stage):
    namespace = namespace_without(stage, {"events": "list", "pods": "create"})
    rig = connect(namespace=namespace, runtime_class="absent")
    assert "may not list the events" in rig.adapter.status(rig.create()).message
