"""What has happened at the bank when the demo opens: pull requests to one suite, and a drift in the other."""

import os
from datetime import UTC, datetime
from importlib.resources import as_file, files

from digline.cases.stand_in_texts import to_stand_in
from digline.core.cases import Case
from digline.core.threads import Subject
from digline.host.activity import Actor
from digline.host.cases.answer_reviews import review_answer
from digline.host.demo.house import House
from digline.host.demo.store import TENANT, store_cases
from digline.host.demo.worker import CARDS, MODEL, SUPPORT, DemoWorker
from digline.host.threads.comments import add_note
from digline.host.threads.questions import ask
from digline.host.threads.releases import preview_release, release
from digline.host.threads.stand_in_cases import ask_to_try
from digline.store.base.layout import StoredSuite
from digline.store.name_table.tokens import minting
from digline.store.runs.documents import read_run

_WRONG = "James Okafor"
_STAND_IN = Case(
    "stand-in", {"question": "How much is a replacement for a worn-out card?"}, expected="10 euros"
)
_OF_CARDS = {
    "main": "Add the card assistant",
    "greeting": "Greet the customer",
    "shorter-answers": "Shorten the answers",
    "travel": "Explain travel outside Europe",
}
_OF_SUPPORT = {"main": "Prima versione", "orari": "Indica gli orari nel README"}


def play(worker: DemoWorker) -> str | None:
    """Returns the commit of the pull request that is worse, if there is a worker."""
    cards, support = (StoredSuite(worker.root, TENANT, name) for name in (CARDS, SUPPORT))
    os.environ[MODEL] = "original"
    with as_file(files("digline.host.demo")) as bundled:
        now = datetime.now(UTC)
        store_cases(cards, bundled / "cards/cases.csv", "What cardholders ask most often.", now)
        store_cases(support, bundled / "assistenza/cases.csv", "Le domande più frequenti.", now)
        english = House(cards, bundled / "cards", _OF_CARDS, worker)
        italian = House(support, bundled / "assistenza", _OF_SUPPORT, worker)
        english.approve_main("Good enough to start with. Travel is still to come.")
        italian.approve_main("Prima versione collaudata, pronta per i clienti.")
        if worker.can_run:
            english.try_out("greeting")
        worse = (english.try_out if worker.can_run else english.run_by_hand)("shorter-answers")
        os.environ[MODEL] = "updated"
        italian.run_main()
        if worker.can_run:
            italian.try_out("orari")
            english.propose("travel")
    _discuss(cards, worse, worker)
    return english.commits.get("shorter-answers")


def _discuss(stored: StoredSuite, key: str, worker: DemoWorker) -> None:
    house, editor, owner = (Actor(stored.root, name) for name in ("house", "editor", "owner"))
    case = next(each for each in read_run(stored, key).results if each.case_id == _WRONG)
    review_answer(stored, key, case, 0, "wrong", remark="It no longer gives the price.", actor=editor)
    with minting(stored) as mint:
        subject = Subject(key, mint("case", _WRONG))
    ask(stored, house, subject, "What does this case ask? Could we have a stand-in?")
    add_note(stored, editor, subject, "comment", f"{_WRONG} wants the price, and the new answer drops it.")
    reply = add_note(stored, owner, subject, "reply", f"{_WRONG} asks about a fee. A stand-in will follow.")
    release(stored, owner, reply, seal=preview_release(stored, reply, ()).seal, keep=(), ticks=())
    stand_in = add_note(stored, editor, subject, "stand_in", to_stand_in(_STAND_IN))
    if worker.can_run:
        ask_to_try(stored, editor, stand_in)
        worker.empty_the_queue()
