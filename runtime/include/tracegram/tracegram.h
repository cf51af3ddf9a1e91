/* libtracegram: read, check and write traces of any format that a grammar describes.
 *
 * The library has no global state, and never prints, exits or aborts. Each object belongs to one
 * thread at a time. A release may add members to any struct here, so use designated initialisers.
 */
#ifndef TRACEGRAM_TRACEGRAM_H
#define TRACEGRAM_TRACEGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef TG_API
#define TG_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define TG_VERSION "0.3.0"

/* ---- Basics ---------------------------------------------------------------------------------- */

typedef enum tg_status {
    TG_OK,
    TG_NEED_INPUT, /* a pushed reader has used all that it was given */
    TG_BAD_INPUT,  /* there were errors; every good record was delivered all the same */
    TG_IO_ERROR,
    TG_NO_MEMORY,
    TG_STOPPED, /* a callback asked to stop */
    TG_MISUSE   /* a call out of order, or a format that another version generated */
} tg_status;

/* A view of bytes. It is not terminated, and need not be UTF-8. */
typedef struct tg_string {
    const char *data;
    size_t size;
} tg_string;

/* `resize` works as realloc() does, and frees the block if `size` is 0. All zeros means libc. */
typedef struct tg_allocator {
    void *(*resize)(void *context, void *block, size_t size);
    void *context;
} tg_allocator;

/* Bytes that grow. All zeros is an empty buffer. Once an allocation fails, `failed` stays set. */
typedef struct tg_buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed;
    tg_allocator allocator;
} tg_buffer;

/* Returns room for `size` more bytes at `data + size`, or NULL. Add what you use to `size`. */
TG_API char *tg_buffer_reserve(tg_buffer *self, size_t size);
TG_API void tg_buffer_append(tg_buffer *self, const void *data, size_t size);
/* Frees the bytes and leaves the buffer empty and usable. */
TG_API void tg_buffer_free(tg_buffer *self);

/* A generated format, such as `&my_format`. <tracegram/reflect.h> describes its records. */
typedef struct tg_format tg_format;

/* The first member of every generated record. */
typedef struct tg_record {
    uint32_t kind;   /* an index into the format's record types; 0 is `Unknown` */
    uint32_t column; /* from 1; 0 in a binary format */
    uint64_t line;   /* from 1; 0 in a binary format */
    uint64_t offset; /* in bytes, after decompression */
    tg_string raw;   /* the record as it stands in the input, without its line end */
} tg_record;

/* ---- Diagnostics ----------------------------------------------------------------------------- */

typedef enum tg_severity { TG_ERROR, TG_WARNING, TG_NOTE } tg_severity;

/* Errors that a program may want to act on. A release may add more. */
typedef enum tg_cause {
    TG_CAUSE_OTHER,
    TG_CAUSE_NO_RECORDS, /* the input can be read, but is empty or of no known format */
    TG_CAUSE_PACKED      /* it is a tar or zip archive, or the build lacks its codec */
} tg_cause;

/* Valid only during the callback that receives it. */
typedef struct tg_diagnostic {
    tg_severity severity;
    const char *file;
    uint64_t line;   /* from 1; 0 if there is none */
    uint64_t column; /* in bytes, from 1; 0 if there is none */
    bool has_offset;
    uint64_t offset;
    const char *message;
    const char *hint;                 /* may be NULL */
    const char *rule;                 /* the name of the broken rule, or NULL */
    tg_string source;                 /* the text at fault; may be empty */
    size_t caret;                     /* an index into `source` */
    const struct tg_diagnostic *note; /* a related place, or NULL */
    tg_cause cause;
} tg_diagnostic;

/* Appends the diagnostic as a compiler would print it, with control bytes escaped. */
TG_API void tg_diagnostic_print(const tg_diagnostic *self, bool colour, tg_buffer *out);

/* ---- Options and counts ---------------------------------------------------------------------- */

/* What a line with an unknown keyword gets. */
typedef enum tg_unknown { TG_UNKNOWN_ERROR, TG_UNKNOWN_WARN, TG_UNKNOWN_KEEP } tg_unknown;

