"""A request from somebody who has signed in. A page does all that it does through one."""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from http import HTTPStatus

from fastapi import Response

from pcm.client import Client
from pcm.domain.errors import InvalidInput
from pcm.domain.identity import policy
from pcm.domain.identity.policy import Action, Ownership
from pcm.domain.jobs.views import Job
from pcm.server.console.browser import Browser
from pcm.server.operation_routes import CallersClient
from pcm.services.shared import idempotency
from pcm.services.shared.context import Context
from pcm.services.shared.idempotency import Reply

_MOST_LISTED = 20


class Visit:
    def __init__(self, browser: Browser, context: Context) -> None:
        self.browser, self.context, self.principal = browser, context, context.principal
        self.client: Client = CallersClient(context)
        """Has only the caller's rights. Never give it a document as text: that is a file's path."""
        self.query, self.form = browser.query, browser.form
        self.gettext, self.ngettext = browser.gettext, browser.ngettext

    def may(self, action: Action, job: Job | None = None) -> bool:
        """Return whether the caller may do this with the job or, without one, at all."""
        if job is None:
            return policy.grants(self.principal, action)
        owned = Ownership(job.user, job.org, job.kind, job.sweep_id, job.pipeline_id)
        return policy.allows_with_job(self.principal, action, owned)

    def render(self, template: str, /, status: int = HTTPStatus.OK, **values: object) -> Response:
        return self.browser.render(template, status, visit=self, **values)

    def done(self, notice: str, to: str | None = None) -> Response:
        """Say what a form has done, on the page that it came from or on another."""
        return self.browser.redirect(to or self.browser.back, notice)

    @property
    def confirmed(self) -> bool:
        return self.form.flag("confirmed")

    def ask(
        self,
        question: str,
        consequence: str,
        button: str,
        affected: Sequence[str] = (),
        fields: Mapping[str, Iterable[str]] | None = None,
    ) -> Response:
        """Say what the posted form would do, and offer to post it again as `confirmed`.

        `fields` replace some of the form's, such as a filter by the ids that it matched.
        """
        replaced = [(name, x) for name, values in (fields or {}).items() for x in values]
        return self.render(
            "confirm.html",
            question=question,
            consequence=consequence,
            button=button,
            affected=affected[:_MOST_LISTED],
            unlisted=max(len(affected) - _MOST_LISTED, 0),
            hidden=[*self.form.without(fields or ()).without_secrets().pairs, *replaced],
        )

    def once(self, act: Callable[[Client], str]) -> str:
        """Return the result of `act`, which runs only once however often the same form is posted.

        It runs in one transaction, so it must call just one of the operations that set `once`.
        """
        return self.once_with_context(lambda context: act(CallersClient(context)))

    def once_with_context(self, act: Callable[[Context], str]) -> str:
        """Do as `once` does, for a page that calls a service itself."""
        if not self.form.text("nonce"):
            raise InvalidInput("the form is incomplete; load its page again")
        # An edited form is a new request, even if the browser kept its nonce.
        request = repr((self.browser.target, self.form.pairs)).encode()

        def reply(context: Context) -> Reply:
            return Reply(HTTPStatus.OK, act(context).encode())

        key = hashlib.sha256(request).hexdigest()
        return idempotency.once(self.context, key, request, reply).body.decode()
