"""A suite written as data, against a real HTTP service."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from digline.core import Accuracy, Contains, LatencyBudget, Length, Repeated, run_from_json
from digline.host import load_suite
from digline.host.runs.runner import run_suite
from digline.host.suites.checkout import SuiteOptions, open_checkout
from digline.run import Case
from tests.support import parties
from tests.support.builders import suite_of

SUITE = """
[suite]
tenant = "acme"
environment = "test"
name = "support"
cases = "cases.json"
record_responses = true

[target]
type = "http"
url = "http://127.0.0.1:{port}/ask"
output_path = "choices.0.text"
config_path = "config"
headers = {{ Authorization = "Bearer ${{SERVICE_KEY}}" }}
body = {{ ask = {{ text = "case.vars.question" }}, channel = "web" }}

[[assertions]]
type = "contains"
needle = "città"

[[assertions]]
type = "latency_budget"
max_ms = 60000
tolerance = "1/10"

[[assertions]]
type = "repeated"
samples = 3
min_agreement = "2/3"
inner = {{ type = "length", minimum = 1 }}

[[assertions]]
type = "accuracy"
over = "contains"
threshold = "1/2"
tolerance = 0
"""
QUESTION = 'la "città"\nC:\\new'
CASES = [{"id": "a", "label": "positive", "vars": {"question": QUESTION}}]


@pytest.fixture
def service(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seen.append((self.path, self.headers["Authorization"], body))
            status, reply = server.reply or (
                200,
                {"choices": [{"text": body["ask"]["text"]}], "config": server.config},
            )
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.reply = [], None
        server.config = {
            "provider": "p",
            "model": "m",
            "top_p": None,
            "base_url": "https://u:s3cret@h.example/v1",
        }
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("SERVICE_KEY", "s3cret")
        (tmp_path / "suite.toml").write_text(SUITE.format(port=server.server_port), "utf-8")
        (tmp_path / "cases.json").write_text(json.dumps(CASES, ensure_ascii=False), "utf-8")
        yield server
        server.shutdown()


def stored_text(folder):
    return next(folder.glob(".digline/acme/runs/support/*.json")).read_text("utf-8")


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def test_the_service_gets_the_case_byte_for_byte_and_its_secret_is_not_stored(cli, service, tmp_path):
    cli("run")
    assert service.seen == [("/ask", "Bearer s3cret", {"ask": {"text": QUESTION}, "channel": "web"})]
    run = run_from_json(stored_text(tmp_path))
    assert run.results[0].passes and run.target_config.values == {
        "provider": "p",
        "model": "m",
        "base_url": "h.example",
    }
    assert "s3cret" not in stored_text(tmp_path)


def test_both_forms_of_a_suite_have_one_hash(service, tmp_path):
    checks = [Contains("città"), LatencyBudget(60000, 0.1), Repeated(Length(1), 3, "2/3")]
    python = suite_of(checks, [Case("z", label="negative")], run_assertions=[Accuracy("contains", 0.5, 0)])
    assert load_suite(str(tmp_path / "suite.toml"))[0].config_hash() == python.config_hash()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_load_the_same(service, tmp_path, encoding):
    clean, _ = load_suite(str(tmp_path / "suite.toml"))
    for path in (tmp_path / "suite.toml", tmp_path / "cases.json"):
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert load_suite(str((tmp_path / "suite.toml").rename(tmp_path / "SUITE.TOML")))[0] == clean


@pytest.mark.parametrize(
    ("reply", "reason"),
    [((500, {}), "500"), ((307, {}), "307"), ((200, {"config": {}}), "nothing at choices.0.text")],
)
def test_a_bad_reply_is_an_error_and_a_redirect_is_not_followed(cli, service, tmp_path, reply, reason):
    service.reply = reply
    cli("run", expect=2)
    assert reason in run_from_json(stored_text(tmp_path)).results[0].verdicts[0].reason
    assert [path for path, *_ in service.seen] == ["/ask"] * 4


def test_another_system_than_the_expected_one_is_an_error(cli, service, tmp_path):
    edit(tmp_path / "suite.toml", "config_path", 'expect_config = { model = "other" }\nconfig_path')
    cli("run", expect=2)
    assert "another model" in stored_text(tmp_path)


def test_a_service_that_is_down_is_refused_before_any_case(cli, service, tmp_path):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        edit(tmp_path / "suite.toml", str(service.server_port), str(unheard.getsockname()[1]))
        assert "does not answer" in cli("run", expect=64).err
    assert not list(tmp_path.glob(".digline/*/journal"))


def test_the_owner_can_bring_the_cases(cli, service, tmp_path):
    (tmp_path / "cases.json").rename(tmp_path / "owned.json")
    cli("run", "--cases", "owned.json")
    assert run_from_json(stored_text(tmp_path)).results[0].case_id == "a"


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("suite.toml", "needle", "neadle", ["suite.toml", "[[assertions]] #1", "Did you mean needle?"]),
        ("suite.toml", '"contains"\nneedle', '"contain"\nneedle', ["Did you mean contains?"]),
        ("suite.toml", "[target]", "[targets]", ["Did you mean target?"]),
        ("suite.toml", "max_ms = 60000", "", ["#2", "max_ms is missing"]),
        ("suite.toml", "= true", '= "no"', ["[suite]", "record_responses cannot be 'no'"]),
        ("suite.toml", "[suite]", "[suite]\ndisclosure = {}", ["cannot widen"]),
        ("suite.toml", "[suite]", "[suite", ["not valid TOML", "line 2"]),
        ("suite.toml", "SERVICE_KEY", "UNSET_KEY", ["UNSET_KEY is not set"]),
        ("suite.toml", "vars.question", "vars.domanda", ["'a'", "case.vars.domanda"]),
        ("cases.json", '"label"', '"lable"', ["cases.json", "#1", "Did you mean label?"]),
        ("cases.json", '"a"', "[7]", ["id cannot be [7]"]),
        ("cases.json", "}]", "},]", ["not valid JSON", "line 1"]),
        ("cases.json", '"label"', '"id": "b", "label"', ["id", "twice"]),
    ],
)
def test_a_slip_is_refused_with_its_place_and_its_fix(cli, service, tmp_path, file, old, new, said):
    edit(tmp_path / file, old, new)
    error = cli("run", expect=64).err
    assert [words for words in said if words not in error] == []
    assert not service.seen and not list(tmp_path.glob(".digline/*/journal"))


def test_a_resumed_run_does_not_join_the_answers_of_two_models(cli, service, tmp_path):
    (tmp_path / "cases.json").write_text(json.dumps([*CASES, CASES[0] | {"id": "b"}]))

    def interrupt(finished, again):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_suite(open_checkout(SuiteOptions(tmp_path, tmp_path)), jobs=1, on_progress=interrupt)
    edit(tmp_path / "suite.toml", "/ask", "/other")
    assert "the target" in cli("run", "--resume", expect=64).err
    edit(tmp_path / "suite.toml", "/other", "/ask")
    service.config["model"] = "new"
    cli("run", "--resume")
    run = run_from_json(stored_text(tmp_path))
    assert ([case.errored for case in run.results], run.target_config.values["model"]) == ([False, True], "m")


def test_the_rules_load_without_the_cases_or_the_target(service, tmp_path):
    whole, _ = load_suite(str(tmp_path / "suite.toml"))
    (tmp_path / "cases.json").unlink()
    edit(tmp_path / "suite.toml", "http://", "set by the owner ")
    rules, loaded = load_suite(str(tmp_path / "suite.toml"), rules_only=True)
    assert (rules.config_hash(), rules.assertions) == (whole.config_hash(), whole.assertions)
    assert loaded.target is None


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("\n", "\r", "no run yet"),
        ("name = ", "name\u00a0= ", "NO-BREAK SPACE"),
        ('"greets"', "\u201cgreets\u201d", "LEFT DOUBLE QUOTATION MARK"),
        ("[suite]", "```toml\n[suite]", "code fence"),
    ],
)
def test_a_suite_as_people_save_or_paste_it(cli, tmp_path, old, new, said):
    (tmp_path / "suite.toml").write_bytes(parties.SUITE.replace(old, new).encode())
    assert said in cli("list", expect=0 if new == "\r" else 64).err
