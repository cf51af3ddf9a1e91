/* Keeps the ids that generated rule checkers define and refer to, and formats their findings. */
#include "prefilter.h"
#include "runtime/base/id_pages.h"
#include "runtime/diagnostics/locate.h"
#include "runtime/scan/scan_state.h"

#include <tracegram/internal/print.h>
#include <tracegram/internal/rules.h>

/* A table maps an id to the place of its definition, or with this bit to an index of `waiting`. */
#define UNDEFINED (1ULL << (TG_ID_VALUE_BITS - 1))

/* Of a line that may be quoted long after it was read, this much is kept. */
enum { LONGEST_KEPT_LINE = 512, LONGEST_SHOWN_NAME = 100 };

/* A place counts lines, or bytes, through all the files, so that one number names both. */
typedef struct run_file {
    char *name;
    uint64_t first_place;
} run_file;

/* The first reference to an id that is not defined yet. */
typedef struct waiting_reference {
    tg_id_site site; /* its field is NULL once it is defined */
    uint64_t id, place;
    uint32_t column, size;
    char *line;
} waiting_reference;

typedef struct id_table {
    tg_id_pages ids; /* its directory also numbers the names */
    tg_buffer waiting;
    bool is_deferred;
} id_table;

struct tg_validator {
    const tg_format *format;
    tg_options options;
    tg_counts counts;
    tg_status failure;
    bool in_file;
    tg_buffer files, message;
    uint64_t first_place, last_place; /* of this file, and of its latest record */
    bool *allowed;
    void *state;
    tg_id_map open_spans; /* how many, by a hash of their track and key */
    tg_buffer *stacks;
    tg_prefilter *prefilter; /* NULL unless it is one */
    tg_id_judge *judge;
    void *judge_context;
    tg_string name; /* the id at hand, if it is one and no table is to keep it */
    id_table tables[];
};

/* ---- Findings ---- */

static uint64_t place_of(const tg_validator *self, const tg_record *record) {
    return self->first_place + (self->format->binary ? record->offset : record->line);
}

static tg_diagnostic diagnostic_at(const tg_validator *self, uint64_t place) {
    const run_file *file = (const run_file *)(void *)self->files.data;
    for (size_t count = self->files.size / sizeof *file; count > 1; count -= count / 2) {
        if (file[count / 2].first_place <= place) file += count / 2;
    }
    tg_diagnostic diagnostic = {.file = file->name, .has_offset = self->format->binary};
    *(self->format->binary ? &diagnostic.offset : &diagnostic.line) = place - file->first_place;
    return diagnostic;
}

static bool is_on(const tg_validator *self, int rule) {
    return rule != TG_NO_RULE && !self->allowed[rule];
}

/* Counts a finding. If it is to be listed, begins its message and returns true. */
static bool begin_finding(tg_validator *self, int rule) {
    if (!is_on(self, rule)) return false;
    const tg_rule *broken = &self->format->rules[rule];
    if (!tg_count_diagnostic(&self->counts, &self->options, broken->severity)) return false;
    self->message.size = 0;
    tg_buffer_printf(&self->message, "%s", broken->message);
    return true;
}

static void end_finding(tg_validator *self, int rule, tg_diagnostic *diagnostic) {
    tg_buffer_append(&self->message, "", 1);
    if (self->message.failed) {
        self->failure = TG_NO_MEMORY;
        return;
    }
    diagnostic->severity = self->format->rules[rule].severity;
    diagnostic->rule = self->format->rules[rule].name;
    diagnostic->message = self->message.data;
    self->options.on_diagnostic(self->options.context, diagnostic);
}

