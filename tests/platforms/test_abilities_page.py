"""The table in docs/platforms/README.md says what the adapters declare."""

import re
from contextlib import closing
from pathlib import Path
from typing import get_args

from pcm.domain.jobs.work import Field
from pcm.domain.platforms.abilities import Extra
from pcm.platforms import Kind, Site
from pcm.platforms.registry import settings_class, type_names

DOCS = Path(__file__).parents[2] / "docs"
# Building an adapter makes no call, so nothing has to listen at this address.
URL = "http://127.0.0.1:1"
REQUIRED = {"url": URL, "addr": URL, "work_dir": "/work", "access_key": "a", "secret_key": "b"}
REQUIRED_UNLESS_REPLACED = {
    "kubernetes": ("token", "namespace"),
    "modelarts": ("access_key", "secret_key"),
}
VARIANT_KEYS = ("dialect", "api")


def variants(type_name):
    """Each dialect of a type: how the table names it, and its settings."""
    form = settings_class(type_name)
    needed = [name for name, field in form.model_fields.items() if field.is_required()]
    needed += REQUIRED_UNLESS_REPLACED.get(type_name, ())
    entry = {name: REQUIRED.get(name, "x") for name in needed} | {"type": type_name}
    key = next((key for key in VARIANT_KEYS if key in form.model_fields), None)
    if key is None:
        yield "", form.model_validate(entry)
        return
    for choice in get_args(form.model_fields[key].annotation):
        behind = {"addr": URL} if choice == "gateway" and "addr" in form.model_fields else {}
        if (type_name, choice) == ("openi", "native"):
            behind = {"workdir_repository": "x"}
        yield f", `{key}: {choice}`", form.model_validate(entry | behind | {key: choice})


def rows(label, abilities):
    """Yield a row for each set of kinds that are alike. The first also describes the platform."""
    alike = {}
    for kind in (kind for kind in Kind if kind in abilities.kinds):
        able = abilities.kinds[kind]
        needed = {field for group in able.needs for field in group}
        needs = ", ".join(" or ".join(group) for group in able.needs)
        optional = [x for x in get_args(Field) if x in able.carries - needed]
        takes = ", ".join(f"{x}*" if x in able.several else x for x in optional)
        cells = (needs or "nothing", takes or "nothing", "yes" if able.unique_names else "no")
        alike.setdefault(cells, []).append(kind.value)
    extras = ", ".join(x for x in get_args(Extra) if x in abilities.extras) or "nothing"
    for cells, kinds in alike.items():
        yield f"| {' | '.join((label, ', '.join(kinds), *cells, extras))} |".replace("*", r"\*")
        label = extras = ""


def table(home):
    lines = []
    for name in type_names():
        for suffix, settings in variants(name):
            with closing(settings.connect(Site(name=name, prefix="pcm", home=home))) as adapter:
                lines += rows(f"[`{name}`]({name}.md){suffix}", adapter.abilities)
    return lines


def test_the_table_has_every_type_and_dialect_as_the_code_declares_it(tmp_path):
    page = (DOCS / "platforms" / "README.md").read_text(encoding="utf-8")

    assert re.findall(r"^\|.*", page, re.MULTILINE)[2:] == table(tmp_path)


def test_every_type_has_a_page_that_the_configuration_links_to():
    configuration = (DOCS / "configuration.md").read_text(encoding="utf-8")

    for name in type_names():
        assert f"(platforms/{name}.md)" in configuration
        assert (DOCS / "platforms" / f"{name}.md").is_file()
