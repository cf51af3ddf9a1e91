/* tracegram formats: lists the built-in formats, or prints the grammar of one. */
#include "tools/lib/input/formats.h"
#include "gen/embedded.h"
#include "runtime/base/text.h"
#include "tools/cli/commands.h"
#include "tools/lib/context/report.h"
#include "tools/lib/export/output.h"

static void run_formats(const arguments *args) {
    if (args->operand_count > 1) fail("formats takes one name at most");
    tg_buffer text = {0};
    if (args->operand_count) {
        char *path = format_text("grammars/%s.tg", find_format(args->operands[0])->name);
        tg_buffer_append_text(&text, find_embedded(path)->text);
        free(path);
    }
    for (size_t i = 0; !args->operand_count && i < built_in_format_count; i++) {
        tg_buffer_printf(&text, "%-13s%s\n", built_in_formats[i]->name,
                         built_in_formats[i]->summary);
    }
    output *out = output_open(NULL, NULL);
    output_drain(out, &text);
    output_commit(out);
    tg_buffer_free(&text);
}

const command formats_command = {
    "formats",     "[NAME]", "List the built-in formats, or print the grammar of one",
    READS_NOTHING, NULL,     run_formats,
};
