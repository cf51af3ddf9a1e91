/* Definitions may come in any order, so all are read before any is followed. */
#include "otf2_archive.h"

#include "tools/lib/run/file_names.h"

#include <fnmatch.h>
#include <inttypes.h>

enum { GROUP_HAS_GLOBAL_MEMBERS = 1 };

typedef struct definitions {
    mpi_run *run;
    otf2_archive *archive;
    const char *name;
    uint64_t first_tick;
    KEYED_ARRAY(const char *) strings;
    KEYED_ARRAY(otf2_Location) locations;
    KEYED_ARRAY(member_group) groups;
    ARRAY(uint64_t) location_of_rank;
    ARRAY(otf2_Region) regions;
    ARRAY(otf2_CallingContext) contexts;
    ARRAY(otf2_InterComm) comms; /* `group_b` is absent in an ordinary one */
} definitions;

static const char *text_of(const definitions *self, otf2_id_StringRef id) {
    const char *const *known = KEYED_FIND(self->strings, id.value);
    return known ? *known : "";
}

/* ---- Reading ---- */

/* EZTrace gives the list of locations the id of the world's group. */
static void add_group(definitions *self, const otf2_Group *group) {
    if (group->paradigm != otf2_enum_Paradigm_mpi) return;
    if (group->group_type == otf2_enum_GroupType_comm_locations) {
        self->location_of_rank.count = 0;
        for (size_t i = 0; i < group->members.count; i++)
            ARRAY_PUSH(self->location_of_rank, group->members.items[i]);
        return;
    }
    member_group added = {allocate(group->members.count, sizeof(uint32_t)),
                          (uint32_t)group->members.count,
                          group->group_type == otf2_enum_GroupType_comm_self,
                          group->group_flags & GROUP_HAS_GLOBAL_MEMBERS};
    for (size_t i = 0; i < added.size; i++)
        added.ranks[i] = (uint32_t)MIN(group->members.items[i], NO_INDEX);
    *KEYED_ITEM(self->groups, group->self.value, added) = added;
}

static void add_definition(definitions *self, const otf2_record *record) {
    switch (record->kind) {
    case otf2_kind_ClockProperties:
        self->archive->ticks_per_second = record->as.ClockProperties.timer_resolution;
        self->first_tick = record->as.ClockProperties.global_offset;
        break;
    case otf2_kind_String: {
        tg_string text = record->as.String.string;
        *KEYED_ITEM(self->strings, record->as.String.self.value, NULL) =
            copy_text(text.data, text.size);
        break;
    }
    case otf2_kind_Location:
        (void)KEYED_ITEM(self->locations, record->as.Location.self.value, record->as.Location);
        break;
    case otf2_kind_Region: ARRAY_PUSH(self->regions, record->as.Region); break;
    case otf2_kind_CallingContext: ARRAY_PUSH(self->contexts, record->as.CallingContext); break;
    case otf2_kind_Group: add_group(self, &record->as.Group); break;
    case otf2_kind_InterComm: ARRAY_PUSH(self->comms, record->as.InterComm); break;
    case otf2_kind_Comm: {
        const otf2_Comm *comm = &record->as.Comm;
        ARRAY_PUSH(self->comms, (otf2_InterComm){comm->self, comm->name, .group_a = comm->group,
                                                 .has.common_communicator = comm->has.parent});
        break;
    }
    default: break;
    }
}

static void read_definitions(definitions *self, const input_path *file) {
    input *in = input_open(file, &self->run->reading);
    size_t count;
    for (const tg_record *records; in && (records = input_next_batch(in, &count));) {
        for (size_t i = 0; i < count; i++) add_definition(self, (const otf2_record *)records + i);
    }
    if (!in || input_close(in).errors) self->run->has_errors = true;
}

/* ---- Functions ---- */

