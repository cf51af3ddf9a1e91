#include "view.h"

#include "caliper.h"
#include "runtime/base/text.h"

static cali_name *name_of(cali_view *self, tg_string text) {
    uint64_t id = tg_id_map_name(&self->names.numbers, text);
    return *KEYED_ITEM(self->names, id, allocate(1, sizeof(cali_name)));
}

cali_name *cali_view_use(cali_view *self, const char *text) {
    cali_name *name = name_of(self, string_of(text));
    name->text = string_of(text);
    name->is_used = true;
    return name;
}

const cali_attribute *cali_view_require(cali_view *self, const char *text) {
    cali_name *name = cali_view_use(self, text);
    if (!name->attribute && !name->was_missed)
        job_report_at(TG_WARNING, NULL, 0, "there is no attribute '%s'", text);
    name->was_missed = true;
    return name->attribute;
}

/* Names that differ only in bytes that are not UTF-8 are told apart by "_2", "_3" and so on. */
static char *claim_key(cali_view *self, tg_string text) {
    tg_buffer key = new_buffer();
    tg_append_utf8(&key, text);
    for (size_t rivals; (rivals = name_of(self, (tg_string){key.data, key.size})->keys++);)
        tg_buffer_printf(&key, "_%zu", rivals + 1);
    tg_buffer_append(&key, "", 1);
    return key.data;
}

tg_string cali_view_title(cali_view *self, tg_string name) {
    const char *alias = name_of(self, name)->alias;
    return alias ? string_of(alias) : name;
}

const cali_attribute *cali_view_first(cali_view *self, const cali_attribute *attribute) {
    return name_of(self, attribute->name)->attribute;
}

/* `name` must outlive the view. */
static cali_label *label_for(cali_view *self, tg_string name) {
    tg_string text = cali_view_title(self, name);
    cali_name *known = name_of(self, text);
    if (known->label) return known->label;
    cali_label *label = known->label = allocate(1, sizeof *label);
    label->text = text;
    label->index = (uint32_t)self->labels.count;
    label->key = claim_key(self, text);
    ARRAY_PUSH(self->labels, label);
    return label;
}

static void select_names(cali_view *self, size_t path_place) {
    const cali_words *names = &self->query->selected;
    self->has_selection = self->query->has_selection && (names->count || path_place);
    if (path_place && !self->has_selection) {
        self->path.label = label_for(self, string_of("path"));
        name_of(self, self->path.label->text)->label = NULL; /* an attribute gets its own */
    }
    for (size_t i = 0; self->has_selection && i <= names->count; i++) {
        if (i + 1 == path_place) self->path.label = label_for(self, string_of("path"));
        if (i == names->count) break;
        name_of(self, string_of(names->items[i]))->is_selected = true;
        label_for(self, string_of(names->items[i]));
    }
}

void cali_view_init(cali_view *self, const cali_query *query, cali_tree *tree, bool is_typed) {
    schema *table = schema_new("snapshots", caliper_format.name);
    *self = (cali_view){query, tree, table, is_typed, .path.type = CALI_STRING};
    self->names.numbers = new_id_map();
    ARRAY_EACH(const cali_alias, given, query->aliases) {
        cali_name *name = name_of(self, string_of(given->name));
        if (given->label) name->alias = given->label;
        if (given->unit) name->unit = given->unit;
    }
    select_names(self, is_typed ? query->path_place : 0);
    for (size_t i = 0; i < query->conditions.count; i++) {
        const cali_condition *condition = &query->conditions.items[i];
        cali_view_use(self, condition->name)->conditions |= 1ULL << i;
        /* NOT before '<' or '>' turns the comparison round, and still needs a value to meet it. */
        if (!condition->negated || condition->comparison > CALI_EQUAL) self->required |= 1ULL << i;
    }
}

static int by_name_then_age(const void *left, const void *right) {
    const cali_attribute *a = *(const cali_attribute *const *)left;
    const cali_attribute *b = *(const cali_attribute *const *)right;
    unsigned order = tg_order_strings(a->name, b->name);
    return (order == TG_EQUAL ? a->node->id < b->node->id : order == TG_LESS) ? -1 : 1;
}

/* cali-query lists only one of the three built-in attributes. */
cali_attributes cali_attributes_by_name(const cali_tree *tree) {
    cali_attributes all = {0};
    ARRAY_PUSH(all, tree->nodes.items[CALI_NAME_ID]->defines);
    for (size_t i = CALI_BUILT_IN_IDS; i < tree->nodes.count; i++) {
        if (tree->nodes.items[i]->defines) ARRAY_PUSH(all, tree->nodes.items[i]->defines);
    }
    qsort(all.items, all.count, sizeof(cali_attribute *), by_name_then_age);
    size_t kept = 1;
    for (size_t i = 1; i < all.count; i++) {
        if (tg_order_strings(all.items[i]->name, all.items[kept - 1]->name) != TG_EQUAL)
            all.items[kept++] = all.items[i];
    }
    all.count = kept;
    return all;
}

/* ---- Conditions ---- */

static bool meets(const cali_condition *condition, const any_value *value,
                  const any_value *operand) {
    if (condition->comparison == CALI_EXISTS) return true;
    if (cali_values_equal(value, operand))
        return condition->comparison == CALI_EQUAL || condition->negated;
    if (condition->comparison == CALI_EQUAL) return false;
    if (value->type == CALI_DOUBLE && operand->type == CALI_DOUBLE &&
        __builtin_isunordered(value->as.real, operand->as.real))
        return false;
    int order = cali_order_values(value, operand);
    return (condition->comparison == CALI_LESS) != condition->negated ? order < 0 : order > 0;
}

