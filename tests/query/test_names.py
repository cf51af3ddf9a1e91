"""Dots after ids, indices after lists, --each, and times with units."""

import csv
import io
import json
import random
import sqlite3
import tarfile
from collections import Counter
from contextlib import closing

from harness import EXAMPLES, HAS_LIBARCHIVE, Case

GRAMMAR = """format shop;
id Task = u32;
id Variant = u32;
id Text = u32;
id Local = u32;
id Parent = Task;
token Label = /[a-z_]+/;
type Box { lo:i32+ by ","  title:Text }

record Task "task" { id:Task defines first  name:word  parent?:Parent  again:bool overrides }
record Cost "cost" { id:Task describes  cost:i64  tags?:word+ by "," }
record Variant "variant" { task:Task  id:Variant describes per task  name:word }
record Text "text" { id:Text defines  text:word shown }
record Local "local" { id:Local describes per file  name:word }
record Block "block" {}
record Step "step" { label:Label defines  size:u32 }

record Run "run" {
    task:Task @label(name)  variant:Variant  start:f64 @time(us)  stop:f64 @until(us)
}
record Say "say" { what:Text  box?:Box }
record Use "use" { local:Local }
record After "after" { first:Label }
record Pair "pair" { (a:Task+ by "," | "-")  ";"  b?:word+ by "," }

rule twice error "the label is defined twice" { unique Label per Block; }
rule slow warning "the task is slow" { check stop - start < 2ms; }
"""


def large_log():
    """Its tasks are named once or more, anywhere. Also returns each task's name."""
    chance, lines, names = random.Random(1), [], {}
    for i in range(150000):
        task = chance.randrange(500)
        if i % 200:
            lines.append(f"run {task} {i % 3} {i} {i + task}\n")
            continue
        name, again = f"name{chance.randrange(40)}", chance.random() < 0.5
        lines.append(f"task {task} {name} {again:d}\ncost {task} {i} a,tag{i}\n")
        lines.append(f"block\nafter a_long_label\nstep a_long_label {i}\n")
        if again or task not in names:
            names[task] = name
    return "".join(lines), names


