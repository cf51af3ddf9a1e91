/* `stats`: adds records up by their type or by keys. A worker keeps groups of its own, and merges
 * them at the end of a partition, or once they are many.
 *
 * For a key such as `task_id.name` it groups by the id, and names the groups at the end. So the
 * input is read once, wherever the definitions are. If rows need them anyway, it groups by name. */
#include "group.h"

#include "names.h"
#include "tools/lib/job/arrays.h"
#include "tools/lib/job/packing.h"
#include "tools/lib/table/clock.h"

#include <inttypes.h>
#include <math.h>

typedef struct grouper {
    op op;
    generation *parser;
    item_list keys;
    view_kind view;
    picoseconds bucket;         /* or 0 */
    ARRAY(struct totals *) all; /* one for each format */
} grouper;

/* How a record type tells its time. Floats have a shortcut. */
typedef enum timing { UNTIMED, FLOAT_INSTANT, FLOAT_INTERVAL, OTHERWISE_TIMED } timing;

typedef struct addend {
    tg_field field;
    size_t place; /* of its summary */
} addend;

/* A key that is looked up at the end. Until then a group has, in its place, a TYPE_NULL with the
 * record's kind and scope, and the values of `ids`. */
typedef struct late_key {
    const tg_path *path; /* NULL for any other key */
    field_list ids;
} late_key;

typedef struct type_plan {
    record_roles roles;
    timing timing;
    bound_item *keys;
    late_key *late;
    bool lacks_key, has_one_group; /* in a file */
    ARRAY(addend) addends;
} type_plan;

typedef struct totals {
    grouping result;
    const schema *records;
    type_plan *plans;   /* by kind */
    int64_t float_unit; /* of the times that take the shortcut */
    /* Then a group's last summary is of its times, which count only if it gets its name. */
    bool has_late_keys, has_input;
} totals;

typedef struct group_state {
    op_state state;
    totals *whole;
    group_table groups;
    group_key key;
    group **only; /* by kind: its group, if it has one. NULL until the worker has rows */
    bool has_rows;
    uint64_t left_out;
    number_summary times;
    /* The span of the float times, whose conversion waits until their correction changes. */
    double first, last;
    picoseconds correction;
} group_state;

/* ---- Plans ---- */

static timing timing_of(totals *self, const record_roles *roles) {
    const role_field *time = &roles->of[TG_ROLE_TIME], *until = &roles->of[TG_ROLE_UNTIL];
    if (roles->of[TG_ROLE_DURATION].field.type) return OTHERWISE_TIMED;
    if (!time->field.type) return until->field.type ? OTHERWISE_TIMED : UNTIMED;
    if (time->field.type->kind != TG_TYPE_FLOAT) return OTHERWISE_TIMED;
    if (!self->float_unit) self->float_unit = time->unit;
    if (time->unit != self->float_unit) return OTHERWISE_TIMED;
    if (!until->field.type) return FLOAT_INSTANT;
    return until->field.type->kind == TG_TYPE_FLOAT && until->unit == time->unit ? FLOAT_INTERVAL
                                                                                 : OTHERWISE_TIMED;
}

static late_key late_key_of(const list_item *key, schema *table, size_t kind) {
    if (table->rows_need_definitions || !key->source ||
        is_own_field(table, kind, key->source, &(tg_field){0}))
        return (late_key){0};
    late_key late = {.path = find_path(table, kind, key->source)};
    return path_has_definition(late.path) && path_find_ids(late.path, &late.ids) ? late
                                                                                 : (late_key){0};
}

static bool can_be_key(const tg_type *type) {
    return type_is_single(type) || type_is(type, TYPE_ANY);
}

