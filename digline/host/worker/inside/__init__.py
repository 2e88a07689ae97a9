"""What runs inside the sandbox, beside the house's code. The worker trusts nothing that it says."""
