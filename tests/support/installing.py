"""Install the package outside the checkout, with no network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
UV = shutil.which("uv")


def run(*command, status=0, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    if done.returncode and command[0] == UV and "network was disabled" in " ".join(done.stderr.split()):
        pytest.skip("needs the build backend in uv's cache, where `uv sync` puts it")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def wheel(folder):
    run(UV, "build", "--offline", "--out-dir", folder, ROOT)  # by way of the source archive
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


def installed(source, folder):
    """The `voirdire` command, and the options with which to run it in an empty folder."""
    if UV is None:
        pytest.skip("needs uv")
    target, home = folder / "installed", folder / "home"
    home.mkdir()
    run(
        UV,
        "pip",
        "install",
        "--offline",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        target,
        source(folder),
    )
    packages = {path.name for path in target.iterdir() if "." not in path.name}
    assert packages == {"bin", "voirdire", "voirdire_shop", "voirdire_starter"}
    assert (target / "voirdire" / "py.typed").exists()
    # Without `site`, the checkout's editable install is not on the path, and the dependencies are.
    dependencies = Path(pytest.__file__).parents[1]
    path = os.pathsep.join(map(str, [target, dependencies]))
    return [sys.executable, "-S", "-m", "voirdire"], {"cwd": home, "env": {**os.environ, "PYTHONPATH": path}}
