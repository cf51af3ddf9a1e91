#include "legion-prof.h"
#include <stdio.h>
#include <tracegram/definitions.h>

/* Prints the name of each task that has run. One pass sees the names so far. */
int main(int argc, char **argv) {
    const tg_format *format = &legion_prof_format;
    tg_reader *reader = tg_reader_new(format, NULL);
    tg_definitions *names = tg_definitions_new(NULL);
    if (!reader || !names || tg_reader_open_path(reader, argv[argc - 1]) != TG_OK) return 2;
    const tg_record_type *task = &format->record_types[legion_prof_kind_TaskInfo];
    const tg_path *path = tg_definitions_follow(names, task, "task_id.name");
    tg_status status = path ? TG_OK : TG_NO_MEMORY;
    for (const tg_record *record; !status && (record = tg_reader_next(reader));) {
        status = tg_definitions_add(names, format, (tg_origin){0}, record, 1);
        if (record->kind != legion_prof_kind_TaskInfo) continue;
        const tg_string *name = tg_path_value(path, (tg_origin){0}, record);
        if (name) printf("%.*s\n", (int)name->size, name->data);
    }
    if (!status) status = tg_reader_status(reader);
    tg_definitions_delete(names);
    tg_reader_delete(reader);
    return status != TG_OK;
}
