"""What went wrong in the worse cases, and what they have in common. Plain rules, and no model."""