/* `value`, if it is known, picks one item of a list. */
static void point_at_field(const tg_validator *self, tg_diagnostic *diagnostic, tg_string line,
                           uint32_t column, const char *field, tg_string value) {
    if (self->format->binary || !line.size) return;
    size_t caret = tg_locate_field(self->format, &self->options.allocator, line, field);
    for (size_t at = caret; value.size && at + value.size <= line.size; at++) {
        const char *text = line.data + at;
        if ((at && tg_is_word(text[-1])) || memcmp(text, value.data, value.size) != 0) continue;
        if (at + value.size < line.size && tg_is_word(text[value.size])) continue;
        caret = at;
        break;
    }
    for (const char *end; (end = memchr(line.data, '\n', line.size));) { /* only its own line */
        size_t size = (size_t)(end - line.data);
        if (caret <= size) {
            line.size = size - (size && end[-1] == '\r');
        } else {
            line = (tg_string){end + 1, line.size - size - 1};
            caret -= size + 1, column = 1, diagnostic->line++;
        }
    }
    diagnostic->source = line;
    diagnostic->caret = caret;
    diagnostic->column = column + caret;
}

/* For a finding that has begun. `first` is the place of an earlier definition, or NULL. */
static void list_id(tg_validator *self, const waiting_reference *use, tg_diagnostic *first) {
    const tg_id_site *site = &use->site;
    char digits[TG_NUMBER_ROOM];
    tg_string value = {digits, 0};
    if (site->kind == TG_TYPE_STRING) {
        value = tg_id_map_spell(&self->tables[site->table].ids.directory, use->id, digits);
    } else {
        char *end = site->kind == TG_TYPE_HEX      ? tg_print_hex(digits, use->id)
                    : site->kind == TG_TYPE_SIGNED ? tg_print_i64(digits, (int64_t)use->id)
                                                   : tg_print_u64(digits, use->id);
        value.size = (size_t)(end - digits);
    }
    tg_buffer_printf(
        &self->message, " (%s is %s%.*s)", site->field, site->kind == TG_TYPE_HEX ? "0x" : "",
        value.size < LONGEST_SHOWN_NAME ? (int)value.size : LONGEST_SHOWN_NAME, value.data);
    tg_diagnostic diagnostic = diagnostic_at(self, use->place);
    point_at_field(self, &diagnostic, (tg_string){use->line, use->size}, use->column, site->field,
                   value);
    if (first) {
        first->severity = TG_NOTE;
        first->message = "the first definition is here";
        diagnostic.note = first;
    }
    end_finding(self, site->rule, &diagnostic);
}

static waiting_reference use_in(const tg_validator *self, const tg_id_site *site,
                                const tg_record *record, uint64_t id) {
    return (waiting_reference){*site,
                               id,
                               place_of(self, record),
                               record->column,
                               (uint32_t)record->raw.size,
                               (char *)record->raw.data};
}

void tg_rule_broken(tg_validator *self, int rule, const tg_record *record, const char *field,
                    const char *values, ...) {
    if (self->prefilter ? self->allowed[rule] : !begin_finding(self, rule)) return;
    va_list arguments;
    va_start(arguments, values);
    if (self->prefilter) {
        tg_prefilter_finding(self->prefilter, (tg_id_site){field, .rule = rule}, record, values,
                             arguments);
        va_end(arguments);
        return;
    }
    tg_buffer_vprintf(&self->message, values, arguments);
    va_end(arguments);
    tg_diagnostic diagnostic =
        diagnostic_at(self, record ? place_of(self, record) : self->last_place);
    if (record)
        point_at_field(self, &diagnostic, record->raw, record->column, field, (tg_string){0});
    end_finding(self, rule, &diagnostic);
}

void tg_rule_count_span(tg_validator *self, unsigned clause, int rule, const tg_record *closer,
                        const char *field, tg_string parent, tg_string track, tg_string key) {
    uint64_t of_track = self->open_spans.seed;
    if (parent.size || track.size) of_track = tg_hash_text(track, tg_hash_text(parent, of_track));
    uint64_t *open = tg_id_map_put(&self->open_spans, tg_hash_text(key, of_track) + clause);
    if (!open) {
        self->failure = TG_NO_MEMORY;
    } else if (closer && *open <= 1) {
        *open = 1; /* one more than there are, since 0 marks a free entry */
        tg_rule_broken(self, rule, closer, field, "%s", "");
    } else {
        *open = closer ? *open - 1 : *open + 1 + !*open;
    }
}

