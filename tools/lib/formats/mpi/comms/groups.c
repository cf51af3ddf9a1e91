/* Works out the members of a rank's MPI_Group values, once a communicator needs them. */
#include "binding.h"

typedef ARRAY(uint32_t) rank_list;

static member_list *copy_list(const uint32_t *ranks, size_t count) {
    member_list *copy = allocate(1, sizeof *copy);
    *copy = (member_list){.ranks = allocate(count, sizeof *ranks), (uint32_t)count};
    if (count) memcpy(copy->ranks, ranks, count * sizeof *ranks);
    return copy;
}

/* Most ranks build the same groups, so each list is kept once. */
static member_list *intern(binder *self, const uint32_t *ranks, size_t count) {
    tg_string bytes = {count ? (const char *)ranks : "", count * sizeof *ranks};
    uint64_t name = tg_id_map_name(&self->member_lists.numbers, bytes);
    return *KEYED_ITEM(self->member_lists, name, copy_list(ranks, count));
}

/* `marks` is by world rank. Returns false if a rank is outside the group, or named twice. */
static bool pick_ranges(const member_list *from, const int64_t *ranges, size_t count, bool *marks,
                        rank_list *picked) {
    for (const int64_t *range = ranges; range < ranges + count; range += 3) {
        int64_t stride = range[2];
        if (!stride || stride != (int32_t)stride) return false;
        for (int64_t at = range[0]; stride > 0 ? at <= range[1] : at >= range[1]; at += stride) {
            if (at < 0 || at >= from->count || marks[from->ranks[at]]) return false;
            marks[from->ranks[at]] = true;
            ARRAY_PUSH(*picked, from->ranks[at]);
        }
    }
    return true;
}

static void mark(const member_list *list, bool *marks) {
    for (uint32_t i = 0; i < list->count; i++) marks[list->ranks[i]] = true;
}

static void pick_marked(const member_list *from, const bool *marks, bool wanted,
                        rank_list *picked) {
    for (uint32_t i = 0; i < from->count; i++) {
        if (marks[from->ranks[i]] == wanted) ARRAY_PUSH(*picked, from->ranks[i]);
    }
}

static bool pick_members(const handle_log *log, const group_step *step, bool *marks,
                         rank_list *picked) {
    const group_step *steps = log->groups.items;
    const member_list *first = step->first == NO_INDEX ? NULL : steps[step->first].members;
    if (!first) return false;
    if (step->rule == GROUP_INCLUDING || step->rule == GROUP_EXCLUDING) {
        number_list ranges = step->ranges;
        if (!ranges.is_logged) return false;
        if (ranges.count &&
            !pick_ranges(first, log->numbers.items + ranges.first, ranges.count, marks, picked))
            return false;
        if (step->rule == GROUP_INCLUDING) return true;
        picked->count = 0;
        pick_marked(first, marks, false, picked);
        return true;
    }
    const member_list *second = step->second == NO_INDEX ? NULL : steps[step->second].members;
    if (!second) return false;
    mark(step->rule == GROUP_UNION ? first : second, marks);
    pick_marked(first, marks, step->rule != GROUP_DIFFERENCE, picked);
    if (step->rule == GROUP_UNION) pick_marked(second, marks, false, picked);
    return true;
}

static member_list *take_step(binder *self, const handle_log *log, const group_step *step) {
    if (step->rule == GROUP_EMPTY) return intern(self, NULL, 0);
    if (step->rule == GROUP_OF_COMM) {
        const communicator *comm = log->uses.items[step->first].comm;
        return is_translatable(comm) ? intern(self, comm->members, comm->size) : NULL;
    }
    bool *marks = allocate(self->run->size, sizeof *marks);
    rank_list picked = {0};
    member_list *members =
        pick_members(log, step, marks, &picked) ? intern(self, picked.items, picked.count) : NULL;
    release(marks);
    release(picked.items);
    return members;
}

member_list *members_of_group(binder *self, handle_log *log, uint32_t step) {
    if (step == NO_INDEX) return NULL;
    for (; log->groups_done <= step; log->groups_done++) {
        group_step *next = &log->groups.items[log->groups_done];
        next->members = take_step(self, log, next);
    }
    return log->groups.items[step].members;
}
