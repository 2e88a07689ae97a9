"""Stands in for a model. It words each answer anew, and now and then leaves a fact out."""

import json
import random
from pathlib import Path

# A later file overrides an earlier one. Each topic has its wordings, of which one is drawn.
WORDINGS: dict[str, list[str]] = {
    topic: wordings
    for file in sorted(Path(__file__).parent.glob("answers*.json"), key=lambda file: file.stem)
    for topic, wordings in json.loads(file.read_text("utf-8")).items()
}


def answer(question: str) -> str:
    topic = next((each for each in WORDINGS if each in question.lower()), "_unknown")
    return f"{random.choice(WORDINGS['_opening'])} {random.choice(WORDINGS[topic])}".strip()
