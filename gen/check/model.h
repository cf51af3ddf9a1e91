/* A grammar once it is checked: every decision is made here, and emitters only print it.
 * Every list node begins with `next`. */
#ifndef TRACEGRAM_GEN_MODEL_H
#define TRACEGRAM_GEN_MODEL_H

#include "gen/parse/syntax.h"

#include <tracegram/internal/scan.h>

/* ---- Types and fields ---- */

typedef enum type_kind {
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_BOOL,
    TYPE_ENUM,
    TYPE_STRING,
    TYPE_STRUCT,
    TYPE_LIST,
    TYPE_VOID, /* this and the next are only for members of a schema */
    TYPE_SCHEMA
} type_kind;

/* How a value is written. In a binary format, an integer has `bits` unless it is AS_LEB or
 * AS_DECIMAL. */
typedef enum notation {
    AS_UNSIGNED,
    AS_SIGNED,
    AS_EITHER,
    AS_WRAPPED,
    AS_OCTAL,
    AS_HEX,
    AS_PREFIXED,
    AS_POINTER,
    AS_OWN,   /* the one notation that its kind has */
    AS_NAMED, /* one of `values` */
    AS_WORD,
    AS_REST,
    AS_TEXT,
    AS_STRING,
    AS_QUOTED,
    AS_TOKEN,
    AS_TIME,
    AS_JSON, /* any value, as it stands */
    AS_LEB,
    AS_DECIMAL,
    AS_BYTE,
    AS_TERMINATED, /* by a zero byte */
    AS_CHARS       /* as many as its step counts */
} notation;

/* One spelling of a time. Its shorthands are written out. */
typedef struct time_format {
    struct time_format *next;
    unsigned index;
    tg_meaning meaning;
    const char *spelling;
    const char *what;  /* for messages */
    bool is_number;    /* of JSON: it counts the unit that is its spelling */
    unsigned decimals; /* from that unit to nanoseconds */
    bool is_used;
} time_format;

/* It counts units from zero, and needs no calendar. */
static inline bool spells_span(const time_format *self) {
    return self->meaning == TG_MEANS_DURATION || strstr(self->spelling, "%s");
}

typedef struct type {
    struct type *next;
    const char *name;
    type_kind kind;
    notation notation;
    const char *c_type;
    unsigned bits;
    bool is_signed;
    tg_wide min, max;
    unsigned decimals;
    unsigned per_second;         /* from its @unit */
    bool may_be_decimal;         /* though it is AS_HEX: the file's radix decides */
    const declaration *declared; /* NULL for a built-in type */
    const struct type *id;       /* the id type or token that this is, if any */
    const struct type *token;    /* the token that it is written as, if any */
    word *values;                /* each with its `number` */
    const word *spelling;        /* after "as" */
    struct time_format *time;

    struct field *fields; /* of a struct */
    struct step *steps;
    const struct field *shown_as;
    struct type *spelled_by;    /* a struct that is read in its place */
    const struct field *result; /* of such a struct: the field that is its value */
    struct type *element;       /* of a list */
    struct type *list;          /* of this, once there is one */

    struct member *members; /* of a schema struct, by ordinal */
    size_t data_words, pointer_count;
    size_t tag_offset; /* in bits */

    const char *table; /* the name of its reflection table, once that is emitted */
} type;

typedef struct field {
    struct field *next;
    const char *name, *c_name;
    place at;
    type *type;
    bool optional, defines;
    bool hidden;   /* it is read, but not kept */
    bool common;   /* it belongs to the grammar's `line` */
    bool trailing; /* and stands after FIELDS */
    bool in_header;
    bool taken; /* while lowering: its name is in use in this branch */
    tg_role role;
    const char *role_name;
    unsigned per_second;
    struct counted_use *counts; /* the lists whose length it gives */
    bool is_in_formula;
    unsigned counted_repeats;
    tg_wide count_offset;       /* of a frame's length: the size that it gives, less its value */
    bool sets, carried, once;   /* a value in the context */
    const struct field *linked; /* that value */
    bool is_tag, is_length;     /* of a frame */
    const char *is_big;         /* as C, if it has a byte order of its own */
    const word *declared_as;
    const word *absent_as;        /* the number that stands for no value */
    const struct field *kept_per; /* the id that it is remembered under */
    unsigned name_table;
    const char *variable;         /* in C, if it lasts only while its record is read */
    const struct field *width_of; /* the number whose bytes it counts */
    const struct point_use *point;
    const struct field *rate;   /* of a time: the value that has its units in a second */
    const word *shows;          /* 'shows_hex' or 'shows_decimal', and any range */
    struct schema_path *source; /* in a schema */

    const word *describes, *overrides, *shown; /* these modifiers */
    bool first_counts;
    const struct id_space *ids;        /* where a dot after it leads */
    const char *role_path, *path_role; /* and the name of the role at its end */
} field;

