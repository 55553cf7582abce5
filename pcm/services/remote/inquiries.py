"""Putting users' questions to a platform. `asking` is the other end."""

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

_WIDEST = 8
# An asker looks twice a second, so one that has not come by then has died.
_UNREAD_FOR = timedelta(seconds=10)


def answer_due(handle: PlatformHandle) -> Counter[str]:
    return _Answerer(handle).run(min(handle.width, _WIDEST))


@dataclass(frozen=True)
class _Errand:
    inquiry: Inquiry
    attempt: AttemptRecord | None
    lease: str


class _Answerer(ClaimLoop[_Errand, Answer]):
    def claim(self, tx: Transaction, lease: str, until: datetime, limit: int) -> list[_Errand]:
        claimed = inquiries.claim(tx, self.handle.name, lease=lease, until=until, limit=limit)
        names = [each.attempt for each in claimed if each.attempt]
        known = attempts.named(tx, names) if names else {}
        return [_Errand(each, known.get(each.attempt or ""), lease) for each in claimed]

    def renew(self, tx: Transaction, items: Sequence[_Errand], until: datetime) -> None:
        inquiries.renew(tx, {item.inquiry.id: item.lease for item in items}, until)

    def call(self, item: _Errand) -> Answer:
        adapter = self.handle.adapter
        match item.inquiry.topic:
            case "notebook_token":
                if item.attempt is None:
                    raise PlatformError("the notebook is no longer on record")
                return Answer(token=adapter.notebook_token(item.attempt.by_id()))
            case "balance":
                theirs, factor = adapter.balance(), self.handle.settings.price_factor
                return Answer(balance=None if theirs is None else money.rounded(theirs * factor))
            case "load":
                return Answer(load=tuple(adapter.load()))
            case listing:
                return Answer(assets=tuple(adapter.assets(listing)))

    def write_back(self, results: Sequence[tuple[_Errand, Answer | PlatformError]]) -> None:
        with self.context.db.write() as tx:
            for _, result in results:
                if isinstance(result, Answer) and result.balance is not None:
                    platforms.update(tx, self.handle.name, balance=result.balance)
            for errand, result in sorted(results, key=lambda each: each[0].inquiry.id):
                answer = result if isinstance(result, Answer) else Answer(problem=str(result))
                inquiries.answer(tx, errand.inquiry.id, errand.lease, answer, tx.now + _UNREAD_FOR)
        self.counts.update("answered" if isinstance(x, Answer) else "failed" for _, x in results)
