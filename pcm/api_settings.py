"""Defines the `api` section of the configuration, which only the HTTP server reads."""

from typing import Annotated

from pydantic import Field

from pcm.domain.parsing.fields import Count, Form, Rate


class ApiSettings(Form):
    rate_limit: Rate = 200.0
    """How many requests one token may make in a second, on average, to each server."""
    max_streams: Annotated[Count, Field(ge=1)] = 4000
    """How many streams and waiting requests each server keeps open."""
    max_streams_per_token: Annotated[Count, Field(ge=1)] = 1000
