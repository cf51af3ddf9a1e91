/* The stages of the checker, in the order in which check_grammar() runs them. */
#ifndef TRACEGRAM_GEN_CHECK_H
#define TRACEGRAM_GEN_CHECK_H

#include "model.h"

/* settings.c */
void apply_settings(grammar *self);

/* other_dialects.c */
void add_other_dialect(grammar *self, const declaration *setting);

/* built_in_types.c and types.c */
type *add_type(grammar *self, type value);
void add_built_in_types(grammar *self);
void declare_types(grammar *self);
type *find_type(const grammar *self, const char *name);
type *resolve_type(grammar *self, type_use use);
type *list_of(grammar *self, type *element);
type *pair_type(grammar *self, place at);

/* unknown_types.c: reports this name, and every other that no type has. */
_Noreturn void refuse_unknown_types(const grammar *self, const word *name);

/* fields.c */
unsigned units_per_second(const grammar *self, const char *unit, place at);
/* Adds a field of this storage type, or finds the one that another branch added. */
field *declare_field(grammar *self, field **fields, const item *written, type *storage);

/* times.c */
/* `written` is NULL for ISO 8601. */
time_format *time_format_of(grammar *self, tg_meaning meaning, const word *written);
const regex *time_regex(generation *run, const time_format *time);

/* table.c */
void lower_table(grammar *self);

/* json.c */
void lower_json(grammar *self);
void lower_json_object(grammar *self, type *lowered);

/* context.c */
bool has_modifier(const item *written, const char *name);
/* The value of this name that some record sets, or NULL. */
field *find_context(grammar *self, const char *name);
void keep_per_id(grammar *self, field *fields, field *kept, const word *id);
void link_to_context(grammar *self, field *linked, const word *modifier);

/* computed.c */
/* Has a hidden number or string last in a variable, so that what follows can name it. */
void make_variable(grammar *self, field *kept);
type declare_spelled_type(grammar *self, const declaration *written);
/* Whether the modifier is for find_points() or find_width(). */
bool is_computed_modifier(const item *written, const type *storage, const word *modifier);
void find_points(grammar *self, field *fields, field *subject, const item *written);
void find_width(grammar *self, field *fields, step *value, const item *written);
void check_point_tables(const grammar *self);

/* files.c */
/* Gives each declaration its kind of file. */
void find_file_kinds(grammar *self);
/* The field whose values name files under that key, as it is written; or NULL. */
const item *find_file_key(const grammar *self, const char *name);
void link_file_kinds(grammar *self);

/* names.c */
void require_identifier(generation *run, const char *name, place at);
const char *c_member_name(generation *run, const char *name);
const char *c_type_name(const grammar *self, const char *infix, const char *name);
void check_c_names(const grammar *self);

/* patterns.c and records.c */
void lower_struct(grammar *self, type *lowered);
void check_own_names(const grammar *self, const record *owner);
void lower_line_records(grammar *self);

/* follow.c */
typedef struct follower {
    byte_set bytes;      /* the first bytes of the literals and blanks that may come next */
    const char *literal; /* the literal that comes next, if there is just one */
    bool several, line_end, value;
} follower;

follower first_of(const step *steps, follower after);
/* Decides where each string ends, and refuses fields that can never be reached. */
void find_boundaries(grammar *self, step *steps, follower after);

/* heads.c */
void assign_heads(grammar *self);
bool steps_match_nothing(const step *steps);

/* header.c */
void plan_header_recall(grammar *self);

/* keywords.c */
void find_shortcuts(grammar *self);

/* binary.c and binary_steps.c */
void lower_binary(grammar *self);
/* `is_bounded`: a length says where the steps end. Returns whether they rely on that. */
bool check_binary_steps(grammar *self, step *steps, bool is_bounded);

/* schema.c and layout.c */
void lower_schema(grammar *self);
void lay_out_struct(type *schema);

/* spans.c */
void lower_span_clause(grammar *self, int rule, const clause *written);

/* rules.c, conditions.c and operands.c */
void lower_rules(grammar *self);
record *find_record(const grammar *self, const char *name);
/* Calls `visit` for the record of this name, or each of the group's. Returns false if it is
 * neither. */
bool each_named_record(grammar *self, const word *name, void (*visit)(void *, record *),
                       void *context);
_Noreturn void refuse_record_name(const grammar *self, const word *name);
/* A condition on one record, as C. */
const char *lower_guard(grammar *self, const clause *written, record *subject);
typedef enum formula_use { FOR_TEST, FOR_COUNT, FOR_INTEGER, FOR_FLOAT } formula_use;
/* Over the context and the `earlier` fields. The last two give a tg_scalar. */
const formula *lower_formula(grammar *self, struct condition *written, formula_use use,
                             field *earlier, field *common);
void lower_check(grammar *self, int rule, const clause *written);

/* definitions.c */
/* Returns false if it is none of theirs. */
bool apply_definition_modifier(const grammar *self, field *modified, const word *modifier);
void lower_definitions(grammar *self);
/* The field that a dot and `name` lead to, or NULL. */
const field *field_behind(const grammar *self, const field *from, const char *name,
                          tg_suggestion *near);

/* events.c */
extern const char *const role_names[TG_ROLE_COUNT];
tg_role role_of_annotation(const grammar *self, const word *annotation);
/* NULL if no field of the record has that annotation. */
const field *field_with_role(const grammar *self, const record *owner, tg_role role);
void lower_events(grammar *self);

#endif