/* ---- Ids ---- */

static waiting_reference *waiting_in(const id_table *table, size_t index) {
    return (waiting_reference *)(void *)table->waiting.data + index;
}

static void stop_waiting(tg_validator *self, waiting_reference *reference) {
    tg_release(&self->options.allocator, reference->line);
    *reference = (waiting_reference){0};
}

static uint64_t id_of_name(tg_validator *self, unsigned table, tg_string name) {
    uint64_t id = tg_id_map_name(&self->tables[table].ids.directory, name);
    if (id == UINT64_MAX) self->failure = TG_NO_MEMORY;
    return id;
}

uint64_t tg_rule_name_id(tg_validator *self, unsigned table, tg_string name) {
    if (TG_LIKELY(!self->prefilter && !self->tables[table].is_deferred))
        return id_of_name(self, table, name);
    self->name = name;
    return 0;
}

static void refer_to_undefined(tg_validator *self, waiting_reference reference) {
    const tg_id_site *site = &reference.site;
    id_table *table = &self->tables[site->table];
    if (site->above) {
        if (begin_finding(self, site->rule)) list_id(self, &reference, NULL);
        return;
    }
    if (self->allowed[site->rule]) return;
    if (self->format->binary) reference.size = 0;
    if (reference.size > LONGEST_KEPT_LINE) reference.size = LONGEST_KEPT_LINE;
    reference.line = tg_duplicate(&self->options.allocator, reference.line, reference.size);
    uint64_t index = table->waiting.size / sizeof reference;
    if (!reference.line || !tg_buffer_reserve(&table->waiting, sizeof reference) ||
        (!table->is_deferred && !tg_id_pages_set(&table->ids, reference.id, UNDEFINED | index))) {
        tg_release(&self->options.allocator, reference.line);
        self->failure = TG_NO_MEMORY;
        return;
    }
    tg_buffer_append(&table->waiting, &reference, sizeof reference);
}

/* Gives an id to the prefilter, or to the judge of a deferred table. */
static void pass_on(tg_validator *self, const tg_id_site *site, const tg_record *record,
                    bool defines, uint64_t id) {
    bool has_rule = is_on(self, site->rule);
    if (!defines && !has_rule) return;
    tg_id_use use = {site, record, defines, has_rule, id, self->name};
    if (self->prefilter) {
        tg_prefilter_id(self->prefilter, &use);
        return;
    }
    tg_diagnostic first;
    if (!self->judge(self->judge_context, &use, &first)) return;
    if (site->kind == TG_TYPE_STRING) id = id_of_name(self, site->table, use.name);
    if (self->failure) return;
    waiting_reference again = use_in(self, site, record, id);
    if (!defines)
        refer_to_undefined(self, again);
    else if (begin_finding(self, site->rule))
        list_id(self, &again, &first);
}

static __attribute__((noinline)) void define_slowly(tg_validator *self, const tg_id_site *site,
                                                    const tg_record *record, uint64_t id) {
    id_table *table = &self->tables[site->table];
    if (self->prefilter || table->is_deferred) {
        pass_on(self, site, record, true, id);
        return;
    }
    uint64_t known = tg_id_pages_get(&table->ids, id);
    if (TG_UNLIKELY(self->failure)) return;
    if (TG_UNLIKELY(known & UNDEFINED)) {
        stop_waiting(self, waiting_in(table, known ^ UNDEFINED));
    } else if (TG_UNLIKELY(known)) {
        if (!begin_finding(self, site->rule)) return;
        waiting_reference again = use_in(self, site, record, id);
        tg_diagnostic first = diagnostic_at(self, known);
        list_id(self, &again, &first);
        return;
    }
    if (!tg_id_pages_set(&table->ids, id, place_of(self, record))) self->failure = TG_NO_MEMORY;
}

