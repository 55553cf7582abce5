"""The client's methods for quotas, the ledger and monthly totals."""

from dataclasses import replace
from datetime import datetime, timedelta

from pcm import arguments
from pcm.client.billing_arguments import (
    Amount,
    Names,
    as_expiry,
    as_month,
    empty_quota,
    quota_filter,
    signed_amount,
)
from pcm.client.connection import Connection, collect, services
from pcm.client.operations import operation
from pcm.domain.billing.accounts import Account
from pcm.domain.billing.chargeback import Grouping, UsageTotal
from pcm.domain.billing.ledger import LedgerLine
from pcm.domain.billing.quota import Measure, Quota
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.paging import DEFAULT_PAGE_SIZE, Page


class Billing(Connection):
    @operation("PATCH /v1/quotas")
    def set_quota(
        self,
        *,
        user: str | None = None,
        org: str | None = None,
        each: str | None = None,
        kind: Names = None,
        platform: Names = None,
        accelerator: Names = None,
        jobs: int | None = None,
        cards: int | None = None,
        budget: Amount | None = None,
        stop_running: bool | None = None,
        expires: timedelta | datetime | str | None = None,
        by: str | None = None,
    ) -> Quota:
        """Set some figures of a quota, keep its others, and return the resulting `Quota`.

        Name exactly one of `user`, `org` and `each`. `each="user"` or `each="org"` sets the default
        for all users or all organisations. `kind`, `platform` and `accelerator` narrow the quota to
        some jobs. With `expires`, a duration or a time, this sets a temporary quota and leaves the
        permanent one as it is.

        Raises `InvalidInput` if no figure is given or `expires` has passed, and `NotFound` if the
        organisation, a platform or an accelerator is unknown.
        """
        if not isinstance(stop_running, bool | None):
            raise InvalidInput("stop_running: expected true or false")
        given = replace(
            empty_quota(user, org, each, quota_filter(kind, platform, accelerator)),
            jobs=None if jobs is None else arguments.count("jobs", jobs),
            cards=None if cards is None else arguments.count("cards", cards),
            budget=None if budget is None else arguments.amount("budget", budget),
            stop_running=stop_running,
        )
        if given.empty:
            raise InvalidInput("give a limit: jobs, cards or a budget")
        expiry = None if expires is None else as_expiry(expires)
        return services.quota_admin.set_quota(self._context, given, expiry, self._actor(by))

    @operation("DELETE /v1/quotas", once=True)
    def remove_quota(
        self,
        *,
        user: str | None = None,
        org: str | None = None,
        each: str | None = None,
        kind: Names = None,
        platform: Names = None,
        accelerator: Names = None,
        only: Names = None,
        temporary: bool = False,
        by: str | None = None,
    ) -> list[Quota]:
        """Remove a quota, or `only` its `jobs`, `cards` or `budget`.

        The quota is named as in `set_quota`. The temporary quota of the same subject and narrowing
        is removed too. With `temporary`, only that one is.

        Returns each changed `Quota` as it was before. Raises `NotFound` if there is nothing to
        remove.
        """
        quota = empty_quota(user, org, each, quota_filter(kind, platform, accelerator))
        measures = [
            arguments.member("only", name, Measure) for name in arguments.labels("only", only)
        ]
        return services.quota_admin.remove(
            self._context, quota, measures, self._actor(by), temporary=temporary
        )

    @operation("GET /v1/quotas", Action.READ_USAGE)
    def quotas(self) -> list[Quota]:
        """Return every `Quota` as it was set, except those that have expired.

        Raises only the errors that every method can raise.
        """
        return services.quota_admin.list_quotas(self._context)

    @operation("GET /v1/accounts", Action.READ_USAGE)
    def accounts(
        self,
        *,
        user: str | None = None,
        org: str | None = None,
        kind: Names = None,
        platform: Names = None,
        accelerator: Names = None,
    ) -> list[Account]:
        """Return what is in use and the limits on it, for a user, an organisation or everyone.

        Each subject gets one `Account` for the jobs that `kind`, `platform` and `accelerator`
        select, and another for each overlapping narrowing that it has a limit on. A user is
        followed by those of their organisations that have limits.

        Raises `NotFound` if the organisation, a platform or an accelerator is unknown, and
        `InvalidInput` if both `user` and `org` are given.
        """
        narrowing = quota_filter(kind, platform, accelerator)
        if user is None and org is None:
            return services.quota_admin.show(self._context, None, narrowing)
        quota = empty_quota(user, org, None, narrowing)
        return services.quota_admin.show(self._context, (quota.scope, quota.subject), narrowing)

    def account(
        self,
        *,
        user: str | None = None,
        org: str | None = None,
        kind: Names = None,
        platform: Names = None,
        accelerator: Names = None,
    ) -> Account:
        """Return the `Account` of one user or organisation, whether or not it has a quota.

        `kind`, `platform` and `accelerator` select the jobs that are counted.

        Raises `NotFound` if the organisation, a platform or an accelerator is unknown, and
        `InvalidInput` unless exactly one of `user` and `org` is given.
        """
        if user is None and org is None:
            raise InvalidInput("name a user or an org")
        return self.accounts(
            user=user, org=org, kind=kind, platform=platform, accelerator=accelerator
        )[0]

    @operation("GET /v1/usage", Action.READ_USAGE)
    def usage(self, month: str | None = None, *, group_by: str = "user") -> list[UsageTotal]:
        """Return a month's `UsageTotal` for each user, org, platform or job, as `group_by` says.

        `month` is like `2026-12`, and defaults to the current one. The totals are sorted by name,
        and those that the operator pays come last.

        Raises only the errors that every method can raise.
        """
        return services.bookkeeping.totals(
            self._context, as_month(month), arguments.member("group_by", group_by, Grouping)
        )

    def ledger(self, job_id: str | None = None, *, month: str | None = None) -> list[LedgerLine]:
        """Return each `LedgerLine` of a job, of a month, or of a job in a month, oldest first.

        With neither, it returns the current month's.

        Raises `NotFound` if there is no such job.
        """
        return collect(lambda size, cursor: self._ledger(job_id, month, size, cursor), None)

    @operation("GET /v1/ledger", Action.READ_USAGE)
    def _ledger(
        self,
        job_id: str | None = None,
        month: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
    ) -> Page[LedgerLine]:
        """Return the ledger's lines for a job, a month or both, oldest first.

        With neither, it returns the current month's.
        """
        job = None if job_id is None else arguments.job_id(job_id)
        paging = arguments.page_size(limit), arguments.numeric_cursor(cursor)
        return services.bookkeeping.lines(self._context, job, as_month(month), *paging)

    @operation("POST /v1/jobs/{id}/corrections", creates=True, once=True)
    def correct_charge(
        self,
        job_id: str,
        amount: Amount,
        *,
        reason: str,
        line: int | None = None,
        month: str | None = None,
        by: str | None = None,
    ) -> LedgerLine:
        """Add a line to the ledger that corrects a job's charge, and return that `LedgerLine`.

        A refund is a negative `amount`. `line` is the id of the charge, by default the job's
        latest. `month` is where the correction is booked, by default the current month.

        Raises `NotFound` if there is no such job, or if `line` is not one of its charges. Raises
        `Refused` if the job has no charge, if its cost would become negative or too large, if
        `amount` is 0 and all its time is priced, or if `month` is in the future or before its first
        charge.
        """
        return services.bookkeeping.correct(
            self._context,
            arguments.job_id(job_id),
            signed_amount(amount),
            arguments.label("reason", reason),
            self._actor(by),
            line_id=None if line is None else arguments.count("line", line),
            month=as_month(month),
        )
