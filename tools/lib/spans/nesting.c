#include "nesting.h"

/* Open spans, each within the one before. A track runs the first of its stacks that do not wait. */
typedef struct span_stack {
    struct span_stack *next;
    span *top;
    uint32_t number, index; /* on its track, and in the file */
    uint32_t waits;
    uint64_t version; /* a new one voids the depths and paths of its spans */
} span_stack;

typedef struct site {
    span *innermost; /* of those that are open */
    uint32_t index;
} site;

/* ---- Rows ---- */

static span *span_of(const tg_record *row) {
    return (span *)(void *)((char *)row - offsetof(span, row));
}

static void pass_rows(nester *self) {
    if (!self->batch.count) return;
    batch rows = {self->batch.schema, self->ended, self->batch.count, .chosen = self->batch.chosen};
    if (self->worker) {
        partition_push(self->rows, self->worker, &rows, NULL);
    } else if (!self->rows->is_stopped) {
        partition_put(self->rows, &rows);
    }
    for (size_t i = 0; i < self->batch.count; i++) span_delete(self, span_of(self->ended[i]));
    self->batch.count = self->batch.chosen = 0;
    if (self->columns->shows_path) arena_free(&self->batch_memory);
}

static tg_list names_on(nester *self, const call_path *path) {
    tg_list list = {.count = path->depth + 1};
    tg_string *names = arena_allocate(&self->batch_memory, list.count * sizeof *names);
    for (; path; path = path->parent) names[path->depth] = path->name->text;
    list.items = names;
    return list;
}

TG_INLINE void put_row(nester *self, span *whole) {
    const span_columns *columns = self->columns;
    const span_head *head = &whole->head;
    span_row *row = &whole->row;
    row->base.offset = head->offset;
    row->base.line = head->line;
    row->base.column = head->line != 0;
    row->label = head->name;
    row->name = head->name->text;
    row->track = whole->track;
    row->track_name = tracks_title(&self->tracks, whole->track);
    row->has_record = head->record_kind;
    row->record = row->has_record ? self->record_names[head->record_kind] : (tg_string){0};
    row->start = head->start;
    row->is_unfinished = head->is_unfinished;
    if (span_columns_carry(columns))
        span_columns_unpack(columns, &(tg_string){whole->carried.data, whole->carried.size}, row);
    self->batch.chosen |= (uint64_t)head->is_chosen << self->batch.count;
    self->ended[self->batch.count++] = &row->base;
    if (self->batch.count == BATCH_SIZE) pass_rows(self);
}

/* A row has its file's name twice: as a column, and where the operators expect it. */
TG_COLD span *span_allocate(nester *self) {
    size_t row_size = self->columns->table->row_size, size = offsetof(span, row) + row_size;
    span *made = memset(arena_allocate(&self->memory, size), 0, size);
    made->carried = made->waits = new_buffer();
    made->row.number = ++self->span_count;
    made->row.file = string_of(self->rows->name);
    if (row_size > sizeof made->row) *(tg_string *)(void *)(made + 1) = made->row.file;
    return made;
}

void span_put_moment(nester *self, span *moment, event_kind kind) {
    moment->row.kind = kind;
    moment->row.duration = 0;
    put_row(self, moment);
}

/* ---- Self time ---- */

static int64_t within_window(const nester *self, int64_t time) {
    return MAX(self->window.from, MIN(self->window.until, time));
}

static int64_t step_of(const nester *self, const track *owner, int64_t now) {
    if (self->step > 0) return self->step;
    int64_t steps = (now - MAX(owner->first, self->window.from)) / ACTIVITY_STEPS;
    return steps > 0 ? (int64_t)1 << (63 - __builtin_clzll((uint64_t)steps)) : 1;
}

/* Parts within one step become one, so that a long span does not keep one for each child. */
static void add_part(const nester *self, span *owner, time_part added) {
    time_part *last = owner->parts.items;
    if (owner->parts.count) last += owner->parts.count - 1;
    int64_t step = step_of(self, owner->track, added.end);
    if (owner->parts.count && last->is_wait == added.is_wait &&
        start_of_step(last->start, step) == start_of_step(added.end - 1, step)) {
        last->end = added.end;
        last->amount += added.amount;
    } else {
        ARRAY_PUSH(owner->parts, added);
    }
}

/* A child or a wait takes this interval. What lies uncovered before it is the span's own. */
TG_INLINE void cover(const nester *self, span *owner, int64_t start, int64_t end) {
    int64_t own = start - owner->covered;
    if (own > 0) {
        owner->row.self += own;
        if (self->step) add_part(self, owner, (time_part){owner->covered, start, own, false});
    }
    owner->covered = MAX(owner->covered, end);
}

/* ---- Stacks ---- */

static void run_stack(track *owner, span_stack *stack) {
    stack->next = owner->running;
    owner->running = stack;
}

