/* liballprof2 logs results and the elements of arrays, but of a communicator or a datatype only the
 * handle. So the calls that make them are followed here.
 *
 * The tracer's Fortran wrappers end after MPI_Startall in the alphabet. So the trace of a Fortran
 * program has no test, no wait and no call that makes a datatype. */
#include "liballprof2.h"
#include "completions.h"

typedef liballprof2_type_Ints ints;

enum { OPEN_MPI_GROUP_EMPTY = 1, MPICH_GROUP_EMPTY = 0x48000000 };
/* Keeps the time linear. With more messages probed, a status singles none out. */
enum { MOST_PROBES_COMPARED = 256 };

typedef struct probe {
    envelope named;
    int64_t source, tag; /* as found, or else as named */
} probe;

typedef struct decoder {
    gatherer *to;
    completions *requests;
    tg_id_map type_sizes, step_of_group;
    ARRAY(int64_t) listed_sizes;
    ARRAY(probe) probes; /* those from `first_probe` on are not received yet */
    size_t first_probe;
    bool awaits_clock;
} decoder;

#define FORMAT(name) liballprof2_##name
#define INT(field) call->field.value
#define SIZE(field) size_of_datatype(&self->type_sizes, INT(field))
#define COMM(field) track_logged_use(&self->to->handles, (uint64_t)INT(field))
#define COUNTS(counts, sizes)                                                                      \
    (&(count_list){call->counts.values.items, call->counts.values.count, call->counts.has.values,  \
                   sizes})
#define LIST(counts, datatype) ((payload){0, SIZE(datatype), COUNTS(counts, NULL)})
#define REQUEST(added, is_persistent)                                                              \
    open_logged_request(self->requests, added, INT(request), is_persistent)
#define STARTED_WITH_LISTS(added) added

#include "functions.h"

/* ---- Datatypes ---- */

static int64_t sum_of(const ints *list) {
    int64_t sum = list->has.values ? 0 : -1;
    for (size_t i = 0; i < list->values.count; i++) sum = add_sizes(sum, list->values.items[i]);
    return sum;
}

static int64_t product_of(const ints *list) {
    int64_t product = list->has.values ? 1 : -1;
    for (size_t i = 0; i < list->values.count; i++)
        product = multiply_sizes(product, list->values.items[i]);
    return product;
}

static int64_t size_at(const decoder *self, const ints *types, size_t index) {
    if (index >= types->values.count) return -1;
    return size_of_datatype(&self->type_sizes, types->values.items[index]);
}

static int64_t size_of_struct(const decoder *self, const ints *lengths, const ints *types) {
    int64_t size = lengths->has.values ? 0 : -1;
    for (size_t i = 0; i < lengths->values.count; i++)
        size = add_sizes(size, multiply_sizes(lengths->values.items[i], size_at(self, types, i)));
    return size;
}

#define ALLTOALLW                                                                                  \
    add_alltoallw(self, COMM(comm), INT(sendbuf), COUNTS(sendcounts, NULL),                        \
                  COUNTS(recvcounts, NULL), &call->sendtypes, &call->recvtypes)

static mpi_call *add_alltoallw(decoder *self, uint32_t comm, uint64_t send_buffer, count_list *sent,
                               count_list *received, const ints *send_types,
                               const ints *receive_types) {
    ARRAY_RESIZE(self->listed_sizes, sent->length + received->length + 1); /* never NULL */
    int64_t *sizes = self->listed_sizes.items;
    for (size_t i = 0; i < sent->length; i++) sizes[i] = size_at(self, send_types, i);
    for (size_t i = 0; i < received->length; i++)
        sizes[sent->length + i] = size_at(self, receive_types, i);
    sent->type_sizes = sizes;
    received->type_sizes = sizes + sent->length;
    return gather_alltoallv(self->to, comm, send_buffer, (payload){.list = sent},
                            (payload){.list = received});
}

/* ---- Probed messages. A receive logs MPI_MESSAGE_NULL. ---- */

static void add_probe(decoder *self, envelope named, const liballprof2_type_Status *status) {
    if (self->first_probe == self->probes.count) self->first_probe = self->probes.count = 0;
    ARRAY_PUSH(self->probes, status->has.source ? (probe){named, status->source, status->tag}
                                                : (probe){named, named.peer, named.tag});
}

/* The oldest that fits. `status` may be NULL. */
static const probe *take_probe(decoder *self, const liballprof2_type_Status *status) {
    size_t count = self->probes.count - self->first_probe, fits = 0;
    if (!count) return NULL;
    probe *left = &self->probes.items[self->first_probe++], *taken = left;
    for (size_t i = count > MOST_PROBES_COMPARED ? 0 : count;
         status && status->has.source && i--;) {
        if (left[i].source >= 0 && left[i].source != status->source) continue;
        if (left[i].tag >= 0 && left[i].tag != status->tag) continue;
        taken = &left[i];
        fits++;
    }
    if (count > 1 && fits != 1)
        gather_tally(self->to, &self->to->trace->facts.doubts[GUESSED_PROBES]);
    probe kept = *taken;
    memmove(left + 1, left, (size_t)(taken - left) * sizeof *left);
    *left = kept;
    return left;
}

