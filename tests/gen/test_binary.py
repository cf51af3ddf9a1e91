"""Plain binary formats, against bytes that Python's struct module packs."""

import gzip
import struct

from harness import BUILD, EXAMPLES, ROOT, Case

FRAMED = f"--grammar={ROOT}/tests/grammars/framed.tg"
PCAP = f"--grammar={EXAMPLES}/pcap.tg"
CHAMPSIM = f"--grammar={EXAMPLES}/champsim.tg"


def frame(order, kind, body):
    return struct.pack(order + "HB", len(body) + 4, kind) + body + b"\x2a"


def start(order, version=2):
    return b"FRAM\0" + (b"MM" if order == ">" else b"II") + struct.pack(order + "H", version)


def numbers(order, truth=1, level=9, leb=b"\xe5\x8e\x26"):
    fixed = struct.pack(order + "bHiQfdB3x", -1, 258, -3, 2**64 - 1, 1.5, -0.25, truth)
    return frame(order, 1, fixed + leb + b"\xc0\xbb\x78\x00\x50\xac\x02" + bytes([level]))


def body(order):
    return b"".join([
        numbers(order),
        frame(order, 2, b"a b\0xy\0\0\x03onetail"),
        frame(order, 8, struct.pack(order + "I", 4)),
        frame(order, 9, b"\x02mm\0"),
        frame(order, 7, b"\x02\x05\x01p\x06\x00" + struct.pack(order + "2I2h", 1, 2, -3, 4) + b"\0\xff"),
        frame(order, 8, struct.pack(order + "IBhB3hf", 5, 1, -1, 3, 1, 2, 3, 0.5)),
    ])  # fmt: skip


EXPECTED = [
    {"record": "Numbers", "a": -1, "b": 258, "c": -3, "d": 2**64 - 1, "e": 1.5, "f": -0.25, "g": True,
     "h": 624485, "i": -123456, "port": 80, "colour": "blue", "level": 9},
    {"record": "Texts", "ended": "a b", "padded": "xy", "name": "one", "rest": "tail"},
    {"record": "Shape", "id": 4, "points": []},
    {"record": "Setting", "width": 2, "unit": "mm"},
    {"record": "Lists", "key": [5, 6], "value": ["p", ""], "pair": [1, 2], "sized": [-3, 4], "raw": "00ff"},
    {"record": "Shape", "id": 5, "unit": "mm",
     "points": [{"dims": 1, "at": [-1]}, {"dims": 3, "at": [1, 2, 3], "depth": 0.5}]},
]  # fmt: skip


