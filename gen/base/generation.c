#include "generation.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ARENA_BLOCK_SIZE = 256 << 10, MOST_ARENA = 1 << 30 };

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    _Alignas(16) char bytes[];
};

static _Noreturn void give_up(generation *run, const tg_diagnostic *diagnostic) {
    run->errors = NULL;
    run->on_error(run->context, diagnostic);
    longjmp(run->escape, 1);
}

void *arena_take(generation *run, size_t size) {
    size = (size + 15) / 16 * 16;
    struct arena_block *block = run->blocks;
    if (!block || block->size - block->used < size) {
        size_t room = size > ARENA_BLOCK_SIZE ? size : ARENA_BLOCK_SIZE;
        run->arena_size += room;
        if (run->arena_size > MOST_ARENA) {
            give_up(run,
                    &(tg_diagnostic){.message = "the grammar needs more than the limit of 1 GiB"});
        }
        block = tg_allocate(&run->allocator, sizeof *block + room);
        if (!block) give_up(run, &(tg_diagnostic){.message = "out of memory"});
        block->next = run->blocks;
        block->size = room;
        run->blocks = block;
    }
    block->used += size;
    return block->bytes + block->used - size;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    remove(path);
    return 0;
}

void generation_end(generation *run) {
    if (run->workshop) nftw(run->workshop, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    if (run->lock > 0) close(run->lock);
    while (run->blocks) {
        struct arena_block *next = run->blocks->next;
        tg_release(&run->allocator, run->blocks);
        run->blocks = next;
    }
}

char *arena_copy(generation *run, const char *data, size_t size) {
    return memcpy(arena_take(run, size + 1), data, size);
}

char *arena_vtext(generation *run, const char *format, va_list values) {
    va_list again;
    va_copy(again, values);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_take(run, size);
    vsnprintf(text, size, format, values);
    return text;
}

char *arena_text(generation *run, const char *format, ...) {
    va_list values;
    va_start(values, format);
    char *text = arena_vtext(run, format, values);
    va_end(values);
    return text;
}

/* Through memcpy(), since each kind of node has its own type of `next`. */
static void *next_of(const void *node) {
    void *next;
    memcpy(&next, node, sizeof next);
    return next;
}

void *list_reversed(void *list) {
    void *reversed = NULL;
    while (list) {
        void *rest = next_of(list);
        memcpy(list, &reversed, sizeof reversed);
        reversed = list;
        list = rest;
    }
    return reversed;
}

void list_append(void *head, void *node) {
    while (next_of(head)) head = next_of(head);
    memcpy(head, &node, sizeof node);
}

static tg_diagnostic diagnostic_at(place at, const char *message) {
    tg_diagnostic diagnostic = {.message = message};
    if (!at.file) return diagnostic;
    const char *start = at.file->text, *target = start + at.offset;
    diagnostic.file = at.file->name;
    diagnostic.line = 1;
    for (const char *byte = start; byte < target; byte++) {
        if (*byte != '\n') continue;
        diagnostic.line++;
        start = byte + 1;
    }
    diagnostic.source = (tg_string){start, (size_t)(target - start) + strcspn(target, "\r\n")};
    diagnostic.caret = (size_t)(target - start);
    diagnostic.column = diagnostic.caret + 1;
    return diagnostic;
}

/* The errors are a chain of notes, so that `on_error` need not return. */
static tg_diagnostic *add_diagnostic(generation *run, place at, const char *hint,
                                     const char *message) {
    tg_diagnostic *added = NEW(run, tg_diagnostic);
    *added = diagnostic_at(at, message);
    added->hint = hint;
    const tg_diagnostic **end = &run->errors;
    while (*end) end = &((tg_diagnostic *)*end)->note;
    *end = added;
    return added;
}

void add_error(generation *run, place at, const char *hint, const char *message) {
    add_diagnostic(run, at, hint, message);
}

void refuse_all(generation *run) {
    give_up(run, run->errors);
}

void refuse(generation *run, place at, const char *hint, const char *format, ...) {
    va_list values;
    va_start(values, format);
    add_diagnostic(run, at, hint, arena_vtext(run, format, values));
    va_end(values);
    refuse_all(run);
}

void refuse_again(generation *run, place at, place first, const char *hint, const char *format,
                  ...) {
    va_list values;
    va_start(values, format);
    add_diagnostic(run, at, hint, arena_vtext(run, format, values));
    va_end(values);
    if (first.file) add_diagnostic(run, first, NULL, "the other one is here")->severity = TG_NOTE;
    refuse_all(run);
}

const char *near_miss_hint(generation *run, tg_suggestion suggestion, const char *otherwise) {
    return suggestion.best ? arena_text(run, "did you mean '%s'?", suggestion.best) : otherwise;
}