static mpi_call *receive_probed(decoder *self, payload data,
                                const liballprof2_type_Status *status) {
    const probe *taken = take_probe(self, status);
    mpi_call *added = gather_probed_receive(self->to, data, taken ? &taken->named : NULL);
    if (taken) gather_source(self->to, added, taken->source);
    return added;
}

/* The receive is the last part of its call. */
static void note_source(const decoder *self, const liballprof2_type_Status *status) {
    const call_block *block = self->to->block;
    if (status->has.source)
        gather_source(self->to, &block->calls.items[block->calls.count - 1], status->source);
}

/* ---- Waits ---- */

static completing_call with_status(completing_call call, const liballprof2_type_Status *status) {
    call.has_status = status->has.source;
    call.source = status->source;
    call.tag = status->tag;
    return call;
}

static completing_call on_lone(const liballprof2_type_Int *request, bool has_ended) {
    return (completing_call){.count = 1, &request->value, has_ended};
}

/* With MPI_STATUSES_IGNORE, MPI_Waitall logs no handle. */
static completing_call on_array(const ints *array, int64_t count, int64_t ended,
                                const int64_t *indices, bool always_joins) {
    bool is_logged = count > 0 && array->values.count == (uint64_t)count;
    return (completing_call){.always_joins = always_joins,
                             array->address,
                             count,
                             is_logged ? array->values.items : NULL,
                             ended,
                             indices};
}

static completing_call on_some(const ints *array, int64_t count, int64_t ended, const ints *indices,
                               bool always_joins) {
    completing_call call = on_array(array, count, ended, indices->values.items, always_joins);
    if (ended > 0 && indices->values.count != (uint64_t)ended) call.handles = NULL;
    return call;
}

static completing_call on_all(const decoder *self, const liballprof2_MPI_Waitall *call) {
    const handle_log *log = self->to->handles.log;
    bool has_mpich_status = call->has.array_of_statuses &&
                            call->array_of_statuses.ignored == liballprof2_enum_Ignored_one;
    if (has_mpich_status && log->uses.count && log->library != MPICH)
        gather_refuse(self->to,
                      "has an end time whose first digit was taken for MPICH's ignored status");
    const ints *array =
        call->has.address ? &(ints){.address = INT(address)} : &call->array_of_requests;
    return on_array(array, INT(count), INT(count), NULL, true);
}

/* For a call that logs no argument. */
static const completing_call on_unknown_array = {true, .count = 1, .ended = 1};

#define COMPLETE(call) complete_logged_requests(self->requests, (completing_call[]){call})
#define ANY(has_ended, joins)                                                                      \
    with_status(on_array(&call->array_of_requests, INT(count), (has_ended) && INT(index) >= 0,     \
                         &INT(index), joins),                                                      \
                &call->status)
#define SOME(joins)                                                                                \
    on_some(&call->array_of_requests, INT(incount), INT(outcount), &call->array_of_indices, joins)

/* ---- Groups and communicators ---- */

static number_list keep_numbers(const decoder *self, const ints *list) {
    handle_log *log = self->to->handles.log;
    number_list kept = {log->numbers.count, list->values.count, list->has.values};
    for (size_t i = 0; i < kept.count; i++) ARRAY_PUSH(log->numbers, list->values.items[i]);
    return kept;
}

static void keep_range(const decoder *self, number_list *kept, int64_t first, int64_t last,
                       int64_t stride) {
    const int64_t range[] = {first, last, stride};
    for (size_t i = 0; i < TG_COUNT(range); i++, kept->count++)
        ARRAY_PUSH(self->to->handles.log->numbers, range[i]);
}

static number_list keep_ranges(const decoder *self, const liballprof2_type_Ranges *list) {
    number_list kept = {self->to->handles.log->numbers.count, 0, list->has.first};
    for (size_t i = 0; i < list->first.count; i++)
        keep_range(self, &kept, list->first.items[i], list->last.items[i], list->stride.items[i]);
    return kept;
}

/* A run of ranks takes the room of one. */
static number_list keep_ranks(const decoder *self, const ints *list) {
    number_list kept = {self->to->handles.log->numbers.count, 0, list->has.values};
    const int64_t *ranks = list->values.items;
    for (size_t first = 0, last; first < list->values.count; first = last + 1) {
        for (last = first; last + 1 < list->values.count &&
                           (uint64_t)ranks[last] + 1 == (uint64_t)ranks[last + 1];)
            last++;
        keep_range(self, &kept, ranks[first], ranks[last], 1);
    }
    return kept;
}

