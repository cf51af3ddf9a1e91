/* The state of a scanner, and the table of functions through which the runtime drives one. */
#ifndef TRACEGRAM_INTERNAL_SCAN_H
#define TRACEGRAM_INTERNAL_SCAN_H

#include <tracegram/internal/base.h>

enum { TG_MAX_LINE = 16 << 20, TG_MAX_DEPTH = 512 };

/* Memory for the lists and unescaped strings of a batch, dropped all at once. */
typedef struct tg_scratch {
    char *top, *end;
    struct tg_scratch_block *blocks;
    size_t total; /* of all blocks there ever were */
} tg_scratch;

/* One thing that would have let the scanner go on. */
typedef struct tg_expectation {
    const char *field; /* or NULL */
    const char *what;
    enum {
        TG_EXPECT_VALUE,   /* `what` describes it */
        TG_EXPECT_LITERAL, /* `what` is the text */
        TG_EXPECT_UNSIGNED_RANGE,
        TG_EXPECT_SIGNED_RANGE,
        TG_EXPECT_HEX_RANGE
    } kind;
    uint64_t min, max;
} tg_expectation;

/* The farthest that any attempt on a line got. Nothing clears it between good lines: an older
 * miss lies at a lower address. */
typedef struct tg_miss {
    const char *at;
    unsigned count;
    tg_expectation expected[5];
} tg_miss;

/* See header.h. */
typedef struct tg_last_header {
    char text[TG_PADDING];
    char fields[64];
    uint64_t fixed; /* a bit for each byte that must repeat; 0 if no header is kept */
    size_t size;
    size_t digits, digit_count; /* the digits that may differ */
    uint64_t base;              /* the float is (base + those digits) / scale */
    double scale;
} tg_last_header;

/* A string that outlives the text it was read from. */
typedef struct tg_kept_text {
    tg_string view;
    tg_buffer bytes;
} tg_kept_text;

/* How a file writes its `hex_or_decimal` numbers, and what a line can say of that. */
typedef enum tg_radix { TG_RADIX_HEX, TG_RADIX_DECIMAL, TG_RADIX_UNKNOWN } tg_radix;
enum { TG_SHOWS_HEX = 1, TG_SHOWS_DECIMAL = 2, TG_NEEDS_RADIX = 4 };

/* Where the records of a document stand. TG_ALONE is one record or header, with no document. */
typedef enum tg_layout_kind { TG_IN_LINES = 1, TG_IN_ARRAY, TG_IN_MEMBER, TG_ALONE } tg_layout_kind;

typedef enum tg_expects {
    TG_EXPECTS_RECORD,
    TG_EXPECTS_RECORD_COMMA,
    TG_EXPECTS_FIRST, /* this and the next four are beside the records */
    TG_EXPECTS_KEY,
    TG_EXPECTS_VALUE,
    TG_EXPECTS_QUOTE,
    TG_EXPECTS_COMMA,
    TG_EXPECTS_NOTHING /* after an error */
} tg_expects;

/* How far a document has been read. See json.h. */
typedef struct tg_place {
    uint8_t layout; /* a tg_layout_kind, or 0 outside any document */
    uint8_t expects;
    char last;           /* after an error: the latest byte that is no white space or comma */
    bool has_records;    /* their array has been closed */
    unsigned depth;      /* within a member that is skipped */
    uint64_t line_start; /* an offset */
    uint64_t arrays[TG_MAX_DEPTH / 64]; /* a bit for each level that is one */
} tg_place;

/* A record that stops short, and the first that it has swallowed. Both count from `base`. */
typedef struct tg_json_cut {
    uint32_t start, next;
} tg_json_cut;

/* Those that are known to lie ahead, so that none is read to its break again. */
typedef struct tg_json_cuts {
    uint64_t base;
    unsigned passed, count;
    tg_json_cut items[64];
} tg_json_cuts;

/* What follows in an object. Its keys have the numbers after these. */
enum { TG_JSON_CLOSE, TG_JSON_OTHER, TG_JSON_FIRST_KEY };

/* An unknown key, or else a control byte in a string. */
typedef struct tg_json_remark_site {
    const char *at;
    tg_string key;
} tg_json_remark_site;

typedef struct tg_json_state {
    struct tg_json_row *rows;
    const char *key_at; /* the latest key that was read, and its text */
    tg_string key;
    unsigned remark_count;
    tg_json_remark_site remarks[8];
} tg_json_state;

/* Where a scan of plain binary is. */
typedef enum tg_zone { TG_IN_RECORDS, TG_IN_PADDING, TG_IN_DAMAGE, TG_PAST_END } tg_zone;

/* What the input so far has left for the rest of it. A reader has one, and so has a writer. */
typedef struct tg_context {
    uint64_t comment_line; /* where the block comment that is still open began, or 0 */
    bool skips_unclaimed;  /* one error has told of the prefix that such lines have */
    bool in_zeros;         /* within a run of zero bytes that was already reported */
    bool stuck;            /* the framing is lost: nothing more can be read */
    tg_radix radix;
    unsigned headers_read;
    tg_place place;
    tg_json_cuts cuts;
    unsigned file; /* an index into the engine's kinds of file */
    tg_zone zone;
    uint64_t chunk_end;
    struct tg_points *points; /* see points.h */
    struct tg_names *names;   /* see tg_recall_name() */
    void *values;             /* the format's own: first its kept texts, then plain data */
} tg_context;

