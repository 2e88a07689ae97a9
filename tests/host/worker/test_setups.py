"""The application's environment is its own, and is made once."""

import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
import uv

from digline.store.requests.folders import SETUPS
from digline.store.runs.documents import read_run
from tests.support.packages import Index
from tests.support.pipeline import function_that
from tools.catalogues import ROOT
from tools.system_packages import program

NODE = """\
require("http").createServer(async (request, reply) => {
  let body = "";
  for await (const part of request) body += part;
  reply.end(JSON.stringify({answer: body && `${require("greeting")} ${JSON.parse(body).name}`}));
}).listen(8000, "127.0.0.1");
"""
FASTAPI = """\
import fastapi, pydantic

assert pydantic.VERSION.startswith("1.")
app = fastapi.FastAPI()

class Asked(pydantic.BaseModel):
    name: str

@app.post("/answer")
def answer(asked: Asked):
    return {"answer": f"Hello {asked.name}"}
"""
PROJECT = '[project]\nname = "own"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["greeting"]\n'
IN_PROCESS = """\
from app import Asked, answer
from digline.core import Contains, JsonSchema, Regex
from digline.run import Response, Suite, load_cases

def target(case):
    return Response(answer(Asked(name=case.vars["name"]))["answer"])

suite = Suite("acme", "staging", "support", [Contains("Hello"), Regex("^H")], load_cases("own.json"))
"""


@pytest.fixture
def index(tmp_path, pipeline):
    with ExitStack() as stack:

        def serve(**options):
            served = Index(tmp_path / "index" / "simple", stack, **options)
            served.add("greeting", {"greeting.py": "WORD = 'installed'"})
            pipeline.configure(setup_services=[served.service])
            return served

        yield serve


def passes(pipeline, commit):
    request = pipeline.run(commit)
    assert request.state == "done", pipeline.log(request)
    return all(case.passes for case in read_run(pipeline.stored, request.run).results)


@pytest.mark.installs
@pytest.mark.long
def test_a_fastapi_application_that_pins_pydantic_1_runs_as_a_service_and_as_a_function(pipeline, index):
    served, pins = index(), ["fastapi==0.99.1", "pydantic==1.10.22", "uvicorn==0.23.2", "openai==1.3.9"]
    subprocess.run([sys.executable, "-m", "pip", "download", "-q", "-d", served.folder, *pins], check=True)
    setup = f"pip install -q --no-compile --no-index --find-links {served.url} -r requirements.txt"
    pipeline.configure(setup=setup, setup_key=["requirements.txt"], start="uvicorn app:app", ready=None)
    pipeline.commit({"app.py": FASTAPI, "requirements.txt": "\n".join(pins)})
    pipeline.with_baseline()
    pipeline.verdict(pipeline.pull_request({"app.py": FASTAPI.replace("Hello", "Bye")}), expect=1)

    pipeline.configure(file="suite.py", start=None, name="function")
    own = {"suite.py": "import openai\n" + IN_PROCESS, "own.json": '[{"id": "a", "vars": {"name": "A"}}]'}
    pipeline.owner("queue", "add", "--tenant", "acme", "--name", "function", "--commit", pipeline.commit(own))
    assert "function" in (done := pipeline.work().out) and "  done" in done


@pytest.mark.installs
@pytest.mark.long
def test_what_poetry_installed_is_used(pipeline, index):
    served = index()
    subprocess.run(
        [sys.executable, "-m", "pip", "download", "-q", "-d", served.folder, "poetry==2.1.3"], check=True
    )
    source = f'[[tool.poetry.source]]\nname = "own"\nurl = "{served.url}"\n'
    pipeline.commit({"pyproject.toml": PROJECT + source, "own/__init__.py": ""})
    setup = f"pip install -q --no-compile --no-index --find-links {served.url} poetry && poetry install"
    for options in ("", "[virtualenvs]\nin-project = true\n"):
        pipeline.commit({"poetry.toml": options})
        assert passes(pipeline, pipeline.use_function("import own, greeting", setup=setup))


def test_a_node_application_goes_from_commit_to_verdict(pipeline):
    program("npm", "npm")
    package = {"greeting/package.json": '{"name": "greeting", "version": "1.0.0"}', "package.json": "{}"}
    pipeline.configure(setup="npm install --offline --no-audit ./greeting", start="node app.js", ready=None)
    pipeline.commit({"app.js": NODE, "greeting/index.js": "module.exports = 'Hello'", **package})
    pipeline.with_baseline()
    pipeline.verdict(pipeline.pull_request({"greeting/index.js": "module.exports = 'Bye'"}), expect=1)


