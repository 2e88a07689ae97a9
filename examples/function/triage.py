"""The application. A real one would ask a model."""

URGENT = ("stolen", "fraud", "did not make", "blocked")


def triage(message: str) -> str:
    return "urgent" if any(words in message.lower() for words in URGENT) else "routine"