/* The usual case saves no register. */
void tg_rule_define(tg_validator *self, const tg_id_site *site, const tg_record *record,
                    uint64_t id) {
    uint64_t *place = tg_id_pages_at_hand(&self->tables[site->table].ids, id);
    if (place && !*place) {
        *place = place_of(self, record);
    } else if (!self->prefilter ||
               !tg_prefilter_knows(self->prefilter, true, site, record->offset, id)) {
        define_slowly(self, site, record, id);
    }
}

static __attribute__((noinline)) void refer_slowly(tg_validator *self, const tg_id_site *site,
                                                   const tg_record *record, uint64_t id) {
    const id_table *table = &self->tables[site->table];
    if (self->prefilter || table->is_deferred) {
        pass_on(self, site, record, false, id);
        return;
    }
    uint64_t known = tg_id_pages_get(&table->ids, id);
    if (TG_UNLIKELY(!known || (known & UNDEFINED && site->above)) && !self->failure)
        refer_to_undefined(self, use_in(self, site, record, id));
}

void tg_rule_refer(tg_validator *self, const tg_id_site *site, const tg_record *record,
                   uint64_t id) {
    const uint64_t *place = tg_id_pages_at_hand(&self->tables[site->table].ids, id);
    if (place && *place && !(*place & UNDEFINED && site->above)) return;
    if (!self->prefilter || !tg_prefilter_knows(self->prefilter, false, site, record->offset, id))
        refer_slowly(self, site, record, id);
}

void tg_validator_defer(tg_validator *self, tg_id_judge *judge, void *context) {
    self->judge = judge;
    self->judge_context = context;
    for (size_t i = 0; i < self->format->engine->id_table_count; i++)
        self->tables[i].is_deferred = self->format->engine->spans_files[i];
}

static void empty_table(tg_validator *self, id_table *table, bool report) {
    for (size_t i = 0; i < table->waiting.size / sizeof(waiting_reference); i++) {
        waiting_reference *reference = waiting_in(table, i);
        if (report && reference->site.field && !self->failure &&
            begin_finding(self, reference->site.rule))
            list_id(self, reference, NULL);
        stop_waiting(self, reference);
    }
    table->waiting.size = 0;
    tg_id_pages_clear(&table->ids);
}

void tg_rule_end_scope(tg_validator *self, unsigned table) {
    empty_table(self, &self->tables[table], true);
}

/* ---- Nesting ---- */

void tg_rule_open(tg_validator *self, unsigned stack, uint64_t id) {
    tg_buffer *open = &self->stacks[stack];
    char *room = tg_buffer_room(open, sizeof id);
    if (room)
        memcpy(room, &id, sizeof id), open->size += sizeof id;
    else
        self->failure = TG_NO_MEMORY;
}

/* An id that is not open, or not near the top, is no matter of nesting. */
void tg_rule_close(tg_validator *self, unsigned stack, int rule, const tg_record *record,
                   const char *field, uint64_t id) {
    enum { DEEPEST_SEARCH = 64 };
    tg_buffer *open = &self->stacks[stack];
    uint64_t *ids = (void *)open->data;
    size_t count = open->size / sizeof id, depth = 0;
    while (depth < count && depth < DEEPEST_SEARCH && ids[count - 1 - depth] != id) depth++;
    if (depth == count || depth == DEEPEST_SEARCH) return;
    open->size -= sizeof id;
    if (!depth) return;
    tg_rule_broken(self, rule, record, field, " (%s is %llu, the innermost open one is %llu)",
                   field, (unsigned long long)id, (unsigned long long)ids[count - 1]);
    memmove(&ids[count - 1 - depth], &ids[count - depth], depth * sizeof id);
}

/* ---- The run ---- */

