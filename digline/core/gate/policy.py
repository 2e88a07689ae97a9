"""The policy, which `digline.core.policy` defines."""

from digline.core.policy import *  # noqa: F403
