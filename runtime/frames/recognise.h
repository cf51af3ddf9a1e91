/* Tells an input's format by letting each candidate's scanner try its first bytes. */
#ifndef TRACEGRAM_RUNTIME_RECOGNISE_H
#define TRACEGRAM_RUNTIME_RECOGNISE_H

#include "framer.h"

typedef struct tg_recogniser {
    const tg_format *const *formats;
    size_t count;
    size_t tried;   /* the size of the last sample */
    size_t glanced; /* how much had come at the last look between samples */
} tg_recogniser;

/* Reads ahead in `framer`. Returns NULL if no format fits, or if its source's status says why. */
TG_LOCAL const tg_format *tg_recognise(tg_recogniser *self, tg_framer *framer);

#endif
