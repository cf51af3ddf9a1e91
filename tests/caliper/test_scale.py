"""Large, deep and sparse streams, and threads."""

import random

from streams import NOTE, PHASE, REGION, STRING, TREE, attribute, ctx, node

from harness import Case


def chain(depth, attr=REGION, first=2000):
    """Nodes `first` and up, each under the one before."""
    return node(first, attr, "x") + "".join(
        node(i + 1, attr, "x", i) for i in range(first, first + depth - 1)
    )


def growing_stream():
    """Keeps defining nodes and attributes, and has some damage. Returns it and its rows."""
    pick = random.Random(1)
    lines, rows, paths = [TREE], [], {40: "main"}
    ids = list(paths)
    for i in range(60000):
        if i % 15 == 0:
            ident, parent = pick.getrandbits(64), pick.choice(ids)
            lines.append(node(ident, REGION, f"r\\,{i}", parent))
            paths[ident] = f"{paths[parent]}/r,{i}"
            ids.append(ident)
        if i % 20000 == 19999:
            lines += [attribute(10000 + i, f"late{i}", STRING), ctx("ref=99", "attr=22,data=x")]
        if i % 20000 == 19999 or i > 50000:
            late = 19999 if i > 50000 else i
            lines.append(ctx(f"attr={10000 + late},data=\\n"))
            rows.append(f"late{late}=\n\n")
        if i == 40000:
            lines.append(node(11, REGION, "eleven"))
        if i % 100 == 0:
            lines.append(ctx("ref=11"))
            rows.append("region=eleven\n" if i >= 40000 else "cali.attribute.type=ptr\n")
        ident = pick.choice(ids[-3:] if i % 2 else ids)
        lines.append(ctx(f"ref={ident},attr=22=23,data={i}={i}.5"))
        rows.append(f"region={paths[ident]},count={i},time={i}.500000\n")
    return "".join(lines), "".join(rows)


class Scale(Case):
    def assert_same(self, actual, expected):
        """Without a diff, which would take minutes."""
        self.assertTrue(
            actual == expected, f"{len(actual)} bytes differ from the {len(expected)} expected"
        )

    def test_threads_change_nothing(self):
        stream, rows = growing_stream()
        path = self.write("a.cali", stream)
        for flags in [
            [],
            ["--to", "jsonl"],
            ["--to", "csv"],
            ["-q", "select region where time>99"],
        ]:
            with self.subTest(flags):
                one = self.tracegram("expand", "--threads", "1", *flags, path, path, status=1)
                three = self.tracegram("expand", "--threads", "3", *flags, path, path, status=1)
                self.assert_same(three.raw, one.raw)
                self.assertEqual(three.stderr, one.stderr)
                if not flags:
                    self.assert_same(one.stdout, rows * 2)

    def test_tree_a_million_deep(self):
        depth = 1000000
        path = self.write("a.cali", TREE + chain(depth) + ctx(f"ref={1999 + depth}") * 2)
        row = "region=" + "/".join("x" * depth) + "\n"
        self.assert_same(self.tracegram("expand", path).stdout, row * 2)

    def test_selection_and_filter_do_not_walk_paths(self):
        """Walking each would take 5 billion steps."""
        depth = 100000
        stream = TREE + node(1999, PHASE, 7) + node(2000, REGION, "x", 1999)
        stream += "".join(
            node(i + 1, REGION, "x", i) + ctx(f"ref={i + 1}") for i in range(2000, 2000 + depth)
        )
        path = self.write("a.cali", stream)
        result = self.tracegram("expand", "-q", "select phase where phase=7", path)
        self.assert_same(result.stdout, "phase=7\n" * depth)
        self.assertEqual(self.tracegram("expand", "-s", "-phase", path).stdout, "")

    def test_more_paths_than_the_cache_holds(self):
        wide = "w" * 20000
        stream = (
            TREE + node(50, NOTE, wide) + "".join(node(i, PHASE, i, 50) for i in range(2000, 2400))
        )
        stream += ctx(*(f"ref={i},attr=22,data=1" for i in range(2000, 2400))) * 2
        rows = "".join(f"note={wide},phase={i},count=1\n" for i in range(2000, 2400)) * 2
        self.assert_same(self.tracegram("expand", self.write("a.cali", stream)).stdout, rows)

    def test_long_chain_of_waiting_nodes(self):
        stream = chain(100000, attr=99) + node(99, 8, "late", 3) + ctx("ref=101999")
        row = "late=" + "/".join("x" * 100000) + "\n"
        self.assert_same(self.tracegram("expand", self.write("a.cali", stream)).stdout, row)

    def test_row_past_the_limit(self):
        stream = TREE + node(50, NOTE, "w" * 2**20) + ctx("ref=50" + "=50" * 10000, "ref=40")
        result = self.tracegram("expand", self.write("a.cali", stream), status=1)
        self.assertEqual(result.stdout, "region=main\n")
        self.assertIn("the row is larger than the limit of 256 MiB", result.stderr)
