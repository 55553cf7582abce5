"""A site's object store, as the platform itself uses it. It is a real server that speaks S3."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any


class SiteStore:
    """Reads and writes whole objects with the site's own keys."""

    def __init__(self, url: str, access_key: str, secret_key: str) -> None:
        # Without all three, boto3 would turn to Amazon's service or look for keys elsewhere.
        if not (url and access_key and secret_key):
            raise ValueError("a site's store needs a URL, an access key and a secret key")
        self.url = url
        self.access_key = access_key
        self.secret_key = secret_key

    def is_at(self, endpoint: str) -> bool:
        """Return whether `endpoint` names this store, with or without the URL's scheme."""
        return endpoint.rstrip("/") in (self.url, self.url.partition("://")[2])

    def read(self, bucket: str, key: str) -> bytes | None:
        """Return an object's content, or None if there is no such object."""
        if key not in self.sizes(bucket, key) or key.endswith("/"):
            return None
        return self._content(bucket, key)

    def read_folder(self, bucket: str, folder: str) -> dict[str, bytes]:
        """Return the files below a folder, by their paths within it."""
        prefix = as_prefix(folder)
        keys = (key for key in self.sizes(bucket, prefix) if not key.endswith("/"))
        return {key.removeprefix(prefix): self._content(bucket, key) for key in keys}

    def sizes(self, bucket: str, prefix: str) -> dict[str, int]:
        """Return the size of each object whose key starts with `prefix`."""
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        try:
            return {
                each["Key"]: each["Size"] for page in pages for each in page.get("Contents", ())
            }
        except self._client.exceptions.NoSuchBucket:
            return {}

    def write_folder(self, bucket: str, folder: str, files: Mapping[str, bytes]) -> None:
        for path, content in files.items():
            self._client.put_object(Bucket=bucket, Key=as_prefix(folder) + path, Body=content)

    def ensure_bucket(self, bucket: str) -> None:
        if all(each["Name"] != bucket for each in self._client.list_buckets()["Buckets"]):
            self._client.create_bucket(Bucket=bucket)

    def _content(self, bucket: str, key: str) -> bytes:
        return bytes(self._client.get_object(Bucket=bucket, Key=key)["Body"].read())

    @cached_property
    def _client(self) -> Any:
        # An emulator that has no store needs only the standard library.
        import boto3.session
        import botocore.config
        import botocore.session

        config = botocore.config.Config(
            s3={"addressing_style": "path"},
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
            defaults_mode="legacy",
            proxies={},
        )
        no_files = {
            "profile": (None, None, None, None),
            "config_file": (None, None, os.devnull, None),
            "credentials_file": (None, None, os.devnull, None),
        }
        session = boto3.session.Session(
            self.access_key,
            self.secret_key,
            region_name="us-east-1",
            botocore_session=botocore.session.Session(no_files),
        )
        return session.client("s3", endpoint_url=self.url, config=config)


def as_prefix(folder: str) -> str:
    """Return what the keys in a folder start with."""
    return folder.rstrip("/") + "/" if folder.strip("/") else ""
