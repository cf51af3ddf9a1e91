/* From a checked grammar to the text of its files. */
#ifndef TRACEGRAM_GEN_GENERATE_H
#define TRACEGRAM_GEN_GENERATE_H

#include "gen/check/model.h"

typedef struct generated {
    tg_string header, source, reference;
} generated;

/* Runs re2c. A standalone parser has the runtime in it. */
generated generate_parser(grammar *checked, bool standalone);

/* standalone.c: the runtime's public headers, and all the rest of it. */
const char *runtime_interface(generation *run);
const char *runtime_implementation(generation *run);

#endif
