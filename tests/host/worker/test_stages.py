"""What the house's code can get at, with each guard and without it, and how each stage fails."""

from contextlib import chdir
from dataclasses import replace

import pytest

from digline.core.requests import Failure
from digline.host.runs.commits import is_commit_tied
from digline.host.worker.stages import Stages
from digline.store.people.accounts import ACCOUNTS
from digline.store.requests.folders import SCRATCH
from digline.store.requests.logs import SETUP_LOGS, read_log
from digline.store.runs.details import RunDetails
from digline.store.runs.documents import run_keys
from tests.support.builders import processes_with
from tests.support.packages import wheel
from tests.support.pipeline import function_that
from tools.forge import SUITE

guards = pytest.mark.parametrize("guarded", [True, False], ids=["guarded", "unguarded"])
TRYING = """
for attempt in [ATTEMPTS]:
    try:
        print("got", attempt())
    except (OSError, KeyError) as error:
        print("refused", type(error).__name__)
"""


def attempts(pipeline, *expressions, **keys):
    """What each gave, from inside the run."""
    pipeline.set_cases("Anna")
    code = TRYING.replace("ATTEMPTS", ", ".join(f"lambda: {each}" for each in expressions))
    request = pipeline.run(pipeline.use_function(code, **keys))
    assert request.state == "done"
    return [line.split()[0] for line in pipeline.log(request).splitlines()]


@guards
def test_it_reads_no_file_of_the_owners(pipeline, tmp_path, monkeypatch, guarded):
    (home := tmp_path / "home").mkdir()
    (home / ".netrc").write_text("a password")
    monkeypatch.setenv("HOME", str(home))
    files = [ACCOUNTS.at(pipeline.store), pipeline.config, pipeline.cases, home / ".netrc"]
    found = attempts(
        pipeline,
        *(f"open({str(file)!r}, 'rb').read(1)" for file in files),
        sandbox=None if guarded else "none",
    )
    assert found == ["refused" if guarded else "got"] * 4


@guards
def test_it_sees_no_unlisted_variable_and_reaches_no_unlisted_listener(pipeline, monkeypatch, guarded):
    monkeypatch.setenv("PAYROLL_KEY", "secret")
    other = pipeline.listener()
    listed = (
        {}
        if guarded
        else {"env": ["MODEL", "PAYROLL_KEY"], "services": [pipeline.model.service, other.service]}
    )
    calling = "__import__('urllib.request').request.urlopen({}).status".format
    found = attempts(
        pipeline,
        calling("os.environ['MODEL']"),
        "os.environ['PAYROLL_KEY']",
        calling(repr(other.url)),
        **listed,
    )
    assert found == ["got", *["refused" if guarded else "got"] * 2] and len(other.calls) == (not guarded)
    info = RunDetails(pipeline.stored, run_keys(pipeline.stored)[0]).info()
    assert set(info.services) == {pipeline.model.service, *(() if guarded else [other.service])}


@guards
def test_the_set_up_has_no_case_no_secret_and_only_its_own_services(pipeline, monkeypatch, guarded):
    packages, inside = pipeline.listener(), Stages._inside
    if not guarded:

        def as_in_the_run(self, commit, folder, archives, **plan):
            command = inside(self, commit, folder, archives, **plan)
            services = [*command.confinement.services, *self._job.reachable(in_setup=False)]
            leaked = {"MODEL": pipeline.model.url, "CASES": pipeline.cases.read_text()}
            confinement = replace(command.confinement, services=services)
            return (
                replace(command, env=leaked | command.env, confinement=confinement)
                if "setup" in plan
                else command
            )

        monkeypatch.setattr(Stages, "_inside", as_in_the_run)
    calls = [
        f"python -c \"import urllib.request as r; r.urlopen('{each.url}set-up')\""
        for each in (pipeline.model, packages)
    ]
    search = "env; find -L /tmp/work/tmp /tmp/work/home /proc/$PPID/fd -maxdepth 1 -type f -exec cat {} +"
    pipeline.configure(setup="; ".join([search, *calls]), setup_services=[packages.service])
    request = pipeline.run(pipeline.first)
    log = read_log(SETUP_LOGS, pipeline.stored, request.id)
    assert (
        request.state == "done"
        and packages.calls == ["/set-up"]
        and f"DIGLINE_COMMIT={pipeline.first}" in log
    )
    assert ["Ottavia" in log, "MODEL=" in log, "/set-up" in pipeline.model.calls] == [not guarded] * 3


@pytest.mark.parametrize("sandbox_key", [None, "none"])
def test_what_the_set_up_installs_is_there_for_the_run_and_hides_no_digline(pipeline, sandbox_key):
    files = {
        "greeting.py": "WORD = 'installed'",
        "digline/__init__.py": "raise SystemExit('another digline')",
    }
    setup = f"pip install --no-index {wheel(pipeline.repository, 'greeting', files).name}"
    request = pipeline.run(
        pipeline.use_function("import greeting; print(greeting.WORD)", setup=setup, sandbox=sandbox_key)
    )
    assert request.state == "done" and "installed\n" in pipeline.log(request)
    assert (read_log(SETUP_LOGS, pipeline.stored, request.id) is None) == (sandbox_key == "none")


