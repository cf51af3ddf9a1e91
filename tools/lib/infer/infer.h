/* Drafts a grammar from the lines of a log. jobs/infer.c is the pipeline:
 *
 *   sample.c    draws the lines; document.c makes lines of a JSON document
 *   json.c, pairs.c and tables.c draft a sample that names its fields, with keyed.h; or else
 *   grouping.c  sorts the lines by their first words, as Drain does, after header.c has passed what
 *               they share; record.c then finds the fields of each group
 *   names.c     names the records and the fields
 *   print.c     writes the grammar; check.c compiles it and reads the sample with it
 *
 * Below these, columns.h reads lines side by side, kinds.c picks the type of a column, and
 * tokens.re says what stands at a place in a line.
 */
#ifndef TRACEGRAM_LIB_INFER_INFER_H
#define TRACEGRAM_LIB_INFER_INFER_H

#include "tools/lib/job/arrays.h"
#include "tools/lib/run/run.h"

/* Places in lines that end with a newline, and have TG_PADDING on both sides. */
typedef ARRAY(const char *) cursors;
typedef ARRAY(tg_string) value_list;

static inline tg_string text_between(const char *start, const char *end) {
    return (tg_string){start, (size_t)(end - start)};
}

static inline uint64_t hash_text(tg_string text) {
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < text.size; i++)
        hash = (hash ^ (unsigned char)text.data[i]) * 0x100000001b3;
    return hash;
}

static inline size_t bom_size(const char *at) {
    return strncmp(at, "\xef\xbb\xbf", 3) ? 0 : 3;
}

static inline void copy_lines(cursors *to, const cursors *from) {
    to->count = 0;
    ARRAY_EACH(const char *, at, *from) ARRAY_PUSH(*to, *at);
}

static inline size_t count_lines(const cursors *lines, bool (*test)(const char *at)) {
    size_t count = 0;
    ARRAY_EACH(const char *, at, *lines) count += test(*at);
    return count;
}

static inline bool are_nearly_all(size_t some, size_t all) {
    return some * 10 >= all * 9;
}

static inline bool is_comment(const char *line) {
    return *line == '#';
}

/* Returns whether any passed the test. */
static inline bool drop_lines(cursors *lines, bool (*test)(const char *at)) {
    size_t count = lines->count;
    lines->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!test(lines->items[i])) lines->items[lines->count++] = lines->items[i];
    }
    return lines->count < count;
}

/* ---- Tokens ---- */

typedef enum token_kind {
    TOKEN_END, /* with any blanks before it */
    TOKEN_BLANKS,
    TOKEN_MARK, /* one byte of punctuation */
    TOKEN_WORD, /* it could be fixed text */
    TOKEN_VALUE,
    TOKEN_QUOTED,
    TOKEN_TIME
} token_kind;

enum { SPELLING_SIZE = 40 };

typedef struct token {
    token_kind kind;
    tg_string text;
    const char *end;
    const char *meaning;          /* such as "level" or "address"; or NULL */
    char spelling[SPELLING_SIZE]; /* of a time */
    bool is_ambiguous;            /* its day and month could be swapped */
} token;

token token_at(const char *at);

/* ---- Kinds of value ---- */

typedef enum value_type {
    VALUE_I64, /* these are tried in this order */
    VALUE_U64,
    VALUE_HEX0X,
    VALUE_HEX,
    VALUE_F64,
    VALUE_BOOLEAN,
    VALUE_TIME,
    VALUE_QUOTED,
    VALUE_WORD, /* and these read any text */
    VALUE_STRING,
    VALUE_TEXT,
    VALUE_REST,
    VALUE_JSON,
    VALUE_OTHER_PAIRS
} value_type;

typedef struct value_kind {
    value_type type;
    const char *spelling; /* of a time */
    const char *meaning;  /* that all its tokens have, or NULL */
    const char *unit;     /* of numbers that could be times since 1970, or NULL */
    bool rises;           /* as a clock does */
} value_kind;

