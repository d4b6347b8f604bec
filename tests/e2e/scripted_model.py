"""A scripted model for real coding agents, and the only network that they can reach.

    unshare --user --map-current-user --keep-caps --net scripted_model.py STEPS LOG COMMAND...

It serves the APIs of Anthropic, OpenAI and Google on the new namespace's loopback, runs COMMAND,
and ends with its status. STEPS is a JSON list of tool calls: shell text, {"write": PATH, "content":
TEXT}, or {"tool": NAME, "with": ARGUMENTS}. The number of calls in a request says which step is
next, so the server keeps no state. Each request that offers a shell is a line of LOG. A second port
has an npm registry with one package.
"""
import ctypes
import fcntl
import io
import json
import socket
import struct
import subprocess
import sys
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# From the range for documentation. Clients would take a 127 address past the sandbox's proxy.
HOST, PORT, REGISTRY_PORT = "192.0.2.1", 8080, 8081
URL, REGISTRY = f"http://{HOST}:{PORT}", f"http://{HOST}:{REGISTRY_PORT}/npm/"
ANSWER = "All steps are done."

SHELL_TOOLS = {
    "Bash": lambda text: {"command": text},
    "bash": lambda text: {"command": text, "description": "A step"},
    "exec_command": lambda text: {"cmd": text, "yield_time_ms": 30000},
    "run_shell_command": lambda text: {"command": text},
}
WRITE_TOOLS = {
    "Write": ("file_path", "content"),
    "write": ("filePath", "content"),
    "write_file": ("file_path", "content"),
    "create": ("path", "file_text"),
}


def call_for(step, tools):
    """The name and the arguments of the tool that does a step."""
    if isinstance(step, str):
        name = next(name for name in SHELL_TOOLS if name in tools)
        return name, SHELL_TOOLS[name](step)
    if "tool" in step:
        return step["tool"], step["with"]
    name = next(name for name in WRITE_TOOLS if name in tools)
    return name, dict(zip(WRITE_TOOLS[name], (step["write"], step["content"])))


class Anthropic:
    @staticmethod
    def read(request):
        """The names of the tools, the conversation's parts, and which of those are calls."""
        parts = []
        for message in request["messages"]:
            content = message["content"]
            parts += content if isinstance(content, list) else [{"text": content}]
        return ([tool.get("name") for tool in request.get("tools", [])], parts,
                lambda part: part.get("type") == "tool_use")

    @staticmethod
    def reply(call, number):
        usage = {"input_tokens": 1, "output_tokens": 1}
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": ANSWER}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
        return [
            {"type": "message_start", "message": {
                "id": f"msg_{number}", "type": "message", "role": "assistant", "content": [],
                "model": "scripted", "stop_reason": None, "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "usage": usage,
             "delta": {"stop_reason": "tool_use" if call else "end_turn"}},
            {"type": "message_stop"},
        ]


class OpenAI:
    @staticmethod
    def read(request):
        return ([tool.get("name") for tool in request.get("tools", [])], request["input"],
                lambda part: part.get("type") == "function_call")

    @staticmethod
    def reply(call, number):
        item = {"type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": ANSWER}]}
        if call:
            item = {"type": "function_call", "call_id": f"call_{number}", "name": call[0],
                    "arguments": json.dumps(call[1])}
        usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
        return [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        ]


class Google:
    @staticmethod
    def read(request):
        return ([tool["name"] for group in request.get("tools", [])
                 for tool in group.get("functionDeclarations", [])],
                [part for content in request["contents"] for part in content["parts"]],
                lambda part: "functionCall" in part)

    @staticmethod
    def reply(call, number):
        part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": ANSWER}
        return [{"candidates": [{"content": {"role": "model", "parts": [part]},
                                 "finishReason": "STOP"}]}]


APIS = {"/messages": Anthropic, "/responses": OpenAI, ":streamGenerateContent": Google}


def package(name):
    """A tarball whose module exports its own name."""
    files = {"package.json": json.dumps({"name": name, "version": "1.0.0"}),
             "index.js": f"module.exports = {json.dumps(name)}\n"}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def send(self, body, kind="application/json", status=200):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        chunks = b""
        while size := int(self.rfile.readline(), 16):
            chunks += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return chunks

    def do_GET(self):
        name = self.path.removeprefix("/npm/")
        if name != "tiny" and name != "tiny.tgz":
            return self.send(b"{}", status=404)
        if name == "tiny.tgz":
            return self.send(package("tiny"), "application/octet-stream")
        version = {"name": name, "version": "1.0.0", "dist": {"tarball": f"{REGISTRY}{name}.tgz"}}
        self.send(json.dumps({"name": name, "dist-tags": {"latest": "1.0.0"},
                              "versions": {"1.0.0": version}}).encode())

    def do_POST(self):
        body, path = self.body(), self.path.partition("?")[0]
        api = next((api for ending, api in APIS.items() if path.endswith(ending)), None)
        if not api:
            return self.send(b"{}", status=404)
        request = json.loads(body)
        tools, parts, is_call = api.read(request)
        calls = [at for at, part in enumerate(parts) if is_call(part)]
        call = None
        # A request with no shell is for a title or the like.
        if any(name in tools for name in SHELL_TOOLS):
            key = " ".join(self.headers.get(name, "")
                           for name in ("Authorization", "X-Api-Key", "X-Goog-Api-Key"))
            news = parts[calls[-1] + 1:] if calls else request
            with open(self.server.log, "a") as log:
                print(json.dumps({"step": len(calls), "key": key, "news": news}), file=log)
            if len(calls) < len(self.server.steps):
                call = call_for(self.server.steps[len(calls)], tools)
        stream = ""
        for event in api.reply(call, len(calls)):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        self.send(stream.encode(), "text/event-stream")

    def log_message(self, *_):
        pass


def start_loopback():
    set_flags, set_address, up = 0x8914, 0x8916, 0x1
    assert [name for _, name in socket.if_nameindex() if name[:2] in ("et", "en", "wl")] == []
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))
        fcntl.ioctl(handle, set_address, struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET,
                                                     socket.inet_aton(HOST)))


def main(steps, log, *command):
    start_loopback()
    ambient, clear_all = 47, 4  # So that the command is an ordinary user's.
    assert ctypes.CDLL(None).prctl(ambient, clear_all, 0, 0, 0) == 0
    for port in PORT, REGISTRY_PORT:
        server = ThreadingHTTPServer((HOST, port), Handler)
        with open(steps) as file:
            server.steps, server.log = json.load(file), log
        threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
