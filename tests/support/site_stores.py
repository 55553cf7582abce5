"""The emulators of C2Net and ModelArts, with a real object store behind them."""

import json
from pathlib import Path

from pcm.emulators.c2net import C2NetEmulator
from pcm.emulators.modelarts import ModelArtsEmulator
from pcm.emulators.object_store import SiteStore

SITES = ("c2net", "c2net-copying", "v2", "v1", "v1-ascend")
"""`c2net-copying` is a centre that mounts nothing. `v1-ascend` runs jobs on Ascend cards."""

_ROOT = Path(__file__).parents[2]
_STAND_INS = _ROOT / "tests/platforms/site_store/stand_ins"


def emulator_of(site, object_store, bucket):
    store = SiteStore(object_store.url, object_store.access_key, object_store.secret_key)
    if site.startswith("c2net"):
        emulator = C2NetEmulator(run_for=None, store=store)
        emulator.copies_data = site == "c2net-copying"
        emulator.moving_for, emulator.transfer_bucket = 0, bucket
        return emulator
    emulator = ModelArtsEmulator(run_for=None, api=site[:2], store=store)
    emulator.specs = [
        spec for spec in emulator.specs if ("1npu" if site == "v1-ascend" else "1a100") in str(spec)
    ]
    return emulator


def store_settings(site, object_store, bucket):
    api = {} if site.startswith("c2net") else {"api": site[:2]}
    return object_store.settings(bucket, "site/pcm") | api | {"output_lag": "1ms"}


def run(emulator, id, **variables):
    """Run a job's command, in an image that has the site's Python packages. Return the job."""
    job, store = emulator.job(id), emulator.store
    # With two slashes, the emulator does not take a path for one inside the container.
    job.env["PYTHONPATH"] = f"/{_STAND_INS}:/{_ROOT}"
    job.env["STAND_IN_STORE"] = json.dumps([store.url, store.access_key, store.secret_key])
    job.env.update(variables)
    if not getattr(emulator, "copies_data", False):
        return emulator.run(id)
    [task], at_centre = job.request["tasks"], (emulator.transfer_bucket, f"centre/{id}")
    models = [{"model_name": each["name"], "model_url": _url(each)} for each in task["models"]]
    job.env["CODE_URL"] = _url(task["code"]) if task["code"] else ""
    job.env["PRETRAIN_MODEL_URL"] = json.dumps(models)
    job.env["OUTPUT_URL"] = "s3://" + "/".join(at_centre)
    emulator.run(id)
    emulator.write_output(id, store.read_folder(*at_centre))
    return job


def _url(mount):
    return f"s3://{mount['bucket']}/{mount['objectKey']}"
