"""What a platform's worker does with a job's secrets: decrypt them, and hide them afterwards.

None of this runs a statement for a job that has no secrets.
"""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress

from pcm.domain.fast_records import copy_with
from pcm.domain.jobs.document import JobSpec, owner
from pcm.domain.jobs.records import JobRecord
from pcm.domain.platforms.remote import Sighting
from pcm.domain.secrets.masking import HIDDEN, HeldBack, Mask
from pcm.platforms import Launch, Rejected
from pcm.services.shared import secret_keys
from pcm.services.shared.context import Context
from pcm.services.shared.secret_keys import KeyProblem, Keyring
from pcm.store import jobs, secrets
from pcm.store.database import Transaction
from pcm.store.secrets import SealedSecret

log = logging.getLogger(__name__)

_COUNT_BYTES = 4


def publish_key(context: Context) -> None:
    """Publish this worker's key, if it has one. A bad key must not stop jobs without secrets."""
    if context.config.secret_key is None:
        # The default key is made with the first secret, so that until then workers start sooner.
        with context.db.read() as tx:
            if not (secret_keys.is_embedded(context) and secrets.public_key(tx)):
                return
    try:
        keyring = Keyring(context, make_default=True)
    except KeyProblem as problem:
        # Until some worker has had a key, the installation may simply have no use for one.
        with context.db.read() as tx:
            level = logging.ERROR if secrets.public_key(tx) else logging.WARNING
        log.log(level, "jobs with secrets cannot be sent: %s", problem.for_operators)
        return
    with context.db.write() as tx:
        keyring.publish(tx)


def claim(tx: Transaction, documents: Mapping[str, JobSpec]) -> dict[str, list[SealedSecret]]:
    """Return the secrets of the jobs that are about to be sent, and record the values they get."""
    wanted = {job_id: (owner(x), x.secrets) for job_id, x in documents.items() if x.secrets}
    found = {each: secrets.named(tx, *each) for each in set(wanted.values())}
    by_job = {job_id: found[each] for job_id, each in wanted.items()}
    secrets.record_sent(tx, by_job)
    return by_job


def revealed(context: Context, launch: Launch, claimed: Sequence[SealedSecret]) -> Launch:
    """Return the launch with the value of each secret that it names, or raise `Rejected`."""
    if not launch.work.secrets:
        return launch
    by_name, values = {each.name: each for each in claimed}, {}
    for name in launch.work.secrets:
        if name not in by_name:
            raise Rejected(f"the secret {name} was removed after the job was submitted")
        try:
            values[name] = Keyring(context).reveal(by_name[name])
        except KeyProblem as problem:
            raise Rejected(f"the secret {name} cannot be decrypted: {problem}") from None
    return copy_with(launch, secrets=values)


class Hider:
    """Hides one job's secrets in what its platform returns. Only making it reads the database."""

    def __init__(self, context: Context, tx: Transaction, job_id: str) -> None:
        self._context = context
        self._purpose = ("log", job_id)
        self._sent = secrets.sent_with(tx, job_id)
        # A restored database has no record of what was sent after its backup.
        document = jobs.documents(tx, [job_id]).get(job_id)
        self._current = secrets.named(tx, owner(document), document.secrets) if document else []

    def message(self, text: str) -> str:
        """Return a platform's words without the secrets, or else say why they are left out."""
        try:
            return self._mask(Keyring(self._context)).message(text)
        except KeyProblem:
            return "its message is left out, because the job's secrets cannot be decrypted"

    def log_page(self, data: bytes, held: str | None, *, last: bool) -> tuple[bytes, str | None]:
        """Return what may be stored of a page of the log, and what is held back from its end.

        That may be most of a secret, so it is sealed. Raise `Rejected` if nothing may be stored.
        """
        keyring, mask = self._for_log()
        data, rest = mask.page(data, self._opened(keyring, held), last=last)
        if not rest.data:
            return data, None
        packed = rest.hidden.to_bytes(_COUNT_BYTES) + rest.data
        return data, secret_keys.seal(packed, keyring.public_key, self._purpose)

    def log_tail(self, data: bytes, *, last: bool) -> bytes:
        """Return what may be stored of the log's last bytes, or raise `Rejected`."""
        return self._for_log()[1].tail(data, last=last)

    def _for_log(self) -> tuple[Keyring, Mask]:
        try:
            keyring = Keyring(self._context)
            return keyring, self._mask(keyring)
        except KeyProblem as problem:
            raise Rejected(f"a secret cannot be masked in the log: {problem}") from None

    def _opened(self, keyring: Keyring, held: str | None) -> HeldBack:
        if held is None:
            return HeldBack()
        try:
            packed = keyring.open(held, self._purpose)
        except KeyProblem:
            # Its key has been retired since the last fetch. Only these few bytes are lost.
            return HeldBack(HIDDEN)
        return HeldBack(packed[_COUNT_BYTES:], int.from_bytes(packed[:_COUNT_BYTES]))

    def _mask(self, keyring: Keyring) -> Mask:
        values = set(map(keyring.reveal, self._sent))
        for each in self._current:
            with suppress(KeyProblem):
                values.add(keyring.reveal(each))
        return Mask(values)


def hide_in_text(context: Context, tx: Transaction, job: JobRecord, text: str | None) -> str | None:
    """Return what a platform said about a job, without the job's secrets."""
    return Hider(context, tx, job.id).message(text) if job.has_secrets and text else text


def hide_in_report(context: Context, tx: Transaction, job: JobRecord, report: Sighting) -> Sighting:
    """Return a status report on a job, without the job's secrets."""
    if not job.has_secrets:
        return report
    return copy_with(report, message=hide_in_text(context, tx, job, report.message))
