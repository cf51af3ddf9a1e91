/* Joins the runtime's files into text that needs none of them. Of their definitions it keeps those
 * that the parser or the public interface leads to, and changes none. Its functions become weak and
 * its internals static, so that a program may hold several standalone parsers. */
#include "generate.h"

#include "gen/base/c_source.h"
#include "gen/base/embedded.h"
#include "gen/base/printer.h"

#include <stdlib.h>

typedef struct part {
    struct part *next;
    c_piece piece;
    const embedded_file *file;
    bool is_kept;
} part;

typedef struct definition {
    const char *name;
    part *part;
} definition;

typedef struct amalgam {
    generation *run;
    bool *included; /* by index of embedded_files */
    part *parts;
    definition *definitions; /* by name */
    size_t definition_count;
} amalgam;

/* ---- Files ---- */

static bool is_source(const embedded_file *file) {
    return begins_with(file->path, "runtime/") && !strcmp(strrchr(file->path, '.'), ".c");
}

static const embedded_file *included_by(generation *run, const char *includer, const char *line) {
    static const char quoted[] = "#include \"";
    bool is_quoted = begins_with(line, quoted);
    if (!is_quoted && !begins_with(line, "#include <tracegram/")) return NULL;
    const char *name = line + strlen(quoted);
    name = arena_copy(run, name, strcspn(name, "\">"));
    if (!is_quoted) return find_embedded(arena_text(run, "runtime/include/%s", name));
    int folder = strchr(name, '/') ? 0 : (int)(strrchr(includer, '/') + 1 - includer);
    return find_embedded(arena_text(run, "%.*s%s", folder, includer, name));
}

static bool is_first_inclusion(amalgam *self, const embedded_file *file) {
    bool *included = &self->included[file - embedded_files], was_included = *included;
    *included = true;
    return !was_included;
}

/* The public headers are the manual, so they stay as they are. */
static void copy_header(amalgam *self, printer *out, const embedded_file *file) {
    for (const char *line = is_first_inclusion(self, file) ? file->text : ""; *line;) {
        size_t size = strcspn(line, "\n");
        size += line[size] == '\n';
        const embedded_file *inner = included_by(self->run, file->path, line);
        if (inner) {
            copy_header(self, out, inner);
        } else {
            put_bytes(out, (tg_string){line, size});
        }
        line += size;
    }
}

static amalgam with_interface(const grammar *checked, printer *out) {
    size_t count = 0;
    while (embedded_files[count].path) count++;
    amalgam self = {checked->run, arena_take(checked->run, count * sizeof(bool)), .parts = NULL};
    copy_header(&self, out,
                find_embedded(checked->spaces ? "runtime/include/tracegram/definitions.h"
                                              : "runtime/include/tracegram/reflect.h"));
    return self;
}

/* A header loses its guard: its first two pieces, and its last. */
static void add_parts(amalgam *self, const embedded_file *file) {
    if (!is_first_inclusion(self, file)) return;
    const char *at = file->text;
    for (int i = 0; i < 2 && !is_source(file); i++) take_c_piece(self->run, &at);
    for (c_piece piece; *(piece = take_c_piece(self->run, &at)).text && (*at || is_source(file));) {
        const embedded_file *inner = included_by(self->run, file->path, piece.text);
        if (!inner) {
            part *added = NEW(self->run, part);
            *added = (part){self->parts, piece, file, false};
            self->parts = added;
        } else if (strstr(inner->path, "/internal/") || !strstr(inner->path, "/include/")) {
            add_parts(self, inner);
        }
    }
}

/* ---- What is used ---- */

static int by_name(const void *a, const void *b) {
    return strcmp(((const definition *)a)->name, ((const definition *)b)->name);
}

static void index_definitions(amalgam *self) {
    EACH(part, each, self->parts) {
        EACH(c_name_list, name, each->piece.defined) self->definition_count++;
    }
    definition *next = self->definitions =
        arena_take(self->run, self->definition_count * sizeof *next);
    EACH(part, each, self->parts) {
        EACH(c_name_list, name, each->piece.defined) *next++ = (definition){name->text, each};
    }
    qsort(self->definitions, self->definition_count, sizeof *next, by_name);
}

