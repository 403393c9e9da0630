import subprocess
import sys

import pytest


@pytest.fixture(scope="session", autouse=True)
def cached_kernels():
    """Code just compiled may round otherwise than code from the cache, and tests compare across processes."""
    subprocess.run([sys.executable, "-c", "import voxsieve.dsp; voxsieve.dsp.warm_up()"], check=True)


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