/* All zeros, or a NULL pointer in its place, gives the defaults. */
typedef struct tg_options {
    /* Called on the caller's thread, in input order. */
    void (*on_diagnostic)(void *context, const tg_diagnostic *diagnostic);
    void *context;
    /* Errors past this many are only counted, and warnings likewise. 0 means no limit. */
    uint64_t max_diagnostics;
    tg_unknown unknown;
    /* At most this many threads, the caller's included. Above 1, `allocator` must be safe to call
     * from several at once. */
    unsigned threads;
    tg_allocator allocator;
    /* Each line that is skipped as another writer's gets a note. */
    bool note_skipped_lines;
} tg_options;

typedef struct tg_counts {
    uint64_t records;
    uint64_t errors;
    uint64_t warnings;
    uint64_t skipped_lines;     /* of other writers, or binary records with an unknown tag */
    uint64_t bytes;             /* after decompression */
    uint64_t stored_bytes;      /* before it */
    uint64_t unterminated_line; /* the last line's number if no newline ends it, or 0 */
    uint64_t doubtful_line;     /* the same, if it could be the start of a longer line */
    /* The first line that gives the grammar's `clock_offset`, or 0; and what it gives, in seconds.
     */
    uint64_t clock_offset_line;
    double clock_offset;
    uint64_t other_dialect_line; /* the first of the grammar's `other_dialect`, or 0 */
    double last_clock_offset;    /* of the last such line so far: a clock may drift */
} tg_counts;

/* ---- Reading --------------------------------------------------------------------------------- */

/* Reads one input, plain or compressed. */
typedef struct tg_reader tg_reader;

/* Returns NULL if memory runs out. The caller deletes the reader. */
TG_API tg_reader *tg_reader_new(const tg_format *format, const tg_options *options);
/* The same for an input that has one of `formats`, a list that must outlive the reader. */
TG_API tg_reader *tg_reader_new_any(const tg_format *const *formats, size_t count,
                                    const tg_options *options);
TG_API void tg_reader_delete(tg_reader *self);

/* Call one of these four once. `name` is for diagnostics, and is copied. A failure is also
 * reported as a diagnostic, and by tg_reader_status(). */
TG_API tg_status tg_reader_open_path(tg_reader *self, const char *path);
/* The caller closes `fd`. */
TG_API tg_status tg_reader_open_fd(tg_reader *self, int fd, const char *name);
/* `data` must outlive the reader. */
TG_API tg_status tg_reader_open_memory(tg_reader *self, const void *data, size_t size,
                                       const char *name);
TG_API tg_status tg_reader_open_push(tg_reader *self, const char *name);

/* Lends the reader the next piece of its input. Then take records until there are none: the status
 * is TG_NEED_INPUT, and `data` is yours again. */
TG_API tg_status tg_reader_push(tg_reader *self, const void *data, size_t size);
/* Says that nothing more will be pushed. Take the last records after it. */
TG_API tg_status tg_reader_push_end(tg_reader *self);

/* Returns the input's format, reading ahead if it must be recognised. NULL if there is none. */
TG_API const tg_format *tg_reader_format(tg_reader *self);

/* Returns the next record, or NULL; tg_reader_status() then says why. The record, its strings and
 * its lists are valid until the next call that reads. */
TG_API const tg_record *tg_reader_next(tg_reader *self);
/* The same for `*count` records at once, in an array of the format's record type. */
TG_API const tg_record *tg_reader_next_batch(tg_reader *self, size_t *count);

/* Turns records into bytes on several threads, and hands the bytes over in input order. */
typedef struct tg_mapper {
    /* Runs on any thread, on batches in any order. `worker` is below the number of threads, and no
     * two calls with one `worker` overlap. */
    void (*map)(void *context, unsigned worker, const tg_record *records, size_t count,
                tg_buffer *out);
    /* Runs on the caller's thread after each chunk of input, even if `size` is 0, and before a
     * diagnostic with what comes before that. Returns false to stop. */
    bool (*consume)(void *context, const char *data, size_t size);
    void *context;
} tg_mapper;

