#include "legion-spy.h"
#include <stdio.h>

int main(int argc, char **argv) {
    tg_reader *reader = tg_reader_new(&legion_spy_format, NULL);
    if (!reader || tg_reader_open_path(reader, argv[argc - 1]) != TG_OK) return 2;
    for (const legion_spy_record *record; (record = legion_spy_next(reader));) {
        if (record->kind != legion_spy_kind_TaskName) continue;
        printf("%.*s\n", (int)record->as.TaskName.name.size, record->as.TaskName.name.data);
    }
    tg_status status = tg_reader_status(reader); /* TG_BAD_INPUT if any line was bad */
    tg_reader_delete(reader);
    return status != TG_OK;
}
