"""The name that someone gives to a run, or to a request for one."""

from digline.core.phrases import say
from digline.core.validation import invalid
from digline.report.visible import visible

LONGEST_LABEL = 200


def require_label(label: str) -> str:
    label = label.strip()
    if len(label) > LONGEST_LABEL or visible(label) != label:
        raise invalid("--label", label, say("Use one line of up to {most} characters.", most=LONGEST_LABEL))
    return label
