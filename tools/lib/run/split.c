/* What the processes of a team say and count while they are apart. */
#include "processes.h"
#include "tools/lib/job/state.h"

enum { HELD_DIAGNOSTIC, HELD_REMARK };

/* ---- Holding ---- */

static void pack_diagnostic(tg_buffer *out, const tg_diagnostic *self) {
    PACK(out, *self);
    const char *texts[] = {self->file, self->message, self->hint, self->rule};
    for (size_t i = 0; i < TG_COUNT(texts); i++) pack_text(out, texts[i]);
    pack_bytes(out, self->source.data, self->source.size);
    if (self->note) pack_diagnostic(out, self->note);
}

/* The caller releases it. */
static tg_diagnostic *unpack_diagnostic(tg_string *in) {
    tg_diagnostic *self = allocate(1, sizeof *self);
    UNPACK(in, *self);
    const char **texts[] = {&self->file, &self->message, &self->hint, &self->rule};
    for (size_t i = 0; i < TG_COUNT(texts); i++) *texts[i] = unpack_text(in);
    self->source = unpack_bytes(in);
    if (self->note) self->note = unpack_diagnostic(in);
    return self;
}

static void release_diagnostic(const tg_diagnostic *self) {
    if (self->note) release_diagnostic(self->note);
    release((void *)self);
}

void hold_diagnostic(job *self, const tg_diagnostic *diagnostic) {
    pack_word(&self->held, HELD_DIAGNOSTIC);
    pack_diagnostic(&self->held, diagnostic);
}

void hold_remark(job *self, const char *line) {
    pack_word(&self->held, HELD_REMARK);
    pack_text(&self->held, line);
}

/* A process that holds, holds them again: as many as still have room. */
static void say_held(tg_string in) {
    while (in.size) {
        if (unpack_word(&in) == HELD_REMARK) {
            job_remark("%s", unpack_text(&in));
            continue;
        }
        tg_diagnostic *diagnostic = unpack_diagnostic(&in);
        list_diagnostic(diagnostic);
        release_diagnostic(diagnostic);
    }
}

/* ---- Counts ---- */

static job_tally tally_of(const job *self) {
    job_tally now = {self->records, self->not_utf8, .has_trouble = self->has_trouble};
    for (size_t i = 0; i <= TG_NOTE; i++) {
        now.counted[i] = self->counted[i];
        now.listed[i] = self->listed[i];
    }
    return now;
}

static void set_tally(job *self, const job_tally *wanted) {
    self->records = wanted->records;
    self->not_utf8 = wanted->not_utf8;
    self->has_trouble = wanted->has_trouble;
    for (size_t i = 0; i <= TG_NOTE; i++) {
        self->counted[i] = wanted->counted[i];
        self->listed[i] = wanted->listed[i];
    }
}

/* ---- Parting and joining ---- */

void processes_split(bool may_retract) {
    job *self = job_current();
    if (process_count() == 1) return;
    self->is_split = true;
    self->holds = may_retract || !is_first_process();
    self->held = (tg_buffer){.allocator = runtime_allocator()};
    self->at_split = tally_of(self);
}

bool processes_are_split(void) {
    return job_current()->is_split;
}

void process_retract(void) {
    job *self = job_current();
    tg_buffer_free(&self->held);
    set_tally(self, &self->at_split);
}

/* Only what came since the parting: before it, the first process may have counted more. */
static void pack_part(void *context, tg_buffer *out) {
    const job *self = context;
    job_tally since = tally_of(self);
    since.records -= self->at_split.records;
    since.not_utf8 -= self->at_split.not_utf8;
    for (size_t i = 0; i <= TG_NOTE; i++) since.counted[i] -= self->at_split.counted[i];
    if (self->held.failed) out_of_memory();
    PACK(out, since);
    pack(out, self->held.data, self->held.size);
}

static void take_part(void *context, tg_string in) {
    job *self = context;
    job_tally other;
    UNPACK(&in, other);
    self->records += other.records;
    self->not_utf8 += other.not_utf8;
    if (other.has_trouble) job_note_trouble();
    for (size_t i = 0; i <= TG_NOTE; i++) self->counted[i] += other.counted[i];
    say_held(in);
}

void processes_join(void) {
    job *self = job_current();
    if (!self->is_split) return;
    if (is_first_process() && self->holds) {
        self->holds = false;
        if (self->held.failed) out_of_memory();
        for (size_t i = 0; i <= TG_NOTE; i++) self->listed[i] = self->at_split.listed[i];
        say_held(bytes_in(&self->held));
    }
    processes_merge(pack_part, take_part, self);
    self->is_split = self->holds = false;
    tg_buffer_free(&self->held);

    job_tally whole = tally_of(self);
    tg_buffer bytes = new_buffer();
    PACK(&bytes, whole);
    processes_broadcast(&bytes);
    set_tally(self, (const void *)bytes.data);
    tg_buffer_free(&bytes);
}
