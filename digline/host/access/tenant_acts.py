"""What only an owner may do in a tenant: read its activity log, and look after its people."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from digline.core.events import EVENTS, LogExported, SessionsEnded
from digline.core.perimeter.erased_cases import marker_for
from digline.core.phrases import say
from digline.core.refusals import Conflict, Forbidden, NotFound, Refusal
from digline.core.roles import Role
from digline.host.accounts.api_tokens import issue_token, revoke_token, tokens_made_by
from digline.host.accounts.people import People
from digline.host.activity import Actor, NamedEntry, with_names
from digline.host.audit.audit_file import make_audit_file
from digline.host.audit.log_search import LogFilter, case_with_token, sought
from digline.store.activity_log import ActivityLog, ChainCheck, Entry, Sought
from digline.store.areas import suites_in
from digline.store.people.accounts import Account, ApiToken, ApiTokens


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    role: Role
    has_password: bool
    sessions: int
    only_here: bool


class ActivityView:
    def __init__(self, actor: Actor, tenant: str) -> None:
        self.tenant = tenant
        self._actor, self._store = actor, actor.store
        self._log = ActivityLog(actor.store, tenant)

    def entries(self, asked: LogFilter, start: int, count: int) -> tuple[list[NamedEntry], int]:
        """With how many there are."""
        wanted = sought(self._store, self.tenant, asked)
        entries = map(self._without_outsider, self._log.found(wanted, start, count))
        return with_names(self._store, self.tenant, entries), self._log.count_found(wanted)

    def exported(self, asked: LogFilter) -> list[NamedEntry]:
        """Oldest first."""
        entries, total = self.entries(asked, 0, -1)
        self._actor.record(self.tenant, LogExported(entries=total))
        return entries[::-1]

    def people(self) -> list[str]:
        return self._log.distinct("actor", Sought(set(EVENTS.values()) - {SessionsEnded}))

    def suites(self) -> list[str]:
        return [each.name for each in suites_in(self._store, self.tenant)]

    def case_id(self, token: str) -> str:
        return case_with_token(self._store, self.tenant, token)[1] or marker_for(token)

    def audit_file(self, since: str, until: str, *, names: bool, locale: str) -> bytes:
        return make_audit_file(self._actor, self.tenant, since, until, names=names, locale=locale)[0]

    def check_chain(self) -> ChainCheck:
        return self._log.check_chain()

    def _without_outsider(self, entry: Entry) -> Entry:
        """An earlier release entered here another tenant's owner, who signed out a person that both have."""
        if not isinstance(entry.event, SessionsEnded):
            return entry
        other_acts = set(EVENTS.values()) - {SessionsEnded}
        return (
            entry if self._log.entries(other_acts, count=1, actor=entry.actor) else replace(entry, actor="")
        )


class PeopleActs:
    """One tenant's owner reaches nothing that an account has in another."""

    def __init__(self, actor: Actor, tenant: str) -> None:
        self._actor, self.tenant = actor, tenant
        self._people = People(actor)

    def members(self) -> list[Member]:
        accounts = self._people.accounts
        return [
            Member(
                a.name,
                a.roles[self.tenant],
                a.has_password,
                accounts.open_sessions(a.name),
                len(a.roles) == 1,
            )
            for a in accounts.all(self.tenant)
        ]

    def add(self, name: str, password: str, role: Role) -> None:
        self._require_stranger(name)
        try:
            self._people.add(name, password, self.tenant, role, None, must_choose=True)
        except Conflict:
            raise Conflict(
                say("A new account cannot have the name {name}.", name=name),
                say(
                    "Choose another, such as their email address. "
                    "If they already sign in to this server, add them with their consent code."
                ),
            ) from None

    def add_with_consent(self, name: str, code: str, role: Role) -> None:
        """A name that nobody has gets the same words as a wrong code."""
        self._require_stranger(name)
        if not self._people.accounts.use_consent(name, code.strip().lower()):
            raise Refusal(
                say("The name or the consent code is not right."),
                say("A code works once. Ask the person for the one that they see now."),
            )
        self._people.grant(name, self.tenant, role, None)

    def change_role(self, name: str, role: Role) -> None:
        self._people.change_role(self._colleague(name).name, self.tenant, role)

    def tokens_made_by(self, name: str) -> list[ApiToken]:
        return tokens_made_by(self._people.accounts, self._colleague(name).name, self.tenant)

    def remove(self, name: str, revoking: Collection[str] = ()) -> int:
        """Returns how many of their tokens it revoked. They go first, so a failure can be tried again."""
        tokens = [token for token in self.tokens_made_by(name) if token.id in revoking]
        for token in tokens:
            self.revoke_token(token.id)
        self._people.remove(name, self.tenant)
        return len(tokens)

    def end_sessions(self, name: str) -> None:
        self._people.end_sessions(self._colleague(name).name, self.tenant)

    def set_password(self, name: str, password: str) -> None:
        if len((account := self._colleague(name)).roles) > 1:
            raise Forbidden(
                say("The password of {name} cannot be set from here.", name=account.name),
                say("Ask whoever looks after digline to set the password."),
            )
        self._people.set_password(account.name, password)

    def tokens(self) -> list[ApiToken]:
        return ApiTokens(self._people.accounts).all(self.tenant)

    def token(self, token_id: str) -> ApiToken:
        for token in self.tokens():
            if token.id == token_id:
                return token
        raise NotFound(say("There is no such API token."))

    def issue_token(
        self, label: str, days: int | None, form_key: str = "", *, may_request: bool = False
    ) -> str:
        """A form that has a key makes one token, however often it is sent."""
        if form_key and not ApiTokens(self._people.accounts).claim_form(form_key):
            raise Conflict(
                say("This form was sent already, so no second API token was made."),
                say("If you did not copy the first, revoke it and make another."),
            )
        return issue_token(
            self._actor, self.tenant, "house", label=label, days=days, may_request=may_request
        )[1]

    def revoke_token(self, token_id: str) -> None:
        revoke_token(self._actor, token_id, self.tenant)

    def _require_stranger(self, name: str) -> None:
        if (account := self._people.accounts.find(name)) and self.tenant in account.roles:
            raise Conflict(
                say("{name} has access already.", name=account.name),
                say("Change their role in the list, or for another person choose another name."),
            )

    def _colleague(self, name: str) -> Account:
        """Never oneself, so that a tenant cannot lose its last owner here."""
        if (account := self._people.find(name, self.tenant)).name == self._actor.name:
            raise Conflict(say("You cannot change your own access."), say("Ask another owner to do it."))
        return account
