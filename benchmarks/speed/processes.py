"""Run whole processes and measure them. It needs Linux or macOS."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
VOIRDIRE = Path(sys.executable).with_name("voirdire")
PEERS = {"autoevals": ("autoevals==0.4.1", "openai"), "deepeval": ("deepeval==4.3.1",)}

_LEFT_OUT = ("OPENAI_", "PYTHONDONTWRITEBYTECODE")
_ENVIRONMENT = {
    **{name: value for name, value in os.environ.items() if not name.startswith(_LEFT_OUT)},
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "OPENAI_BASE_URL": "http://127.0.0.1:9/v1",
}


@dataclass(frozen=True)
class Measured:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str

    @property
    def json(self) -> dict:
        return json.loads(self.output)


def measure(*command: object, cwd: Path) -> Measured:
    """From the start of the process to its exit. It must succeed."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [*map(str, command)], cwd=cwd, env=_ENVIRONMENT, stdout=output, stderr=errors
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(process.args)} failed:\n{output.read()[-2000:]}{errors.read()[-2000:]}")
        peak_bytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Measured(seconds, used.ru_utime + used.ru_stime, peak_bytes / 1e6, output.read())


@contextmanager
def endpoint(latency: float = 0) -> Iterator[str]:
    """The address of a fresh endpoint, in a process of its own."""
    command = [sys.executable, HERE / "endpoint.py", str(latency)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process.stdout.readline().strip()


@contextmanager
def scheduler() -> Iterator[str]:
    """The address of a Dask scheduler that runs in this process, with one worker in another."""
    from distributed import LocalCluster

    no_dashboard = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", **no_dashboard) as cluster:
        yield cluster.scheduler_address


def take_requests(url: str) -> dict:
    """The `count` of requests since this was last called, and the `prompts` of the first 5,000."""
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return json.load(response)


def install_peer(name: str, folder: Path) -> None:
    """Into an environment of its own, compiled so that its first run is not slowed."""
    environment = folder / name
    if (environment / ".installed").exists():
        return
    if not shutil.which("uv"):
        sys.exit("The peers are installed with uv, which is not on PATH.")
    subprocess.run(["uv", "venv", "-q", "--clear", "--python", sys.executable, environment], check=True)
    install = ["uv", "pip", "install", "-q", "--compile-bytecode", "--python", environment / "bin" / "python"]
    subprocess.run([*install, *PEERS[name]], check=True)
    (environment / ".installed").touch()


def leave_the_network() -> bool:
    """Start this program again with loopback alone, where Linux allows it, so that no telemetry leaves."""
    isolated = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if "BENCHMARK_ISOLATED" in os.environ:
        return True
    if shutil.which("unshare") and subprocess.run([*isolated, "true"], capture_output=True).returncode == 0:
        os.execvpe("unshare", [*isolated, *sys.orig_argv], {**os.environ, "BENCHMARK_ISOLATED": "1"})
    return False
