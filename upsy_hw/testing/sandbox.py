"""Keeps a suite's sessions away from the lab's own records and subjects."""

from pathlib import Path

import pytest


class Sandboxed:
    @pytest.fixture(autouse=True)
    def _sandbox(self, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
        """The working folder stays, so that a relative `file.py:Class` is still found."""
        monkeypatch.setenv("UPSY_HOME", str(tmp_path / "home"))
        self._folder = tmp_path
