#include "view.h"

#include "runtime/base/text.h"
#include "tools/lib/context/job.h"

/* All that is known of one name, be it an attribute's or a label's. */
typedef struct cali_name {
    bool is_selected;
    const char *alias;
    uint64_t conditions;
    size_t attribute_count;
    cali_label *label;
    size_t keys; /* how many labels have wanted it as their key */
} cali_name;

/* The result is valid until the next call. */
static cali_name *name_of(cali_view *self, tg_string text) {
    uint64_t id = tg_id_map_name(&self->name_indices, text);
    uint64_t *place = id_map_put(&self->name_indices, id);
    if (!*place) {
        ARRAY_PUSH(self->names, (cali_name){0});
        *place = self->names.count;
    }
    return &self->names.items[*place - 1];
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

/* `name` must outlive the view. */
static cali_label *label_for(cali_view *self, tg_string name) {
    const char *alias = name_of(self, name)->alias;
    tg_string text = alias ? string_of(alias) : name;
    cali_name *known = name_of(self, text);
    if (known->label) return known->label;
    cali_label *label = known->label = allocate(1, sizeof *label);
    label->text = text;

    label->index = (uint32_t)self->labels.count;
    label->key = claim_key(self, text);

    ARRAY_PUSH(self->labels, label);
    return label;
}

static void select_name(cali_view *self, tg_string name) {
    self->has_selection = name_of(self, name)->is_selected = true;
    label_for(self, name);
}

static void select_listed_names(cali_view *self) {
    for (size_t i = 0; i < self->query->selected.count; i++) {
        select_name(self, string_of(self->query->selected.items[i]));
    }
}

void cali_view_init(cali_view *self, const cali_query *query) {
    *self = (cali_view){.query = query};
    self->name_indices = new_id_map();
    for (size_t i = 0; i < query->aliases.count; i++) {
        name_of(self, string_of(query->aliases.items[i].name))->alias =
            query->aliases.items[i].label;
    }
    if (query->has_selection) select_listed_names(self);
    for (size_t i = 0; i < query->conditions.count; i++) {
        const cali_condition *condition = &query->conditions.items[i];
        name_of(self, string_of(condition->name))->conditions |= 1ULL << i;
        /* NOT before '<' or '>' turns the comparison round, and still needs a value to meet it. */
        bool forbids = condition->negated && condition->comparison <= CALI_EQUAL;
        *(forbids ? &self->forbidden : &self->required) |= 1ULL << i;
    }
}

void cali_view_select_globals(cali_view *self, const cali_tree *tree) {
    if (self->query->has_selection) return;
    select_listed_names(self); /* those before a `*` */
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const cali_attribute *attribute = tree->nodes.items[i]->defines;
        if (!attribute || name_of(self, attribute->name)->attribute_count++) continue;
        if (attribute->flags & CALI_GLOBAL) select_name(self, attribute->name);
    }
}

/* ---- Conditions ---- */

static bool meets(const cali_condition *condition, const cali_value *value,
                  const cali_value *operand) {
    if (condition->comparison == CALI_EXISTS) return true;
    if (cali_values_equal(value, operand)) {
        return condition->comparison == CALI_EQUAL || condition->negated;
    }
    if (condition->comparison == CALI_EQUAL) return false;
    int order = cali_compare_values(value, operand);
    return (condition->comparison == CALI_LESS) != condition->negated ? order < 0 : order > 0;
}

static uint64_t conditions_met(const cali_view *self, const cali_pair *pair) {
    uint64_t met = 0;
    for (uint64_t left = pair->attribute->conditions; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        bool holds = meets(&self->query->conditions.items[i], &pair->value, &self->operands[i]);
        met |= (uint64_t)holds << i;
    }
    return met;
}

bool cali_view_passes(const cali_view *self, const cali_entry *entries, size_t count) {
    uint64_t met = 0;
    for (size_t i = 0; i < count; i++) {
        met |= entries[i].node ? entries[i].node->met : conditions_met(self, &entries[i].pair);
    }
    return (met & (self->required | self->forbidden)) == self->required;
}

static void read_operands(cali_view *self, const cali_attribute *attribute, const char *file,
                          uint64_t line) {
    for (uint64_t left = attribute->conditions; left; left &= left - 1) {
        int i = __builtin_ctzll(left);
        const cali_condition *condition = &self->query->conditions.items[i];
        if (!condition->value) continue;
        self->operands[i] = cali_parse_operand(attribute->type, condition->value);
        if (cali_parse_value(attribute->type, string_of(condition->value), &(cali_value){0}))
            continue;
        job_report_at(TG_WARNING, file, line,
                      "a condition compares '%s' with '%s', which is not %s", condition->name,
                      condition->value, cali_type_description(attribute->type));
    }
}

/* ---- Marking ---- */

/* As in cali-query, a condition is about the first attribute of its name alone. */
static void mark_attribute(cali_view *self, cali_attribute *attribute, const char *file,
                           uint64_t line) {
    cali_name *name = name_of(self, attribute->name);
    if (++name->attribute_count == 1) {
        attribute->conditions = name->conditions;
        read_operands(self, attribute, file, line);
    } else if (name->conditions) {
        job_report_at(TG_WARNING, file, line,
                      "'%.*s' differs in type, flags or metadata from an earlier attribute of that "
                      "name, and conditions see only the first",
                      (int)attribute->name.size, attribute->name.data);
    }
    if (name->is_selected || !self->has_selection)
        attribute->label = label_for(self, attribute->name);
}

/* Attributes go first, because the built-in nodes come before theirs. */
void cali_view_mark(cali_view *self, cali_tree *tree, const char *file, uint64_t line) {
    for (size_t i = self->marked; i < tree->nodes.count; i++) {
        cali_attribute *attribute = tree->nodes.items[i]->defines;
        if (attribute) mark_attribute(self, attribute, file, line);
    }
    for (; self->marked < tree->nodes.count; self->marked++) {
        cali_node *node = tree->nodes.items[self->marked];
        const cali_node *parent = node->parent;
        node->met = conditions_met(self, &node->pair) | (parent ? parent->met : 0);
        node->printed = node->pair.attribute->label ? node : parent ? parent->printed : NULL;
    }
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
    if (steps.count > 1) qsort(steps.items, steps.count, sizeof(step), compare_steps);
    for (size_t i = 0; i < steps.count; i++) ARRAY_PUSH(*out, *steps.items[i].pair);
    release(steps.items);
}