tg_validator *tg_validator_new(const tg_format *format, const tg_options *options) {
    tg_options own = options ? *options : (tg_options){0};
    bool usable = format->abi_version == TG_ABI_VERSION;
    size_t tables = usable ? format->engine->id_table_count : 0;
    tg_validator *self = tg_allocate(&own.allocator, sizeof *self + tables * sizeof(id_table));
    if (!self) return NULL;
    self->options = own;
    self->files.allocator = self->message.allocator = own.allocator;
    tg_id_map_init(&self->open_spans, &self->options.allocator);
    if (!usable) {
        self->failure = TG_MISUSE;
        return self;
    }
    self->format = format;
    for (size_t i = 0; i < tables; i++) {
        tg_id_pages_init(&self->tables[i].ids, &own.allocator);
        self->tables[i].waiting.allocator = own.allocator;
    }
    self->allowed = tg_allocate(&own.allocator, format->rule_count * sizeof(bool));
    self->state = tg_allocate(&own.allocator, format->engine->rule_state_size);
    self->stacks = tg_allocate(&own.allocator, format->engine->stack_count * sizeof(tg_buffer));
    for (size_t i = 0; self->stacks && i < format->engine->stack_count; i++)
        self->stacks[i].allocator = own.allocator;
    if (self->allowed && self->state && self->stacks) return self;
    tg_validator_delete(self);
    return NULL;
}

void tg_validator_delete(tg_validator *self) {
    if (!self) return;
    tg_allocator allocator = self->options.allocator;
    for (size_t i = 0; self->format && i < self->format->engine->id_table_count; i++) {
        empty_table(self, &self->tables[i], false);
        tg_id_pages_free(&self->tables[i].ids);
        tg_buffer_free(&self->tables[i].waiting);
    }
    for (size_t i = 0; i < self->files.size / sizeof(run_file); i++) {
        tg_release(&allocator, ((run_file *)(void *)self->files.data)[i].name);
    }
    tg_id_map_free(&self->open_spans);
    for (size_t i = 0; self->stacks && i < self->format->engine->stack_count; i++)
        tg_buffer_free(&self->stacks[i]);
    tg_release(&allocator, self->stacks);
    tg_buffer_free(&self->files);
    tg_buffer_free(&self->message);
    tg_release(&allocator, self->allowed);
    tg_release(&allocator, self->state);
    tg_release(&allocator, self->prefilter);
    tg_release(&allocator, self);
}

bool tg_validator_allow(tg_validator *self, const char *rule) {
    for (size_t i = 0; self->format && i < self->format->rule_count; i++) {
        if (!strcmp(self->format->rules[i].name, rule)) return self->allowed[i] = true;
    }
    return false;
}

void tg_validator_end_file(tg_validator *self) {
    if (self->in_file && !self->failure) self->format->engine->check_end_of_file(self, self->state);
    self->in_file = false;
}

void tg_validator_abandon_file(tg_validator *self) {
    for (size_t i = 0; self->in_file && i < self->format->engine->id_table_count; i++) {
        if (!self->format->engine->spans_files[i]) empty_table(self, &self->tables[i], false);
    }
    self->in_file = false;
}

void tg_validator_begin_file(tg_validator *self, const char *name) {
    tg_validator_end_file(self);
    if (self->failure) return;
    self->first_place = ++self->last_place;
    run_file file = {tg_duplicate(&self->options.allocator, name, strlen(name)), self->first_place};
    if (!file.name || !tg_buffer_reserve(&self->files, sizeof file)) {
        tg_release(&self->options.allocator, file.name);
        self->failure = TG_NO_MEMORY;
        return;
    }
    tg_buffer_append(&self->files, &file, sizeof file);
    tg_id_map_clear(&self->open_spans);
    for (size_t i = 0; i < self->format->engine->stack_count; i++) self->stacks[i].size = 0;
    memset(self->state, 0, self->format->engine->rule_state_size);
    self->in_file = true;
}

