/* All that a reader delivers, as text, so that two ways of reading can be compared. */
#ifndef TRACEGRAM_TESTS_TRANSCRIPT_H
#define TRACEGRAM_TESTS_TRANSCRIPT_H

#include <tracegram/reflect.h>

typedef struct transcript {
    tg_buffer records;     /* a line for each: its place, its name and its values */
    tg_buffer diagnostics; /* as they would be printed */
    tg_status status;
    tg_counts counts;
    bool is_decimal; /* how hex_or_decimal was read */
} transcript;

typedef struct reading {
    const tg_format *format; /* NULL to recognise it */
    tg_options options;
    bool is_decimal; /* whatever the input shows */
    size_t piece;    /* push pieces of 1 to this many bytes; 0 reads from memory */
    bool mapped;     /* through tg_reader_map() */
    bool from_file;  /* and not from memory */
    bool checked;    /* with the format's rules */
    const tg_format *const *candidates; /* to recognise it among */
    size_t candidate_count;
} reading;

transcript transcribe(tg_string input, reading how);
void transcript_free(transcript *self);
bool buffers_equal(const tg_buffer *a, const tg_buffer *b);
bool transcripts_equal(const transcript *a, const transcript *b);

/* A seeded sequence. */
uint64_t next_random(uint64_t *state);

#endif
