"""Random schemas, against the layout and the encoder of Cap'n Proto's own `capnp` tool."""

import json
import random
import re
import shutil
import struct
import unittest

from harness import BUILD, ROOT, Case

INTEGERS = {
    f"{sign}{bits}": f"{name}{bits}"
    for bits in (8, 16, 32, 64)
    for sign, name in [("u", "UInt"), ("i", "Int")]
}
TYPES = {
    **INTEGERS,
    "bool": "Bool",
    "f32": "Float32",
    "f64": "Float64",
    "text": "Text",
    "void": "Void",
    "Colour": "Colour",
}
COLOURS = ["red", "green", "blue"]
STRUCTS = 40


class Schema:
    """A root union of random structs. A member is (name, type, whether it is in the union)."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.structs = {}
        for n in range(STRUCTS):
            plain = [
                name for name, members in self.structs.items() if not any(m[2] for m in members)
            ]
            kinds = list(TYPES) + plain[:2]
            count = self.random.randint(0, 12)
            union = (
                self.random.sample(range(count), self.random.randint(2, count))
                if count > 1 and n % 4
                else []
            )
            self.structs[f"S{n}"] = [
                (f"m{i}", self.random.choice(kinds), i in union) for i in range(count)
            ]
        self.structs["Root"] = [(f"s{n}", f"S{n}", True) for n in range(STRUCTS)]

    def declarations(self, spell):
        for name, members in self.structs.items():
            parts = [
                [spell(m[0], m[1], i) for i, m in enumerate(members) if m[2] == side]
                for side in (False, True)
            ]
            self.random.shuffle(parts[1])
            yield f"struct {name} {{ {' '.join(parts[0])} " + (
                f"union {{ {' '.join(parts[1])} }} }}" if parts[1] else "}"
            )

    def capnp(self):
        structs = self.declarations(lambda name, kind, i: f"{name} @{i} :{TYPES.get(kind, kind)};")
        return "@0xdbb9ad1f14bf0b36; enum Colour { red @0; green @1; blue @2; }\n" + "\n".join(
            structs
        )

    def views(self):
        """Each record's name, struct and chosen union member."""
        for n in range(STRUCTS):
            for choice in [m[0] for m in self.structs[f"S{n}"] if m[2]] or [None]:
                yield f"R{n}{choice or ''}", n, choice

    def leaves(self, name, choice, path):
        for member, kind, in_union in self.structs[name]:
            if in_union and member != choice:
                continue
            if kind in self.structs:
                yield from self.leaves(kind, None, f"{path}.{member}")
            elif kind != "void":
                yield f"{path}.{member}", kind

    def grammar(self):
        lines = ["format random; encoding capnp_packed; root Root; enum Colour { red green blue }"]
        lines += self.declarations(lambda name, kind, i: f"{name}:{kind} @{i}")
        for record, n, choice in self.views():
            fields = [
                f"{path.replace('.', '_')}:{kind} = {path}"
                for path, kind in self.leaves(f"S{n}", choice, f"s{n}")
            ]
            lines.append(
                f"record {record} when s{n}{'.' + choice if choice else ''} {{ {' '.join(fields)} }}"
            )
        return "\n".join(lines)

    def scalar(self, kind):
        if kind in INTEGERS:
            bits = int(kind[1:])
            return self.random.getrandbits(bits) - (2 ** (bits - 1) if kind[0] == "i" else 0)
        if kind in ("f32", "f64"):
            return self.random.randint(-9999, 9999) / 4
        texts = ["", "seven b", "eight by", "x" * 9000]
        return self.random.choice({"bool": [True, False], "Colour": COLOURS, "text": texts}[kind])

    def value(self, name, choice, path, expected):
        """The struct in capnp's notation. Its fields are added to `expected`."""
        parts = []
        for member, kind, in_union in self.structs[name]:
            if in_union and member != choice:
                continue
            if kind in self.structs:
                text = self.value(kind, None, f"{path}_{member}", expected)
            elif kind == "void":
                text = "void"
            else:
                value = expected[f"{path}_{member}"] = self.scalar(kind)
                text = value if kind == "Colour" else json.dumps(value)
            parts.append(f"{member} = {text}")
        return f"({', '.join(parts)})"