static void plan_keys(grouper *self, totals *whole, schema *table, size_t kind) {
    type_plan *plan = &whole->plans[kind];
    plan->late = schema_allocate(table, self->keys.count, sizeof *plan->late);
    plan->keys = schema_allocate(table, self->keys.count, sizeof *plan->keys);
    plan->has_one_group = !self->bucket;
    for (size_t i = 0; table->types.items[kind].is_named && i < self->keys.count; i++) {
        list_item *key = &self->keys.items[i];
        plan->late[i] = late_key_of(key, table, kind);
        if (plan->late[i].path) {
            plan->keys[i].field = plan->late[i].path->field;
            key->is_known = whole->has_late_keys = true;
        } else {
            plan->keys[i] = bind_item(self->parser, key, table, kind);
        }
        const tg_type *type = plan->keys[i].field.type;
        plan->lacks_key |= !type || !can_be_key(type);
        plan->has_one_group &= type == &file_type || type == &table->kind_type;
    }
}

static size_t place_of(grouping *self, const tg_field *number) {
    measure wanted = {number->name, number->type->meaning != TG_MEANS_ITSELF};
    size_t index = 0;
    while (index < self->measures.count &&
           (strcmp(self->measures.items[index].name, wanted.name) != 0 ||
            self->measures.items[index].is_time != wanted.is_time))
        index++;
    if (index == self->measures.count) ARRAY_PUSH(self->measures, wanted);
    return FIRST_MEASURE + index;
}

/* The numbers within a column of --fields. Columns may overlap, as `comm.size` and `comm` do. */
static void plan_addends(grouping *self, const row_type *type, const char *column,
                         type_plan *plan) {
    field_list fields = fields_flatten(&type->shown);
    for (const tg_field *field = fields.items; field < ARRAY_END(fields); field++) {
        if (!type_is_number(field->type) || !field_is_within(field->name, column)) continue;
        addend added = {*field, place_of(self, field)};
        bool is_new = true;
        for (size_t i = 0; i < plan->addends.count; i++)
            is_new &= plan->addends.items[i].place != added.place;
        if (is_new) ARRAY_PUSH(plan->addends, added);
    }
}

static schema *prepare(op *base, schema *table) {
    grouper *self = (grouper *)base;
    totals *own = op_table_plan(base, table)->whole = allocate(1, sizeof *own);
    ARRAY_PUSH(self->all, own);
    own->records = table;
    own->plans = schema_allocate(table, table->types.count, sizeof *own->plans);
    grouping *result = &own->result;
    result->is_view = self->view;
    result->row_name = self->view ? copy_text(table->name, strlen(table->name) - 1) : "record";
    result->time_type = &basic_types[TYPE_DURATION];
    const record_roles *roles = roles_of_format(table->format);
    for (size_t kind = 0; kind < table->types.count; kind++) {
        own->plans[kind] = (type_plan){roles[kind], .timing = timing_of(own, &roles[kind])};
        plan_keys(self, own, table, kind);
        const tg_type *time = roles[kind].of[TG_ROLE_TIME].field.type;
        if (time && tg_has_date(time->meaning) && !tg_has_date(result->time_type->meaning))
            result->time_type = time_type(time->meaning);
    }
    for (size_t i = 0; i < table->columns.count; i++) {
        for (size_t kind = 0; kind < table->types.count; kind++) {
            if (own->plans[kind].lacks_key) continue;
            plan_addends(result, &table->types.items[kind], table->columns.items[i],
                         &own->plans[kind]);
        }
    }
    for (size_t i = 0; i < self->keys.count; i++)
        ARRAY_PUSH(result->keys, self->keys.items[i].name);
    result->is_by_type = !self->keys.count && !self->bucket;
    if (self->bucket || result->is_by_type)
        ARRAY_PUSH(result->keys, self->bucket ? BUCKET_KEY : "record");
    result->has_fields = table->columns.count;
    result->groups = groups_new(FIRST_MEASURE + result->measures.count + own->has_late_keys);
    describe_groups(result, table->format_name);
    return result->table;
}

