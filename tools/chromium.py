"""Find a Chromium for the browser tests, and get one if there is none."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def chromium() -> str | None:
    """Its path, or None for Playwright's own build. Raises if there is no way to get one."""
    with FileLock(Path(tempfile.gettempdir()) / f"digline-chromium-{Path.home().name}.lock"):
        if not _on_path() and shutil.which("apt-get") and os.geteuid() == 0:
            quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
            subprocess.run(["apt-get", "update", "-q"], check=False)
            subprocess.run(["apt-get", "install", "-qy", "chromium"], env=quiet, check=False)
        if not _on_path():
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        return _on_path()


def _on_path() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)
