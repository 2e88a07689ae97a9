"""The commands that serve, as real processes."""

import io
import socket
import ssl
import subprocess

import httpx2
import pytest

from tests.support.builders import DIGLINE, serving
from tests.support.site import Person

pytestmark = pytest.mark.slow

ADD = ["user", "add", "anna", "--role", "reader", "--password-stdin", "--tenant"]


@pytest.fixture
def account(cli, approved, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("a long password\r\n"))
    cli(*ADD, "acme")


def test_an_account_gets_one_role_in_each_tenant_and_its_password_is_not_stored(cli, account, tmp_path):
    assert "already" in cli(*ADD, "acme", expect=64).err
    assert "password stays" in cli(*ADD, "other").err
    assert b"a long password" not in (tmp_path / ".digline/.accounts/accounts.sqlite").read_bytes()


def test_a_short_password_is_refused(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.stdin", io.StringIO("short\n"))
    assert "too short" in cli(*ADD, "acme", expect=64).err
    assert not (tmp_path / ".digline").exists()


def test_serve_refuses_the_network_in_clear_and_a_taken_port(cli, account):
    assert "--behind-proxy" in cli("serve", "--host", "0.0.0.0", expect=64).err
    assert "go together" in cli("serve", "--tls-cert", "suite.py", "--behind-proxy", expect=64).err
    assert "cannot be used" in cli("serve", "--tls-cert", "suite.py", "--tls-key", "suite.py", expect=64).err
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("serve", "--port", taken.getsockname()[1], expect=64).err


def test_over_tls_cookies_are_secure_and_the_suite_is_never_imported(account, tmp_path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-keyout", "key.pem", "-out", "cert.pem"], check=True, capture_output=True
    )
    (tmp_path / "suite.py").write_text("open('imported', 'w')")
    with serving(DIGLINE, "serve", "--port", 0, "--tls-cert", "cert.pem", "--tls-key", "key.pem") as (url, _):
        reply = httpx2.get(
            f"{url}login", verify=ssl.create_default_context(cafile="cert.pem"), trust_env=False, timeout=300
        )
    assert url.startswith("https://") and "Secure" in reply.headers["set-cookie"]
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize(("flags", "status"), [([], 403), (["--allow-promote"], 200)])
def test_view_lets_one_person_in_once_and_adds_no_account(approved, tmp_path, flags, status):
    with (
        serving(DIGLINE, "view", "--port", 0, *flags) as (link, _),
        Person(base_url=link.partition("/login")[0], follow_redirects=True) as client,
    ):
        assert client.get("/").url.path == "/login"
        assert client.get("/login/guess").status_code == 403
        assert "support" in client.get(link).text
        assert client.get(f"/tenants/acme/suites/support/runs/{approved}/promote").status_code == status
        assert httpx2.get(link, trust_env=False, timeout=300).status_code == 403
    assert not (tmp_path / ".digline/.accounts").exists()
