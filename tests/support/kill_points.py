"""Kill a function, in a forked process, just before one of its file operations."""

import itertools
import os
import signal
import sys
import traceback
import warnings

import numpy as np

_EVENTS = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.link", "ctypes.dlsym"}


def run_until_operation(function, kill_index=None):
    """Run `function`, with SIGKILL at operation `kill_index`. Return the number of operations that it reached."""
    read_descriptor, write_descriptor = os.pipe()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        process_id = os.fork()
    if not process_id:
        indices = itertools.count()

        def count_operation(event, arguments):
            if event in _EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
                os.write(write_descriptor, b".")
                if next(indices) == kill_index:
                    os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.addaudithook(count_operation)
            function()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(write_descriptor)
    with os.fdopen(read_descriptor, "rb") as pipe:
        operation_count = len(pipe.read())
    exit_code = os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1])
    assert exit_code == (0 if kill_index is None else -signal.SIGKILL)
    return operation_count


def choose_kill_indices(operation_count, point_count):
    """Return `point_count` distinct indices, spread evenly over all the operations."""
    assert operation_count >= point_count
    return np.linspace(0, operation_count - 1, point_count).round().astype(int).tolist()


def read_visible_files(directory):
    """Return the contents of each file under `directory` whose relative path has no hidden part."""
    paths = {path.relative_to(directory): path for path in directory.rglob("*") if path.is_file()}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if not any(part.startswith(".") for part in name.parts)
    }
