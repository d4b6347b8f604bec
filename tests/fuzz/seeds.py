#!/usr/bin/python3
"""Writes a fuzz target's first inputs, made from the examples in the shipped packs.

usage: seeds.py TARGET FOLDER
"""
import hashlib
import struct
import sys
from pathlib import Path

import yaml

RULES = Path(__file__).resolve().parents[2] / "rules"
# No pack has an example of what the proxy reads.
REQUESTS = [
    "CONNECT example.org:443 HTTP/1.1\r\nHost: example.org:443\r\n\r\n",
    "CONNECT [2001:db8::1]:22 HTTP/1.0\r\n\r\n",
    "GET http://example.org:8080/a?b HTTP/1.1\r\nHost: example.org\r\nConnection: close\r\n\r\n",
]
# For the enforcer: a count of descriptors, and then an order or a report.
PACKETS = [bytes([count]) + packet for count in range(3) for kind in range(1, 10)
           for packet in (struct.pack("4Q", kind, 1, 2, 3),
                          struct.pack("Q6i", 1, kind, 0, 1, 0, 0, -100) + b"Makefile\0")]


def rules():
    for pack in sorted(RULES.glob("*.yaml")):
        yield from yaml.safe_load(pack.read_text()).get("rules", [])


def seeds(target, rule):
    """Each seed is a list of fields, as fields.h reads them."""
    examples, format_name = rule.get("examples", []), rule.get("format")
    for example in examples:
        if target not in ("read", "splice"):
            yield [example["text"]]
        elif target == "read" and format_name:
            yield [format_name, example["text"]]
        elif format_name and example.get("key"):
            for other in examples:
                yield [format_name, example["key"], example["text"], other["text"]]
                yield [format_name, example["key"], other["text"], example["text"]]


def main(target, folder):
    folder.mkdir(parents=True, exist_ok=True)
    examples = ("\1".join(fields) for rule in rules() for fields in seeds(target, rule))
    texts = map(str.encode, REQUESTS if target == "request" else examples)
    for data in PACKETS if target == "enforcer" else texts:
        (folder / hashlib.sha1(data).hexdigest()).write_bytes(data)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(sys.argv[1], Path(sys.argv[2]))
