"""Makes boto3's client from explicit settings alone, and translates its errors."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pcm.domain.errors import StorageUnavailable

Addressing = Literal["path", "virtual"]

_CONNECT_SECONDS = 5
_READ_SECONDS = 60
_TRIES = 3
_CONNECTIONS = 32
_REJECTIONS = ("AccessDenied", "InvalidAccessKeyId", "SignatureDoesNotMatch", "401", "403")
# botocore would otherwise read these from `AWS_` variables and from `~/.aws`, which belong to the
# user's other tools. Each is: its key in a file, its variable, its default and its conversion.
_IGNORED_SOURCES = {
    "profile": (None, None, None, None),
    "config_file": (None, None, os.devnull, None),
    "credentials_file": (None, None, os.devnull, None),
    "csm_enabled": (None, None, False, None),
}


class KeysRejected(StorageUnavailable):
    """The service does not know the keys, or does not let them do this."""


@dataclass(frozen=True)
class S3Keys:
    access_key: str = field(repr=False)
    secret_key: str = field(repr=False)


@dataclass(frozen=True)
class Endpoint:
    url: str | None
    """Such as `https://s3.example.org`. None means Amazon's own service in `region`."""
    region: str = "us-east-1"
    ca_file: Path | None = None
    """The certificates to trust in place of the usual authorities."""
    addressing: Addressing = "path"
    """Whether the bucket is named in the path of a request, or in front of the host."""


def connect(endpoint: Endpoint, keys: S3Keys) -> Any:
    """Return a client, which threads may share. This sends no request."""
    # boto3 is slow to import, and most commands never need it.
    import boto3.session
    import botocore.config
    import botocore.session

    # Without both keys, boto3 would look for others, and in the end ask a cloud's metadata address.
    if not (keys.access_key and keys.secret_key):
        raise KeysRejected("S3 storage needs both an access key and a secret key")
    # An HTTP library would refuse such a key in a header, with an error that quotes it.
    if not re.fullmatch(r"[!-~]+", keys.access_key):
        raise KeysRejected("the access key for S3 storage has a space, or is not ASCII")
    config = botocore.config.Config(
        signature_version="s3v4",
        # PCM checks each file's SHA-256 itself. Signing the bodies would hash them a second time.
        s3={"addressing_style": endpoint.addressing, "payload_signing_enabled": False},
        # Many services other than Amazon's refuse the checksums that boto3 adds by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        # The mode `auto`, which a variable could choose, asks the metadata address for its region.
        defaults_mode="legacy",
        ignore_configured_endpoint_urls=True,
        connect_timeout=_CONNECT_SECONDS,
        read_timeout=_READ_SECONDS,
        retries={"mode": "standard", "total_max_attempts": _TRIES},
        max_pool_connections=_CONNECTIONS,
    )
    session = boto3.session.Session(
        keys.access_key,
        keys.secret_key,
        region_name=endpoint.region,
        botocore_session=botocore.session.Session(_IGNORED_SOURCES),
    )
    verify = str(endpoint.ca_file) if endpoint.ca_file else None
    return session.client("s3", endpoint_url=endpoint.url, verify=verify, config=config)


@contextmanager
def reporting(storage: str) -> Iterator[None]:
    """Raise boto3's errors in the block as `StorageUnavailable`."""
    from botocore.exceptions import BotoCoreError, ClientError
    from botocore.parsers import ResponseParserError
    from urllib3.exceptions import HTTPError

    try:
        yield
    except ClientError as error:
        # Only the code is shown, because a service may quote the request's keys in its message.
        code = re.sub(r"[^\w.]", "", str(error.response.get("Error", {}).get("Code")))[:60]
        if code in _REJECTIONS:
            raise KeysRejected(f"the storage {storage} refused the keys ({code})") from None
        raise StorageUnavailable(f"cannot use the storage {storage}: it answered {code}") from None
    except ResponseParserError:
        raise StorageUnavailable(f"the storage {storage} does not answer as S3 does") from None
    except (BotoCoreError, HTTPError) as error:
        raise StorageUnavailable(f"cannot use the storage {storage}: {error}") from None
