/* Regular expressions: what tokens are, and how records are told apart. */
#ifndef TRACEGRAM_GEN_REGEX_H
#define TRACEGRAM_GEN_REGEX_H

#include "generation.h"

/* Bounds the recursion over a regex, and the square that the overlap test walks. */
enum { LARGEST_REGEX = 8192 };

typedef struct byte_set {
    uint64_t bits[4];
} byte_set;

typedef struct regex {
    enum { REGEX_TEXT, REGEX_SET, REGEX_THEN, REGEX_OR, REGEX_STAR, REGEX_PLUS } kind;
    const char *text; /* may be empty */
    byte_set set;
    const struct regex *left, *right;
    size_t size; /* of the tree, in bytes of text and nodes */
} regex;

static inline bool set_has(const byte_set *self, unsigned byte) {
    return self->bits[byte / 64] >> byte % 64 & 1;
}

static inline void set_add(byte_set *self, char byte) {
    self->bits[(unsigned char)byte / 64] |= 1ULL << (unsigned char)byte % 64;
}

typedef struct byte_range {
    unsigned first, last;
} byte_range;

/* Moves `range` to the set's next run of bytes, from NO_RANGE at first. Returns false at the end.
 */
bool set_next_range(const byte_set *self, byte_range *range);
#define NO_RANGE ((byte_range){0, -1U})

/* `members` is as between a regex's brackets, with no escapes: "a-z_". */
byte_set set_of(const char *members);
byte_set set_union(byte_set a, byte_set b);
/* The other bytes that can stand within a line. */
byte_set set_outside(byte_set members);

const regex *regex_text(generation *run, const char *text);
const regex *regex_set(generation *run, byte_set set);
const regex *regex_then(generation *run, const regex *first, const regex *second);
const regex *regex_or(generation *run, const regex *a, const regex *b);
/* `how` is '?', '*' or '+'. */
const regex *regex_repeat(generation *run, const regex *body, char how);

bool regex_matches_nothing(const regex *self); /* the empty text */

bool regex_may_begin(const regex *self, char byte);
/* Some text that it matches. */
const char *regex_sample(generation *run, const regex *self);

typedef struct automaton automaton;
automaton *regex_automaton(generation *run, const regex *self);
/* Whether some text matches both. */
bool automata_overlap(generation *run, const automaton *a, const automaton *b);

#endif
