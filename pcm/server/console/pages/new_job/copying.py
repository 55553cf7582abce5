"""Turns a job's document into the start of a new job."""

from pcm.domain.errors import Refused
from pcm.domain.identity.users import Identity
from pcm.domain.jobs.views import Job
from pcm.domain.parsing.yaml_writer import write_yaml
from pcm.domain.schedules.documents import LABEL
from pcm.server.console.pages.new_job.draft import FormDraft, YamlDraft

# The key would return the old job, the new job is the caller's, and a snapshot needs no folder.
_LEFT_OUT = ("key", "user", "workdir")


def draft_from(job: Job, caller: Identity) -> FormDraft:
    """Return the job's fields in the form. Its variables have only their names."""
    if job.document is None:
        raise Refused(f"the job {job.id} cannot be copied, because PCM does not know what it ran")
    fields = {name: value for name, value in job.document.items() if name not in _LEFT_OUT}
    fields |= {
        "org": fields.get("org") if fields.get("org") in caller.orgs else None,
        "params": dict(fields.get("params", ())),
        "env": dict.fromkeys(job.env_names, ""),
        # With this label, the new job would look like a run of the schedule.
        "labels": {name: value for name, value in job.labels.items() if name != LABEL},
    }
    given = {name: value for name, value in fields.items() if value not in (None, {}, [])}
    # Going through YAML turns numbers and flags into the text that the controls take.
    typed = YamlDraft.of(write_yaml(given)).switched().typed
    return FormDraft(typed.without(["original"]))
