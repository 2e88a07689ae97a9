"""Find the programs that the tests need, and install those that are missing."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from filelock import FileLock

# The first is the quickest.
_CHROMIUMS = (
    "chromium-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
)


def chromium() -> str | None:
    """Its path, or None for Playwright's own build. Raises if there is no way to get one."""
    with _one_at_a_time():
        if not (
            found := _from_debian("chromium-headless-shell", *_CHROMIUMS)
            or _from_debian("chromium", *_CHROMIUMS)
        ):
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        return found


def bubblewrap() -> str:
    """Its path. The tests of confinement are never skipped, so without it they fail."""
    with _one_at_a_time():
        if not (found := _from_debian("bubblewrap", "bwrap")):
            raise RuntimeError("The tests need bubblewrap. Install it, as with: sudo apt install bubblewrap")
        return found


def program(name: str, package: str) -> str:
    """The path of one that Debian has in that package."""
    with _one_at_a_time():
        if not (found := _from_debian(package, name)):
            raise RuntimeError(f"The tests need {name}. Install it, as with: sudo apt install {package}")
        return found


def _one_at_a_time() -> FileLock:
    return FileLock(Path(tempfile.gettempdir()) / f"digline-packages-{Path.home().name}.lock")


def _from_debian(package: str, *programs: str) -> str | None:
    if not any(map(shutil.which, programs)) and shutil.which("apt-get") and os.geteuid() == 0:
        quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-q"], check=False)
        subprocess.run(["apt-get", "install", "-qy", package], env=quiet, check=False)
    return next(filter(None, map(shutil.which, programs)), None)
