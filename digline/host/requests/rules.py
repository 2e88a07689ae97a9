"""Setting the rules about requests, and what they come to."""

from collections.abc import Callable

from digline.clock import timestamp
from digline.core.phrases import say
from digline.core.policy import Permission, RequestPolicy
from digline.core.refusals import Refusal
from digline.host.activity import Actor
from digline.store.base.layout import StoredSuite
from digline.store.baselines.policies import change_request_policy
from digline.store.requests.worker_state import Served, read_served


def set_request_policy(
    stored: StoredSuite, change: Callable[[RequestPolicy], RequestPolicy], actor: Actor
) -> RequestPolicy:
    def checked(present: RequestPolicy) -> RequestPolicy:
        wanted = change(present)
        if present.requests != "auto":
            require_confined(wanted, read_served(stored))
        return wanted

    return change_request_policy(stored, checked, by=actor.name, at=timestamp())


def require_confined(policy: RequestPolicy, served: Served | None) -> None:
    if policy.requests == "auto" and served and not served.confined:
        raise Refusal(
            say("Requests cannot run unasked while the worker has no sandbox."),
            say('Have an owner allow each one, or take sandbox = "none" out of the worker\'s configuration.'),
        )


def permission_in_force(policy: RequestPolicy, served: Served | None) -> Permission:
    """Both are checked as they are set, but they can be set at the same moment."""
    return "ask" if policy.requests == "auto" and served and not served.confined else policy.requests