static void stop_stack(track *owner, const span_stack *stack) {
    span_stack **link = &owner->running;
    while (*link != stack) link = &(*link)->next;
    *link = stack->next;
}

static void open_stack(nester *self, track *owner) {
    span_stack *stack = owner->spare;
    if (stack) {
        owner->spare = stack->next;
    } else {
        stack = arena_allocate(&self->memory, sizeof *stack);
        *stack = (span_stack){.number = owner->stack_count++, self->stack_count++, .version = 1};
    }
    owner->open_stacks++;
    run_stack(owner, stack);
}

static void close_stack(track *owner, span_stack *stack, int64_t now) {
    stop_stack(owner, stack);
    stack->next = owner->spare;
    owner->spare = stack;
    owner->open_stacks--;
    owner->idle_since = now;
}

/* The first gap begins with the track's first event, which may be an instant. */
static void fill_gap(nester *self, track *owner, int64_t end) {
    int64_t start = owner->stack_count ? owner->idle_since : owner->first;
    if (owner->open_stacks || start >= end) return;
    open_stack(self, owner);
    span *gap = span_new(self, owner);
    gap->head = (span_head){start, .name = owner->gap, .is_chosen = self->shows_gaps};
    span_begin(self, gap);
    span_end(self, gap, end);
}

static TG_COLD site *add_site(nester *self, uint64_t key) {
    site *added = arena_allocate(&self->memory, sizeof *added);
    *added = (site){.index = (uint32_t)self->sites.all.count};
    return memo_add(&self->sites, key, added);
}

TG_INLINE void enter_site(nester *self, span *opened) {
    uint64_t key = pair_key(opened->stack->index, opened->head.name->index);
    site *own = memo_find(&self->sites, key);
    opened->site = own = own ? own : add_site(self, key);
    opened->row.site = own->index;
    opened->outer_namesake = own->innermost;
    opened->inner_namesake = NULL;
    if (own->innermost) own->innermost->inner_namesake = opened;
    own->innermost = opened;
}

TG_INLINE void leave_site(span *closed) {
    span *outer = closed->outer_namesake, *inner = closed->inner_namesake;
    closed->row.namesake = outer ? outer->row.number : 0;
    if (outer) outer->inner_namesake = inner;
    *(inner ? &inner->outer_namesake : &closed->site->innermost) = outer;
}

void span_begin(nester *self, span *opened) {
    track *owner = opened->track;
    if (!owner->running) {
        if (owner->gap) fill_gap(self, owner, opened->head.start);
        open_stack(self, owner);
    }
    span_stack *stack = opened->stack = owner->running;
    opened->outer = stack->top;
    opened->inner = NULL;
    if (stack->top) stack->top->inner = opened;
    stack->top = opened;
    opened->version = 0;
    opened->covered = opened->waited = within_window(self, opened->head.start);
    opened->row.self = opened->row.wait = 0;
    opened->parts.count = 0;
    if (self->columns->about.needs_sites) enter_site(self, opened);
}

/* Spans that overlap in part can have a new path each, so paths are found only on demand. */
TG_INLINE void find_depth(nester *self, span *wanted) {
    bool needs_path = self->columns->about.needs_paths || self->columns->shows_path;
    uint64_t version = wanted->stack->version;
    span *each = wanted;
    while (each->outer && each->outer->version != version) each = each->outer;
    for (; wanted->version != version; each = each->inner) {
        const span_row *outer = each->outer ? &each->outer->row : NULL;
        each->row.depth = outer ? outer->depth + 1 : 0;
        if (needs_path)
            each->row.path =
                call_tree_path(&self->tree, outer ? outer->path : NULL, each->head.name);
        each->version = version;
    }
}

TG_INLINE void leave_stack(span *closed, int64_t end) {
    span_stack *stack = closed->stack;
    if (closed->outer) closed->outer->inner = closed->inner;
    if (closed->inner) {
        closed->inner->outer = closed->outer;
        stack->version++;
    } else if (!(stack->top = closed->outer)) {
        close_stack(closed->track, stack, end);
    }
}

void span_end(nester *self, span *closed, int64_t end) {
    span_row *row = &closed->row;
    span_head *head = &closed->head;
    end = MAX(end, head->start);
    bool is_outside = head->start >= self->window.until ||
                      (head->start < self->window.from && end <= self->window.from);
    if (!is_outside) find_depth(self, closed);
    if (self->columns->about.needs_sites) leave_site(closed);
    leave_stack(closed, end);
    if (is_outside) {
        span_delete(self, closed);
        return;
    }
    head->start = within_window(self, head->start);
    end = within_window(self, end);
    cover(self, closed, end, end);
    if (closed->outer) cover(self, closed->outer, head->start, end);
    row->kind = EVENT_SPAN;
    row->duration = end - head->start;
    row->self = MIN(row->self, row->duration); /* where times run backwards */
    row->begins_with_parent =
        closed->outer && within_window(self, closed->outer->head.start) == head->start;
    row->is_crossed = closed->inner;
    row->stack = closed->stack->number;
    row->parts = closed->parts.items;
    row->part_count = closed->parts.count;
    if (self->columns->shows_path) row->path_names = names_on(self, row->path);
    put_row(self, closed);
}

