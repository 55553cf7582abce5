"""The client's methods for quotas, the ledger and monthly totals."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal

from pcm import arguments
from pcm.client.connection import Connection, collect, services
from pcm.client.operations import operation
from pcm.domain.billing.accounts import Account
from pcm.domain.billing.chargeback import Grouping, UsageTotal
from pcm.domain.billing.ledger import LedgerLine
from pcm.domain.billing.quota import Measure, Quota, QuotaFilter, Scope
from pcm.domain.cards import quota_accelerators
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.paging import DEFAULT_PAGE_SIZE, Page
from pcm.domain.parsing.field_errors import quoted

Names = str | Iterable[str] | None
Amount = Decimal | str | int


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
            _empty_quota(user, org, each, _narrowing(kind, platform, accelerator)),
            jobs=None if jobs is None else arguments.count("jobs", jobs),
            cards=None if cards is None else arguments.count("cards", cards),
            budget=None if budget is None else arguments.amount("budget", budget),
            stop_running=stop_running,
        )
        if given.empty:
            raise InvalidInput("give a limit: jobs, cards or a budget")
        expiry = None if expires is None else _expiry(expires)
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
        quota = _empty_quota(user, org, each, _narrowing(kind, platform, accelerator))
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
        narrowing = _narrowing(kind, platform, accelerator)
        if user is None and org is None:
            return services.quota_admin.show(self._context, None, narrowing)
        quota = _empty_quota(user, org, None, narrowing)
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
            self._context, _month(month), arguments.member("group_by", group_by, Grouping)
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
        return services.bookkeeping.lines(self._context, job, _month(month), *paging)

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
            _signed_amount(amount),
            arguments.label("reason", reason),
            self._actor(by),
            line_id=None if line is None else arguments.count("line", line),
            month=_month(month),
        )


def _empty_quota(
    user: str | None, org: str | None, each: str | None, narrowing: QuotaFilter
) -> Quota:
    """Return a quota with no figures, which only identifies whose it is and what it covers."""
    if (user, org, each).count(None) != 2:
        raise InvalidInput("name just one user or org, or use `each` to mean the default for all")
    if each is not None:
        return Quota(scope=arguments.member("each", each, Scope), subject=None, narrowing=narrowing)
    scope, name = (Scope.ORG, org) if user is None else (Scope.USER, user)
    return Quota(scope=scope, subject=arguments.label(scope, name), narrowing=narrowing)


def _narrowing(kind: Names, platform: Names, accelerator: Names) -> QuotaFilter:
    return QuotaFilter(
        kinds=tuple(sorted({arguments.job_kind(name) for name in arguments.labels("kind", kind)})),
        platforms=tuple(sorted(set(arguments.labels("platform", platform)))),
        accelerators=quota_accelerators(arguments.labels("accelerator", accelerator)),
    )


def _expiry(value: timedelta | datetime | str) -> timedelta | datetime:
    """Read `expires` as a time if it starts with a year, and otherwise as a duration."""
    text = value.isoformat() if isinstance(value, datetime) else value
    if not (isinstance(text, str) and re.match(r"\s*\d{4}-", text)):
        return arguments.duration("expires", text)
    with suppress(ValueError):
        if 2000 <= (moment := datetime.fromisoformat(text.strip())).year < 3000:
            return moment
    raise InvalidInput(f"expires: {quoted(text)} is not a time such as 7d or 2027-01-31T18:00")


def _month(value: str | None) -> str | None:
    """Return the month as YYYY-MM, or None if none is given."""
    if value is None:
        return None
    if not (found := re.fullmatch(r"([0-9]{4})-(0?[1-9]|1[0-2])", str(value).strip())):
        raise InvalidInput(f"month: {quoted(str(value))} is not a month such as 2026-12")
    return f"{found[1]}-{found[2]:0>2}"


def _signed_amount(value: Amount) -> Decimal:
    text = f"{value:f}" if isinstance(value, Decimal) else str(value).strip()
    if re.match(r"-[0-9.]", text):
        return 0 - arguments.amount("amount", text[1:])
    return arguments.amount("amount", text)
