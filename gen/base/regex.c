#include "regex.h"

#include <stdlib.h>

byte_set set_of(const char *members) {
    byte_set set = {0};
    for (const char *at = members; *at; at++) {
        bool is_range = at[1] == '-' && at[2];
        for (int byte = (unsigned char)*at; byte <= (unsigned char)at[is_range ? 2 : 0]; byte++) {
            set_add(&set, (char)byte);
        }
        if (is_range) at += 2;
    }
    return set;
}

bool set_next_range(const byte_set *self, byte_range *range) {
    unsigned byte = range->last + 1;
    while (byte < 256 && !set_has(self, byte)) byte++;
    range->first = byte;
    while (byte < 256 && set_has(self, byte)) byte++;
    range->last = byte - 1;
    return byte > range->first;
}

byte_set set_union(byte_set a, byte_set b) {
    for (size_t i = 0; i < TG_COUNT(a.bits); i++) a.bits[i] |= b.bits[i];
    return a;
}

byte_set set_outside(byte_set members) {
    members = set_union(members, set_of("\n\r"));
    set_add(&members, '\0');
    for (size_t i = 0; i < TG_COUNT(members.bits); i++) members.bits[i] = ~members.bits[i];
    return members;
}

static const regex *new_regex(generation *run, regex value) {
    value.size = 1 + (value.text ? strlen(value.text) : 0) + (value.left ? value.left->size : 0) +
                 (value.right ? value.right->size : 0);
    if (value.size > LARGEST_REGEX) {
        refuse(run, (place){run->files, 0, 0}, "begin each record with a keyword of its own",
               "a token, or the text that tells a record apart, has more than %d parts",
               LARGEST_REGEX);
    }
    return memcpy(NEW(run, regex), &value, sizeof value);
}

const regex *regex_text(generation *run, const char *text) {
    return new_regex(run, (regex){REGEX_TEXT, .text = text});
}

const regex *regex_set(generation *run, byte_set set) {
    return new_regex(run, (regex){REGEX_SET, .set = set});
}

const regex *regex_then(generation *run, const regex *first, const regex *second) {
    if (first->kind == REGEX_TEXT && !*first->text) return second;
    if (second->kind == REGEX_TEXT && !*second->text) return first;
    return new_regex(run, (regex){REGEX_THEN, .left = first, .right = second});
}

const regex *regex_or(generation *run, const regex *a, const regex *b) {
    return new_regex(run, (regex){REGEX_OR, .left = a, .right = b});
}

const regex *regex_repeat(generation *run, const regex *body, char how) {
    if (how == '?') return regex_or(run, body, regex_text(run, ""));
    return new_regex(run, (regex){how == '*' ? REGEX_STAR : REGEX_PLUS, .left = body});
}

bool regex_matches_nothing(const regex *self) {
    switch (self->kind) {
    case REGEX_TEXT: return !*self->text;
    case REGEX_SET: return false;
    case REGEX_THEN: return regex_matches_nothing(self->left) && regex_matches_nothing(self->right);
    case REGEX_OR: return regex_matches_nothing(self->left) || regex_matches_nothing(self->right);
    default: return self->kind == REGEX_STAR || regex_matches_nothing(self->left);
    }
}

bool regex_may_begin(const regex *self, char byte) {
    if (self->kind == REGEX_TEXT) return *self->text == byte;
    if (self->kind == REGEX_SET) return set_has(&self->set, (unsigned char)byte);
    if (regex_may_begin(self->left, byte)) return true;
    if (self->kind == REGEX_THEN && !regex_matches_nothing(self->left)) return false;
    return self->right && regex_may_begin(self->right, byte);
}