/* Reads to the end through `mapper`, in place of tg_reader_next(). Either callback may be NULL. */
TG_API tg_status tg_reader_map(tg_reader *self, const tg_mapper *mapper);

/* TG_OK if nothing has gone wrong so far. */
TG_API tg_status tg_reader_status(const tg_reader *self);
/* Exact once the input has ended; before that it may run a little ahead of the records. */
TG_API tg_counts tg_reader_counts(const tg_reader *self);

/* ---- Traces of several files ----------------------------------------------------------------- */

/* The files that belong to the one that is named, as the grammar's `file` settings say. For most
 * formats that is the file alone. */
typedef struct tg_trace tg_trace;

/* For files that do not lie on a disk. Both are called with a file's path. */
typedef struct tg_file_system {
    bool (*exists)(void *context, const char *path);
    /* Opens the reader, and maps all of its input. */
    void (*read)(void *context, const char *path, tg_reader *reader, const tg_mapper *mapper);
    void *context;
} tg_file_system;

/* Finds the files, and reports those that are missing. `files` may be NULL, and is copied. Returns
 * NULL if memory runs out. The caller deletes the trace, after its readers. */
TG_API tg_trace *tg_trace_new(const tg_format *format, const char *path, const tg_options *options,
                              const tg_file_system *files);
TG_API void tg_trace_delete(tg_trace *self);
/* TG_BAD_INPUT if a file is missing. */
TG_API tg_status tg_trace_status(const tg_trace *self);
/* They come in the grammar's order, and those of one kind by ascending key. */
TG_API size_t tg_trace_file_count(const tg_trace *self);
TG_API const char *tg_trace_file_path(const tg_trace *self, size_t index);
/* As in tg_record_type. */
TG_API unsigned tg_trace_file_kind(const tg_trace *self, size_t index);
/* Returns a reader for one file, with the values that the others give it; NULL if memory runs out.
 * Open it as any other, and delete it. Several threads may call this at once. */
TG_API tg_reader *tg_trace_new_reader(const tg_trace *self, size_t index,
                                      const tg_options *options);

/* ---- Checking a grammar's rules -------------------------------------------------------------- */

/* Checks the files of one run. */
typedef struct tg_validator tg_validator;

/* Returns NULL if memory runs out. The caller deletes the validator. */
TG_API tg_validator *tg_validator_new(const tg_format *format, const tg_options *options);
TG_API void tg_validator_delete(tg_validator *self);
/* Turns a rule off. Returns false if the format has no rule of that name. */
TG_API bool tg_validator_allow(tg_validator *self, const char *rule);
/* Ends the file before, if any, and begins the next. `name` is copied. */
TG_API void tg_validator_begin_file(tg_validator *self, const char *name);
/* Checks an array of records, in input order. */
TG_API void tg_validator_check(tg_validator *self, const tg_record *records, size_t count);
/* Checks the rules about a whole file. The next call would do so anyway. */
TG_API void tg_validator_end_file(tg_validator *self);
/* Ends a file that was not checked to its end, without those checks. */
TG_API void tg_validator_abandon_file(tg_validator *self);
/* Ends the last file and the run, and reports the references that were never defined. */
TG_API tg_status tg_validator_finish(tg_validator *self);
/* Only `errors` and `warnings` are counted. */
TG_API tg_counts tg_validator_counts(const tg_validator *self);

/* ---- Writing --------------------------------------------------------------------------------- */

typedef struct tg_writer tg_writer;

/* Returns NULL if memory runs out. The caller deletes the writer. */
TG_API tg_writer *tg_writer_new(const tg_format *format, const tg_options *options);
TG_API void tg_writer_delete(tg_writer *self);
/* Appends the record in the format's own encoding. If it would not read back as the same record,
 * as with a newline in a name, appends nothing and returns TG_BAD_INPUT. */
TG_API tg_status tg_writer_write(tg_writer *self, const tg_record *record, tg_buffer *out);
/* Appends what follows the last record, such as the brackets that close a JSON document. */
TG_API tg_status tg_writer_finish(tg_writer *self, tg_buffer *out);

#ifdef __cplusplus
}
#endif

#endif