class Framed(Case):
    def test_values_in_either_order_and_back(self):
        for order in "<>":
            data = start(order) + body(order)
            found = self.records(FRAMED, stdin=data)
            self.assertEqual(found[0]["version"], 2)
            self.assertEqual(found[1:], [{**each, "sum": "0x2a"} for each in EXPECTED])
            self.assertEqual(self.tracegram("dump", FRAMED, "--to=native", stdin=data).raw, data)

    def test_the_header_picks_the_variant(self):
        for version, fields, expected in (1, b"\x07\0", {"short_id": 7}), (0, b"", {}):
            found = self.records(FRAMED, stdin=start("<", version) + frame("<", 8, fields))
            self.assertEqual(found[1], {"record": "Shape", **expected, "points": [], "sum": "0x2a"})

    def test_a_bad_record_is_skipped_by_its_length(self):
        for bad, status, message in [
            (frame("<", 77, b"new"), 0, "byte 9: warning: unknown tag 77 (version 2)"),
            (frame("<", 9, b"\1a\0more"), 0, "Setting: 4 bytes after its last field are skipped"),
            (numbers("<", truth=2), 1, "byte 39: error: Numbers: expected a number from 0 to 1 for 'g', found 2"),
            (numbers("<", level=0), 1, "from 1 to 9 for 'level', found 0"),
            (numbers("<", leb=b"\xff" * 9 + b"\x02"), 1, "LEB128 number of at most 64 bits for 'h'"),
            (frame("<", 2, b"no end"), 1, "more bytes for 'ended', but the record's length ends"),
            (frame("<", 2, b"\0abcd\xff\xff\xff\xff\x7f"), 1, "past the limit of 64 MiB"),
            (frame("<", 7, bytes(9)), 1, "an earlier value of 'width' for 'sized'"),
        ]:  # fmt: skip
            with self.subTest(message):
                result = self.tracegram(
                    "dump", FRAMED, stdin=start("<") + bad + numbers("<"), status=status
                )
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout.count("Numbers"), 1)

    def test_what_loses_the_framing_ends_the_file(self):
        for data, message in [
            (start("<") + b"\x03\0\1" + numbers("<"), "found -1"),
            (start("<") + bytes(99), "nothing more can be read"),
            (
                b"FRAM\0XX\0\0" + numbers("<"),
                "byte 5: error: Start: expected 'II' or 'MM' for 'order'",
            ),
            (start("<")[:-1], "byte 7: error: Start: expected the rest of 'version'"),
        ]:
            result = self.tracegram("dump", FRAMED, stdin=data, status=1)
            self.assertIn(message, result.stderr)
            self.assertNotIn("Numbers", result.stdout)

    def test_a_filter_keeps_what_the_chosen_records_need(self):
        path = self.write("in", start(">") + body(">"))
        chosen = self.tracegram("dump", FRAMED, "--to=native", "--record=Lists", path).raw
        names = [each["record"] for each in self.records(FRAMED, stdin=chosen)]
        self.assertEqual(names, ["Start", "Setting", "Lists"])
        self.assertIn(
            "one file", self.tracegram("dump", FRAMED, "--to=native", path, path, status=2).stderr
        )

    def test_the_sample_of_the_property_tests_is_this(self):
        self.assertEqual(
            (ROOT / "tests/grammars/framed.bin").read_bytes(), start(">") + body(">") * 3
        )

    def test_standalone(self):
        self.execute(BUILD / "tracegram-gen", "--standalone", EXAMPLES / "pcap.tg")
        self.write(
            "main.c",
            """#include "pcap.h"
            int main(int argc, char **argv) {
                tg_reader *reader = tg_reader_new(&pcap_format, NULL);
                tg_reader_open_path(reader, argv[argc - 1]);
                size_t bytes = 0;
                for (const pcap_record *each; (each = pcap_next(reader));)
                    if (each->kind == pcap_kind_Packet) bytes += each->as.Packet.data.count;
                return (int)bytes;
            }""",
        )
        self.execute("cc", "-Wall", "-Wextra", "-Werror", "main.c", "pcap.c")
        self.execute("./a.out", EXAMPLES / "ping-big-endian.pcap", status=4 * 32)


