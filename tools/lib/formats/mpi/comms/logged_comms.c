/* Communicators of a trace that has the result of each creating call. */
#include "binding.h"

static handle_use *result_of(const creator *member) {
    return &member->log->uses.items[member->creation->result];
}

static void bind_result(handle_use *use, communicator *comm, uint32_t rank) {
    use->comm = comm;
    use->rank = rank;
    use->size = comm->size;
}

/* ---- Grids. The last axis is the fastest. ---- */

static const int64_t *kept_axes(const creator *member) {
    return member->log->numbers.items + member->creation->axes.first;
}

static bool color_slice(const communicator *grid, const creator *member) {
    number_list kept = member->creation->axes;
    if (!grid->axes.extents || !kept.is_logged || kept.count != grid->axes.count) return false;
    int64_t rest = member->parent_rank, stride = 1, origin = 0;
    for (size_t axis = kept.count; axis--;) {
        int64_t extent = grid->axes.extents[axis];
        if (extent < 1 || extent > grid->size / stride) return false;
        if (!kept_axes(member)[axis]) origin += rest % extent * stride;
        rest /= extent;
        stride *= extent;
    }
    member->creation->color = origin;
    return true;
}

static void keep_axes(communicator *comm, const creating_call *call) {
    int64_t *extents = allocate(call->parent->axes.count, sizeof *extents);
    for (size_t axis = 0; axis < call->parent->axes.count; axis++) {
        if (kept_axes(call->members)[axis])
            extents[comm->axes.count++] = call->parent->axes.extents[axis];
    }
    comm->axes.extents = extents;
}

/* ---- Nodes ---- */

typedef struct node {
    ARRAY(uint32_t) ranks;
    uint32_t size; /* 0 if no member has asked */
    communicator *comm;
} node;

/* Only MPI_Comm_rank and MPI_Comm_size tell them. In the members' order, one of rank i joins a node
 * that has i members so far. Returns false if a member finds none. */
static bool find_nodes(binder *self, const creating_call *call, node *nodes, uint32_t *node_of) {
    /* By their members so far: the nodes that have room for more. */
    index_queue *queues = allocate(call->count + 1, sizeof *queues);
    uint32_t *next = allocate(call->count, sizeof *next);
    bool is_guess = false;
    uint32_t placed = 0;
    for (uint32_t node_count = 0; placed < call->count; placed++) {
        const handle_use *use = result_of(&call->members[placed]);
        uint32_t rank = use->told_size == 1 ? 0 : use->told_rank;
        if (rank >= call->count || (rank && !queues[rank].count)) break;
        is_guess |= queues[rank].count > 1;
        node_of[placed] = rank ? dequeue(&queues[rank], next) : node_count++;
        node *joined = &nodes[node_of[placed]];
        ARRAY_PUSH(joined->ranks, call->members[placed].world_rank);
        if (use->told_size) joined->size = use->told_size;
        if (joined->size != rank + 1) enqueue(&queues[rank + 1], next, node_of[placed]);
    }
    release(queues);
    release(next);
    if (is_guess && placed == call->count)
        note_doubt(self, NODES_UNCLEAR, call->members->world_rank, call->members->creation->line);
    return placed == call->count;
}

static void give_nodes(binder *self, const creating_call *call) {
    node *nodes = allocate(call->count, sizeof *nodes);
    uint32_t *node_of = allocate(call->count, sizeof *node_of);
    bool are_found = find_nodes(self, call, nodes, node_of);
    for (uint32_t i = call->count; are_found && i--;) {
        node *own = &nodes[node_of[i]];
        if (!own->comm) {
            own->comm = add_communicator(
                self->run, (communicator){.members = own->ranks.items, (uint32_t)own->ranks.count});
        }
        bind_result(result_of(&call->members[i]), own->comm, (uint32_t)--own->ranks.count);
    }
    release(nodes);
    release(node_of);
}

static bool is_one_node(const creating_call *call) {
    for (const creator *each = call->members; each < call->members + call->count; each++) {
        const handle_use *use = result_of(each);
        if (use->told_size == call->count || use->told_rank == call->count - 1) return true;
    }
    return call->count == 1;
}

/* ---- Calls ---- */

bool color_members(const communicator *parent, const creator *members, size_t count) {
    creation_rule rule = members->creation->rule;
    bool tell_sizes = rule == CREATES_NODES;
    for (const creator *each = members; each < members + count; each++) {
        if (each->creation->color < 0) continue;
        if (rule == CREATES_GRID_SLICE && !color_slice(parent, each)) return false;
        tell_sizes &= result_of(each)->told_size > 0;
    }
    /* Members of different sizes are on different nodes. */
    for (const creator *each = members; tell_sizes && each < members + count; each++) {
        if (each->creation->color >= 0) each->creation->color = result_of(each)->told_size;
    }
    return true;
}

void give_results(binder *self, const creating_call *call) {
    if (call->rule == CREATES_NODES && !is_one_node(call)) {
        give_nodes(self, call);
        return;
    }
    communicator *comm = communicator_of(self->run, call, call->count);
    if (call->rule == CREATES_GRID_SLICE) keep_axes(comm, call);
    for (uint32_t i = 0; i < call->count; i++) bind_result(result_of(&call->members[i]), comm, i);
}

/* The call blocks, so the members create the communicators that they all share in one order. */
void create_from_group(binder *self, uint32_t rank, const comm_creation *creation) {
    if (creation->result == NO_INDEX) return;
    handle_log *log = &self->run->ranks[rank].handles;
    member_list *list = members_of_group(self, log, creation->group);
    uint32_t place = 0;
    while (list && place < list->count && list->ranks[place] != rank) place++;
    if (!list || place == list->count) return;
    if (!list->comms_of_member) list->comms_of_member = allocate(list->count, sizeof(uint32_t));
    uint32_t before = list->comms_of_member[place]++;
    if (before == list->comms.count)
        ARRAY_PUSH(list->comms, add_communicator(self->run, (communicator){.members = list->ranks,
                                                                           list->count}));
    bind_result(&log->uses.items[creation->result], list->comms.items[before], place);
}

void check_logged_uses(binder *self, uint32_t rank) {
    handle_log *log = &self->run->ranks[rank].handles;
    ARRAY_EACH(handle_use, use, log->uses) {
        if (!is_translatable(use->comm)) continue;
        bool tells_other = (use->told_rank != NO_INDEX && use->told_rank != use->rank) ||
                           (use->told_size && use->told_size != use->size);
        if (tells_other && !use->is_world) note_doubt(self, NONE_FITS, rank, use->line);
        if (!use->fault && use->least_size > use->size) {
            use->fault = "the peer or root is outside the communicator";
            use->fault_line = use->least_size_line;
        } else if (!use->fault && use->list_size && use->list_size != use->size) {
            use->fault = "the list does not have a value for each rank";
            use->fault_line = use->list_line;
        }
    }
}