class Shop(Case):
    def setUp(self):
        super().setUp()
        self.grammar = ["--grammar", self.write("shop.tg", GRAMMAR)]

    def files(self, *texts):
        return [*self.grammar, *(self.write(f"{i}.log", text) for i, text in enumerate(texts))]

    def column(self, record, field, *words, **options):
        rows = self.records("--record", record, "--fields", field, *words, **options)
        return [row.get(field) for row in rows]

    def stats(self, *words, **options):
        lines = self.tracegram("stats", "--to=jsonl", *words, **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def counts(self, key, *words, **options):
        rows = self.stats("--by", key, *words, **options)
        return {row["by"][key]: row["count"] for row in rows if "by" in row}


class Dots(Shop):
    def test_a_definition_may_come_later_or_in_another_file(self):
        files = self.files("run 1 0 0 1\nrun 2 0 0 1\nrun 3 0 0 1\ntask 1 a 0\n", "task 2 b 0\n")
        self.assertEqual(self.column("Run", "task.name", *files), ["a", "b", None])
        self.assertEqual(self.counts("task.name", *files), {"a": 1, "b": 1})
        self.assertEqual(self.column("Run", "task", "--where=task.name == 'b'", *files), [2])
        self.assertEqual(self.column("Run", "task", "--where=not has(task.name)", *files), [3])

    def test_which_definition_counts(self):
        first = "task 1 a 0\ntask 2 a 1\ncost 1 5\nrun 1 0 0 1\nrun 2 0 0 1\n"
        files = self.files(first, "task 1 b 0\ntask 2 b 1\ntask 2 c 0\ncost 1 -7\n")
        self.assertEqual(self.column("Run", "task.name", *files), ["a", "b"])
        self.assertEqual(self.column("Run", "task.cost * 2", *files), [-14, None])

    def test_dots_chain(self):
        files = self.files("run 1 0 0 1\ntask 1 a 2 0\ntask 2 b 3 0\ncost 3 1 x,y\n")
        self.assertEqual(self.column("Run", "task.parent.name", *files), ["b"])
        self.assertEqual(self.column("Run", "task.parent.parent.tags", *files), [["x", "y"]])
        self.assertEqual(self.counts("task.parent.parent.tags[-1]", *files), {"y": 1})

    def test_two_keys(self):
        files = self.files("variant 1 7 a\nvariant 2 7 b\nrun 2 7 0 1\nrun 1 7 0 1\nrun 3 7 0 1\n")
        self.assertEqual(self.column("Run", "variant.name", *files), ["b", "a", None])
        self.assertEqual(self.counts("variant.name", *files), {"a": 1, "b": 1})

    def test_the_file_and_the_block_as_scopes(self):
        files = self.files("use 1\nlocal 1 a\n", "local 1 b\nuse 1\n", "use 1\n")
        self.assertEqual(self.column("Use", "local.name", *files), ["a", "b", None])
        self.assertEqual(self.counts("local.name", *files), {"a": 1, "b": 1})
        blocks = "block\nafter x\nstep x 1\nblock\nafter x\nblock\nstep x 3\nafter x\n"
        files = self.files(blocks, "after x\n")
        self.assertEqual(self.column("After", "first.size", *files), [1, None, 3, None])
        self.assertEqual(self.counts("first.size", *files), {1: 1, 3: 1})

    def test_each_run_has_its_own_ids(self):
        for run, text in [("a", "task 1 a 0\n"), ("b", "task 1 b 0\n"), ("c", "block\n")]:
            self.write(f"runs/{run}/0.log", "run 1 0 0 1\n")
            self.write(f"runs/{run}/1.log", text)
        words = [*self.grammar, "--recursive", "runs"]
        self.assertEqual(self.column("Run", "task.name", *words), ["a", "b", None])
        self.assertEqual(self.counts("task.name", *words), {"a": 1, "b": 1})

    def test_an_id_that_is_shown_as_a_field(self):
        files = self.files("say 1 4,5 2\nsay 3\ntext 1 hello\ntext 2 lid\n")
        self.assertEqual(
            self.records(*files)[:3],
            [
                {"record": "Say", "what": "hello", "box": {"lo": [4, 5], "title": "lid"}},
                {"record": "Say"},
                {"record": "Text", "id": 1, "text": "hello"},
            ],
        )
        self.assertEqual(self.column("Say", "what.id", "--where=what ~ 'h*'", *files), [1])
        self.assertEqual(self.column("Say", "what.id", *files), [1, 3])
        self.assertEqual(self.counts("what.id", *files), {1: 1, 3: 1})
        self.assertEqual(self.column("Say", "box.title.id", *files), [2, None])
        self.assertEqual(self.column("Say", "box", *files)[0]["title"], "lid")
        self.assertEqual(self.counts("what", *files), {"hello": 1})
        self.assertEqual(self.tracegram("dump", "--to=native", *files).raw, files[2].read_bytes())

    def test_a_label(self):
        files = self.files("run 1 0 0 1\nrun 2 0 2 3\ntask 1 solve 0\n")
        events = json.loads(self.tracegram("dump", "--to=perfetto", *files).stdout)["traceEvents"]
        self.assertEqual([each["name"] for each in events if each["ph"] == "X"], ["solve", "Run"])

    def test_columns_keep_their_order_in_flat_tables(self):
        words = ["--record=Run", "--fields=task,start,task.name"]
        words += self.files("run 1 0 5 6\ntask 1 a 0\n")
        rows = list(csv.reader(io.StringIO(self.tracegram("dump", "--to=csv", *words).stdout)))
        self.assertEqual([row[1::2] for row in rows], [["task", "task.name"], ["1", "a"]])
        if "libsqlite3" not in self.tracegram("dump", "--to=sqlite", "-", status=2).stderr:
            self.tracegram("dump", "--to=sqlite", "-o", "a.db", *words)
            with closing(sqlite3.connect(self.dir / "a.db")) as base:
                self.assertEqual(base.execute("select * from Run").fetchone()[-3:], (1, 5, "a"))

    def test_a_bad_line_is_reported_once(self):
        words = ["dump", "--fields=task.name", *self.files("run 1 0 0 1\nrun x\ntask 1 a 0\n")]
        result = self.tracegram(*words, status=1)
        self.assertEqual(result.stderr.count("error:"), 1)
        self.assertIn('task.name="a"', result.stdout)

    def test_any_number_of_threads(self):
        text, names = large_log()
        files = self.files(text)
        tasks = [int(line.split()[1]) for line in text.splitlines() if line.startswith("run")]
        expected = [names.get(task) for task in tasks]
        for threads in ["--threads=1", "--threads=4"]:
            self.assertEqual(self.column("Run", "task.name", threads, *files), expected)
            self.assertEqual(
                self.counts("task.name", "--record=Run", threads, *files),
                Counter(filter(None, expected)),
            )

    def test_groups_that_are_named_at_the_end_have_the_same_figures(self):
        words = ["--by=task.name,variant", "--fields=start", "--bucket=50ms", "--record=Run"]
        words += self.files("run 999 0 -5 1e9\n" + large_log()[0])
        self.assertEqual(self.stats(*words), self.stats("--where=has(task.name)", *words))

    def test_an_archive_is_read_twice(self):
        files = self.files("run 1 0 0 1\n", "task 1 a 0\n")
        with tarfile.open(self.dir / "run.tgz", "w:gz") as archive:
            for path in files[2:]:
                archive.add(path, path.name)
        if HAS_LIBARCHIVE:
            files = [*self.grammar, "run.tgz"]
        self.assertEqual(self.column("Run", "task.name", *files), ["a"])


class Pipes(Shop):
    def dump(self, text, *more):
        words = ["dump", "--record=Run", "--fields=task.name", *self.grammar, "-", *more]
        return self.tracegram(*words, stdin=text)

    def test_what_is_defined_so_far_is_used(self):
        result = self.dump("task 1 a 0\nrun 1 0 0 1\ntask 1 a 1\nrun 2 0 0 1\n", *self.later())
        self.assertEqual(result.stdout.count("task.name="), 2)
        self.assertEqual(result.stderr, "")

    def later(self):
        return self.files("task 2 b 0\n")[2:]

    def test_a_warning_counts_where_that_was_not_enough(self):
        result = self.dump("run 1 0 0 1\nrun 1 0 0 1\ntask 1 a 0\nrun 1 0 0 1\ntask 1 b 1\n")
        self.assertEqual(result.stdout, 'Run\nRun\nRun task.name="a"\n')
        self.assertIn("warning: 3 ids had no definition yet", result.stderr)

    def test_an_id_that_nothing_defines_is_not_counted(self):
        self.assertEqual(self.dump("run 1 0 0 1\ncost 1 5\ntask 2 a 0\n").stderr, "")
        text = "after x\nafter never\nafter x\nstep x 1\nstep x 1\nafter x\n"
        result = self.tracegram("dump", "--fields=first.size", *self.grammar, "-", stdin=text)
        self.assertIn("warning: 2 ids had no definition yet", result.stderr)

    def test_groups_need_no_second_pass(self):
        text = "run 1 0 0 1\ntask 1 a 0\n"
        self.assertEqual(self.counts("task.name", *self.grammar, "-", stdin=text), {"a": 1})


class Lists(Shop):
    TEXT = "pair 1,2,3;x,y,z\npair -;\ntask 2 two 0\npair 2;w\n"

    def test_indices(self):
        files = self.files(self.TEXT)
        self.assertEqual(self.column("Pair", "a[0]", *files), [1, None, 2])
        self.assertEqual(self.column("Pair", "b[-2]", *files), ["y", None, None])
        self.assertEqual(self.column("Pair", "a[-1] - a[0]", *files), [2, None, 0])
        self.assertEqual(self.column("Pair", "a[1].name", *files), ["two", None, None])
        self.assertEqual(self.column("Pair", "a", "--where=b[0] == 'w'", *files), [[2]])

    def test_each_takes_lists_in_step(self):
        files = ["--each=a,b", *self.files(self.TEXT)]
        rows = [(row["a"], row["b"]) for row in self.records(*files)]
        self.assertEqual(rows, [(1, "x"), (2, "y"), (3, "z"), (2, "w")])
        self.assertEqual(self.column("Pair", "b", "--where=a.name == 'two'", *files), ["y", "w"])
        self.assertEqual(self.counts("a.name", *files), {"two": 2})

    def test_a_list_in_a_struct_or_in_a_definition(self):
        files = self.files("say 1 4,5 2\nrun 1 0 0 1\ncost 1 1 x,y\n")
        boxes = self.column("Say", "box", "--each=box.lo", *files)
        self.assertEqual(boxes, [{"lo": 4}, {"lo": 5}])
        self.assertEqual(self.column("Run", "task.tags", "--each=task.tags", *files), ["x", "y"])

    def test_a_list_that_is_longer_than_a_batch(self):
        files = ["--each=a", *self.files(f"pair {','.join(map(str, range(200)))};\n")]
        self.assertEqual(self.column("Pair", "a", *files), list(range(200)))
        self.assertEqual(self.column("Pair", "a", "--limit=70", *files), list(range(70)))

    def test_different_lengths_are_an_error_for_that_record(self):
        files = self.files("pair 1;x\npair 1,2;x\npair -;x\npair 2;y\n")
        result = self.tracegram("dump", "--each=a,b", *files, status=1)
        self.assertEqual(result.stdout, 'Pair a=1 b="x"\nPair a=2 b="y"\n')
        self.assertIn("0.log:2:1: error: 'a' has 2 items and 'b' has 1", result.stderr)
        self.assertIn("0.log:3:1: error: 'a' has 0 items and 'b' has 1", result.stderr)


class Units(Shop):
    def test_a_literal_takes_the_unit_of_the_field(self):
        files = self.files("run 1 0 0 1999\nrun 2 0 10 2010\nrun 3 0 0 2000.5\n")
        for condition, tasks in {
            "stop - start > 2ms": [3],
            "2000us <= stop - start": [2, 3],
            "stop - start == 0.002s": [2],
            "stop > start + 1ms + 999500ns": [2, 3],
            "stop - start >= task * 1ms": [1, 2],
            "(stop - start) / 1ms < 2": [1],
            "-start < -1us and stop < 1h": [2],
        }.items():
            with self.subTest(condition):
                self.assertEqual(self.column("Run", "task", "--where", condition, *files), tasks)

    def test_a_type_gives_its_unit_to_its_fields(self):
        def chosen(condition):
            return self.records("--record=MetaInfo", "--where", condition, path)

        path = EXAMPLES / "circuit.prof.gz"
        late = [row for row in chosen("has(ready)") if row["ready"] - row["create"] > 2000000]
        self.assertTrue(late)
        self.assertEqual(chosen("ready - create > 2ms"), late)

    def test_only_a_number_has_a_unit(self):
        for written, message in {
            "word @unit(ns)": "only if it is a plain number",
            "i64 @time(ns)": "takes only @unit",
            "i64 @unit": "takes only @unit",
            "i64 @unit(kg)": "the units are",
        }.items():
            with self.subTest(written):
                path = self.write("g.tg", f'format g; type T = {written}; record R "r" {{ a:T }}')
                result = self.tracegram("dump", "--grammar", path, "-", status=2)
                self.assertIn(message, result.stderr)

    def test_in_a_rule(self):
        files = self.files("run 1 0 0 1999\nrun 2 0 10 2010\n")
        self.assertRegex(self.tracegram("validate", *files).stderr, r"^\S*0.log:2:.* is slow")


class Refusals(Shop):
    def test_queries(self):
        files = self.files("block\n")
        for words, message in {
            "--by=task.nmae": "did you mean 'task.name'",
            "--by=tsk.name": "did you mean 'task.name'",
            "--by=task.parnet.name": "did you mean 'task.parent.name'",
            "--by=task.title": "the definition of 'task' has id, name, parent, again, cost, tags",
            "--by=start.name": "nothing defines 'start'",
            "--by=a.name": "'a' is a list",
            "--by=task[0]": "'task' is no list",
            "--by=a[12345678901234567890]": "the index is too large",
            "--by=a[x]": "expected an index",
            "--by=task.tags": "cannot group by a list",
            "--each=task": "no list",
            "--each=a,box.lo": "no record type has all of these as lists",
            "--each=bb": "unknown field 'bb'",
            "--where=task > 2ms": "no unit",
            "--where=start > 2kg": "expected a number",
        }.items():
            with self.subTest(words):
                self.assertRegex(self.tracegram("stats", words, *files, status=2).stderr, message)

    def test_grammars(self):
        for fields, message in {
            "a:u32 describes": "not a declared integer or string",
            "a:T describes per nothing": "no key and no scope",
            "a:T describes per b  b:u32": "no key and no scope",
            "a:T describes as Nothing": "no type like that of 'a'",
            "a:word describes as T": "no type like that of 'a'",
            "a:T describes as u32": "not a declared integer or string",
            "a:T defines first as T": "takes another name",
            "a:T first": "unexpected 'first'",
            "a:T defines  b:bool overrides": "beside an id with 'first'",
            "a:T  b:word shown": "a record that defines an id",
            "a:T defines @label(nmae)  name:word": "did you mean 'name'",
            "a:T defines @label(b)  b:f64": "does not fit",
        }.items():
            with self.subTest(fields):
                path = self.write("g.tg", f'format g; id T = u32; record R "r" {{ {fields} }}')
                self.assertIn(
                    message, self.tracegram("dump", "--grammar", path, "-", status=2).stderr
                )


class BuiltIn(Case):
    def test_their_ids_lead_to_names(self):
        for file, record, field, value in [
            ("circuit.prof.gz", "TaskInfo", "task_id.name", "update_voltages"),
            ("circuit.prof.gz", "TaskWaitInfo", "variant_id.name", "top_level"),
            ("circuit.prof.gz", "TaskInfo", "proc_id.kind", "LOC_PROC"),
            ("circuit.prof.gz", "MetaInfo", "lg_id.name", "Trigger Ready"),
            ("circuit.prof.gz", "MapperCallInfo", "kind.name", "map_task"),
            ("circuit.prof.gz", "MapperCallInfo", "mapper_id.name", "circuit_mapper"),
            ("circuit.prof.gz", "MapperCallInfo", "op_id.kind.name", "Task"),
            (
                "circuit.prof.gz",
                "RuntimeCallInfo",
                "kind.name",
                "MapperRuntime::find_valid_variants",
            ),
            ("circuit.prof.gz", "InstTimelineInfo", "mem_id.kind", "SYSTEM_MEM"),
            ("circuit.prof.gz", "PhysicalInstLayoutDesc", "field_id.name", "leakage"),
            ("partitioning.log", "IndexTask", "tid.name", "daxpy"),
            ("partitioning.log", "Requirement", "iid.name", "ip"),
            ("partitioning.log", "Requirement", "tid.name", "input_lr"),
            ("partitioning.log", "FieldCreate", "fid.name", "X"),
            ("partitioning.log", "Proc", "kind.name", "CPU"),
            ("partitioning.log", "ProcMem", "pid.kind.name", "Utility"),
            ("partitioning.log", "ProcMem", "mid.kind.name", "System"),
            ("solver.cali", "Ctx", "attr[0].data", "region.count"),
            ("gwr-text.log", "EndActivity", "activity.name", "matmul on lane 0"),
        ]:
            with self.subTest(record=record, field=field):
                rows = self.records("--record", record, "--fields", field, EXAMPLES / file)
                self.assertIn(value, {row.get(field) for row in rows})
