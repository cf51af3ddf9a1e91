"""OTF2, on archives that are put together here, and against libotf2 where that is installed."""

import gzip
import json
import re
import resource
import shutil
import struct
import subprocess
import tarfile
import unittest
from pathlib import Path

from harness import EXAMPLES, HAS_LIBARCHIVE, Case

CHUNK = 1 << 18
ENTER, LEAVE, JOIN = 12, 13, 25
SYSTEM_PYTHON = "/usr/bin/python3"
HAS_LIBOTF2 = bool(shutil.which("otf2-print") and shutil.which(SYSTEM_PYTHON)) and not (
    subprocess.run(
        [SYSTEM_PYTHON, "-c", "import _otf2"], capture_output=True, check=False
    ).returncode
)


def number(value, order="little"):
    if value is None:
        return b"\xff"
    size = (value.bit_length() + 7) // 8
    return bytes([size]) + value.to_bytes(size, order)


def record(tag, *fields):
    body = b"".join(field if isinstance(field, bytes) else number(field) for field in fields)
    return bytes([tag, len(body)]) + body


def at(time):
    return struct.pack("<BQ", 5, time)


def region(tag, index):
    return bytes([tag]) + number(index)


def chunks(*bodies, mark=b"\x42", stated=0):
    """Each chunk says that it has `stated` events."""
    numbers = [struct.pack("<2Q", i * stated + 1, (i + 1) * stated) for i in range(len(bodies))]
    whole = [b"\x03" + mark + b"".join(each) for each in zip(numbers, bodies, strict=True)]
    return b"".join(each.ljust(CHUNK, b"\0") for each in whole[:-1]) + whole[-1] + b"\2\1"


def offset(time, ticks):
    return record(6, struct.pack("<Q", time), ticks % 2**64, bytes(8))


class Archive(Case):
    def archive(self, events, local=None, definitions=b"", storage=b"\1\1"):
        """`events` and `local` have a file's bytes for each location."""
        sizes = struct.pack("<2Q", CHUNK, CHUNK)
        anchor = b"\3\x42OTF2\0\3\2\3\0\2" + sizes + storage + bytes(16 + 3 + 4 + 8 + 8) + b"\2\1\0"
        known = record(5, 2000, 0, 0) + record(10, 0, b"main\0") + record(10, 1, b"solve\0")
        known += record(12, 0, 0, 0, None) + record(13, 0, 0, b"\1", 0)
        known += b"".join(record(15, i, i, 0, b"\0", 0, 0, 0) for i in range(2))
        known += b"".join(record(14, each, 0, b"\1", 0, 0) for each in events)
        self.write("run/t.def", chunks(known + definitions))
        for suffix, files in ("evt", events), ("def", local or {}):
            for location, content in files.items():
                if content is not None:
                    self.write(f"run/t/{location}.{suffix}", content)
        return self.write("run/t.otf2", anchor)

    def regions(self, *arguments, status=0):
        fields = ["--to=jsonl", "--record=Enter,Leave", "--fields=location,time,region"]
        result = self.tracegram("dump", *fields, *arguments, status=status)
        rows = [tuple(json.loads(line).values())[1:] for line in result.stdout.splitlines()]
        return rows, result.stderr


