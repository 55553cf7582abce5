"""Encrypts users' secrets so that only the holders of `secret_key` can decrypt them.

Each line of `secret_key` gives an X25519 key pair. Workers publish the public half of the first in
the database, and that is all that a server or a client needs to store a secret. A *sealed* value is
the id of its key, a colon, and an HPKE ciphertext (RFC 9180) in base64. The ciphertext is bound to
what the value is for, so one that is copied to another user's row does not decrypt.
"""

import base64
import hashlib
import json
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from secrets import token_urlsafe
from typing import TYPE_CHECKING

from pcm.domain.audit import AuditEntry
from pcm.platforms.errors import BadCredentials
from pcm.platforms.secrets import Secret
from pcm.services.shared.context import Context
from pcm.store import audit, secrets
from pcm.store.database import Lock, Transaction
from pcm.store.secrets import SealedSecret

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
    from cryptography.hazmat.primitives.hpke import Suite

DEFAULT_KEY_FILE = "secret.key"
NO_KEY = "an operator must set secret_key for the platforms' workers"
MIN_KEY_LENGTH = 16
KEY_ID_LENGTH = 12


class KeyProblem(Exception):
    """This process has no key that decrypts a value. The message may be shown to users."""

    def __init__(self, message: str, cause: object = None) -> None:
        super().__init__(message)
        self.for_operators = f"{message}: {cause}" if cause else message
        """The message with its cause, which may name a path of this host."""


class Keyring:
    """The private keys of this process. Making one reads the setting, or raises `KeyProblem`."""

    def __init__(self, context: Context, *, make_default: bool = False) -> None:
        source = context.config.secret_key
        if source is None and is_embedded(context):
            source = Secret(file=context.config.home / DEFAULT_KEY_FILE)
            if make_default and not os.path.lexists(context.config.home / DEFAULT_KEY_FILE):
                make_default_key(context.config.home)
        if source is None:
            raise KeyProblem(NO_KEY)
        try:
            lines = [line.strip() for line in source.reveal().splitlines() if line.strip()]
        except BadCredentials as error:
            raise KeyProblem("secret_key cannot be read", error) from None
        if min(map(len, lines), default=0) < MIN_KEY_LENGTH:
            raise KeyProblem(f"each line of secret_key needs at least {MIN_KEY_LENGTH} characters")
        keys = [_private_key(line, context.installation) for line in lines]
        public = [key.public_key().public_bytes_raw().hex() for key in keys]
        self.public_key = public[0]
        self._by_id = dict(zip(map(key_id, public), keys, strict=True))
        self.key_ids = list(self._by_id)

    def open(self, sealed: str, purpose: Sequence[str]) -> bytes:
        """Return a sealed value, or raise `KeyProblem`."""
        from cryptography.exceptions import InvalidTag

        its_key, _, ciphertext = sealed.partition(":")
        if its_key not in self._by_id:
            raise KeyProblem("it was encrypted with a secret_key that the worker does not have")
        try:
            data = base64.b64decode(ciphertext)
            return _suite().decrypt(data, self._by_id[its_key], info=_info(purpose))
        except (InvalidTag, ValueError):
            raise KeyProblem("its stored value is damaged") from None

    def reveal(self, secret: SealedSecret) -> str:
        return self.open(secret.sealed, purpose_of(secret.user, secret.name)).decode()

    def publish(self, tx: Transaction) -> None:
        """Have new values encrypted with the first key, and move those under the others to it."""
        tx.lock(Lock.SECRETS)
        if (old := secrets.public_key(tx)) != self.public_key:
            secrets.set_public_key(tx, self.public_key)
            audit.add(tx, [_key_change(tx, old, self.public_key)])
        for earlier_key in self.key_ids[1:]:
            for each in secrets.sealed_with(tx, earlier_key):
                # A damaged value must not keep the worker from starting.
                with suppress(KeyProblem):
                    purpose = purpose_of(each.user, each.name)
                    sealed = seal(self.open(each.sealed, purpose), self.public_key, purpose)
                    secrets.reseal(tx, each, sealed)


def seal(value: bytes, public_key: str, purpose: Sequence[str]) -> str:
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey

    key = X25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    ciphertext = _suite().encrypt(value, key, info=_info(purpose))
    return f"{key_id(public_key)}:{base64.b64encode(ciphertext).decode()}"


def purpose_of(user: str, name: str) -> tuple[str, ...]:
    return ("secret", user, name)


def key_id(public_key: str) -> str:
    return public_key[:KEY_ID_LENGTH]


def is_embedded(context: Context) -> bool:
    """Return whether the installation is one machine's, whose processes share `PCM_HOME`."""
    return context.config.broker_url is None and context.db.embedded


def make_default_key(home: Path) -> None:
    """Make the default file, unless it exists. If two processes try at once, both use the first."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Only its owner can read a temporary file, and the link makes it appear complete.
        with tempfile.NamedTemporaryFile("w", dir=home, prefix=f".{DEFAULT_KEY_FILE}") as file:
            print(token_urlsafe(32), file=file, flush=True)
            os.fsync(file.fileno())
            with suppress(FileExistsError):
                os.link(file.name, home / DEFAULT_KEY_FILE)
    except OSError as error:
        raise KeyProblem(
            "the default secret_key cannot be made", f"{home}: {error.strerror}"
        ) from None


@lru_cache(maxsize=16)
def _private_key(line: str, installation: str) -> "X25519PrivateKey":
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

    # The public key lets whoever has the database test guesses, so each guess is made costly.
    seed = hashlib.scrypt(line.encode(), salt=installation.encode(), n=2**14, r=8, p=1, dklen=32)
    return X25519PrivateKey.from_private_bytes(seed)


def _suite() -> "Suite":
    from cryptography.hazmat.primitives import hpke

    return hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_128_GCM)


def _info(purpose: Sequence[str]) -> bytes:
    return json.dumps(["pcm", *purpose]).encode()


def _key_change(tx: Transaction, old: str | None, new: str) -> AuditEntry:
    return AuditEntry(
        at=tx.now,
        actor="configuration",
        topic="installation",
        subject="secret_key",
        action="set",
        old={"id": key_id(old)} if old else None,
        new={"id": key_id(new)},
    )
