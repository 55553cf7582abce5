"""Defines the settings of `type: cloudbrain`."""

from typing import Annotated

from pydantic import Field, field_validator

from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import Count, Label, Text, Url
from pcm.platforms.configured_specs import ConfiguredSpecs
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.settings import SecretSetting


class CloudBrainSettings(HttpSettings):
    username: Text
    password: SecretSetting
    specs: ConfiguredSpecs = ()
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

    @field_validator("specs")
    @classmethod
    def _check_whole_cores(cls, specs: ConfiguredSpecs) -> ConfiguredSpecs:
        for position, spec in enumerate(specs):
            if spec.cpu % 1:
                raise FieldError("must be a whole number of cores", position, "cpu")
        return specs
