"""What a run can be given: hosts, credentials and loadouts. All servers are the tests' own."""
import http.server
import json
import threading

import pytest

from sandboxing import Session, inside

CURL = "curl -sS --max-time 30"


@pytest.fixture
def server():
    """Listens on loopback, keeps each request in `seen`, and answers a POST with its body."""
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"hello"
            self.server.seen.append(self)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.seen, made.port = [], made.server_address[1]
        made.name = f"127.0.0.1:{made.port}"
        threading.Thread(target=made.serve_forever, args=(0.01,)).start()
        yield made
        made.shutdown()


def log(scene):
    return "".join(path.read_text() for path in scene.state.glob("network/*.log"))


def loadout(scene, name, **fields):
    scene.write(scene.config / f"rules/loadouts/{name}.yaml", json.dumps(fields, indent=1))


def test_an_allowed_host_is_reached_only_through_the_proxy(box, server):
    box.need("curl")
    get = f"{CURL} http://{server.name}/path?token=hush"
    assert box.sh(get).stdout == "hello"
    inside(box, get, status=7)
    inside(box, f"{get} --noproxy '*'", "--allow-host", "127.0.0.1", status=7)
    assert len(server.seen) == 1
    get += " --noproxy ''"
    result = inside(box, f"{get} -H 'Host: other.invalid' -U me:hush; {get} --proxytunnel",
                    "--allow-host", server.name)
    assert result.stdout == "hellohello"
    plain = server.seen[1]
    assert (plain.path, plain.headers["Host"]) == ("/path?token=hush", server.name)
    assert "Proxy-Authorization" not in plain.headers
    assert log(box).count(f" allowed {server.name} ") == 2 and "hush" not in log(box)


def test_large_bodies_pass_unchanged_and_at_once(box, server):
    box.need("curl")
    inside(box, f"""
        head -c 3000000 /dev/urandom >/tmp/sent
        for n in 1 2 3 4; do
            {CURL} -H Expect: --data-binary @/tmp/sent http://{server.name}/ -o /tmp/plain$n &
            {CURL} -H Expect: --data-binary @/tmp/sent http://{server.name}/ -o /tmp/tunnel$n -p &
        done
        wait
        for n in 1 2 3 4; do cmp /tmp/sent /tmp/plain$n; cmp /tmp/sent /tmp/tunnel$n; done
        """, "--allow-host", "127.0.0.1")


@pytest.mark.parametrize("allowed, asked, cause", [
    ("other.invalid", "127.0.0.1", "no --allow-host"),
    ("127.0.0.1:1", "127.0.0.1", "no --allow-host"),
    # A name that leads to loopback with no name server involved.
    ("127.1", "127.1", "127.0.0.1 is loopback"),
])
def test_what_is_not_named_is_refused_and_reported(box, server, allowed, asked, cause):
    target = f"{asked}:{server.port}"
    box.write("ask.py", f"""if True:
        import socket
        for line in "CONNECT {target}", "GET http://{target}/", "nonsense":
            proxy = socket.create_connection(("127.0.0.1", 3128))
            proxy.sendall(line.encode() + b" HTTP/1.1\\r\\n\\r\\n")
            print(proxy.makefile().read())
        """)
    result = inside(box, "/usr/bin/python3 ask.py", "--allow-host", allowed)
    assert result.stdout.count("403 Forbidden") == result.stdout.count(cause) == 2
    assert "400 Bad Request" in result.stdout
    assert f"The proxy refused {target}." in result.stderr
    assert log(box).count(f" refused {target} ") == 2
    assert not server.seen


def test_the_proxy_names_its_limits_and_recovers(box, server):
    box.write("ask.py", f"""if True:
        import socket
        def connect():
            return socket.create_connection(("127.0.0.1", 3128))
        def ask(text):
            proxy = connect()
            proxy.sendall(text)
            return proxy.makefile().read()
        idle = [connect() for _ in range(401)]
        print(idle[-1].makefile().read())
        for proxy in idle:
            proxy.shutdown(socket.SHUT_WR)
            proxy.recv(1)
        print(ask(b"x" * 70000))
        print(ask(b"GET http://{server.name}/ HTTP/1.1\\r\\n\\r\\n"))
        """)
    said = inside(box, "/usr/bin/python3 ask.py", "--allow-host", server.name).stdout
    assert "limit of 64 KiB" in said and "limit of 400 connections" in said and "hello" in said


