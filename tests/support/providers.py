import os
import time
from types import SimpleNamespace

import pytest

from digline.targets import AnthropicTarget, BedrockTarget, OpenAITarget, retries
from tests.support.model_server import ENVIRONMENT, model_server

TARGETS = {"openai": OpenAITarget, "anthropic": AnthropicTarget, "bedrock": BedrockTarget}


@pytest.fixture
def server(monkeypatch, tmp_path):
    """The one address that any SDK knows in these tests, with credentials that open nothing."""
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "ANTHROPIC_", "AWS_"))]:
        monkeypatch.delenv(name)
    with model_server() as running:
        endpoints = dict.fromkeys(("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "AWS_ENDPOINT_URL"), running.url)
        files = dict.fromkeys(("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"), str(tmp_path / "absent"))
        for name, value in (ENVIRONMENT | endpoints | files).items():
            monkeypatch.setenv(name, value)
        yield running


@pytest.fixture(params=TARGETS)
def provider(request):
    return request.param


@pytest.fixture
def target(provider, server, tmp_path, monkeypatch):
    """Makes this provider's target, with these settings."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "prompt.md").write_text("Q: {q}")
    made = []

    def make(**settings):
        made.append(TARGETS[provider]("prompt.md", "m", 50, **{"base_url": server.url} | settings))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def waits(monkeypatch):
    """The waits between attempts. They take no time, and move the clock that latency is read from."""
    asked = []
    clock = SimpleNamespace(
        sleep=asked.append, time=lambda: 1e9, perf_counter=lambda: time.perf_counter() + 1000 * sum(asked)
    )
    monkeypatch.setattr(retries, "time", clock)
    return asked
