/* The list of the built-in formats, or the grammar of one. */
#include "tools/lib/run/formats.h"
#include "gen/base/embedded.h"
#include "tools/lib/jobs.h"

static void formats(const void *name) {
    tg_buffer text = new_buffer();
    if (name) {
        char *path = format_text("grammars/%s.tg", find_format(name)->name);
        tg_buffer_append_text(&text, find_embedded(path)->text);
    }
    for (size_t i = 0; !name && i < built_in_format_count; i++)
        tg_buffer_printf(&text, "%-13s%s\n", built_in_formats[i]->name,
                         built_in_formats[i]->summary);
    write_whole_output(NULL, &text);
}

job_status run_formats(const job_host *host, const char *name) {
    return job_run(host, formats, name);
}