static function_role role_of(const char *name) {
    static const char *const patterns[] = {
        [IS_INIT] = "init?(_thread)",
        [IS_FINALIZE] = "finalize",
        [IS_BUFFERED_SEND] = "?(i)bsend?(_c)",
        [IS_REQUEST_FREE] = "request_free",
        [IS_WAIT] = "wait?(all|any|some)",
        [IS_PROBE] = "?(m)probe",
        [IS_SENDRECV] = "sendrecv*",
        [IS_COLLECTIVE] =
            ("?(i)?(neighbor_)@(barrier|bcast|scatter|?(all)gather|?(all)reduce|alltoall|"
             "reduce_scatter?(_block)|?(ex)scan)?([vw])?(_c)"),
        [IS_ONE_SIDED] = ("@(?(r)@(put|get|?(get_)accumulate)|compare_and_swap|fetch_and_op|"
                          "win_@(fence|post|start|complete|wait|?(un)lock*|flush*))?(_c)"),
    };
    for (size_t role = IS_INIT; role < TG_COUNT(patterns); role++) {
        char *whole = format_text("mpi_%s*(_)", patterns[role]);
        bool fits = !fnmatch(whole, name, FNM_EXTMATCH | FNM_CASEFOLD);
        release(whole);
        if (fits) return (function_role)role;
    }
    return IS_ORDINARY;
}

static size_t kind_of_name(definitions *self, tg_id_map *kinds, const char *name) {
    size_t kind = number_of_key(kinds, tg_id_map_name(kinds, string_of(name)));
    if (kind > UINT16_MAX) job_fail("%s defines more than 65,536 MPI functions", self->name);
    if (kind < self->run->call_names.count) return kind;
    ARRAY_PUSH(self->run->call_names, name);
    ARRAY_PUSH(self->archive->roles, role_of(name));
    return kind;
}

/* EZTrace gives its regions no paradigm, and defines each again for each rank. */
static void name_functions(definitions *self) {
    otf2_archive *archive = self->archive;
    tg_id_map kinds = new_id_map();
    kind_of_name(self, &kinds, "point-to-point MPI");
    kind_of_name(self, &kinds, "collective MPI");
    kind_of_name(self, &kinds, "MPI_Finalize");
    ARRAY_EACH(const otf2_Region, region, self->regions) {
        const char *name = text_of(self, region->name);
        archive->is_eztrace |= !strcmp(name, "EZTrace finalize");
        bool may_be_mpi = region->paradigm <= otf2_enum_Paradigm_user ||
                          region->paradigm == otf2_enum_Paradigm_mpi;
        if (may_be_mpi && !strncasecmp(name, "MPI_", strlen("MPI_")))
            *id_map_put(&archive->kind_of_region, region->self.value) =
                kind_of_name(self, &kinds, name) + 1;
    }
    ARRAY_EACH(const otf2_CallingContext, context, self->contexts) {
        uint64_t known = tg_id_map_get(&archive->kind_of_region, context->region.value);
        if (known) *id_map_put(&archive->kind_of_context, context->self.value) = known;
    }
    tg_id_map_free(&kinds);
}

/* ---- Ranks ---- */

/* A rank has the files of all threads of its process. Its path is that of the listed one's events.
 */
static path_list deal_files(definitions *self, const path_list *files) {
    size_t size = self->location_of_rank.count;
    path_list paths = {allocate(size, sizeof(input_path)), size, .capacity = size};
    tg_id_map rank_of_location = {0}, rank_of_process = {0};
    for (size_t rank = 0; rank < size; rank++) {
        const otf2_Location *listed =
            KEYED_FIND(self->locations, self->location_of_rank.items[rank]);
        if (!listed) continue;
        *id_map_put(&rank_of_location, listed->self.value) = rank + 1;
        *id_map_put(&rank_of_process, listed->location_group.value) = rank + 1;
    }
    self->archive->files = allocate(size, sizeof(file_list));
    for (const input_path *file = files->items + 2; file < ARRAY_END(*files); file++) {
        uint64_t id = cut_name(file->name).number, listed = tg_id_map_get(&rank_of_location, id),
                 rank = listed;
        const otf2_Location *location = KEYED_FIND(self->locations, id);
        if (!rank && location && location->location_type == otf2_enum_LocationType_cpu_thread)
            rank = tg_id_map_get(&rank_of_process, location->location_group.value);
        if (!rank--) continue;
        ARRAY_PUSH(self->archive->files[rank], file);
        if (holds_events(file))
            *id_map_put(&self->archive->rank_of_events, file->trace_index) = rank + 1;
        uint64_t total = paths.items[rank].size + file->size;
        if (listed && holds_events(file)) paths.items[rank] = *file;
        paths.items[rank].size = total;
    }
    tg_id_map_free(&rank_of_location);
    tg_id_map_free(&rank_of_process);
    for (size_t rank = 0; rank < size; rank++) {
        if (paths.items[rank].name) continue;
        run_report(self->run, TG_ERROR, self->name, 0,
                   "the trace of rank %zu is missing: location %" PRIu64
                   " has no events of its own",
                   rank, self->location_of_rank.items[rank]);
        return (path_list){0};
    }
    return paths;
}

