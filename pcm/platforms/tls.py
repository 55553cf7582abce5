"""Builds the TLS settings of a site that has its own certificates or asks clients for one."""

import os
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from requests.utils import DEFAULT_CA_BUNDLE_PATH

_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE")


@dataclass(frozen=True)
class Tls:
    """What an `HttpClient` uses in place of `ca_file`."""

    context: ssl.SSLContext
    server_name: str | None
    """The name that the server's certificate must have, if it is not the URL's host."""
    configured_by: str
    """What an operator should look at if the server's certificate is not trusted."""


def usual_authorities() -> str:
    """Return the file or folder of the certificates that are trusted if a site names none."""
    named = [path for name in _CA_VARIABLES if (path := os.environ.get(name))]
    return named[0] if named else DEFAULT_CA_BUNDLE_PATH


def trusting(authorities: bytes | None) -> ssl.SSLContext:
    """Return a context that trusts only these PEM certificates, or else the usual authorities.

    Raises `ValueError` or `OSError` if the certificates cannot be loaded.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    # A site may give its own intermediate authority without the root that signed it.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if authorities is not None:
        context.load_verify_locations(cadata=authorities.decode("ascii", "ignore"))
    elif (usual := Path(usual_authorities())).is_dir():
        context.load_verify_locations(capath=usual)
    else:
        context.load_verify_locations(cafile=usual)
    return context


def add_client_certificate(context: ssl.SSLContext, certificate: bytes, key: bytes) -> None:
    """Have the context present this PEM certificate. Raises `ValueError` with the cause."""

    def refuse_password() -> str:
        # Without this, OpenSSL would ask for the password on the worker's terminal.
        raise ValueError("the key is encrypted")

    try:
        with _unnamed_file(certificate) as certificate_file, _unnamed_file(key) as key_file:
            context.load_cert_chain(certificate_file, key_file, refuse_password)
    except ssl.SSLError as error:
        if "MISMATCH" in (error.reason or "") or error.reason == "NO_CERTIFICATE_ASSIGNED":
            raise ValueError("the key does not belong to the certificate") from None
        raise ValueError(
            f"OpenSSL refuses the certificate or its key ({error.reason or 'not PEM'})"
        ) from None
    except OSError as error:
        raise ValueError(f"a temporary file cannot be made: {error.strerror}") from None


@contextmanager
def _unnamed_file(data: bytes) -> Iterator[str]:
    """Give a path for the data, because `ssl` loads keys only from files.

    The file is in no folder, so no other user can open it and a crash cannot leave it behind.
    """
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield f"/dev/fd/{file.fileno()}"
