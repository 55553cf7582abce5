"""Finds the console's translatable messages, and brings its catalogues up to date with them."""

from babel.messages import Catalog, extract, pofile

from pcm.server.console.languages import LANGUAGES, LOCALE_FOLDER, SOURCE_TAG

TRANSLATED = [language for tag, language in LANGUAGES.items() if tag != SOURCE_TAG]

_SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
_OPTIONS = {"**.html": {"trimmed": "true", "silent": "false", "newstyle_gettext": "true"}}
_KEYWORDS = {"_": None, "gettext": None, "translatable": None, "ngettext": (1, 2)}
_LAYOUT = dict.fromkeys(("no_location", "omit_header", "sort_output", "ignore_obsolete"), True)


def used_messages():
    catalog = Catalog()
    found = extract.extract_from_dir(LOCALE_FOLDER.parent, _SOURCES, _OPTIONS, _KEYWORDS)
    for file, _, message, _, _ in found:
        if isinstance(message, tuple):
            message = tuple(filter(None, message))
            message = message if len(message) == 2 else next(iter(message), None)
        if message:
            catalog.add(message, locations=[(file, None)])
    return catalog


def update_catalogue(language, used):
    """Add the new messages and drop the unused ones. The header stays as it was written."""
    catalog = language.read_catalogue()
    catalog.update(used, no_fuzzy_matching=True)
    header, *_ = language.catalogue_path.read_bytes().split(b"\n\n", 1)
    with language.catalogue_path.open("wb") as file:
        file.write(header.rstrip() + b"\n\n")
        pofile.write_po(file, catalog, width=0, **_LAYOUT)
    for each in catalog:
        if each.id and not all(forms(each.string)):
            print(f"{language.catalogue_path.name}: translate {each.id!r}")


def forms(text):
    """Return the singular and the plurals of a message or a translation."""
    return list(text) if isinstance(text, list | tuple) else [text]


if __name__ == "__main__":
    for translated in TRANSLATED:
        update_catalogue(translated, used_messages())
