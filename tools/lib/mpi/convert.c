/* The stages of a conversion. All that can be wrong with the input is found before the first byte
 * of the schedule is written. */
#include "liballprof.h"
#include "tools/cli/progress.h"
#include "tools/lib/context/report.h"
#include "tools/lib/context/tasks.h"
#include "translate.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

typedef struct worker_state {
    call_spool spool;
    bool has_spool;
    call_block block;
    goal_printer *printer;
} worker_state;

typedef struct block_job {
    uint32_t rank;
    size_t index;
} block_job;

typedef struct conversion {
    mpi_run run;
    read_settings reading;
    worker_state *workers;
    output *out;

    ARRAY(block_job) jobs;
    uint32_t copy;
    translator translator; /* belongs to the job numbered `translated` */
    size_t translated;
    pthread_mutex_t lock;
    pthread_cond_t passed_on;
} conversion;

/* ---- Reading ---- */

static void read_rank(void *context, size_t rank, unsigned worker) {
    conversion *self = context;
    worker_state *own = &self->workers[worker];
    if (!own->has_spool) own->spool.fd = open_spool_file();
    own->has_spool = true;
    gather_rank(&self->run, (uint32_t)rank, &self->reading, &own->spool, &own->block);
}

/* Before its first creating call, a rank has only the world and itself. */
static void check_world_size(const mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        const rank_trace *trace = &run->ranks[rank];
        const handle_use *uses = trace->handles.uses.items;
        uint32_t size = 0;
        for (size_t i = 0; i < trace->handles.uses.count && !uses[i].creations_before; i++) {
            if (uses[i].size > size && (uses[i].size > 1 || uses[i].id == MPICH_WORLD))
                size = uses[i].size;
        }
        if (size > run->size) {
            report_at(TG_ERROR, trace->name, 0,
                      "the trace of rank %" PRIu32 " is missing: the world has %" PRIu32 " ranks",
                      run->size, size);
        } else if (size && size < run->size) {
            report_at(TG_ERROR, trace->name, 0,
                      "the world has %" PRIu32 " rank%s, but there is a file for rank %" PRIu32
                      ": %s",
                      size, plural(size), size, run->ranks[size].name);
        }
        if (size && size != run->size) return;
    }
}

/* Schedgen's own sample is four copies of rank 0, so this is no error by default. */
static void check_logged_ranks(const mpi_run *run) {
    for (uint32_t rank = 0; rank < run->size; rank++) {
        uint32_t logged = run->ranks[rank].handles.logged_rank;
        if (logged == rank) continue;
        report_at(run->settings->strict ? TG_ERROR : TG_WARNING, run->ranks[rank].name, 0,
                  "the file's name says rank %" PRIu32 ", but it holds the trace of rank %" PRIu32,
                  rank, logged);
    }
}

static void report_faults(const rank_trace *trace) {
    for (size_t i = 0; i < trace->handles.uses.count; i++) {
        const handle_use *use = &trace->handles.uses.items[i];
        if (use->fault && is_translatable(use->comm))
            report_at(TG_ERROR, trace->name, use->fault_line, "%s", use->fault);
    }
}

static bool read_run(conversion *self, uint64_t errors) {
    mpi_run *run = &self->run;
    if (run->settings->resume_file) load_resume_points(run);
    if (reported(TG_ERROR) > errors) return false;
    progress_begin(paths_total_size(run->paths));
    run_jobs(run->size, share_threads(run->paths, &self->reading), read_rank, self);
    if (reported(TG_ERROR) == errors) check_world_size(run);
    if (reported(TG_ERROR) == errors) check_logged_ranks(run);
    if (reported(TG_ERROR) > errors) return false;
    bind_communicators(run);
    for (uint32_t rank = 0; rank < run->size; rank++) report_faults(&run->ranks[rank]);
    if (reported(TG_ERROR) > errors) return false;
    check_communicators(run);
    assign_tags(run);
    return reported(TG_ERROR) == errors;
}

/* ---- Writing ---- */

/* Jobs hand the translator on in order, and print side by side. So a rank of any length keeps all
 * threads busy, and none holds more than a block's text. */
