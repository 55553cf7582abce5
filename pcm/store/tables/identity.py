"""Tables for the callers of the HTTP server."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from pcm.domain.identity.principal import Role
from pcm.store.columns import Choice, UtcDateTime
from pcm.store.tables.base import metadata, one_of, required

# Registered callers. The user of a job need not have a row here.
users = Table(
    "users",
    metadata,
    Column("name", Text, primary_key=True),
    # The name without its letter case, so that no two users' names differ only in that.
    Column("folded_name", Text, nullable=False, unique=True),
    required("role", Choice(Role)),
    required("disabled", Boolean),
    required("created_at", UtcDateTime),
    # The OpenID Connect issuer and subject that first signed in under this name.
    Column("oidc_subject", Text, unique=True),
    one_of("role", Role),
)

# Bearer tokens. The token itself is never stored.
tokens = Table(
    "tokens",
    metadata,
    Column("id", Text, primary_key=True),
    required("user", ForeignKey("users.name")),
    Column("digest", Text, nullable=False, unique=True),
    # What the token is for, in its maker's words.
    Column("description", Text),
    required("from_sign_in", Boolean),
    required("created_at", UtcDateTime),
    required("expires_at", UtcDateTime),
    Column("revoked_at", UtcDateTime),
    Index("tokens_by_user", "user"),
)

# Browsers that have signed in to the console. The secret in the cookie is never stored.
sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    required("token_id", ForeignKey("tokens.id", ondelete="CASCADE")),
    # Whether the token was made for this session alone, so that signing out revokes it.
    required("owns_token", Boolean),
    required("created_at", UtcDateTime),
    required("expires_at", UtcDateTime),
    Index("sessions_by_token", "token_id"),
)

# Which users manage which organisations. A manager need not be a member.
managers = Table(
    "managers",
    metadata,
    Column("user", Text, primary_key=True),
    Column("org", ForeignKey("orgs.name", ondelete="CASCADE"), primary_key=True),
)

# The reply to each change that came with an `Idempotency-Key`, stored with the change itself.
receipts = Table(
    "receipts",
    metadata,
    # A digest of the caller and the key.
    Column("id", Text, primary_key=True),
    # A digest of what was asked, to tell a repeat from another request under the same key.
    required("request", Text),
    required("at", UtcDateTime),
    required("status", Integer),
    required("body", LargeBinary),
    Index("receipts_by_age", "at"),
)
