/* Reads a grammar, and the grammars that it extends. */
#include "lexer.h"

#include "gen/base/embedded.h"
#include "gen/base/files.h"

enum { DEEPEST_EXTENSION = 16 };

static declaration *parse_file(generation *run, grammar_file *file, unsigned depth);

static grammar_file *read_grammar(generation *run, const char *path, place wanted_at) {
    grammar_file *file = NEW(run, grammar_file);
    tg_string text = read_whole_file(run, path, 1 << 20, wanted_at);
    *file = (grammar_file){.name = path, .text = text.data, .size = text.size, .on_disk = true};
    return file;
}

static grammar_file *built_in_grammar(generation *run, const word *name) {
    static const char folder[] = "grammars/";
    const embedded_file *found = find_embedded(arena_text(run, "%s%s.tg", folder, name->text));
    if (found) {
        grammar_file *file = NEW(run, grammar_file);
        *file = (grammar_file){.name = found->path, .text = found->text, .size = found->size};
        return file;
    }
    tg_suggestion near = {0};
    for (found = embedded_files; found->path; found++) {
        if (strncmp(found->path, folder, strlen(folder)) != 0) continue;
        const char *base = found->path + strlen(folder);
        tg_suggest(&near, name->text, strlen(name->text),
                   arena_copy(run, base, strcspn(base, ".")));
    }
    refuse(run, name->at, near_miss_hint(run, near, "put a file's path in quotes"),
           "there is no built-in grammar '%s'", name->text);
}

static declaration *parse_base(generation *run, const word *base, unsigned depth) {
    if (depth == DEEPEST_EXTENSION) {
        refuse(run, base->at, "does a grammar extend itself?",
               "more than %d grammars extend each other", DEEPEST_EXTENSION);
    }
    if (!base->quoted) return parse_file(run, built_in_grammar(run, base), depth + 1);
    const char *from = base->at.file->name, *slash = strrchr(from, '/');
    int folder = slash && base->text[0] != '/' ? (int)(slash + 1 - from) : 0;
    const char *path = arena_text(run, "%.*s%s", folder, from, base->text);
    return parse_file(run, read_grammar(run, path, base->at), depth + 1);
}

static declaration *parse_file(generation *run, grammar_file *file, unsigned depth) {
    list_append(&run->files, file);
    grammar_lexer lexer = {run, file, file->text, .in_regex = false};
    parse_grammar_tokens(&lexer);
    declaration *first = lexer.declarations;
    if (!first || first->kind != DECLARE_FORMAT) {
        refuse(run, first ? first->at : (place){file, 0, 0},
               "begin with a line such as: format my-log;", "expected the format's name first");
    }
    EACH(declaration, later, first->next) {
        if (later->kind != DECLARE_FORMAT) continue;
        refuse_again(run, later->at, first->at, "a file describes one format",
                     "the format is named twice");
    }
    declaration *all = first->target ? parse_base(run, first->target, depth) : NULL;
    list_append(&all, first);
    return all;
}

declaration *load_declarations(generation *run, const char *path) {
    return parse_file(run, read_grammar(run, path, (place){0}), 0);
}

declaration *built_in_declarations(generation *run, const char *name) {
    return parse_file(run, built_in_grammar(run, &(word){.text = name}), 0);
}

declaration *parse_declarations(generation *run, const char *name, const char *text, size_t size) {
    grammar_file *file = NEW(run, grammar_file);
    *file = (grammar_file){.name = name, .text = arena_copy(run, text, size), .size = size};
    return parse_file(run, file, 0);
}
