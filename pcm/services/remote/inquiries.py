"""Puts inquiries to a platform and stores the answers. `jobs/inquiries.py` is the caller's side."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain import money
from pcm.domain.jobs.records import AttemptRecord
from pcm.domain.platforms.inquiries import Answer, Inquiry
from pcm.platforms import PlatformError
from pcm.services.worker.claim_loop import ClaimLoop
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, inquiries, platforms
from pcm.store.database import Transaction

_MAX_CONCURRENCY = 8
# A caller looks for its answer twice a second. One that has not read it by then has died.
_KEEP_UNREAD_FOR = timedelta(seconds=10)


def answer_due(handle: PlatformHandle) -> Counter[str]:
    return _InquiryLoop(handle).run(min(handle.concurrency, _MAX_CONCURRENCY))


@dataclass(frozen=True)
class _Claim:
    inquiry: Inquiry
    attempt: AttemptRecord | None
    """The notebook whose token is wanted, if the inquiry is about one."""
    lease: str


class _InquiryLoop(ClaimLoop[_Claim, Answer]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Claim]:
        claimed = inquiries.claim(tx, self.handle.name, lease=lease, until=until, limit=limit)
        names = [each.attempt for each in claimed if each.attempt]
        known = attempts.named(tx, names) if names else {}
        return [_Claim(each, known.get(each.attempt or ""), lease) for each in claimed]

    def renew(self, tx: Transaction, claims: Sequence[_Claim], until: datetime) -> None:
        inquiries.renew(tx, {claim.inquiry.id: claim.lease for claim in claims}, until)

    def call(self, claim: _Claim) -> Answer:
        adapter = self.handle.adapter
        match claim.inquiry.topic:
            case "notebook_token":
                if claim.attempt is None:
                    raise PlatformError("the notebook is no longer on record")
                return Answer(token=adapter.notebook_token(claim.attempt.by_id()))
            case "balance":
                balance_there, factor = adapter.balance(), self.handle.settings.price_factor
                return Answer(
                    balance=None if balance_there is None else money.rounded(balance_there * factor)
                )
            case "load":
                return Answer(load=tuple(adapter.load()))
            case listing:
                return Answer(assets=tuple(adapter.assets(listing)))

    def write_back(self, results: Sequence[tuple[_Claim, Answer | PlatformError]]) -> None:
        with self.context.db.write() as tx:
            for _, result in results:
                if isinstance(result, Answer) and result.balance is not None:
                    platforms.update(tx, self.handle.name, balance=result.balance)
            for claim, result in sorted(results, key=lambda each: each[0].inquiry.id):
                answer = result if isinstance(result, Answer) else Answer(problem=str(result))
                inquiries.answer(
                    tx, claim.inquiry.id, claim.lease, answer, tx.now + _KEEP_UNREAD_FOR
                )
        self.counts.update("answered" if isinstance(x, Answer) else "failed" for _, x in results)