/* ---- Communicators ---- */

static defined_comm members_of(const definitions *self, const otf2_InterComm *comm) {
    const member_group *first = KEYED_FIND(self->groups, comm->group_a.value);
    const member_group *second = KEYED_FIND(self->groups, comm->group_b.value);
    if (!first || !comm->has.group_b)
        return (defined_comm){.group = first ? *first : (member_group){0}};
    if (!second || !first->size || !second->size) return (defined_comm){0};
    uint32_t size = first->size + second->size, *ranks = allocate(size, sizeof *ranks);
    memcpy(mempcpy(ranks, first->ranks, first->size * sizeof *ranks), second->ranks,
           second->size * sizeof *ranks);
    return (defined_comm){{ranks, size, .has_world_ranks = first->has_world_ranks},
                          .second_group = first->size};
}

static void define_communicators(definitions *self) {
    mpi_run *run = self->run;
    uint32_t size = (uint32_t)self->location_of_rank.count, *all = allocate(size, sizeof *all);
    for (uint32_t rank = 0; rank < size; rank++) all[rank] = rank;
    communicator *world = add_communicator(run, (communicator){.members = all, size});
    ARRAY_EACH(const otf2_InterComm, each, self->comms) {
        defined_comm added = members_of(self, each);
        const member_group *group = &added.group;
        const char *name = text_of(self, each->name);
        bool is_sound = group->size && !group->is_self;
        for (uint32_t i = 0; i < group->size; i++) is_sound &= group->ranks[i] < size;
        if (world && is_sound && group->size == size && !added.second_group &&
            !memcmp(group->ranks, all, size * sizeof *all) &&
            (!each->has.common_communicator || !strcmp(name, "MPI_COMM_WORLD"))) {
            added.comm = world;
            world = NULL;
        } else if (is_sound) {
            added.comm = add_communicator(
                run, (communicator){group->ranks, group->size, .name = *name ? name : NULL});
        }
        *KEYED_ITEM(self->archive->comms, each->self.value, added) = added;
    }
}

void bind_defined_communicators(mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        ARRAY_EACH(handle_use, use, run->ranks[rank].handles.uses) {
            if (!use->size) continue;
            use->comm = comm_with_id(run->archive, use->id)->comm;
            if (use->comm) continue;
            use->comm = add_communicator(run, (communicator){&run->comms.items[0]->members[rank], 1,
                                                             .name = "MPI_COMM_SELF"});
        }
    }
}

/* The anchor and the global definitions are the first two files. */
void open_otf2(mpi_run *run) {
    path_list files = run->paths;
    otf2_archive *archive = allocate(1, sizeof *archive);
    definitions self = {run, archive, .name = shown_name(files.items)};
    run->archive = archive;
    run->paths = (path_list){0};
    for (size_t i = 0; i < MIN(files.count, 2); i++) read_definitions(&self, &files.items[i]);
    if (run->has_errors) return;
    if (!self.location_of_rank.count || !archive->ticks_per_second) {
        run_report(run, TG_ERROR, self.name, 0, "%s",
                   self.location_of_rank.count
                       ? "the archive does not say how many ticks a second has"
                       : "this is no MPI run: the archive has no group of MPI's locations");
        return;
    }
    run->epoch = nanoseconds_at(archive, self.first_tick);
    run->paths = deal_files(&self, &files);
    name_functions(&self);
    define_communicators(&self);
}
