"""Writes an archive with every kind of event, with random values, through libotf2's Python module.

usage: random_archive.py FOLDER SEED
"""

import inspect
import random
import sys

import _otf2 as otf2

dice = random.Random(int(sys.argv[2]))
IDS = 5  # of each kind
LOCATIONS = [0, 7, 1 << 40]
SPECIAL = {"Metric", "ProgramBegin", "BufferFlush", "Rewind"}
SMALL_ENUMS = {
    "measurementMode": otf2.MEASUREMENT_OFF,
    "collectiveOp": otf2.COLLECTIVE_OP_SCAN,
    "lockType": otf2.LOCK_SHARED,
    "syncType": otf2.RMA_SYNC_TYPE_NOTIFY_IN,
    "type": otf2.RMA_ATOMIC_TYPE_SWAP,
    "model": otf2.PARADIGM_PTHREAD,
    "whence": otf2.IO_SEEK_FROM_END,
    "syncLevel": otf2.RMA_SYNC_LEVEL_MEMORY,
    "creationFlags": otf2.IO_CREATION_FLAG_TRUNCATE,
    "statusFlags": otf2.IO_STATUS_FLAG_APPEND,
    "operationFlags": otf2.IO_OPERATION_FLAG_COLLECTIVE,
}
REFERENCES = [
    "region",
    "communicator",
    "parameter",
    "string",
    "win",
    "group",
    "threadTeam",
    "threadContingent",
    "handle",
    "callingContext",
    "interruptGenerator",
    "oldHandle",
    "newHandle",
    "ioParadigm",
    "file",
]
NARROW = [
    "receiver",
    "sender",
    "msgTag",
    "root",
    "numberOfRequestedThreads",
    "lockID",
    "acquisitionOrder",
    "remote",
    "creatingThread",
    "generationNumber",
    "unwindDistance",
]


def number(bits):
    return dice.getrandbits(dice.randrange(1, bits))


def value(event, name):
    if name == "mode":
        return otf2.IO_ACCESS_MODE_WRITE_ONLY if "Handle" in event else otf2.IO_OPERATION_MODE_WRITE
    if name in SMALL_ENUMS:
        return SMALL_ENUMS[name]
    if name in REFERENCES:
        return dice.randrange(IDS)
    is_signed = event == "ParameterInt" or name in ("offsetRequest", "exitStatus")
    return number(32) if name in NARROW else number(64) * (dice.choice([1, -1]) if is_signed else 1)


def event_writers():
    for name, write in sorted(vars(otf2).items()):
        if name.startswith("EvtWriter_") and inspect.isfunction(write):
            fields = list(inspect.signature(write).parameters)
            if fields[1:3] == ["attributeList", "time"] and name[10:] not in SPECIAL:
                yield name[10:], write, fields[3:]


def write_events(writer):
    time, kinds = 1 << 50, list(event_writers())
    for _ in range(20000):  # more than one chunk
        time += dice.choice([0, number(20)])
        event, write, fields = dice.choice(kinds)
        attributes = otf2.AttributeList_New()
        if dice.random() < 0.05:
            otf2.AttributeList_AddInt32(attributes, 0, number(31) - number(31))
            otf2.AttributeList_AddUint16(attributes, 1, number(16))
            otf2.AttributeList_AddRegionRef(attributes, 2, dice.randrange(IDS))
        write(writer, attributes, time, *(value(event, name) for name in fields))
        otf2.AttributeList_Delete(attributes)
    otf2.EvtWriter_BufferFlush(writer, None, time, time + 5000)
    otf2.EvtWriter_ProgramBegin(writer, None, time, 1, [2, 3])
    values = [otf2.MetricValue(unsigned_int=number(64)), otf2.MetricValue(signed_int=-1)]
    otf2.EvtWriter_Metric(writer, None, time, 2, [otf2.TYPE_UINT64, otf2.TYPE_INT64], values)


def write_local_definitions(writer):
    for name, kind in sorted(vars(otf2).items()):
        if name.startswith("MAPPING_") and name != "MAPPING_MAX" and dice.random() < 0.8:
            is_dense = dice.random() < 0.5
            table = otf2.IdMap_Create(otf2.ID_MAP_DENSE if is_dense else otf2.ID_MAP_SPARSE, IDS)
            own = range(IDS) if is_dense else (1, 3, 4)
            for pair in zip(own, dice.sample(own, len(own)), strict=True):
                otf2.IdMap_AddIdPair(table, *pair)
            otf2.DefWriter_WriteMappingTable(writer, kind, table)
    for time in sorted(dice.sample(range(1 << 30), dice.randrange(5))):
        otf2.DefWriter_WriteClockOffset(writer, (1 << 50) + time, dice.randrange(-9999, 9999), 0)


archive = otf2.Archive_Open(
    sys.argv[1], "t", otf2.FILEMODE_WRITE, 1 << 18, 1 << 18, otf2.SUBSTRATE_POSIX, otf2.COMPRESSION_NONE
)  # fmt: skip
flushing = otf2.FlushCallbacks(pre_flush=lambda *_: otf2.FLUSH, post_flush=None)
otf2.Archive_SetFlushCallbacks(archive, flushing, None)
otf2.Archive_SetSerialCollectiveCallbacks(archive)
otf2.Archive_OpenEvtFiles(archive)
otf2.Archive_OpenDefFiles(archive)
definitions = otf2.Archive_GetGlobalDefWriter(archive)
otf2.GlobalDefWriter_WriteClockProperties(definitions, 10**9, 0, 1 << 60, 0)
for string in range(IDS):
    otf2.GlobalDefWriter_WriteString(definitions, string, str(string))
for location in LOCATIONS:
    write_events(otf2.Archive_GetEvtWriter(archive, location))
    write_local_definitions(otf2.Archive_GetDefWriter(archive, location))
    otf2.GlobalDefWriter_WriteLocation(
        definitions, location, 0, otf2.LOCATION_TYPE_CPU_THREAD, 0, 0
    )
otf2.Archive_Close(archive)
