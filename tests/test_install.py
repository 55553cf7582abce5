import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[1]


def console_files(root):
    """Return the console's templates, static files and catalogues, which no import would miss."""
    found = (root / "pcm/server/console").rglob("*.*")
    return {path.relative_to(root) for path in found if path.suffix not in (".py", ".pyc")}


def test_the_wheel_runs_a_job_outside_the_checkout(tmp_path):
    def call(*command, cwd=tmp_path):
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    (wheel,) = tmp_path.glob("pcm-*.whl")
    venv.create(tmp_path / "env", symlinks=True)
    python, pcm = tmp_path / "env/bin/python", tmp_path / "env/bin/pcm"
    install = ["install", "--no-index", "--no-deps", "--disable-pip-version-check", wheel]
    call(sys.executable, "-m", "pip", "--python", python, *install)
    # This lends the dependencies without a network. The editable install is not lent,
    # because Python reads no .pth file in a folder that another one added.
    (site,) = tmp_path.glob("env/lib/python*/site-packages")
    lent = (sysconfig.get_path(kind) for kind in ("purelib", "platlib"))
    (site / "dependencies.pth").write_text("\n".join(lent))
    (tmp_path / "job.yaml").write_text("command: echo hello")
    # A project's own modules of these names must not be taken for PCM's.
    for name in ("workers.py", "celeryconfig.py"):
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")

    assert call(python, "-P", "-c", "import pcm; print(pcm.__file__)").startswith(str(site))
    assert (site / "pcm/py.typed").exists()
    assert console_files(site) == console_files(ROOT)
    assert {".html", ".css", ".js", ".svg", ".po"} <= {x.suffix for x in console_files(site)}
    assert call(pcm, "--version") == f"pcm {wheel.name.split('-')[1]}\n"
    assert call(pcm, "run", "job.yaml") == "hello\n"
