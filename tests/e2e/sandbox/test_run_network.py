"""Ports, upstream proxies and ssh for a run. All servers are the tests' own, on loopback."""
import os
import socket
import socketserver
import threading

import pytest

from sandboxing import Session, inside
from scene import wait_for

CURL = "curl -sS --max-time 30"
SERVE = "/usr/bin/python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &"


@pytest.fixture
def server(box):
    """Keeps all that it is sent in `seen`. Answers each head, and never closes first."""
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            for line in self.rfile:
                self.server.seen += line.decode()
                if line.startswith(b"CONNECT"):
                    self.tunnel = True
                elif line == b"\r\n" and self.__dict__.pop("tunnel", False):
                    self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                elif line == b"\r\n":
                    self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\nhi\n")

    box.need("curl")
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as made:
        made.seen, made.port, made.daemon_threads = "", made.server_address[1], True
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        yield made
        made.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_a_refused_host_is_allowed_during_the_run(box, server):
    env = {"http_proxy": f"127.0.0.1:{server.port}"}
    session = Session(box, env=env)
    get = f"{CURL} http://site.invalid/; {CURL} http://other.invalid/"
    assert session.do(get).count("hostgate runs allow") == 2 and not server.seen
    assert "refused site.invalid:80" in box.hostgate("runs").stdout
    box.hostgate("runs", "allow", "site.invalid", env={"HOSTGATE_AGENT": "x"}, status=2)
    box.hostgate("runs", "allow", "https://site.invalid", status=2)
    box.hostgate("runs", "allow", "site.invalid")
    assert session.do(get).startswith("hi\nhostgate: refused")
    assert "The proxy refused other.invalid:80." in session.end()


def test_an_upstream_proxy_gets_what_is_allowed_and_its_login(box, server):
    url = f"http://me:p%40ss@127.0.0.1:{server.port}/"
    env = {"http_proxy": url, "HTTPS_PROXY": url}
    said = inside(box, f"""env; {CURL} http://a.invalid/plain; {CURL} -p http://a.invalid/tunnel
                           {CURL} http://b.invalid/""", "--allow-host", "a.invalid", env=env).stdout
    assert "hi\nhi\nhostgate: refused b.invalid" in said and "p%40ss" not in said
    for line in "GET http://a.invalid:80/plain", "CONNECT a.invalid:80", "GET /tunnel":
        assert f"{line} HTTP/1.1\r\n" in server.seen
    assert server.seen.count("Basic bWU6cEBzcw==") == 2 and "b.invalid" not in server.seen


def test_a_second_request_never_goes_to_the_first_ones_host(box, server):
    said = inside(box, f"{CURL} http://127.0.0.1:{server.port}/ http://other.invalid/",
                  "--allow-host", "127.0.0.1").stdout
    assert said.startswith("hi\nhostgate: refused other.invalid") and "other" not in server.seen


def test_a_port_of_the_hosts_and_a_published_one_work_side_by_side(box, server):
    port = free_port()
    session = Session(box, "--allow-host", f"localhost:{server.port}", "--publish", f"{port}:8000")
    session.do(SERVE)
    wait_for(lambda: session.do(f"{CURL} http://localhost:8000/src/a 2>&1 || :") == "a\n")
    assert session.do(f"{CURL} http://localhost:{server.port}/") == "hi\n"
    assert box.sh(f"{CURL} http://localhost:{port}/src/a").stdout == "a\n"
    assert "cannot publish" in inside(box, "true", "--publish", str(port), status=2).stderr
    session.end()
    box.sh(f"{CURL} http://localhost:{port}/", status=7)


@pytest.fixture(params=["stand-in", "openssh"])
def sshd(box, request):
    """The host's ssh has a key, and starts a server of the test's own for each connection."""
    box.git("clone", "-q", "--bare", ".", box.home / "remote.git")
    if request.param == "stand-in":
        box.write(box.bin / "ssh", '#!/bin/sh\nfor command; do :; done\nexec sh -c "$command"\n')
        return
    # The tests do not install it, since its package starts a service.
    if not os.path.exists("/usr/sbin/sshd"):
        pytest.skip("there is no sshd")
    keys = box.home / ".ssh"
    box.write(keys / "server", f"""HostKey {keys}/key\nAuthorizedKeysFile {keys}/key.pub
        StrictModes no\nUsePAM no\n""")
    box.run("ssh-keygen", "-qt", "ed25519", "-N", "", "-f", keys / "key")
    box.write(keys / "known", "* " + box.read(keys / "key.pub"))
    # The user's entry in /etc/passwd may have no shell, so the server gets a file of its own.
    box.write(keys / "passwd", f"git:x:{os.getuid()}:{os.getgid()}::{box.home}:/bin/sh\n")
    box.write(keys / "config", f"""IdentityFile {keys}/key\nUserKnownHostsFile {keys}/known
        ProxyCommand bwrap --dev-bind / / --bind {keys}/passwd /etc/passwd """
              f"/usr/sbin/sshd -ie -f {keys}/server 2>/dev/null\n")
    box.write(box.bin / "ssh", f'#!/bin/sh\nexec /usr/bin/ssh -F {keys}/config "$@"\n')


def test_git_reaches_an_allowed_host_over_ssh_with_no_key_inside(box, sshd):
    push = "git push -q git@{}:remote.git HEAD:refs/heads/pushed"
    said = inside(box, f"""
        test ! -e ~/.ssh
        for probe in "{push.format('other.invalid')}" \\
                "git ls-remote ssh://git@forge.invalid:2222/remote.git" \\
                "git ls-remote root@forge.invalid:remote.git" \\
                "$GIT_SSH_COMMAND git@forge.invalid touch\\ @MARKER@"; do
            if sh -c "$probe"; then exit 9; fi
        done
        {push.format('forge.invalid')}
        git ls-remote git@forge.invalid:remote.git pushed
        """, "--allow-ssh", "git@forge.invalid")
    assert "refs/heads/pushed" in said.stdout and not box.ran()
    assert said.stderr.count("no --allow-ssh names it") == 3 and "only git's" in said.stderr
    box.sh("ssh git@forge.invalid 'touch @MARKER@'")
    assert box.ran()