static void add_group(decoder *self, int64_t handle, group_step step) {
    handle_log *log = self->to->handles.log;
    if (log->groups.count == NO_INDEX - 1) out_of_memory();
    ARRAY_PUSH(log->groups, step);
    *id_map_put(&self->step_of_group, (uint64_t)handle) = log->groups.count;
}

static uint32_t group_of(decoder *self, int64_t handle) {
    if (handle == OPEN_MPI_GROUP_EMPTY || handle == MPICH_GROUP_EMPTY)
        add_group(self, handle, (group_step){.rule = GROUP_EMPTY});
    return (uint32_t)tg_id_map_get(&self->step_of_group, (uint64_t)handle) - 1;
}

static void create(const decoder *self, comm_creation creation, uint64_t result) {
    /* Only the group's members call MPI_Comm_create_group. */
    if (creation.rule != CREATES_FROM_GROUP) gather_creating_call(self->to, creation.parent, true);
    track_logged_creation(&self->to->handles, creation, result);
}

static void tell_rank(const decoder *self, uint32_t index, int64_t rank) {
    handle_use *use = use_at(self->to, index);
    use->told_rank = (uint32_t)rank;
    if (use->is_world) self->to->handles.log->logged_rank = use->told_rank;
}

/* The tracer logs 0 for the times of MPI_Init. The clock then starts with the next call. */
static void begin_trace(decoder *self, double time) {
    gather_init(self->to);
    self->awaits_clock = time == 0;
    if (!self->awaits_clock) gather_start_of_clock(self->to, time);
}

#define GROUP(field) group_of(self, INT(field))
#define MAKE_GROUP(result, ...) add_group(self, INT(result), (group_step){.rule = __VA_ARGS__})
#define SET_SIZE(type, size) set_size_of_datatype(&self->type_sizes, INT(type), size)
#define REPEAT(times) SET_SIZE(newtype, multiply_sizes(times, SIZE(oldtype)))
#define BLOCKS multiply_sizes(INT(count), INT(blocklength))
#define PROBED(status) receive_probed(self, (payload){INT(count), SIZE(type), NULL}, status)

// clang-format off
static bool decode_own(decoder *self, const liballprof2_record *record) {
    switch (record->kind) {
    ON(Init, begin_trace(self, record->tend))
    ON(Init_thread, begin_trace(self, record->tend))
    ON_COLLECTIVE(Alltoallw, Ialltoallw, ALLTOALLW)

    ON(Start, start_logged_requests(self->requests, &INT(request), 1))
    ON(Startall, const ints *all = &call->array_of_requests;
       if (INT(count)) start_logged_requests(self->requests, all->values.items, all->values.count))
    ON(Wait, COMPLETE(with_status(on_lone(&call->request, true), &call->status)))
    ON(Test, COMPLETE(with_status(on_lone(&call->request, INT(flag)), &call->status)))
    ON(Waitall, COMPLETE(on_all(self, call)))
    ON(Testall, COMPLETE(on_array(&call->array_of_requests, INT(count),
                                  INT(flag) ? INT(count) : 0, NULL, false)))
    ON(Waitany, COMPLETE(call->has.count ? ANY(true, true) : on_unknown_array))
    ON(Testany, COMPLETE(ANY(INT(flag), false)))
    ON(Waitsome, COMPLETE(call->has.incount ? SOME(true) : on_unknown_array))
    ON(Testsome, COMPLETE(SOME(false)))
    ON(Request_free, drop_logged_request(self->requests, DO_FREE_REQUEST, INT(request)))
    ON(Cancel, drop_logged_request(self->requests, DO_CANCEL, INT(request)))
    ON(Probe, PROBE)
    ON(Mprobe, PROBE; add_probe(self, ENVELOPE(source, tag), &call->status))
    ON(Improbe, if (INT(flag)) add_probe(self, ENVELOPE(source, tag), &call->status))
    ON(Mrecv, PROBED(&call->status))
    ON_OPEN(Imrecv, PROBED(NULL))
    ON_OPEN(File_iread_all, NOTHING)
    ON_OPEN(File_iread_at_all, NOTHING)
    ON_OPEN(File_iwrite_all, NOTHING)
    ON_OPEN(File_iwrite_at_all, NOTHING)
    default: return false;
    }
}

