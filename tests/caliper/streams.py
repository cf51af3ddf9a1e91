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
