"""usage: abi.py OLD_HEADER

Prints C that compiles against a later rewind/plugin.h only if that has kept every field's offset
and type, every constant's value and every macro of the old one.
"""

import re
import sys
from pathlib import Path

header = re.sub(r"/\*.*?\*/", "", Path(sys.argv[1]).read_text(), flags=re.S)
structs = re.findall(r"^struct (\w+) \{(.*?)\};", header, re.S | re.M)
assert structs, "the header has no struct"


def check(condition, message):
    print(f'_Static_assert({condition}, "{message}");')


print("#include <rewind/plugin.h>\n#include <stddef.h>")
for name, body in structs:
    print(f"struct old_{name} {{{body}}};")
    declarations = body.split(";")[:-1]
    fields = [re.search(r"\(\*(\w+)\)|(\w+)(\[\d+\])?$", each) for each in declarations]
    fields = [found[1] or found[2] for found in fields]
    for field in fields:
        both = (f"struct old_{name}", f"struct {name}")
        offsets = [f"offsetof({struct}, {field})" for struct in both]
        types = [f"__typeof__(&(({struct} *)0)->{field})" for struct in both]
        check(" == ".join(offsets), f"{name}.{field} has moved")
        check(f"__builtin_types_compatible_p({', '.join(types)})", f"{name}.{field} has another type")
    if "struct_size" not in fields:
        check(f"sizeof(struct old_{name}) == sizeof(struct {name})", f"{name} cannot grow")

for body in re.findall(r"^enum \w+ \{(.*?)\};", header, re.S | re.M):
    for constant in filter(str.strip, body.split(",")):
        name, value = map(str.strip, constant.split("="))
        check(f"{name} == ({value})", f"{name} has another value")

for name, value in re.findall(r"^#define (RW_\w+)(.*)", header, re.M):
    print(f"#ifndef {name}\n#error {name} is gone\n#endif")
    if value.strip().isdigit():
        check(f"{name} == {value}", f"{name} has another value")
