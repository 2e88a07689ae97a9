from digline.server.addresses import SUITE
from digline.server.errors import API
from digline.server.routing import BEARER, NAMED, OWNER, PUBLIC, SIGNED_IN, Address
from digline.server.views import activity, api, erase, people, resolve, sign_in

TENANT = "/tenants/{tenant}"

PERIMETER_ADDRESSES = [
    Address("GET", "/sso", sign_in.to_provider, PUBLIC),
    Address("GET", "/sso/callback", sign_in.from_provider, PUBLIC),
    Address("GET", "/password", sign_in.password_form, SIGNED_IN),
    Address("POST", "/password", sign_in.change_password, SIGNED_IN),
    Address("GET", SUITE + "/resolve", resolve.form, NAMED),
    Address("POST", SUITE + "/resolve", resolve.submit, NAMED, takes_file=True),
    Address("GET", SUITE + "/erase", erase.form, OWNER),
    Address("POST", SUITE + "/erase", erase.submit, OWNER),
    Address("GET", TENANT + "/activity", activity.page, OWNER),
    Address("GET", TENANT + "/people", people.page, OWNER),
    Address("POST", TENANT + "/people", people.submit, OWNER),
    Address("GET", API + SUITE + "/baseline", api.baseline, BEARER),
    Address("GET", API + SUITE + "/runs", api.runs, BEARER),
    Address("GET", API + SUITE + "/runs/{key}", api.run, BEARER),
    Address("GET", API + SUITE + "/runs/{key}/gate", api.gate, BEARER),
]
