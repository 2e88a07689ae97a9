"""Against a real mail server and a real webhook, both on loopback."""

import asyncio
import email.policy
import json
import re
import socket
import sys
import threading
from contextlib import ExitStack
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiosmtpd.controller import Controller

from digline.core.gate.opaque_ids import opaque_id
from digline.core.phrases import say
from digline.host.notifications import notifier
from digline.host.notifications.destinations import Destinations, send
from digline.report.language import language
from digline.server.notice_links import notifying
from digline.server.settings import Settings
from digline.store.activity_log import ActivityLog
from digline.store.people.outbox import Outbox
from tests.support.builders import DIGLINE, eventually, serving
from tests.support.marked import MARKER
from tests.support.site import Person
from tests.support.talk import preview_of

pytestmark = pytest.mark.slow
PUBLIC = "https://digline.example.com"


class Receiver:
    """It can be down, or hang. `got` has the recipient, the title and the body of each message."""

    def __init__(self, stack):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.got, self.hanging, self.let_go, self._up = [], threading.Event(), threading.Event(), ExitStack()
        stack.callback(self.stop)
        stack.callback(self.let_go.set)
        self.let_go.set()
        self.start()

    def stop(self):
        self._up.close()

    def hangs(self):
        """A message that it hung on is lost."""
        if self.let_go.is_set():
            return False
        self.hanging.set()
        return self.let_go.wait()

    def titles(self, to=None):
        return [title.partition(": ")[2] for whom, title, _ in self.got if to in (None, whom)]


class MailServer(Receiver):
    def start(self):
        (controller := Controller(self, hostname="127.0.0.1", port=self.port)).start()
        self._up.callback(controller.stop)
        self.url = f"mailto://127.0.0.1:{self.port}?from=digline@example.com"

    async def handle_DATA(self, server, session, envelope):
        if await asyncio.to_thread(self.hangs):
            return "451 Later"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.got.append((*envelope.rcpt_tos, mail["Subject"], mail.get_content()))
        return "250 OK"