const char *regex_sample(generation *run, const regex *self) {
    if (self->kind == REGEX_TEXT) return self->text;
    if (self->kind == REGEX_STAR) return "";
    if (self->kind == REGEX_THEN) {
        return arena_text(run, "%s%s", regex_sample(run, self->left),
                          regex_sample(run, self->right));
    }
    if (self->kind != REGEX_SET) return regex_sample(run, self->left);
    unsigned byte = '0'; /* digits and letters first: they are the least likely to separate */
    for (int i = 0; i < 256 && !set_has(&self->set, byte); i++) byte = (byte + 1) % 256;
    return arena_text(run, "%c", byte);
}

/* A state takes one byte of `set` to `next`, or forks to `next` and `other`. State 0 accepts. */
typedef struct automaton_state {
    bool forks;
    byte_set set;
    size_t next, other;
} automaton_state;

struct automaton {
    size_t start, count;
    automaton_state states[];
};

static size_t add_state(automaton *self, automaton_state state) {
    self->states[self->count] = state;
    return self->count++;
}

/* Returns the state that matches `node` and goes on to `next`. */
static size_t build_states(automaton *self, const regex *node, size_t next) {
    switch (node->kind) {
    case REGEX_TEXT:
        for (size_t i = strlen(node->text); i--;) {
            next = add_state(self, (automaton_state){.next = next});
            set_add(&self->states[next].set, node->text[i]);
        }
        return next;
    case REGEX_SET: return add_state(self, (automaton_state){.set = node->set, .next = next});
    case REGEX_THEN: return build_states(self, node->left, build_states(self, node->right, next));
    case REGEX_OR: {
        size_t left = build_states(self, node->left, next);
        size_t right = build_states(self, node->right, next);
        return add_state(self, (automaton_state){true, .next = left, .other = right});
    }
    default: {
        size_t fork = add_state(self, (automaton_state){true, .other = next});
        size_t body = self->states[fork].next = build_states(self, node->left, fork);
        return node->kind == REGEX_STAR ? fork : body;
    }
    }
}

automaton *regex_automaton(generation *run, const regex *self) {
    automaton *built = arena_take(run, sizeof *built + (self->size + 1) * sizeof(automaton_state));
    built->count = 1;
    built->start = build_states(built, self, 0);
    return built;
}

typedef struct pair_walk {
    size_t width;
    bool *seen;
    tg_buffer pending; /* of uint32_t */
} pair_walk;

static void reach_pair(pair_walk *walk, size_t a, size_t b) {
    uint32_t pair = (uint32_t)(a * walk->width + b);
    if (!walk->seen[pair]) tg_buffer_append(&walk->pending, &pair, sizeof pair);
    walk->seen[pair] = true;
}

static bool sets_meet(const byte_set *a, const byte_set *b) {
    uint64_t common = 0;
    for (size_t i = 0; i < TG_COUNT(a->bits); i++) common |= a->bits[i] & b->bits[i];
    return common;
}

bool automata_overlap(generation *run, const automaton *a, const automaton *b) {
    pair_walk walk = {b->count, calloc(a->count, b->count), {0}};
    if (!walk.seen) refuse(run, (place){0}, NULL, "out of memory");
    reach_pair(&walk, a->start, b->start);
    while (walk.pending.size && !walk.seen[0]) {
        uint32_t pair;
        walk.pending.size -= sizeof pair;
        memcpy(&pair, walk.pending.data + walk.pending.size, sizeof pair);
        size_t i = pair / walk.width, j = pair % walk.width;
        const automaton_state *x = &a->states[i], *y = &b->states[j];
        if (x->forks) {
            reach_pair(&walk, x->next, j);
            reach_pair(&walk, x->other, j);
        } else if (y->forks) {
            reach_pair(&walk, i, y->next);
            reach_pair(&walk, i, y->other);
        } else if (sets_meet(&x->set, &y->set)) {
            reach_pair(&walk, x->next, y->next);
        }
    }
    bool overlap = walk.seen[0], failed = walk.pending.failed;
    free(walk.seen);
    tg_buffer_free(&walk.pending);
    if (failed) refuse(run, (place){0}, NULL, "out of memory");
    return overlap;
}
