"""Gives a rig something of each kind, so that generated requests get past `not_found`."""

from tests.support.rig import JOB

CALLER = "fuzzer"


def populate(rig, east):
    """Store something of each kind. Return the names and ids, by the start of their routes."""
    client = rig.client
    client.add_org("vision", members=[CALLER, "alice"])
    client.add_user("other")
    client.add_scene("training", kind="train", specs=[client.specs()[0].id], orgs=["vision"])
    client.set_quota(user=CALLER, jobs=100)
    client.add_data("dataset", "coco", on={"east": "ds1"})
    ended, remote_id = rig.running(user=CALLER)
    east.finish(remote_id)
    rig.run_for(60, pace=30)
    running, _ = rig.running(user=CALLER)
    sweep = client.submit_sweep(JOB | {"user": CALLER, "sweep": {"grid": {"lr": [1, 2]}}})
    return {
        "jobs": [ended, running, rig.submit(user=CALLER), rig.submit()],
        "sweeps": [sweep.id],
        "pipelines": [client.submit_pipeline(JOB | {"user": CALLER, "steps": {"train": {}}}).id],
        "specs": [spec.id for spec in client.specs()[:2]],
        "orgs": ["vision"],
        "scenes": ["training"],
        "users": ["other"],
        "tokens": [client.create_token("other").id],
        "platforms": ["east"],
        "surveys": ["east"],
    }
