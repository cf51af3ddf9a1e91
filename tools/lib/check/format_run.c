#include "format_run.h"

#include "adapter.h"
#include "tools/lib/job/arrays.h"
#include "tools/lib/job/tasks.h"
#include "tools/lib/run/driver.h"

#include <tracegram/internal/rules.h>
#include <tracegram/internal/scan.h>

/* The part of a batch that the rules are checking, and that the checker has yet to see. */
typedef struct backlog {
    const checker *extra;
    void *state;
    const tg_record *records;
    size_t count;
} backlog;

/* A validator whose findings reach the job. */
typedef struct rule_check {
    tg_validator *validator;
    backlog behind;
    tg_counts listed;
    unsigned ended_tables;
    bool met_dialect; /* its lines are skipped, and may define the ids that seem to be missing */
} rule_check;

/* One that was checked beside earlier files, and whose ids wait to be merged. */
typedef struct checked_file {
    const input_path *path;
    rule_check *rules;
} checked_file;

struct format_run {
    const tg_format *format;
    const check_choice *choice;
    rule_check *shared; /* NULL if each file has its own */
    ARRAY(checked_file) unmerged;
    id_owners *owners;
    const checker *extra;
    check_settings settings;
    void *state;
};

bool is_allowed(const check_choice *self, const char *rule) {
    for (size_t i = 0; i < self->allowed_count; i++) {
        if (!strcmp(self->allowed[i], rule)) return true;
    }
    return false;
}

static size_t spanning_tables(const tg_format *format) {
    size_t count = 0;
    for (size_t i = 0; i < format->engine->id_table_count; i++)
        count += format->engine->spans_files[i];
    return count;
}

bool checks_files_apart(const tg_format *format, const checker *extra, const id_owners *owners) {
    return !format->engine->ids_need_order && !(owners && spanning_tables(format)) &&
           !(extra && extra->keeps_whole_file);
}

bool checks_whole_runs(const tg_format *format, const checker *extra) {
    return spanning_tables(format) || (extra && (extra->begin_run || extra->format != format));
}

bool checks_lines_apart(const tg_format *format, const checker *extra) {
    return !extra && !format->engine->rules_need_order &&
           spanning_tables(format) == format->engine->id_table_count;
}

/* ---- The grammar's rules ---- */

/* So findings come in the order of their lines, wherever the threads have ended a batch. */
static void catch_up(backlog *self, uint64_t line) {
    size_t count = self->count;
    while (count && tg_record_at(self->extra->format, self->records, count - 1)->line >= line)
        count--;
    if (!count) return;
    const tg_record *first = self->records;
    self->records = tg_record_at(self->extra->format, first, count);
    self->count -= count; /* now, since a checker that feeds the rules comes back here */
    self->extra->check(self->state, first, count);
}

static void on_finding(void *context, const tg_diagnostic *diagnostic) {
    rule_check *self = context;
    catch_up(&self->behind, diagnostic->line);
    ++*(diagnostic->severity == TG_ERROR ? &self->listed.errors : &self->listed.warnings);
    job_report(diagnostic);
}

static rule_check *begin_rules(const format_run *run) {
    rule_check *self = allocate(1, sizeof *self);
    tg_options options = {on_finding, self, .max_diagnostics = job_get_host()->max_diagnostics,
                          .allocator = runtime_allocator()};
    self->validator = must(tg_validator_new(run->format, &options));
    for (size_t i = 0; i < run->choice->allowed_count; i++)
        tg_validator_allow(self->validator, run->choice->allowed[i]);
    return self;
}

static void drop_rules(rule_check *self) {
    tg_validator_delete(self->validator);
    release(self);
}

static void end_rules(void *context) {
    rule_check *self = context;
    if (!self->met_dialect && tg_validator_finish(self->validator) == TG_NO_MEMORY) out_of_memory();
    tg_counts found = tg_validator_counts(self->validator);
    job_count((tg_counts){.errors = found.errors - self->listed.errors,
                          .warnings = found.warnings - self->listed.warnings});
    drop_rules(self);
}

/* Takes the earliest out, unless it comes after `last`. */
static rule_check *take_unmerged(format_run *self, const input_path *last) {
    job_lock();
    checked_file *first = self->unmerged.items;
    ARRAY_EACH(checked_file, each, self->unmerged) {
        if (each->path < first->path) first = each;
    }
    rule_check *rules =
        self->unmerged.count && (!last || first->path <= last) ? first->rules : NULL;
    if (rules) *first = self->unmerged.items[--self->unmerged.count];
    job_unlock();
    return rules;
}

