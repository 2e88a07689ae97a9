import threading
from contextlib import chdir
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.parties import SUITE

UNTIED = "Nothing ties the application that answered to the commit"


def test_compare_refuses_a_run_of_another_commit(parties):
    first = parties.git("rev-parse", "HEAD")
    parties.approve_and_adopt()
    second = parties.commit()
    parties.measure()
    with chdir(parties.clone):
        assert UNTIED not in parties.owner("compare", "--commit", second[:9]).out
        for other in (first, ""):
            assert f"measured on {second}" in parties.owner("compare", "--commit", other, expect=64).err
        running = ("run", "--cases", parties.cases, "--target", "app.py", "--compare")
        assert parties.owner(*running, "--commit", "HEAD").out.startswith("Not worse.")
        assert len(parties.owner("list", "--commit", "HEAD").out.splitlines()) == 2
        (parties.clone / "app.py").write_text("def target(case): raise OSError")
        assert "uncommitted changes" in parties.owner(*running, "--commit", "HEAD", expect=64).err
        assert len(parties.owner("list").out.splitlines()) == 3


def test_nothing_ties_a_service_to_the_commit(parties):
    with ThreadingHTTPServer(("127.0.0.1", 0), Greeting) as service:
        threading.Thread(target=service.serve_forever, args=[0.01], daemon=True).start()
        target = f"""
[target]
type = "http"
url = "http://127.0.0.1:{service.server_port}/"
output_path = "text"
body = {{ name = "case.vars.name" }}
"""
        parties.commit({"suite.toml": SUITE + target})
        running = ("run", "--cases", parties.cases)
        with chdir(parties.repository):
            parties.owner("promote", "--run", parties.owner(*running).out.strip(), "--replacing", "none")
            assert UNTIED in parties.owner(*running, "--compare").out
            assert UNTIED in parties.owner("compare", "--commit", "HEAD").out
        service.shutdown()


class Greeting(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"text": "Hello"}')
