#include "names.h"

#include "tools/lib/context/alloc.h"

#include <search.h>
#include <strings.h>

static int compare_names(const void *a, const void *b) {
    return strcasecmp(a, b);
}

const char *name_set_claim(name_set *self, const char *wanted) {
    for (unsigned number = 1;; number++) {
        char *name = number == 1 ? format_text("%s", wanted) : format_text("%s_%u", wanted, number);
        for (char *dot = name; (dot = strchr(dot, '.'));) *dot = '_';
        if (*(char **)must(tsearch(name, &self->tree, compare_names)) == name) return name;
        free(name);
    }
}

void name_set_free(name_set *self) {
    tdestroy(self->tree, free);
    self->tree = NULL;
}