static void write_block(void *context, size_t number, unsigned worker) {
    conversion *self = context;
    worker_state *own = &self->workers[worker];
    block_job job = self->jobs.items[number];
    const rank_trace *trace = &self->run.ranks[job.rank];
    spool_load(trace->spool, &trace->blocks.items[job.index], &own->block);
    if (!own->printer) own->printer = allocate(1, sizeof *own->printer);
    own->printer->out = self->out;
    own->printer->cpu = self->run.settings->cpu;

    pthread_mutex_lock(&self->lock);
    while (self->translated != number) pthread_cond_wait(&self->passed_on, &self->lock);
    pthread_mutex_unlock(&self->lock);
    self->translator.printer = own->printer;
    translate_block(&self->translator, self->copy, job.rank, job.index, &own->block);
    pthread_mutex_lock(&self->lock);
    self->translated++;
    pthread_cond_broadcast(&self->passed_on);
    pthread_mutex_unlock(&self->lock);

    goal_printer_end_job(own->printer);
    progress_advance(self->run.paths->items[job.rank].size / trace->blocks.count);
}

/* Only translating finds the calls that are left out, and whether scattered tags run out. */
static bool passes_trial(mpi_run *run) {
    bool may_fail = run->settings->strict;
    for (size_t i = 0; i < run->comms.count; i++) may_fail |= !run->comms.items[i]->has_tag_range;
    if (!may_fail) return true;

    uint64_t errors = reported(TG_ERROR);
    translator trial;
    translator_init(&trial, run);
    translate_on_trial(&trial);
    if (run->settings->strict) report_omissions(run, &trial.found);
    translator_free(&trial);
    return reported(TG_ERROR) == errors;
}

static void write_schedule(conversion *self) {
    const mpi_run *run = &self->run;
    const goal_settings *settings = run->settings;
    for (uint32_t rank = 0; rank < run->size; rank++) {
        for (size_t i = 0; i < run->ranks[rank].blocks.count; i++)
            ARRAY_PUSH(self->jobs, (block_job){rank, i});
    }
    tg_buffer head = {0};
    tg_buffer_printf(&head, "num_ranks %" PRIu32 "\n", run->size * settings->copies);
    output_drain(self->out, &head);
    tg_buffer_free(&head);
    progress_begin(paths_total_size(run->paths) * settings->copies);
    for (self->copy = 0; self->copy < settings->copies; self->copy++) {
        self->translated = 0;
        run_jobs(self->jobs.count, settings->reading.threads, write_block, self);
    }
}

static void free_run(mpi_run *self) {
    for (uint32_t rank = 0; rank < self->size; rank++) {
        rank_trace *trace = &self->ranks[rank];
        free(trace->blocks.items);
        free(trace->slots.keys);
        free(trace->cancelled.items);
        handle_log_free(&trace->handles);
    }
    for (size_t i = 0; i < self->comms.count; i++) {
        free(self->comms.items[i]->own_members);
        free(self->comms.items[i]->takes_any_tag);
        free(self->comms.items[i]);
    }
    free(self->ranks);
    free(self->comms.items);
    tg_id_map_free(&self->scattered_tags);
}

static void free_conversion(conversion *self) {
    for (unsigned i = 0; i < self->run.settings->reading.threads; i++) {
        worker_state *each = &self->workers[i];
        if (each->has_spool) close(each->spool.fd);
        if (each->printer) tg_buffer_free(&each->printer->text);
        free(each->printer);
        call_block_free(&each->block);
    }
    free(self->workers);
    free(self->jobs.items);
    translator_free(&self->translator);
    free_run(&self->run);
}

bool convert_to_goal(const goal_settings *settings, const path_list *paths, output *out,
                     tg_buffer *resume) {
    uint64_t errors = reported(TG_ERROR);
    conversion self = {
        .run = {settings, paths, allocate(paths->count, sizeof(rank_trace)),
                .size = (uint32_t)paths->count},
        .reading = settings->reading,
        .workers = allocate(settings->reading.threads, sizeof(worker_state)),
        .out = out,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .passed_on = PTHREAD_COND_INITIALIZER,
    };

    tg_id_map_init(&self.run.scattered_tags, NULL);
    bool is_sound = read_run(&self, errors);
    if (is_sound) settle_cancels(&self.run);
    if (is_sound && passes_trial(&self.run)) {
        translator_init(&self.translator, &self.run);
        write_schedule(&self);
        report_findings(&self.run, &self.translator.found);
        summarise_findings(&self.run, &self.translator.found);
        if (settings->resume_file) print_resume_points(&self.run, resume);
    }
    free_conversion(&self);
    return reported(TG_ERROR) == errors;
}
