"""Reading a posted form, up to its limit."""

import os
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qsl

from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from digline.core.ceilings import CASES_UPLOAD, MEGABYTE, UPLOAD, Ceiling
from digline.core.phrases import Phrase, say
from digline.core.refusals import Refusal

LARGEST_FORM = MEGABYTE


class TooLarge(Refusal):
    """What was sent is over a limit."""


class FileLimit(NamedTuple):
    ceiling: Ceiling
    fix: Phrase


TEXT_TO_RESOLVE = FileLimit(UPLOAD, say("Send a part of it, or use: digline resolve"))
FILE_OF_CASES = FileLimit(CASES_UPLOAD, say("Upload it in parts, or use: digline cases import"))


async def read_form(request: Request, *, with_file: FileLimit | None) -> FormData:
    try:
        if with_file and request.headers.get("content-type", "").startswith("multipart/form-data"):
            return await _with_file(request, with_file)
        body = b"".join([chunk async for chunk in _up_to(request, LARGEST_FORM, _form_too_large())])
    except (MultiPartException, ClientDisconnect):
        raise Refusal(say("The form did not arrive whole."), say("Send it again.")) from None
    return FormData([*parse_qsl(body.decode(errors="replace"), keep_blank_values=True)])


async def read_body(request: Request) -> bytes:
    """For the API."""
    too_large = TooLarge(say("The request is larger than 50 kB."))
    try:
        return b"".join([chunk async for chunk in _up_to(request, 50_000, too_large)])
    except ClientDisconnect:
        raise Refusal(say("The request did not arrive whole."), say("Send it again.")) from None


async def read_strangers_form(request: Request) -> FormData:
    """Whoever is not signed in gets no more read than a form without a file. A larger one counts as empty."""
    size = request.headers.get("content-length", "")
    if size.isdecimal() and len(size) < 10 and int(size) <= LARGEST_FORM:
        with suppress(Refusal):
            return await read_form(request, with_file=TEXT_TO_RESOLVE)
    return FormData()


def uploaded(form: FormData, name: str) -> bytes:
    return file.file.read() if isinstance(file := form.get(name), UploadFile) else b""


def uploaded_name(form: FormData, name: str) -> str:
    return file.filename or "" if isinstance(file := form.get(name), UploadFile) else ""


async def _with_file(request: Request, limit: FileLimit) -> FormData:
    most = limit.ceiling.most(os.environ)
    too_large = TooLarge(
        say("{what} is over the limit of {most} MB.", what=say("The file"), most=most // MEGABYTE),
        limit.fix,
    )
    stream = _up_to(request, most + LARGEST_FORM, too_large)
    parser = MultiPartParser(
        request.headers, stream, max_files=1, max_fields=10, max_part_size=most + LARGEST_FORM
    )
    parser.spool_max_size = 0  # never to a temporary file, which no erasure would reach
    form = await parser.parse()
    long_text = any(isinstance(value, str) and len(value) > LARGEST_FORM for value in form.values())
    if long_text or any(
        isinstance(value, UploadFile) and (value.size or 0) > most for value in form.values()
    ):
        await form.close()
        raise _form_too_large() if long_text else too_large
    return form


async def _up_to(request: Request, most: int, refusal: Refusal) -> AsyncGenerator[bytes, None]:
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > most:
            raise refusal
        yield chunk


def _form_too_large() -> TooLarge:
    return TooLarge(say("The form is larger than 1 MB."), say("Shorten the text, and send it again."))
