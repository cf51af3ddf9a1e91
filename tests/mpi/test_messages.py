"""The views of messages and of collectives, and what `validate` finds by them."""

import json
import random
import sqlite3
import tarfile
import unittest
from collections import Counter
from contextlib import closing

from archives import cancelled, collective, posted, receive, send, sent, started, write_archive
from schedules import GoalCase, parse

from harness import EXAMPLES, HAS_LIBARCHIVE


def microseconds(value):
    return round(value * 1e6, 3) if isinstance(value, float) else value


class Views(GoalCase):
    def rows(self, view, fields, *arguments):
        """Times are in microseconds. What was said is left in `self.said`."""
        result = self.tracegram("dump", "--view", view, "--to=jsonl", *arguments)
        self.said = result.stderr
        rows = map(json.loads, result.stdout.splitlines())
        return [tuple(microseconds(row.get(name)) for name in fields.split()) for row in rows]

    def messages(self, fields, programs, **more):
        return self.rows("messages", fields, self.write_run(programs, **more))

    def archive(self, ranks, **more):
        return write_archive(self.dir / f"run{next(self.runs)}", ranks, **more)


class Messages(Views):
    def test_a_call_waits_for_the_message_that_is_sent_last(self):
        ranks = [
            [("Irecv", posted(1)), ("Irecv", posted(2)), ("Recv", 130, 150, receive(1, 3, tag=3))],
            [("Send", 135, 136, send(0, 3, tag=3)), ("Bsend", 270, 271, send(0, 1))],
            [("Isend", 230, 231, send(0, 2, request=1)), ("Wait", sent(1))],
        ]
        ranks[0] += [("Waitall", 200, 300, receive(1, 1, request=1), receive(2, 2, request=2))]
        fields = "source dest tag size sent received wait send_call receive_call"
        self.assertEqual(
            self.rows("messages", fields, self.archive(ranks)),
            [
                (1, 0, 3, 3, 135, 150, 5, "MPI_Send", "MPI_Recv"),
                (1, 0, 0, 1, 270, 300, 70, "MPI_Bsend", "MPI_Waitall"),
                (2, 0, 0, 2, 230, 300, 0, "MPI_Isend", "MPI_Waitall"),
            ],
        )
        self.assertEqual(self.said, "")

    def test_the_traffic_is_that_of_the_schedule(self):
        for run in [EXAMPLES / name for name in ("mpi", "mpi2", "otf2")]:
            ranks = parse(self.tracegram("to-goal", "--traces-nocolls", run).stdout)
            sends = [(r, o.peer, o.amount) for r, each in enumerate(ranks) for o in each
                     if o.verb == "send"]  # fmt: skip
            with self.subTest(run.name):
                found = self.rows("messages", "source dest size", run)
                self.assertEqual(Counter(found), Counter(sends))
                self.assertNotIn("found no", self.said)

    def test_receives_in_any_order_get_their_own_messages(self):
        """Some are passed over for long, and there are more than one block holds."""
        chance = random.Random(1)
        ranks = [[], [], []]
        wanted = [(1 + size % 4 // 3, size // 3, size) for size in range(24_000)]
        for source, tag, size in wanted:
            ranks[source].append(f"Send:8:{size}:B:0:{tag}:W")
        order = sorted(
            wanted, key=lambda each: each[2] + chance.choice([9, 9, 9, 200]) * chance.random()
        )
        ranks[0] = [f"Recv:8:99999:B:{source}:{tag}:W:0" for source, tag, _ in order]
        found = self.messages("source tag size", ranks)
        self.assertEqual([row[:2] for row in found], [each[:2] for each in order])
        self.assertEqual(sorted(found, key=lambda row: row[:2]), sorted(wanted))

    def test_a_wildcard_takes_the_earliest_that_no_other_receive_needs(self):
        sends = ["Wtime Send:8:1:B:0:5:W", "Send:8:2:B:0:5:W", "Wtime Wtime Send:8:3:B:0:5:W"]
        anyone, named = "Recv:8:9:B:-1:5:W:0", "Recv:8:9:B:2:5:W:0"
        for receives, expected in [
            ([anyone] * 3, [(2, True), (1, True), (3, True)]),
            ([anyone, anyone, named], [(1, True), (3, True), (2, False)]),
            ([named, "Recv:8:9:B:3:-1:W:0", anyone], [(2, False), (3, False), (1, False)]),
            (
                ["Recv:8:9:B:-1:-1:W:0", anyone, "Recv:8:9:B:2:-1:W:0"],
                [(1, True), (3, True), (2, False)],
            ),
        ]:
            with self.subTest(receives):
                self.assertEqual(self.messages("source guessed", [receives, *sends]), expected)

    def test_a_wrong_guess_blames_no_clock(self):
        """The first receive got the later message."""
        ranks = ["Irecv:8:9:B:-1:5:W:64 Recv:8:9:B:-1:5:W:0 Wtime Wait:64:0", "Send:8:1:B:0:5:W"]
        found = self.messages("source guessed", [*ranks, "Wtime Wtime Send:8:1:B:0:5:W"])
        self.assertEqual(found, [(2, True), (1, True)])
        self.assertIn("1 guessed message arrived before being sent: a guess is wrong", self.said)
        self.assertNotIn("behind", self.said)

    def test_which_message_is_left_over_is_a_guess_too(self):
        ranks = ["Recv:8:9:B:-1:5:W:0", "Send:8:1:B:0:5:W", "Send:8:1:B:0:5:W Send:8:1:B:0:6:W"]
        found = self.messages("tag received guessed", ranks)
        self.assertEqual(found, [(5, 110, True), (5, None, True), (6, None, False)])

    def test_a_status_names_the_source(self):
        receives = "Recv:8:9:B:-1:5:W:0x8:[2,5,0] Irecv:8:9:B:-1:5:W:7 Wait:0:0x8:[3,5,0]"
        ranks = [receives + " Recv:8:9:B:-1:5:W:I", *["Send:8:1:B:0:5:W"] * 3]
        found = self.messages("source guessed", ranks, version=2)
        self.assertEqual(found, [(2, False), (3, False), (1, False)])

    def test_ranks_are_the_world_s(self):
        ranks = [[("Recv", receive(0, 1, comm=2))], [], [("Send", send(1, 1, comm=2))]]
        anchor = self.archive(ranks, comms=[[2, 0]])
        self.assertEqual(
            self.rows("messages", "source dest communicator", anchor), [(2, 0, "comm 1")]
        )

    def test_messages_without_a_partner(self):
        ranks = ["Send:8:1:B:1:1:W Send:8:2:B:1:2:W", "Irecv:8:2:B:0:2:W:64 Recv:8:3:B:0:3:W:0"]
        found = self.messages("size received wait", ranks)
        self.assertEqual(found, [(2, None, None), (1, None, None)])
        self.assertIn("rank-0.txt:2: note: found no receive for 1 message\n", self.said)
        self.assertIn("rank-1.txt:3: note: found no send for 1 receive\n", self.said)
        self.assertIn("rank-1.txt:2: note: found no call that completes 1 receive\n", self.said)

    def test_a_cancelled_receive_takes_nothing(self):
        ranks = ["Send:8:1:B:1:1:W", "Irecv:8:1:B:0:1:W:64 Cancel:64 Wait:64:0 Recv:8:1:B:0:1:W:0"]
        self.assertEqual(self.messages("receive_call", ranks), [("MPI_Recv",)])

    def test_clocks_that_disagree(self):
        ranks = ["Recv:8:1:B:1:1:W:0", "Wtime Wtime Send:8:1:B:0:1:W"]
        self.assertEqual(self.messages("sent received wait", ranks), [(123, 110, 7)])
        self.assertIn("1 message arrived before being sent", self.said)
        self.assertIn("rank 0 is at least 0.000013 s behind that of rank 1", self.said)

    def test_drift_is_interpolated(self):
        folder = self.write_run(["Recv:8:1:B:1:1:W:0", ""])
        lines = "# clockdiff: 100 s\nMPI_Init:-:1:2:0\nMPI_Send:250:8:1:1,1,1:0:1:5,1,2:251\n"
        for last, expected in ("", 350), ("# Finalize clockdiff: 110\n", 352.5):
            (folder / "rank-1.txt").write_text(lines + last + "MPI_Finalize:1000:-\n")
            self.assertEqual(self.rows("messages", "sent", folder), [(expected,)])

    def test_operators_and_writers(self):
        run = "--view=messages", EXAMPLES / "mpi"
        chosen = "--where", "source == 1 and tag == 99", "--fields=dest,size * 2"
        csv = self.tracegram("dump", "--to=csv", *chosen, "--limit=2", *run).stdout
        self.assertEqual(csv.splitlines(), ["dest,size * 2", "0,32", "0,32"])
        top = json.loads(
            self.tracegram("stats", "--to=jsonl", "--fields=size", *run).stdout.splitlines()[0]
        )
        self.assertEqual(
            (top["by"], top["count"], top["fields"]["size"]["total"]),
            ({"source": 1, "dest": 0}, 9, 876),
        )

    def test_sqlite(self):
        words = "dump", "--view=messages", "--to=sqlite", "-o", self.dir / "a.db", EXAMPLES / "mpi"
        if "libsqlite3" in self.tracegram(*words, status=None).stderr:
            self.skipTest("needs SQLite")
        with closing(sqlite3.connect(self.dir / "a.db")) as database:
            self.assertEqual(database.execute("SELECT count(*) FROM messages").fetchone(), (87,))

    def test_any_number_of_threads(self):
        calls = "Irecv:8:9:B:-1:1:W:64 Send:8:{0}:B:{0}:1:W Send:8:1:B:0:2:W Wait:64:0 Barrier:W"
        folder = self.write_run([calls.format((rank + 1) % 300) for rank in range(300)])
        for view in "messages", "collectives":
            one, many = (
                self.tracegram("dump", "--view", view, "--threads", n, folder) for n in (1, 5)
            )
            self.assertEqual((many.stdout, many.stderr), (one.stdout, one.stderr))

    @unittest.skipUnless(HAS_LIBARCHIVE, "needs libarchive")
    def test_threads_in_a_tar_file(self):
        ranks = [[("Send", 110, 130, send(1, 1))], [("Recv", 130, 131, receive(0, 1))] * 2]
        anchor = self.archive(ranks, threads={0: [("Send", 120, 122, send(1, 2))]})
        with tarfile.open(self.dir / "run.tgz", "w:gz") as packed:
            packed.add(anchor.parent, "run")
        self.assertEqual(self.rows("messages", "size", self.dir / "run.tgz"), [(1,), (2,)])

    def test_refusals(self):
        folder = self.write_run(["Barrier:W"] * 3)
        (folder / "rank-2.txt").unlink()
        for arguments, status, message in [
            ([folder], 1, "the trace of rank 2 is missing"),
            ([EXAMPLES / "solver.cali"], 1, "this is a trace of caliper"),
            (["--fields=peer", EXAMPLES / "mpi"], 2, "unknown field 'peer'"),
            (["--to=perfetto", EXAMPLES / "mpi"], 2, "--to perfetto draws spans"),
        ]:
            result = self.tracegram("dump", "--view=messages", *arguments, status=status)
            self.assertIn(message, result.stderr)
            self.assertEqual(result.stdout, "")


class Collectives(Views):
    FIELDS = "rank call number wait last waited_for"

    def test_all_wait_for_the_last(self):
        event = collective("allreduce", 12, 12)
        ranks = [[("Allreduce", start, 200, event)] for start in (110, 190, 150)]
        self.assertEqual(
            self.rows(
                "collectives", "rank size start end wait last waited_for", self.archive(ranks)
            ),
            [(0, 4, 110, 200, 80, 1, 1), (1, 4, 190, 200, 0, 1, None), (2, 4, 150, 200, 40, 1, 1)],
        )

    def test_one_that_leaves_early_has_not_waited_for_the_last(self):
        event = collective("bcast", 0, 4, root=0)
        ranks = [[("Bcast", *times, event)] for times in [(150, 152), (110, 160), (300, 301)]]
        found = self.rows("collectives", "wait last waited_for", self.archive(ranks))
        self.assertEqual((found, self.said), ([(0, 2, None), (40, 2, 0), (0, 2, None)], ""))

    def test_nonblocking_ones_may_end_in_any_order(self):
        def ending(request, start, end):
            return "Wait", start, end, collective("barrier", 0, 0, request=request)

        ranks = [
            [
                ("Ibarrier", started(1)),
                ("Ibarrier", started(2)),
                ending(2, 130, 180),
                ending(1, 181, 182),
            ],
            [("Ibarrier", 120, 121, started(1)), ("Ibarrier", 170, 171, started(2))],
        ]
        ranks[1] += [ending(1, 172, 173), ending(2, 174, 175)]
        found = self.rows("collectives", "number rank wait last", self.archive(ranks))
        self.assertEqual(sorted(found), [(0, 0, 0, 1), (0, 1, 0, 1), (1, 0, 40, 1), (1, 1, 0, 1)])

    def test_bad_input(self):
        folder = self.write_run(["Barrier:W", "Wtime Wtime Barrier:W Barrier:W"])
        found = self.rows("collectives", "number rank wait", folder)
        self.assertEqual(found, [(0, 0, 7), (0, 1, 0), (1, 1, None)])
        self.assertIn("1 collective call ended before the last member arrived", self.said)
        self.assertIn("found not all members for 1 collective call", self.said)


class Profile(Views):
    def test_the_figures_of_a_run(self):
        """Of 100 us each, rank 0 waits for 40 and 10, and spends 60 in MPI. Rank 1 spends 10."""
        event = collective("barrier", 0, 0)
        ranks = [
            [("Recv", 110, 155, receive(1, 8)), ("Barrier", 182, 197, event)],
            [("Send", 150, 155, send(0, 8)), ("Barrier", 192, 197, event)],
        ]
        anchor = self.archive(ranks)
        self.assertEqual(
            self.tracegram("profile", anchor).stdout.splitlines()[-4:],
            [
                "MPI: 65.0% computing, 25.0% waiting for other ranks, 10.0% transfer",
                "load balance: 72.2%, communication efficiency: 90.0%",
                "ranks that others waited for: rank 1 (50.000 us)",
                "calls that others waited for: MPI_Send (40.000 us), MPI_Barrier (10.000 us)",
            ],
        )
        self.assertIn(
            '"rows":[[0,0],[8,0]]',
            self.tracegram("profile", "--to=html", anchor).stdout.replace("\n", ""),
        )

    def test_a_call_that_waits_for_several_things_counts_once(self):
        ends = [collective("barrier", 0, 0, request=request) for request in (1, 2)]
        waiter = [("Ibarrier", started(1)), ("Ibarrier", started(2)), ("Irecv", posted(3))]
        waiter += [("Waitall", 140, 197, *ends, receive(1, 8, request=3))]
        late = [("Ibarrier", 150, 151, started(1)), ("Send", 160, 161, send(0, 8))]
        late += [("Ibarrier", 170, 171, started(2)), ("Waitall", 196, 197, *ends)]
        lines = self.tracegram("profile", self.archive([waiter, late])).stdout.splitlines()
        self.assertEqual(lines[-1], "calls that others waited for: MPI_Ibarrier (30.000 us)")

    def test_threads_that_are_in_mpi_together(self):
        anchor = self.archive(
            [[("Probe", 110, 150), ("Probe", 190, 197)]], threads={0: [("Probe", 120, 160)]}
        )
        self.assertIn("MPI: 43.0% computing", self.tracegram("profile", anchor).stdout)

    def test_a_part_of_a_run_has_none(self):
        for arguments in [
            ["--from=85ms", EXAMPLES / "mpi"],
            [EXAMPLES / "mpi/pmpi-trace-rank-0.txt"],
        ]:
            result = self.tracegram("profile", *arguments)
            self.assertNotIn("load balance", result.stdout)
            self.assertEqual(result.stderr, "")


class Timeline(Views):
    def arrows(self, *arguments):
        """The process and the name of the innermost slice at each end."""
        events = json.loads(self.tracegram("dump", "--to=perfetto", *arguments).stdout)[
            "traceEvents"
        ]
        ends = {}
        for end in (each for each in events if each["ph"] in "sf"):
            around = [e for e in events if e["ph"] == "X" and e["tid"] == end["tid"]
                      and e["ts"] <= end["ts"] < e["ts"] + e["dur"]]  # fmt: skip
            name = min(around, key=lambda each: each["dur"])["name"]
            ends.setdefault(end["id"], {})[end["ph"]] = end["pid"] - 1, name
        return Counter((*each["s"], *each["f"]) for each in ends.values())

    def test_each_message_has_an_arrow(self):
        run = EXAMPLES / "mpi"
        expected = Counter(self.rows("messages", "source send_call dest receive_call", run))
        self.assertEqual(self.arrows(run), expected)
        self.assertEqual(self.arrows("--from-zero", "--view=spans", run), expected)
        self.assertEqual(self.arrows("--record=MPI_Isend", run), {})

    def test_calls_that_start_together(self):
        ranks = [[("Send", 110, 112, send(1, 1))], [("Recv", 120, 125, *[receive(0, 1)] * 2)]]
        anchor = self.archive(ranks, threads={0: [("Ssend", 110, 111, send(1, 1))]})
        senders = sorted(arrow[1] for arrow in self.arrows(anchor).elements())
        self.assertEqual(senders, ["MPI_Send", "MPI_Ssend"])

    def test_a_window_and_a_second_thread(self):
        ranks = [[("Send", 110, 130, send(1, 1))], [("Recv", 105, 115, receive(0, 1))]]
        ranks[1] += [("Recv", 118, 125, receive(0, 1))]
        anchor = self.archive(ranks, threads={0: [("Ssend", 120, 122, send(1, 2))]})
        second = Counter([(2, "MPI_Ssend", 0, "MPI_Recv")])
        self.assertEqual(self.arrows(anchor), second + Counter([(1, "MPI_Send", 0, "MPI_Recv")]))
        self.assertEqual(self.arrows("--view=spans", "--from=116us", anchor), second)


class Validate(Views):
    LOST = "nobody receives 1 message, such as one from rank 0 to rank 1 with tag 2"

    def said_of(self, *arguments):
        return self.tracegram("validate", *arguments).stderr

    def test_liballprof_and_liballprof2(self):
        for version in 1, 2:
            sends, first = "Send:8:1:B:1:1:W Send:8:1:B:1:2:W", "Recv:8:1:B:0:1:W:S "
            for more, expected in [
                (
                    "",
                    f"rank-0.txt:{2 + version}: warning: the sends and the receives differ: {self.LOST} [",
                ),
                ("Recv:8:1:B:0:3:W:S", f"{self.LOST}; nobody sends to 1 receive"),
            ]:
                folder = self.write_run([sends, first + more], version=version)
                self.assertIn(expected, self.said_of(folder))
                self.assertNotIn("nobody", self.said_of("--allow=unmatched-messages", folder))
            whole = self.write_run([sends, first + "Recv:8:1:B:-1:-1:W:S"], version=version)
            self.tracegram("validate", "--strict", whole)

    def test_persistent_requests(self):
        ranks = ["Send_init:8:1:B:1:2:W:64" + " Start:64 Wait:64:0" * 2, "Recv:8:1:B:0:2:W:0"]
        self.assertIn(self.LOST, self.said_of(self.write_run(ranks)))

    def test_otf2(self):
        lost = [("Send", send(1, 1, tag=2))]
        self.assertIn(self.LOST, self.said_of(self.archive([lost, []])))
        alone = [("Barrier", collective("barrier", 0, 0))]
        other = [("Bcast", collective("bcast", 0, 4, root=0))]
        self.assertIn(self.LOST, self.said_of(self.archive([lost + alone, other])))
        withdrawn = [("Isend", send(1, 1, request=1)), ("Wait", cancelled(1))]
        self.tracegram("validate", "--strict", self.archive([withdrawn, []]))
        self.tracegram("validate", "--strict", self.archive([lost, [("Irecv", posted(1))]]))

    def test_some_files_of_a_run_are_not_paired(self):
        files = sorted((EXAMPLES / "mpi2").iterdir())
        for chosen in files, files[:1], files[:2], files[1:]:
            self.tracegram("validate", "--strict", *chosen)