/* The calls that make communicators, groups and datatypes. */
static bool decode_objects(decoder *self, const liballprof2_record *record) {
    switch (record->kind) {
    ON(Dist_graph_create, CREATE(newcomm, CREATES_COPY, comm_old, 0))
    ON(Cart_create,
       CREATE(comm_cart, CREATES_PREFIX, old_comm, .axes = keep_numbers(self, &call->dims)))
    ON(Cart_sub,
       CREATE(new_comm, CREATES_GRID_SLICE, comm, .axes = keep_numbers(self, &call->remain_dims)))
    ON(Comm_create, CREATE(newcomm, CREATES_FROM_GROUP, comm, .group = GROUP(group)))
    ON(Comm_create_group, CREATE(newcomm, CREATES_FROM_GROUP, comm, .group = GROUP(group)))
    ON(Comm_split_type, CREATE(newcomm, CREATES_NODES, comm, 0, INT(key)))
    ON(Comm_free, use_at(self->to, COMM(comm))->is_freed = true)
    ON(Comm_rank, tell_rank(self, COMM(comm), INT(rank)))
    ON(Comm_size, use_at(self->to, COMM(comm))->told_size = (uint32_t)INT(size))

    ON(Comm_group, MAKE_GROUP(group, GROUP_OF_COMM, COMM(comm)))
    ON(Group_incl,
       MAKE_GROUP(newgroup, GROUP_INCLUDING, GROUP(group), 0, keep_ranks(self, &call->ranks)))
    ON(Group_excl,
       MAKE_GROUP(newgroup, GROUP_EXCLUDING, GROUP(group), 0, keep_ranks(self, &call->ranks)))
    ON(Group_range_incl,
       MAKE_GROUP(newgroup, GROUP_INCLUDING, GROUP(group), 0, keep_ranges(self, &call->ranges)))
    ON(Group_range_excl,
       MAKE_GROUP(newgroup, GROUP_EXCLUDING, GROUP(group), 0, keep_ranges(self, &call->ranges)))
    ON(Group_union, MAKE_GROUP(newgroup, GROUP_UNION, GROUP(group1), GROUP(group2)))
    ON(Group_intersection, MAKE_GROUP(newgroup, GROUP_INTERSECTION, GROUP(group1), GROUP(group2)))
    ON(Group_difference, MAKE_GROUP(newgroup, GROUP_DIFFERENCE, GROUP(group1), GROUP(group2)))
    ON(Comm_remote_group, MAKE_GROUP(group, GROUP_INCLUDING, NO_INDEX))
    ON(Win_get_group, MAKE_GROUP(group, GROUP_INCLUDING, NO_INDEX))
    ON(File_get_group, MAKE_GROUP(group, GROUP_INCLUDING, NO_INDEX))

    ON(Type_dup, SET_SIZE(newtype, SIZE(type)))
    ON(Type_create_resized, REPEAT(1))
    ON(Type_contiguous, REPEAT(INT(count)))
    ON(Type_vector, REPEAT(BLOCKS))
    ON(Type_create_hvector, REPEAT(BLOCKS))
    ON(Type_create_indexed_block, REPEAT(BLOCKS))
    ON(Type_create_hindexed_block, REPEAT(BLOCKS))
    ON(Type_indexed, REPEAT(sum_of(&call->array_of_blocklengths)))
    ON(Type_create_hindexed, REPEAT(sum_of(&call->array_of_blocklengths)))
    ON(Type_create_subarray, REPEAT(product_of(&call->subsize_array)))
    ON(Type_create_struct, SET_SIZE(newtype,
       size_of_struct(self, &call->array_of_block_lengths, &call->array_of_types)))
    ON(Type_match_size, SET_SIZE(type, INT(size)))
    ON(Type_size, if (INT(size) >= 0) SET_SIZE(type, INT(size)))
    ON(Type_size_x, SET_SIZE(type, INT(size)))
    ON(Type_free, SET_SIZE(type, -1))
    default: return false;
    }
}
// clang-format on

static void decode(void *data, const tg_record *base) {
    decoder *self = data;
    const liballprof2_record *record = (const liballprof2_record *)base;
    if (TG_UNLIKELY(self->awaits_clock)) gather_start_of_clock(self->to, record->tstart);
    self->awaits_clock = false;
    if (!decode_common(self, record) && !decode_own(self, record)) decode_objects(self, record);
    if (record->kind == liballprof2_kind_MPI_Recv) note_source(self, &record->as.MPI_Recv.status);
    if (record->kind == liballprof2_kind_MPI_Sendrecv)
        note_source(self, &record->as.MPI_Sendrecv.status);
}

static void read_rank(gatherer *to) {
    decoder self = {.to = to, completions_new(to)};
    gather_records(to,
                   (record_decoder){liballprof2_kind_Unknown, offsetof(liballprof2_record, tstart),
                                    offsetof(liballprof2_record, tend), decode},
                   &self);
    completions_free(self.requests);
    tg_id_map_free(&self.type_sizes);
    tg_id_map_free(&self.step_of_group);
    release(self.listed_sizes.items);
    release(self.probes.items);
}

const tracer liballprof2_tracer = {&liballprof2_format, true, name_calls_by_records, read_rank};
