/* The checker's outline, and the list of records. */
#include "check.h"

enum { MOST_RECORDS = 4096, MOST_DECLARATIONS = 8192 };

record *find_record(const grammar *self, const char *name) {
    EACH(record, each, self->records) {
        if (!strcmp(each->name, name)) return each;
    }
    return NULL;
}

void refuse_record_name(const grammar *self, const word *name) {
    tg_suggestion near = {0};
    EACH(record, each, self->records) tg_suggest(&near, name->text, strlen(name->text), each->name);
    refuse(self->run, name->at,
           near_miss_hint(self->run, near, "name a record that the grammar declares"),
           "unknown record '%s'", name->text);
}

static tg_string example_of(const grammar *self, const word *written) {
    if (!written) return (tg_string){0};
    size_t size = strlen(self->example_header) + written->size;
    char *text = arena_take(self->run, size + 1);
    memcpy(stpcpy(text, self->example_header), written->text, written->size);
    return (tg_string){text, size};
}

static void declare_record(grammar *self, const declaration *written) {
    const word *name = written->name;
    require_identifier(self->run, name->text, name->at);
    if (!strcmp(name->text, "Unknown")) {
        refuse(self->run, name->at, "it stands for lines with an unknown keyword",
               "the name 'Unknown' is taken");
    }
    record *found = find_record(self, name->text);
    if (found && (!written->overrides || found->declared->at.file == written->at.file)) {
        bool inherited = found->declared->at.file != written->at.file;
        refuse_again(self->run, name->at, found->declared->name->at,
                     inherited ? "write 'override record' to replace it" : "rename one of them",
                     "the record '%s' is declared twice", name->text);
    }
    if (!found && written->overrides) refuse_record_name(self, name);
    if (!found) {
        if (++self->record_count > MOST_RECORDS) {
            refuse(self->run, name->at, NULL, "a grammar has at most %d records", MOST_RECORDS);
        }
        list_append(&self->records, found = NEW(self->run, record));
    }
    found->declared = written;
    found->name = name->text;
    found->member = c_member_name(self->run, name->text);
    found->c_type = c_type_name(self, "", name->text);
    found->kind = arena_text(self->run, "%s_kind_%s", self->prefix, name->text);
    found->keyword = "";
    found->is_header = written->is_header;
    if (!found->file) found->file = written->file;
    if (written->guard && self->encoding != ENCODING_BINARY && self->encoding != ENCODING_LINES)
        refuse(self->run, name->at, "remove it", "only lines and plain binary have 'if'");
    if (written->is_header && self->encoding != ENCODING_BINARY &&
        self->encoding != ENCODING_JSON) {
        refuse(self->run, written->at, "write 'record'",
               "only 'encoding binary' and 'json' have headers");
    }
    if (written->keyword && written->keyword->next && self->encoding != ENCODING_JSON) {
        refuse(self->run, written->keyword->next->at, "remove it",
               "only a record of 'encoding json' has several keywords");
    }
    if (written->condition && (self->encoding != ENCODING_LINES || written->continues)) {
        refuse(self->run, name->at, "write the check in a rule",
               "only a record that ends a line of 'encoding lines' has a 'check'");
    }
    found->example = example_of(self, written->example);
}

static void lower_lines(grammar *self) {
    lower_line_records(self);
    assign_heads(self);
    find_shortcuts(self);
    plan_header_recall(self);
}

static void (*const lowerings[])(grammar *) = {
    [ENCODING_LINES] = lower_lines,  [ENCODING_PAIRS] = lower_lines,
    [ENCODING_CAPNP] = lower_schema, [ENCODING_BINARY] = lower_binary,
    [ENCODING_TABLE] = lower_table,  [ENCODING_JSON] = lower_json};

grammar *check_grammar(generation *run, declaration *declarations) {
    grammar *self = NEW(run, grammar);
    self->run = run;
    self->declarations = declarations;
    size_t count = 0;
    EACH(declaration, each, declarations) {
        if (++count > MOST_DECLARATIONS)
            refuse(run, each->at, NULL, "a grammar has at most %d declarations", MOST_DECLARATIONS);
    }
    apply_settings(self);
    declare_types(self);
    EACH(declaration, each, declarations) {
        if (each->kind == DECLARE_RECORD) declare_record(self, each);
    }
    if (!self->records) {
        refuse(run, declarations->at, "add one, such as: record Start \"start\" { time:u64 }",
               "the grammar has no record");
    }
    lowerings[self->encoding](self);
    EACH(record, each, self->records) {
        each->sets_context = each->is_header;
        EACH(field, own, each->fields)
            each->sets_context |= own->sets || own->once || (own->point && !own->point->looks_up);
    }
    EACH(const word, name, self->kept) {
        record *kept = find_record(self, name->text);
        if (!kept) refuse_record_name(self, name);
        kept->sets_context = true;
    }
    check_point_tables(self);
    link_file_kinds(self);
    lower_rules(self);
    lower_definitions(self);
    lower_events(self);
    check_c_names(self);
    return self;
}
