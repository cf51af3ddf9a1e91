/* A table's one record. Its columns are lowered as the keys of pairs are, and a cell ends as a line
 * does. */
#include "patterns.h"

#include <strings.h>

bool is_whole_cell(const step *key) {
    const step *value = key->body;
    return value->kind == STEP_VALUE && !value->body && value->type->notation >= AS_REST &&
           value->type->notation <= AS_STRING;
}

bool is_listed(const word *list, const char *text) {
    while (list && strcasecmp(list->text, text) != 0) list = list->next;
    return list;
}

/* Blanks round a separator belong to the cells, which drop them. */
static void check_separators(const grammar *self, word *list) {
    EACH(word, each, list) {
        each->text += strspn(each->text, " ");
        each->size = strlen(each->text);
        while (each->size && each->text[each->size - 1] == ' ') each->size--;
        each->text = arena_text(self->run, "%.*s", (int)each->size, each->text);
        if (!each->quoted || tg_is_word(*each->text) || strchr("\".+-", *each->text) ||
            strchr(each->text, *self->quote))
            refuse(self->run, each->at, "as in: separator \",\" \"\\t\" \"|~|\";",
                   "expected a separator that has no quote, and begins with a tab or a character "
                   "that is part of no number");
    }
}

static void check_settings(grammar *self) {
    if (!*self->quote) self->quote = "\"";
    if (!self->separators) {
        self->separators = NEW(self->run, word);
        *self->separators = (word){.at = self->declarations->at, .text = ",", .quoted = true};
    }
    check_separators(self, self->separators);
    check_separators(self, self->unquoted);
    EACH(word, each, self->unquoted) {
        if (is_listed(self->separators, each->text)) continue;
        refuse(self->run, each->at, "add it to 'separator'", "the table has no such separator");
    }
    if (self->free_text && !self->unquoted)
        refuse(self->run, self->free_text->at, "as in: unquoted \"|\";",
               "'free_text' is for a separator that is 'unquoted'");
    self->separator = " "; /* within a cell */
}

static void check_required(const grammar *self, const step *keys, const word *name) {
    while (keys && strcasecmp(keys->text, name->text) != 0) keys = keys->next;
    if (!keys)
        refuse(self->run, name->at, "give the name that the header has",
               "the record has no column '%s'", name->text);
}

static void check_column_name(const grammar *self, const step *keys, const step *key) {
    const char *name = key->text;
    if (strchr(name, *self->quote) || tg_is_blank(*name) || tg_is_blank(name[strlen(name) - 1]))
        refuse(self->run, key->at, "blanks and quotes round a cell are no part of it",
               "a column's name has no quote, and no blank at its ends");
    for (; keys != key; keys = keys->next) {
        if (strcasecmp(keys->text, name) != 0) continue;
        refuse_again(self->run, key->at, keys->at, "letter case does not count",
                     "the column '%s' is declared twice", name);
    }
}

void lower_table(grammar *self) {
    record *row = self->records;
    const declaration *written = row->next ? row->next->declared : row->declared;
    if (row->next || written->keyword || written->target || written->words || written->continues)
        refuse(self->run, written->name->at, "as in: record Job { \"JobID\" id:u64  name?:string }",
               "a table has one record, with no keyword");
    check_settings(self);
    lower_pairs(&(lowering){self, &row->fields, self->separator, .steps = &row->steps}, written);
    step *keys = row->steps->body;
    if (!keys)
        refuse(self->run, written->name->at, "add a field",
               "the table has no column to know its header by");
    EACH(word, each, self->required) check_required(self, keys, each);
    EACH(step, key, keys) {
        check_column_name(self, keys, key);
        add_step(self, &key->body, (step){.kind = STEP_END, key->at});
        find_boundaries(self, key->body, (follower){.line_end = true});
    }
}
