#!/usr/bin/python3
"""Kills the real window at random moments while a script is typed, saved and restored.

    tests/with-display tests/break/kill-window.py PROGRAM ROUNDS [SEED]

After each kill the script's file must be a version that was typed, whole; the text that had reached
the file or a draft must still be in one of them; and no worker may be left running.
"""

import os
import random
import re
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROGRAM, ROUNDS = sys.argv[1], int(sys.argv[2])
DRAFTS = Path(os.environ["XDG_STATE_HOME"], "stridescope/drafts")
# Long, so that writing it takes a while. Typing adds to the comment on its last line.
START = "import torch\nx = torch.ones(2)\n" + "# padding\n" * 3000 + "# "
PATIENCE = 120
chance = random.Random(int(sys.argv[3]) if len(sys.argv) > 3 else 0)


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def count_typed(text):
    assert text.startswith(START) and re.fullmatch("x*", text[len(START) :]), "half written"
    return len(text) - len(START)


def count_kept(script):
    """The draft goes only after the file is written, so it is read first."""
    counts = []
    for draft in DRAFTS.glob("*.draft"):
        try:
            counts.append(count_typed(draft.read_text().split("\n", 1)[1]))
        except FileNotFoundError:
            pass
    return max([*counts, count_typed(script.read_text())])


def fill_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


def xdotool(*words):
    return subprocess.check_output(["xdotool", *words], text=True, timeout=PATIENCE)


def focus(window):
    found = xdotool("search", "--sync", "--onlyvisible", "--pid", str(window.pid), "--name", "a.py")
    xdotool("windowfocus", "--sync", found.split()[-1])
    time.sleep(2)
    xdotool("mousemove", "--window", found.split()[-1], "200", "300", "click", "1")
    xdotool("key", "ctrl+End")


def type_until_kept(window, script):
    """Keys that come before the window has settled go nowhere."""
    kept = count_kept(script)

    def try_typing():
        focus(window)
        xdotool("type", "xx")
        time.sleep(1.5)
        return count_kept(script) > kept

    wait_until(try_typing, "a draft")


def list_descendants(pid):
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            children = path.read_text().split()
        except OSError:
            continue
        for child in children:
            yield child
            yield from list_descendants(child)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1][1] != "Z"
    except OSError:
        return False


def play(script, kind):
    kept = count_kept(script)
    window = subprocess.Popen(
        [PROGRAM, script],
        env=dict(os.environ, GSETTINGS_BACKEND="memory"),
        stderr=subprocess.DEVNULL,
        preexec_fn=fill_disk if kind == "full disk" else None,
    )
    try:
        if kind == "full disk":
            focus(window)
            xdotool("type", "xx")
        if kind in ("typing", "saving"):
            type_until_kept(window, script)
            kept = count_kept(script)
            xdotool("type", "x")
        if kind in ("saving", "full disk"):
            xdotool("key", "ctrl+s")
        time.sleep(chance.uniform(0, {"saving": 0.05, "typing": 0.8}.get(kind, 2)))
        workers = list(list_descendants(window.pid))
        assert window.poll() is None, "the window ended by itself"
    finally:
        window.kill()
        window.wait()
    assert count_kept(script) >= kept, "text was lost"
    wait_until(lambda: not any(map(is_alive, workers)), "the workers to end")


with tempfile.TemporaryDirectory() as folder:
    script = Path(folder, "a.py")
    script.write_text(START)
    for turn in range(ROUNDS):
        kind = ["typing", "full disk", "starting", "saving"][turn % 4]
        play(script, kind)
        saved = count_typed(script.read_text())
        print(f"killed while {kind}: {count_kept(script)} characters kept, {saved} saved")
