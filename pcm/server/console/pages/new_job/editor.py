"""Shows the editor, and answers its buttons: switch the view, plan, and submit."""

import hashlib
import json

from fastapi import Response

from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Job
from pcm.domain.names import noun_of
from pcm.domain.placement.preview import Preview
from pcm.domain.schedules.documents import Runnable
from pcm.server.console.documents import for_browser
from pcm.server.console.fields import Fields
from pcm.server.console.languages import translatable
from pcm.server.console.page import page
from pcm.server.console.pages.new_job import copying
from pcm.server.console.pages.new_job.choices import Choices
from pcm.server.console.pages.new_job.draft import Draft, FormDraft, YamlDraft, draft_in
from pcm.server.console.pasted_text import lookalike_warnings
from pcm.server.console.site import path_to
from pcm.server.console.visit import Visit
from pcm.services.jobs import previewing
from pcm.services.schedules import runs
from pcm.services.shared.context import Context

_SUBMITTED = {
    "job": translatable("The job has been submitted."),
    "sweep": translatable("The sweep has been submitted."),
    "pipeline": translatable("The pipeline has been submitted."),
}


@page("GET /jobs/new", Action.SUBMIT_JOBS)
def show(visit: Visit) -> Response:
    if failure := visit.browser.failure:
        return _editor(visit, draft_in(failure.fields))
    draft: Draft = FormDraft(Fields())
    source = None
    if job_id := visit.query.text("from"):
        source = visit.client.get(job_id)
        draft = copying.draft_from(source, visit.client.whoami())
    if visit.query.text("view") == YamlDraft.view:
        draft = draft.switched()
    return _editor(visit, draft, source=source)


@page("POST /jobs/new", Action.SUBMIT_JOBS)
def answer(visit: Visit) -> Response:
    draft = draft_in(visit.form)
    if view := visit.form.text("switch"):
        return _editor(visit, draft if view == draft.view else draft.switched())
    document = draft.document()
    # Only the button under a plan has this field. It names the document that was planned.
    planned, digest = visit.form.text("planned"), _digest(document)
    with draft.errors_at_fields():
        if planned == digest:
            return _submit(visit, document)
        preview = previewing.preview(visit.context, document)
    return _editor(visit, draft, preview=preview, digest=digest, was_edited=bool(planned))


def _submit(visit: Visit, document: Runnable) -> Response:
    def submit(context: Context) -> str:
        accepted = runs.submit(context, document)
        return json.dumps([accepted.id, accepted.repeated])

    accepted_id, is_repeat = json.loads(visit.once_with_context(submit))
    noun = noun_of(accepted_id)
    notice = visit.gettext(_SUBMITTED[noun])
    if is_repeat:
        notice = visit.gettext("You have submitted this key before, so nothing new runs.")
    return visit.done(notice, to=path_to("/{}s/{}", noun, accepted_id))


def _editor(
    visit: Visit,
    draft: Draft,
    *,
    source: Job | None = None,
    preview: Preview | None = None,
    digest: str = "",
    was_edited: bool = False,
) -> Response:
    parts = preview.parts.values() if preview else ()
    empty = (name for part in parts for name, value in part.document.env if not value)
    return visit.render(
        "new_job/editor.html",
        view=draft.view,
        typed=draft.typed,
        choices=Choices.of(visit, draft.typed) if isinstance(draft, FormDraft) else None,
        source=source,
        preview=preview,
        warnings=[*dict.fromkeys(map(for_browser, preview.warnings))] if preview else [],
        lookalikes=lookalike_warnings(draft.fields(), visit.gettext) if preview else [],
        empty_variables=list(dict.fromkeys(empty)),
        digest=digest,
        was_edited=was_edited,
    )


def _digest(document: Runnable) -> str:
    return hashlib.sha256(json.dumps(document.to_json(), sort_keys=True).encode()).hexdigest()
