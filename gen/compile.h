/* From a checked grammar to a parser that is loaded into this process. */
#ifndef TRACEGRAM_GEN_COMPILE_H
#define TRACEGRAM_GEN_COMPILE_H

#include "gen/check/model.h"

/* Compiles the parser into the cache unless it is there, loads it, and checks its examples. */
const tg_format *load_cached_parser(grammar *checked);
/* Finds what only re2c and the parser itself can: a scanner too large, and a wrong example. */
void try_parser(grammar *checked);

#endif
