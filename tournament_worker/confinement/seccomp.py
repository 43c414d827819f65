"""The system calls that a confined program may make, for what Landlock does not rule on.

A call that is not listed fails as if the kernel lacked it. So a new kernel opens no new way out.
"""

import ctypes
import errno
import os
import termios
from _socket import AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, NETLINK_ROUTE, SOCK_DGRAM, SOCK_STREAM
from collections.abc import Iterator

from tournament_worker.confinement import landlock

LIBRARY = "libseccomp.so.2"

_Test = tuple[int, int | None, int]
"""Holds if the argument with this index has this value under this mask, or with None has not."""
_Rule = tuple[int, str, list[_Test]]
"""What becomes of the calls of these names, if all the tests hold."""

_ALLOW, _ERRNO, _INT = 0x7FFF0000, 0x00050000, 0xFFFFFFFF
_UNEQUAL, _MASKED_EQUAL = 1, 7

_HARMLESS = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek sendfile
    copy_file_range close close_range dup dup2 dup3 pipe pipe2 creat ftruncate fsync fdatasync flock
    fadvise64 readahead stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2
    getdents getdents64 getcwd chdir fchdir umask readlink readlinkat mkdir mkdirat rmdir mknod
    mknodat rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat
    brk mmap munmap mremap mprotect madvise mincore msync mlock munlock membarrier memfd_create
    mbind get_mempolicy set_mempolicy pkey_alloc pkey_free pkey_mprotect
    fork vfork execve execveat exit exit_group wait4 waitid pidfd_open arch_prctl set_tid_address
    set_robust_list rseq futex futex_waitv restart_syscall sched_yield sched_getaffinity
    sched_getparam sched_getscheduler sched_getattr sched_get_priority_min sched_get_priority_max
    getpid getppid gettid getpgid getpgrp getsid getuid geteuid getresuid getgid getegid getresgid
    getgroups capget getpriority getrlimit setrlimit getrusage getcpu getrandom sysinfo times uname
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    pause alarm getitimer setitimer nanosleep time gettimeofday clock_gettime clock_getres
    clock_nanosleep timer_create timer_settime timer_gettime timer_getoverrun timer_delete
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime timerfd_gettime
    sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg shutdown getsockname getpeername getsockopt
    setsockopt
"""
_IGNORED = """
    chmod fchmod fchmodat chown fchown lchown fchownat
    setpriority sched_setaffinity sched_setparam sched_setscheduler sched_setattr setsid setpgid
"""
"""These succeed and do nothing. They could reach other files and processes, or leave the group that
is measured and killed as one, yet `shutil.copy` and thread pools need them."""
_UNSUPPORTED = """
    fallocate getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr setxattr lsetxattr
    fsetxattr
