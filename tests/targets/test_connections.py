"""Proxies, certificates, cookies and addresses, for every client that digline makes."""

import json
import ssl
import subprocess
import sys
from contextlib import closing

import pytest

from digline.core import Refusal
from digline.host.house.client import OwnersServer
from digline.run import Case
from digline.targets import HttpTarget
from digline.targets.connections import direct_transport
from digline.targets.transport import BoundedClient
from tests.support.model_server import Raw, Says, model_server

CASE = Case("a", vars={"q": "?"})


def service(url, **settings):
    return closing(HttpTarget(url, body={}, output_path="text", **settings))


@pytest.fixture
def set_proxy(monkeypatch):
    def to(url):
        for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else url)

    return to


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_no_call_to_this_machine_goes_through_a_proxy(server, target, set_proxy, monkeypatch, scheme):
    monkeypatch.setenv("DIGLINE_TOKEN", "dummy")
    server.script = [Says(), Raw(body={"text": "yes"})]
    with model_server() as proxy, service(server.url) as plain:
        proxy.script = [Raw(418)]
        proxy.verify_request = lambda *arguments: proxy.seen.append(arguments)
        set_proxy(proxy.url.replace("http", scheme))
        model = target()
        model.preflight([CASE])
        assert model(CASE).output == plain(CASE).output == "yes"
        with pytest.raises(Refusal, match="501"):  # this server has no GET
            OwnersServer(server.url, "acme", "support", "en").baseline()
        assert not proxy.seen


def test_only_this_machine_is_reached_directly():
    here = [
        "localhost:80",
        "LOCALHOST.",
        "app.localhost",
        "127.0.0.2",
        "[::1]",
        "[::ffff:127.0.0.1]",
        "0.0.0.0",
    ]
    elsewhere = ["localhost.example", "127.0.0.1.example", "localhost@a.example", "192.0.2.1"]
    assert [host for host in here + elsewhere if direct_transport(f"http://{host}/")] == here


@pytest.mark.parametrize(("scheme", "said"), [("socks5", "socksio"), ("socks4", "cannot be used")])
def test_a_proxy_that_cannot_be_used_is_refused_and_not_quoted(server, set_proxy, monkeypatch, scheme, said):
    monkeypatch.setitem(sys.modules, "socksio", None)
    set_proxy(server.url.replace("http://", f"{scheme}://ottavia:s3cret@"))
    with pytest.raises(Refusal, match=said) as refused:
        BoundedClient(None, 1)
    assert "ottavia" not in str(refused.value)


@pytest.mark.parametrize("provider", ["bedrock"])
def test_bedrock_refuses_a_socks_proxy(server, target, set_proxy, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    set_proxy(server.url.replace("http", "socks5"))
    with pytest.raises(Refusal, match="SOCKS"):
        target(base_url=None).chat.open()


@pytest.mark.slow
def test_a_private_authority_is_asked_for_by_its_variable(provider, server, target, monkeypatch):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{request} -keyout key.pem -out cert.pem".split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], server_side=True), None)
    url = server.url.replace("http", "https")
    with service(url) as plain, pytest.raises(Refusal, match="set SSL_CERT_FILE"):
        plain.preflight([CASE])
    variable = "AWS_CA_BUNDLE" if provider == "bedrock" else "SSL_CERT_FILE"
    with pytest.raises(Refusal, match=f"set {variable}"):
        target(base_url=url)(CASE)
    monkeypatch.setenv(variable, "cert.pem")
    trusting = target(base_url=url)
    trusting.preflight([CASE])
    assert trusting(CASE).output == "yes"


def test_a_missing_file_of_certificates_is_refused(server, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with service(server.url) as plain, pytest.raises(Refusal, match="SSL_CERT_FILE"):
        plain.preflight([CASE])


def test_no_cookie_passes_from_one_call_to_the_next_but_a_declared_one_is_sent(server):
    server.script = [Raw(body={"text": "yes"}, headers={"Set-Cookie": "session=1; Path=/"})]
    with service(server.url) as plain, service(server.url, headers={"Cookie": "mine=2"}) as declared:
        for each in (plain, plain, declared, declared):
            each(CASE)
    assert [seen.headers["Cookie"] for seen in server.seen] == [None, None, "mine=2", "mine=2"]


def test_a_url_takes_variables_when_it_is_used_and_a_refusal_quotes_none(server, monkeypatch):
    server.script = [Raw(body={"text": "yes"})]
    with service("${WHERE}/ask?code=${CODE}") as plain:
        with pytest.raises(Refusal, match="WHERE is not set"):
            plain.preflight([CASE])
        monkeypatch.setenv("CODE", "s3cret")
        monkeypatch.setenv("WHERE", "nowhere")
        with pytest.raises(Refusal, match="http://") as refused:
            plain.preflight([CASE])
        monkeypatch.setenv("WHERE", server.url)
        plain(CASE)
    assert server.seen[0].path == "/ask?code=s3cret" and "s3cret" not in str(refused.value)


def test_a_gateway_gets_its_headers_and_they_are_never_recorded(server, target, monkeypatch):
    monkeypatch.setenv("GATE", "s3cret")
    monkeypatch.setenv("WHERE", server.url)
    made = target(base_url="${WHERE}", headers={"X-Gate": "Key ${GATE}", "authorization": "Own"})
    server.script = [Raw(403, {"error": {"message": "no s3cret"}, "message": "no s3cret"})]
    with pytest.raises(Exception, match="no …"):
        made(CASE)
    sent = server.seen[0].headers
    assert (sent["X-Gate"], sent.get_all("Authorization")) == ("Key s3cret", ["Own"])
    assert json.dumps(made.config) == json.dumps(target().config)


def test_the_query_of_a_base_url_stays_at_the_end(server, target):
    target(base_url=f"{server.url}/shop?api-version=1")(CASE)
    assert server.seen[0].path.startswith("/shop/") and server.seen[0].path.endswith("?api-version=1")
