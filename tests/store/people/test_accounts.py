import sqlite3
from contextlib import closing

from digline.store.people.accounts import _MIGRATIONS, ACCOUNTS, Accounts, ApiToken, ApiTokens, _hashed


def test_version_2_opens_with_its_people_sessions_and_tokens(tmp_path):
    (path := ACCOUNTS.at(tmp_path)).parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"""
            {";".join(_MIGRATIONS[0] + _MIGRATIONS[1])};
            INSERT INTO accounts VALUES ('anna', 'a hash', 'it', NULL), ('zeno', 'another', NULL, NULL);
            INSERT INTO roles VALUES ('anna', 'acme', 'owner'), ('zeno', 'acme', 'house');
            INSERT INTO sessions VALUES ('{_hashed("session")}', 'anna', 1e12);
            INSERT INTO api_tokens
                VALUES ('1', '{_hashed("token")}', 'acme', 'house', 'ci', 'anna', '2020', NULL);
            PRAGMA user_version = 2""")
    accounts = Accounts(path)
    anna, zeno = accounts.all()
    assert accounts.in_session("session") == anna and accounts.password_hash("anna") == "a hash"
    assert (anna.roles, anna.locale, anna.must_choose_password) == ({"acme": "owner"}, "it", False)
    assert len(anna.consent_code) == 20 and anna.consent_code != zeno.consent_code
    assert ApiTokens(accounts).with_secret("token") == ApiToken(
        "1", "acme", "house", "ci", "anna", "2020", None
    )
    with accounts.open() as db:
        assert db.execute("PRAGMA user_version").fetchone() == (ACCOUNTS.version,)
