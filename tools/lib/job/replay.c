#include "replay.h"

#include "packing.h"
#include "state.h"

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

/* ---- The mark ---- */

void job_set_mark(bool holds) {
    job *self = job_current();
    self->has_mark = true;
    self->holds = holds;
    self->held = (tg_buffer){.allocator = runtime_allocator()};
    self->at_mark = self->tally;
}

bool job_has_mark(void) {
    return job_current()->has_mark;
}

void job_clear_mark(void) {
    job *self = job_current();
    self->has_mark = self->holds = false;
    tg_buffer_free(&self->held);
}

void job_retract(void) {
    job *self = job_current();
    tg_buffer_free(&self->held);
    self->tally = self->at_mark;
}

void job_stop_holding(void) {
    job *self = job_current();
    if (!self->holds) return;
    self->holds = false;
    if (self->held.failed) out_of_memory();
    for (size_t i = 0; i <= TG_NOTE; i++) self->tally.listed[i] = self->at_mark.listed[i];
    say_held(bytes_in(&self->held));
}

void job_pack_since_mark(void *current, tg_buffer *out) {
    const job *self = current;
    job_tally since = self->tally;
    since.records -= self->at_mark.records;
    since.not_utf8 -= self->at_mark.not_utf8;
    for (size_t i = 0; i <= TG_NOTE; i++) since.counted[i] -= self->at_mark.counted[i];
    if (self->held.failed) out_of_memory();
    PACK(out, since);
    pack(out, self->held.data, self->held.size);
}

void job_replay(void *current, tg_string packed) {
    job_tally *own = &((job *)current)->tally;
    const job_tally *other = unpack(&packed, sizeof *other);
    own->records += other->records;
    own->not_utf8 += other->not_utf8;
    if (other->has_trouble) job_note_trouble();
    for (size_t i = 0; i <= TG_NOTE; i++) own->counted[i] += other->counted[i];
    say_held(packed);
}

void job_pack_counts(tg_buffer *out) {
    PACK(out, job_current()->tally);
}

void job_set_counts(tg_string packed) {
    UNPACK(&packed, job_current()->tally);
}
