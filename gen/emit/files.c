/* The table of a format's kinds of file. */
#include "emit.h"

static void emit_mark(printer *out, const char *name, const word *mark) {
    if (mark)
        put_line(out, ".%s = {%s, %zu},", name,
                 c_bytes(out->run, (tg_string){mark->text, mark->size}), mark->size);
}

static void emit_key(printer *out, const grammar *self, const file_kind *kind) {
    size_t index = 0;
    for (const field *each = self->context; each != kind->key_value; each = each->next) index++;
    put_line(out, ".lister = %s, .key = \"%s\", .key_value = %zu,", kind->lister->kind,
             kind->key->name, index);
}

static const char *path_without_key(generation *run, const char *path) {
    const char *open = strchr(path, '{');
    if (!open) return path;
    return arena_text(run, "%.*s%s", (int)(open + 1 - path), path, strchr(path, '}'));
}

void emit_file_kinds(printer *out, const grammar *self) {
    generation *run = out->run;
    put_line(out, "static const tg_file_kind file_kinds[] = {");
    EACH(const file_kind, each, self->files) {
        put_line(out, "{");
        put_line(out, ".name = %s,", c_string_or_null(run, each->name ? each->name->text : NULL));
        if (each->path)
            put_line(out, ".path = %s,", c_string(run, path_without_key(run, each->path->text)));
        if (each->is_optional) put_line(out, ".is_optional = true,");
        if (each->after) put_line(out, ".after = &file_kinds[%u],", each->after->index);
        if (each->key) emit_key(out, self, each);
        if (each->chunking)
            put_line(out, ".chunk_size = chunk_size_%u, .read_chunk_head = read_chunk_head_%u,",
                     each->index, each->index);
        if (each->chunks_stand_alone) put_line(out, ".chunks_stand_alone = true,");
        emit_mark(out, "padding", each->padding.bytes);
        emit_mark(out, "end", each->end.bytes);
        put_line(out, "},");
    }
    put_line(out, "};\n");
}
