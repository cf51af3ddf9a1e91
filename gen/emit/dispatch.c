/* Picks a line's record: by its keyword with a switch at each fork and one wide comparison, where
 * that is enough, and otherwise with a re2c automaton over the heads. */
#include "emit.h"

#include <stdlib.h>

void open_re2c_block(printer *out) {
    put_line(out, "const unsigned char *cursor = (const unsigned char *)at, *marker = cursor;");
    put_line(out, "/*!re2c");
}

/* Prints `before, first, last)` for each range of the set, with `joint` between them. */
static const char *for_each_range(generation *run, const byte_set *set, const char *before,
                                  const char *joint) {
    const char *code = "";
    for (byte_range range = NO_RANGE; set_next_range(set, &range);) {
        code = arena_text(run, "%s%s%s, %u, %u)", code, *code ? joint : "", before, range.first,
                          range.last);
    }
    return *code ? code : "false";
}

const char *in_set_test(generation *run, const byte_set *set, const char *byte) {
    return arena_text(run, "(%s)",
                      for_each_range(run, set, arena_text(run, "tg_within(%s", byte), " || "));
}

const char *run_size_code(generation *run, const byte_run *measured) {
    return arena_text(run, "TG_RUN(%s)",
                      for_each_range(run, &measured->rest, "TG_RANGE(at", " | "));
}

static const char *call_reader(generation *run, const record *each) {
    size_t matched = each->head_is_keyword ? strlen(each->steps->text) : 0;
    return arena_text(run, "return TG_READ(%s, read_record_%s, at + %zu);", each->kind, each->name,
                      matched);
}

/* Pieces of 8, 4, 2 or 1 bytes, which may overlap: the compiler makes one comparison of each. */
const char *match_test(generation *run, const char *subject, const char *text) {
    size_t size = strlen(text), piece = size >= 8 ? 8 : size >= 4 ? 4 : size >= 2 ? 2 : 1;
    if (size > TG_PADDING)
        return arena_text(run, "tg_starts_with(%s, %s, %zu)", subject, c_string(run, text), size);
    const char *test = "";
    for (size_t done = 0; done < size; done += piece) {
        size_t start = done + piece <= size ? done : size - piece;
        test = arena_text(run, "%s%sTG_SAME(%s + %zu, %s)", test, done ? " && " : "", subject,
                          start, c_string(run, arena_copy(run, text + start, piece)));
    }
    return test;
}

static void emit_keyword_test(printer *out, const shortcut *each) {
    generation *run = out->run;
    const char *ends = "";
    if (each->record->boundary) {
        const step *next = each->record->head_end->next;
        char usual = (char)(next->kind == STEP_BLANKS ? ' ' : next->text ? *next->text : '\n');
        const char *others = "";
        for (unsigned byte = 1; byte < 256; byte++) {
            if (set_has(each->record->boundary, byte))
                others = arena_text(run, "%s%c", others, byte);
        }
        size_t size = strlen(each->text);
        ends =
            arena_text(run, " && (TG_LIKELY(keyword[%zu] == %s) || tg_is_one_of(keyword[%zu], %s))",
                       size, c_char(run, usual), size, c_string(run, others));
    }
    put_line(out, "if (TG_LIKELY(%s)%s) {", match_test(run, "keyword", each->text), ends);
    put_line(out, "%s", call_reader(run, each->record));
    put_line(out, "}");
}

/* `sorted` agree in their first `depth` bytes. One that ends at the fork is tried last. */
static void emit_keyword_tree(printer *out, const shortcut *sorted, size_t count, size_t depth) {
    const shortcut *end = sorted + count;
    while (sorted->text[depth] && sorted->text[depth] == end[-1].text[depth]) depth++;
    const shortcut *longer = sorted;
    while (longer < end && !longer->text[depth]) longer++;
    if (longer < end) put_line(out, "switch (keyword[%zu]) {", depth);
    for (const shortcut *group = longer, *next = longer; group < end; group = next) {
        while (next < end && next->text[depth] == group->text[depth]) next++;
        put_line(out, "case %s:", c_char(out->run, group->text[depth]));
        emit_keyword_tree(out, group, (size_t)(next - group), depth + 1);
        put_line(out, "break;");
    }
    if (longer < end) put_line(out, "}");
    for (; sorted < longer; sorted++) emit_keyword_test(out, sorted);
}

