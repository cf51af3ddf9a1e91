/* Any text is a query that runs, or gets an error whose caret lies in its line. So is any text for
 * --select and --aggregate. */
#include "tests/support/files.h"
#include "tools/lib/jobs.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char stream[] = "__rec=node,id=20,attr=10,data=256,parent=3\n"
                             "__rec=node,id=21,attr=8,data=r,parent=20\n"
                             "__rec=node,id=22,attr=8,data=i,parent=1\n"
                             "__rec=node,id=23,attr=8,data=d,parent=5\n"
                             "__rec=node,id=24,attr=21,data=a\n"
                             "__rec=node,id=25,attr=21,data=b,parent=24\n"
                             "__rec=ctx,ref=25,attr=22=23,data=-3=0.5\n"
                             "__rec=ctx,ref=24,attr=22,data=9223372036854775807\n"
                             "__rec=ctx,attr=23=21,data=nan=c\n"
                             "__rec=globals,ref=24\n";

static void check_diagnostic(void *context, const tg_diagnostic *said) {
    (void)context;
    if (!*said->message || said->caret > said->source.size) abort();
}

static void run_with(cali_flags flags, size_t size) {
    memory_file in = memory_file_with(stream, sizeof stream - 1), out = memory_file_with("", 0);
    run_expand(&(job_host){.on_diagnostic = check_diagnostic, .output_fd = out.fd},
               &(expand_options){{(const char *[]){in.path}, 1, .threads = 1},
                                 flags,
                                 .form = size % 4 ? FORM_TEXT : FORM_CSV});
    close(in.fd);
    close(out.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup(size ? (const char *)data : "", size);
    if (!text) abort();
    run_with((cali_flags){.query = text}, size);
    run_with((cali_flags){.filter = text, .attributes = text, .format = "format", .pattern = text},
             size);
    run_with((cali_flags){.aggregates = text, .format = "tree"}, size);
    free(text);
    return 0;
}
