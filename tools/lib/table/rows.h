/* Typed rows: the one interface between whatever makes rows, and whatever groups or exports them.
 *
 * A row is laid out as a record is. It begins with a tg_record, whose `kind` picks its type, and
 * reflection describes the rest. `dump` and `stats` pass a format's records as they are. `expand`
 * makes a type for each shape of row that it meets.
 */
#ifndef TRACEGRAM_LIB_TABLE_ROWS_H
#define TRACEGRAM_LIB_TABLE_ROWS_H

#include "runtime/base/numbers.h"

typedef struct row_types {
    const tg_format
        *format; /* NULL if the rows are made, not read; their types then have no name */
    tg_record_type *types;
    size_t count;
    void *prepared; /* by the sink */
} row_types;

/* Rows that are made may hold values of two more types. The first is a field that is there, but has
 * no value. The second is a list of `any_value`, which a table joins with '/'. */
extern const tg_type nothing_type, path_type;

/* Of the string that names a record's file. */
extern const tg_type file_type;

typedef struct any_value {
    const tg_type *type;
    union {
        uint64_t bits;
        tg_string string;
    } as;
} any_value;

enum { BATCH_SIZE = 64 };

/* A few rows in input order, with a bit for each one that the filters chose. */

typedef struct batch {
    const tg_record *records;
    size_t record_size, count;
    uint64_t chosen;
} batch;

TG_INLINE const tg_record *batch_at(const batch *self, size_t index) {
    return (const void *)((const char *)self->records + index * self->record_size);
}

/* Clears the lowest bit that is set, and returns its index. */
TG_INLINE size_t batch_take_index(uint64_t *bits) {
    size_t index = (size_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return index;
}

/* The next chosen record. `*left` starts as `chosen`, and must not be 0. */
TG_INLINE const tg_record *batch_take(const batch *self, uint64_t *left) {
    return batch_at(self, batch_take_index(left));
}

/* One input, while its rows are taken. */
typedef struct row_source {
    void *context; /* the sink's */
    void *state;   /* the sink's, for this input */
    const char *name;
    const row_types *rows; /* of the batch at hand */
    unsigned threads;
    size_t index;     /* among the inputs */
    bool continues;   /* a file that another process began */
    tg_counts counts; /* its reader's; in `map` only if the batches come in order */
    bool in_order;    /* set it in `begin_file` to get the batches in order, all on worker 0 */
} row_source;

typedef enum sink_files {
    FILES_ONE_BY_ONE,
    FILES_IN_TURN, /* side by side, with output that waits for the files before */
    FILES_SIDE_BY_SIDE
} sink_files;

/* Takes rows. `map` and `consume` work as in tg_mapper. All but `map` may be NULL. */
typedef struct sink {
    sink_files files;
    /* Before the first row of these types, under the job's lock. The result is kept with them. */
    void *(*prepare)(void *context, const row_types *rows);
    void (*begin_file)(row_source *file);
    void (*map)(row_source *file, unsigned worker, const batch *records, tg_buffer *out);
    void (*consume)(row_source *file, const char *data, size_t size);
    void (*end_file)(row_source *file);
    /* Frees what was prepared, for a maker of types without number. */
    void (*forget)(const row_types *rows);
    void (*finish)(void *context);
    void *context;
} sink;

#endif
