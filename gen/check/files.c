/* The kinds of file that a trace has. What stands below a `file` setting belongs to that kind. */
#include "check.h"

enum { MOST_FILE_KINDS = 32 };

static const char file_hint[] =
    "as in: file events \"*/{rank}.evt\" for Process.rank after definitions optional;";

static file_kind *find_file_kind(const grammar *self, const char *name) {
    EACH(file_kind, each, self->files) {
        if (each->name && !strcmp(each->name->text, name)) return each;
    }
    return NULL;
}

/* The path stays below the first file's folder, whatever the trace says. */
static void check_path(const grammar *self, file_kind *kind) {
    const char *path = kind->path->text, *open = strchr(path, '{'), *close = strchr(path, '}');
    bool has_key = open && close > open + 1 && !strpbrk(close + 1, "{}") && !strchr(open + 1, '{');
    if (*path == '/' || strstr(path, "..") || ((open || close) && !has_key) ||
        has_key != (kind->listed_by != NULL))
        refuse(self->run, kind->path->at, file_hint,
               "a path is relative, and has one {key} if and only if it has 'for'");
    if (!kind->index && (*path != '*' || !path[1] || strpbrk(path + 1, "*/{") || kind->is_optional))
        refuse(self->run, kind->path->at, "as in: file trace \"*.prv\";",
               "the first file is the one that users name");
    if (!has_key) return;
    kind->key_name = arena_copy(self->run, open + 1, (size_t)(close - open - 1));
    require_identifier(self->run, kind->key_name, kind->path->at);
}

static void describe_file_kind(grammar *self, file_kind *kind, const word *words) {
    kind->path = words->next;
    if (words->quoted || !kind->path || !kind->path->quoted)
        refuse(self->run, words->at, file_hint, "expected a name and a path");
    for (const word *each = kind->path->next; each; each = each->next) {
        if (!strcmp(each->text, "optional")) {
            kind->is_optional = true;
        } else if (!strcmp(each->text, "for") && each->next) {
            kind->listed_by = each = each->next;
        } else if (!strcmp(each->text, "after") && each->next) {
            kind->after_name = each = each->next;
        } else {
            refuse(self->run, each->at, file_hint, "unexpected '%s'", each->text);
        }
    }
    kind->name = words;
    check_path(self, kind);
}

/* The name alone goes back to a kind, as an extension may want to. */
static file_kind *enter_file_kind(grammar *self, const declaration *setting) {
    const word *name = setting->words;
    if (!name) refuse(self->run, setting->at, file_hint, "expected a name and a path");
    file_kind *kind = find_file_kind(self, name->text);
    if (kind && name->next)
        refuse_again(self->run, name->at, kind->name->at, "rename one of them",
                     "the file '%s' is declared twice", name->text);
    if (kind) return kind;
    for (kind = self->files; kind->name; kind = kind->next) {
        if (kind->next) continue;
        if (kind->index + 1 == MOST_FILE_KINDS)
            refuse(self->run, name->at, NULL, "there are at most %d kinds of file",
                   MOST_FILE_KINDS);
        kind->next = NEW(self->run, file_kind);
        kind->next->index = kind->index + 1;
    }
    describe_file_kind(self, kind, name);
    return kind;
}

void find_file_kinds(grammar *self) {
    file_kind *kind = self->files = NEW(self->run, file_kind);
    EACH(declaration, each, self->declarations) {
        if (each->kind == DECLARE_SETTING && !strcmp(each->name->text, "file"))
            kind = enter_file_kind(self, each);
        each->file = kind;
    }
}

static const item *find_listed_item(const grammar *self, const word *name) {
    size_t head = strcspn(name->text, ".");
    const item *found = NULL;
    EACH(const declaration, owner, name->text[head] ? self->declarations : NULL) {
        if (owner->kind != DECLARE_RECORD || owner->name->size != head ||
            strncmp(owner->name->text, name->text, head) != 0)
            continue;
        EACH(const item, each, owner->items) {
            if (each->kind == ITEM_FIELD && !strcmp(each->text, name->text + head + 1))
                found = each;
        }
    }
    if (!found) refuse(self->run, name->at, "write Record.field", "unknown field '%s'", name->text);
    return found;
}

const item *find_file_key(const grammar *self, const char *name) {
    EACH(const file_kind, each, self->files) {
        if (each->key_name && !strcmp(each->key_name, name))
            return find_listed_item(self, each->listed_by);
    }
    return NULL;
}

static void link_lister(grammar *self, file_kind *kind) {
    const word *name = kind->listed_by;
    const char *key = find_listed_item(self, name)->text;
    kind->lister = find_record(self, arena_copy(self->run, name->text, strcspn(name->text, ".")));
    kind->key = find_field(kind->lister->fields, key);
    kind->key_value = find_context(self, kind->key_name);
    const file_kind *source = kind->lister->file;
    if (!kind->key || kind->key->hidden || kind->key->type->kind != TYPE_INTEGER ||
        kind->key->type->is_signed || source->index >= kind->index || source->listed_by ||
        strcmp(kind->key->type->c_type, kind->key_value->type->c_type) != 0)
        refuse(self->run, name->at, file_hint,
               "files are listed by an unsigned integer, in a single file above them");
}

/* No file can come after itself, by any route. */
static void link_after(const grammar *self, file_kind *kind) {
    const file_kind *earlier = kind->after = find_file_kind(self, kind->after_name->text);
    if (!earlier || (earlier->index >= kind->index && (earlier->after_name || earlier->listed_by)))
        refuse(self->run, kind->after_name->at,
               "name a file above, or one below that has no 'after' and no 'for'",
               "the file cannot come after '%s'", kind->after_name->text);
}

void link_file_kinds(grammar *self) {
    if (self->files->name && self->encoding != ENCODING_BINARY && self->encoding != ENCODING_LINES)
        refuse(self->run, self->files->name->at, "remove it",
               "'file' is for lines and plain binary");
    EACH(file_kind, each, self->files) {
        if (each->listed_by) link_lister(self, each);
        if (each->after_name) link_after(self, each);
        if (each->after_name && each->after->listed_by && each->after->key != each->key)
            refuse(self->run, each->after_name->at, "give both the same 'for'",
                   "it is not clear which of the files '%s' this comes after",
                   each->after->name->text);
    }
}

bool is_shared_in(const file_kind *kind, const field *shared) {
    return !kind->frame || steps_mention(kind->frame, shared);
}