class Reading(Archive):
    def test_locations_ascend_and_have_global_ids(self):
        events = chunks(at(5) + region(ENTER, 0) + region(ENTER, 1) + region(ENTER, 9))
        dense, sparse = record(5, b"\3", 2, b"\0", 1, 0), record(5, b"\3", 1, b"\1", 9, 4)
        local = {10: chunks(dense), 2**40: chunks(sparse), 9: chunks(record(10, 0, b"own\0"))}
        anchor = self.archive(dict.fromkeys([2**40, 10, 9], events), local)
        expected = [(9, 0), (9, 1), (9, 9), (10, 1), (10, 0), (10, 9)]
        expected += [(2**40, 0), (2**40, 1), (2**40, 4)]
        for named in anchor, anchor.parent, "--recursive":
            found = self.regions(named, *[self.dir] * (named == "--recursive"))
            self.assertEqual(found[0], [(where, 5, which) for where, which in expected])
            self.assertEqual(found[1], "")

    def test_clocks_are_corrected_along_lines(self):
        base = 2**63
        times = [0, 100, 101, 103, 200, 250, 400]
        events = chunks(b"".join(at(base + time) + region(ENTER, 0) for time in times))
        points = offset(base + 100, -10) + offset(base + 200, 40) + offset(base + 300, 30)
        anchor = self.archive({0: events, 1: events}, {0: chunks(points), 1: chunks(offset(1, 7))})
        found = [time - base for _, time, _ in self.regions(anchor)[0]]
        self.assertEqual(found, [-60, 90, 91, 95, 240, 285, 420, *times])

    def test_each_archive_has_its_own_ids(self):
        anchor = self.archive({0: chunks(at(1) + region(ENTER, 0) + region(ENTER, 5))})
        other = EXAMPLES / "otf2"
        fields = "--record=Enter", "--fields=region.name"
        apart = self.records(*fields, other) + self.records(*fields, anchor)
        self.assertEqual(self.records(*fields, other, anchor), apart)
        found = self.tracegram("validate", other, anchor, status=1).stderr
        self.assertIn("undefined-reference", found)

    def test_big_endian(self):
        events = chunks(struct.pack(">BQB", 5, 258, ENTER) + number(0x10203, "big"), mark=b"\x23")
        self.assertEqual(self.regions(self.archive({0: events}))[0], [(0, 258, 0x10203)])

    def test_attributes_metrics_and_undefined_values(self):
        half = struct.unpack("<Q", struct.pack("<d", 0.5))[0]
        events = at(1) + record(6, 2, 3, b"\x08", None, 4, b"\x0a", struct.pack("<d", 2.5))
        events += record(31, 7, b"\2\x0a", half, b"\4", 300) + record(23, b"\0", 0, None, 0, 8)
        found = self.records("--record=Metric,MpiCollectiveEnd", self.archive({0: chunks(events)}))
        self.assertEqual(
            [each["value"] for each in found[0]["attributes"]],
            [{"type": "int64", "int": -1}, {"type": "double", "real": 2.5}],
        )
        self.assertEqual(
            found[0]["metric_values"],
            [{"type": "double", "real": 0.5}, {"type": "uint64", "uint": 300}],
        )
        self.assertEqual({"attributes", "root", "size_received"} & set(found[1]), {"size_received"})

    def test_ticks_become_seconds(self):
        anchor = self.archive({0: chunks(at(2**41) + region(ENTER, 0) + at(2**41 + 3000) + region(LEAVE, 0))})  # fmt: skip
        events = json.loads(self.tracegram("dump", "--to=perfetto", anchor).stdout)["traceEvents"]
        self.assertEqual(
            [(each["name"], each["dur"]) for each in events if each["ph"] == "X"], [("main", 1.5e6)]
        )

    def test_ticks_compare_with_times(self):
        times = [1999, 2000, 2001, 2000 * 2**33 - 1, 2000 * 2**33]
        anchor = self.archive({0: chunks(b"".join(at(time) + region(ENTER, 0) for time in times))})
        for condition, expected in [
            ("time > 1s", times[2:]),
            ("1s >= time", times[:2]),
            ("time < 999.7ms", times[:1]),
            (f"time == {2**33}s", times[4:]),
            ("time - 1 == 2 * 500ms", [2001]),
            ("time / 1ms == 1000.5", [2001]),
        ]:
            found = self.regions(anchor, f"--where={condition}")[0]
            self.assertEqual([time for _, time, _ in found], expected, condition)
        anchor = self.archive({0: chunks(at(5) + region(ENTER, 0))}, definitions=record(5, 0, 0, 0))
        self.assertEqual(self.regions(anchor, "--where=time > 1s or time != 1s")[0], [])

    def test_files_that_were_compressed_one_by_one(self):
        shutil.copytree(EXAMPLES / "otf2", self.dir / "run")
        for each in sorted(path for path in (self.dir / "run").rglob("*") if path.is_file())[1:]:
            Path(f"{each}.gz").write_bytes(gzip.compress(each.read_bytes()))
            each.unlink()
        for named in "run", "run/traces.otf2.gz":
            self.assertEqual(self.regions(named), self.regions(EXAMPLES / "otf2"))

    def test_a_newer_writer_gets_one_warning_for_each_thing(self):
        newer = b"".join(at(time) + record(200, 1) + region(ENTER, 0) + record(JOIN, 1) for time in (1, 2))  # fmt: skip
        rows, messages = self.regions(self.archive({0: chunks(newer)}))
        self.assertEqual(rows, [(0, 1, 0), (0, 2, 0)])
        self.assertEqual(re.findall(r"warning: (\w+)", messages), ["unknown", "OmpJoin"])

    @unittest.skipUnless(HAS_LIBARCHIVE, "the build reads no archives")
    def test_a_tar_archive_in_any_order(self):
        files = sorted(each for each in (EXAMPLES / "otf2").rglob("*") if each.is_file())
        for order in files, files[::-1]:
            with tarfile.open(self.dir / "run.tar.gz", "w:gz") as packed:
                for each in order:
                    packed.add(each, each.relative_to(EXAMPLES))
            self.assertEqual(self.regions("run.tar.gz"), self.regions(EXAMPLES / "otf2"))

    def test_more_locations_than_descriptors(self):
        anchor = self.archive(dict.fromkeys(range(300), chunks(at(1) + region(ENTER, 0))))
        result = self.tracegram(
            "validate", anchor, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        )  # fmt: skip
        self.assertIn("in 302 files", result.stdout + result.stderr)


