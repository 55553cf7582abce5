"""Reads which spec a job ran on. Its record gives the spec's id, but not the spec's size."""

from pcm.domain.catalogue.footprints import Footprint
from pcm.platforms.lenient import Maybe, Record, read


class _Role(Record):
    resource_spec_id: Maybe[str] = None


class _Job(_Role):
    resource_pool: Maybe[str] = None
    config: Maybe[list[_Role]] = None


def read_footprint(entry: object) -> Footprint | None:
    """Return the spec that a job's record names, or None.

    A train job has a spec for each role, and the first is used. A notebook has one spec, and a
    deployment names none.
    """
    job = read(_Job, entry)
    if job is None:
        return None
    role = job.config[0] if job.config else job
    if not role.resource_spec_id:
        return None
    return Footprint(source_id=role.resource_spec_id, queue=job.resource_pool or None)
