/* Where rows go. They hold a stream's bytes as they are, which must not steer a terminal. */
#ifndef TRACEGRAM_TOOLS_EXPAND_SINK_H
#define TRACEGRAM_TOOLS_EXPAND_SINK_H

#include "tools/common/output.h"

typedef struct cali_sink {
    output *out;
    bool is_terminal;
} cali_sink;

cali_sink cali_sink_of(output *out);
/* Takes whole rows. A terminal gets `\xNN` for each control byte but those of a line's end. */
void cali_sink_write(cali_sink self, const char *rows, size_t size);
/* Writes the buffer and empties it. One that has failed ends the program. */
void cali_sink_drain(cali_sink self, tg_buffer *rows);

#endif
