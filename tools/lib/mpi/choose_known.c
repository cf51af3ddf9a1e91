/* Picks a handle for each member of a communicator whose members are known: all with one sequence
 * of collectives, and if possible so that the messages pair. */
#include "binding.h"

enum { MOST_COMBINATIONS = 4096 };

/* The search for handles that go with one handle of one member. */
typedef struct search {
    creator *members;
    size_t count;
    const creator *anchor;
    const candidate *model;
    bool must_pair;
} search;

/* A member need not use a communicator that has no collectives. */
static bool is_allowed(const search *self, const creator *member, unsigned pick) {
    const candidate *model = self->model;
    if (pick == member->count) return !model->traffic.collectives && member != self->anchor;
    const candidate *each = &member->candidates[pick];
    if (member == self->anchor && !model->traffic.collectives) return each == model;
    return each->use->size == model->use->size &&
           each->traffic.sequence == model->traffic.sequence &&
           (model->traffic.collectives || !each->use->is_tentative);
}

/* Returns more than the member's `count` if there is none. */
static unsigned next_allowed(const search *self, const creator *member, unsigned pick) {
    while (pick <= member->count && !is_allowed(self, member, pick)) pick++;
    return pick;
}

static uint64_t balance_of(const creator *member, unsigned pick, unsigned level) {
    return pick < member->count ? member->candidates[pick].traffic.balance[level] : 0;
}

static uint64_t total_balance(const search *self, unsigned level) {
    uint64_t sum = 0;
    for (size_t i = 0; i < self->count; i++)
        sum += balance_of(&self->members[i], self->members[i].pick, level);
    return sum;
}

static bool pick_likeliest(const search *self) {
    for (size_t i = 0; i < self->count; i++) {
        creator *member = &self->members[i];
        member->pick = next_allowed(self, member, 0);
        if (member->pick > member->count) return false;
    }
    return true;
}

/* Most programs use the same tags on all members of a communicator. */
static void pick_same_tags(const search *self) {
    const traffic *model = &self->model->traffic;
    for (size_t i = 0; i < self->count; i++) {
        creator *member = &self->members[i];
        if (is_allowed(self, member, member->count)) member->pick = member->count;
        for (unsigned pick = member->count; pick--;) {
            const traffic *each = &member->candidates[pick].traffic;
            bool is_alike =
                each->lowest_tag == model->lowest_tag && each->highest_tag == model->highest_tag;
            if (is_alike && is_allowed(self, member, pick)) member->pick = pick;
        }
    }
}

/* Counts through the picks like an odometer, the last member fastest. */
static bool try_combinations(const search *self, unsigned level) {
    ARRAY(creator *) wheels = {0};
    for (size_t i = self->count; i--;) {
        creator *member = &self->members[i];
        if (next_allowed(self, member, member->pick + 1) <= member->count)
            ARRAY_PUSH(wheels, member);
    }
    uint64_t sum = total_balance(self, level);
    for (size_t step = 0, wheel = 0; wheel < wheels.count && step < MOST_COMBINATIONS; step++) {
        creator *member = wheels.items[wheel];
        unsigned pick = next_allowed(self, member, member->pick + 1);
        bool wraps = pick > member->count;
        if (wraps) pick = next_allowed(self, member, 0);
        sum += balance_of(member, pick, level) - balance_of(member, member->pick, level);
        member->pick = pick;
        wheel = wraps ? wheel + 1 : 0;
        if (!wraps && !sum) break;
    }
    release(wheels.items);
    return !sum;
}

static bool pick_pairing(const search *self, unsigned level) {
    pick_likeliest(self);
    if (!total_balance(self, level)) return true;
    pick_same_tags(self);
    if (!total_balance(self, level)) return true;
    pick_likeliest(self);
    return try_combinations(self, level);
}

static unsigned coarsest_level(const search *self) {
    unsigned level = PAIR_BY_SOURCE;
    for (size_t i = 0; i < self->count; i++) {
        const creator *member = &self->members[i];
        for (unsigned pick = 0; pick < member->count; pick++) {
            unsigned own = pair_level(&member->candidates[pick].traffic);
            if (own > level && is_allowed(self, member, pick)) level = own;
        }
    }
    return level;
}

/* Whether a member has another handle that would do as well. `level` is PAIR_LEVELS if the
 * messages pair under no choice. */
static bool has_rival(const search *self, unsigned level) {
    for (size_t i = 0; i < self->count; i++) {
        const creator *member = &self->members[i];
        for (unsigned pick = 0; pick < member->count && member->pick < member->count; pick++) {
            const candidate *picked = &member->candidates[member->pick],
                            *other = &member->candidates[pick];
            if (other == picked || other->distance != picked->distance ||
                other->is_doubtful != picked->is_doubtful)
                continue;
            if (other->use->size != picked->use->size ||
                other->traffic.sequence != picked->traffic.sequence)
                continue;
            if (!picked->traffic.collectives && !picked->traffic.has_messages) continue;
            if (level == PAIR_LEVELS ||
                other->traffic.balance[level] == picked->traffic.balance[level])
                return true;
        }
    }
    return false;
}

static bool bind_like_model(const search *self, bool *guessed) {
    if (!pick_likeliest(self)) return false;
    unsigned level = PAIR_BY_SIZE;
    if (!pick_pairing(self, level)) {
        level = coarsest_level(self);
        if (!pick_pairing(self, level)) level = PAIR_LEVELS;
    }
    if (level == PAIR_LEVELS && self->must_pair) return false;
    if (level == PAIR_LEVELS) pick_likeliest(self);
    *guessed = has_rival(self, level);
    for (size_t i = 0; i < self->count; i++) {
        creator *member = &self->members[i];
        if (member->pick == member->count) continue;
        bind_handle(member->log, member->candidates[member->pick].use, member->creation,
                    member->creation->comm);
    }
    return true;
}

/* The member whose handle the fewest other calls could have given, and then with the least choice.
 */
static const creator *find_anchor(const creator *members, size_t count) {
    const creator *best = NULL;
    for (const creator *each = members; each < members + count; each++) {
        if (!each->count) continue;
        uint32_t distance = each->candidates[0].distance;
        if (!best || distance < best->candidates[0].distance ||
            (distance == best->candidates[0].distance && each->count < best->count)) {
            best = each;
        }
    }
    return best;
}

static bool try_models(creator *members, size_t count, bool must_pair, bool *guessed) {
    const creator *anchor = find_anchor(members, count);
    for (unsigned i = 0; anchor && i < anchor->count; i++) {
        const candidate *model = &anchor->candidates[i];
        /* A handle used before the next creating call must get this one, if need be by its rank
         * and size alone. */
        if (model->distance && !anchor->candidates[0].distance) continue;
        if (!model->traffic.collectives && (!must_pair || model->use->is_tentative)) continue;
        if (bind_like_model(&(search){members, model->use->size, anchor, model, must_pair},
                            guessed))
            return true;
    }
    return false;
}

bool choose_known(creator *members, size_t count) {
    bool guessed = false;
    if (!try_models(members, count, true, &guessed)) try_models(members, count, false, &guessed);
    return guessed;
}

bool choose_prefix(creator *members, size_t count) {
    /* Members beyond the first one's largest handle are not in the grid. */
    size_t size = 0;
    for (unsigned i = 0; i < members[0].count; i++) {
        if (members[0].candidates[i].use->size > size) size = members[0].candidates[i].use->size;
    }
    return choose_known(members, size < count ? size : count);
}
