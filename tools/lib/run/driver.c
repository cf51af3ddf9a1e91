#include "driver.h"

#include "processes.h"
#include "tools/lib/job/tasks.h"

/* Output that waits for earlier files is held only up to a few MiB. */
enum { LARGEST_WAITING_FILE = 1 << 20 };

typedef struct own_pass {
    const pass *pass;
    path_list partitions;
    read_settings *reading;
} own_pass;

static void read_partition(void *context, size_t index, unsigned worker) {
    const own_pass *self = context;
    self->pass->read(self->pass->context, &self->partitions.items[index], worker);
}

static bool may_go_side_by_side(const path_list *partitions, file_order order) {
    if (order != FILES_WITH_ORDERED_OUTPUT) return order == FILES_IN_ANY_ORDER;
    return paths_total_size(partitions) <= partitions->count * LARGEST_WAITING_FILE;
}

static void read_partitions(own_pass *own) {
    const pass *self = own->pass;
    if (self->read_all) {
        self->read_all(self->context, &own->partitions);
        return;
    }
    unsigned threads = own->reading->threads, side_by_side = 1;
    if (may_go_side_by_side(&own->partitions, self->order))
        side_by_side = divide_threads(&own->partitions, own->reading);
    run_tasks(own->partitions.count, side_by_side, read_partition, own);
    own->reading->threads = threads;
}

/* All processes go round until none has had to read again. */
static void read_until_sure(own_pass *own) {
    const pass *self = own->pass;
    const speculation *guess = self->speculation;
    if (guess) guess->begin(self->context, is_first_process());
    for (bool is_due = true; processes_sum(is_due);) {
        if (is_due) read_partitions(own);
        if (!guess || process_count() == 1) return;
        tg_buffer state = new_buffer();
        guess->pack(self->context, &state);
        processes_scan(&state, guess->append);
        is_due = !is_first_process() && own->partitions.count &&
                 !guess->holds(self->context, bytes_in(&state));
        tg_buffer_free(&state);
        if (is_due) job_retract();
        if (is_due && self->out) output_retract(self->out);
    }
}

static void divide_and_read(const path_list *files, read_settings *reading, const pass *self) {
    own_pass own = {self, own_partitions(files, self->unit), reading};
    bool has_ids = self->owners && id_owners_begin_pass(self->owners, &own.partitions);
    processes_split(has_ids);
    read_until_sure(&own);
    if (has_ids && id_owners_resolve(self->owners)) {
        job_retract();
        self->forget(self->context);
        read_partitions(&own);
    }
    processes_join();
    release(own.partitions.items);
}

/* Within another pass that has divided the files, a process is on its own. */
void run_pass(const path_list *files, read_settings *reading, const pass *self) {
    if (self->obstacle) require_one_process(self->obstacle);
    if (processes_are_split() || (self->unit == PARTITION_RUNS && !suits_whole_runs(files))) {
        read_partitions(&(own_pass){self, *files, reading});
    } else {
        divide_and_read(files, reading, self);
        if (self->out) output_join(self->out);
    }
    merge_states(self);
}

void merge_states(const pass *self) {
    bool is_alone = process_count() == 1 || processes_are_split();
    if (self->pack && !is_alone) processes_merge(self->pack, self->merge, self->context);
    if (self->finish && (is_alone || is_first_process())) self->finish(self->context);
    if (!self->pack || !self->feeds_later_passes || is_alone) return;
    tg_buffer whole = new_buffer();
    if (is_first_process()) self->pack(self->context, &whole);
    processes_broadcast(&whole);
    self->merge(self->context, bytes_in(&whole));
    tg_buffer_free(&whole);
}

void report_states(void (*report)(void *context), void *context) {
    bool is_alone = processes_are_split();
    if (!is_alone) processes_split(false);
    report(context);
    if (!is_alone) processes_join();
}

bool holds_in_any_state(bool own) {
    return processes_sum(own);
}
