"""What all the console's pages on one server share: their address, and their templates."""

from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pcm.api_settings import ApiSettings
from pcm.domain.identity.policy import Action
from pcm.server.console import assets
from pcm.server.console.formats import Formats
from pcm.server.console.languages import LANGUAGES, Language

TEMPLATE_FOLDER = Path(__file__).with_name("templates")


def path_to(path: str, /, *segments: object, **query: object) -> str:
    """Return a path within the console, such as `path_to("/jobs/{}/log", job.id, replica=1)`.

    Each segment is percent-encoded into a `{}`. A list in the query is repeated, and an empty
    value is left out.
    """
    if segments:
        path = path.format(*(quote(str(each), safe="") for each in segments))
    given = {name: value for name, value in query.items() if value is not None and value != ""}
    encoded = urlencode(given, doseq=True)
    return f"{path}?{encoded}" if encoded else path


class Site:
    def __init__(self, settings: ApiSettings) -> None:
        self.settings = settings
        public = urlsplit(settings.public_url or "")
        self.prefix = public.path.rstrip("/")
        """The path under which a proxy offers the console. The proxy takes it off each request."""
        self.is_https = public.scheme == "https"
        self.templates = {language: self._environment(language) for language in LANGUAGES.values()}

    def url(self, path: str, /, *segments: object, **query: object) -> str:
        """Return what `path_to` does, as the browser must ask for it."""
        return self.prefix + path_to(path, *segments, **query)

    def _environment(self, language: Language) -> Environment:
        environment = Environment(
            loader=FileSystemLoader(TEMPLATE_FOLDER),
            autoescape=True,
            auto_reload=False,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            extensions=["jinja2.ext.i18n"],
        )
        environment.policies["ext.i18n.trimmed"] = True
        environment.install_gettext_translations(  # type: ignore[attr-defined]
            language.translations, newstyle=True
        )
        environment.filters |= Formats(language).filters()
        environment.globals |= {
            "url": self.url,
            "path_to": path_to,
            "static": lambda name: self.url(assets.path_of(name)),
            "Action": Action,
        }
        return environment
