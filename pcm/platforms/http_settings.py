"""The settings of a platform that is reached over HTTP. Importing this loads no HTTP library."""

from pcm.domain.parsing.fields import FilePath, Url
from pcm.platforms.settings import PlatformSettings


class HttpSettings(PlatformSettings):
    url: Url
    """The root URL of the site. Each request's path is appended to it."""
    ca_file: FilePath | None = None
    """PEM certificates to trust instead of the default certificate authorities."""
