/* tracegram-mpi: the same command, as one process of a group that talks through MPI.
 *
 * No process aborts. One that ends raises an alarm, which every wait and every step of progress
 * listens for. So all of them let go of their files, and leave together with one message.
 */
#include "tools/cli/commands.h"

#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { DATA, ALARM };
/* MPI counts in `int`. A message is chunks of this size, and then a shorter one. */
enum { CHUNK = 16 << 20 };
/* In seconds. Most failures are the same on all, and the first has things to say before its own. */
static const double grace = 1.0;

static terminal_group self;
static char scratch[CHUNK];
static tg_buffer failure;
static bool was_alarmed;

/* ---- Waiting ---- */

/* Those who wait for long must not take the processor from those who work. */
static void pause_after(unsigned *tries) {
    enum { EAGER_TRIES = 200, LONGEST_NAP = 1000 };
    if (*tries < EAGER_TRIES + LONGEST_NAP) ++*tries;
    if (*tries <= EAGER_TRIES)
        sched_yield();
    else
        usleep(*tries - EAGER_TRIES);
}

static bool is_done(MPI_Request *request) {
    int done;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

/* Returns the size of the chunk that waits, or -1. */
static int probe(int from, int tag, MPI_Status *status) {
    int waits, size = -1;
    MPI_Iprobe(from, tag, MPI_COMM_WORLD, &waits, status);
    if (waits) MPI_Get_count(status, MPI_BYTE, &size);
    return size;
}

/* So that its sender can go on to its end. */
static void discard_incoming(void) {
    for (MPI_Status status; probe(MPI_ANY_SOURCE, MPI_ANY_TAG, &status) >= 0;) {
        was_alarmed |= status.MPI_TAG == ALARM;
        MPI_Recv(scratch, CHUNK, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    }
}

static bool hears_alarm(void) {
    MPI_Status status;
    return was_alarmed = was_alarmed || probe(MPI_ANY_SOURCE, ALARM, &status) >= 0;
}

static bool may_call_mpi(void) {
    int is_main;
    MPI_Is_thread_main(&is_main);
    return is_main;
}

static bool on_progress(void *context, uint64_t done, uint64_t total) {
    (void)context, (void)done, (void)total;
    return !may_call_mpi() || !hears_alarm();
}

/* ---- The process group ---- */

/* Sends are synchronous, so that no message piles up or is on its way at the end. */
static bool exchange(int to, tg_string out, int from, tg_buffer *in) {
    MPI_Request sending = MPI_REQUEST_NULL;
    for (unsigned tries = 0; to >= 0 || from >= 0 || !is_done(&sending); pause_after(&tries)) {
        if (in->failed || hears_alarm()) {
            to = from = -1;
            discard_incoming();
        }
        if (to >= 0 && is_done(&sending)) {
            int size = out.size < CHUNK ? (int)out.size : CHUNK;
            MPI_Issend(out.data, size, MPI_BYTE, to, DATA, MPI_COMM_WORLD, &sending);
            if (size < CHUNK)
                to = -1;
            else
                out = (tg_string){out.data + CHUNK, out.size - CHUNK};
            tries = 0;
        }
        MPI_Status status;
        int size = from >= 0 ? probe(from, DATA, &status) : -1;
        char *room = size >= 0 ? tg_buffer_reserve(in, (size_t)size + 1) : NULL;
        if (!room) continue;
        MPI_Recv(room, size, MPI_BYTE, from, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        in->size += (size_t)size;
        if (size < CHUNK) from = -1;
        tries = 0;
    }
    return !in->failed && !was_alarmed;
}

/* ---- Ending ---- */

static void on_failure(tg_buffer *text) {
    tg_buffer_free(&failure);
    failure = *text;
}

/* The alarm spreads through a binary tree. Past the barrier, all messages have arrived. */
static void end_all(void) {
    int rank = self.processes.rank,
        neighbours[] = {rank ? (rank - 1) / 2 : INT_MAX, 2 * rank + 1, 2 * rank + 2};
    MPI_Request request = MPI_REQUEST_NULL;
    for (size_t i = 0; i <= TG_COUNT(neighbours); i++) {
        if (i == TG_COUNT(neighbours)) {
            MPI_Ibarrier(MPI_COMM_WORLD, &request);
        } else if (neighbours[i] < self.processes.size) {
            MPI_Issend(NULL, 0, MPI_BYTE, neighbours[i], ALARM, MPI_COMM_WORLD, &request);
        }
        for (unsigned tries = 0; !is_done(&request); pause_after(&tries)) discard_incoming();
    }
}

/* The first process's status counts, and its failure. If another ended it, so does that one's. */
static _Noreturn void finish(int status) {
    if (!may_call_mpi()) {
        print_and_free(&failure, STDERR_FILENO);
        _exit(status); /* the launcher ends the others */
    }
    bool leads = !self.processes.rank, was_ended = was_alarmed,
         has_failed = failure.size || failure.failed;
    double start = MPI_Wtime();
    for (unsigned tries = 0;
         !leads && !hears_alarm() && !(has_failed && MPI_Wtime() > start + grace);)
        pause_after(&tries);
    end_all();

    int speaker = has_failed || (leads && !was_ended) ? self.processes.rank : INT_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    int last[] = {leads && !was_ended ? status : JOB_TROUBLE,
                  failure.size < CHUNK ? (int)failure.size : CHUNK};
    if (speaker == INT_MAX) speaker = 0;
    if (speaker == self.processes.rank && failure.size)
        memcpy(scratch, failure.data, (size_t)last[1]);
    MPI_Bcast(last, 2, MPI_INT, speaker, MPI_COMM_WORLD);
    MPI_Bcast(scratch, last[1], MPI_BYTE, speaker, MPI_COMM_WORLD);
    failure.size = 0;
    tg_buffer_append(&failure, scratch, (size_t)last[1]);
    print_and_free(&failure, STDERR_FILENO);
    MPI_Finalize();
    exit(last[0]); /* MPICH takes leave of its launcher in an exit handler */
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    self = (terminal_group){{.exchange = exchange}, on_progress, on_failure, finish};
    MPI_Comm_rank(MPI_COMM_WORLD, &self.processes.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &self.processes.size);
    terminal_join(&self);
    finish(run_command_line(argc, argv));
}
