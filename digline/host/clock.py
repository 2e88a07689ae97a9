"""The host reads the clock, so that the layers below it never have to."""

from datetime import UTC, datetime


def timestamp(moment: datetime | None = None) -> str:
    """Always with microseconds, so that keys sort in the order of time."""
    return (moment or datetime.now(UTC)).isoformat(timespec="microseconds")


def parse_moment(text: str) -> datetime:
    """A time that names no zone is taken as UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
