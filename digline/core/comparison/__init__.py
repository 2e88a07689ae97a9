"""PersonalData one run against another."""
