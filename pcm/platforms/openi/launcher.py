"""Starts a job that PCM sent to OpenI, which itself runs only a Python file and sets no variables.

This file is pushed beside the job's own. It runs in the job's image, under any Python from 3.5 on,
and imports nothing of PCM's. One branch serves many jobs, so each job's command and variables come
in the parameter `pcm`.
"""

# Paths are bytes here, which `pathlib` does not take.
# ruff: noqa: PTH101, PTH103, PTH120, PTH123, E402

import os
import sys

HERE = os.path.dirname(os.path.realpath(__file__))
# Python looks for modules in this file's folder first, where the job may have its own `json.py`.
sys.path[:] = [folder for folder in sys.path if os.path.realpath(folder) != HERE]

import argparse
import base64
import json
import shutil
import signal
import subprocess
import tempfile
import zlib


def main() -> None:
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--pcm", required=True)
    encoded = parser.parse_known_args()[0].pcm
    job = json.loads(zlib.decompress(base64.b64decode(encoded + "==", b"-_")).decode("utf-8"))
    os.chdir(HERE)
    with open("pcm_launcher.json", encoding="utf-8") as file:
        branch = json.load(file)
    restore_files(branch["folders"], branch["renamed"], branch["executable"])
    output = os.environ.get("LOCAL_OUTPUT_PATH") or job["output"]
    os.makedirs(output, exist_ok=True)
    own = {"PCM_OUTPUT": output, "PCM_CHECKPOINT": tempfile.mkdtemp(prefix="pcm-checkpoint-")}
    variables = {**os.environ, **own, **job["env"]}
    # The image may have no locale, and Python would then refuse text that is not ASCII.
    environment = {encode(name): encode(value) for name, value in variables.items()}
    # The supervisor passes a stop on to the job's programs, and waits for them.
    words = ["/bin/sh", "-c", branch["supervisor"], "pcm", *job["arguments"]]
    command = [encode(word) for word in words]
    if os.environ.get("DATA_DOWNLOAD_METHOD") != "MOXING":
        # Python ignores this signal, and the job's programs would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execve(command[0], command, environment)
    process = subprocess.Popen(command, env=environment)
    signal.signal(signal.SIGTERM, lambda number, frame: process.terminate())
    code = process.wait()
    send_output()
    sys.exit(code if code >= 0 else 128 - code)


def restore_files(folders: "list[str]", renamed: "dict[str, str]", executable: "list[str]") -> None:
    """Put back what Git, or OpenI's copy of the branch, does not keep."""
    for folder in folders:
        os.makedirs(encode(folder), exist_ok=True)
    for stored_as, path in renamed.items():
        shutil.copyfile(encode(stored_as), encode(path))
    for path in executable:
        os.chmod(encode(path), 0o755)


def send_output() -> None:
    """Send the output from a centre that does not mount its folder. Only this package can."""
    try:
        from c2net.context import upload_output  # type: ignore[import-not-found]

        upload_output()
    except Exception as error:
        print("pcm: the c2net package could not send the output:", error, file=sys.stderr)


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


if __name__ == "__main__":
    main()