static int compare_shortcuts(const void *a, const void *b) {
    return strcmp(((const shortcut *)a)->text, ((const shortcut *)b)->text);
}

static void emit_shortcuts(printer *out, const grammar *self) {
    shortcut *sorted = arena_take(out->run, self->record_count * sizeof *sorted);
    size_t count = 0;
    EACH(shortcut, each, self->shortcuts) sorted[count++] = *each;
    qsort(sorted, count, sizeof *sorted, compare_shortcuts);
    if (self->keywords_suffice) {
        put_line(out, "const char *keyword = at;");
        emit_keyword_tree(out, sorted, count, 0);
        return;
    }
    put_line(out, "if (%s) {", in_set_test(out->run, &sorted->lead.first, "*at"));
    put_line(out, "const char *keyword = at + %s;", run_size_code(out->run, &sorted->lead));
    emit_keyword_tree(out, sorted, count, 0);
    put_line(out, "}");
}

static bool is_among(const record *each, const file_kind *kind, bool fallbacks) {
    return each->file == kind && !each->guard && each->is_fallback == fallbacks;
}

/* A record with an `if` comes before all that have none. */
static void emit_guarded(printer *out, const record *each) {
    put_line(out, "if (%s) {", holds_code(out->run, each->guard));
    open_re2c_block(out);
    put_line(out, "%s { %s }", re2c_regex(out->run, each->head), call_reader(out->run, each));
    put_line(out, "* { goto not_%s; }", each->name);
    put_line(out, "*/");
    put_line(out, "}");
    put_line(out, "not_%s:;", each->name);
}

/* Goes on after it if none of the records fits. */
static void emit_automaton(printer *out, const grammar *self, const file_kind *kind,
                           bool fallbacks) {
    generation *run = out->run;
    const record *first = self->records;
    while (first && !is_among(first, kind, fallbacks)) first = first->next;
    if (!first) return;
    put_line(out, "{");
    open_re2c_block(out);
    EACH(const record, each, first) {
        if (each->whole && is_among(each, kind, fallbacks))
            put_line(out, "%s { %s }", re2c_regex(run, each->whole), call_reader(run, each));
    }
    /* A line that is none of the records with its head goes to the first, which says what it lacks.
     */
    EACH(const record, each, first) {
        if (!each->shadowed && is_among(each, kind, fallbacks))
            put_line(out, "%s { %s }", re2c_regex(run, each->head), call_reader(run, each));
    }
    put_line(out, "* { goto no_%s_%u; }", fallbacks ? "fallback" : "head", kind->index);
    put_line(out, "*/");
    put_line(out, "}");
    put_line(out, "no_%s_%u:;", fallbacks ? "fallback" : "head", kind->index);
}

void emit_dispatch(printer *out, const grammar *self) {
    if (!self->records->head) {
        put_line(out, "%s", call_reader(out->run, self->records));
        return;
    }
    if (self->shortcuts) emit_shortcuts(out, self);
    EACH(const file_kind, kind, self->keywords_suffice ? NULL : self->files) {
        if (kind->name) put_line(out, "if (scan->context.file == %u) {", kind->index);
        EACH(const record, each, self->records) {
            if (each->file == kind && each->guard) emit_guarded(out, each);
        }
        emit_automaton(out, self, kind, false);
        emit_automaton(out, self, kind, true);
        if (kind->name) put_line(out, "}");
    }
    put_line(out, "return tg_no_record(base);");
}
