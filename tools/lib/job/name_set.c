#include "name_set.h"

#include "job.h"

#include <search.h>
#include <strings.h>

static int compare_names(const void *a, const void *b) {
    return strcasecmp(a, b);
}

const char *name_set_claim(name_set *self, const char *wanted) {
    if (!self->tree) self->tree = new_search_tree();
    for (unsigned number = 1;; number++) {
        char *name = number == 1 ? format_text("%s", wanted) : format_text("%s_%u", wanted, number);
        for (char *dot = name; (dot = strchr(dot, '.'));) *dot = '_';
        if (*(char **)must(tsearch(name, self->tree, compare_names)) == name) return name;
        release(name);
    }
}
