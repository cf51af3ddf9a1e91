"""Builds small Caliper streams for the tests."""

USR, INT, UINT, STRING, ADDR, DOUBLE, BOOL = range(7)
AS_VALUE, NO_MERGE, HIDDEN, NESTED, GLOBAL = 1, 2, 128, 256, 512


def node(ident, attr, data, parent=None):
    tail = "" if parent is None else f",parent={parent}"
    return f"__rec=node,id={ident},attr={attr},data={data}{tail}\n"


def attribute(ident, name, kind, flags=0):
    """Two lines. The node of the flags has the id `ident` + 1000."""
    return node(ident + 1000, 10, flags, kind) + node(ident, 8, name, ident + 1000)


def ctx(*lines):
    return "".join(f"__rec=ctx,{line}\n" for line in lines)


REGION, PHASE, COUNT, TIME, PC, OK, SECRET, NOTE = range(20, 28)
TREE = (
    attribute(REGION, "region", STRING)
    + attribute(PHASE, "phase", INT)
    + attribute(COUNT, "count", UINT)
    + attribute(TIME, "time", DOUBLE)
    + attribute(PC, "pc", ADDR)
    + attribute(OK, "ok", BOOL)
    + attribute(SECRET, "secret", INT, HIDDEN)
    + attribute(NOTE, "note", STRING)
    + node(40, REGION, "main")
    + node(41, PHASE, 1, 40)
    + node(42, REGION, "solve", 41)
    + node(43, PHASE, -2, 42)
    + node(44, SECRET, 7, 40)
)
NEXT_LINE = TREE.count("\n") + 1

# A profile: r and p are nested, and the rest are values but for rank and the globals.
PROFILE = (
    attribute(20, "r", STRING, NESTED)
    + attribute(21, "p", STRING, NESTED)
    + attribute(22, "rank", INT)
    + attribute(23, "n", UINT, AS_VALUE)
    + attribute(24, "t", DOUBLE, AS_VALUE)
    + attribute(25, "tag", STRING, AS_VALUE)
    + attribute(26, "host", STRING, GLOBAL)
    + attribute(27, "size", INT, GLOBAL | AS_VALUE)
    + node(40, 20, "main")
    + node(41, 21, "solve", 40)
    + node(42, 20, "smooth", 41)
    + node(43, 20, "a_long_name_of_a_region", 40)
    + node(44, 22, 0)
    + node(45, 22, 1)
    + node(46, 26, "n1")
    + ctx(
        "ref=42=44,attr=23=24=25,data=10=0.5=a",
        "ref=42=45,attr=23=24=25,data=15=1.25=b",
        "ref=43=44,attr=23=24,data=7=4",
        "ref=40=45,attr=23,data=1",
        "ref=42=44,attr=23=24,data=2=-0.25",
        "attr=23=24,data=100=8",
    )
    + "__rec=globals,ref=46,attr=27,data=2\n"
)
