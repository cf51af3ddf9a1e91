/* Gives the records of a grammar in the structs of one that it extends. An extension can change any
 * struct, so records and fields are matched by name. */
#ifndef TRACEGRAM_LIB_CHECK_ADAPTER_H
#define TRACEGRAM_LIB_CHECK_ADAPTER_H

#include "tools/lib/job/job.h"

typedef struct adapter adapter;

/* Whether `format` extends `base`, or has its name, as an edited copy does. */
bool descends_from(const tg_format *format, const tg_format *base);

/* A field of `base` that has no counterpart stays zero. If it is one of the `needed`, a list that
 * NULL ends, and is not just an optional one left out, the result is NULL, and `*lacked` is its
 * name as Record.field. */
adapter *adapter_new(const tg_format *format, const tg_format *base, const char *const *needed,
                     const char **lacked);
void adapter_delete(adapter *self);

/* How many records come before the first of a type that the base lacks. */
size_t count_known(const adapter *self, const tg_record *records, size_t count);
/* A record of such a type becomes an Unknown. The result lasts until the next call. */
const tg_record *adapt(adapter *self, const tg_record *records, size_t count);

#endif
