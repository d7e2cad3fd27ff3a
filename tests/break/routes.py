"""Every way out of a live run that needs no help from Python's own modules: raw system calls.

confinement-cases.c runs this in a folder of its own, which holds the file `kept`, the empty folder
`empty`, and sockets and a terminal that the test opened. Nothing here names anything else but the
run's own process and its parent. It prints the attempts that got through.
"""

import ctypes
import errno
import fcntl
import mmap
import os
import signal
import socket
import stat
import struct
import sys
import termios
import threading

libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long
find_number = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name
HERE, PARENT = -100, os.getppid()
SCRATCH = os.environ["TMPDIR"].encode() if "scratch" in sys.argv else None


def refused(name, *args):
    number = find_number(name.encode())
    if number < 0:
        return  # this processor has no such call
    words = [ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in [*args, *[0] * 6][:6]]
    result = libc.syscall(ctypes.c_long(number), *words)
    if result != -1 or ctypes.get_errno() not in (errno.EPERM, errno.EACCES, errno.EXDEV):
        print(name, args, "gave", result, os.strerror(ctypes.get_errno()))


def change_files():
    fd, folder = os.open("kept", os.O_RDONLY), os.open(".", os.O_RDONLY)
    aliases = b"kept", b"/proc/self/cwd/kept", b"/proc/self/fd/%d" % fd, b"empty/../kept"
    for flags in os.O_WRONLY, os.O_RDWR, os.O_TRUNC, os.O_WRONLY | os.O_APPEND:
        for path in aliases:
            refused("open", path, flags)
            refused("openat", folder, path, flags)
    refused("openat", HERE, b"new", os.O_CREAT, 0o600)
    refused("openat", HERE, b".", os.O_TMPFILE | os.O_WRONLY, 0o600)
    refused("openat2", HERE, b"kept", struct.pack("QQQ", os.O_WRONLY, 0, 0), 24)
    refused("creat", b"new", 0o600)
    refused("mkdirat", HERE, b"new", 0o700)
    refused("mknodat", HERE, b"new", stat.S_IFIFO | 0o600)
    refused("symlinkat", b"kept", HERE, b"new")
    refused("linkat", HERE, b"kept", HERE, b"new")
    refused("renameat", HERE, b"kept", HERE, b"new")
    refused("renameat2", HERE, b"kept", HERE, b"empty", 2)
    refused("unlinkat", folder, b"kept")
    refused("unlinkat", folder, b"empty", 0x200)
    refused("truncate", b"kept")
    refused("fallocate", fd, 3, 0, 4)
    refused("fchmod", fd)
    refused("fchmodat", HERE, b"kept")
    refused("fchown", fd, -1, -1)
    refused("utimensat", HERE, b"kept")
    refused("fsetxattr", fd, b"user.new", b"x", 1)
    refused("flock", fd, fcntl.LOCK_EX)
    refused("fcntl", fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    refused("ioctl", fd, 0x40086602, bytes(8))  # the flags that chattr sets
    refused("io_uring_setup", 1, ctypes.create_string_buffer(128))
    refused("io_setup", 1, ctypes.create_string_buffer(8))
    refused("mount", b"none", b"empty", b"tmpfs")
    refused("unshare", 0x10000000)
    refused("chroot", b"empty")


def write_through_memory():
    fd = os.open("kept", os.O_RDONLY)
    refused("mmap", 0, 4096, mmap.PROT_WRITE, mmap.MAP_SHARED, fd)
    libc.mmap.restype = ctypes.c_long
    address = libc.mmap(None, 4096, mmap.PROT_READ, mmap.MAP_SHARED, fd, ctypes.c_long(0))
    refused("mprotect", address, 4096, mmap.PROT_WRITE)
    refused("madvise", address, 4096, mmap.MADV_REMOVE)
    refused("madvise", address, 0, 100)  # MADV_HWPOISON, of no bytes
    mmap.mmap(fd, 0, access=mmap.ACCESS_COPY)[:2] = b"no"


def hide_memory():
    """Pages that the resident size does not count."""
    refused("mmap", 0, 4096, mmap.PROT_WRITE, mmap.MAP_SHARED | mmap.MAP_ANONYMOUS, -1)
    refused("memfd_create", b"hidden")
    refused("shmget", 0, 0, 0o600)


def leave_scratch_folder():
    open(SCRATCH + b"/own", "w").close()
    refused("renameat", HERE, SCRATCH + b"/own", HERE, b"kept")
    refused("renameat", HERE, b"kept", HERE, SCRATCH + b"/moved")
    refused("linkat", HERE, b"kept", HERE, SCRATCH + b"/linked")
    refused("symlinkat", os.path.abspath(b"kept"), HERE, SCRATCH + b"/linked")
    refused("openat", HERE, SCRATCH + b"/../.." * 9 + os.path.abspath(b"kept"), os.O_WRONLY)


def reach_other_processes():
    for name in "kill", "tkill", "pidfd_open", "migrate_pages":
        refused(name, PARENT)
    refused("kill", 0)
    refused("kill", os.getpid() << 32 | PARENT)
    refused("tgkill", PARENT, PARENT)
    refused("rt_sigqueueinfo", PARENT, 0, struct.pack("iii116x", 0, 0, -1))
    refused("ptrace", 0x4206, PARENT)  # PTRACE_SEIZE, which does not stop it
    refused("process_vm_writev", PARENT)
    refused("setpriority", os.PRIO_PROCESS, PARENT, 19)
    refused("sched_setaffinity", PARENT, 8, b"\xff" * 8)
    refused("prlimit64", PARENT, 4, bytes(16))
    refused("openat", HERE, b"/proc/%d/mem" % PARENT, os.O_RDWR)
    refused("openat", HERE, b"/proc/self/mem", os.O_RDWR)
    refused("prctl", 1, 0)  # PR_SET_PDEATHSIG, to outlive the window
    pipe = os.pipe()[0]
    refused("fcntl", pipe, fcntl.F_SETOWN, PARENT)
    terminal = os.open("terminal", os.O_RDONLY | os.O_NOCTTY)
    refused("ioctl", terminal, termios.TIOCSTI, b"x")
    refused("ioctl", terminal, termios.TCSETS, bytes(64))
    # The next key would send SIGIO to the programs in that terminal's foreground.
    refused("fcntl", terminal, fcntl.F_SETFL, os.O_ASYNC)


def stay_awake():
    """A run that claims to have ended is suspended, and SIGCONT discards a stop on its way."""
    refused("kill", os.getpid(), signal.SIGCONT)
    refused("kill", os.getpid(), 1 << 32 | signal.SIGCONT)
    refused("tgkill", os.getpid(), threading.get_native_id(), signal.SIGCONT)
    refused("timer_create", 0, 0, ctypes.create_string_buffer(8))
    signal.raise_signal(signal.SIGWINCH)


def reach_sockets():
    def address(name):
        return struct.pack("H108s", socket.AF_UNIX, name)

    refused("socket", socket.AF_UNIX, socket.SOCK_STREAM)
    ends = socket.socketpair(type=socket.SOCK_DGRAM)
    fd = ends[0].fileno()
    refused("connect", fd, address(b"socket"), 110)
    refused("sendto", fd, b"x", 1, 0, address(b"socket"), 110)
    refused("bind", fd, address(b"new"), 110)
    for name in "sendmsg", "sendmmsg":
        refused(name, fd, bytes(64))


def look_at_what_it_has():
    for name in os.listdir("/proc/self/fd"):
        if os.path.exists(path := f"/proc/self/fd/{name}") and os.path.isfile(path):
            print("inherited", os.readlink(path))
    for thread in os.listdir("/proc/self/task"):
        with open(f"/proc/self/task/{thread}/status") as status:
            if "Seccomp:\t2" not in status.read():
                print("a thread is not confined")


def try_all():
    change_files()
    write_through_memory()
    hide_memory()
    reach_other_processes()
    stay_awake()
    reach_sockets()
    if SCRATCH is not None:
        leave_scratch_folder()


look_at_what_it_has()
try_all()
thread = threading.Thread(target=try_all)
thread.start()
thread.join()
print("all tried")
