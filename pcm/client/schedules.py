"""The client's methods for recurring jobs."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pcm import arguments
from pcm.client.connection import current_folder, services
from pcm.client.operations import operation
from pcm.client.pipelines import Pipelines
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.schedules.documents import Runnable, type_of
from pcm.domain.schedules.records import Overlap, Schedule, check_name


class Schedules(Pipelines):
    def add_schedule(
        self,
        name: str,
        document: JobSpec | PipelineSpec | Mapping[str, Any],
        *,
        cron: str,
        timezone: str | None = None,
        overlap: str = "skip",
        update: bool = False,
        by: str | None = None,
    ) -> Schedule:
        """Have a job, sweep or pipeline submitted whenever `cron` is due. Return the `Schedule`.

        The schedule belongs to the document's `user`. A `workdir` is uploaded now, and every run
        gets that snapshot. `timezone` defaults to the installation's. `overlap` is `skip`, `allow`
        or `replace`. With `update`, this takes the place of a schedule that has the same name.

        Raises what `submit` would raise for the document now. Also raises `Refused` if the name is
        taken, if the user is disabled, or if they have too many schedules.
        """
        from pcm.domain.schedules.timetable import parse_cron

        # These are checked first, so that a mistake in them costs no upload.
        name, cron = check_name(name), parse_cron(arguments.label("cron", cron))
        timezone, overlap = (
            arguments.timezone(timezone),
            arguments.member("overlap", overlap, Overlap),
        )
        spec = _parsed(document).with_defaults(folder=current_folder())
        if isinstance(spec, PipelineSpec):
            spec, steps = self._outgoing_pipeline(spec)
            outgoing = list(steps.values())
        else:
            outgoing = self._with_snapshots([spec])
            spec = outgoing[0].document
        schedule = self._add_schedule(
            name, spec.to_json(), cron, timezone, overlap, update, spec.folder, by=by
        )
        warnings = (each for job in outgoing for each in job.warnings(schedule.warnings))
        return replace(schedule, warnings=tuple(dict.fromkeys(warnings)))

    @operation("GET /v1/schedules", Action.KEEP_SCHEDULES)
    def schedules(self, user: str | None = None) -> list[Schedule]:
        """Return each `Schedule` of a user, sorted by name, with its next time and its last run.

        Without `user`, an operator gets everybody's, and anybody else their own.

        Raises only the errors that every method can raise.
        """
        user = arguments.optional_label("user", user)
        return services.schedules.list_schedules(self._context, user)

    @operation("POST /v1/schedules/{name}/pause", Action.KEEP_SCHEDULES)
    def pause_schedule(
        self, name: str, *, user: str | None = None, by: str | None = None
    ) -> Schedule:
        """Submit no more runs until the schedule is resumed, and return the `Schedule`.

        `user` defaults to the caller, and only an operator may name another.

        Raises `NotFound` if the user has no such schedule.
        """
        given = self._user(user), check_name(name), self._actor(by)
        return services.schedules.set_paused(self._context, *given, paused=True)

    @operation("POST /v1/schedules/{name}/resume", Action.KEEP_SCHEDULES)
    def resume_schedule(
        self, name: str, *, user: str | None = None, by: str | None = None
    ) -> Schedule:
        """End a pause, and return the `Schedule`. What was due during the pause does not run.

        Raises `NotFound` if the user has no such schedule.
        """
        given = self._user(user), check_name(name), self._actor(by)
        return services.schedules.set_paused(self._context, *given, paused=False)

    @operation("DELETE /v1/schedules/{name}", Action.KEEP_SCHEDULES, once=True)
    def remove_schedule(self, name: str, *, user: str | None = None, by: str | None = None) -> None:
        """Remove a schedule. Runs that it has submitted go on. Returns None.

        Raises `NotFound` if the user has no such schedule.
        """
        given = self._user(user), check_name(name), self._actor(by)
        services.schedules.remove(self._context, *given)

    @operation("POST /v1/schedules", Action.KEEP_SCHEDULES, creates=True, once=True)
    def _add_schedule(
        self,
        name: str,
        document: Mapping[str, Any],
        cron: str,
        timezone: str | None = None,
        overlap: str = "skip",
        update: bool = False,
        folder: str | None = None,
        *,
        by: str | None = None,
    ) -> Schedule:
        """Have a job, a sweep or a pipeline submitted whenever `cron` is due.

        `overlap` is `skip`, `allow` or `replace`. With `update`, this takes the place of a schedule
        that has the same name. `folder` is as for a job.
        """
        return services.schedules.add(
            self._context,
            check_name(name),
            _parsed(document).with_defaults(folder=arguments.folder(folder)),
            cron=arguments.label("cron", cron),
            timezone=arguments.timezone(timezone),
            overlap=arguments.member("overlap", overlap, Overlap),
            update=update,
            by=self._actor(by),
        )


def _parsed(document: Runnable | Mapping[str, Any]) -> Runnable:
    if isinstance(document, JobSpec | PipelineSpec):
        return document
    return type_of(document).from_mapping(document)
