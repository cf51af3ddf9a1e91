#include "formats.h"

#include "gen/compile.h"

#include "runtime/base/text.h"
#include "tools/lib/job/job.h"

const tg_format *find_format(const char *name) {
    tg_suggestion suggestion = {0};
    for (size_t i = 0; i < built_in_format_count; i++) {
        if (!strcmp(built_in_formats[i]->name, name)) return built_in_formats[i];
        tg_suggest(&suggestion, name, strlen(name), built_in_formats[i]->name);
    }
    if (strpbrk(name, "./")) job_fail("unknown format '%s'; did you mean --grammar?", name);
    if (suggestion.best) job_fail("unknown format '%s'; did you mean '%s'?", name, suggestion.best);
    job_fail("unknown format '%s'; 'tracegram formats' lists them", name);
}

static void on_grammar_error(void *context, const tg_diagnostic *diagnostic) {
    (void)context;
    job_fail_with(diagnostic);
}

static void end_generation(void *run) {
    generation_end(run);
}

generation *new_generation(void) {
    generation *run = allocate_resource(sizeof *run, end_generation);
    run->on_error = on_grammar_error;
    run->allocator = runtime_allocator();
    return run;
}

/* With no path, it is a built-in grammar. */
static const tg_format *load_parser(const char *path, const char *name, bool has_marks) {
    generation *run = new_generation();
    grammar *checked =
        check_grammar(run, path ? load_declarations(run, path) : built_in_declarations(run, name));
    checked->has_marks = has_marks;
    const tg_format *format = load_cached_parser(checked);
    for (const grammar_file *file = run->files; file; file = file->next) {
        if (file->on_disk) job_protect(copy_text(file->name, strlen(file->name)));
    }
    release(run);
    return format;
}

const tg_format *load_grammar(const char *path, bool has_marks) {
    return load_parser(path, NULL, has_marks);
}

const tg_format *with_marks(const tg_format *format, const tg_format **loaded) {
    for (size_t i = 0; loaded && i < built_in_format_count; i++) {
        if (built_in_formats[i] != format) continue;
        return loaded[i] ? loaded[i] : (loaded[i] = load_parser(NULL, format->name, true));
    }
    return format;
}
