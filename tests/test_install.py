"""The package works outside the checkout. The whole path from a wheel is in test_path.py."""

import json
import sys

import pytest

from support.installing import git_url, installed, run
from voirdire.errors import InputError, require_extra


@pytest.mark.slow
def test_init_from_a_git_url(tmp_path):
    command, options = installed(git_url, tmp_path)
    assert json.loads(run(*command, "init", "team", "--json", **options))["created"]
    assert (options["cwd"] / "team" / "goldsets" / "star-booking" / "card.yaml").is_file()


def test_a_missing_extra_gives_the_install_command():
    with pytest.raises(InputError, match=r'pip install "\.\[serve\]"'):
        require_extra("serve", "a_module_that_is_not_installed")


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    code = "import sys; from voirdire.cli.app import build_app; build_app(); print(*sys.modules)"
    heavy = {"numpy", "scipy", "pandas", "openai", "pydantic", "sklearn", "matplotlib", "dask"}
    assert heavy.isdisjoint(run(sys.executable, "-c", code).split())
