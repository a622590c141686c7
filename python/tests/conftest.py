import os

import pytest

import noloss


@pytest.fixture(autouse=True)
def sealed(tmp_path, monkeypatch):
    """An empty project folder and home, and no variable of an engine's or of noloss's."""
    for name in set(os.environ) - {"PATH", "SYSTEMROOT", "PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for folder in ("home", "project"):
        (tmp_path / folder).mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path / "project")


@pytest.fixture
def thread(sealed):
    return noloss.Thread("ticket", db="ledger.db")
