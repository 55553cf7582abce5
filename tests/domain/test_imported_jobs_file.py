import json
from datetime import UTC, datetime

import pytest

from pcm import InvalidInput
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.imported_jobs import ImportedJob
from pcm.domain.catalogue.imported_jobs_file import read_imported_file
from pcm.domain.parsing import tabular
from pcm.domain.parsing.datetimes import DateOrder, parse_datetime

AT = datetime(2024, 3, 5, 14, 30, tzinfo=UTC)
HEADER = "id,user,platform,state,created_at,cpu,memory"
ROW = "007,张伟,east,failed,2024-03-05 14:30:00,0.5,1.5Gi"
CSV = f"{HEADER}\n{ROW}\n"
LINE = json.dumps(dict(zip(HEADER.split(","), ROW.split(","), strict=True)) | {"cpu": 0.5})
JOB = ImportedJob(
    id="007",
    user="张伟",
    platform="east",
    state="failed",
    created_at=AT,
    footprint=Footprint(cpu=0.5, memory_bytes=3 * 2**29),
)
FORMS = {
    "plain": CSV,
    "marked": "\ufeff" + CSV.replace("\n", "\r\n"),
    "old line ends": CSV.replace("\n", "\r"),
    "unicode text": CSV.replace(",", "\t").encode("utf-16"),
    "decimal commas": "sep=;\n" + CSV.replace(",", ";").replace(".", ","),
    "title and gaps": f"Jobs, 2024,,\n,,\n{HEADER},,\n\n{ROW},,\n,,,,\n",
    "joined": f"{CSV}\ufeff{CSV}",
    "headings": f"ID, User ,Platform,Status,Created At,CPU,Memory\n{ROW}",
    "kept as text": CSV.replace("007", '"=""007"""').replace("east,failed", "East,CREATE_FAILED"),
    "no measure": f"{HEADER},cards,ended_at,nodes\n{ROW},n/a,NaT,-",
    "full width": CSV.replace("0.5", "０．５").replace("east", "ｅａｓｔ"),
    "json lines": f"\n{LINE}\r\n\n",
    "json nulls": LINE.replace("{", '{"org": NaN, "card": null, "name": "", '),
}
BAD_FILES = {
    "": "f: the file is empty",
    "a,b\n1,2\n": "f:1: expected a CSV header",
    CSV.replace("user", "usr"): "f:2: column 'usr': unknown; did you mean user?",
    CSV.replace("cpu", "Status"): "f:2: column state: appears twice",
    CSV.replace("张伟", ""): "f:2: column user: is required",
    CSV.replace("007", ""): "f:2: column id: is required, unless",
    CSV.replace("007", "1.83E+12"): "f:2: column id: a spreadsheet has rounded",
    CSV.replace("张伟", "#N/A"): "f:2: column user: '#N/A' is a spreadsheet's error",
    CSV.replace("张伟", "a\0b"): "f:2: column user: must not contain NUL",
    CSV.replace("failed", "RUNNING"): "f:2: column state: 'RUNNING' has not ended",
    CSV.replace("1.5Gi", "64"): "f:2: column memory: '64' needs a unit",
    CSV.replace("2024-03-05", "03/05/2024"): "--dates dmy or --dates mdy",
    CSV.replace("0.5", "0,5"): "f:2: column 8 has no heading",
    CSV + '8,"open\n\n': "f:3: a quotation mark",
    CSV + ROW.replace("failed", "killed"): "f:3: column id: line 2 has another job",
    f'{HEADER},note\n{ROW},"two\nlines"\n8,bob,west': "f:4: column platform: 'west' is unknown",
    f"{HEADER},started_at,ended_at\n{ROW},2024-03-07,2024-03-06": "ended_at: is before started_at",
    CSV.encode("gbk"): "f:2: this is not UTF-8 text; save it as UTF-8, or give its encoding",
    b"PK\x03\x04": "save the sheet as CSV",
    f"{LINE}\n{LINE[:-1]}": "f:2: not valid JSON",
    f"[{LINE}]": "f:1: expected JSON Lines",
    LINE.replace("0.5", "[1]"): "f:1: column cpu: expected text or a number",
    LINE.replace("0.5", "Infinity"): "f:1: column cpu: 'Infinity' is not a number",
    CSV + "Total,,,,,0.5,": "f:3: column user: is required; remove any row that is not a job",
    '{"a":' + "[" * 60_000: "f:1: the line is nested too deeply",
    CSV + "x" * 70_000: "f:3: the line has over 65,536 characters",
    f"{HEADER}{',' * 200}\n{ROW}{',' * 200}": "f:2: there are more than 200 columns",
}


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_imported_file(data, "f", platforms=["east"], zone=UTC, **options)


@pytest.mark.parametrize("form", FORMS)
def test_each_way_of_saving_a_file_gives_the_same_job(form):
    assert [entry.job for entry in read(FORMS[form]).entries] == [JOB]


def test_another_encoding_is_read_when_it_is_named():
    assert read(CSV.encode("gbk"), encoding="gbk").entries[0].job == JOB
    with pytest.raises(InvalidInput, match="'hex' is not a text encoding"):
        read(CSV, encoding="hex")


def test_a_name_on_two_lines_is_put_on_one():
    assert read(f'{HEADER},name\n{ROW},"two\r\nlines"').entries[0].job.name == "two lines"


def test_columns_that_pcm_has_no_use_for_are_named():
    parsed = read(f"{HEADER},updated_at,Repo\n{ROW},x,y")

    assert (parsed.entries[0].job, parsed.ignored_columns) == (JOB, ["updated_at", "Repo"])


@pytest.mark.parametrize(("content", "words"), BAD_FILES.items(), ids=range(len(BAD_FILES)))
def test_a_bad_file_is_refused_with_the_line_and_cause(content, words):
    with pytest.raises(InvalidInput) as refusal:
        read(content)

    assert words in str(refusal.value)


def test_a_file_past_a_limit_is_refused(monkeypatch):
    with pytest.raises(InvalidInput, match="larger than 32 MiB"):
        read(b" " * (tabular.MAX_BYTES + 1))
    monkeypatch.setattr(tabular, "MAX_ROWS", 2)
    with pytest.raises(InvalidInput, match="f:4: the file has more than 2 rows"):
        read(f"{CSV}{ROW}\n{ROW}")


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("2024-03-05T22:30:00+08:00", None),
        ("2024-03-05 09:30:00.000-05", None),
        ("2024-03-05t14:30:00z", None),
        ("2024/3/5 14:30", None),
        ("2024年3月5日 14:30", None),
        ("05.03.2024 14:30", None),
        ("5-Mar-24 14:30", None),
        ("March 5, 2024 2:30 pm", None),
        ("1709649000", None),
        ("1709649000000", None),
        ("3/5/24 2:30 PM", DateOrder.MDY),
        ("05/03/2024 14:30", DateOrder.DMY),
    ],
)
def test_times_are_read_as_databases_and_spreadsheets_write_them(text, order):
    assert parse_datetime(text, UTC, order) == AT


@pytest.mark.parametrize(
    "text", ["45356.6", "2024-02-30", "0001-01-01", "2024-03-05 25:00", "14:30"]
)
def test_what_is_not_surely_a_time_is_refused(text):
    with pytest.raises(ValueError, match=text):
        parse_datetime(text, UTC, None)
