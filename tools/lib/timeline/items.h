/* What a timeline consists of, in whichever encoding it is written. */
#ifndef TRACEGRAM_LIB_TIMELINE_ITEMS_H
#define TRACEGRAM_LIB_TIMELINE_ITEMS_H

#include "tools/lib/run/output.h"
#include "tools/lib/table/value.h"

typedef enum item_kind {
    ITEM_SLICE,
    ITEM_OPEN_SLICE, /* never ends */
    ITEM_END,        /* of a slice that has a length. It may come before that slice */
    ITEM_INSTANT,
    ITEM_SAMPLE,
    /* These have no time. They name what the events are on, at the end of a file. */
    ITEM_PROCESS,
    ITEM_ROW
} item_kind;

typedef struct timeline_item {
    item_kind kind;
    uint64_t process, row; /* a row's number is unique, and none of a process's */
    int64_t time, duration;
    tg_string name;      /* of a sample: that of its track, made unique */
    tg_string category;  /* of a sample: its field */
    tg_string arguments; /* a JSON object */
    tg_scalar sample;
    tg_string tails, heads; /* of the arrows that leave and reach it: their ids, of 8 bytes each */
    uint64_t first_row, place; /* of a row: its track's first, and how many come before it */
} timeline_item;

typedef struct item_writer {
    void (*write)(struct item_writer *self, const timeline_item *item);
    void (*finish)(struct item_writer *self);
} item_writer;

item_writer *json_writer_new(output *out);
item_writer *protobuf_writer_new(output *out);

#endif
