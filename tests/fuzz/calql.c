/* Any text is a query or gets an error whose caret lies in it. So is any text for --select. */
#include "tools/lib/caliper/view.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_outcome(cali_query *query, bool accepted, tg_string text) {
    const tg_diagnostic *error = &query->error;
    if (accepted) {
        cali_view view;
        cali_view_init(&view, query);

    } else if (!error->message || !*error->message || error->caret > error->source.size ||
               error->source.data < text.data ||
               error->source.data + error->source.size > text.data + text.size) {
        abort();
    }
}

static void parse_both(const void *argument) {
    tg_string text = *(const tg_string *)argument;
    cali_query query = {0}, filter = {0};
    check_outcome(&query, cali_query_parse(&query, text, "query"), text);

    char *flag = copy_text(text.data, text.size);
    cali_query_add_selection(&filter, flag);
    check_outcome(&filter, cali_query_set_filter(&filter, flag), (tg_string){flag, text.size});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (job_run(&(job_host){0}, parse_both, &(tg_string){(const char *)data, size})) abort();
    return 0;
}
