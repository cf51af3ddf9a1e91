/* --grammar: generates, compiles, caches and loads a parser. */
#ifndef TRACEGRAM_TOOLS_GRAMMAR_LOAD_H
#define TRACEGRAM_TOOLS_GRAMMAR_LOAD_H

#include <tracegram/reflect.h>

/* Ends the program if the grammar is wrong or cannot be compiled. */
const tg_format *load_grammar(const char *path);

#endif
