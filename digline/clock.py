"""Timestamps. The core reads no clock."""

from datetime import UTC, datetime, timedelta


def timestamp(moment: datetime | None = None) -> str:
    """An ISO 8601 time, now by default. It always has microseconds, so that keys sort by time."""
    return (moment or datetime.now(UTC)).isoformat(timespec="microseconds")


def parse_moment(text: str) -> datetime:
    """Parse an ISO 8601 time. One that names no zone is taken as UTC."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def just_after(moment: str) -> str:
    """For a run that is made of another's answers, and needs a key of its own beside that one's."""
    return timestamp(parse_moment(moment) + timedelta(microseconds=1))
