"""Defines the parts of a kubeconfig file that PCM reads. No error here quotes a secret."""

import base64
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import FilePath, Flag, Text, Url, as_mapping, as_text, is_null
from pcm.platforms.kubernetes.names import Namespace

_SUPPORTED = "give the user a token, a tokenFile or a client certificate"


def _decode(value: object) -> bytes:
    text = "".join(as_text(value).split())
    if text in ("DATA+OMITTED", "REDACTED"):
        raise ValueError("was left out by `kubectl config view`; run that with --raw")
    try:
        return base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError("is not base64") from None


Base64 = Annotated[bytes, BeforeValidator(_decode)]


class _Section(BaseModel):
    """As in kubectl, an unknown key is ignored, and an empty value counts as not given."""

    model_config = ConfigDict(
        frozen=True,
        alias_generator=lambda name: name.replace("_", "-"),
        hide_input_in_errors=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_values(cls, data: Any) -> Any:
        entries = as_mapping(data).items()
        return {key: value for key, value in entries if value != "" and not is_null(value)}


class Entry(_Section):
    """An item of one of the three lists. Only those that PCM uses are checked further."""

    name: str = ""
    cluster: Any = Field({}, repr=False)
    context: Any = Field({}, repr=False)
    user: Any = Field({}, repr=False)


class Document(_Section):
    clusters: tuple[Entry, ...] = ()
    contexts: tuple[Entry, ...] = ()
    users: tuple[Entry, ...] = ()
    current_context: str | None = None


class Context(_Section):
    cluster: str
    user: str | None = None
    namespace: Namespace = "default"


class Cluster(_Section):
    server: Url
    certificate_authority: FilePath | None = None
    certificate_authority_data: Base64 | None = None
    tls_server_name: Text | None = None
    insecure_skip_tls_verify: Flag = False
    proxy_url: Text | None = Field(None, repr=False)

    @model_validator(mode="after")
    def _require_verification(self) -> "Cluster":
        if self.insecure_skip_tls_verify:
            raise FieldError(
                "PCM always verifies the server; give certificate-authority in place of this",
                "insecure-skip-tls-verify",
            )
        return self


class User(_Section):
    token: Text | None = Field(None, repr=False)
    token_file: FilePath | None = Field(None, alias="tokenFile")
    client_certificate: FilePath | None = None
    client_certificate_data: Base64 | None = None
    client_key: FilePath | None = None
    client_key_data: Base64 | None = Field(None, repr=False)
    exec: Any = Field(None, repr=False)
    auth_provider: Any = Field(None, repr=False)
    username: Any = None
    impersonated: Any = Field(None, alias="as")

    @property
    def has_credentials(self) -> bool:
        return bool(self.token or self.token_file or self.client_key or self.client_key_data)

    @model_validator(mode="after")
    def _check_supported(self) -> "User":
        if self.token == "REDACTED":
            raise FieldError("was left out by `kubectl config view`; run that with --raw", "token")
        if self.impersonated:
            # Ignoring this would run jobs with the rights of the wrong user.
            raise FieldError("PCM does not impersonate; use that user's own credentials", "as")
        has_certificate = bool(self.client_certificate or self.client_certificate_data)
        if has_certificate != bool(self.client_key or self.client_key_data):
            raise ValueError("client-certificate and client-key must be given together")
        if self.has_credentials:
            return self
        for key, plug_in in (("exec", self.exec), ("auth-provider", self.auth_provider)):
            if plug_in is not None:
                raise FieldError(f"PCM runs no credential plug-ins; {_SUPPORTED}", key)
        if self.username:
            raise FieldError(f"Kubernetes takes no passwords; {_SUPPORTED}", "username")
        return self
