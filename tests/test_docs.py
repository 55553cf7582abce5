"""The manual's reference, YAML samples and links, checked against the product."""

import re
from pathlib import Path

import pytest
import typer
import yaml

from pcm import Declaration, JobSpec, PipelineSpec, SweepSpec
from pcm.cli import app
from pcm.config import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SETTINGS = {"platforms", "database_url", "broker_url", "timezone", "webhooks", "retention", "api"}
SETTINGS |= {"storage_url"}


def pages(chosen):
    return pytest.mark.parametrize("page", list(chosen), ids=lambda x: str(x.relative_to(ROOT)))


def blocks(page, *languages):
    pattern = rf"^ *```(?:{'|'.join(languages)})\n(.*?)^ *```"
    return re.findall(pattern, page.read_text(), re.DOTALL | re.MULTILINE)


def test_every_command_is_in_the_reference():
    reference = (ROOT / "docs" / "commands.md").read_text()
    for name, group in typer.main.get_command(app.app).commands.items():
        assert re.search(rf"`(pcm )?{name}\b", reference), name
        for inner in getattr(group, "commands", ()):
            assert re.search(rf"`(pcm )?{name}\b[^\n]*\b{inner}\b", reference), (name, inner)


# That page's sample needs its example adapter, with which `test_plug_in.py` runs it.
@pages(page for page in PAGES if page.name != "writing-an-adapter.md")
def test_every_yaml_sample_is_a_valid_job_sweep_or_configuration(page, tmp_path, monkeypatch):
    for sample in blocks(page, "yaml"):
        fields = yaml.safe_load(sample)
        if "scrape_configs" in fields:
            assert all(
                (ROOT / "deploy/monitoring" / name).exists() for name in fields["rule_files"]
            )
        elif fields.keys() <= set(Declaration.key_names()):
            assert Declaration.from_bytes(sample.encode(), source=page.name).to_json()
        elif "steps" in fields:
            assert PipelineSpec.from_bytes(sample.encode(), source=page.name).steps
        elif fields.keys() & SETTINGS and not isinstance(fields.get("platforms"), list):
            for variable in re.findall(r"\$\{(\w+)\}", sample):
                monkeypatch.setenv(variable, "example")
            (tmp_path / "pcm.yaml").write_text(sample)
            config = load_config(tmp_path / "pcm.yaml")
            assert config.platforms.keys() == fields.get("platforms", {}).keys()
        else:
            form = SweepSpec if "sweep" in fields else JobSpec
            # Some samples show only the fields that their section is about.
            whole = fields.keys() & {"script", "command", "code", "model", "hold"}
            text = sample if whole else f"{sample}script: train.py\n"
            assert form.from_bytes(text.encode(), source=page.name).model_fields_set >= set(fields)


@pages(PAGES)
def test_every_source_file_that_a_page_names_exists(page):
    named = set(re.findall(r"`((?:pcm|workers|tests|benchmarks)/[\w/.]+)`", page.read_text()))
    named.discard("pcm/stopped")  # This is a Kubernetes annotation.

    assert [path for path in named if not (ROOT / path).exists()] == []


@pages(PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, _, anchor in (x.partition("#") for x in re.findall(r"\]\((?!http)(\S+?)\)", prose)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", x.lower()).replace(" ", "-") for x in headings}
            assert anchor in anchors, (path, anchor)
