/* Tables that describe a generated format, for programs that know no format by name. */
#ifndef TRACEGRAM_REFLECT_H
#define TRACEGRAM_REFLECT_H

#include <tracegram/tracegram.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Generated code works only with a runtime of the same number. */
#define TG_ABI_VERSION 6

typedef enum tg_type_kind {
    TG_TYPE_UNSIGNED, /* 1, 2, 4 or 8 bytes, as the next two */
    TG_TYPE_SIGNED,
    TG_TYPE_HEX,
    TG_TYPE_FLOAT,  /* double */
    TG_TYPE_BOOL,   /* bool */
    TG_TYPE_ENUM,   /* uint16_t; a newer writer's value may have no name */
    TG_TYPE_STRING, /* tg_string */
    TG_TYPE_LIST,   /* laid out as tg_list */
    TG_TYPE_STRUCT
} tg_type_kind;

typedef struct tg_list {
    const void *items;
    size_t count;
} tg_list;

/* What a field means on a timeline: the grammar's `@` annotations. */
typedef enum tg_role {
    TG_ROLE_NONE,
    TG_ROLE_TIME,         /* when the record happened or began */
    TG_ROLE_UNTIL,        /* when it ended */
    TG_ROLE_DURATION,     /* how long it took */
    TG_ROLE_CLOCK,        /* the time of this record and of those after it */
    TG_ROLE_TRACK,        /* the row that it belongs to; without one, its file */
    TG_ROLE_LABEL,        /* its title; without one, the record type's name */
    TG_ROLE_BEGIN,        /* it opens the span with this key */
    TG_ROLE_END,          /* it closes the span with this key */
    TG_ROLE_COUNTER,      /* a sample of its track's value */
    TG_ROLE_TRACK_NAME,   /* the name of its track */
    TG_ROLE_TRACK_PARENT, /* the track that its track belongs to */
    TG_ROLE_OFFSET,       /* what a timeline adds to the file's times from here on */
    TG_ROLE_WAIT,         /* when the latest span began to wait */
    TG_ROLE_PARENT_NAME,  /* the name of its track's parent */
    TG_ROLE_GAP,          /* the title of the time between the spans of its track */
    TG_ROLE_COUNT
} tg_role;

enum { TG_MOST_KEYS = 4 };

/* A type of record that defines or describes an id. */
typedef struct tg_definer {
    const tg_format *format;
    uint32_t kind;
    const char *keys[TG_MOST_KEYS]; /* the names of the id's field, and of those after `per` */
    size_t key_count;
    bool first_counts;
    const char *overrides; /* the name of the bool that makes a later one count, or NULL */
} tg_definer;

typedef enum tg_scope { TG_SCOPE_RUN, TG_SCOPE_FILE, TG_SCOPE_BLOCK } tg_scope;

/* One kind of id, and where it is defined. <tracegram/definitions.h> follows it there. */
typedef struct tg_ids {
    const char *name; /* of its type */
    tg_scope scope;
    uint32_t block_kind; /* the record that begins a block */
    const tg_definer *definers;
    size_t count;
    const char *shown; /* the field of its definition that it is shown as, or NULL */
    /* For a field that holds such an id only in some records; and what else it may hold. */
    bool (*holds)(const tg_record *record);
    const struct tg_ids *otherwise;
} tg_ids;

typedef struct tg_field {
    const char *name;
    const struct tg_type *type;
    uint32_t offset;     /* from the start of the whole record, or of the struct that holds it */
    uint32_t has_offset; /* likewise, of the bool that says that it is present; 0 if it always is */
    tg_role role;
    uint32_t per_second;   /* for a time: units in a second */
    const tg_ids *ids;     /* if it is an id with definitions, or a list of them */
    const char *role_path; /* leads from the id to the value that has the role; or NULL */
    bool defines;          /* or describes the id */
    bool has_rate;         /* in place of `per_second`: the uint64_t after it has that, or 0 */
    tg_role path_role;     /* at the end of `role_path`; the id itself may have another `role` */
} tg_field;

/* What a value stands for, where its kind does not say all. */
typedef enum tg_meaning {
    TG_MEANS_ITSELF,
    TG_MEANS_BYTES, /* a list of raw bytes */
    TG_MEANS_JSON,  /* a string that is the text of one JSON value */
    /* The rest are nanoseconds in an int64_t. If the kind is a string, that follows the string. */
    TG_MEANS_TIMESTAMP, /* since 1970 in UTC */
    TG_MEANS_DATETIME,  /* since 1970 in a zone that is not known */
    TG_MEANS_TIME_OF_DAY,
    TG_MEANS_DURATION
} tg_meaning;

typedef struct tg_type {
    tg_type_kind kind;
    size_t size;
    const char *name;              /* as the grammar has it; NULL for a list */
    const struct tg_type *element; /* of a list */
    const tg_field *fields;        /* of a struct */
    const char *const *names;      /* of an enum, by number; NULL where no value has that */
    size_t count;                  /* of `fields` or `names` */
    tg_meaning meaning;
} tg_type;

typedef struct tg_record_type {
    const char *name;
    const char *keyword;    /* its first literal; may be empty */
    const char *example;    /* a whole line, or in a binary format any bytes; or NULL */
    const tg_field *fields; /* in output order, with those that all records share */
    size_t field_count;
    size_t example_size;
    bool sets_context;  /* later records cannot be read or written without it */
    unsigned file_kind; /* which of the grammar's `file` settings it stands under, from 0 */
} tg_record_type;

typedef struct tg_rule {
    const char *name;
    tg_severity severity;
    const char *message;
} tg_rule;

struct tg_format {
    unsigned abi_version;
    const char *name;
    const char *summary; /* the first line of the grammar's doc comment */
    bool binary;
    size_t record_size;
    const tg_record_type *record_types; /* indexed by tg_record.kind */
    size_t record_type_count;
    const tg_rule *rules;
    size_t rule_count;
    const struct tg_engine *engine; /* private */
    const char *const *ancestors;   /* the formats that it extends, the nearest first; then NULL */
    bool has_context;               /* one writer must get all of a file's records, in order */
};

/* The record at `index` of a batch. */
static inline const tg_record *tg_record_at(const tg_format *format, const tg_record *records,
                                            size_t index) {
    return (const tg_record *)(const void *)((const char *)records + index * format->record_size);
}

/* The field's value in `holder`, a record or a struct; NULL if it is absent. */
static inline const void *tg_field_value(const tg_field *self, const void *holder) {
    const char *bytes = (const char *)holder;
    return self->has_offset && !bytes[self->has_offset] ? NULL : bytes + self->offset;
}

/* Widens an unsigned, hex, bool or enum value. */
static inline uint64_t tg_unsigned_value(const tg_type *type, const void *value) {
    if (type->size == 8) return *(const uint64_t *)value;
    if (type->size == 4) return *(const uint32_t *)value;
    return type->size == 2 ? *(const uint16_t *)value : *(const uint8_t *)value;
}

static inline int64_t tg_signed_value(const tg_type *type, const void *value) {
    if (type->size == 8) return *(const int64_t *)value;
    if (type->size == 4) return *(const int32_t *)value;
    return type->size == 2 ? *(const int16_t *)value : *(const int8_t *)value;
}

/* Whether two records have one kind and equal fields. Any NaN equals any other. */
TG_API bool tg_record_equal(const tg_format *self, const tg_record *a, const tg_record *b);

/* Reads the record types' examples in their order, as one input, and reports those that do not
 * parse as that record. */
TG_API tg_status tg_format_check_examples(const tg_format *self, const tg_options *options);

#ifdef __cplusplus
}
#endif

#endif
