#include "formats.h"

#include "runtime/base/text.h"
#include "tools/lib/context/report.h"

const tg_format *find_format(const char *name) {
    tg_suggestion suggestion = {0};
    for (size_t i = 0; i < built_in_format_count; i++) {
        if (!strcmp(built_in_formats[i]->name, name)) return built_in_formats[i];
        tg_suggest(&suggestion, name, strlen(name), built_in_formats[i]->name);
    }
    if (strpbrk(name, "./")) fail("unknown format '%s'; did you mean --grammar?", name);
    if (suggestion.best) fail("unknown format '%s'; did you mean '%s'?", name, suggestion.best);
    fail("unknown format '%s'; 'tracegram formats' lists them", name);
}