void format_run_merge(format_run *self, const input_path *last) {
    for (rule_check *rules; (rules = take_unmerged(self, last));) {
        tg_validator_merge(self->shared->validator, rules->validator);
        self->shared->met_dialect |= rules->met_dialect;
        end_rules(rules);
    }
}

/* ---- One file ---- */

typedef struct file_check {
    const format_run *run;
    input *in;
    tg_validator *validator;
    check_settings settings;
    rule_check **prefilters; /* by worker */
    void *state;             /* the checker's */
    const char *new_type;    /* that the checker does not know */
} file_check;

static void prefilter_records(void *context, unsigned worker, const tg_record *records,
                              size_t count, tg_buffer *notes) {
    file_check *self = context;
    if (!self->prefilters[worker]) self->prefilters[worker] = begin_rules(self->run);
    tg_validator_prefilter(self->prefilters[worker]->validator, records, count, notes);
}

static bool take_notes(void *context, const char *data, size_t size) {
    file_check *self = context;
    uint64_t last_line = last_checked_line(self->in);
    for (const tg_rule_note *note = (const void *)data;
         (const char *)note < data + size && note->record.line <= last_line;
         note = tg_next_note(note))
        tg_validator_take_note(self->validator, note);
    return true;
}

static void prefilter_on_workers(file_check *self) {
    unsigned threads = self->in->settings->threads;
    self->prefilters = allocate(threads, sizeof(rule_check *));
    input_map(self->in, &(tg_mapper){prefilter_records, take_notes, self});
    for (unsigned i = 0; i < threads; i++) {
        if (self->prefilters[i]) end_rules(self->prefilters[i]);
    }
    release(self->prefilters);
}

static void digest_records(void *context, unsigned worker, const tg_record *records, size_t count,
                           tg_buffer *out) {
    const file_check *self = context;
    (void)worker;
    self->run->extra->digest(self->state, records, count, out);
}

static bool absorb_digests(void *context, const char *data, size_t size) {
    const file_check *self = context;
    self->run->extra->absorb(self->state, (tg_string){data, size});
    return true;
}

static adapter *new_adapter(const format_run *self, const char **lacked) {
    return adapter_new(self->format, self->extra->format, self->extra->fields, lacked);
}

static void check_records(file_check *self, backlog *behind, adapter *adapting,
                          const tg_record *records, size_t count) {
    if (!count) return;
    if (self->run->extra) *behind = (backlog){self->run->extra, self->state, records, count};
    if (adapting) behind->records = adapt(adapting, records, count);
    if (!self->settings.rules) tg_validator_check(self->validator, records, count);
    catch_up(behind, UINT64_MAX);
}

static void check_in_order(file_check *self, backlog *behind) {
    const checker *extra = self->run->extra;
    const char *lacked;
    adapter *adapting =
        extra && extra->format != self->run->format ? new_adapter(self->run, &lacked) : NULL;
    size_t count;
    for (const tg_record *records; (records = input_next_batch(self->in, &count));) {
        uint64_t last_line = last_checked_line(self->in);
        while (count && tg_record_at(self->in->format, records, count - 1)->line > last_line)
            count--;
        size_t known = adapting && !self->new_type ? count_known(adapting, records, count) : count;
        check_records(self, behind, adapting, records, known);
        if (known == count) continue;
        const tg_record *rest = tg_record_at(self->in->format, records, known);
        self->new_type = self->in->format->record_types[rest->kind].name;
        if (extra->doubt) extra->doubt(self->state);
        check_records(self, behind, adapting, rest, count - known);
    }
    if (adapting) adapter_delete(adapting);
}

