"""The examples in a page of the manual, as a shell script."""

import re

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
