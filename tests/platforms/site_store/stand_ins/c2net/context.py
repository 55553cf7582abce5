"""Stands in for the `c2net` package at a centre that mounts nothing."""

import json
import os
import shutil
from pathlib import Path

import moxing


def prepare():
    code = Path(os.environ["LOCAL_CODE_PATH"])
    for folder in (code, Path(os.environ["LOCAL_OUTPUT_PATH"])):
        folder.mkdir(parents=True, exist_ok=True)
    if os.environ["CODE_URL"]:
        moxing.file.copy(os.environ["CODE_URL"], code / "master.zip")
        shutil.unpack_archive(code / "master.zip", code)
        (code / "master.zip").unlink()
    for model in json.loads(os.environ["PRETRAIN_MODEL_URL"]):
        folder = f"{os.environ['LOCAL_PRETRAIN_MODEL_PATH']}/{model['model_name']}"
        moxing.file.copy_parallel(model["model_url"], folder)


def upload_output():
    moxing.file.copy_parallel(os.environ["LOCAL_OUTPUT_PATH"], os.environ["OUTPUT_URL"])