void format_run_check(format_run *self, input *in, const input_path *path) {
    const checker *extra = self->extra;
    /* The shared rules belong to the oldest task. */
    bool shares = self->shared && task_is_oldest();
    if (shares) format_run_merge(self, path);
    rule_check *rules = shares ? self->shared : begin_rules(self);
    file_check file = {self, in, .validator = rules->validator, self->settings};
    tg_validator_begin_file(file.validator, in->name);
    if (self->owners) id_owners_begin_file(self->owners, &in->path);
    uint64_t errors_before = tg_validator_counts(file.validator).errors;
    if (extra && extra->digest && extra->format == self->format)
        file.settings.rules = file.validator;
    if (extra) file.state = extra->begin_file(&file.settings, self->state, in);

    bool has_workers = in->settings->threads > 1;
    bool needs_order = extra || self->format->engine->rules_need_order;
    if (has_workers && file.settings.rules) {
        input_map(in, &(tg_mapper){digest_records, absorb_digests, &file});
    } else if (!needs_order && (has_workers || (self->owners && self->shared))) {
        prefilter_on_workers(&file); /* they also spare the owners the uses that repeat */
    } else {
        check_in_order(&file, &rules->behind);
    }

    if (tg_reader_counts(in->reader).other_dialect_line) {
        rules->met_dialect = true;
        tg_validator_abandon_file(file.validator);
    }
    tg_validator_end_file(file.validator);
    bool damaged =
        tg_reader_status(in->reader) || tg_validator_counts(file.validator).errors > errors_before;
    if (extra && file.new_type) {
        job_report_at(
            TG_NOTE, in->name, 0,
            "the checks of %s do not know %s, so they look for no missing partner or node",
            extra->format->name, file.new_type);
    }
    if (extra) extra->end_file(file.state, damaged || file.new_type);
    if (!self->shared) end_rules(rules);
    if (!self->shared || shares) return;
    job_lock();
    ARRAY_PUSH(self->unmerged, (checked_file){path, rules});
    job_unlock();
    if (task_is_oldest()) format_run_merge(self, path);
}

/* ---- The run ---- */

static bool can_adapt(const format_run *self) {
    const char *lacked;
    adapter *trial = new_adapter(self, &lacked);
    if (trial) {
        adapter_delete(trial);
        return true;
    }
    tg_buffer names = new_buffer();
    for (size_t i = 0; i < self->extra->rule_count; i++)
        tg_buffer_printf(&names, "%s%s", i ? ", " : "", self->extra->rules[i].name);
    job_report_at(
        TG_NOTE, NULL, 0,
        "the grammar has no %s like that of the built-in %s, so these are not checked: %s", lacked,
        self->extra->format->name, names.data);
    tg_buffer_free(&names);
    return false;
}

static void begin_shared_rules(format_run *self) {
    if (!spanning_tables(self->format)) return;
    self->shared = begin_rules(self);
    if (self->owners) id_owners_serve(self->owners, self->format, self->shared->validator);
}

format_run *format_run_new(const tg_format *format, const checker *extra,
                           const check_choice *choice, id_owners *owners) {
    format_run *self = allocate(1, sizeof *self);
    *self = (format_run){format, choice, .owners = owners, extra};
    begin_shared_rules(self);
    if (extra && extra->format != format && !can_adapt(self)) self->extra = extra = NULL;
    if (!extra) return self;
    bool *allowed = allocate(extra->rule_count, sizeof *allowed);
    for (size_t i = 0; i < extra->rule_count; i++)
        allowed[i] = is_allowed(choice, extra->rules[i].name);
    self->settings =
        (check_settings){allowed, choice->eager_limit, choice->files, .reading = choice->reading};
    if (extra->begin_run) self->state = extra->begin_run(&self->settings);
    return self;
}

void format_run_restart(format_run *self) {
    if (self->shared) drop_rules(self->shared);
    begin_shared_rules(self);
    tg_buffer unwanted = new_buffer();
    if (self->state) self->extra->empty_run(self->state, &unwanted);
    tg_buffer_free(&unwanted);
}

static void pack_dialect(void *rules, tg_buffer *out) {
    pack_word(out, ((rule_check *)rules)->met_dialect);
}

static void merge_dialect(void *rules, tg_string later) {
    if (unpack_word(&later)) ((rule_check *)rules)->met_dialect = true;
}

static void end_next_table(void *context) {
    rule_check *self = context;
    if (!self->met_dialect) tg_rule_end_scope(self->validator, self->ended_tables++);
}

void format_run_end(format_run *self) {
    if (self->shared) {
        merge_states(&(pass){self->shared, .pack = pack_dialect, .merge = merge_dialect,
                             .feeds_later_passes = true});
        /* Undefined ids are listed by table, and only then by place. The last ends with the rules.
         */
        for (size_t i = 1; i < self->format->engine->id_table_count; i++)
            report_states(end_next_table, self->shared);
        report_states(end_rules, self->shared);
    }
    if (self->state) {
        merge_states(
            &(pass){self->state, .pack = self->extra->empty_run, .merge = self->extra->fill_run});
        self->extra->end_run(self->state);
    }
    release(self->unmerged.items);
    release((void *)self->settings.allowed);
    release(self);
}