static void keep_part(amalgam *self, part *kept);

/* Only a name with the library's prefix leads into another source file. */
static void keep_name(amalgam *self, const char *name, const embedded_file *user) {
    const definition wanted = {name, NULL}, *end = self->definitions + self->definition_count;
    const definition *each =
        bsearch(&wanted, self->definitions, self->definition_count, sizeof wanted, by_name);
    while (each && each > self->definitions && !by_name(each - 1, &wanted)) each--;
    for (; each && each < end && !by_name(each, &wanted); each++) {
        const embedded_file *file = each->part->file;
        if (file == user || !is_source(file) || begins_with(name, "tg_"))
            keep_part(self, each->part);
    }
}

static bool is_among(const c_name_list *names, const char *name) {
    while (names && strcmp(names->text, name) != 0) names = names->next;
    return names;
}

static void keep_part(amalgam *self, part *kept) {
    if (kept->is_kept) return;
    kept->is_kept = true;
    EACH(c_name_list, name, kept->piece.used) {
        if (!is_among(kept->piece.defined, name->text)) keep_name(self, name->text, kept->file);
    }
}

/* ---- Text ---- */

static bool is_printed(const part *each) {
    return each->is_kept && !begins_with(each->piece.text, "#if") &&
           !begins_with(each->piece.text, "#e");
}

/* The part that closes the conditional which `opening` opens, if nothing in it is printed. */
static const part *end_if_empty(const part *opening) {
    int depth = 0;
    EACH(const part, each, opening) {
        if (is_printed(each) || begins_with(each->piece.text, "#error")) break;
        depth += begins_with(each->piece.text, "#if") - begins_with(each->piece.text, "#endif");
        if (!depth) return each;
    }
    return NULL;
}

static void print_parts(const amalgam *self, printer *out) {
    const embedded_file *file = NULL;
    EACH(const part, each, self->parts) {
        const char *text = each->piece.text;
        const part *end = begins_with(text, "#if") ? end_if_empty(each) : NULL;
        if (end) each = end;
        if (end || !each->is_kept || (begins_with(text, "#include") && strstr(out->text, text)))
            continue;
        if (each->file != file) put_line(out, "\n/* %s */", (file = each->file)->path);
        put_text(out, text);
    }
}

/* Nothing is weak in the header, so a call of what was left out fails to link. */
const char *runtime_interface(const grammar *checked) {
    printer out = {.run = checked->run};
    put_text(&out, "#ifndef TG_API\n#define TG_API\n#endif\n\n");
    with_interface(checked, &out);
    return out.text;
}

const char *runtime_implementation(const grammar *checked, const char *parser) {
    generation *run = checked->run;
    printer interface = {.run = run}, out = {.run = run};
    amalgam self = with_interface(checked, &interface);
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (is_source(file)) add_parts(&self, file);
    }
    add_parts(&self, find_embedded("runtime/include/tracegram/internal/generated.h"));
    self.parts = list_reversed(self.parts);
    index_definitions(&self);

    /* Directives stay, and so does a macro that is meant for the system header after it. */
    EACH(part, each, self.parts) {
        bool is_for_header = begins_with(each->piece.text, "#define") && each->next &&
                             each->next->file == each->file &&
                             begins_with(each->next->piece.text, "#include");
        if (!each->piece.defined || is_for_header) keep_part(&self, each);
    }
    EACH(c_name_list, name, names_in_c(run, parser)) keep_name(&self, name->text, NULL);
    EACH(c_name_list, name, names_in_c(run, interface.text)) {
        bool needs_files = begins_with(name->text, "tg_trace_");
        if (!needs_files || checked->files->next) keep_name(&self, name->text, NULL);
    }
    put_line(&out, "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif");
    put_line(&out, "#ifndef TG_API\n#define TG_API __attribute__((weak))\n#endif");
    put_line(&out, "#define TG_LOCAL static __attribute__((unused))\n");
    put_line(&out, "#include \"%s.h\"\n", checked->name);
    /* A variable's name keeps a function of that name too. */
    put_line(&out, "#pragma GCC diagnostic ignored \"-Wunused-function\"");
    print_parts(&self, &out);
    return out.text;
}
