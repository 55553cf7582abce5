"""Steps that the tests of the transfer duties share, for a rig on `MemorySite` platforms."""

from pcm.services.transfers import collections

DAY = 86_400
PLAIN_FIELDS = frozenset({"image", "command"})
MODEL = {"model.pt": b"weights", "plots/loss.txt": b"down"}


def stored_files(rig, job_id):
    files = collections.files_of(rig.context.storage, collections.current(rig.context, job_id))
    return {file.path: file.data.read(file.size) for file in files()}


def objects(rig):
    return sorted(each.key for each in rig.context.storage.under("jobs"))


def outputs_in(rig, job_id, state, **options):
    def reached():
        outputs = rig.client.get(job_id).outputs
        return outputs if outputs and outputs.state == state else None

    return rig.run_until(reached, **options)


def finished(rig, site, output=MODEL, **fields):
    """Run a job to its success, and return its id once its outputs are ready."""
    job_id, _ = rig.running(**fields)
    site.end(job_id, output=output, has_outputs=True)
    outputs_in(rig, job_id, "ready")
    return job_id


def ended_uncollected(rig, site, output=MODEL):
    job_id, _ = rig.running()
    site.end(job_id, output=output)
    rig.reach(job_id, "succeeded")
    return job_id


def retry_on(rig, job_id, platform):
    """Let a job that has just failed run again on this platform alone."""
    runs = sum(attempt.has_run for attempt in rig.attempts(job_id))
    for name in rig.config.platforms:
        rig.client.uncordon(name) if name == platform else rig.client.cordon(name)
    rig.run_until(lambda: sum(x.has_run for x in rig.attempts(job_id)) > runs, pace=30)
