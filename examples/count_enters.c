#include "otf2.h"
#include <stdio.h>

int main(int argc, char **argv) {
    tg_trace *trace = tg_trace_new(&otf2_format, argv[argc - 1], NULL, NULL);
    if (!trace) return 2;
    bool is_sound = tg_trace_status(trace) == TG_OK; /* no file is missing */
    unsigned long long entered = 0;
    for (size_t i = 0; i < tg_trace_file_count(trace); i++) {
        tg_reader *reader = tg_trace_new_reader(trace, i, NULL);
        if (!reader) return 2;
        tg_reader_open_path(reader, tg_trace_file_path(trace, i));
        for (const otf2_record *record; (record = otf2_next(reader));)
            entered += record->kind == otf2_kind_Enter;
        is_sound &= tg_reader_status(reader) == TG_OK;
        tg_reader_delete(reader);
    }
    printf("%llu regions were entered\n", entered);
    tg_trace_delete(trace);
    return !is_sound;
}