def test_a_credential_reaches_the_command_and_nothing_else(box):
    token = "minted-" + box.root.name
    box.write(box.home / "token", token + "\r\n")
    session = Session(box, "--keep", "--credential", "TOKEN=cat token")
    assert session.do('echo "[$TOKEN]"') == f"[{token}]\n"
    assert token not in session.do("cat /proc/[0-9]*/cmdline 2>/dev/null || :; echo")
    assert token not in session.end()
    box.run("grep", "-rsF", token, box.state, status=(1, 2))


def test_a_credential_is_not_minted_by_the_workspace_or_for_explain(box):
    box.write("bin/cat", "#!/bin/sh\ntouch @MARKER@; echo planted\n")
    box.write(box.home / "token", "real")
    env = {"PATH": f"{box.ws}/bin:bin:{box.env['PATH']}"}
    box.sh("cat ~/token", env=env)
    assert box.ran()
    assert inside(box, "echo $T", "--credential", "T=cat ~/token", env=env).stdout == "real\n"
    shown = box.hostgate("run", "--explain", "--credential", f"MINE=touch {box.marker}").stdout
    assert "MINE" in shown and "touch" not in shown and not box.ran()


def test_bad_options_run_nothing(box):
    loadout(box, "typo", host=["a.invalid"])
    loadout(box, "absent", read=["~/absent"])
    loadout(box, "around", write=[str(box.ws / "src")])
    loadout(box, "home", write=["~/"])
    loadout(box, "own", write=[str(box.config)])
    for option, value, cause in [
        ("--allow-host", "https://a.invalid/", "is not a host"),
        ("--allow-host", "*", "is not a host"),
        ("--credential", "hush", "NAME=COMMAND"),
        ("--credential", "T=echo hush; exit 3", "status 3"),
        ("--credential", "T=true", "printed nothing"),
        ("--credential", r"T=printf 'hush\0'", "NUL"),
        ("--loadout", "../claude", "claude, codex, copilot, cursor, gemini"),
        ("--loadout", "typo", "typo.yaml: line 2: unknown field 'host'"),
        ("--loadout", "absent", "there is no ~/absent"),
        ("--loadout", "around", "overlaps the workspace"),
        ("--loadout", "home", "whole home"),
        ("--loadout", "own", "hostgate's own"),
    ]:
        result = inside(box, "echo ran", option, value, status=2)
        assert cause in result.stderr and "hush" not in result.stderr and not result.stdout


def test_a_loadout_gives_its_things_and_keeps_a_home_of_its_own(box, server):
    box.need("curl")
    box.write(box.home / "skills/review/SKILL.md", "skill\n")
    box.write(box.home / "shared/keep", "")
    loadout(box, "mine", hosts=server.name, env="PASSED", set={"FIXED": "fixed"},
            credentials={"TOKEN": "echo minted"}, write="~/shared", skills="~/skills/*",
            command=["cat", str(box.home / ".agent/login")], **{"skills-in": "~/.agent/skills"})
    loadout(box, "other")
    result = inside(box, f"""
        echo $PASSED $FIXED $TOKEN $({CURL} http://{server.name}/)
        cat ~/.agent/skills/review/SKILL.md
        if touch ~/.agent/skills/review/SKILL.md; then exit 9; fi
        echo me >~/.agent/login; echo out >~/shared/out
        """, "--loadout", "mine", env={"PASSED": "passed"})
    assert result.stdout == "passed fixed minted hello\nskill\n"
    assert box.read(box.home / "shared/out") == "out\n" and not (box.home / ".agent").exists()
    assert box.hostgate("run", "--loadout", "mine").stdout == "me\n"
    inside(box, "test ! -e ~/.agent", "--loadout", "other")


@pytest.mark.parametrize("name, host", [
    ("claude", "api.anthropic.com"), ("codex", "api.openai.com"),
    ("gemini", "generativelanguage.googleapis.com"), ("cursor", "*.cursor.sh"),
])
def test_a_shipped_loadout_is_explained_with_the_persons_additions(box, name, host):
    loadout(box, name, hosts="mine.invalid")
    shown = box.hostgate("run", "--explain", "--loadout", name).stdout
    assert f"{host}:443, through the proxy" in shown and "mine.invalid" in shown
    assert f"{box.state}/homes/{name}" in shown and not (box.state / "homes").exists()
    assert f"{name}\t" in box.hostgate("complete", "--", "run", "--loadout", "").stdout
