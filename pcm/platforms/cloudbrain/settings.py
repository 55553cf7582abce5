"""Defines the settings of `type: cloudbrain`."""

import re
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import Count, FilePath, Label, Text, Url, parsed_by
from pcm.platforms.configured_specs import ConfiguredSpecs
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.settings import SecretSetting

HOST_PATH = r"(/(?!\.\.?(/|$))[^/\x00-\x1f]+)+/?"


def _host_path(text: str) -> str:
    if not re.fullmatch(HOST_PATH, text):
        raise ValueError("expected an absolute path on the cluster's hosts")
    return text.rstrip("/")


class CloudBrainSettings(HttpSettings):
    username: Text
    password: SecretSetting
    specs: ConfiguredSpecs = ()
    shared_folder: FilePath | None = None
    """A folder that the worker and the cluster's hosts share, for files to and from jobs."""
    shared_folder_on_hosts: Annotated[str, parsed_by(_host_path)] | None = None
    """That folder's path on the cluster's hosts, if it differs from the worker's."""
    notebook_queues: tuple[Label, ...] | None = None
    """The queues on which the site routes a URL to a notebook. By default all of them."""
    notebook_url: Url | None = None
    """The host that notebooks are reached at, if it is not `url`."""
    notebook_command: Text = "jupyter lab --no-browser --ip=0.0.0.0 --allow-root --port=80"
    page_size: Annotated[Count, Field(ge=1, le=1000)] = 20
    log_lines: Annotated[Count, Field(ge=1, le=10_000)] = 2000
    limit_words: tuple[Label, ...] = ("limit", "quota", "balance")
    """Words in an error message that mean a limit was reached.

    CloudBrain uses one code both for that and for a bad parameter.
    """

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.cloudbrain.adapter import CloudBrainAdapter

        return CloudBrainAdapter(self, site)

    @model_validator(mode="after")
    def _check_shared_folder(self) -> Self:
        if self.shared_folder_on_hosts and not self.shared_folder:
            raise FieldError(
                "needs shared_folder, the path on the worker", "shared_folder_on_hosts"
            )
        return self

    @field_validator("specs")
    @classmethod
    def _check_whole_cores(cls, specs: ConfiguredSpecs) -> ConfiguredSpecs:
        for position, spec in enumerate(specs):
            if spec.cpu % 1:
                raise FieldError("must be a whole number of cores", position, "cpu")
        return specs