/* Why a record of a plain binary format was not read. See binary.h. */
typedef struct tg_flaw {
    const char *at;     /* NULL while there is none */
    const char *field;  /* may be NULL */
    const char *resume; /* where the next record begins, if that is known */
    enum { TG_FLAW_CUT, TG_FLAW_WRONG, TG_FLAW_UNKNOWN, TG_FLAW_MARK } kind;
    uint64_t tag; /* that is unknown */
    char message[200];
} tg_flaw;

/* The tags and kinds of a newer writer that have had their warning. Any further ones get none. */
typedef struct tg_news {
    uint64_t things[64];
    unsigned count;
    unsigned delivered; /* of a scan's: so many have reached its reader */
} tg_news;

typedef struct tg_scan {
    const char *at, *end; /* unread input; in a line format it ends with a newline */
    const char *origin;   /* the byte whose position in the input is `origin_offset` */
    uint64_t origin_offset;
    uint64_t line;
    uint32_t column;
    const char *body; /* where the current line's header ended; NULL if it has none */
    tg_scratch scratch;
    tg_last_header header;
    const char *float_start, *float_end; /* in the header being decoded */
    tg_miss miss;
    unsigned radix_signs;
    struct tg_id_map *tries; /* see lines.h */

    const tg_format *format;
    const tg_options *options;
    tg_context context;
    bool is_big;     /* the byte order, where no record can change it */
    bool input_ends; /* nothing follows `end` */
    bool out_of_memory;
    tg_counts counts;
    uint64_t understood; /* bytes of bad lines that did match: evidence of the format */
    tg_buffer faults;    /* of tg_fault */
    tg_flaw flaw;
    tg_news news;
    tg_json_state json;
    struct tg_marker *marker; /* see marks.h */
} tg_scan;

typedef enum tg_other_keys {
    TG_OTHER_KEYS_WARN,
    TG_OTHER_KEYS_SKIP,
    TG_OTHER_KEYS_ERROR
} tg_other_keys;

/* What the cold paths must know of a line format. Bytes that a format lacks are 0. */
typedef struct tg_line_syntax {
    const char *const *comments; /* ends with NULL */
    const char *comment_open, *comment_close;
    size_t (*measure_comment_like)(const char *at); /* a record's head that begins as they do */
    const bool *closed_records; /* by kind: its text cannot be the start of a longer record's */
    size_t (*measure_prefix)(const char *at); /* gives 0 if there is none */
    size_t (*measure_label)(const char *at);  /* likewise */
    tg_radix radix;                           /* if it is unknown, each file shows it */
    /* In any encoding: how much fits the pattern of an `other_dialect`, or 0. */
    size_t (*measure_dialect)(const char *at, const char **name);
    const char *const *clock_offset; /* the texts before one, then NULL; or NULL */
    double clock_offset_unit;        /* in seconds */
    const struct tg_table *table;
    const struct tg_json_syntax *json;
    const char *marker;
    size_t cut_size;
    const char *cut_by;
    bool has_header;
    bool skips_other_lines;
    bool free_blanks;
    char separator, assign, escape, quote;
    tg_other_keys other_keys;
} tg_line_syntax;

/* What a writer has put round its records so far. */
typedef struct tg_joiner {
    bool has_headers, has_records;
    tg_buffer held;
} tg_joiner;

/* All that the runtime's stages need to know of an encoding. Any function may be NULL. */
typedef struct tg_encoding {
    /* It is framed by lines. Otherwise a scanner gets any bytes, and leaves a last partial record.
     */
    bool has_lines;
    size_t largest_record;
    /* If a record may have several lines: how much of `text` is surely whole records. */
    size_t (*whole_records)(const tg_scan *scan, tg_string text);
    /* A bit for each sign of a new context that padded `text` has. No sign spans two lines. */
    uint64_t (*signs_of_change)(const tg_format *format, tg_string text);
    /* Whether a frame with those may change the context. Without these two, each frame is decoded
     * in the ordered section. */
    bool (*may_change_context)(const tg_scan *scan, uint64_t signs);
    /* Whether a record seems to begin here, in an encoding that is not framed by lines. Nothing
     * before `first` is known. */
    bool (*seems_to_begin)(const char *at, const char *first);
    /* Passes the scan's chunks, which stand alone, and reads only their heads. */
    void (*pass_chunks)(tg_scan *scan);
    /* Makes a record's bytes of what its generated writer gave. */
    void (*pack)(tg_buffer *out, const tg_buffer *written);
    /* Reports what the end of the input has left unfinished. */
    void (*finish)(tg_scan *scan);
    /* Appends a record's bytes and what stands round them. A NULL record ends the output. */
    void (*join)(tg_joiner *self, const tg_format *format, const tg_record *record, tg_string bytes,
                 tg_buffer *out);
    /* Whether padded text that no format has recognised is JSON all the same. */
    bool (*seems_json)(tg_string text, const tg_allocator *allocator);
} tg_encoding;