static void check_key(const grouper *self, size_t index, const totals *own) {
    const list_item *key = &self->keys.items[index];
    for (size_t kind = 0; kind < own->records->types.count; kind++) {
        const tg_type *type = own->plans[kind].keys[index].field.type;
        if (!type || can_be_key(type)) continue;
        if (type->kind == TG_TYPE_LIST) {
            refuse(
                self->parser, key->at,
                format_text("'count(%s)' is its length, and --each gives its items", key->source),
                "cannot group by a list");
        }
        refuse(self->parser, key->at,
               type->count ? format_text("name one of its fields, such as '%s.%s'", key->source,
                                         type->fields[0].name)
                           : NULL,
               "cannot group by a struct");
    }
}

static void check(op *base, const schema_list *tables, bool is_final) {
    const grouper *self = (grouper *)base;
    check_items(self->parser, &self->keys, tables);
    for (size_t i = 0; is_final && i < self->keys.count; i++) {
        for (size_t j = 0; j < self->all.count; j++) check_key(self, i, self->all.items[j]);
    }
}

/* ---- A row's group ---- */

static bool time_of(const record_roles *roles, const file_clock *clock, const tg_record *row,
                    picoseconds *time) {
    if (role_time(&roles->of[TG_ROLE_TIME], row, time)) return true;
    *time = clock->now;
    return clock->is_set;
}

static bool add_bucket(group_state *self, const file_clock *clock, const tg_record *row) {
    const record_roles *roles = &self->whole->plans[row->kind].roles;
    picoseconds time, size = ((const grouper *)self->state.op)->bucket;
    if (!time_of(roles, clock, row, &time) && !role_time(&roles->of[TG_ROLE_UNTIL], row, &time))
        return false;
    time += clock_correction(clock);
    picoseconds into = time % size, start = (time - into - (into < 0 ? size : 0)) / 1000;
    key_add_value(&self->key, self->whole->result.time_type, &(int64_t){(int64_t)start});
    return start == (int64_t)start;
}

TG_INLINE bool add_key(group_state *self, const bound_item *key, const tg_record *row) {
    const char *file = self->state.partition->name;
    uint64_t result;
    const void *value = &result;
    if (key->field.type == &file_type) {
        key_add_name(&self->key, file);
    } else if (key->formula ? compute_formula(key, row, file, &result)
                            : !!(value = tg_field_value(&key->field, row))) {
        key_add_value(&self->key, key->field.type, value);
    } else {
        return false;
    }
    return true;
}

TG_INLINE bool add_late_key(group_state *self, const late_key *key, const tg_record *row) {
    tg_origin origin = origin_of(self->state.partition->file);
    uint64_t where = key->ids.items->ids->scope == TG_SCOPE_RUN ? origin.run : origin.file;
    key_add_words(&self->key, TYPE_NULL, where << 32 | row->kind);
    for (const tg_field *id = key->ids.items; id < ARRAY_END(key->ids); id++) {
        const void *value = tg_field_value(id, row);
        if (!value) return false;
        key_add_words(&self->key, TYPE_U64, tg_unsigned_value(id->type, value));
    }
    return true;
}

/* NULL if the row lacks a key. */
TG_OUTLINE group *find_group(group_state *self, const file_clock *clock, const tg_record *row) {
    const grouper *wanted = (grouper *)self->state.op;
    const type_plan *plan = &self->whole->plans[row->kind];
    self->key.count = 0;
    for (size_t i = 0; i < wanted->keys.count; i++) {
        const late_key *late = &plan->late[i];
        if (!(late->path ? add_late_key(self, late, row) : add_key(self, &plan->keys[i], row)))
            return NULL;
    }
    if (wanted->bucket && !add_bucket(self, clock, row)) return NULL;
    if (!self->key.count)
        key_add_name(&self->key, self->whole->records->kind_type.names[row->kind]);
    group *found = groups_find(&self->groups, self->key.items, self->key.count);
    if (plan->has_one_group) self->only[row->kind] = found;
    return found;
}