class Shapes(Case):
    def read(self, grammar, data, **options):
        self.write("g.tg", "format g; encoding binary; " + grammar)
        return [
            list(each.values())[1:]
            for each in self.records("--grammar=g.tg", stdin=data, **options)
        ]

    def test_padding_flags_and_a_count_with_two_uses(self):
        for grammar, data, expected in [
            (
                "record R { n:u8 a:char[n] _:byte[-n % 4] }",
                b"\4abcd\1a\0\0\0",
                [[4, "abcd"], [1, "a"]],
            ),
            (
                "record R { n:u8 a:u8[(n + 1) / 2 * 2] }",
                b"\1\5\0\2\6\7",
                [[1, [5, 0]], [2, [6, 7]]],
            ),
            (
                "record R { f:u8 n:u8 hidden when f & 4 != 0 { a:u8[n + 1] } else { b:u16[n] } }",
                b"\5\0\7\3\1\0\1",
                [[5, [7]], [3, [256]]],
            ),
        ]:
            self.assertEqual(self.read(grammar, data), expected)
            self.assertEqual(
                self.tracegram("dump", "--grammar=g.tg", "--to=native", stdin=data).raw, data
            )

    def test_a_length_skips_an_unknown_text_and_zeros(self):
        grammar = 'enum K { a = "IHDR" } frame kind:K tag FIELDS[12]; record R when a { v:u8 }'
        data = b"gAMA" + bytes(12) + bytes(16) + b"IHDR\7" + bytes(11)
        self.assertEqual(self.read(grammar, data, status=1), [[7]])
        self.assertIn(
            "unknown tag 'gAMA'",
            self.tracegram("dump", "--grammar=g.tg", stdin=data, status=1).stderr,
        )

    def test_nothing_is_read_by_a_bad_count_or_a_stale_value(self):
        self.assertEqual(
            self.read("record R { n:u8 in 0..3 v:u8[n * 2] }", b"\4" + bytes(20), status=1), []
        )
        self.assertEqual(self.read("record R { n:u8 sets ok:bool }", b"\1\2\1\1", status=1), [])

    def test_a_name_is_remembered_per_id(self):
        grammar = "record R { id:u8 is_new:bool when is_new { name:string per id } }"
        data = b"\1\1solve\0\2\1halo\0\1\0\2\0"
        self.assertEqual([each[2] for each in self.read(grammar, data)], ["solve", "halo"] * 2)
        self.assertEqual(
            self.tracegram("dump", "--grammar=g.tg", "--to=native", stdin=data).raw, data
        )
        result = self.tracegram("dump", "--grammar=g.tg", stdin=b"\7\0" + data, status=1)
        self.assertRegex(result.stderr, "byte 0: error: .*no earlier record .* is skipped")
        self.assertEqual(result.stdout.count("solve"), 2)
        path = self.write("long", data + b"\2\0\1\0" * 200_000)
        found = self.tracegram("dump", "--grammar=g.tg", "--threads=3", path).stdout
        self.assertEqual(found.count("solve"), 200_002)

    def test_a_declaration_picks_among_branches(self):
        grammar = """frame k:u8 tag FIELDS; declared_by Row name id fields types sizes;
            header Row { name:text "=" id:decimal (" " fields:text ":" types:text ":" sizes:decimal)* ";" }
            record R { (a:i32 | a:i16 b?:u8 | c:u8 absent 255)  (d:u8 e:u8)? }"""
        for row, data, expected in [
            (b"a:i32:4", b"\xfe\xff\xff\xff", [-2]),
            (b"a:i16:2 b:u8:1 d:u8:1 e:u8:1", b"\xfe\xff\1\2\3", [-2, 1, 2, 3]),
            (b"c:u8:1", b"\7", [7]),
            (b"c:u8:1", b"\xff", []),
        ]:
            data = b"R=9 " + row + b";\x09" + data
            self.assertEqual(self.read(grammar, data)[1], expected)
            self.assertEqual(
                self.tracegram("dump", "--grammar=g.tg", "--to=native", stdin=data).raw, data
            )
        for row in b"a:i32:4 b:u8:1", b"c:u8:1 d:u8:1", b"c:u8:1 e:u8:1":
            self.assertEqual(len(self.read(grammar, b"R=9 " + row + b";\x09123456", status=1)), 1)

    def test_lists_have_a_limit_in_memory(self):
        wide = " ".join(f"s{n}:string" for n in range(60))
        self.write(
            "g.tg",
            f"format g; encoding binary; type I {{ k:u8 when k > 0 {{ {wide} }} }} record R {{ n:u32 v:I[n] }}",
        )
        result = self.tracegram(
            "validate", "--grammar=g.tg", stdin=struct.pack("<I", 10**6) + bytes(10**6), status=1
        )
        self.assertIn("limit of 256 MiB", result.stderr)


