"""From the owner's first run to an erasure, through a real server."""

import io
import re

from tests.support.builders import DIGLINE, serving
from tests.support.parties import APPLICATION
from tests.support.site import PASSWORD, Person

SUITE = "/tenants/acme/suites/support"
NAMES = re.compile("ottavia|quaglia|zeno|neri|widows|students", re.IGNORECASE)


def test_the_whole_story(parties, monkeypatch):
    house, owner = parties.house, parties.owner
    first = parties.measure()
    monkeypatch.setattr("sys.stdin", io.StringIO(PASSWORD))
    owner("user", "add", "dpo", "--role", "owner", "--tenant", "acme", "--password-stdin")
    monkeypatch.setenv("DIGLINE_TOKEN", owner("token", "create", "--role", "house", "--tenant", "acme").out)
    with (
        serving(DIGLINE, "serve", "--store", parties.store, "--port", 0) as (url, _),
        Person(base_url=url) as dpo,
    ):
        pull = ("pull", "--from", url, "--tenant", "acme", "--name", "support")
        assert "approved a baseline" in house(*pull, expect=64).err
        dpo.submit("/login", username="dpo", password=PASSWORD)
        assert dpo.submit(f"{SUITE}/runs/{first}/promote", reason="Ottavia is greeted").status_code == 303

        house(*pull)
        parties.commit()
        assert parties.git("ls-files", ".digline").split() == [
            f".digline/acme/projected/support.{extension}" for extension in ("json", "key", "policy")
        ]
        assert house("verify").out.count("Holds.") == 2

        rude = APPLICATION.replace(
            "    return", "    if 'Ott' in case.vars['name']: return Response('No')\n    return"
        )
        broken = parties.commit({"app.py": rude})
        parties.measure()
        house(*pull, "--run", "latest", "--out", "../run.json")
        gate = ("gate", "../run.json", "--suite", "suite.toml", "--commit", broken)
        log = house(*gate, expect=1).out
        assert "1 of 2 cases got worse" in log and "greets" in log and "Names stay with the owner" in log
        assert not NAMES.search(log)

        page = dpo.submit(f"{SUITE}/resolve", text=log).text
        assert "ottavia-quaglia" in page and "zeno-neri" not in page

        found = dpo.submit(f"{SUITE}/erase", matching="Ottavia").text
        (token,) = re.findall(r'name="offered" value="([^"]+)"', found)
        chosen = {"offered": token, f"case-{token}": "erase", "confirm": "1", "erase": "1"}
        done = dpo.submit(f"{SUITE}/erase", matching="Ottavia", **chosen)
        receipt = dpo.get(done.headers["location"])
        assert "1 case was erased" in receipt.text and token in log

        house(*pull, "--run", "latest", "--out", "../run.json")
        assert house(*gate, expect=1).out == log
        house(*pull)
        assert parties.git("status", "--porcelain") == ""
        page = dpo.submit(f"{SUITE}/resolve", text=log).text
        assert "1 token is of an erased case" in page and "ottavia" not in page.lower()

    assert not NAMES.search(parties.git("log", "--patch").replace("'Ott'", ""))
    assert not [p for p in parties.store.rglob("*") if p.is_file() and b"ottavia" in p.read_bytes().lower()]
    done = owner("activity").out
    for act in ("Signed in", "Approved the first", "Took results", "into", "Erased 1 case", "Made API token"):
        assert act in done
    owner("activity", "--verify")