/* ---- Adding up ---- */

TG_INLINE void add_fields(const type_plan *plan, group *own, const tg_record *row) {
    for (size_t i = 0; i < plan->addends.count; i++) {
        const addend *each = &plan->addends.items[i];
        const void *value = tg_field_value(&each->field, row);
        if (!value) continue;
        if (each->field.type->kind != TG_TYPE_FLOAT) {
            summary_add_integer(&own->summaries[each->place],
                                integer_value(each->field.type, value));
        } else if (!isnan(*(const double *)value)) {
            summary_add_real(&own->summaries[each->place], *(const double *)value);
        }
    }
}

TG_OUTLINE void add_times(group_state *self, const file_clock *clock, group *own,
                          number_summary *span, const tg_record *row) {
    const record_roles *roles = &self->whole->plans[row->kind].roles;
    picoseconds start, duration = 0;
    bool has_start = time_of(roles, clock, row, &start);
    bool has_duration = record_duration(roles, row, has_start ? &start : NULL, &duration);
    if (has_duration) summary_add_integer(own->summaries, duration);
    if (!has_start && !role_time(&roles->of[TG_ROLE_UNTIL], row, &start)) return;
    start += clock_correction(clock);
    summary_add_integer(span, start);
    if (has_start && has_duration && duration > 0) summary_add_integer(span, start + duration);
}

/* Does add_times()'s work for floats that are present and of an ordinary size. */
TG_INLINE bool add_float_times(group_state *self, const type_plan *plan, group *own,
                               const tg_record *row) {
    const role_field *role = &plan->roles.of[TG_ROLE_TIME];
    bool is_interval = plan->timing == FLOAT_INTERVAL;
    const double *start = tg_field_value(&role->field, row);
    const double *end =
        is_interval ? tg_field_value(&plan->roles.of[TG_ROLE_UNTIL].field, row) : start;
    if (!start || !end) return false;
    double unit = (double)role->unit, duration = (*end - *start) * unit;
    if (!(fabs(*start) * unit < 0x1p72 && duration >= 0 && duration < 0x1p62)) return false;
    if (is_interval) {
        if (!is_exact_time(*start, role->unit) || !is_exact_time(*end, role->unit)) return false;
        summary_add_integer(own->summaries, round_to_integer(duration));
    }
    self->first = *start < self->first ? *start : self->first;
    self->last = *end > self->last ? *end : self->last;
    return true;
}

static void convert_float_times(group_state *self) {
    picoseconds time;
    if (real_time(self->first, self->whole->float_unit, &time))
        summary_add_integer(&self->times, time + self->correction);
    if (real_time(self->last, self->whole->float_unit, &time))
        summary_add_integer(&self->times, time + self->correction);
    self->first = INFINITY;
    self->last = -INFINITY;
}

static void merge_groups(group_state *self) {
    group_table *all = &self->whole->result.groups;
    job_lock();
    for (size_t i = 0; i < self->groups.groups.count; i++) {
        const group *part = self->groups.groups.items[i];
        key_normalise(&self->key, key_of(&self->groups, part), part->key_size);
        group_merge(groups_find(all, self->key.items, self->key.count), part, all->width);
    }
    job_unlock();
    groups_free(&self->groups);
    release(self->only);
    self->only = NULL;
}

