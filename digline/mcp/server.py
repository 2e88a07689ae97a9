"""The tools as a client sees them. Their docstrings are what the agent reads."""

from inspect import getdoc
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from digline.core.policy import Gate
from digline.mcp.child_process import call_in_subprocess
from digline.mcp.handlers import ServerOptions
from digline.report.json_output import Json
from digline.version import VERSION

Reference = Annotated[str, Field(description="A run's key, its beginning, or latest.")]
Moment = Annotated[str | None, Field(description="A date or an ISO 8601 time, in UTC.")]

_INSTRUCTIONS = (
    "digline tells whether a change made an LLM application worse. After a change, call run, then compare. "
    "exit_code is 0 for not worse, 1 for worse, and 2 when something could not be judged, which is no pass. "
    "Tell the person about any cautions. "
    "Only a person can approve a new baseline. Answers and reasons are withheld."
)
_NAMELESS = " Cases, checks and settings appear as tokens, which only the owner of the data can resolve."


def build_server(served: ServerOptions) -> MCPServer:
    instructions = _INSTRUCTIONS + (_NAMELESS if served.projected else "")
    server = MCPServer("digline", instructions=instructions, version=VERSION, log_level="WARNING")
    tools = _Tools(served)
    reading = (
        tools.list_runs,
        tools.get_run,
        tools.get_baseline,
        tools.log,
        tools.compare,
        tools.diff,
        tools.explain,
    )
    for tool in (*reading, tools.run):
        hints = ToolAnnotations(read_only_hint=tool in reading, destructive_hint=False)
        server.add_tool(tool, description=getdoc(tool), annotations=hints)
    return server


class _Tools:
    def __init__(self, served: ServerOptions) -> None:
        self._served = served

    async def list_runs(
        self, count: Annotated[int, Field(ge=1, le=500)] = 20, skip: Annotated[int, Field(ge=0)] = 0
    ) -> Json:
        """List the stored runs, newest first, each with its verdict against the present baseline."""
        return await self._ask("list_runs", count=count, skip=skip)

    async def get_run(self, run: Reference = "latest") -> Json:
        """Get a run's whole document. It is long: compare and explain are usually enough."""
        return await self._ask("get_run", run=run)

    async def get_baseline(self) -> Json:
        """Get the whole document of the approved baseline."""
        return await self._ask("get_baseline")

    async def log(self, since: Moment = None, until: Moment = None) -> Json:
        """Show which model answered over time, and what people decided."""
        return await self._ask("log", since=since, until=until)

    async def compare(
        self, run: Reference = "latest", gate: Gate | None = None, may_lose: float | None = None
    ) -> Json:
        """Compare a run with the baseline: the verdict, every check, and the rules that moved.

        It goes by the owner's policy. `gate` and `may_lose` override that for this call alone.
        Under the evidence gate a case is worse only if it kept failing when `run` asked it again.
        """
        return await self._ask("compare", run=run, gate=gate, may_lose=may_lose)

    async def diff(self, a: Reference, b: Reference) -> Json:
        """Set two runs side by side. There is no verdict."""
        return await self._ask("diff", a=a, b=b)

    async def explain(self, run: Reference = "latest") -> Json:
        """State every fact about a run, against the baseline if there is one."""
        return await self._ask("explain", run=run)

    async def run(
        self,
        acknowledge_calls: Annotated[int | None, Field(description="The calls that you agree to.")] = None,
        resume: Annotated[bool, Field(description="Finish an interrupted or undecided run.")] = False,
    ) -> Json:
        """Run the suite on the application as it is on disk now, and store the run.

        This calls the application and its judges, which can cost money. Call it first without
        acknowledge_calls: it spends nothing, and states the number to acknowledge.
        """
        return await self._ask("run", acknowledge_calls=acknowledge_calls, resume=resume)

    async def _ask(self, tool: str, **arguments: object) -> Json:
        reply = await call_in_subprocess(self._served, tool, arguments)
        if isinstance(reply, str):
            raise ToolError(reply)
        return reply
