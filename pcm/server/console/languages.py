"""The console's languages, and their gettext catalogues."""

import io
from functools import cached_property
from pathlib import Path

from babel import Locale
from babel.messages import Catalog, mofile, pofile
from babel.support import Translations

LOCALE_FOLDER = Path(__file__).with_name("locale")
SOURCE_TAG = "en"
"""The language that the messages are written in, which needs no catalogue."""


class Language:
    def __init__(self, tag: str, name: str) -> None:
        self.tag = tag
        """The tag that a page's `lang` attribute takes."""
        self.name = name
        """What the language's own speakers call it."""
        self.locale = Locale.parse(tag, sep="-")
        self.catalogue_path = LOCALE_FOLDER / f"{self.locale}.po"

    @cached_property
    def translations(self) -> Translations:
        """The catalogue is compiled in memory, so that installing PCM needs no step for it."""
        compiled = io.BytesIO()
        mofile.write_mo(compiled, self.read_catalogue(), use_fuzzy=False)
        compiled.seek(0)
        return Translations(compiled)

    def read_catalogue(self) -> Catalog:
        if self.tag == SOURCE_TAG:
            return Catalog(self.locale)
        with self.catalogue_path.open("rb") as source:
            return pofile.read_po(source, self.locale)

    def gettext(self, message: str, /, **values: object) -> str:
        """Return the message in this language, with each `%(name)s` filled in."""
        return self.translations.gettext(message) % values

    def ngettext(self, singular: str, plural: str, num: int, /, **values: object) -> str:
        """Do as `gettext` does, with the form that suits the number. That is also `%(num)s`."""
        return self.translations.ngettext(singular, plural, num) % ({"num": num} | values)


def translatable(message: str) -> str:
    """Mark a message for the catalogues, where it is written before its language is known."""
    return message


LANGUAGES = {x.tag: x for x in (Language("en", "English"), Language("zh-Hans", "简体中文"))}
_BY_PRIMARY_TAG = {language.locale.language: language for language in LANGUAGES.values()}


def choose(chosen: str | None, accepted: str) -> Language:
    """Return the person's choice, or else the first of `Accept-Language` that the console has."""
    if chosen in LANGUAGES:
        return LANGUAGES[chosen]
    # Browsers list the languages in order of preference, so the weights add nothing.
    wanted = (each.split(";")[0].split("-")[0].strip().lower() for each in accepted.split(","))
    return next(filter(None, map(_BY_PRIMARY_TAG.get, wanted)), LANGUAGES[SOURCE_TAG])
