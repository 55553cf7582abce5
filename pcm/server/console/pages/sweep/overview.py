"""The page of one sweep."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from fastapi import Response

from pcm import arguments
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.sweep_points import Comparison, Parameter, PointResult, is_higher_better
from pcm.domain.parsing.field_errors import quoted
from pcm.domain.reasons import Code
from pcm.domain.states import JobState
from pcm.server.console.fields import Fields
from pcm.server.console.page import page
from pcm.server.console.pages.job.actions import stop_group
from pcm.server.console.pages.sweep.plot import plot_of
from pcm.server.console.paging import Paging
from pcm.server.console.visit import Visit
from pcm.services.jobs import browsing, sweep_results

_ON_A_PLATFORM = (JobState.SUBMITTING, JobState.PENDING, JobState.RUNNING, JobState.STOPPING)
_METRIC_COLUMNS = 6
_MOST_METRICS_OFFERED = 200


@dataclass(frozen=True, kw_only=True)
class View:
    """How the query asks for the points to be shown, with a default for whatever it leaves out."""

    highest: bool
    sort: str
    """`metric`, `point`, `state`, or `param.` and a parameter's name."""
    descending: bool
    against: Parameter | None
    x_scale: str | None
    y_scale: str | None
    problems: list[str]
    """What was wrong with the query."""

    @classmethod
    def read(cls, query: Fields, found: Comparison) -> Self:
        problems = []

        def choice(name: str, allowed: Collection[str]) -> str | None:
            if (given := query.exact(name)) and given not in allowed:
                problems.append(f"{name}: {quoted(given)} is not one of the choices")
            return given if given in allowed else None

        parameters = {each.name: each for each in found.parameters}
        best, order = choice("best", ("highest", "lowest")), choice("order", ("asc", "desc"))
        highest = best == "highest" if best else is_higher_better(found.metric or "")
        sort = choice("sort", ["metric", "point", "state", *(f"param.{x}" for x in parameters)])
        if sort in (None, "metric"):
            sort = "metric" if found.metric else "point"
        return cls(
            highest=highest,
            sort=sort or "point",
            descending=order == "desc" if order else sort == "metric" and highest,
            against=parameters.get(choice("x", parameters) or next(iter(parameters), "")),
            x_scale=choice("x_scale", ("linear", "log", "category")),
            y_scale=choice("y_scale", ("linear", "log")),
            problems=problems,
        )

    def in_order(self, found: Comparison) -> list[PointResult]:
        """Return all of the points. Those without the metric come last in both directions."""
        points, reverse = found.points, self.descending
        if self.sort == "metric":
            return found.ranked(highest=reverse) + [x for x in points if x.value is None]
        if self.sort == "state":
            return sorted(points, key=lambda each: each.state, reverse=reverse)
        if self.sort == "point":
            return sorted(points, reverse=reverse)
        (parameter,) = (x for x in found.parameters if self.sort == f"param.{x.name}")
        keys = parameter.numbers or parameter.values
        return sorted(points, key=lambda x: keys[parameter.index_at(x.point)], reverse=reverse)


@page("GET /sweeps/{id}", Action.READ_JOBS)
def show(visit: Visit, id: str) -> Response:
    found = sweep_results.compare(visit.context, arguments.job_id(id), visit.query.exact("metric"))
    view = View.read(visit.query, found)
    paging = Paging(visit.browser, len(found.points))
    shown = view.in_order(found)[paging.part]
    jobs = visit.client.get_many([each.job_id for each in shown])
    ranked, against = found.ranked(highest=view.highest), view.against
    names = list(dict.fromkeys([*found.metric_names, *(x for job in jobs for x in job.metrics)]))
    return visit.render(
        "sweep/index.html",
        found=found,
        sweep=found.sweep,
        troubled=_troubled_platforms(visit, found.sweep.id),
        view=view,
        paging=paging,
        rows=zip(shown, jobs, strict=True),
        # All of a sweep's jobs have the same user and organisation.
        any_job=jobs[0],
        best=ranked[0] if ranked else None,
        compared=len(ranked),
        plot=plot_of(ranked, against, view.x_scale, view.y_scale) if ranked and against else None,
        metric_choices=[(x, x) for x in _first_with(found.metric, names, _MOST_METRICS_OFFERED)],
        parameter_choices=[(each.name, each.name) for each in found.parameters],
        metric_columns=_first_with(found.metric, names, _METRIC_COLUMNS),
    )


@page("POST /sweeps/{id}/stop", Action.STOP_JOBS)
def stop(visit: Visit, id: str) -> Response:
    sweep = visit.client.get_sweep(id)
    return stop_group(visit, sweep, visit.gettext("Stop this sweep?"))


@page("POST /sweeps/{id}/retry", Action.RERUN_JOBS)
def retry(visit: Visit, id: str) -> Response:
    visit.once(lambda client: client.retry_sweep(id).id)
    return visit.done(visit.gettext("Each point that had failed has a new job."))


@page("POST /sweeps/{id}/resume", Action.RERUN_JOBS)
def resume(visit: Visit, id: str) -> Response:
    visit.once(lambda client: client.resume_sweep(id).id)
    return visit.done(visit.gettext("The sweep has been resumed."))


@page("POST /sweeps/{id}/collect", Action.READ_OUTPUTS)
def collect(visit: Visit, id: str) -> Response:
    count = sweep_results.collect_metrics(visit.context, arguments.job_id(id))
    return visit.done(
        visit.ngettext(
            "The outputs of %(num)s job have been asked for.",
            "The outputs of %(num)s jobs have been asked for.",
            count,
        )
    )


def _troubled_platforms(visit: Visit, sweep_id: str) -> dict[str, Code]:
    """Return the platforms that have some of the sweep's jobs, and that PCM is not calling."""
    return {
        name: code
        for name, code in browsing.platform_obstacles(visit.context).items()
        if code and visit.client.list(state=_ON_A_PLATFORM, platform=name, sweep=sweep_id, limit=1)
    }


def _first_with(chosen: str | None, names: list[str], most: int) -> list[str]:
    """Return the first names, of which the last makes way for the chosen one if need be."""
    if chosen is None:
        return []
    return names[:most] if chosen in names[:most] else [*names[: most - 1], chosen]
