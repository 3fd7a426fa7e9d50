"""Has Linux confine this process: its files and signals by Landlock, and what Landlock leaves open by seccomp."""

import ctypes
import errno
import os
import socket
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

Network = Literal["none", "client", "local"]
"""`client` may connect to hosts. `local` may also listen, and use the machine's Unix sockets."""

_TRUNCATES, _SCOPED = 3, 6
"""The versions of Landlock that govern `truncate`, and that keep signals inside (Linux 6.12)."""
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
# By number where libseccomp may be too old for the name. Those numbers are the same on every processor.
_FCHMODAT2, _SETXATTRAT, _REMOVEXATTRAT, _FILE_SETATTR = 452, 463, 466, 469
_IGNORED = (
    *("chmod", "fchmod", "fchmodat", _FCHMODAT2, "chown", "fchown", "lchown", "fchownat"),
    *("setxattr", "lsetxattr", "fsetxattr", _SETXATTRAT, "removexattr", "lremovexattr", "fremovexattr", _REMOVEXATTRAT),
    *("utime", "utimes", "utimensat", "futimesat", _FILE_SETATTR),
)
"""Landlock lets a process change the modes and times of any file of its user. They succeed, so that copying works."""
_REFUSED = ("io_uring_setup", "keyctl", "add_key", "request_key", "ioprio_set")
_ON_ITSELF_ONLY = ("prlimit64", "sched_setscheduler", "sched_setattr", "sched_setparam")
_LOW_HALF = 0xFFFFFFFF
_CAPABILITY_VERSION, _DAC_OVERRIDE = 0x20080522, 1 << 1


@cache
def _landlock_version() -> int:
    if sys.platform != "linux":
        return 0
    import py_landlock

    try:
        return int(py_landlock.get_abi_version())
    except (py_landlock.LandlockError, OSError):
        return 0


@cache
def _seccomp() -> Any:
    # It fails in these ways where the system lacks libseccomp.
    with suppress(ImportError, OSError, RuntimeError):
        import pyseccomp

        return pyseccomp
    return None


def is_complete() -> bool:
    """Whether a confined process may be trusted with a stranger's program. With less, `confine` does what it can."""
    return _landlock_version() >= _SCOPED and _seccomp() is not None


def confine(read: Iterable[Path], write: Iterable[Path], network: Network, listed: Iterable[Path] = ()) -> None:
    """Binds this thread for good, with the threads and processes that it starts. So call it before starting any.

    The names in the `listed` folders can be seen too.
    """
    if not _landlock_version():
        return
    # If memory runs out, the kernel ends this process and not the server.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    filters = _seccomp()
    _restrict_files(read, write, listed, network)
    _drop_capabilities()
    if filters:
        _restrict_calls(filters, network)


def _restrict_files(read: Iterable[Path], write: Iterable[Path], listed: Iterable[Path], network: Network) -> None:
    import py_landlock as landlock
    from py_landlock.abi import get_supported_fs, get_supported_scope
    from py_landlock.prctl import set_no_new_privs

    may, version = landlock.AccessFs, landlock.get_abi_version()
    reading = may.READ_FILE | may.READ_DIR | may.EXECUTE
    writing = reading | may.WRITE_FILE | may.TRUNCATE | may.MAKE_REG | may.MAKE_DIR
    # No links, which could lead a process with a wider reach to a file that this one cannot read.
    writing |= may.REMOVE_FILE | may.REMOVE_DIR | may.REFER | may.MAKE_FIFO
    writing |= may.MAKE_SOCK if network == "local" else 0
    of_files, known = int(may.READ_FILE | may.EXECUTE | may.WRITE_FILE | may.TRUNCATE), get_supported_fs(version)
    # Left open, or the kernel could forget this folder and its rule. The rest of /proc shows others' command lines.
    os.set_inheritable(os.open("/proc/self", os.O_PATH), True)
    rules = landlock.create_ruleset(landlock.RulesetAttr(handled_access_fs=known, scoped=get_supported_scope(version)))
    grants = [([*read, Path("/proc/self")], reading), ([*write, *map(Path, _DEVICES)], writing), (listed, may.READ_DIR)]
    for paths, wanted in grants:
        access = int(wanted & known)
        for path in paths:
            try:
                handle = os.open(path, os.O_PATH)
            except OSError:
                continue
            if allowed := access if stat.S_ISDIR(os.fstat(handle).st_mode) else access & of_files:
                landlock.add_rule(rules, landlock.PathBeneathAttr(allowed_access=allowed, parent_fd=handle))
            os.close(handle)
    set_no_new_privs()
    landlock.restrict_self(rules, None)
    os.close(rules)


def _drop_capabilities() -> None:
    """Root keeps only the right to open other users' files, which Landlock narrows."""
    libc = ctypes.CDLL(None, use_errno=True)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    libc.capget(header, sets)
    kept = sets[0] & _DAC_OVERRIDE
    if libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capset")


def _restrict_calls(seccomp: Any, network: Network) -> None:
    rules, refuse = seccomp.SyscallFilter(seccomp.ALLOW), seccomp.ERRNO(errno.EPERM)
    for call in _IGNORED:
        rules.add_rule(seccomp.ERRNO(0), call)
    for call in (*_REFUSED, *(["truncate"] if _landlock_version() < _TRUNCATES else [])):
        rules.add_rule(refuse, call)
    for kind_or_id in (0, 1):
        rules.add_rule(refuse, "setpriority", seccomp.Arg(kind_or_id, seccomp.NE, 0))
    for call in _ON_ITSELF_ONLY:
        rules.add_rule(refuse, call, seccomp.Arg(0, seccomp.NE, 0))
    if network == "none":
        rules.add_rule(refuse, "socket")
    elif network == "client":
        # Services behind a Unix socket, as PostgreSQL, Docker and systemd, trust the caller's user.
        rules.add_rule(refuse, "socket", seccomp.Arg(0, seccomp.MASKED_EQ, _LOW_HALF, socket.AF_UNIX))
    if network != "local":
        rules.add_rule(refuse, "listen")
        # An end of such a pair can still send to any Unix socket.
        for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
            rules.add_rule(refuse, "socketpair", seccomp.Arg(1, seccomp.MASKED_EQ, 0xF, kind))
    rules.load()
