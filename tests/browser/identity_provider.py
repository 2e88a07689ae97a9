"""An OpenID provider on loopback, made of Authlib's own server. It wants PKCE, a nonce and the secret."""

import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, ClientMixin
from authlib.oauth2.rfc6749.models import AuthorizationSessionMixin
from authlib.oauth2.rfc7636 import CodeChallenge
from authlib.oidc.core import AuthorizationCodeMixin, OpenIDCode, UserInfo
from flask import Flask, request
from joserfc.jwk import ECKey, KeySet
from werkzeug.serving import make_server

CLIENT_ID, SECRET = "digline", "the client's secret"
FORM = '<form method="post"><label>Subject <input name="sub"></label><button>Authorise</button></form>'


class Client(ClientMixin):
    id_token_signed_response_alg = "ES256"

    def get_client_id(self):
        return CLIENT_ID

    def get_allowed_scope(self, scope):
        return scope

    def check_redirect_uri(self, redirect_uri):
        return redirect_uri.startswith("http://127.0.0.1:") and redirect_uri.endswith("/sso/callback")

    def check_client_secret(self, client_secret):
        return client_secret == SECRET

    def check_endpoint_auth_method(self, method, endpoint):
        return method == "client_secret_basic"

    def check_response_type(self, response_type):
        return response_type == "code"

    def check_grant_type(self, grant_type):
        return grant_type == "authorization_code"


class Code(SimpleNamespace, AuthorizationCodeMixin):
    def get_redirect_uri(self):
        return self.redirect_uri

    def get_scope(self):
        return self.scope

    def get_nonce(self):
        return self.nonce

    def get_auth_time(self):
        return None

    get_acr = get_amr = get_auth_time


class Session(SimpleNamespace, AuthorizationSessionMixin):
    def get_user(self):
        return self.user

    def get_request_time(self, asked):
        return 0

    def get_interaction_time(self, asked, interaction):
        return self.user and time.time()

    def end_request(self, asked):
        pass


class Pkce(CodeChallenge):
    def is_code_challenge_required(self, *asked):
        return True


class Provider:
    """`people` gives each subject's claims. `wrong` overrides claims, and `signs_with` the key.

    `userinfo` is what that endpoint answers. While it is None, the endpoint fails.
    """

    def __init__(self):
        self.people, self.wrong, self.url = {}, {}, ""
        self.userinfo = None
        self.key = self.signs_with = ECKey.generate_key(auto_kid=True)

    def app(provider):  # noqa: C901
        codes = {}

        class Grant(AuthorizationCodeGrant):
            def save_authorization_code(self, code, asked):
                codes[code] = Code(**asked.payload.data, code=code, user=asked.user)

            def query_authorization_code(self, code, client):
                return codes.get(code)

            def delete_authorization_code(self, code):
                del codes[code.code]

            def authenticate_user(self, code):
                return code.user

        class IdToken(OpenIDCode):
            def exists_nonce(self, nonce, asked):
                return False

            def get_client_algorithm(self, client):
                return "ES256"

            def get_client_claims(self, client):
                return {"iss": provider.url, "aud": [CLIENT_ID]}

            def get_authorization_code_claims(self, code):
                return super().get_authorization_code_claims(code) | provider.wrong

            def generate_user_info(self, user, scope, claims):
                return UserInfo(sub=user, **provider.people[user])

        app = Flask(__name__)
        server = AuthorizationServer(app, lambda client_id: Client(), lambda token, asked: None)
        server.resolve_jwks = lambda: KeySet([provider.signs_with])
        server.register_grant(Grant, [IdToken(require_nonce=True), Pkce()])
        app.add_url_rule("/token", "token", server.create_token_response, methods=["POST"])
        app.add_url_rule("/jwks", "jwks", lambda: KeySet([provider.key]).as_dict(private=False))

        @app.route("/authorize", methods=["GET", "POST"])
        def authorize():
            subject = request.form.get("sub")
            grant = server.get_consent_grant(session=Session(user=subject))
            return server.create_authorization_response(grant_user=subject, grant=grant) if subject else FORM

        @app.route("/userinfo")
        def userinfo():
            answers = request.authorization and provider.userinfo is not None
            return provider.userinfo if answers else ("", 503)

        @app.route("/.well-known/openid-configuration")
        def configuration():
            paths = {"authorization_endpoint": "/authorize", "token_endpoint": "/token", "jwks_uri": "/jwks"}
            paths["userinfo_endpoint"] = "/userinfo"
            urls = {name: provider.url + path for name, path in {"issuer": "", **paths}.items()}
            return {**urls, "id_token_signing_alg_values_supported": ["ES256"]}

        return app


@contextmanager
def identity_provider():
    provider = Provider()
    server = make_server("127.0.0.1", 0, provider.app(), threaded=True)
    provider.url = f"http://127.0.0.1:{server.server_port}"
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    try:
        yield provider
    finally:
        server.shutdown()
        thread.join()
