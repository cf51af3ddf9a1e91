"""Which messages share the tag of a receive with MPI_ANY_TAG. A message's size names it here."""

import random
import unittest
from collections import Counter

from schedules import GoalCase, Machine

ANY = -1
MISTAKE = "may take a message of another tag"


def send(size, tag):
    return f"Send:8:{size}:B:0:{tag}:W"


def recv(size, source, tag):
    return f"Recv:8:{size}:B:{source}:{tag}:W:0"


def random_programs(dice):
    """Rank 0 receives what two others send. Each receive has the size of the message it takes."""
    flying = [
        (size, dice.randint(1, 2), dice.randint(1, 3)) for size in range(1, dice.randint(3, 8))
    ]
    programs = [[send(size, tag) for size, by, tag in flying if by == rank] for rank in range(3)]
    while flying:
        _, source, tag = dice.choice(flying)
        tag = ANY if dice.random() < 0.4 else tag
        taken = next(each for each in flying if each[1] == source and tag in (ANY, each[2]))
        flying.remove(taken)
        programs[0].append(recv(taken[0], source, tag))
    return programs


class AnyTag(GoalCase):
    def groups(self, programs):
        """The sizes of rank 0's receives, by tag."""
        ranks, _ = self.convert(programs, "--strict")
        self.assert_runs(ranks)
        found = {}
        for each in ranks[0]:
            if each.verb == "recv":
                found.setdefault(each.tag, []).append(each.amount)
        return list(found.values())

    def test_receives_before_the_wildcard_keep_their_tags(self):
        first = ["Irecv:8:2:B:1:2:W:8", recv(1, 1, 1), "Send:8:9:B:1:0:W", "Wait:8:0"]
        second = [send(1, 1), recv(9, 0, 0), send(2, 2), send(3, 1), send(4, 2)]
        programs = [[*first, recv(3, 1, ANY), recv(4, ANY, ANY)], second]
        self.assertEqual(self.groups(programs), [[2], [1], [3, 4]])

    def test_so_do_later_ones_that_leave_it_nothing(self):
        first = [recv(1, 1, ANY), recv(3, 1, 6), recv(2, ANY, 7), recv(4, 2, 5)]
        programs = [first, [send(1, 5), send(2, 7), send(3, 6)], [send(4, 5)]]
        self.assertEqual(self.groups(programs), [[1], [3], [2], [4]])

    def test_a_cancelled_receive_takes_nothing(self):
        first = ["Irecv:8:2:B:1:5:W:8", "Cancel:8", "Wait:8:0", recv(1, 1, ANY)]
        self.assertEqual(self.groups([first, [send(1, 5)]]), [[1]])

    def test_strict_fails_if_a_message_can_be_mistaken(self):
        first = [recv(1, 1, ANY), recv(3, 1, 5), recv(2, 1, ANY)]
        folder = self.write_run([first, [send(1, 5), send(2, 6), send(3, 5)]])
        self.assertIn(f":3: warning: 1 receive {MISTAKE}", self.tracegram("to-goal", folder).stderr)
        result = self.tracegram("to-goal", "--strict", folder, status=1)
        self.assertIn(f":3: error: 1 receive {MISTAKE}", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_no_message_is_mistaken_without_a_warning(self):
        dice, seen = random.Random(1), Counter()
        for _ in range(150):
            programs = random_programs(dice)
            with self.subTest(programs=programs):
                ranks, said = self.convert(programs, "--traces-extr", "2")
                machine = Machine(ranks)
                self.assertEqual(machine.run(), [])
                is_right = all(a.amount == b.amount for a, b in machine.pairs)
                self.assertTrue(is_right or MISTAKE in said)
                seen[MISTAKE in said] += 1
        self.assertGreater(seen[False], 130)


if __name__ == "__main__":
    unittest.main()
