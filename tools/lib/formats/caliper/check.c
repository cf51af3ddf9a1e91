#include "check.h"

#include "stream.h"

static const tg_rule rules[] = {
    [CALI_UNDEFINED_ATTRIBUTE] = {"undefined-attribute", TG_ERROR,
                                  "attr does not name an attribute"},
    [CALI_VALUE_TYPE] = {"value-type", TG_ERROR, "the value does not fit its attribute's type"},
};

typedef struct checked_file {
    cali_tree tree;
    cali_stream stream;
} checked_file;

static void *begin_file(const check_settings *settings, void *run, const input *file) {
    (void)run;
    checked_file *self = allocate(1, sizeof *self);
    cali_tree_init(&self->tree);
    self->stream = (cali_stream){&self->tree, .name = file->name};
    for (size_t fault = 0; fault < CALI_FAULT_COUNT; fault++) {
        bool is_own = fault < TG_COUNT(rules);
        self->stream.muted[fault] = !is_own || settings->allowed[fault];
        if (is_own) self->stream.rules[fault] = rules[fault].name;
    }
    return self;
}

static void check(void *state, const tg_record *batch, size_t count) {
    checked_file *self = state;
    const caliper_record *records = (const caliper_record *)batch;
    for (const caliper_record *record = records; record < records + count; record++) {
        if (record->kind == caliper_kind_Node) {
            cali_stream_define(&self->stream, record);
        } else if (record->kind != caliper_kind_Unknown) {
            cali_stream_check(&self->stream, record);
        }
    }
}

static void end_file(void *state, bool damaged) {
    checked_file *self = state;
    (void)damaged;
    cali_stream_end(&self->stream);
    cali_tree_free(&self->tree);
    release(self);
}

static void doubt(void *state) {
    ((checked_file *)state)->stream.muted[CALI_UNDEFINED_ATTRIBUTE] = true;
}

static const char *const fields[] = {"id", "attr", "data", "parent", "ref", NULL};

const checker caliper_checker = {&caliper_format,
                                 fields,
                                 rules,
                                 TG_COUNT(rules),
                                 .begin_file = begin_file,
                                 .check = check,
                                 .end_file = end_file,
                                 .doubt = doubt};