class Examples(Case):
    def test_pcap_in_both_orders(self):
        little, big = (
            self.records(PCAP, EXAMPLES / n) for n in ("ping.pcap", "ping-big-endian.pcap")
        )
        self.assertEqual(little[1:], big[1:])
        self.assertEqual(
            [big[2][key] for key in ("seconds", "fraction", "length")], [1741064767, 250130, 32]
        )
        self.assertTrue(big[2]["data"].endswith(b"ping".hex()))

    def test_a_huge_length_is_refused_at_once(self):
        data = (EXAMPLES / "ping.pcap").read_bytes() + struct.pack("<4I", 0, 0, 2**31, 0)
        result = self.tracegram("dump", PCAP, stdin=data, status=1)
        self.assertIn("for 'data', found 2147483648, past the limit", result.stderr)
        self.assertEqual(result.stdout.count("Packet"), 4)

    def test_a_run_of_zeros_is_one_error(self):
        capture = (EXAMPLES / "ping.pcap").read_bytes()
        instruction = struct.pack("<Q56x", 16)
        for grammar, name, before, after, count in [
            (PCAP, "Packet", capture, capture[24:], 4),
            (CHAMPSIM, "Instruction", instruction, instruction, 1),
        ]:
            for rest, errors, copies in [
                (bytes(100), 1, 1),
                (bytes(1 << 20), 1, 1),
                ((bytes(4096) + after) * 2, 2, 3),
            ]:
                path = self.write("in", before + rest)
                for threads in 1, 3:
                    result = self.tracegram("dump", grammar, f"--threads={threads}", path, status=1)
                    self.assertIn(
                        f"byte {len(before)}: error: expected a record, found zero", result.stderr
                    )
                    self.assertEqual(result.stderr.count("error:"), errors)
                    self.assertEqual(result.stdout.count(name), count * copies)

    def test_champsim(self):
        data = struct.pack("<QBB6B6Q", 16, 1, 0, *range(1, 13))
        found = self.records(CHAMPSIM, stdin=data * 3000 + data[:20], status=1)
        expected = [
            "Instruction",
            "0x10",
            1,
            0,
            [1, 2],
            [3, 4, 5, 6],
            ["0x7", "0x8"],
            ["0x9", "0xa", "0xb", "0xc"],
        ]
        self.assertEqual([list(each.values()) for each in found], [expected] * 3000)


PROFILE = gzip.decompress((EXAMPLES / "circuit.prof.gz").read_bytes())
MACHINE = "MachineDesc {id:1, node_id:unsigned:4, num_nodes:unsigned:4, version:unsigned:4, hostname:string:-1, host_id:unsigned long long:8, process_id:unsigned:4}"
CALL = "MapperCallInfo {id:3, kind:MappingCallKind:4, op_id:UniqueID:8, start:timestamp_t:8, stop:timestamp_t:8, proc_id:ProcID:8, fevent:unsigned long long:8}"


def profile(layout, records):
    """Of Legion 24.03."""
    head = f"FileType: BinaryLegionProf v: 1.0\n{MACHINE}\n{layout}\n\n".encode()
    return head + struct.pack("<4I2sQI", 1, 0, 1, 1002, b"n", 0, 0) + records


def later_profile(version, layouts, records):
    """Of Legion 25.09 or later. In `layouts`, a Q stands for the longest type."""
    rows = "".join(f"{each}\n" for each in layouts).replace(":Q", ":unsigned long long:8")
    return (
        f"FileType: BinaryLegionProf v: {version}\nlegion-26.03.0-7-gabc\n{rows}\n".encode()
        + records
    )


