/* The C that writes one record. */
#ifndef TRACEGRAM_GEN_EMIT_WRITER_H
#define TRACEGRAM_GEN_EMIT_WRITER_H

#include "emit.h"

typedef struct step_writer {
    printer *out;
    const grammar *grammar;
    const step *tail;
    unsigned loops;
} step_writer;

typedef struct write_holder {
    const char *path;
    const field *fields, *common;
    const char *index; /* within a repeat */
} write_holder;

/* writer_values.c */
const char *kept_member(generation *run, write_holder within, const field *kept, const char *infix);
const char *kept_value(generation *run, write_holder within, const step *value);
const char *written_count(generation *run, write_holder within, const step *counted);
void write_value(step_writer *self, write_holder within, const step *value);

/* writer.c */
void write_steps(step_writer *self, write_holder within, const step *steps);

#endif
