import subprocess
import sys
from pathlib import Path

import pytest

SPEED = Path(__file__).resolve().parents[2] / "benchmarks" / "speed"


@pytest.mark.slow
def test_the_benchmark_certifies_its_judge_and_reports_a_miss():
    """On 200 conversations, starting Python alone takes more than the target allows."""
    command = [sys.executable, SPEED, "latency", "--scale", "0.02", "--repeats", "1"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (1, "")
    assert ran.stdout.splitlines()[-1].startswith("Wall time at 200 ms")
    assert "MISSED" in ran.stdout