class BadInput(Archive):
    good = chunks(at(1) + region(ENTER, 0) + region(LEAVE, 0))

    def test_a_cut_at_any_byte_is_an_error_and_spares_the_others(self):
        for size in [None, *range(len(self.good))]:
            shutil.rmtree(self.dir / "run", ignore_errors=True)
            cut = None if size is None else self.good[:size]
            rows, messages = self.regions(self.archive({0: cut, 1: self.good}), status=1)
            self.assertEqual(rows[-2:], [(1, 1, 0)] * 2)
            self.assertRegex(messages, r"\A\S*t/0\.evt.*error.*\n\Z")

    def test_reading_goes_on_at_the_next_chunk(self):
        for damage, message in [
            (b"\x0c\x09", "a width of up to 4 bytes for 'region', found 9"),
            (bytes(20), "only padding"),
            (at(2) + bytes(2), "a number from 10 to 255 for 'kind', found 0"),
            (b"\2\1", "only padding"),
            (b"\x0e\xff" + struct.pack("<Q", CHUNK), "the chunk ends there"),
        ]:
            first = at(1) + region(ENTER, 0) + damage + at(2) + region(ENTER, 1)
            anchor = self.archive({0: chunks(first, at(3) + region(LEAVE, 0))})
            rows, messages = self.regions(anchor, status=1)
            self.assertEqual(rows, [(0, 1, 0), (0, 3, 0)])
            self.assertIn(message, messages)

    def test_zeros_do_not_pass_as_padding(self):
        one, two = at(1) + region(ENTER, 0), at(2) + region(ENTER, 0) + record(200)
        for bodies, offset in ((one, two), 29), ((two, one), CHUNK + 29):
            anchor = self.archive({0: chunks(*bodies, stated=2)})
            rows, messages = self.regions(anchor, status=1)
            self.assertEqual(len(rows), 2)
            self.assertRegex(messages, rf"0\.evt.*\b{offset}\b.*error.*events_read >= last_event")
            self.assertEqual(messages.count("error"), 1)

    def test_a_missing_chunk_is_an_error(self):
        events = chunks(*[at(1) + region(ENTER, 0)] * 3, stated=1)
        for kept in events[CHUNK:], events[:CHUNK] + events[2 * CHUNK :]:
            rows, messages = self.regions(self.archive({0: kept}), status=1)
            self.assertEqual((len(rows), messages.count("error")), (2, 1))

    def test_threads_change_nothing(self):
        def body(index, damage=b""):
            events = at(100 * index) + region(ENTER, 0) + record(200 + index % 3) + damage
            return events + record(JOIN, 1) + region(LEAVE, 0)

        bodies = [body(i, b"\x0c\x09" * (i in (3, 9))) for i in range(14)]
        bodies[11] = bodies[11][9:]
        events = bytearray(chunks(*bodies, stated=4))
        events[5 * CHUNK] = 7
        del events[7 * CHUNK : 8 * CHUNK]
        local = chunks(record(5, b"\3", 1, b"\0", 1) + offset(0, 0) + offset(1000, 10))
        anchor = self.archive({0: bytes(events)}, {0: local})
        rows, messages = alone = self.regions(anchor, "--threads=1", status=1)
        self.assertEqual(rows[-6:], [(0, 1)] * 2 + [(0, 1212, 1)] * 2 + [(0, 1313, 1)] * 2)
        self.assertEqual((messages.count("error"), messages.count("warning")), (4, 4))
        for threads in 2, 5:
            self.assertEqual(self.regions(anchor, f"--threads={threads}", status=1), alone)

    def test_every_skipped_record_is_counted(self):
        bodies = [at(i) + b"".join(record(150 + 10 * i + k) for k in range(20)) for i in range(8)]
        anchor = self.archive({0: chunks(*bodies)})
        for threads in 1, 5:
            options = f"--threads={threads}", "--max-errors=0", "--show-skipped"
            result = self.tracegram("validate", *options, anchor)
            self.assertIn("160 other lines skipped, 0 errors, 64 warnings", result.stdout)
            self.assertEqual(result.stderr.count("note: skipped: unknown tag"), 160)
            self.assertEqual(re.findall(r"tag (\d+).*\n.*whatever else", result.stderr), ["213"])

    def test_long_values_leave_room_for_the_end_of_a_message(self):
        events = chunks(at(2**63) + region(ENTER, 0) + b"\x10\x63", stated=2**63)
        anchor = self.archive({2**63: events})
        messages = self.regions(anchor, status=1)[1]
        self.assertRegex(
            messages, r"'request_id', found 99 \(.*\); reading goes on at the next chunk"
        )

    def test_a_mapping_that_only_some_locations_lack_gets_a_warning(self):
        anchor = self.archive({0: self.good, 1: self.good})
        self.assertEqual(self.regions(anchor)[1], "")
        self.write("run/t/1.def", chunks(b""))
        self.assertRegex(self.regions(anchor)[1], r"\A\S*t/0\.def: warning: .*\n\Z")

    def test_the_anchor_counts_the_definitions(self):
        anchor = self.archive({0: self.good})
        data = anchor.read_bytes()
        for stated, lacks in ((1, 8), []), ((1, 9), ["records"]), ((2, 8), ["locations"]):
            anchor.write_bytes(data[:30] + struct.pack("<2Q", *stated) + data[46:])
            rows, messages = self.regions(anchor, status=len(lacks))
            self.assertEqual((len(rows), re.findall(r"(\w+)_left 1", messages)), (2, lacks))

    def test_events_are_not_read_with_a_damaged_mapping(self):
        anchor = self.archive({0: self.good, 1: self.good}, {0: chunks(offset(5, 0) * 2)})
        rows, messages = self.regions(anchor, status=1)
        self.assertEqual(rows, [(1, 1, 0)] * 2)
        self.assertRegex(messages, r"0\.evt: error: not read, .*0\.def")

    def test_what_is_refused_by_name(self):
        for storage, name in (b"\2\1", "SIONlib"), (b"\1\2", "compressed"):
            anchor = self.archive({0: self.good}, storage=storage)
            self.assertIn(name, self.tracegram("validate", anchor, status=1).stderr)
        anchor = self.archive({0: self.good})
        piped = self.tracegram("validate", "-", stdin=anchor.read_bytes(), status=2)
        self.assertIn("several files", piped.stderr)
        written = self.tracegram("dump", "--to=native", "-o", "copy", anchor, status=2)
        self.assertIn("cannot be written", written.stderr)

    def test_a_companion_that_is_named_alone_gets_a_hint(self):
        self.archive({0: self.good})
        for named in ["run/t/0.evt"], ["run/t.def"], ["--format=otf2", "run/t/0.evt"]:
            self.assertIn("name its anchor", self.tracegram("dump", *named, status=1).stderr)

    def test_rules(self):
        for events, rule in [
            (at(1) + region(ENTER, 5), "undefined-reference"),
            (at(1) + region(LEAVE, 0), "unmatched-leave"),
            (at(1) + region(ENTER, 0) + region(LEAVE, 1), "unmatched-leave"),
            (at(1) + bytes([ENTER, 0, ENTER, 1, 1, LEAVE, 0, LEAVE, 1, 1]), "overlapping-regions"),
            (at(2) + region(ENTER, 0) + at(1) + region(LEAVE, 0), "time-runs-backwards"),
        ]:  # fmt: skip
            anchor = self.archive({0: self.good, 1: chunks(events)})
            found = self.tracegram("validate", "--strict", anchor, status=1).stderr
            self.assertEqual(re.findall(r"(\d\.evt).*\[(.*)\]", found), [("1.evt", rule)])


