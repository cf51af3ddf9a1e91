/* --sort: orders each table by one column, and then by its keys. It keeps only the rows' addresses,
 * so it takes the rows that another operator has held. */
#include "group.h"
#include "tools/lib/job/arrays.h"

typedef ARRAY(const tg_record *) row_list;

typedef struct sorted_table {
    const schema *table;
    const tg_field *column; /* NULL if the table has none of that name */
    bool is_key, descends, has_come;
    row_list rows;
} sorted_table;

typedef struct sort {
    op op;
    const char *text, *name;
    bool ascends, descends;       /* as the text says */
    ARRAY(sorted_table *) tables; /* in the order of their coming */
} sort;

typedef struct sort_state {
    op_state state;
    row_list rows;
} sort_state;

/* ---- The column ---- */

/* The first field of that name after `after`, which may be NULL. */
static const tg_field *find_column(const schema *table, const char *name, const tg_field *after) {
    const tg_record_type *type = &table->types.items->all;
    for (const tg_field *each = after ? after + 1 : type->fields;
         each < type->fields + type->field_count; each++) {
        if (!strcmp(each->name, name)) return each;
    }
    return NULL;
}

static schema *prepare(op *base, schema *table) {
    const sort *self = (sort *)base;
    sorted_table *own = op_table_plan(base, table)->whole = allocate(1, sizeof *own);
    *own = (sorted_table){table, .column = find_column(table, self->name, NULL)};
    for (size_t i = 0; own->column && i < table->keys.count; i++)
        own->is_key |= table->keys.items[i].offset == own->column->offset;
    own->descends = self->descends || (!self->ascends && !own->is_key);
    return table;
}

static void check(op *base, const schema_list *tables, bool is_final) {
    const sort *self = (sort *)base;
    for (size_t i = 0; i < tables->count; i++) {
        const sorted_table *own = op_table_plan(base, tables->items[i])->whole;
        if (!own->column) continue;
        if (is_final && self->text && !own->is_key &&
            find_column(own->table, self->name, own->column)) {
            bool is_key = find_column(own->table, format_text("by.%s", self->name), NULL);
            job_report_at(TG_NOTE, NULL, 0,
                          "--sort takes '%s' for the usual column; yours is '%s%s%s'", self->name,
                          is_key ? "by." : "", self->name, is_key ? "" : ".total");
        }
        return;
    }
    job_fail("--sort takes count, bytes, total, mean, max, a key of --by, or a number of --fields "
             "as in FIELD.total; not '%s'",
             self->text);
}

/* ---- Sorting ---- */

static int compare_key(const tg_field *key, const tg_record *a, const tg_record *b) {
    return compare_values(tg_field_value(key, a), tg_field_value(key, b));
}

/* NaN counts as absent. */
TG_INLINE tg_scalar number_in(const tg_field *column, const tg_record *row) {
    const void *value = column ? tg_field_value(column, row) : NULL;
    if (!value) return (tg_scalar){0};
    const tg_type *type = column->type;
    value = unwrap(&type, value);
    tg_scalar number = scalar_value(type, value);
    return number.kind == TG_SCALAR_REAL && __builtin_isnan(number.real) ? (tg_scalar){0} : number;
}

/* Rows that lack the value come last. */
static int compare_rows(const void *left, const void *right, void *context) {
    const sorted_table *self = context;
    const tg_record *a = *(const tg_record *const *)left, *b = *(const tg_record *const *)right;
    int order;
    if (self->is_key) {
        order = compare_key(self->column, a, b);
    } else {
        tg_scalar x = number_in(self->column, a), y = number_in(self->column, b);
        if (!x.kind != !y.kind) return x.kind ? -1 : 1;
        unsigned outcome = x.kind ? tg_order(x, y) : TG_EQUAL;
        order = (outcome == TG_GREATER) - (outcome == TG_LESS);
    }
    if (order) return self->descends ? -order : order;
    for (size_t i = 0; !order && i < self->table->keys.count; i++)
        order = compare_key(&self->table->keys.items[i], a, b);
    return order;
}

static void hold(op_state *state, batch *rows) {
    for (uint64_t left = rows->chosen; left;)
        ARRAY_PUSH(((sort_state *)state)->rows, batch_take(rows, &left));
}

static void merge(op_state *state) {
    sorted_table *own = op_table_plan(state->op, state->partition->table)->whole;
    const row_list *rows = &((sort_state *)state)->rows;
    if (!own->has_come) ARRAY_PUSH(((sort *)state->op)->tables, own);
    own->has_come = true;
    for (size_t i = 0; i < rows->count; i++) ARRAY_PUSH(own->rows, rows->items[i]);
    release(rows->items);
}

static double size_in(const tg_field *column, const tg_record *row) {
    if (!number_in(column, row).kind) return 0;
    double size = __builtin_fabs(tg_as_real(number_in(column, row)));
    return __builtin_isfinite(size) ? size : 0;
}

/* A group's share, which was one of the count, becomes one of the column. */
static void set_shares(const sorted_table *own) {
    long double sum = 0;
    ARRAY_EACH(const tg_record *const, row, own->rows) sum += size_in(own->column, *row);
    ARRAY_EACH(const tg_record *const, row, own->rows)
        ((group_row *)*row)->share = sum > 0 ? size_in(own->column, *row) / (double)sum : 0;
}

static void finish(op *base) {
    const sort *self = (sort *)base;
    for (size_t i = 0; i < self->tables.count; i++) {
        sorted_table *own = self->tables.items[i];
        if (own->rows.count) {
            qsort_r(own->rows.items, own->rows.count, sizeof(tg_record *), compare_rows, own);
            if (!own->is_key && !number_in(own->column, own->rows.items[0]).kind) {
                job_report_at(TG_NOTE, NULL, 0, "no row of %s has a '%s' to sort by",
                              own->table->format_name, self->name);
            } else if (!own->is_key && own->column->offset != offsetof(group_row, share)) {
                set_shares(own);
            }
        }
        op_emit(base, own->table, own->rows.items, own->rows.count);
    }
}

static bool drop_suffix(char *name, const char *suffix) {
    size_t size = strlen(name), own = strlen(suffix);
    if (size <= own || strcmp(name + size - own, suffix) != 0) return false;
    name[size - own] = '\0';
    return true;
}

op *sort_op(const record_query *wanted) {
    if (!wanted->groups) return NULL;
    sort *self = op_new(sizeof *self, (op){prepare, .check = check, .merge = merge, hold,
                                           .finish = finish, .state_size = sizeof(sort_state),
                                           .holds_rows = true, FILES_ONE_BY_ONE, "--sort"});
    self->text = wanted->order;
    char *name = format_text("%s", self->text ? self->text : wanted->bucket ? BUCKET_KEY : "count");
    self->ascends = drop_suffix(name, ":asc");
    self->descends = !self->ascends && drop_suffix(name, ":desc");
    self->name = name;
    return &self->op;
}
