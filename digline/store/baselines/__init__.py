"""Baselines, and what people decided: approvals, acceptances, the register and the policy."""