class LegionProf(Case):
    def read_soundly(self, data):
        self.tracegram("validate", "--strict", stdin=data)
        self.assertEqual(self.tracegram("dump", "--to=native", stdin=data).raw, data)
        return [each for each in self.records(stdin=data) if "Layout" not in each["record"]]

    def test_25_09_has_its_version_first_and_wider_ids(self):
        layouts = [
            MACHINE.replace(" version:unsigned:4,", ""),
            "LogicalRegionDesc {id:2, ispace_id:Q, fspace_id:Q, tree_id:unsigned:4, name:string:-1}",
        ]
        records = struct.pack("<3I2sQI", 1, 0, 1, b"n", 0, 0) + struct.pack(
            "<IQQI2s", 2, 26, 2**55, 3, b"r"
        )
        first, machine, region = self.read_soundly(later_profile(1009, layouts, records))
        self.assertEqual((first["file_version"], first["build"]), (1009, "legion-26.03.0-7-gabc"))
        self.assertEqual((machine["hostname"], "version" in machine), ("n", False))
        self.assertEqual(list(region.values())[1:], [26, 2**55, 3, "r"])
        result = self.tracegram("dump", stdin=later_profile(1013, layouts, b"\3\0\0\0"), status=1)
        self.assertIn("unknown tag 3 (file_version 1013)", result.stderr)

    def test_in_26_03_only_a_reduction_has_its_operator(self):
        layout = (
            "PhysicalInstanceUsage {id:1, inst_uid:Q, fevent:Q, op_id:UniqueID:8, start:timestamp_t:8,"
            " stop:timestamp_t:8, index_expr:Q, field:unsigned:4, index:unsigned:4, mode:unsigned:4,"
            " redop:unsigned:4}"
        )
        use = struct.Struct("<I4QqQIiI").pack
        records = use(1, 1, 2, 3, 50, 60, 4, 5, 0, 4) + struct.pack("<I", 99)
        records += use(1, 1, 2, 3, 50, -1, 4, 5, -1, 7)
        uses = self.read_soundly(later_profile(1012, [layout], records))[1:]
        self.assertEqual(
            [[each.get(key) for key in ("stop", "index", "mode", "redop")] for each in uses],
            [[60, 0, 4, 99], [None, -1, 7, None]],
        )

    def test_a_mapper_may_be_on_a_group_of_processors(self):
        layout = "MapperName {id:2, mapper_id:MapperID:4, mapper_proc:ProcID:8, name:string:-1}"
        group, stray = (
            profile(layout, struct.pack("<IIQ2s", 2, 0, top << 56 | 4, b"m"))
            for top in (0x1C, 0x1D)
        )
        self.read_soundly(group)
        self.assertIn("[undefined-proc]", self.tracegram("validate", stdin=stray, status=1).stderr)

    def test_it_is_written_back(self):
        self.assertEqual(self.tracegram("dump", "--to=native", stdin=PROFILE).raw, PROFILE)

    def test_an_older_release_has_other_tags_and_fields(self):
        layout = "OperationInstance {id:2, op_id:UniqueID:8, parent_id:UniqueID:8, kind:unsigned:4, provenance:string:-1}"
        data = profile(layout, struct.pack("<IQQI", 2, 5, 6, 7) + b"a.py:3\0")
        expected = {
            "record": "OperationInstance",
            "op_id": 5,
            "parent_id": 6,
            "kind": 7,
            "provenance_text": "a.py:3",
        }
        self.assertEqual(self.records(stdin=data)[-1], expected)
        self.assertEqual(self.tracegram("dump", "--to=native", stdin=data).raw, data)

    def test_no_record_is_read_against_its_layout(self):
        call = struct.pack("<II5Q", 3, 1, 2, 3, 4, 5, 6)
        for layout, message in [
            (CALL.replace("kind:MappingCallKind:4", "kind:MappingCallKind:8"), "MapperCallInfo with 'kind:MappingCallKind:8'"),
            (CALL.replace("start:timestamp_t", "start:double"), "MapperCallInfo with 'start:double:8'"),
            (CALL.replace("}", ", more:bool:1}"), "MapperCallInfo with 'more:bool:1'"),
            (CALL.replace(", fevent:unsigned long long:8", ""), "MapperCallInfo without 'fevent'"),
            (CALL + "\nNewInfo {id:3}", "NewInfo with the tag of another record"),
            ("NewInfo {id:3}", "NewInfo and the grammar has no such record"),
        ]:  # fmt: skip
            with self.subTest(message):
                self.assertEqual(self.records(stdin=profile(layout, b""))[-1]["version"], 1002)
                result = self.tracegram("validate", stdin=profile(layout, call), status=1)
                self.assertIn(message, result.stderr)
                self.assertIn("version 1002", result.stderr)

    def test_a_file_that_ends_within_its_layouts(self):
        cut = PROFILE[: PROFILE.index(b"OpDesc")]
        self.assertIn(
            "the rest of the file's header", self.tracegram("dump", stdin=cut, status=1).stderr
        )

    def test_rules(self):
        self.tracegram("validate", "--strict", stdin=PROFILE)
        for lost, rule in (
            ("ProcDesc", "undefined-proc"),
            ("MemDesc", "undefined-mem"),
            ("TaskKind", "undefined-task"),
        ):
            rest = self.tracegram(
                "dump", "--to=native", f"--where=record != '{lost}'", stdin=PROFILE
            ).raw
            self.assertIn(f"[{rule}]", self.tracegram("validate", stdin=rest, status=1).stderr)
        backwards = profile(CALL, struct.pack("<II5Q", 3, 1, 2, 4, 3, 0, 6))
        self.assertIn(
            "[ends-before-start]", self.tracegram("validate", stdin=backwards, status=1).stderr
        )