void tg_validator_check(tg_validator *self, const tg_record *records, size_t count) {
    if (!self->in_file) tg_validator_begin_file(self, "<input>");
    if (self->failure || !count) return;
    self->format->engine->check(self, self->state, records, count);
    self->last_place = place_of(self, tg_record_at(self->format, records, count - 1));
}

void tg_validator_prefilter(tg_validator *self, const tg_record *records, size_t count,
                            tg_buffer *notes) {
    if (!self->prefilter)
        self->prefilter = tg_allocate(&self->options.allocator, sizeof *self->prefilter);
    notes->failed |= !self->prefilter;
    if (!self->prefilter) return;
    self->prefilter->notes = notes;
    self->format->engine->check(self, self->state, records, count);
}

void tg_validator_take_note(tg_validator *self, const tg_rule_note *note) {
    if (self->failure) return;
    const tg_id_site *site = &note->site;
    tg_string text = {(const char *)(note + 1), note->text_size};
    self->last_place = place_of(self, &note->record);
    if (note->kind == TG_NOTE_BROKEN) {
        tg_rule_broken(self, site->rule, &note->record, site->field, "%.*s", (int)text.size,
                       text.data);
        return;
    }
    uint64_t id =
        site->kind == TG_TYPE_STRING ? tg_rule_name_id(self, site->table, text) : note->id;
    (note->kind == TG_NOTE_DEFINITION ? tg_rule_define : tg_rule_refer)(self, site, &note->record,
                                                                        id);
}

/* Each validator numbers long names by itself. */
static uint64_t own_id(tg_validator *self, unsigned table, const tg_id_map *other, uint64_t id) {
    char room[8];
    return other->names.size ? id_of_name(self, table, tg_id_map_spell(other, id, room)) : id;
}

/* `shift` is from the places of `from` to the validator's own. */
static void merge_table(tg_validator *self, unsigned index, const id_table *from, uint64_t shift) {
    id_table *table = &self->tables[index];
    const tg_id_map *names = &from->ids.directory;
    for (tg_id_cursor at = {0}; tg_id_pages_next(&from->ids, &at);) {
        if (at.value & UNDEFINED) continue;
        uint64_t id = own_id(self, index, names, at.id), known = tg_id_pages_get(&table->ids, id);
        if (self->failure) return;
        if (known & UNDEFINED) stop_waiting(self, waiting_in(table, known ^ UNDEFINED));
        if (!tg_id_pages_set(&table->ids, id, at.value + shift)) self->failure = TG_NO_MEMORY;
    }
    for (size_t i = 0; i < from->waiting.size / sizeof(waiting_reference); i++) {
        waiting_reference reference = *waiting_in(from, i);
        if (!reference.site.field) continue;
        reference.id = own_id(self, index, names, reference.id);
        reference.place += shift;
        if (!self->failure && !tg_id_pages_get(&table->ids, reference.id))
            refer_to_undefined(self, reference);
    }
}

void tg_validator_merge(tg_validator *self, tg_validator *next) {
    if (next->failure) self->failure = next->failure;
    if (self->failure) return;
    tg_validator_begin_file(self, diagnostic_at(next, next->first_place).file);
    tg_validator_abandon_file(self);
    const uint64_t shift = self->first_place - next->first_place;
    self->last_place = next->last_place + shift;
    for (unsigned i = 0; i < self->format->engine->id_table_count; i++) {
        if (!self->format->engine->spans_files[i]) continue;
        merge_table(self, i, &next->tables[i], shift);
        empty_table(next, &next->tables[i], false);
    }
}

tg_status tg_validator_finish(tg_validator *self) {
    tg_validator_end_file(self);
    for (unsigned i = 0; !self->failure && i < self->format->engine->id_table_count; i++) {
        tg_rule_end_scope(self, i);
    }
    return self->failure ? self->failure : self->counts.errors ? TG_BAD_INPUT : TG_OK;
}

tg_counts tg_validator_counts(const tg_validator *self) {
    return self->counts;
}
