/* The emitters: one for each output, and one for each part of the C source. */
#ifndef TRACEGRAM_GEN_EMIT_H
#define TRACEGRAM_GEN_EMIT_H

#include "gen/base/printer.h"
#include "gen/check/model.h"

/* A grammar with more numbers than this shares its decoders, or it would take long to compile. */
enum { MOST_INLINED_NUMBERS = 24 };

/* `prelude` stands in place of the runtime's #include lines, if it is not NULL. */
void emit_header(printer *out, const grammar *self, const char *prelude);
void emit_source(printer *out, grammar *self);          /* for re2c, without the #include lines */
void emit_reference(printer *out, const grammar *self); /* Markdown */

void emit_banner(printer *out, const grammar *self);
/* Each defines scan_records(). */
void emit_line_scanner(printer *out, const grammar *self);
void emit_table_scanner(printer *out, const grammar *self);
void emit_json_scanner(printer *out, const grammar *self);
void emit_capnp_scanner(printer *out, const grammar *self);
void emit_binary_scanner(printer *out, const grammar *self);
/* Each defines write_any(). */
void emit_step_writer(printer *out, const grammar *self);
void emit_table_writer(printer *out, const grammar *self);
void emit_json_writer(printer *out, const grammar *self);
void emit_capnp_writer(printer *out, const grammar *self);
/* Opens write_any(), which has `record` and `context`. */
void open_writer(printer *out, const grammar *self);

/* context.c */
/* Defines `struct context`. Returns how many kept texts it begins with. */
size_t emit_context(printer *out, const grammar *self);
/* These go at the start of a record's reader, and after its last check. */
void emit_carrying(printer *out, const field *fields);
void emit_setting(printer *out, const grammar *self, const field *fields);
/* The same for one field, such as one of a frame. */
void emit_rate(printer *out, const field *time);
void emit_setter(printer *out, const field *setter);
/* Refuses a record that has been read to its end. */
void emit_late_miss(printer *out, const grammar *self, const char *name, const char *what);
/* Defines unset_values(). */
void emit_unsetting(printer *out, const grammar *self);

/* computed.c */
/* A field of the record at hand, or with the infix "has." whether it is present. */
const char *own_value(generation *run, const field *kept, const char *infix);
/* `out` holds the declarations of one function. */
void declare_variables(printer *out, const step *steps);
void emit_keeping(printer *out, const grammar *self, const field *kept);

/* marks.c */
/* Wraps C that reads from `at`, and gives the end. `marked` may be NULL. */
const char *with_mark(const grammar *self, const field *marked, const char *call);
/* Defines scan_with_marks(). */
void emit_scan_with_marks(printer *out, const grammar *self);

/* Defines `file_kinds`. */
void emit_file_kinds(printer *out, const grammar *self);
void emit_events(printer *out, const grammar *self);

/* Defines measure_dialect(). */
void emit_other_dialects(printer *out, const grammar *self);

/* Defines check_records(), check_end_of_file() and `struct rule_state`. */
void emit_rules(printer *out, const grammar *self);
void emit_id_spaces(printer *out, const grammar *self);
/* Defines `record_types`, and `context_fields` if there are any. */
void emit_reflection(printer *out, grammar *self);

/* dispatch.c: the end of read_line(), and the pieces that it shares with tokens. */
void emit_dispatch(printer *out, const grammar *self);
void open_re2c_block(printer *out);
const char *match_test(generation *run, const char *subject, const char *text);
const char *in_set_test(generation *run, const byte_set *set, const char *byte);
/* C for how many bytes at `at`, up to 16, belong to the run. */
const char *run_size_code(generation *run, const byte_run *measured);

/* A function read_NAME() that reads `steps`. `owner` is NULL for the header and the trailer. */
void emit_step_reader(printer *out, const grammar *self, const record *owner, const char *name,
                      const step *steps);
/* The decoders of tokens and times. */
void emit_value_readers(printer *out, const grammar *self);
void emit_time_reader(printer *out, const time_format *time, bool inlines);
/* Returns from a line's reader at a comment. */
void emit_comment_guards(printer *out, const grammar *self);

const char *c_meaning(tg_meaning meaning);
/* The constant of tg_type_kind for a type. */
const char *c_type_kind(const type *reflected);

static inline const char *c_literal(generation *run, const char *text, size_t size) {
    return arena_text(run, "((tg_string){%s, %zu})", c_bytes(run, (tg_string){text, size}), size);
}

/* C for whether a binary value is big-endian. */
static inline const char *order_of(const step *value) {
    return value->field->is_big ? value->field->is_big : "big";
}

/* An id's C type wraps its number. */
static inline const char *unwrap(const type *held) {
    return held->id && held->kind == TYPE_INTEGER ? ".value" : "";
}

/* C for a condition that is false where a value that it names is absent. */
static inline const char *holds_code(generation *run, const formula *test) {
    return *test->guard ? arena_text(run, "%s && %s", test->guard, test->code) : test->code;
}

static inline bool has_visible_field(const field *fields) {
    while (fields && fields->hidden) fields = fields->next;
    return fields;
}

#endif