/* The numbers that fields of one name keep `per` a key. See points.h. */
typedef struct point_table {
    struct point_table *next;
    const char *name;
    place at;
    unsigned index, key_count;
    bool is_kept, is_interpolated;
} point_table;

typedef struct point_use {
    const point_table *table;
    const field *group, *key; /* without `group`, `fixed_group` counts */
    unsigned fixed_group;
    bool looks_up, interpolates; /* otherwise it keeps */
    const field *otherwise;
} point_use;

typedef struct counted_use {
    struct counted_use *next;
    const field *list;
    tg_wide offset; /* its length, less the counter's value */
} counted_use;

/* The type of one value of the field, which may be a list of them. */
static inline const type *single_type(const field *self) {
    return self->type->element ? self->type->element : self->type;
}

/* How a value of an enum is written. */
static inline const word *spelling_of(const word *value) {
    return value->argument && value->argument->quoted ? value->argument : value;
}

/* ---- Steps: what lines and plain binary records are lowered to ---- */

/* A condition or a count, as C over `self`, `record` and `context`. */
typedef struct formula {
    const char *code;
    const char *guard; /* all that it names is present; may be "" */
    const char *needs; /* that in words */
    /* If it is one sum, difference or product of plain integers, or one of those alone: the name of
     * that as in __builtin_add_overflow(), and the two operands. */
    const char *operation, *operands;
} formula;

typedef enum step_kind {
    STEP_LITERAL,
    STEP_BLANKS,
    STEP_VALUE,  /* of a struct: its steps are `body` */
    STEP_ABSENT, /* `field` is left out in this record */
    STEP_CHOICE, /* `body` is branches, tried in order */
    STEP_BRANCH,
    STEP_REPEAT,
    STEP_PAIRS, /* `body` is keys; `field`, if any, takes the other pairs */
    STEP_KEY,
    STEP_INDENT,
    STEP_FIELDS, /* in a frame: the record's own */
    STEP_END,
    STEP_COMPUTED /* `field` takes no input: it is `source`, or else is looked up */
} step_kind;

typedef struct step {
    struct step *next;
    step_kind kind;
    place at;
    const char *text; /* a literal or a key; for a string value, what ends it */
    bool loose;       /* a literal with free blanks */
    bool opens_word;  /* a loose literal that must not run on into a word if it comes first */
    bool or_end; /* blanks that may be missing at the end of the line; a string that may end it */
    bool owns_lines; /* an end that no indented line may follow */
    field *field;
    type *type; /* of one value: `field` may be a list of them */
    struct step *body;
    struct step *between; /* the items of a repeat */
    bool at_least_one; /* for pairs: the first has no separator before it; a key of JSON is required
                        */
    /* A count is one of these three. */
    field *count_field;
    size_t fixed_count;
    const formula *count;
    tg_wide count_offset;  /* is added to `count_field` */
    const formula *when;   /* of a branch, or of the end of a record */
    size_t size;           /* of `text`, in a binary format */
    const formula *source; /* as a tg_scalar */
    const field *width;    /* has the bytes of this number */
    const formula *is_big; /* the byte order from here on, if this value decides it */
} step;

static inline bool is_counted(const step *self) {
    return self->count_field || self->fixed_count || self->count;
}

static inline bool is_indented_list(const step *self) {
    return self->kind == STEP_REPEAT && self->body && self->body->kind == STEP_INDENT;
}

/* A value that a file's declaration of a record names. See tg_layout_part. */
typedef struct layout_part {
    struct layout_part *next;
    const step *value;
    uint64_t pick, needs, unless;
} layout_part;

/* ---- Cap'n Proto ---- */

typedef struct member {
    struct member *next;
    const char *name;
    place at;
    type *type;
    unsigned ordinal;
    bool in_union;
    unsigned tag;
    size_t offset; /* in bits, or the index of a pointer */
    uint64_t default_bits;
} member;

typedef struct schema_path {
    struct schema_path *next;
    const type *owner;
    const member *member;
} schema_path;

/* ---- Rules ---- */

