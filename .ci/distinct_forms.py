"""usage: distinct_forms.py <compile_commands.json

Keeps one of the commands that differ only in what they make: a program's object or a library's.
Drops GCC's precompiled headers, which clang-tidy cannot read.
"""

import json
import re
import sys

OUTPUT_OPTION = re.compile(r" (-o \S+|-fPI[CE]|-fvisibility=\w+|-D\w+_EXPORTS)(?= )")
PRECOMPILED = re.compile(r" -Winvalid-pch -include \S+")

entries = [e | {"command": PRECOMPILED.sub("", e["command"])} for e in json.load(sys.stdin)]
forms = {tuple(OUTPUT_OPTION.sub("", entry["command"]).split()): entry for entry in entries}
json.dump(list(forms.values()), sys.stdout)