TG_API extern const tg_encoding tg_lines_encoding, tg_indented_encoding, tg_table_encoding,
    tg_capnp_encoding, tg_binary_encoding, tg_json_encoding;

/* One kind of a format's files. Most formats have just one, with no name or path. */
typedef struct tg_file_kind {
    const char *name;
    const char *path; /* with '*' for the stem of the first file, and "{}" for the key */
    bool is_optional;
    const struct tg_file_kind *after; /* whose values it begins with, or NULL */
    /* If there is a file for each record of a kind: the field that is its key, and the index of the
     * context field that then has it. */
    uint32_t lister;
    const char *key;
    size_t key_value;

    /* In plain binary. The size is below 1 if it is not known. */
    int64_t (*chunk_size)(const void *values);
    const char *(*read_chunk_head)(tg_scan *scan, const char *at, const char *end);
    tg_string padding, end;
    bool chunks_stand_alone; /* only their heads leave anything for the next, and not its size */
} tg_file_kind;

static inline bool tg_role_is_time(tg_role role) {
    return (role && role <= TG_ROLE_CLOCK) || role == TG_ROLE_OFFSET || role == TG_ROLE_WAIT;
}

/* An `event` declaration, for one record type. Its values and its condition are as in a query. */
typedef struct tg_event_part {
    tg_role role;
    const char *text;
    bool is_literal;
} tg_event_part;

typedef struct tg_event {
    uint32_t kind;
    const char *when; /* or NULL */
    const tg_event_part *parts;
    size_t part_count;
} tg_event;

/* In place of a record's kind. */
#define TG_CHUNK_HEAD UINT32_MAX

struct tg_engine {
    const tg_encoding *encoding;
    /* Reads up to `capacity` records. It may return fewer, even none, and have input left. */
    size_t (*scan)(tg_scan *scan, tg_record *records, size_t capacity);
    /* Drops the values that a refused record, or its frame, would have set or used up. May be NULL.
     */
    void (*unset)(const tg_context *context, uint32_t kind);
    void (*write)(tg_buffer *out, const tg_record *record, const tg_context *context);
    void (*check)(tg_validator *validator, void *state, const tg_record *records, size_t count);
    void (*check_end_of_file)(tg_validator *validator, void *state);
    size_t rule_state_size;
    size_t id_table_count;
    const bool *spans_files; /* by table */
    bool rules_need_order;   /* some look at more than one record and its ids */
    bool ids_need_order;     /* a finding depends on the ids of the files before */
    const char *signature;   /* text that begins a line of this format and of no other */
    tg_line_syntax syntax;
    size_t context_size, kept_text_count;
    const tg_field *context_fields; /* the values that records set */
    size_t context_field_count;
    bool is_serial;       /* records change the context, so each frame waits for the one before */
    bool forbids_guesses; /* the context accumulates, or is too large to copy for each frame */
    unsigned header_count;
    unsigned point_table_count, stack_count;
    const tg_file_kind *files;
    unsigned file_count;
    const tg_event *events;
    size_t event_count;
};

TG_INLINE const tg_file_kind *tg_file_kind_of(const tg_scan *scan) {
    return &scan->format->engine->files[scan->context.file];
}

/* Remembers a name under its id in one of a format's tables, or fills it in if it is absent.
 * Returns false if it is not known, or memory runs out. */
TG_API bool tg_recall_name(tg_scan *scan, uint32_t table, uint32_t id, tg_string *name,
                           bool is_given);

/* Whether the reader's input is plain, and has a format whose lines mean the same alone. */
TG_API bool tg_reader_may_narrow(const tg_reader *self);
/* Before the first record of such a file: reads only from `begin`, where `line` begins, to `end`,
 * or to the file's end if that is 0. */
TG_API void tg_reader_narrow(tg_reader *self, uint64_t begin, uint64_t end, uint64_t line);

/* In a document, a part begins at a record and not at a line. This says where that stands. */
TG_API void tg_reader_set_place(tg_reader *self, tg_layout_kind layout, uint64_t line_start);
/* How far it has read, and in which line that is. Not for a reader with threads. */
TG_API const tg_place *tg_reader_place(const tg_reader *self, uint64_t *line);

/* Before the first record: what the input shows, reading ahead for that. Returns false if it has to
 * wait for input. */
TG_API bool tg_reader_find_radix(tg_reader *self, tg_radix *radix);
/* In place of that. */
TG_API void tg_reader_set_radix(tg_reader *self, tg_radix radix);

TG_API void *tg_scratch_grow(tg_scan *scan, size_t size);

/* `size` is a multiple of 8. Returns NULL if memory runs out. */
TG_INLINE void *tg_scratch_take(tg_scan *scan, size_t size) {
    char *block = scan->scratch.top;
    if (TG_UNLIKELY((uintptr_t)scan->scratch.end - (uintptr_t)block <= size)) {
        return tg_scratch_grow(scan, size);
    }
    scan->scratch.top = block + size;
    if (!block) __builtin_unreachable(); /* saves the caller a test */
    return block;
}

#endif
