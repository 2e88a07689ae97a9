"""Which language a text is in."""

_ENOUGH = 1000  # characters
LANGUAGES = 512  # more than the library can name


def language_of(text: str, *, guess: bool = False) -> str | None:
    """A code such as "it". None if the text is too short to tell, or to `guess`."""
    import pycld2  # type: ignore[import-untyped]

    text = text[:_ENOUGH]
    if not text.isprintable():  # it refuses control characters
        text = "".join(each if each.isprintable() else " " for each in text)
    is_sure, _, found = pycld2.detect(text, isPlainText=True, bestEffort=guess)
    return str(found[0][1]) if is_sure and found[0][1] != "un" else None