@unittest.skipUnless(shutil.which("capnp"), "needs the capnp tool")
class AgainstCapnp(Case):
    def test_layout_and_values(self):
        for seed in range(2):
            schema = Schema(seed)
            self.write("s.capnp", schema.capnp())
            self.write("g.tg", schema.grammar())
            messages, expected = [], []
            for record, n, choice in schema.views():
                expected.append({"record": record})
                messages.append(f"(s{n} = {schema.value(f'S{n}', choice, f's{n}', expected[-1])})")
            convert = ["capnp", "convert", "--quiet"]
            # Small segments bring far and double-far pointers.
            for options in [[], ["--segment-size=2"]]:
                packed = self.execute(
                    *convert, *options, "text:packed", "s.capnp", "Root", stdin="\n".join(messages)
                ).raw
                self.assertEqual(self.records("--grammar", "g.tg", "-", stdin=packed), expected)
            ours = self.tracegram(
                "dump", "--grammar", "g.tg", "--to", "native", "-", stdin=packed
            ).raw
            text = self.execute(*convert, "packed:text", "s.capnp", "Root", stdin=ours).raw
            again = self.execute(*convert, "text:packed", "s.capnp", "Root", stdin=text).raw
            self.assertEqual(self.records("--grammar", "g.tg", "-", stdin=again), expected)

    def test_lists_data_and_defaults(self):
        self.write(
            "s.capnp",
            """@0xdbb9ad1f14bf0b36; enum C { red @0; green @1; }
            struct R { n @0 :Int16 = -5; x @1 :Float32 = 1.5; on @2 :Bool = true; c @3 :C = green;
                       ns @4 :List(UInt32); cs @5 :List(C); blob @6 :Data; xs @7 :List(Float64); }""",
        )
        self.write(
            "g.tg",
            """format g; encoding capnp_packed; root R; enum C { red green }
            struct R { n:i16 = -5 @0  x:f32 = "1.5" @1  on:bool = true @2  c:C = green @3
                       ns:u32* @4  cs:C* @5  blob:byte* @6  xs:f64* @7 }
            record A { n:i16 = n  x:f32 = x  on:bool = on  c:C = c
                       ns:u32* = ns  cs:C* = cs  blob:byte* = blob  xs:f64* = xs }""",
        )
        text = '() (n=7, x=2, on=false, c=red, ns=[1,2,3], cs=[green], blob=0x"00ff", xs=[0.5])'
        packed = self.execute("capnp", "convert", "text:packed", "s.capnp", "R", stdin=text).raw
        expected = [
            ["A", -5, 1.5, True, "green", [], [], "", []],
            ["A", 7, 2, False, "red", [1, 2, 3], ["green"], "00ff", [0.5]],
        ]
        for data in (
            packed,
            self.tracegram("dump", "--grammar=g.tg", "--to=native", stdin=packed).raw,
        ):
            self.assertEqual(
                [list(r.values()) for r in self.records("--grammar=g.tg", stdin=data)], expected
            )

    def test_layout_of_many_schemas(self):
        """The offsets in the generated decoder are those that capnp prints."""
        for seed in range(2, 12):
            schema = Schema(seed)
            self.write("s.capnp", schema.capnp())
            self.execute(BUILD / "tracegram-gen", self.write("g.tg", schema.grammar()))
            source = (self.dir / "random.c").read_text()
            ours = {
                (n, m): int(at)
                for n, m, at in re.findall(
                    r"\.s(\d+)_(m\d+) = .*tg_capnp_(?:bits|text)\(&\w+, (\d+)", source
                )
            }
            theirs = {}
            printed = self.execute("capnp", "compile", "-ocapnp", "s.capnp").stdout
            for n, body in re.findall(r"^struct S(\d+) (.*?)^}", printed, re.S | re.M):
                theirs |= {
                    (n, m): int(at)
                    for m, at in re.findall(r"(m\d+) @\d+ :(?!Void)\w+;  # bits\[(\d+)", body)
                }
            self.assertGreater(len(theirs), 100)
            self.assertEqual(ours, theirs)