"""
_SIGNALS = "kill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"

_NEW_NAMESPACES = 0x7E020000
_IOCTLS = (
    *(termios.TCGETS, termios.TIOCGWINSZ),
    *(termios.FIONREAD, termios.FIONBIO, termios.FIOCLEX, termios.FIONCLEX),
    *(0x8910, 0x8912, 0x8913, 0x8915, 0x8921, 0x8927, 0x8933),  # SIOCGIF*: DDS lists interfaces.
)
_FCNTLS = (*range(8), 36, 37, 38, *range(1030, 1035))
"""Flags, locks, pipe sizes and seals; not F_SETOWN, which sends signals."""
_PRCTLS = (2, 3, 15, 16, 21, 23, 38, 39, 50, 51, 63, 64, 0x53564D41)
"""Queries, names and Arm's vector lengths; not PR_SET_DUMPABLE, which hides a process's files."""
_SOCKET_TYPE = 0xF


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("index", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("first", ctypes.c_uint64),
        ("second", ctypes.c_uint64),
    )


def restrict(landlock_abi: int, *, udp: bool) -> None:
    """Filter this process, and all that it starts."""
    library = ctypes.CDLL(LIBRARY)
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(_ERRNO | errno.ENOSYS))
    for action, names, tests in (*_basics(), *_sockets(udp), *_beside_landlock(landlock_abi)):
        array = (_Comparison * len(tests))(*(_comparison(*test) for test in tests))
        for name in names.split():
            # It is negative for a call that this processor or this libseccomp does not have.
            if (number := library.seccomp_syscall_resolve_name(name.encode())) >= 0:
                _check(library.seccomp_rule_add_array(context, action, number, len(tests), array))
    _check(library.seccomp_load(context))


def _basics() -> Iterator[_Rule]:
    yield _ALLOW, _HARMLESS, []
    yield _ERRNO, _IGNORED, []
    yield _ERRNO | errno.EOPNOTSUPP, _UNSUPPORTED, []
    # Setting a named file's time to now must fail, or `Path.touch` would create nothing.
    yield _ERRNO, "utimensat", [(2, None, 0)]
    yield _ERRNO, "utimensat", [(1, 2**64 - 1, 0)]
    yield _ALLOW, "clone", [(0, _NEW_NAMESPACES, 0)]
    yield _ALLOW, "prlimit64", [(0, _INT, 0)]
    for name, index, values in (
        ("ioctl", 1, _IOCTLS),
        ("fcntl", 1, _FCNTLS),
        ("prctl", 0, _PRCTLS),
    ):
        for value in values:
            yield _ALLOW, name, [(index, _INT, value)]


def _sockets(udp: bool) -> Iterator[_Rule]:
    # A pair of streams can be connected to nothing else, as a pair of datagram sockets can.
    yield _ALLOW, "socketpair", [(0, _INT, AF_UNIX), (1, _SOCKET_TYPE, SOCK_STREAM)]
    if not udp:
        yield _ERRNO | errno.EACCES, "socket", []
        return
    yield _ALLOW, "bind connect", []
    yield _ALLOW, "socket", [(0, _INT, AF_NETLINK), (2, _INT, NETLINK_ROUTE)]
    yield _ERRNO | errno.EACCES, "socket", [(0, _INT, AF_UNIX)]
    for family in (AF_INET, AF_INET6):
        yield _ALLOW, "socket", [(0, _INT, family), (1, _SOCKET_TYPE, SOCK_DGRAM)]
        yield _ERRNO | errno.EACCES, "socket", [(0, _INT, family), (1, _SOCKET_TYPE, SOCK_STREAM)]


def _beside_landlock(abi: int) -> Iterator[_Rule]:
    for name, index in (("open", 1), ("openat", 2)):  # O_TRUNC empties even a file opened to read.
        yield _ALLOW, name, [(index, os.O_ACCMODE | os.O_TRUNC, os.O_RDONLY)]
        yield _ALLOW, name, [(index, os.O_ACCMODE, os.O_WRONLY)]
        yield _ALLOW, name, [(index, os.O_ACCMODE, os.O_RDWR)]
    if abi >= landlock.TRUNCATION_ABI:
        yield _ALLOW, "truncate", []
    if abi >= landlock.SIGNALS_ABI:
        yield _ALLOW, f"{_SIGNALS} tkill pidfd_send_signal", []
        return
    # A filter cannot tell a child from a stranger. `multiprocessing` takes ESRCH in its stride.
    own = os.getpid()
    yield _ALLOW, _SIGNALS, [(0, _INT, own)]
    yield _ERRNO | errno.ESRCH, _SIGNALS, [(0, None, own)]


def _comparison(index: int, mask: int | None, value: int) -> _Comparison:
    if mask is None:
        return _Comparison(index, _UNEQUAL, value, 0)
    return _Comparison(index, _MASKED_EQUAL, mask, value)


def _check(result: int) -> None:
    if result < 0:
        raise OSError(-result, f"seccomp: {os.strerror(-result)}")