class Webhook(Receiver):
    def start(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                if not (hung := receiver.hangs()):
                    receiver.got.append((self.path, sent["title"], sent["message"]))
                self.send_response(500 if hung else 200)
                self.end_headers()

            def log_message(self, *arguments):
                pass

        server = self._up.enter_context(ThreadingHTTPServer(("127.0.0.1", self.port), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self._up.callback(server.shutdown)
        self.url = f"json://127.0.0.1:{self.port}/s3cret"


class Office:
    def __init__(self, talk, stack):
        self.talk, self.mail, self.hook, self._serving = talk, MailServer(stack), Webhook(stack), ExitStack()
        stack.callback(self.stop)
        channels = [f"acme={self.hook.url}", f"other={self.hook.url}/other"]
        self.destinations = Destinations.given(PUBLIC, self.mail.url, channels, "en")
        talk.serve(destinations=self.destinations)
        talk.owner, talk.house = talk.person("owner"), talk.person("house")
        self.subscribe(talk.owner, "o'wner+digline@example.com")
        self.start()

    def subscribe(self, person, address, locale="en"):
        """With what the page ticks for their role."""
        usual = re.findall(r'name="interest" value="(\w+)" checked', person.get(PAGE).text)
        return person.submit(PAGE, address=address, locale=locale, interest=usual)

    def start(self):
        settings = Settings(self.talk.root, self.talk.accounts, destinations=self.destinations)
        self._serving.enter_context(notifying(settings))

    def stop(self):
        self._serving.close()

    def settle(self):
        """Until all that has been recorded is delivered."""
        outbox, log = Outbox(self.talk.root), ActivityLog(self.talk.root, "acme")
        eventually(lambda: outbox.read_up_to("acme") == log.last_number())
        eventually(lambda: all(each.state != "waiting" for each in outbox.recent("acme", 100)))


PAGE = "/tenants/acme/notifications"


@pytest.fixture
def office(talk, monkeypatch):
    monkeypatch.setattr(notifier, "_LOOK_EVERY_S", 0.05)
    monkeypatch.setattr(notifier, "_FIRST_RETRY", timedelta(seconds=0.2))
    monkeypatch.setattr(notifier, "_LONGEST_RETRY", timedelta(seconds=0.5))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ExitStack() as stack:
        yield Office(talk, stack)


def test_each_event_goes_to_whom_it_concerns_with_a_link_and_no_name(office, talk, cli):
    office.subscribe(talk.house, "dev@example.org", "it")
    keys = [talk.run(), talk.run("N"), talk.run(), talk.run()]
    cli("run", "--target", "absent.py", expect=64)
    talk.api.post(f"/api/v1{talk.suite}/requests", json={"commit": "c" * 40, "label": MARKER})
    talk.at_home("ask", "--run", talk.worse, "--case", talk.token, MARKER)
    talk.comment(MARKER)
    talk.draft(f"{MARKER} unreleased")
    talk.reply(MARKER)
    talk.release(preview_of(talk.stand_in(MARKER)))
    office.settle()
    cli("promote", "--run", keys[-1], "--replacing", "none", expect=64)
    cli("promote", "--run", keys[-1], "--replacing", talk.first, "--reason", MARKER)
    office.settle()

    to_owners = [
        "A run is worse",
        "The suite runs well again",
        "An attempt to run the suite failed",
        "A request waits for permission",
        "The software house asks something",
    ]
    to_the_house = [
        "The owner of the data has replied",
        "The owner of the data has released a stand-in",
        "A new baseline was approved",
    ]
    assert office.hook.titles("/s3cret") == office.hook.titles() == to_owners + to_the_house
    assert office.mail.titles("o'wner+digline@example.com") == to_owners
    assert office.mail.titles("dev@example.org") == [language("it")(say(each)) for each in to_the_house]
    everything = str(office.mail.got + office.hook.got)
    assert "1 case got worse" in everything
    assert not any(each in everything for each in (MARKER, "Angelo", "greets", "Private", keys[1][-16:]))
    for _, _, body in office.hook.got:
        assert talk.house.get(body.split()[-1].removeprefix(PUBLIC)).status_code == 200


def test_a_restart_sends_what_it_missed_and_nothing_twice(office, talk):
    talk.run("N")
    office.settle()
    office.stop()
    talk.run()
    for _ in range(2):
        office.start()
        office.settle()
        office.stop()
    assert office.hook.titles() == office.mail.titles() == ["A run is worse", "The suite runs well again"]


def test_two_servers_on_one_store_send_each_message_once(office, talk):
    office.start()
    talk.run("N")
    office.settle()
    assert office.hook.titles() == office.mail.titles() == ["A run is worse"]


@pytest.mark.parametrize("fault", ["down", "hanging"])
@pytest.mark.parametrize("which", ["mail", "hook"])
@pytest.mark.long
def test_a_fault_holds_nothing_up_and_is_shown_and_the_message_comes_later(
    office, talk, which, fault, caplog
):
    broken, sound = (office.mail, office.hook) if which == "mail" else (office.hook, office.mail)
    broken.stop() if fault == "down" else broken.let_go.clear()
    talk.run("N")
    if fault == "hanging":
        assert broken.hanging.wait(30)
    talk.at_home("ask", "Why?")
    eventually(lambda: len(sound.got) == 2)
    assert talk.owner.get(f"{talk.suite}/runs/latest").status_code == 200 and broken.got == []

    eventually(lambda: "not delivered" in talk.owner.get("/").text)
    settings = talk.owner.get(f"{talk.suite}/settings").text
    assert "Not delivered" in settings and "s3cret" not in settings + caplog.text
    assert "not delivered" not in talk.house.get("/").text and "was not delivered" in caplog.text
    broken.start() if fault == "down" else broken.let_go.set()
    office.settle()
    assert (
        sorted(broken.titles()) == sorted(sound.titles()) and "not delivered" not in talk.owner.get("/").text
    )


def test_someone_who_lost_their_access_gets_nothing_that_was_waiting(office, talk, cli):
    office.mail.stop()
    talk.run("N")
    eventually(lambda: Outbox(talk.root).count_failing("acme"))
    cli("user", "remove", "owner")
    office.mail.start()
    office.settle()
    assert office.mail.got == []


def test_a_test_message_goes_to_the_channel_and_to_whoever_asked(office, talk):
    office.subscribe(talk.person("deputy"), "deputy@example.com")
    page = talk.owner.submit(f"{talk.suite}/settings", act="test", may_lose="33").text
    assert "on its way" in page and 'value="33"' in page
    office.settle()
    assert office.hook.titles() == office.mail.titles() == ["This is a test message"]
    assert talk.owner.get(f"{talk.suite}/settings").text.count("Delivered") == 2


def test_only_one_plain_address_is_taken(office, talk):
    for typed in (
        "a@example.com,b@example.com",
        "a@example.com&smtp=x",
        "a@example.com\nBcc: b@x.it",
        "a@b",
        "a",
    ):
        assert office.subscribe(talk.owner, typed).status_code == 400
    assert (
        "You will get no e-mail" in talk.owner.get(office.subscribe(talk.owner, "").headers["location"]).text
    )
    talk.run("N")
    office.settle()
    assert office.mail.got == [] and len(office.hook.got) == 1


def test_the_command_takes_its_addresses_from_the_environment(talk, monkeypatch):
    with ExitStack() as stack:
        hook = Webhook(stack)
        monkeypatch.setenv("DIGLINE_NOTIFY", f"acme={hook.url} acme={hook.url}/second")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        flags = ("--port", 0, "--public-url", PUBLIC, "--root-path", "/tools", "--locale", "it")
        url, _ = stack.enter_context(serving(DIGLINE, "serve", *flags))
        stack.enter_context(Person(base_url=url)).get("/healthz")
        key = talk.run("N")
        eventually(lambda: len(hook.got) == 2)
    assert hook.titles() == ["Un'esecuzione è peggiorata"] * 2
    assert hook.got[0][2].endswith(f"{PUBLIC}/tools{talk.suite}/runs/{opaque_id(key)}")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--mail", "mailtos://me:s3cret@example.com"), "needs --public-url"),
        (("--mail", "mailtos://me:s3cret@example.com", "--public-url", "example.com"), "needs --public-url"),
        (("--mail", "json://127.0.0.1/s3cret"), "not the address of a mail server"),
        (("--mail", "mailtos://me:s3cret@example.com?to=all@example.com"), "names a recipient"),
        (("--mail", "mailtos://me:s3cret@example.com/all@example.com"), "names a recipient"),
        (("--notify", "json://127.0.0.1/s3cret?a=b"), "not a tenant and"),
        (("--notify", "acme=nothing://s3cret"), "not a tenant and"),
    ],
)
def test_a_bad_address_is_refused_and_not_quoted(cli, flags, words):
    said = cli("serve", *flags, expect=64).err
    assert words in said and "s3cret" not in said


def test_without_the_extra_the_rest_works_and_mail_says_what_to_install(talk, cli, monkeypatch):
    blocked = "import sys; sys.modules['apprise'] = None; from digline.cli import main; main()"
    with serving(sys.executable, "-c", blocked, "serve", "--port", 0) as (talk.url, _):
        assert "This server sends none" in talk.person("owner").get(f"{talk.suite}/settings").text
    monkeypatch.setitem(sys.modules, "apprise", None)
    assert "pip install '.[notify]'" in cli("serve", "--mail", "mailtos://example.com", expect=64).err


def test_a_webhook_that_redirects_has_not_been_told():
    asked = []

    class Moved(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            asked.append(self.path)
            self.send_response(200 if self.path == "/new" else 301)
            self.send_header("Location", "/new")
            self.end_headers()

        do_GET = do_POST

    with ThreadingHTTPServer(("127.0.0.1", 0), Moved) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        fault = send(f"json://127.0.0.1:{server.server_port}/old", "Title", "Body")
        server.shutdown()
    assert "301" in fault and asked == ["/old"]
