"""Each call is answered by a process of its own.

So the application is read afresh wherever its modules live, nothing that it prints or exits with reaches the
client, and a call that is cancelled stops spending.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import replace

import msgspec

from digline.core.document.classification import is_run_key
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal, Unreadable
from digline.core.validation import storable
from digline.mcp.handlers import Handlers, ServerOptions
from digline.report.json_output import Json

_NO_ANSWER = say("The call ended without an answer. Run the same command in a terminal to see why.")


async def call_in_subprocess(served: ServerOptions, tool: str, arguments: Mapping[str, object]) -> Json | str:
    """Call a tool in a new process, and return its result or the text of its refusal."""
    import anyio

    finished = await anyio.run_process(
        # No bytecode is written, as it goes by whole seconds and so can hide a quick edit.
        [sys.executable, "-B", "-P", "-c", f"from {__name__} import main; main()"],
        input=pickle.dumps((served, tool, arguments)),
        # A client keeps the server's standard error, and the application may print a name there.
        stderr=subprocess.DEVNULL if served.projected else None,
        check=False,
    )
    try:
        reply: Json | str = msgspec.json.decode(finished.stdout, type=Json | str)
    except msgspec.DecodeError:
        return served.words(_NO_ANSWER)
    return reply


def answer(served: ServerOptions, tool: str, arguments: Mapping[str, object]) -> Json | str:
    try:
        result: Json = getattr(Handlers(served), tool)(**arguments)
    except OSError as error:
        return _refusal_text(Refusal(say("The system refused an operation."), cause=str(error)), served)
    except Refusal as refusal:
        return _refusal_text(refusal, served)
    return result


def main() -> None:
    call = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(sys.stdout.fileno()), "wb") as to_server:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        to_server.write(msgspec.json.encode(answer(*call)))


def _refusal_text(refusal: Refusal, served: ServerOptions) -> str:
    # The cause can quote a stored answer, or when names are kept back, a name.
    cause = "" if served.projected or isinstance(refusal, Unreadable) else refusal.cause
    parts = [refusal.message, cause, refusal.fix]
    text = " ".join(served.words.spell(_redacted(p) if served.projected else p) for p in parts if p)
    return storable(text)


def _redacted(value: object) -> object:
    """Blank what was filled into a phrase, which may be the owner's. Counts and run keys stay."""
    if isinstance(value, Phrase):
        return replace(value, values={name: _redacted(each) for name, each in value.values.items()})
    return value if isinstance(value, int) or is_run_key(value) else "…"
