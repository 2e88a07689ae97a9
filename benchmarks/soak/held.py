"""Runs a command that has loaded its code, once a line arrives: `python held.py COMMAND...`."""

import sys

import filelock  # noqa: F401

from digline.cli.entry import digline, invoke

digline.get_command(None, sys.argv[1])
print("ready", flush=True)
sys.stdin.readline()
sys.exit(invoke(sys.argv[1:]))
