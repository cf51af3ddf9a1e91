/* The table of a format's `event` declarations. */
#include "emit.h"

void emit_events(printer *out, const grammar *self) {
    generation *run = out->run;
    if (!self->events) return;
    put_line(out, "static const tg_event events[] = {");
    EACH(const event, each, self->events) {
        const char *parts = "";
        size_t count = 0;
        EACH(const event_part, part, each->parts) {
            parts = arena_text(run, "%s%s{%u, %s, %s}", parts, count++ ? ", " : "", part->role,
                               c_string(run, part->text), part->is_literal ? "true" : "false");
        }
        put_line(out, "{%s, %s, %s, %zu},", each->record->kind, c_string_or_null(run, each->when),
                 count ? arena_text(run, "(const tg_event_part[]){%s}", parts) : "NULL", count);
    }
    put_line(out, "};\n");
}
