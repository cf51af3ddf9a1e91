/* Names for tables, columns and files, where upper and lower case may count as the same. */
#ifndef TRACEGRAM_LIB_JOB_NAME_SET_H
#define TRACEGRAM_LIB_JOB_NAME_SET_H

/* Empty when all zeros. */
typedef struct name_set {
    void **tree;
} name_set;

/* Takes `wanted`, with `_` for each dot, and with `_2`, `_3` and so on after it if the set has it
 * in any case.  */
const char *name_set_claim(name_set *self, const char *wanted);

#endif