def test_the_systems_java_starts(pipeline):
    program("javac", "default-jdk-headless")
    code = "class A { public static void main(String[] a) throws Exception { System.out.println(RANDOM); } }"
    pipeline.commit({"A.java": code.replace("RANDOM", "java.security.SecureRandom.getInstanceStrong()")})
    assert passes(pipeline, pipeline.use_function(setup="java A.java"))


def test_the_environment_that_uv_made_is_used_and_a_private_authority_is_trusted(
    pipeline, index, monkeypatch
):
    program("node", "nodejs")
    served = index(private=True)
    pipeline.commit({"pyproject.toml": PROJECT})
    steps = [
        f"{uv.find_uv_bin()} sync --default-index {served.url}",
        f"pip download --retries 0 --index-url {served.url} greeting",
        f"node -e \"require('https').get('{served.url}', reply => process.exit())\"",
    ]
    code = "import greeting; assert '.venv' in sys.prefix"
    for step in steps:
        assert (
            pipeline.run(pipeline.use_function(code, setup=step + " && touch done")).failure.cause
            == "setup_failed"
        )
    monkeypatch.setenv("SSL_CERT_FILE", str(served.authority))
    assert passes(pipeline, pipeline.use_function(code, setup=" && ".join(steps)))


def test_the_workers_packages_stand_in_for_none_that_the_application_forgot(pipeline):
    request = pipeline.run(pipeline.use_function("import starlette"))
    assert "No module named 'starlette'" in pipeline.log(request)


def test_a_suite_with_samples_measures_and_a_prompt_runs(pipeline):
    shutil.copytree(ROOT / "tests/browser/releases/1-first", pipeline.repository, dirs_exist_ok=True)
    pipeline.configure(file="suite.py", start=None, ready=None, cases=str(pipeline.repository / "cases.json"))
    pipeline.commit({})
    pipeline.with_baseline()
    shorter = (ROOT / "tests/browser/releases/5-shorter-prompt/prompt.md").read_text("utf-8")
    red = pipeline.verdict(pipeline.pull_request({"prompt.md": shorter}), expect=1).out
    assert "informazione completa" in red and "prompt.md differs from the approved version." in red


def test_a_set_up_is_used_again_but_a_pull_requests_never_for_the_branch(pipeline, index):
    served = index()
    fetch = f"python -c \"import urllib.request as r; r.urlopen('{served.url}')\""
    code = "print(open('made-by').read(), open('version').read(), os.path.exists('old'))"
    pipeline.set_cases("Anna")
    pipeline.commit({"lock": "1", "version": "first", "old": ""})
    pipeline.use_function(code, setup=f"{fetch} && cp version made-by", setup_key=["lock"])
    pipeline.with_baseline()
    pipeline.work()
    assert len(served.calls) == 1

    (pipeline.repository / "old").unlink()
    assert "first second False" in pipeline.log(pipeline.run(pipeline.commit({"version": "second"})))
    assert len(served.calls) == 1
    change = pipeline.pull_request({"lock": "2", "version": "proposed"})
    assert "proposed proposed" in pipeline.log(pipeline.run(change)) and len(served.calls) == 2
    pipeline.merge(change)
    assert "merged merged" in pipeline.log(pipeline.run(pipeline.commit({"version": "merged"})))

    pipeline.configure(setups_mb=1, setup="head -c 600000 /dev/urandom > filler")
    pipeline.run(pipeline.commit(function_that("pass")))
    assert (
        600_000 < sum(path.stat().st_size for path in SETUPS.folder(pipeline.stored).rglob("*.tar")) <= 2**20
    )


def test_a_set_up_that_installs_a_copy_of_its_commit_serves_no_other(pipeline):
    copying = """mkdir a.dist-info && echo '{"dir_info": {}}' > a.dist-info/direct_url.json"""
    pipeline.commit({"lock": "1", "version": "first"})
    pipeline.run(
        pipeline.use_function(
            "print(open('copy').read())", setup=f"{copying}; cp version copy", setup_key=["lock"]
        )
    )
    assert "second" in pipeline.log(pipeline.run(pipeline.commit({"version": "second"})))