static uint64_t conditions_met(const cali_view *self, const cali_pair *pair) {
    uint64_t met = 0;
    for (uint64_t left = pair->attribute->meaning->conditions; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        bool holds = meets(&self->query->conditions.items[i], &pair->value, &self->operands[i]);
        met |= (uint64_t)holds << i;
    }
    return met;
}

bool cali_view_passes(const cali_view *self, uint64_t conditions, const cali_entries *row) {
    uint64_t met = 0;
    for (const cali_entry *entry = row->items, *end = ARRAY_END(*row); entry < end; entry++) {
        if (entry->node) {
            met |= entry->node->met;
        } else if (entry->pair.attribute->meaning->conditions) {
            met |= conditions_met(self, &entry->pair);
        }
    }
    return !((met ^ self->required) & conditions);
}

static void read_operands(cali_view *self, cali_attribute *attribute, const char *file,
                          uint64_t line) {
    for (uint64_t left = attribute->meaning->conditions; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        const cali_condition *condition = &self->query->conditions.items[i];
        if (!condition->value) continue;
        self->operands[i] = cali_parse_operand(attribute->type, condition->value);
        if (cali_parse_value(attribute->type, string_of(condition->value), &(any_value){0}))
            continue;
        attribute->has_warning = true;
        if (self->is_quiet) continue;
        job_report_at(TG_WARNING, file, line,
                      "a condition compares '%s' with '%s', which is not %s", condition->name,
                      condition->value, cali_types[cali_type_number(attribute->type)].description);
    }
}

/* ---- Marking ---- */

/* A key also takes in the attributes that it describes. */
static bool is_key(const cali_attribute *attribute) {
    bool found = attribute->meaning->is_key;
    for (const cali_node *node = attribute->node; node && !found; node = node->parent)
        found = node->pair.attribute->meaning && node->pair.attribute->meaning->is_key;
    return found;
}

static bool is_key_on_path(const cali_view *self, const cali_attribute *attribute) {
    return attribute->is_key || !self->query->has_keys ||
           (self->query->groups_by_path && attribute->flags & CALI_NESTED);
}

static void mark_attribute(cali_view *self, cali_attribute *attribute, const char *file,
                           uint64_t line) {
    static const cali_name nothing = {0};
    cali_name *name = name_of(self, attribute->name);
    attribute->meaning = name->attribute ? &nothing : name;
    attribute->is_key = is_key(attribute);
    read_operands(self, attribute, file, line);
    if (name->is_selected || !self->has_selection)
        attribute->label = label_for(self, attribute->name);
    if (!name->attribute) {
        name->attribute = attribute;
    } else if (name->is_used && !(self->query->adds_globals && attribute->flags & CALI_GLOBAL)) {
        attribute->has_warning = true;
        if (self->is_quiet) return;
        job_report_at(TG_WARNING, file, line,
                      "'%.*s' differs in type, flags or metadata from an earlier attribute of that "
                      "name, and the query sees only the first",
                      (int)attribute->name.size, attribute->name.data);
    }
}

/* Attributes go first, because the built-in nodes come before theirs. */
void cali_view_mark(cali_view *self, const char *file, uint64_t line) {
    const cali_tree *tree = self->tree;
    for (size_t i = self->marked; i < tree->nodes.count; i++) {
        cali_attribute *attribute = tree->nodes.items[i]->defines;
        if (attribute) mark_attribute(self, attribute, file, line);
    }
    for (; self->marked < tree->nodes.count; self->marked++) {
        static const cali_node above_roots = {0};
        cali_node *node = tree->nodes.items[self->marked];
        const cali_node *parent = node->parent ? node->parent : &above_roots;
        node->met = conditions_met(self, &node->pair) | parent->met;
        node->printed = node->pair.attribute->label ? node : parent->printed;
        node->key = is_key_on_path(self, node->pair.attribute) ? node : parent->key;
    }
}

const cali_attribute *cali_view_define(cali_view *self, const cali_name *name, const tg_type *type,
                                       unsigned flags) {
    if (name->attribute) return name->attribute;
    job_lock();
    cali_tree_add_attribute(self->tree, name->text.data, type,
                            flags | CALI_AS_VALUE | CALI_SKIP_EVENTS, name->alias, name->unit);
    cali_view_mark(self, NULL, 0);
    job_unlock();
    return name->attribute;
}

/* ---- Paths ---- */

typedef struct step {
    const cali_pair *pair;
    size_t height; /* above the leaf */
} step;

static int compare_steps(const void *left, const void *right) {
    const step *a = left, *b = right;
    uint64_t age_a = a->pair->attribute->age, age_b = b->pair->attribute->age;
    if (age_a != age_b) return age_a > age_b ? -1 : 1;
    return a->height > b->height ? -1 : 1;
}

void cali_append_printed_pairs(cali_pairs *out, const cali_entry *entry) {
    if (!entry->node) {
        if (entry->pair.attribute->label) ARRAY_PUSH(*out, entry->pair);
        return;
    }
    ARRAY(step) steps = {0};
    for (const cali_node *node = entry->node->printed; node;
         node = node->parent ? node->parent->printed : NULL) {
        ARRAY_PUSH(steps, (step){&node->pair, steps.count});
    }
    ARRAY_SORT(steps, compare_steps);
    for (size_t i = 0; i < steps.count; i++) ARRAY_PUSH(*out, *steps.items[i].pair);
    release(steps.items);
}
