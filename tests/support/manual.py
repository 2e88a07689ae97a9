"""The examples in a page of the manual, as a shell script."""

import os
import re
import socket
import subprocess
from pathlib import Path

from tools.system_packages import bubblewrap

# A block with a title is a file to write. A `python` or `sh` block is run, and `# exits N` is held to.
BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.S | re.M)


def script_of(text):
    lines = ["trap 'kill $(jobs -p) 2>/dev/null || true' EXIT"]
    for language, title, body in BLOCK.findall(text):
        if title:
            lines.append(f"cat > {title} <<'END'\n{body}END")
        elif language == "python":
            lines.append(f"python - <<'END'\n{body}END")
        elif language == "sh":
            expected = r"code=0; \1 || code=$?; [ $code = \2 ]"
            lines.append(re.sub(r"^(.*?) +# exits (\d+).*$", expected, body, flags=re.M))
    return "\n".join(lines) if len(lines) > 1 else None


def follow(page, digline, folder):
    """Run a page's examples as they are written, but on a free port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        script = script_of(page.read_text("utf-8")).replace("8000", str(free.getsockname()[1]))
    bubblewrap()
    env = os.environ | {"PATH": f"{Path(digline).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-euxc", script], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
