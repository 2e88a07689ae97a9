from pathlib import Path

from bs4 import BeautifulSoup

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.gz"))
SUITES = "/tenants/acme/suites"
REWORDED = (
    "Merge the branch into it, and request it again",
    "It needs the branch merged into it, and a new request",
)


def as_far_as(earlier, now):
    """`now` without what a later release may add: other keys, and more sentences."""
    if isinstance(earlier, dict) and isinstance(now, dict):
        kept = {key: as_far_as(earlier[key], now[key]) for key in earlier.keys() & now.keys()}
        said = earlier.get("sentence", "").replace(*REWORDED).split(". ")
        if "sentence" in kept and all(each in kept["sentence"] for each in said):
            kept["sentence"] = earlier["sentence"]
        if (earlier.get("gate"), earlier.get("false_alarms")) == ("rules", 0.05):  # the defaults of that time
            assert (kept["gate"], kept["false_alarms"]) == ("evidence", 0.02)
            kept |= {"gate": "rules", "false_alarms": 0.05}
        if (earlier.get("house_sees"), kept.get("house_sees")) == ("tokens", "findings"):  # likewise
            kept["house_sees"] = "tokens"
        if now.get("lapsed") and earlier.get("exit_code") == 0:  # it no longer passes for other cases
            assert kept["exit_code"] == 2
            kept["exit_code"] = 0
        return kept
    if isinstance(earlier, list) and isinstance(now, list) and len(earlier) == len(now):
        return list(map(as_far_as, earlier, now))
    return now


def words(person, address):
    reply = person.get(address).raise_for_status()
    return " ".join(BeautifulSoup(reply.text, "html.parser").main.get_text(" ").split())


def lacking(text, *expected):
    return [each for each in expected if each not in text]


def files_with(text, root="."):
    """Give a name without its first letter, to find it with or without a capital."""
    files = (path for path in Path(root, ".digline").rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]


def show_tokens(cli, store):
    """Have the house see what it saw by the release's default."""
    for queue in store.glob(".digline/*/requests/*.sqlite"):
        named = ("--tenant", queue.parents[1].name, "--name", queue.stem)
        cli("policy", "--store", store, *named, "--house-sees", "tokens")
