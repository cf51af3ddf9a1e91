#include "driver.h"

#include "processes.h"
#include "tools/lib/job/tasks.h"

/* Output that waits for earlier files is held only up to a few MiB. */
enum { LARGEST_WAITING_FILE = 1 << 20 };

typedef struct own_pass {
    const pass *pass;
    path_list partitions;
} own_pass;

static void read_partition(void *context, size_t index, unsigned worker) {
    const own_pass *self = context;
    self->pass->read(self->pass->context, &self->partitions.items[index], worker);
}

static bool may_go_side_by_side(const path_list *partitions, file_order order) {
    if (order != FILES_WITH_ORDERED_OUTPUT) return order == FILES_IN_ANY_ORDER;
    return paths_total_size(partitions) <= partitions->count * LARGEST_WAITING_FILE;
}

/* All processes go round until none has had to read again. */
static void read_until_sure(own_pass *own, unsigned threads) {
    const pass *self = own->pass;
    const speculation *guess = self->speculation;
    if (guess) guess->begin(self->context, is_first_process());
    for (bool is_due = true; processes_sum(is_due);) {
        if (is_due) run_tasks(own->partitions.count, threads, read_partition, own);
        if (!guess || process_count() == 1) return;
        tg_buffer state = new_buffer();
        guess->pack(self->context, &state);
        processes_scan(&state, guess->append);
        is_due = !is_first_process() && own->partitions.count &&
                 !guess->holds(self->context, bytes_in(&state));
        tg_buffer_free(&state);
        if (is_due) process_retract();
        if (is_due && self->out) output_retract(self->out);
    }
}

void run_pass(const path_list *files, read_settings *reading, const pass *self) {
    if (self->obstacle) require_one_process(self->obstacle);
    own_pass own = {self, own_partitions(files, self->unit)};
    unsigned threads = reading->threads, side_by_side = 1;
    if (may_go_side_by_side(&own.partitions, self->order))
        side_by_side = divide_threads(&own.partitions, reading);
    processes_split(false);
    read_until_sure(&own, side_by_side);
    processes_join();
    reading->threads = threads;
    release(own.partitions.items);

    if (self->out) output_join(self->out);
    if (self->pack) processes_merge(self->pack, self->merge, self->context);
    if (self->finish && is_first_process()) self->finish(self->context);
}
