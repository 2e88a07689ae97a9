"""The type checker keeps names away from the house's views."""

import re
import subprocess
import sys

import pytest

from tools.catalogues import ROOT

VIEWS = """
from starlette.responses import Response

from digline.host.access.named_view import NamedView
from digline.host.access.projected_view import ProjectedView
from digline.host.access.suite_view import SuiteView
from digline.server.dispatch import DeclaredRoute
from digline.server.request_context import RequestContext
from digline.server.rights import ANY_ROLE, SEES_NAMES, TOKEN_READS


def for_anyone(context: RequestContext, suite: SuiteView) -> Response:
    suite.resolve("token")  # rejected
    suite.decisions("key")  # rejected
    suite.erase([], "")  # rejected
    context.settings  # rejected
    if isinstance(suite, NamedView):
        suite.decisions("key")
    return Response(suite.report("latest").run.key)


def for_a_token(context: RequestContext, suite: ProjectedView) -> Response:
    suite.approved_case(suite.projection(), "id")  # rejected
    return Response(suite.projection().key)


def with_names(context: RequestContext, suite: NamedView) -> Response:
    suite.approve("key")  # rejected
    return Response(suite.decisions("key")[0].reason)


DeclaredRoute("a", "GET", "/", for_anyone, ANY_ROLE, "nothing")
DeclaredRoute("b", "GET", "/", for_a_token, TOKEN_READS, "nothing")
DeclaredRoute("c", "GET", "/", with_names, SEES_NAMES, "nothing")
DeclaredRoute("d", "GET", "/", with_names, ANY_ROLE, "nothing")  # rejected
DeclaredRoute("e", "GET", "/", with_names, TOKEN_READS, "nothing")  # rejected
DeclaredRoute("f", "GET", "/", for_anyone, logs="nothing")  # rejected
"""


@pytest.mark.slow
def test_mypy_rejects_a_house_view_that_reaches_for_a_name(tmp_path):
    (views := tmp_path / "views.py").write_text(VIEWS)
    done = subprocess.run([sys.executable, "-m", "mypy", views], cwd=ROOT, capture_output=True, text=True)
    rejected = {int(line) for line in re.findall(r"views\.py:(\d+): error", done.stdout)}
    assert rejected == {n for n, line in enumerate(VIEWS.split("\n"), 1) if "# rejected" in line}, done.stdout
