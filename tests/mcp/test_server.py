"""The server as a real client drives it, over standard input and output."""

import json
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests.support.builders import DIGLINE

pytestmark = pytest.mark.slow

SUITE = """
import os, sys
sys.path.insert(0, "src")
from digline.core import Contains
from digline.run import Case, Response, Suite
from application import ANSWER

print('{"jsonrpc": "2.0", "printed while loading')

def target(case):
    os.system(f"echo {case.id} was asked")
    if os.path.exists("crash"):
        os._exit(0)
    return Response(ANSWER)

suite = Suite("acme", "test", "support", [Contains("yes")], [Case("Zanzibar"), Case("b")])
"""


@pytest.fixture
def application(tmp_path):
    """It lies outside the suite's folder, where no loader could vouch for it."""
    (tmp_path / "suite.py").write_text(SUITE)
    (tmp_path / "src").mkdir()
    (path := tmp_path / "src" / "application.py").write_text("ANSWER = 'yes'")
    return path


@pytest.fixture
def drive(tmp_path):
    def with_client(conversation, *flags):
        async def talk():
            server = StdioServerParameters(command=DIGLINE, args=["mcp", *flags], cwd=tmp_path)
            with (tmp_path / "errors.log").open("w") as errors:
                async with Client(stdio_client(server, errlog=errors)) as client:
                    await conversation(client)

        anyio.run(talk)
        return (tmp_path / "errors.log").read_text()

    return with_client


def test_an_application_edited_between_two_runs_is_measured_afresh(cli, drive, application, tmp_path):
    async def conversation(client):
        tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
        reading = ["list_runs", "get_run", "get_baseline", "log", "compare", "diff", "explain"]
        assert tools == dict.fromkeys(reading, True) | {"run": False}

        unspent = await client.call_tool("run", {"acknowledge_calls": 1})
        assert unspent.is_error and "acknowledge_calls=2" in unspent.content[0].text
        assert not (tmp_path / ".digline").exists()

        first = await client.call_tool("run", {"acknowledge_calls": 2})
        cli("promote", "--name", "support", "--run", first.structured_content["key"], "--replacing", "none")
        application.write_text("ANSWER = 'no!'")  # of the same size, and perhaps in the same second
        await client.call_tool("run", {"acknowledge_calls": 2})
        compared = await client.call_tool("compare")
        assert (compared.structured_content["exit_code"], compared.structured_content["worse_cases"]) == (
            1,
            2,
        )
        assert json.loads(compared.content[0].text) == compared.structured_content

    assert "Zanzibar was asked" in drive(conversation)


def test_the_server_outlives_the_application_and_keeps_its_chatter_back(drive, application, tmp_path):
    async def conversation(client):
        (tmp_path / "crash").touch()
        ended = await client.call_tool("run", {"acknowledge_calls": 2})
        assert ended.is_error and "without an answer" in ended.content[0].text
        (tmp_path / "crash").unlink()
        resumed = await client.call_tool("run", {"acknowledge_calls": 2, "resume": True})
        assert resumed.structured_content["resumed"]

    assert "Zanzibar" not in drive(conversation, "--projected")


def test_a_missing_extra_answers_with_its_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert "pip install 'digline-dashboard[mcp]'" in cli("mcp", expect=64).err
