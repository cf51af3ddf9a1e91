#include "digest.h"

#include "otf2.h"
#include "runtime/base/id_map.h"
#include "tools/lib/table/table.h"

#include <fnmatch.h>

/* Offsets in the record; 0 where it has no such argument. */
typedef struct call_shape {
    uint32_t comm, dest, source, root, send_tag, receive_tag;
    bool receives, is_collective, hides_messages, makes_intercomm;
} call_shape;

#define IS_CALL(name, pattern) (fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)

static uint32_t offset_of(const tg_record_type *type, const char *name) {
    tg_field found;
    return fields_find(type, (tg_string){name, strlen(name)}, &found) ? found.offset : 0;
}

static call_shape shape_of(const tg_record_type *type) {
    const char *name = type->name;
    call_shape shape = {
        .dest = offset_of(type, "dest"),
        .source = offset_of(type, "source"),
        .root = offset_of(type, "root"),
        .send_tag = offset_of(type, "tag") + offset_of(type, "sendtag"),
        .receive_tag = offset_of(type, "tag") + offset_of(type, "recvtag"),
        .receives = offset_of(type, "source") && strcasestr(name, "recv"),
        .is_collective = IS_CALL(
            name, "MPI_?(I)@(barrier|bcast|scatter|all|gather|reduce|scan|exscan|neighbor_)*"),
        .hides_messages =
            IS_CALL(name, "Unknown") || IS_CALL(name, "MPI_@(*_init|?(I)mrecv|Cancel)"),
        .makes_intercomm =
            IS_CALL(name, "MPI_@(Intercomm_create|Comm_@(accept|connect|join|spawn*|get_parent))"),
    };
    for (size_t i = type->field_count; i--;) {
        const tg_type *held = type->fields[i].type;
        if (held->kind == TG_TYPE_STRUCT && !strcmp(held->name, "Comm"))
            shape.comm = type->fields[i].offset;
    }
    return shape;
}

call_shape *call_shapes_new(void) {
    call_shape *shapes = allocate(liballprof_format.record_type_count, sizeof *shapes);
    for (size_t kind = 0; kind < liballprof_format.record_type_count; kind++)
        shapes[kind] = shape_of(&liballprof_format.record_types[kind]);
    return shapes;
}

TG_INLINE uint64_t hash_pair(uint64_t first, int64_t second) {
    return tg_id_mix(first << 32 ^ (uint64_t)second, 0xd6e8feb86659fd93);
}

TG_INLINE int64_t argument_at(const liballprof_record *record, uint32_t offset) {
    return (int64_t)tg_load64((const char *)record + offset);
}

TG_INLINE uint64_t hash_envelope(int64_t source, int64_t target, int64_t tag) {
    uint64_t route = ((uint64_t)source << 32) + (uint64_t)target;
    return hash_pair((uint64_t)tag, (int64_t)(route * 0x9e3779b97f4a7c15));
}

/* Each member adds its successor's term and takes away its own, so a whole ring comes to 0. */
static void add_collective(rank_digest *self, const liballprof_type_Comm *comm, uint64_t call) {
    if (comm->size == self->world_size) {
        self->collectives++;
        self->collective_hash += call;
        return;
    }
    call = hash_pair(call, comm->size) ^ call >> 32;
    int64_t next = comm->rank + 1 == comm->size ? 0 : comm->rank + 1;
    self->group_balance += hash_pair(call, next) - hash_pair(call, comm->rank);
}

/* The grammar refuses the peers that no library has. */
static bool is_foreign_peer(const rank_digest *self, int64_t peer) {
    return peer < 0 && peer >= constants_of[STANDARD_ABI].proc_null &&
           !is_special_peer(self->library, peer);
}

static TG_COLD void look_for_world(rank_digest *self, const liballprof_type_Comm *comm,
                                   uint64_t line) {
    if (self->library == OPEN_MPI) self->library = library_of(comm->id);
    if (comm->size < 2) return;
    self->world_size = comm->size;
    self->world_rank = comm->rank;
    self->world_line = line;
}

TG_INLINE void add_send(rank_digest *self, const liballprof_type_Comm *comm, int64_t dest,
                        int64_t tag) {
    self->sends++;
    self->envelope_balance += hash_envelope(comm->rank, dest, tag);
    self->message_balance += hash_pair((uint64_t)comm->size, dest);
}

TG_INLINE void add_receive(rank_digest *self, const liballprof_type_Comm *comm, int64_t source,
                           int64_t tag) {
    if (TG_UNLIKELY((source | tag) < 0)) {
        if (source == constants_of[self->library].proc_null) return;
        self->has_wildcards = true;
    }
    self->receives++;
    self->envelope_balance -= hash_envelope(source, comm->rank, tag);
    self->message_balance -= hash_pair((uint64_t)comm->size, comm->rank);
}

const liballprof_record *digest_calls(rank_digest *self, const call_shape *shapes,
                                      const liballprof_record *first,
                                      const liballprof_record *end) {
    for (const liballprof_record *record = first; record < end; record++) {
        const call_shape *shape = &shapes[record->kind];
        if (TG_UNLIKELY(shape->hides_messages)) self->hides_messages = true;
        if (TG_UNLIKELY(shape->makes_intercomm)) self->has_intercomm = true;
        if (!shape->comm) continue;
        const liballprof_type_Comm *comm = (const void *)((const char *)record + shape->comm);
        int64_t dest = shape->dest ? argument_at(record, shape->dest) : 0;
        int64_t source = shape->source ? argument_at(record, shape->source) : 0;
        if (TG_LIKELY(comm->rank >= 0 && comm->rank < comm->size)) {
            if (TG_UNLIKELY(!self->world_size)) look_for_world(self, comm, record->base.line);
            if (shape->dest && dest >= 0)
                add_send(self, comm, dest, argument_at(record, shape->send_tag));
            if (shape->receives)
                add_receive(self, comm, source, argument_at(record, shape->receive_tag));
            if (shape->is_collective)
                add_collective(
                    self, comm,
                    hash_pair(record->kind, shape->root ? argument_at(record, shape->root) : 0));
        }
        if (TG_UNLIKELY((dest | source) < 0) &&
            (is_foreign_peer(self, dest) || is_foreign_peer(self, source)))
            return record;
    }
    return NULL;
}

#define HASH(event)                                                                                \
    hash_envelope((event).communicator.value, (uint32_t)(event).msg_length, (event).msg_tag)

/* A receive is logged with what it has really got. */
void digest_events(rank_digest *self, const tg_record *records, size_t count) {
    uint64_t balance = 0;
    for (const otf2_record *each = (const otf2_record *)records; count--; each++) {
        if (each->kind < otf2_kind_MpiSend) continue;
        if (each->kind == otf2_kind_MpiSend) balance += HASH(each->as.MpiSend);
        if (each->kind == otf2_kind_MpiIsend) balance += HASH(each->as.MpiIsend);
        if (each->kind == otf2_kind_MpiRecv) balance -= HASH(each->as.MpiRecv);
        if (each->kind == otf2_kind_MpiIrecv) balance -= HASH(each->as.MpiIrecv);
    }
    self->envelope_balance += balance;
}