def numbers_in(value):
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [found for item in items for found in numbers_in(item)]
    # Each string's text is its id.
    return [int(value)] if re.fullmatch(r"-?\d+", str(value)) else []


@unittest.skipUnless(HAS_LIBOTF2, "it needs otf2-tools and python3-otf2")
class Oracle(Case):
    def test_random_archives_read_as_in_otf2_print(self):
        for seed in range(2):
            self.execute(SYSTEM_PYTHON, Path(__file__).with_name("random_archive.py"), seed, seed)
            printed = self.execute("otf2-print", f"{seed}/t.otf2").stdout
            printed = re.sub(r'\n +ADDITIONAL ATTRIBUTES|"\d"', "", printed.rpartition("---\n")[2])
            theirs = []
            for line in printed.splitlines():
                name, _, rest = line.partition(" ")
                values = map(int, re.findall(r"(?<![\w-])-?\d+\b", rest))
                name = name.replace("UINT64", "UNSIGNED_INT").replace("INT64", "INT")
                name = name.replace("CHANGE_FLAGS", "CHANGE_STATUS_FLAGS")
                theirs.append((name.replace("_", ""), *values))
            ours = []
            for each in self.records("--where=has(time) and record != 'ClockOffset'", seed):
                attributes = each.pop("attributes", [])
                ours.append((each["record"].upper(), *numbers_in(each), *numbers_in(attributes)))
            self.assertEqual(len(ours), 3 * 20003)
            for our, their in zip(ours, sorted(theirs, key=lambda row: row[1]), strict=True):
                self.assertEqual(our, their)
