"""Through a real OpenSSH server on loopback, and inside tmux."""

import os
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest

from benchmarks.screen import PATIENCE
from tests.tui.terminal.watching import REGTUI, has_gone, needs_proc

pytestmark = needs_proc
LOOPBACK = "127.0.0.1"
PRIVILEGE_FOLDER = Path("/run/sshd")


@pytest.fixture(scope="module")
def ssh(tmp_path_factory):
    """The client's command, for a server that accepts one throwaway key."""
    sshd = shutil.which("sshd", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    if not (sshd and shutil.which("ssh")):
        pytest.skip("OpenSSH's server and client are not both installed")
    if os.geteuid() == 0:
        PRIVILEGE_FOLDER.mkdir(exist_ok=True)  # sshd's service would make it, but a container starts none.
    folder = tmp_path_factory.mktemp("ssh")
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "known").write_text(f"[{LOOPBACK}]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "server").write_text(
        f"ListenAddress {LOOPBACK}:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/user.pub\n"
        "AuthenticationMethods publickey\nStrictModes no\nPidFile none\nDisableForwarding yes\nPermitUserRC no\n"
    )
    (folder / "client").write_text(
        f"Port {port}\nIdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {folder}/known\nBatchMode yes\n"
    )
    with subprocess.Popen([sshd, "-D", "-e", "-f", folder / "server"], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any("listening" in line for line in server.stderr), "sshd did not start"
            yield ["ssh", "-F", folder / "client", "-t", LOOPBACK]
        finally:
            server.terminate()


@pytest.fixture
def tmux(tmp_path):
    """The command for a server of the test's own. Its socket has a relative name, since a long one is refused."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    command = ["tmux", "-S", "socket", "-f", os.devnull]
    yield command
    subprocess.run([*command, "kill-server"], cwd=tmp_path, capture_output=True)


def open_through(spawn, carrier, folder, prelude=""):
    """Returns the screen, and the id of the dashboard's process."""
    script = f"cd {shlex.quote(str(folder))}; echo $$ > pid; {prelude} exec {shlex.join(REGTUI)}"
    screen = spawn([*carrier, shlex.join(["sh", "-c", script])], size=(80, 26))
    screen.wait_for_dashboard()
    pid = int((folder / "pid").read_text())
    assert not has_gone(pid)
    return screen, pid


def assert_goes(pid):
    deadline = time.monotonic() + PATIENCE
    while not has_gone(pid):
        assert time.monotonic() < deadline, "the dashboard was left behind"
        time.sleep(0.02)


def use_and_quit(screen, pid):
    for key, label in {"d": "degree", "r": "λ", "p": "penalty", "t": "trees"}.items():
        screen.turn(key, label)
    screen.resize(120, 40)
    screen.wait_for(lambda: "quit" in "".join(screen.text.splitlines()[38:]))
    screen.open_dialog("?")
    screen.close_dialog()
    screen.press("q")
    assert screen.wait_for_exit() == 0
    assert screen.is_restored
    assert_goes(pid)


def test_over_ssh(spawn, ssh, tmp_path):
    use_and_quit(*open_through(spawn, ssh, tmp_path))


def test_inside_tmux(spawn, tmux, tmp_path):
    use_and_quit(*open_through(spawn, [*tmux, "new-session"], tmp_path))


@pytest.mark.parametrize("prelude", ["", "trap '' HUP;"])
def test_a_dropped_connection_leaves_no_process(spawn, ssh, tmp_path, prelude):
    screen, pid = open_through(spawn, ssh, tmp_path, prelude)
    screen.turn("t", "trees")
    screen.close()
    assert_goes(pid)


def test_tmux_keeps_it_through_a_dropped_connection_and_ends_it_with_the_window(spawn, tmux, tmp_path):
    screen, pid = open_through(spawn, [*tmux, "new-session"], tmp_path)
    screen.press("enter 12 enter")
    screen.wait_for_knob("degree", 12)
    screen.close()
    spawn([*tmux, "attach-session"]).wait_for_knob("degree", 12)
    subprocess.run([*tmux, "kill-window"], cwd=tmp_path, check=True)
    assert_goes(pid)