/* The narrowest that reads all values, or else all but `slack`, or else a word. */
value_kind kind_of(const value_list *values, size_t slack);
bool kind_reads(const value_kind *self, tg_string text);

static inline bool is_number(const value_kind *self) {
    return self->type <= VALUE_F64;
}

/* ---- The draft ---- */

typedef enum part_role {
    PART_LITERAL,
    PART_BLANKS,
    PART_PADDING, /* blanks, or none */
    PART_FIELD,
    PART_OPEN, /* the parts up to its PART_CLOSE may be absent */
    PART_CLOSE
} part_role;

typedef struct part {
    part_role role;
    tg_string text; /* a literal, or a field's key */
    bool is_prose;  /* it is a word, or a field of words, and nothing shows that it is more */

    value_kind kind;
    const char *name;
    bool is_optional, may_be_dash, is_time, is_tag;
    enum { ONE_VALUE, ANY_LIST, OPEN_LIST, COMMA_LIST, COUNTED_LIST } repeat;
} part;

typedef ARRAY(part) part_list;

typedef struct draft_record {
    const char *name;
    part_list parts;
    bool has_keyword; /* it is the first part; in JSON, the tag's value */
    bool takes_others;
    cursors lines; /* past the keyword */
    tg_string example;
} draft_record;

typedef ARRAY(const char *) name_list;

/* What an extension must know of the grammar that it extends. */
typedef struct base_grammar {
    const char *name; /* as it stands after `extends` */
    char separator;
    bool has_example_header;
    size_t leading_parts,
        trailing_parts; /* that `line` has between the keyword and a record's own, and after them */
    name_list field_names, type_names;
} base_grammar;

typedef struct draft {
    const char *name, *source;
    base_grammar base; /* all zeros unless it is an extension */
    tg_buffer settings;
    char separator; /* that is implied between two fields; 0 where keys name them */
    enum { DRAFTS_LINES, DRAFTS_PAIRS, DRAFTS_TABLE, DRAFTS_JSON } encoding;
    part_list header;
    ARRAY(draft_record) records;
} draft;

/* ---- The steps ---- */

enum { LONGEST_SAMPLED_LINE = 64 << 10, MOST_LINES_IN_A_ROW = 32 };

typedef struct sample {
    tg_string text; /* whole lines */
    cursors lines;
    const char *json_records; /* where they stood, if a document was made into these lines */
} sample;

/* Ends the job if there is nothing to learn from. */
sample sample_files(const input_options *inputs);
/* The lines for which the format has no record. Each cursor stands after the header. */
sample sample_unknown_records(const input_options *inputs, const tg_format *format);
/* It keeps unknown records, and reports nothing. It lasts to the job's end. */
tg_reader *read_sample(const sample *self, const tg_format *format);

/* Appends nothing if the text is no document. Returns the place for the setting `records`, or NULL.
 */
const char *unfold_document(tg_string text, tg_buffer *lines);

void draft_grammar(draft *self, const sample *from);
void draft_extension(draft *self, const sample *from);
/* Each returns false, and leaves the draft alone, if the lines have another shape. */
bool draft_json(draft *self, const sample *from);
bool draft_table(draft *self, const cursors *lines);
bool draft_named_columns(draft *self, const cursors *lines);
bool draft_pairs(draft *self, const cursors *lines);

/* Moves the lines past what they all begin with, and drops the few that lack it. */
part_list align_header(cursors *lines, char separator);
/* Appends the parts that read all of the lines to their ends. */
void align_record(part_list *parts, cursors lines, char separator);

const char *format_name_for(const char *path);
void name_draft(draft *self);

tg_buffer print_draft(const draft *self);
/* A string of the grammar language. */
const char *quoted(tg_string text);

typedef struct coverage {
    uint64_t read, as_other, unread; /* each line is one, but for comments and a table's header */
} coverage;

base_grammar load_base(const char *name);
/* Fails the job if the generator refuses the draft. The result lasts to the job's end. */
struct grammar *check_draft(const draft *self);
/* Reads the sample, and gives each record a line that it reads as its example. */
coverage try_draft(draft *self, const sample *from);

#endif
