"""The floor plan of docs/internals.md: who may include whom, and a library that is no program."""

import graphlib
import re
from pathlib import Path

from harness import BUILD, ROOT, Case

# Each part, and the beginnings of the paths that it may include besides its own.
ALLOWED = {
    "runtime/": (),
    "gen/": ("runtime/base/", "runtime/include/"),
    "tools/lib/": ("runtime/base/", "runtime/include/", "gen/"),
    "python/": ("runtime/base/", "runtime/include/", "tools/lib/"),
    "tools/cli/": ("runtime/base/", "runtime/include/", "tools/lib/"),
}
BARRED = [
    "exit",
    "_exit",
    "_Exit",
    "quick_exit",
    "abort",
    "__assert_fail",
    "stdout",
    "stderr",
    "printf",
    "__printf_chk",
    "puts",
    "putchar",
    "perror",
    "umask",
    "setlocale",
    "signal",
    "sigaction",
    "chdir",
    "sqlite3_config",
]


def includes():
    """Pairs of a file and one that it includes, both from the root."""
    for part in ALLOWED:
        for path in (ROOT / part).rglob("*"):
            if path.suffix not in (".c", ".h", ".y", ".re"):
                continue
            for name in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
                for folder in path.parent, ROOT, ROOT / "runtime/include":
                    if (folder / name).is_file():
                        yield path.relative_to(ROOT), (folder / name).resolve().relative_to(ROOT)
                        break


class Layout(Case):
    def test_each_part_includes_only_what_it_may(self):
        pairs = [(str(source), str(header)) for source, header in includes()]
        self.assertGreater(len(pairs), 300)
        for part, allowed in ALLOWED.items():
            own = [pair for pair in pairs if pair[0].startswith(part)]
            self.assertEqual([p for p in own if not p[1].startswith((part, *allowed))], [])

    def test_no_folders_include_each_other(self):
        order = graphlib.TopologicalSorter()
        for source, header in includes():
            if source.parent != header.parent:
                order.add(source.parent, header.parent)
        folders = list(order.static_order())  # raises an error that names a cycle
        self.assertLess(folders.index(Path("tools/lib/ops")), folders.index(Path("tools/cli")))

    def test_only_the_run_knows_of_processes(self):
        header = Path("tools/lib/run/processes.h")
        folders = {source.parent for source, included in includes() if included == header}
        self.assertEqual(folders, {header.parent})

    def test_only_the_job_sees_its_state(self):
        header = Path("tools/lib/job/state.h")
        folders = {source.parent for source, included in includes() if included == header}
        self.assertEqual(folders, {header.parent})

    def test_the_library_neither_prints_nor_exits(self):
        for library in "tools/lib/libtracegram-tools.a", "gen/libtracegram-generator.a":
            listing = self.execute("nm", "--undefined-only", "-A", BUILD / library).stdout
            self.assertIn(" U strlen", listing)
            self.assertEqual([n for n in listing.splitlines() if n.split()[-1] in BARRED], [])
