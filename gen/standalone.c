/* Joins the runtime's files into text that needs none of them. Its functions become weak and its
 * internals static, so that a program may hold several standalone parsers. */
#include "generate.h"

#include "gen/base/embedded.h"
#include "gen/base/printer.h"

typedef struct amalgam {
    printer out;
    bool *included; /* by index of embedded_files */
} amalgam;

static const embedded_file *included_by(generation *run, const char *includer, const char *line) {
    static const char quoted[] = "#include \"", angled[] = "#include <tracegram/";
    bool is_quoted = !strncmp(line, quoted, strlen(quoted));
    if (!is_quoted && strncmp(line, angled, strlen(angled)) != 0) return NULL;
    const char *name = line + strlen(quoted);
    name = arena_copy(run, name, strcspn(name, "\">"));
    if (!is_quoted) return find_embedded(arena_text(run, "runtime/include/%s", name));
    int folder = strchr(name, '/') ? 0 : (int)(strrchr(includer, '/') + 1 - includer);
    return find_embedded(arena_text(run, "%.*s%s", folder, includer, name));
}

static void include_file(amalgam *self, const embedded_file *file) {
    if (self->included[file - embedded_files]) return;
    self->included[file - embedded_files] = true;
    for (const char *line = file->text; *line;) {
        size_t size = strcspn(line, "\n");
        size += line[size] == '\n';
        const embedded_file *inner = included_by(self->out.run, file->path, line);
        if (inner) {
            include_file(self, inner);
        } else {
            put_text(&self->out, arena_copy(self->out.run, line, size));
        }
        line += size;
    }
}

static amalgam with_interface(generation *run) {
    size_t count = 0;
    while (embedded_files[count].path) count++;
    amalgam self = {{.run = run}, arena_take(run, count * sizeof(bool))};
    put_text(&self.out, "#ifndef TG_API\n#define TG_API __attribute__((weak))\n#endif\n\n");
    include_file(&self, find_embedded("runtime/include/tracegram/definitions.h"));
    return self;
}

const char *runtime_interface(generation *run) {
    return with_interface(run).out.text;
}

const char *runtime_implementation(generation *run) {
    amalgam self = with_interface(run);
    self.out.size = 0;
    put_text(&self.out, "#define TG_LOCAL static __attribute__((unused))\n\n");
    for (const embedded_file *file = embedded_files; file->path; file++) {
        if (!strncmp(file->path, "runtime/", 8) && !strcmp(strrchr(file->path, '.'), ".c"))
            include_file(&self, file);
    }
    include_file(&self, find_embedded("runtime/include/tracegram/internal/generated.h"));
    return self.out.text;
}
