/* Where Cap'n Proto puts the members of a struct.
 *
 * Members are placed in the order of their ordinals. A data member takes a hole of its own size,
 * made by halving a larger one or a new word if need be. The members of a union share their slots:
 * one takes the smallest slot that fits, or widens a slot into the holes after it, or adds one. The
 * union's tag is placed just before its second member. Sizes here are logarithms of bits.
 */
#include "check.h"

enum { TAG_SIZE = 4, WORD_SIZE = 6 };

typedef struct slot {
    unsigned size;
    size_t offset; /* in units of its size */
} slot;

typedef struct layout {
    type *schema;
    size_t holes[WORD_SIZE]; /* at most one of each size; 0 is none, as a hole's offset is odd */
    slot shared[WORD_SIZE + 1];
    size_t shared_count;
    size_t shared_pointer; /* plus 1 */
    unsigned union_members;
} layout;

static size_t take_data(layout *self, unsigned size) {
    if (size == WORD_SIZE) return self->schema->data_words++;
    size_t offset = self->holes[size];
    self->holes[size] = 0;
    if (offset) return offset;
    offset = 2 * take_data(self, size + 1);
    self->holes[size] = offset + 1;
    return offset;
}

static bool widen(layout *self, slot *widened, unsigned size) {
    size_t offset = widened->offset;
    for (unsigned each = widened->size; each < size; each++, offset /= 2) {
        if (self->holes[each] != offset + 1) return false;
    }
    for (unsigned each = widened->size; each < size; each++) self->holes[each] = 0;
    *widened = (slot){size, offset};
    return true;
}

/* A slot is added only if it is larger than all the others, so there is at most one of each size.
 */
static slot take_shared(layout *self, unsigned size) {
    const slot *best = NULL;
    for (const slot *each = self->shared; each < self->shared + self->shared_count; each++) {
        if (each->size >= size && (!best || each->size < best->size)) best = each;
    }
    if (best) return *best;
    for (size_t i = 0; i < self->shared_count; i++) {
        if (widen(self, &self->shared[i], size)) return self->shared[i];
    }
    return self->shared[self->shared_count++] = (slot){size, take_data(self, size)};
}

static void place_member(layout *self, member *placed) {
    type *schema = self->schema;
    if (placed->in_union) {
        placed->tag = self->union_members++;
        if (placed->tag == 1) schema->tag_offset = take_data(self, TAG_SIZE) << TAG_SIZE;
    }
    if (placed->type->kind >= TYPE_STRING && placed->type->kind != TYPE_VOID) {
        if (placed->in_union && !self->shared_pointer)
            self->shared_pointer = ++schema->pointer_count;
        placed->offset = placed->in_union ? self->shared_pointer - 1 : schema->pointer_count++;
    } else if (placed->type->kind != TYPE_VOID) {
        unsigned size = (unsigned)__builtin_ctz(placed->type->bits);
        slot taken =
            placed->in_union ? take_shared(self, size) : (slot){size, take_data(self, size)};
        placed->offset = taken.offset << taken.size;
    }
}

void lay_out_struct(type *schema) {
    layout state = {.schema = schema};
    EACH(member, each, schema->members) place_member(&state, each);
}