static void add_rows(op_state *state, batch *rows) {
    group_state *self = (group_state *)state;
    const totals *whole = self->whole;
    const file_clock *clock = rows->clock;
    if (!self->only) {
        self->has_rows = true;
        self->groups = groups_new(whole->result.groups.width);
        self->only = allocate(whole->records->types.count, sizeof(group *));
    }
    if (clock_correction(clock) != self->correction) {
        convert_float_times(self);
        self->correction = clock_correction(clock);
    }
    size_t line_end = !whole->records->format->binary;
    bool uses_clock = false;
    for (uint64_t left = rows->chosen; left;) {
        const tg_record *row = batch_take(rows, &left);
        const type_plan *plan = &whole->plans[row->kind];
        group *own = self->only[row->kind];
        if (!own && (plan->lacks_key || !(own = find_group(self, clock, row)))) {
            self->left_out++;
            continue;
        }
        own->records++;
        own->bytes += row->raw.size + line_end;
        add_fields(plan, own, row);
        if (whole->has_late_keys) {
            add_times(self, clock, own, &own->summaries[self->groups.width - 1], row);
        } else if (plan->timing == UNTIMED) {
            uses_clock = true;
        } else if (plan->timing == OTHERWISE_TIMED || !add_float_times(self, plan, own, row)) {
            add_times(self, clock, own, &self->times, row);
        }
    }
    if (uses_clock && clock->is_set)
        summary_add_integer(&self->times, clock->now + self->correction);
    if (self->groups.groups.count >= MOST_GROUPS_OF_A_THREAD) merge_groups(self);
}

/* ---- Partitions ---- */

static void begin(op_state *state) {
    *(group_state *)state =
        (group_state){*state, op_table_plan(state->op, state->partition->table)->whole,
                      .first = INFINITY, .last = -INFINITY};
}

static void merge(op_state *state) {
    group_state *self = (group_state *)state;
    grouping *result = &self->whole->result;
    if (self->only) merge_groups(self);
    convert_float_times(self);
    job_lock();
    self->whole->has_input = true;
    result->files += !state->worker && !state->partition->file->part.begin &&
                     (self->has_rows || ((grouper *)state->op)->view != VIEW_SPANS);
    result->left_out += self->left_out;
    summary_merge(&result->times, &self->times);
    job_unlock();
    release(self->key.items);
}

static void pack_totals(op *base, tg_buffer *out) {
    const grouper *self = (grouper *)base;
    for (size_t i = 0; i < self->all.count; i++) {
        grouping *own = &self->all.items[i]->result;
        group_table *table = &own->groups;
        uint64_t head[] = {self->all.items[i]->has_input, own->files, own->left_out,
                           table->groups.count};
        PACK(out, head);
        summary_pack(&own->times, out);
        for (group **each = table->groups.items; each < ARRAY_END(table->groups); each++) {
            pack_bytes(out, key_of(table, *each), (*each)->key_size * sizeof(uint64_t));
            group_pack(*each, table->width, out);
        }
        groups_free(table);
    }
}

static void unpack_totals(op *base, tg_string later) {
    for (totals **each = ((grouper *)base)->all.items; later.size; each++) {
        grouping *own = &(*each)->result;
        (*each)->has_input |= unpack_word(&later);
        own->files += unpack_word(&later);
        own->left_out += unpack_word(&later);
        size_t groups = unpack_word(&later);
        summary_merge_packed(&own->times, &later);
        while (groups--) {
            tg_string key = unpack_bytes(&later);
            group *found =
                groups_find(&own->groups, (const void *)key.data, key.size / sizeof(uint64_t));
            group_merge_packed(found, own->groups.width, &later);
        }
    }
}

/* ---- The end ---- */

/* Looks up the late key at `*at` in a row that has nothing but its ids. NULL if it is absent. */
static const void *late_value(const totals *self, size_t index, const uint64_t **at, char *row,
                              const tg_type **type) {
    uint64_t head = key_take_value(at).as.bits;
    const late_key *key = &self->plans[(uint32_t)head].late[index];
    for (const tg_field *id = key->ids.items; id < ARRAY_END(key->ids); id++) {
        uint64_t bits = key_take_value(at).as.bits;
        memcpy(row + id->offset, &bits, id->type->size);
        if (id->has_offset) row[id->has_offset] = true;
    }
    uint32_t where = (uint32_t)(head >> 32);
    *type = key->path->field.type;
    return tg_path_value(key->path, (tg_origin){where, where}, (void *)row);
}

