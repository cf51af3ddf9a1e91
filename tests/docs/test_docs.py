"""Runs the examples in the README and the manual."""

import os
import re
import subprocess

from harness import BUILD, EXAMPLES, ROOT, Case

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    for page in PAGES:
        for text in re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M):
            yield page.name, text


def anchors(page):
    """The names that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def quoted_from(text, paths):
    return any(text in path.read_text() for path in paths)


class Docs(Case):
    def test_commands_print_what_is_shown(self):
        """A line "..." in the output stands for any lines."""
        path = os.pathsep.join([str(BUILD), str(BUILD / "examples"), os.environ["PATH"]])
        environment = {**os.environ, "PATH": path, "TMPDIR": str(self.dir)}
        count = 0
        has_sqlite = "libsqlite3" not in self.tracegram("dump", "--to=sqlite", "-", status=2).stderr
        for page, text in blocks("console"):
            if "--to sqlite" in text and not has_sqlite:
                continue
            for command, shown in re.findall(
                r"^\$ ((?:.*[\\|]\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M
            ):
                with self.subTest(page=page, command=command):
                    done = subprocess.run(
                        ["bash", "-c", command],
                        cwd=ROOT,
                        env=environment,
                        stdin=subprocess.DEVNULL,
                        stdout=subprocess.PIPE,
                        stderr=subprocess.STDOUT,
                        text=True,
                        check=False,
                    )
                    pattern = "".join(
                        "(?:.*\n)*" if line == "...\n" else re.escape(line)
                        for line in shown.splitlines(True)
                    )
                    self.assertTrue(re.fullmatch(pattern, done.stdout), done.stdout[:3000])
                    count += 1
        self.assertGreater(count, 20)

    def test_grammars_compile_and_their_examples_parse(self):
        for page, text in blocks("tg"):
            with self.subTest(page=page, text=text):
                if not quoted_from(text, [*ROOT.glob("grammars/*.tg"), *EXAMPLES.rglob("*.tg")]):
                    result = self.tracegram(
                        "validate", "--grammar", self.write("g.tg", text), "-", status=1
                    )
                    self.assertIn("the input is empty", result.stderr)

    def test_programs_are_those_that_the_build_compiles(self):
        for language, pattern in [("c", "*.c"), ("cmake", "CMakeLists.txt")]:
            for page, text in blocks(language):
                self.assertTrue(quoted_from(text, EXAMPLES.rglob(pattern)), f"{page}: {text}")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / name if name else page
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_the_library_page_names_every_public_function(self):
        manual = (ROOT / "docs/library.md").read_text()
        for header in ROOT.glob("runtime/include/tracegram/*.h"):
            for name in re.findall(
                r"^(?:TG_API|static inline) .*?\b(tg_\w+)\(", header.read_text(), re.M
            ):
                self.assertIn(f"`{name}", manual)
