"""Runs ``python -m MODULE ...`` for each line of standard input, in a fork of this process.

Importing Snakemake takes over half of a short run, and this does it once. rocfront is imported
anew in each fork, from the path that the request gives. The answer is the exit code.
"""

import gc
import json
import os
import runpy
import sys

import pydantic.main  # noqa: F401
import snakemake.cli


def next_request():
    """Return a request, in the fork that is to serve it. The parent exits when its input ends."""
    for line in sys.stdin:
        fork = os.fork()
        if fork == 0:
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]), flush=True)
    sys.exit()


def run(command, folder, environment, log):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    output = os.open(log, os.O_WRONLY | os.O_APPEND)
    os.dup2(output, 1)
    os.dup2(output, 2)
    sys.path[:1] = [folder, *environment["PYTHONPATH"].split(os.pathsep)]
    sys.dont_write_bytecode = "PYTHONDONTWRITEBYTECODE" in environment
    sys.orig_argv = command
    sys.argv = command[2:]
    runpy.run_module(command[2], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    # This imports the plugins.
    snakemake.cli.get_argument_parser()
    gc.freeze()
    run(**next_request())
