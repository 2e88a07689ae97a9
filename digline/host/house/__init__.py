"""The software house's side. Nothing here is given a name, a case or the name table."""
