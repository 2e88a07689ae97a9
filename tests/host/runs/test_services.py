"""A run whose credentials stop working."""

import json

import pytest

from digline.core import run_from_json
from tests.support.model_server import Raw, Says

OK, DENIED = Raw(body={"text": "yes"}), Raw(401)
CONTAINS = 'type = "contains"\nneedle = "yes"'
JUDGED = 'type = "llm_rubric"\nrubric = "Good?"\nthreshold = 0.5\ntolerance = 0\njudge = "openai/j"'
SERVICE = 'type = "http"\nurl = "${WHERE}"\noutput_path = "text"\nbody = {}'


@pytest.fixture
def write(tmp_path, server, monkeypatch):
    def suite(target=SERVICE, check=CONTAINS):
        head = '[suite]\ntenant = "acme"\nenvironment = "test"\nname = "s"\ncases = "cases.json"'
        (tmp_path / "suite.toml").write_text(f"{head}\n[target]\n{target}\n[[assertions]]\n{check}")

    monkeypatch.setenv("WHERE", server.url)
    (tmp_path / "prompt.md").write_text("Hello")
    (tmp_path / "cases.json").write_text(json.dumps([{"id": f"c{n}"} for n in range(8)]))
    return suite


def errors(folder):
    (path,) = folder.glob(".digline/acme/runs/s/*.json")
    return sum(case.errored for case in run_from_json(path.read_text("utf-8")).results)


def test_the_run_stops_and_goes_on_at_the_same_host_only(cli, write, server, tmp_path, monkeypatch):
    write()
    server.script = [OK, OK, DENIED]
    assert "--resume" in cli("run", "--jobs", 1, expect=64).err and len(server.seen) == 5
    server.script = [OK]
    monkeypatch.setenv("WHERE", server.url.replace("127.0.0.1", "localhost"))
    assert "cannot be resumed" in cli("run", "--resume", expect=64).err
    monkeypatch.setenv("WHERE", f"{server.url}?code=new")
    cli("run", "--resume")
    assert (errors(tmp_path), len(server.seen)) == (0, 11)


def test_denials_here_and_there_are_errors_of_their_cases(cli, write, server, tmp_path):
    write()
    server.script = [DENIED, DENIED, OK, DENIED, DENIED, OK]
    cli("run", "--jobs", 1)
    assert errors(tmp_path) == 4


def test_keeping_the_errors_takes_the_run_to_its_end(cli, write, server, tmp_path):
    write()
    server.script = [DENIED]
    cli("run", expect=64)
    cli("run", "--resume", "--keep-errors", expect=2)
    assert errors(tmp_path) == 8


@pytest.mark.parametrize(
    ("provider", "denial", "said"),
    [
        ("openai", Raw(429, {"error": {"type": "insufficient_quota"}}), "quota is exhausted"),
        ("anthropic", DENIED, "401"),
        ("bedrock", Raw(403, headers={"x-amzn-ErrorType": "ExpiredTokenException"}), "expired"),
    ],
)
def test_a_model_that_denies_access_stops_the_run(cli, write, server, provider, denial, said):
    write(f'type = "provider"\nprovider = "{provider}/m"\nprompt_file = "prompt.md"\nmax_tokens = 9')
    server.script = [Says(), denial]
    assert said in cli("run", "--jobs", 1, expect=64).err


@pytest.mark.parametrize("provider", ["openai"])
def test_so_does_a_judge(cli, write, server, provider):
    write(check=JUDGED)
    server.script = [lambda body: DENIED if body else OK]
    assert "a judge" in cli("run", "--jobs", 1, expect=64).err
