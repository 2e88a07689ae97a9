"""A served store, and people who visit it with a real browser."""

import json
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from digline.core.phrases import say
from digline.host.accounts.people import accounts_of
from digline.report.language import language
from digline.server.settings import Settings
from digline.store.base.layout import StoredSuite
from digline.store.runs.documents import run_keys
from tests.support.site import serve

PREFIX = "/tools/digline"
PHONE, DESK = {"width": 390, "height": 660}, {"width": 1280, "height": 800}


class Dashboard:
    suite = "tenants/banca-girasole/suites/assistenza-clienti"

    def __init__(self, browser, store, passwords, stack):
        self.browser, self.store, self.passwords, self._stack = browser, store, passwords, stack
        self.stored = StoredSuite(store, "banca-girasole", "assistenza-clienti")
        self.keys = run_keys(self.stored)[::-1]
        self.faults, self.url = [], None

    def serve(self, proxy=None):
        """`proxy` says whether one in front `strips` the prefix, or `keeps` it."""
        port = serve(Settings(self.store, accounts_of(self.store), PREFIX if proxy else ""), self._stack)
        if proxy:
            front = self._stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Proxy))
            front.upstream, front.strips = port, proxy == "strips"
            self._run(front.serve_forever, front.shutdown)
        self.url = f"http://127.0.0.1:{front.server_port}{PREFIX}/" if proxy else f"http://127.0.0.1:{port}/"

    def open(self, role, path="", *, lang=None, scripts=True, viewport=DESK):
        """Ask for a page, and sign in on the way."""
        if self.url is None:
            self.serve()
        context = self.browser.new_context(java_script_enabled=scripts, viewport=viewport)
        self._stack.callback(context.close)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and self.faults.append(message.text))
        page.on("pageerror", lambda error: self.faults.append(error))
        page.on("request", lambda asked: asked.url.startswith(self.url) or self.faults.append(asked.url))
        page.goto(self.url + path)
        if lang:
            page.locator(f".masthead a[lang={lang}]").click()
            page.wait_for_selector(f"html[lang={lang}]")
        page.fill("[name=username]", role)
        page.fill("[name=password]", self.passwords[role])
        page.press("[name=password]", "Enter")
        page.wait_for_url(self.url + path)
        return page

    def expect_refusal(self, status):
        """A browser logs each refused page as an error."""
        self.faults[:] = [fault for fault in self.faults if f"status of {status}" not in str(fault)]

    def names(self):
        cases = json.loads((self.store / "cases.json").read_text("utf-8"))
        labels = {"Mutui", "informazione completa", "assistente-simulato", "prompt.md", "2 euro"}
        return {case["id"] for case in cases} | labels

    def _run(self, start, stop):
        thread = threading.Thread(target=start)
        thread.start()
        self._stack.callback(thread.join)
        self._stack.callback(stop)


class Proxy(BaseHTTPRequestHandler):
    """Serves the sub-path alone, and rewrites nothing in a reply."""

    def do_GET(self):
        if not self.path.startswith(f"{PREFIX}/"):
            return self.send_error(404)
        upstream = HTTPConnection("127.0.0.1", self.server.upstream)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.removeprefix(PREFIX) if self.server.strips else self.path
        upstream.request(self.command, path, body, dict(self.headers))
        reply = upstream.getresponse()
        self.send_response_only(reply.status)
        for header in reply.getheaders():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(reply.read())
        return upstream.close()

    do_POST = do_GET


def speaking(code):
    """Gives an English label in the language."""
    return lambda message: language(code)(say(message))
