/* From a checked grammar to the text of its files. */
#ifndef TRACEGRAM_GEN_GENERATE_H
#define TRACEGRAM_GEN_GENERATE_H

#include "gen/check/model.h"

typedef struct generated {
    tg_string header, source, reference;
} generated;

/* Runs re2c. A standalone parser has the runtime in it. */
generated generate_parser(grammar *checked, bool standalone);

/* standalone.c: the runtime's public headers; and as much of the rest as they and `parser` use. */
const char *runtime_interface(const grammar *checked);
const char *runtime_implementation(const grammar *checked, const char *parser);

#endif