/* A condition, as C over `record` and `state`. */
typedef struct rule_check {
    struct rule_check *next;
    int rule;
    const char *guard; /* all operands are present; may be "" */
    const char *condition;
    const char *field;                  /* for the caret, or NULL */
    const char *values_format, *values; /* for printf */
} rule_check;

typedef struct rule_update {
    struct rule_update *next;
    const char *code;
} rule_update;

typedef struct rule_code {
    rule_check *checks;
    rule_update *updates;
} rule_code;

/* What a `definition` or a `reference` clause makes of one field, whatever its type says. */
typedef struct id_role {
    struct id_role *next;
    const struct record *record;
    const field *field;
    bool defines;
    const char *condition; /* as C; NULL if it always holds */
} id_role;

typedef struct id_table {
    struct id_table *next;
    unsigned index;
    const word *types;
    bool per_file;
    const struct record *scope; /* each of these empties it */
    int unique_rule, defined_rule;
    const clause *defined;
    id_role *roles;
} id_table;

/* ---- Definitions: see tg_definer and tg_ids ---- */

typedef struct definer {
    struct definer *next;
    const struct record *record;
    const char *keys[TG_MOST_KEYS];
    unsigned key_count;
    bool first_counts;
    const char *overrides;
} definer;

typedef struct id_space {
    struct id_space *next;
    const type *type;
    const char *c_name, *shown;
    definer *definers;
    bool per_file;
    const struct record *block;
    /* Of a copy for one field, which a rule's `reference` names. */
    const struct id_space *original, *otherwise;
    const char *condition;
} id_space;

/* ---- Records ---- */

/* The bytes of `padding` or `end`, and what must hold where they come. */
typedef struct end_mark {
    const word *bytes; /* NULL if there is no such mark */
    const declaration *setting;
    const formula *check;
    const char *check_text;
} end_mark;

/* One kind of a format's files. A grammar with no `file` setting has one, with no name. */
typedef struct file_kind {
    struct file_kind *next;
    unsigned index;
    const word *name, *path, *listed_by, *after_name;
    const struct file_kind *after;
    bool is_optional;
    const char *key_name; /* between the braces of its path */
    const field *key, *key_value;
    const struct record *lister;

    /* Of plain binary. */
    const declaration *framing, *chunking;
    end_mark padding, end;
    step *frame, *chunk_head;
    const step *own_fields; /* where the frame has FIELDS */
    const field *tag;
    field *chunk_fields;
    const formula *chunk_size;
    bool chunks_stand_alone; /* none needs anything of the records before it */
} file_kind;

typedef struct record {
    struct record *next;
    const declaration *declared;
    const char *name, *member, *c_type, *kind;
    const char *keyword;
    tg_string example;
    field *fields;
    step *steps;               /* all that follows the header */
    const regex *head, *whole; /* `whole` only if another record has the same head */
    bool head_is_keyword;      /* its first step is matched once its head is */
    bool remembers_tries;      /* it has so many choices that going back could take long */
    bool is_closed;            /* its text cannot be the start of a longer record's */
    bool is_fallback;          /* it has no fixed text, and takes only what no other head matches */
    bool shadowed;             /* an earlier record has the same head */
    const step *tail;          /* from here on its steps are those of the grammar's `trailer` */
    const step *head_end;      /* its first literal */
    const byte_set *boundary;  /* what must follow that, if it ends in a word */
    schema_path *when;
    bool is_header, sets_context, has_events;
    bool takes_other_tags;
    bool runs_to_end; /* its last part goes on for as long as its size allows */
    file_kind *file;
    const formula *guard; /* after `if` */
    tg_wide tag;
    layout_part *layout;
    rule_code rules;
} record;

static inline bool has_same_tag(const record *a, const record *b) {
    return !a->is_header && a->file == b->file && a->tag == b->tag &&
           a->takes_other_tags == b->takes_other_tags;
}

/* One byte of `first`, then any of `rest`. */
typedef struct byte_run {
    byte_set first, rest;
} byte_run;

/* Text that picks a record: its keyword, or what follows the run that it begins with. */
typedef struct shortcut {
    struct shortcut *next;
    const record *record;
    byte_run lead;
    const char *text;
} shortcut;

enum { ANY_BYTE = -1 };

/* Another version or kind of file. In a text format it has a pattern, and otherwise bytes. */
typedef struct other_dialect {
    struct other_dialect *next;
    const char *name;
    const regex *pattern;
    int bytes[TG_PADDING];
    size_t size;
} other_dialect;

typedef enum encoding {
    ENCODING_LINES,
    ENCODING_PAIRS,
    ENCODING_CAPNP,
    ENCODING_BINARY,
    ENCODING_TABLE,
    ENCODING_JSON
} encoding;

