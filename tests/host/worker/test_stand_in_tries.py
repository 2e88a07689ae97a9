import pytest

from digline.host.cases.drafts import variable_field
from digline.store.name_table import minting
from digline.store.requests.folders import SCRATCH
from digline.store.runs.documents import keys_with_trials

pytestmark = pytest.mark.slow
BODY = """
name = case.vars["name"]
print("asked", name)
if name == "Crash":
    raise OSError("down")
if name == "Die":
    __import__("os")._exit(3)
if name[0] == "O":
    return Response("Go away")
"""


def test_a_stand_in_is_tried_alone_on_the_runs_commit_and_the_house_sees_no_request(pipeline):
    key = pipeline.run(pipeline.use_function(BODY)).run
    pipeline.use_function()  # the branch has been mended since
    with minting(pipeline.stored) as mint:
        form = f"{pipeline.suite}/runs/{key}/stand-in/{mint('case', 'ottavia-17')}"
    editor, requests = pipeline.server.person("editor"), pipeline.api.get(f"/api/v1{pipeline.suite}/requests")
    outcomes = {
        "Oscar": "Fails in the same way",
        "Bruno": "Passes every check",
        "Crash": "Fails in another way",
        "Die": "Could not be run",
    }
    pages = {
        name: editor.submit(form, act="try", **{variable_field("name"): name}).headers["location"]
        for name in outcomes
    }
    assert "No worker is alive" in editor.get(pages["Oscar"]).text
    assert pipeline.api.get(requests.url).text == requests.text
    pipeline.work()
    for name, words in outcomes.items():
        page = editor.get(pages[name]).text
        assert words in page and f"asked {name}" in page and "asked Anna" not in page
    assert pipeline.api.get(requests.url).text == requests.text
    assert keys_with_trials(pipeline.stored) == [key] and SCRATCH.keys(pipeline.stored) == []

    editor.submit(pages["Oscar"], act="save", **{variable_field("name"): "Olga"})
    assert "Fails in the same way" not in editor.get(pages["Oscar"]).text