/* The calls within it wait too. Another span of its type logs its own waits. */
void span_wait(nester *self, span *waiting, int64_t start, int64_t end) {
    if (!waiting->stack->waits++) stop_stack(waiting->track, waiting->stack);
    for (span *each = waiting; each; each = each->inner) {
        if (each != waiting && each->head.record_kind == waiting->head.record_kind) break;
        int64_t from = MAX(within_window(self, start), each->waited),
                until = within_window(self, MIN(end, each->head.end));
        if (until <= from) continue;
        if (!each->inner) cover(self, each, from, until);
        if (self->step) add_part(self, each, (time_part){from, until, until - from, true});
        each->row.wait += until - from;
        each->waited = until;
    }
}

void span_resume(span *waiting) {
    if (!--waiting->stack->waits) run_stack(waiting->track, waiting->stack);
}

/* ---- A file ---- */

void nester_begin(nester *self, const op *maker, const partition *source,
                  const span_columns *columns, const record_query *wanted) {
    *self = (nester){columns,
                     window_of(wanted),
                     wanted->bucket ? step_of_bucket(wanted->bucket) : -wanted->needs_activity,
                     .shows_gaps = wanted->view && !wanted->records.count,
                     .threads = source->workers,
                     .rows = allocate(1, sizeof(partition)),
                     .batch = {.schema = columns->table}};
    const tg_type *kinds = columns->records ? &columns->records->kind_type : &(tg_type){0};
    self->record_names = arena_allocate(&self->memory, (kinds->count + 1) * sizeof(tg_string));
    for (size_t i = 0; i < kinds->count; i++) self->record_names[i] = string_of(kinds->names[i]);
    /* Paths are numbered in one tree. */
    bool may_share =
        columns->about.takes_any_order && !columns->about.needs_paths && !columns->shows_path;
    unsigned workers = may_share ? source->workers : 1;
    *self->rows = (partition){columns->table, source->file, source->name, workers,
                              .is_ordered = workers == 1};
    partition_begin(self->rows, maker->next);
}

static void make_titles(nester *self) {
    ARRAY_EACH(track *, each, self->tracks.all) tracks_title(&self->tracks, *each);
}

/* A gap lies between two pieces of a track, and so neither worker would see it. */
unsigned nester_share(nester *self) {
    ARRAY_EACH(track *, each, self->tracks.all) {
        if ((*each)->gap) return 1;
    }
    make_titles(self);
    if (self->rows->workers > 1) self->helpers = allocate(self->rows->workers, sizeof(nester *));
    return self->rows->workers;
}

nester *nester_of_worker(nester *self, unsigned worker) {
    if (!self->helpers) return self;
    if (self->helpers[worker]) return self->helpers[worker];
    nester *added = self->helpers[worker] = allocate(1, sizeof *added);
    *added = (nester){self->columns,
                      self->window,
                      self->step,
                      self->shows_gaps,
                      self->record_names,
                      .rows = self->rows,
                      .tracks = {.version = self->tracks.version},
                      self->helpers,
                      worker,
                      .batch.schema = self->columns->table};
    return added;
}

track *nester_own_track(nester *self, track *shared) {
    if (!self->helpers) return shared;
    if (!self->own_track || self->own_track->index != shared->index)
        self->own_track =
            memcpy(arena_allocate(&self->memory, sizeof *shared), shared, sizeof *shared);
    return self->own_track;
}

static void free_nester(nester *self) {
    memo_free(&self->sites);
    for (span *each = self->spare; each; each = each->next) {
        tg_buffer_free(&each->carried);
        tg_buffer_free(&each->waits);
        release(each->parts.items);
    }
    call_tree_free(&self->tree);
    tracks_free(&self->tracks);
    arena_free(&self->memory);
}

void nester_end(nester *self) {
    size_t helpers = self->helpers ? self->rows->workers : 0;
    ARRAY_EACH(track *, each, self->tracks.all) {
        if ((*each)->gap) fill_gap(self, *each, (*each)->last);
    }
    pass_rows(self);
    for (size_t i = 0; i < helpers; i++) {
        if (self->helpers[i]) pass_rows(self->helpers[i]);
    }
    make_titles(self);
    partition_end(self->rows);
    for (size_t i = 0; i < helpers; i++) {
        if (self->helpers[i]) free_nester(self->helpers[i]);
        release(self->helpers[i]);
    }
    release(self->helpers);
    free_nester(self);
}
