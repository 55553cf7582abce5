"""Finds the console's translatable messages, and brings its catalogue up to date with them."""

from babel.messages import Catalog, extract, pofile

from pcm.server.console.languages import LOCALE_FOLDER

_SOURCES = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
_OPTIONS = {"**.html": {"trimmed": "true", "silent": "false", "newstyle_gettext": "true"}}
_KEYWORDS = {"_": None, "gettext": None, "translatable": None, "ngettext": (1, 2)}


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


def translated_messages():
    for path in sorted(LOCALE_FOLDER.glob("zh_Hans/*.po")):
        with path.open("rb") as file:
            yield from (each for each in pofile.read_po(file, "zh_Hans") if each.id)


if __name__ == "__main__":
    known = {each.id for each in translated_messages()}
    for each in used_messages():
        if each.id and each.id not in known:
            print(each.locations[0][0], repr(each.id))