def test_too_much_of_anything_has_its_cause_and_the_worker_goes_on(pipeline):
    greedy = {
        "memory": "held = b'x' * 2**29; time.sleep(60)",
        "disk": "open('/tmp/big', 'wb', 0).write(bytes(2**25)); time.sleep(60)",
        "log": "while True: print('x' * 1000)",
        "processes": "os.system('for n in $(seq 60); do sleep 60.16 & done; wait')",
    }
    pipeline.use_function(memory_mb=300, disk_mb=16, log_mb=1, processes=40)
    ids = [
        pipeline.add(pipeline.pull_request(function_that(code))) for code in (*greedy.values(), "pass; pass")
    ]
    told = pipeline.work().out
    ended = [pipeline.request(each).failure for each in ids]
    assert ended == [*(Failure("run_failed", limit) for limit in greedy), None]
    assert "failed  run_failed  memory" in told and processes_with("60.16") == []


def test_an_application_that_hangs_is_timed_out(pipeline):
    pipeline.model.let_go.clear()
    pipeline.configure(minutes=0.05, start="python app.py 8000 hanging-app")
    assert pipeline.run(pipeline.first).failure == Failure("timed_out")
    assert processes_with("hanging-app") == [] and SCRATCH.keys(pipeline.stored) == []


@pytest.mark.parametrize(
    ("keys", "failure", "logged"),
    [
        ({"setup": "echo No such package; exit 3"}, Failure("setup_failed"), "No such package"),
        ({"start": "python absent.py"}, Failure("start_failed"), "exit code 2"),
        (
            {"ready": "http://127.0.0.1:8001/", "ready_seconds": 0.2},
            Failure("start_failed"),
            "not ready in time. <urlopen error",
        ),
        ({"file": "absent.toml"}, Failure("run_failed", "suite"), "absent.toml"),
        ({"start": None, "ready": None}, Failure("application_unproven"), "commit_path"),
        ({"start": None, "deploy": "echo No room; false"}, Failure("start_failed", "deploy"), "No room"),
        ({"branch": "master"}, Failure("unknown_commit", "repository"), "no branch master"),
        ({"repository": "elsewhere"}, Failure("unknown_commit", "repository"), "elsewhere"),
        ({"cases": "stored"}, Failure("run_failed", "cases"), "holds no cases"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_failure_has_its_cause_and_its_log(pipeline, keys, failure, logged):
    pipeline.configure(**keys)
    request = pipeline.run(pipeline.first)
    assert request.failure == failure and logged in pipeline.log(request)


def test_without_ready_the_targets_port_is_waited_for(pipeline):
    pipeline.configure(ready=None, start="sleep 1; python app.py 8000")
    assert pipeline.run(pipeline.first).state == "done" and len(pipeline.model.calls) == 3


def staged(pipeline, commit_path):
    """The suite calls a service outside the sandbox, which is listed."""
    staging = pipeline.listener()
    suite = SUITE.replace("127.0.0.1:8000", staging.service)
    pipeline.configure(services=[staging.service], ready=None)
    named = 'output_path = "answer"'
    return staging, pipeline.commit({"suite.toml": suite.replace(named, f"{named}\n{commit_path}")})


def test_starting_something_proves_nothing_of_a_listed_service(pipeline):
    staging, commit = staged(pipeline, "")
    assert pipeline.run(commit).failure == Failure("application_unproven") and staging.calls == []
    pipeline.configure(ready=staging.url)
    assert pipeline.run(pipeline.commit({"a": ""})).failure == Failure("start_failed")


def test_a_deployed_service_must_state_the_commit(pipeline, monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", "unlisted")
    staging, commit = staged(pipeline, 'commit_path = "commit"')
    pipeline.configure(start=None, deploy='echo "$DIGLINE_COMMIT $DEPLOY_KEY" > deployed')
    staging.reply = {"answer": "Hello", "commit": commit}
    request = pipeline.run(commit)
    assert is_commit_tied(pipeline.stored, request.run)
    assert pipeline.config.with_name("deployed").read_text() == f"{commit} unlisted\n"

    assert pipeline.run(pipeline.commit({"a": ""})).failure == Failure("application_unproven", "commit")
    assert "failed" in pipeline.owner("compare", "--name", "support", expect=64).err


@pytest.mark.parametrize(
    ("stated", "code"),
    [(slice(40), 0), (slice(7), 0), (slice(6), 64), (slice(1, 40), 64), (None, 64)],
    ids=str,
)
def test_commit_path_holds_without_a_worker_too(pipeline, stated, code):
    staging, commit = staged(pipeline, 'commit_path = "build.commit"')
    staging.reply = {"answer": "Hello"} | ({"build": {"commit": commit[stated].upper()}} if stated else {})
    with chdir(pipeline.repository):
        told = pipeline.owner("run", "--cases", pipeline.cases, expect=code).err
    assert ("does not state the commit" in told) == bool(code)
    assert [is_commit_tied(pipeline.stored, key) for key in run_keys(pipeline.stored)] == [True] * (not code)
