"""Kills a command just before its Nth write, as a power cut or a cancelled job would.

A write is a system call that gives a file its name or takes it away: a rename, a link or an unlink, even one that
fails. They are counted over all threads, which `strace -e inject` cannot do, and not in programs that the command
starts. So each N is another write, and always the same one if the command writes in one order, as `fix` does with
`--parallelism 1`.

The functions run this file as a program in the sandbox, where it follows the command with ptrace.
"""

import ctypes
import os
import platform
import signal
import struct
import sys
from pathlib import Path

from sandbox import Sandbox

# link, unlink and rename, then unlinkat, renameat, linkat and renameat2.
WRITES = {"x86_64": {86, 87, 82, 263, 264, 265, 316}, "aarch64": {35, 38, 37, 276}}

# From <sys/ptrace.h> and <sys/wait.h>.
TRACEME, SYSCALL, SETOPTIONS, GET_SYSCALL_INFO = 0, 24, 0x4200, 0x420E
TRACESYSGOOD, TRACECLONE, EXITKILL = 0x1, 0x8, 0x100000
SYSCALL_INFO_ENTRY = 1
SYSCALL_STOP = signal.SIGTRAP | 0x80
ALL_THREADS = 0x40000000
# The start of `struct ptrace_syscall_info`: the kind of stop, and the number of the call.
SYSCALL_INFO = struct.Struct("B23xQ")

libc = ctypes.CDLL(None, use_errno=True)
libc.ptrace.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_void_p, ctypes.c_void_p]


def count_writes(box: Sandbox, *command: str | Path, cwd: str | Path = ".") -> int:
    """Runs the command to its end, and tells how many writes it made."""
    return run_traced(box, command, cwd, fatal_write=0)


def kill_at_write(box: Sandbox, number: int, *command: str | Path, cwd: str | Path = ".") -> bool:
    """Lets the command make `number - 1` writes. False means that it had no further one, and ran to its end."""
    assert number >= 1, "writes are counted from 1"
    return run_traced(box, command, cwd, fatal_write=number) >= number


def run_traced(box: Sandbox, command: tuple[str | Path, ...], cwd: str | Path, fatal_write: int) -> int:
    return int(box.run(sys.executable, "-B", __file__, str(fatal_write), *command, cwd=cwd).stdout)


def start(command: list[str]) -> int:
    """Starts the command, which stops before its first instruction. Its output goes to stderr."""
    process = os.fork()
    if process == 0:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        if libc.ptrace(TRACEME, 0, None, None) != 0:
            sys.exit(f"ptrace is not allowed here: {os.strerror(ctypes.get_errno())}")
        os.execvp(command[0], command)

    if not os.WIFSTOPPED(os.waitpid(process, 0)[1]):
        sys.exit(f"{command[0]} did not start")
    libc.ptrace(SETOPTIONS, process, None, TRACESYSGOOD | TRACECLONE | EXITKILL)
    return process


def is_about_to_write(thread: int) -> bool:
    info = ctypes.create_string_buffer(SYSCALL_INFO.size)
    libc.ptrace(GET_SYSCALL_INFO, thread, SYSCALL_INFO.size, info)
    kind, call = SYSCALL_INFO.unpack(info.raw)
    return kind == SYSCALL_INFO_ENTRY and call in WRITES[platform.machine()]


def follow(process: int, fatal_write: int) -> int:
    """Returns the number of writes that the process began, with the one that it was killed at."""
    writes = 0
    libc.ptrace(SYSCALL, process, None, None)

    while True:
        thread, status = os.waitpid(-1, ALL_THREADS)
        if not os.WIFSTOPPED(status):
            if thread == process:
                return writes
            continue

        cause = os.WSTOPSIG(status)
        if cause == SYSCALL_STOP and is_about_to_write(thread):
            writes += 1
            if writes == fatal_write:
                os.kill(process, signal.SIGKILL)
                continue

        # These three come from the tracing itself. Any other signal is the command's own, and is passed on.
        is_ours = cause in (SYSCALL_STOP, signal.SIGTRAP, signal.SIGSTOP)
        libc.ptrace(SYSCALL, thread, None, 0 if is_ours else cause)


if __name__ == "__main__":
    print(follow(start(sys.argv[2:]), fatal_write=int(sys.argv[1])))
