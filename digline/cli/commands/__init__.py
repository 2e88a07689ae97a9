"""One module for each group of commands. `entry.COMMANDS` says which has which."""
