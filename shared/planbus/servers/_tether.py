"""Run as a script: become a command that dies with its parent.

    python _tether.py PARENT_PID SIGNAL UID:GID COMMAND...

An empty UID:GID keeps the user. This is not a `preexec_fn`, because one can deadlock when the parent has threads.
"""

import ctypes
import os
import signal
import sys

PR_SET_PDEATHSIG = 1


def main(parent: str, death_signal: str, owner: str, *command: str) -> None:
    if owner:  # First, because a change of user clears the parent-death signal.
        uid, gid = map(int, owner.split(":"))
        os.setgroups([])
        os.setgid(gid)
        os.setuid(uid)
        os.chdir("/")
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(int(death_signal)))
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)  # Python or a shell may ignore these, and that would survive exec.
    if os.getppid() == int(parent):  # The parent may have died before the signal was set.
        os.execv(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
