"""A thread on a terminal."""

import re
from typing import cast

from digline.cases.stand_in_texts import rows_of
from digline.cli.terminal import Terminal
from digline.core.phrases import Phrase, say
from digline.core.threads import Likeness, SharedThread
from digline.report.wording import case_wording, thread_wording


def subject_of(thread: SharedThread) -> Phrase:
    if thread.finding:
        return say("Finding {kind}, in run {key}", kind=thread.finding, key=thread.run)
    if thread.case:
        return say("Case {token}, in run {key}", token=thread.case, key=thread.run)
    return say("Run {key}", key=thread.run)


def print_thread(terminal: Terminal, thread: SharedThread) -> None:
    about = subject_of(thread)
    terminal.heading(say("{subject} (closed)", subject=about) if thread.closed else about)
    for message in thread.messages:
        who = thread_wording.house_author(message.by) if message.by else say("Data owner")
        terminal.line(f"{terminal.words(who)} · {terminal.words.moment(message.at)}", indent=2, bold=True)
        if message.gone:
            terminal.line(thread_wording.GONE.get(message.gone, message.gone), indent=2)
        elif message.kind == "stand_in":
            _, _, likeness = thread_wording.LIKENESS[cast(Likeness, message.likeness or "untried")]
            terminal.line(say("{subject}: {what}.", subject=say("Stand-in"), what=likeness), indent=2)
            for row in rows_of(message.text):
                _quote(
                    terminal,
                    f"{terminal.words.spell(row.name or case_wording.field_name(row.field))}: {row.text}",
                )
            terminal.line(thread_wording.TO_FETCH, indent=2)
        else:
            _quote(terminal, message.text)
    if thread.passes_in:
        terminal.line(thread_wording.passes_in(thread.passes_in), indent=2, colour="green")


def _quote(terminal: Terminal, text: str) -> None:
    """No typed line may pass for one of digline's, or for a command to the pipeline that shows it."""
    for line in text.split("\n"):
        terminal.line("| " + re.sub(r"##(?=\w*\[)", "# #", line).replace("\t", "    "), indent=2)
