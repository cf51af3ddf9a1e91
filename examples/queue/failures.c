/* Prints the jobs that failed. */
#include "queue.h"

#include <inttypes.h>
#include <stdio.h>

static bool on_finish(void *context, const queue_record *record, const queue_Finish *finish) {
    if (finish->has.status) {
        fprintf((FILE *)context, "job %" PRIu64 " failed at %.2f s with status %d\n",
                finish->job.value, record->time, finish->status);
    }
    return true;
}

static void on_diagnostic(void *context, const tg_diagnostic *diagnostic) {
    tg_buffer text = {0};
    tg_diagnostic_print(diagnostic, false, &text);
    fprintf((FILE *)context, "%.*s", (int)text.size, text.data);
    tg_buffer_free(&text);
}

int main(int argc, char **argv) {
    tg_options options = {.on_diagnostic = on_diagnostic, .context = stderr};
    tg_reader *reader = argc == 2 ? tg_reader_new(&queue_format, &options) : NULL;
    if (!reader) return 2;
    tg_reader_open_path(reader, argv[1]);
    queue_visitor visitor = {.on_Finish = on_finish};
    tg_status status = queue_visit(reader, &visitor, stdout);
    tg_reader_delete(reader);
    return status != TG_OK;
}
