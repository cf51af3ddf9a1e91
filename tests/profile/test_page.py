"""`profile --to html`: the file itself, and what it does in Chromium."""

import json
import os
import random
import re
import shutil
import subprocess
import tempfile
import unittest

from harness import EXAMPLES, SANITIZE, Case

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DATA = re.compile(r'(?<=<script id="data" type="application/json">\n).*')
ODD_NAMES = ["</script><h1>", "<!--<script>", "<img src=x>&amp;", "a\u2028b", "{{script}}", '"\\']


def span(name, start, duration, track=1):
    """Times are microseconds."""
    return {"ph": "X", "name": name, "ts": start, "dur": duration, "pid": 1, "tid": track}


def solver(stencil=600):
    """Two tracks of 1 ms. The second is in `stencil` for half as long as the first."""
    return [
        event
        for track in (1, 2)
        for event in (
            span("main", 0, 1000, track),
            span("solve", 0, 900, track),
            span("stencil", 0, stencil // track, track),
            span("dot", 700, 50, track),
            span("dot", 800, 50, track),
        )
    ]


def crowd():
    """Too many tracks, names and paths for a page, with names that take six times their size."""
    dice = random.Random(1)
    events = [span("deep", 0, 2000 - depth, 0) for depth in range(1000)]
    for track in range(1, 500):
        for start in range(0, 2000, 50):
            events.append(span(f"{dice.randrange(9000)}{'<' * 90}", start + track % 5, 45, track))
    return events


class PageCase(Case):
    def trace(self, events, name="run.json"):
        return self.write(name, json.dumps({"traceEvents": events}))

    def page(self, *arguments):
        self.tracegram("profile", "--to", "html", "-o", "page.html", *arguments)
        return self.dir / "page.html"


class File(PageCase):
    def test_a_large_profile_is_folded_and_loses_no_time(self):
        events = crowd()
        page = self.page(self.trace(events))
        self.assertLess(page.stat().st_size, 2_000_000)
        data = json.loads(DATA.search(page.read_text())[0])
        whole = 2_000_000 + 499 * 40 * 45_000
        rows = [*data["names"], data["otherNames"]]
        self.assertGreater(data["otherNames"]["names"], 0)
        self.assertEqual(sum(row["self"] for row in rows), whole)
        self.assertEqual(sum(row["count"] for row in rows), len(events))
        self.assertEqual(sum(node[4] for node in data["nodes"] if node[0] < 0), whole)
        self.assertEqual(sum(n[2] for n in data["nodes"] if n[1] < 0), data["foldedPaths"])
        step, blocks = data["activity"]["step"], data["activity"]["blocks"]
        self.assertEqual(sum(block["lanes"] for block in blocks), 500)
        drawn = sum(sum(c[1::2]) / 100 * step * b["tracks"] for b in blocks for c in b["cells"])
        self.assertAlmostEqual(drawn / whole, 1, places=2)

    def test_it_is_the_same_on_any_number_of_threads(self):
        pages = [self.page("--threads", n, EXAMPLES / "otf2").read_bytes() for n in (1, 3)]
        self.assertEqual(*pages)


class Browser:
    """One tab, driven by the DevTools protocol over a pipe."""

    def __init__(self, folder):
        flags = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run"
        flags += " --disable-background-networking --disable-component-update --disable-sync"
        flags += " --no-sandbox" if os.geteuid() == 0 else ""
        command = [CHROMIUM, *flags.split(), f"--user-data-dir={folder}", "about:blank"]
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.communicate(timeout=60)  # it ends with its pipe

    def receive(self):
        while b"\0" not in self.unread:
            piece = self.process.stdout.read1()
            if not piece:
                raise EOFError("Chromium has ended")
            self.unread += piece
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        message = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (reply := self.receive()):
            pass
        if "error" in reply or "exceptionDetails" in reply["result"]:
            raise RuntimeError(reply)
        return reply["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event.get("method") in methods]

    def open(self, path, width=1200, scheme="light"):
        size = {"width": width, "height": 1400, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.call("Emulation.setEmulatedMedia", features=[feature])
        self.events = []
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value(self, expression):
        result = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return result["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        """The expression for each element `e` that is shown."""
        shown = f"[...document.querySelectorAll({selector!r})].filter(e => e.checkVisibility())"
        return self.value(f"{shown}.map(e => {expression})")

    def box(self, selector, text=""):
        """Of the first one that begins with the text."""
        found = self.each(selector, "[e.textContent, e.getBoundingClientRect().toJSON()]")
        return next(box for own, box in found if own.startswith(text))

    def point(self, selector, text="", x=0.5, y=0.5):
        box = self.box(selector, text)
        return {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}

    def hover(self, point):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", **point)

    def click(self, point, drag_to=None):
        button = {"button": "left", "clickCount": 1}
        self.call("Input.dispatchMouseEvent", type="mousePressed", **button, **point)
        if drag_to:
            self.call("Input.dispatchMouseEvent", type="mouseMoved", **button, **drag_to)
        self.call("Input.dispatchMouseEvent", type="mouseReleased", **button, **drag_to or point)

    def tap(self, point):
        self.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[point])
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, *keys):
        for key in keys:
            self.call("Input.dispatchKeyEvent", type="keyDown", key=key)
            self.call("Input.dispatchKeyEvent", type="keyUp", key=key)

    def details(self):
        pairs = self.each("#details dl div", "[...e.children].map(c => c.textContent)")
        return {"title": "".join(self.each("#details h3")), **dict(pairs)}

    def table(self):
        titles, *rows = self.each("#names tr", "[...e.cells].map(c => c.textContent)")
        return {row[0]: dict(zip(titles, row, strict=True)) for row in rows}


@unittest.skipUnless(CHROMIUM, "it needs Chromium")
@unittest.skipIf(SANITIZE, "the script is the same in every build")
class InBrowser(PageCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(folder.cleanup)
        cls.tab = Browser(folder.name)
        cls.addClassCleanup(cls.tab.close)

    def tearDown(self):
        """No page has an error, or asks for anything but itself."""
        self.assertEqual(self.tab.seen("Runtime.exceptionThrown", "Log.entryAdded"), [])
        self.assertEqual(len(self.tab.seen("Network.requestWillBeSent")), 1)

    def open(self, events, *arguments, **screen):
        self.tab.open(self.page(self.trace(events), *arguments), **screen)
        return self.tab

    def frames(self):
        return self.tab.each(".frame bdi")

    def test_the_flame_graph_has_details_and_zooms(self):
        tab = self.open(solver())
        self.assertEqual(self.frames(), ["all", "main", "solve", "stencil", "dot"])
        whole = tab.box(".frame", "all")["width"]
        self.assertAlmostEqual(tab.box(".frame", "stencil")["width"] / whole, 0.45, places=2)
        tab.hover(tab.point(".frame", "solve"))
        shown = tab.details()
        self.assertEqual(shown["With callees"], "1.80 ms · 90.0%")
        self.assertEqual(shown["Self"], "700 µs · 35.0%")
        tab.click(tab.point(".frame", "dot"))
        self.assertEqual(tab.box(".frame", "dot")["width"], whole)
        self.assertNotIn("stencil", self.frames())
        tab.click(tab.point("#flame .reset"))
        self.assertIn("stencil", self.frames())

        tab.value("document.querySelector('#flame .plot').focus()")
        tab.press("Escape", *["ArrowDown"] * 4, "ArrowRight")
        self.assertEqual((tab.details()["title"], tab.details()["Count"]), ("dot", "4"))
        tab.press("Enter")
        self.assertNotIn("stencil", self.frames())
        tab.press("Escape")
        self.assertIn("stencil", self.frames())

    def test_activity_has_details_and_zooms(self):
        tab = self.open(solver())
        plot = "#activity .plot"
        tab.hover(tab.point(plot, x=0.4, y=0.9))  # the second track, at about 460 µs
        self.assertRegex(tab.details()["solve"], "100.0%")
        tab.hover(tab.point(plot, x=0.95, y=0.9))  # its sum
        self.assertEqual(tab.details()["stencil"], "300 µs · 30.0%")
        tab.click(tab.point(plot, x=0.1), drag_to=tab.point(plot, x=0.2))
        tab.hover(tab.point(plot, x=0.95, y=0.9))
        self.assertRegex(tab.details()["stencil"], "100.0%")
        tab.click(tab.point("#activity .reset"))
        self.assertEqual(tab.each(".tick")[0], "0")
        tab.click(tab.point(plot))
        self.assertRegex(tab.each(".tick")[0], r"4\d\d µs")

    def test_the_table_sorts_and_marks_a_name_everywhere(self):
        tab = self.open(solver())
        self.assertEqual(list(tab.table()), ["stencil", "solve", "dot", "main"])
        row = tab.table()["stencil"]
        shown = [row[title] for title in ("Self", "Share", "Count", "Imbalance")]
        self.assertEqual(shown, ["900 µs", "45.0%", "2", "1.33×"])
        for order in ["main", "solve", "stencil", "dot"], ["dot", "stencil", "solve", "main"]:
            tab.click(tab.point("th button", "Total"))
            self.assertEqual(list(tab.table()), order)

        colours = dict(tab.each("td .name", "[e.textContent, e.firstChild.style.background]"))
        self.assertEqual(len(set(colours.values())), 4)
        frames = tab.each(".frame:not(.root)", "[e.firstChild.textContent, e.style.background]")
        self.assertEqual(dict(frames), colours)
        [pixel] = tab.each("canvas", "[...e.getContext('2d').getImageData(50, 20, 1, 1).data]")
        self.assertEqual("rgb({}, {}, {})".format(*pixel), colours["stencil"])

        tab.click(tab.point("td .name", "dot"))
        self.assertEqual(tab.each(".frame:not(.dimmed) bdi"), ["all", "dot"])
        tab.click(tab.point("#search"))
        tab.call("Input.insertText", text="S")
        self.assertEqual(sorted(tab.table()), ["solve", "stencil"])
        self.assertEqual(
            tab.each("#found"), ["Marked: 2 names, with 1.60 ms of self time (80.0%)."]
        )

    def test_a_name_stays_text(self):
        events = [span(name, 10 * at, 10) for at, name in enumerate([*ODD_NAMES, "BAD"])]
        events.append({"ph": "M", "name": "thread_name", "pid": 1, "tid": 1})
        events[-1]["args"] = {"name": ODD_NAMES[0]}
        trace = self.trace(events, "<b>.json")
        trace.write_bytes(trace.read_bytes().replace(b"BAD", b"\xff\xc3"))
        self.tab.open(self.page(trace.name))
        self.assertCountEqual(self.tab.table(), [*ODD_NAMES, "\ufffd\ufffd"])
        self.assertCountEqual(self.frames(), ["all", *self.tab.table()])
        self.assertEqual(self.tab.each("h1"), ["<b>.json"])
        self.assertIn(ODD_NAMES[0], self.tab.each("#activity .labels div")[0])

    def test_against_shows_the_change(self):
        other = self.trace([*solver(stencil=400), span("load", 1000, 100)], "other.json")
        tab = self.open(solver(), "--against", other)
        changes = {name: (row["Change"], row["Relative"]) for name, row in tab.table().items()}
        self.assertEqual(changes["stencil"], ("+300 µs", "+50.0%"))
        self.assertEqual(changes["solve"], ("−300 µs", "−30.0%"))
        self.assertEqual(changes["load"], ("−100 µs", "gone"))
        self.assertEqual(tab.each("#facts dd")[0], "−100 µs (−4.8%)")
        tab.hover(tab.point(".frame", "stencil"))
        self.assertEqual(tab.details()["In the other run"], "600 µs")
        self.assertNotIn("load", self.frames())
        tab.click(tab.point("#run button", "Other"))
        self.assertIn("load", self.frames())

    def test_a_narrow_dark_screen_and_a_finger(self):
        tab = self.open([*solver(), span("long" * 500, 0, 900, 3)], width=380, scheme="dark")
        self.assertLessEqual(tab.value("document.documentElement.scrollWidth"), 380)
        self.assertEqual(tab.each("#names .scroll", "e.scrollWidth - e.clientWidth"), [0])
        [background] = tab.each("body", "getComputedStyle(e).backgroundColor")
        self.assertLess(max(map(int, re.findall(r"\d+", background))), 50)
        self.assertIn("cut short", tab.each("#names .note")[0])
        tab.tap(tab.point(".frame", "long"))
        self.assertEqual(tab.details()["Count"], "1")
        self.assertLessEqual(tab.box("#details")["right"], 380)
        self.assertIn("main", self.frames())
        tab.tap(tab.point(".frame", "long"))
        self.assertNotIn("main", self.frames())

    def test_it_says_what_it_has_folded(self):
        tab = self.open(crowd())
        flame, activity, names = tab.each(".folded")
        self.assertRegex(flame, r"“others” stands for [\d,]+ call paths")
        self.assertIn("A row holds up to 2 neighbouring tracks", activity)
        self.assertRegex(names, r"“others”, stands for [\d,]+ lesser names")
        self.assertIn("others", self.frames())

    def test_narrow_frames_share_one(self):
        calls = [span(f"call {at}", at, 1) for at in range(100)]
        tab = self.open([span("main", 0, 2000), *calls])
        self.assertEqual(self.frames(), ["all", "main", "100 narrow frames"])
        tab.click(tab.point(".frame", "100 narrow"))
        self.assertEqual(len(tab.each(".frame")), 102)

    def test_a_metric_is_no_time(self):
        self.tab.open(self.page("--metric", "region.count", EXAMPLES / "solver.cali"))
        self.assertEqual(self.tab.table()["prolongate"]["Self"], "8")
        self.assertEqual(self.tab.each("h2"), ["Flame graph", "Names"])
        self.assertIn("region.count", self.tab.each("#kind")[0])

    def test_a_profile_without_counts_shows_none(self):
        stream = (EXAMPLES / "solver.cali").read_text().replace("region.count", "other")
        self.tab.open(self.page("--metric", "other", self.write("run.cali", stream)))
        self.assertNotIn("Count", self.tab.table()["prolongate"])
        self.assertNotIn("Spans", self.tab.each("#facts")[0])

    def test_a_profile_without_spans_says_so(self):
        tab = self.open(solver(), "--where", "depth > 9")
        self.assertEqual(tab.each("section", "e.innerText"), ["There are no spans to show."])

    def test_a_summary_and_traffic_are_drawn_if_the_data_has_them(self):
        page = self.page(self.trace(solver()))
        traffic = {"ranks": 7, "block": 4, "rows": [[0, 2500], [10, 0]]}
        more = {"summary": ["load balance: 75%"], "traffic": traffic}
        page.write_text(DATA.sub(lambda m: json.dumps(json.loads(m[0]) | more), page.read_text()))
        self.tab.open(page)
        self.assertEqual(self.tab.each("#summary li"), more["summary"])
        self.tab.hover(self.tab.point("#traffic .plot", x=0.75, y=0.25))
        shown = {"title": "ranks 0–3 → ranks 4–6", "Sent": "2.50 kB", "Sent back": "10 B"}
        self.assertEqual(self.tab.details(), shown)