typedef struct json_plan {
    const word *places; /* where the records may be */
    unsigned layouts;   /* a bit for each tg_layout_kind among those */
    bool may_stay_open;
    const char *records_key;
    const step *tag; /* the key that picks the record */
    type *any;
} json_plan;

/* An `event` declaration, for one record. */
typedef struct event_part {
    struct event_part *next;
    tg_role role;
    const char *text;
    bool is_literal;
} event_part;

typedef struct event {
    struct event *next;
    const record *record;
    const char *when;
    event_part *parts;
} event;

typedef struct grammar {
    generation *run;
    declaration *declarations;
    const char *name, *prefix, *doc;
    encoding encoding;
    bool has_marks; /* its parser notes the bytes of each field. Set it once the grammar is checked
                     */

    const char *separator, *assign, *escape, *quote, *marker, *signature, *example_header;
    word *comments, *absent;
    word *separators, *unquoted, *free_text, *required; /* of a table */
    const word *clock_offset; /* the starts of its comments, and last its unit */
    unsigned clock_offset_per_second;
    const regex *line_prefix;
    other_dialect *other_dialects;
    const char *comment_open, *comment_close;
    const regex *label;
    const char *radix; /* as C; NULL if no number depends on it */
    unsigned cut_size; /* of a line that its writer, `cut_by`, has cut; or 0 */
    const char *cut_by;
    bool free_blanks, skips_other_lines;
    unsigned other_keys; /* a tg_other_keys */
    const declaration *line, *byte_order, *declared_by;
    const word *root_name;
    const word *kept; /* the records that a filter does not drop from native output */
    json_plan json;

    type *types; /* built-in, then declared */
    type *pair;  /* once a record takes other pairs */
    const type *root;
    field *common;
    step *header;
    bool recalls_header;      /* from the line before, where it can */
    const step *header_float; /* the one field that may then differ */
    const step *trailer;      /* what follows FIELDS, once some record has it unchanged */
    time_format *times;
    word *name_tables;
    bool has_indents;
    field *context;   /* what records set for later ones */
    bool accumulates; /* in plain binary: one of those depends on its old value */
    point_table *point_tables;
    unsigned point_table_count, variable_count, stack_count;
    file_kind *files;
    const formula *is_big;
    const record *declarer; /* of the other records' layouts */
    unsigned header_count;
    record *records;
    shortcut *shortcuts;
    const regex *comment_like; /* the heads that always begin as a comment does */
    bool keywords_suffice;     /* each record has one, with no run before it */
    size_t record_count, step_count, number_count;

    const declaration **rules;
    int rule_count;
    id_table *tables;
    unsigned table_count;
    event *events;
    rule_code every_record;
    rule_check *final_checks;
    rule_update *state_members;

    id_space *spaces;
    unsigned space_count;
} grammar;

static inline bool has_lines(const grammar *self) {
    return self->encoding != ENCODING_CAPNP && self->encoding != ENCODING_BINARY;
}

/* A writer makes one file, and knows nothing of chunks or of an end. */
static inline bool can_be_written(const grammar *self) {
    return !self->files->next && !self->files->chunking && !self->files->end.bytes;
}

grammar *check_grammar(generation *run, declaration *declarations);

/* A time that is kept as its text has its number in a further member. */
static inline bool is_verbatim(const type *self) {
    return self->time && self->kind == TYPE_STRING;
}

tg_meaning meaning_of(const type *self);
/* A table's cell that is one string, and so is taken as it is. */
bool is_whole_cell(const step *key);
/* In any letter case. */
bool is_listed(const word *list, const char *text);
field *find_field(field *fields, const char *name);
tg_type_kind reflected_kind(const type *self);
/* Whether `wanted` is read somewhere in `steps`. */
bool steps_mention(const step *steps, const field *wanted);
/* Whether records of that kind of file have this field of `line` or of a frame. */
bool is_shared_in(const file_kind *kind, const field *shared);
/* Whether it is read on every way through them. */
bool steps_always_read(const step *steps, const field *wanted);
/* Whether values of this type are, or may be, written as such a run. */
bool value_is_run(const type *value, byte_run *run);
/* The fewest bytes that binary steps take. */
size_t least_size(const step *steps);
/* The bytes of each value of this binary type; 0 if they vary. */
size_t stored_size(const type *self);
/* Whether the table holds ids of this type. */
bool table_holds(const id_table *table, const type *candidate);

#endif