def pack(*words):
    """The plainest packing: no runs."""
    out = b""
    for word in words:
        data = struct.pack("<Q", word)
        tag = sum(1 << i for i, byte in enumerate(data) if byte)
        out += bytes([tag]) + data.replace(b"\0", b"") + (b"\0" if tag in (0, 255) else b"")
    return out


def message(*words):
    return pack(len(words) << 32, *words)


ROOT_POINTER = 3 << 32 | 1 << 48
ENTER = message(ROOT_POINTER, 7, 4, 10, 0)


class Gwr(Case):
    def test_an_event_kind_is_added_by_a_grammar_edit_alone(self):
        stream = message(ROOT_POINTER, 7, 13, 99, 0) + ENTER
        self.assertIn(
            "<stdin>: byte 0: warning: unknown member 13",
            self.tracegram("dump", "--format", "gwr", "-", stdin=stream).stderr,
        )
        grammar = (ROOT / "grammars/gwr.tg").read_text().replace("@13\n", "@13 stall:u64 @14\n")
        self.write("g.tg", grammar + "record Stall when stall { id:Id = id  cycles:u64 = stall }")
        self.assertEqual(
            self.records("--grammar", "g.tg", "-", stdin=stream)[0],
            {"record": "Stall", "id": 7, "cycles": 99},
        )

    def test_the_quick_path_agrees_with_the_careful_one(self):
        """A message takes the quick path only if much input follows it."""
        head, big = b"\x10\x05\x50\x03\x01", 0x0102030405060708
        for data, expected in [
            (ENTER, ["Enter", 7, 10]),
            (message(ROOT_POINTER, 0, 4, 0, 0), ["Enter", 0, 0]),
            (message(ROOT_POINTER, big, 4 | 1 << 40, big, 0), ["Enter", big, big]),
            (head + pack(7, 4) + b"\0\1", ["Enter", 7, 0]),
            (head + pack(big)[:-1] + struct.pack("<B2Q", 2, 4, 9) + pack(0), ["Enter", big, 9]),
            (head + b"\0\3", ["Log", 0, "error", ""]),
            (message(ROOT_POINTER | 1 << 2, 99, 7, 4, 10, 0), ["Enter", 7, 10]),
            (message(2 << 32, 7, 4), ["Enter", 7, 0]),
            (message(4 << 32 | 2 << 48, 7, 4, 10, 55, 0, 0), ["Enter", 7, 10]),
        ]:
            records = self.records("--format", "gwr", "-", stdin=data * 100)
            self.assertEqual([list(r.values()) for r in records], [expected] * 100)

    def test_damage_is_named_by_its_byte(self):
        log = [ROOT_POINTER, 7, 0, 0, 1 << 32 | 1 << 48, 0]
        for damaged, words, survivors in [
            (message(ROOT_POINTER | 8 << 2, 7, 4, 10, 0), "out of bounds", 10),
            (message(ROOT_POINTER | 0xFFFFFF00, 7, 4, 10, 0), "out of bounds", 10),
            (message(ROOT_POINTER, 7, 4, 10), "out of bounds", 10),
            (message(2 | 5 << 32), "missing segment", 10),
            (message(3), "not to a struct", 10),
            (message(*log, 1 | 2 << 32 | 2 << 35, 0x6968), "no terminator", 10),
            (message(*log, 1 | 2 << 32 | 99 << 35, 0), "out of bounds", 10),
            (bytes(5000), "zero bytes", 10),
            (pack(512), "513 segments, but the limit is 512", 1),
            (pack((2**23 + 1) << 32), "the limit is 64 MiB", 1),
            (pack(2 << 32) + b"\0\x09", "passes the end of its message", 1),
            (ENTER[:-1] + b"\1", "passes the end of its message", 1),
            (pack(999 << 32), "found the end of the input", 1),
        ]:
            with self.subTest(words):
                result = self.tracegram(
                    "dump", "--format", "gwr", "-", stdin=ENTER + damaged + ENTER * 9, status=1
                )
                self.assertRegex(
                    result.stderr, f"^<stdin>: byte {len(ENTER)}: error: .*{words}.*\n$"
                )
                self.assertEqual(result.stdout.count("Enter"), survivors)