static void name_groups(totals *self) {
    grouping *result = &self->result;
    group_table by_id = result->groups;
    result->groups = groups_new(by_id.width - 1);
    char *row = allocate(1, self->records->row_size);
    group_key named = {0}, normal = {0};
    for (group **each = by_id.groups.items; each < ARRAY_END(by_id.groups); each++) {
        const uint64_t *at = key_of(&by_id, *each);
        bool has_key = true;
        named.count = 0;
        for (size_t i = 0; has_key && i < result->keys.count; i++) {
            any_value own = *at == TYPE_NULL ? (any_value){0} : key_take_value(&at);
            const void *value = own.type ? &own.as : late_value(self, i, &at, row, &own.type);
            if (value) key_add_value(&named, own.type, value);
            has_key = value;
        }
        if (!has_key) {
            result->left_out += (*each)->records;
            continue;
        }
        key_normalise(&normal, named.items, named.count);
        group_merge(groups_find(&result->groups, normal.items, normal.count), *each,
                    result->groups.width);
        summary_merge(&result->times, &(*each)->summaries[result->groups.width]);
    }
    groups_free(&by_id);
}

static bool may_lack(const totals *self, size_t key) {
    bool found = false;
    for (size_t kind = 0; kind < self->records->types.count; kind++) {
        const bound_item *own = &self->plans[kind].keys[key];
        found |= self->records->types.items[kind].may_occur &&
                 (!own->field.type || own->field.has_offset || own->formula ||
                  self->plans[kind].late[key].path);
    }
    return found;
}

static void note_left_out(const grouper *self, const totals *own) {
    const grouping *result = &own->result;
    if (!result->left_out) return;
    tg_buffer names = new_buffer();
    for (size_t i = 0; i < result->keys.count; i++) {
        if (i == self->keys.count || may_lack(own, i))
            tg_buffer_printf(&names, "%s'%s'", names.size ? " or no " : "", result->keys.items[i]);
    }
    bool is_one = result->left_out == 1;
    job_report_at(TG_NOTE, NULL, 0, "%" PRIu64 " %s %s%s no %s, and %s left out", result->left_out,
                  own->records->format_name, result->row_name, is_one ? " has" : "s have",
                  names.data, is_one ? "is" : "are");
}

static int by_format(const void *a, const void *b) {
    return strcmp((*(totals *const *)a)->records->format_name,
                  (*(totals *const *)b)->records->format_name);
}

static void finish(op *base) {
    const grouper *self = (grouper *)base;
    job_begin_pass(0); /* so that a host wipes its progress line */
    job_remark_on_unlisted();
    job_list_all_notes();
    ARRAY_SORT(self->all, by_format);
    for (totals **each = self->all.items; each < ARRAY_END(self->all); each++) {
        if (!(*each)->has_input) continue;
        if ((*each)->has_late_keys) name_groups(*each);
        note_left_out(self, *each);
        emit_groups(&(*each)->result, base);
    }
}

op *group_op(const record_query *wanted) {
    if (!wanted->groups) return NULL;
    grouper *self = op_new(sizeof *self, (op){prepare, .check = check, begin, merge, add_rows,
                                              .pack = pack_totals, unpack_totals, finish,
                                              .state_size = sizeof(group_state), true});
    self->view = wanted->view;
    self->parser = query_parser_new();
    self->keys = parse_fields(self->parser, "--by", wanted->keys);
    self->bucket = wanted->bucket ? (picoseconds)step_of_bucket(wanted->bucket) * 1000 : 0;
    for (const list_item *key = self->keys.items; key < ARRAY_END(self->keys); key++) {
        bool is_taken = self->bucket && !strcmp(key->name, BUCKET_KEY);
        for (const list_item *other = self->keys.items; other < key; other++)
            is_taken |= !strcmp(other->name, key->name);
        if (is_taken)
            refuse(self->parser, key->at, NULL, "two keys have the name '%.80s'", key->name);
    }
    return &self->op;
}
