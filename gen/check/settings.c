/* The format's name, and statements such as `separator " ";`. An extension may set one anew. */
#include "check.h"

static const word *only_argument(const grammar *self, const declaration *setting) {
    if (setting->words->next) {
        refuse(self->run, setting->words->next->at, "is a ';' missing before it?",
               "'%s' takes one value", setting->name->text);
    }
    return setting->words;
}

static const char *text_of(const grammar *self, const word *value) {
    if (value->quoted && *value->text) return value->text;
    refuse(self->run, value->at, "put it in double quotes", "expected a string that is not empty");
}

static const char *byte_of(const grammar *self, const word *value) {
    if (!text_of(self, value)[1]) return value->text;
    refuse(self->run, value->at, "this setting is one byte", "expected a single character");
}

/* `choices` is as "a, b, c". */
static unsigned choice_of(const grammar *self, const word *value, const char *choices) {
    const char *choice = choices;
    for (unsigned index = 0; *choice; index++) {
        size_t size = strcspn(choice, ",");
        if (strlen(value->text) == size && !strncmp(choice, value->text, size)) return index;
        choice += size + strspn(choice + size, ", ");
    }
    refuse(self->run, value->at, arena_text(self->run, "the choices are %s", choices),
           "unknown value '%s'", value->text);
}

static void add_comment(grammar *self, const declaration *setting) {
    word *open = setting->words, *close = open->next;
    text_of(self, open);
    if (!close) {
        list_append(&self->comments, memcpy(NEW(self->run, word), open, sizeof *open));
        return;
    }
    if (close->next || self->comment_open) {
        refuse(self->run, setting->at, "write: comment \"/*\" \"*/\";",
               "a format has one kind of block comment");
    }
    self->comment_open = open->text;
    self->comment_close = text_of(self, close);
}

static void add_prefix(grammar *self, const declaration *setting) {
    const regex *added = setting->pattern, *all = self->line_prefix;
    if (regex_matches_nothing(added))
        refuse(self->run, setting->at, "a line may lack it anyway", "the prefix can be empty");
    self->line_prefix = all ? regex_or(self->run, all, added) : added;
}

static void add_label(grammar *self, const declaration *setting) {
    const regex *added = setting->pattern;
    self->label = self->label ? regex_or(self->run, self->label, added) : added;
    unsigned first_bytes = 0;
    for (unsigned byte = 1; byte < 256; byte++)
        first_bytes += regex_may_begin(self->label, (char)byte);
    if (first_bytes != 1 || regex_matches_nothing(added))
        refuse(self->run, setting->at, "as in: label /<[0-9]+>/;",
               "all labels must begin with the same character");
}

static void set_cut(grammar *self, const declaration *setting) {
    const word *size = setting->words, *writer = size->next;
    if (size->number < 1 || size->number > INT32_MAX || !writer || writer->next) {
        refuse(self->run, setting->at, "as in: cut_at 1023 \"syslog\";",
               "expected a number of bytes, and who cuts a line there");
    }
    self->cut_size = (unsigned)size->number;
    self->cut_by = text_of(self, writer);
}

static void set_clock_offset(grammar *self, const declaration *setting) {
    const word *unit = setting->words;
    for (; unit->next; unit = unit->next) text_of(self, unit);
    if (unit == setting->words)
        refuse(self->run, setting->at, "as in: clock_offset \"# offset:\" us;",
               "expected the start of a comment, and a unit");
    self->clock_offset = setting->words;
    self->clock_offset_per_second = units_per_second(self, unit->text, unit->at);
}

static end_mark mark_of(const grammar *self, const declaration *setting, size_t most) {
    const word *mark = only_argument(self, setting);
    if (!mark->quoted || !mark->size || mark->size > most)
        refuse(self->run, mark->at, "put it in double quotes", "expected up to %zu byte%s", most,
               most > 1 ? "s" : "");
    return (end_mark){.bytes = mark, setting};
}

static void check_pattern(const grammar *self, const declaration *setting, bool takes_one) {
    const char *name = setting->name->text;
    if (takes_one && setting->pattern && setting->words)
        refuse(self->run, setting->words->at, "remove it", "'%s' takes only a pattern", name);
    if (!setting->pattern == takes_one) {
        refuse(self->run, setting->at, "as in: prefix /[0-9]+: /; comment \"#\";",
               "'%s' takes %s pattern", name, takes_one ? "a" : "no");
    }
}

enum {
    ENCODING,
    SEPARATOR,
    ASSIGN,
    ESCAPE,
    QUOTE,
    MARKER,
    SIGNATURE,
    EXAMPLE_HEADER,
    BLANKS,
    OTHER_LINES,
    OTHER_KEYS,
    ROOT,
    RADIX,
    ORDER,
    DECLARED_BY,
    CUT_AT,
    ABSENT,
    UNQUOTED,
    FREE_TEXT,
    REQUIRED,
    RECORDS,
    KEEP,
    CLOCK_OFFSET,
    FILE_KIND,
    CHUNK,
    PADDING,
    END,
    COMMENT,
    PREFIX,
    LABEL,
    OTHER_DIALECT,
    COUNT
};
static const char *const names[COUNT] = {
    "encoding",     "separator",      "assign",      "escape",      "quote",        "marker",
    "signature",    "example_header", "blanks",      "other_lines", "other_keys",   "root",
    "radix",        "byte_order",     "declared_by", "cut_at",      "absent",       "unquoted",
    "free_text",    "required",       "records",     "keep",        "clock_offset", "file",
    "chunk",        "padding",        "end",         "comment",     "prefix",       "label",
    "other_dialect"};

static void apply_setting(grammar *self, const declaration *setting) {
    const char *name = setting->name->text;
    tg_suggestion near = {0};
    size_t which = 0;
    for (; which < COUNT && strcmp(names[which], name) != 0; which++)
        tg_suggest(&near, name, strlen(name), names[which]);
    if (which == COUNT) {
        refuse(self->run, setting->at,
               near_miss_hint(self->run, near, "a record begins with the word 'record'"),
               "unknown setting '%s'", name);
    }
    if ((which == CHUNK) != (!setting->words && !setting->pattern))
        refuse(self->run, setting->at, "as in: chunk[4096] { \"CHNK\" }", "'%s' takes %s size",
               name, which == CHUNK ? "a" : "no");
    if (setting->guard && which != PADDING && which != END)
        refuse(self->run, setting->at, "only 'padding' and 'end' do", "'%s' takes no check", name);
    if (which != OTHER_DIALECT) check_pattern(self, setting, which == PREFIX || which == LABEL);
    const word *value =
        which >= DECLARED_BY || which == SEPARATOR ? NULL : only_argument(self, setting);
    switch (which) {
    case ENCODING:
        self->encoding = choice_of(self, value, "lines, pairs, capnp_packed, binary, table, json");
        break;
    case SEPARATOR:
        self->separators = setting->words;
        self->separator =
            setting->words->quoted ? setting->words->text : text_of(self, setting->words);
        break;
    case ABSENT: self->absent = setting->words; break;
    case UNQUOTED: self->unquoted = setting->words; break;
    case FREE_TEXT: self->free_text = setting->words; break;
    case REQUIRED: self->required = setting->words; break;
    case RECORDS: self->json.places = setting->words; break;
    case KEEP: self->kept = setting->words; break;
    case CLOCK_OFFSET: set_clock_offset(self, setting); break;
    case ASSIGN: self->assign = byte_of(self, value); break;
    case ESCAPE: self->escape = byte_of(self, value); break;
    case QUOTE: self->quote = byte_of(self, value); break;
    case MARKER: self->marker = text_of(self, value); break;
    case SIGNATURE: self->signature = text_of(self, value); break;
    case EXAMPLE_HEADER: self->example_header = text_of(self, value); break;
    case BLANKS: self->free_blanks = choice_of(self, value, "exact, free"); break;
    case OTHER_LINES: self->skips_other_lines = choice_of(self, value, "error, skip"); break;
    case OTHER_KEYS: self->other_keys = choice_of(self, value, "warn, skip, error"); break;
    case ROOT: self->root_name = value; break;
    case ORDER: choice_of(self, value, "little, big"), self->byte_order = setting; break;
    case DECLARED_BY: self->declared_by = setting; break;
    case FILE_KIND: break;
    case CHUNK: setting->file->chunking = setting; break;
    case PADDING: setting->file->padding = mark_of(self, setting, 1); break;
    case END: setting->file->end = mark_of(self, setting, 16); break;
    case CUT_AT: set_cut(self, setting); break;
    case PREFIX: add_prefix(self, setting); break;
    case LABEL: add_label(self, setting); break;
    case RADIX:
        self->radix = choice_of(self, value, "hex, decimal") ? "TG_RADIX_DECIMAL" : "TG_RADIX_HEX";
        break;
    case OTHER_DIALECT: break; /* its form depends on the encoding */
    default: add_comment(self, setting);
    }
}

static void name_format(grammar *self, const declaration *written) {
    const char *name = written->name->text;
    if (name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_")] || strlen(name) > 64) {
        refuse(self->run, written->name->at, "it names files and begins C names",
               "a format's name is up to 64 lower-case letters, digits, '-' and '_'");
    }
    char *prefix = arena_text(self->run, "%s", name);
    for (char *dash; (dash = strchr(prefix, '-'));) *dash = '_';
    if (!strcmp(prefix, "tg") || !strncmp(prefix, "tg_", 3)) {
        refuse(self->run, written->name->at, "choose another",
               "C names that begin with 'tg_' are the runtime's");
    }
    self->name = name;
    self->prefix = prefix;
    self->doc = written->doc;
}

static bool may_repeat(const declaration *setting) {
    const char *name = setting->name->text;
    return setting->pattern || !strcmp(name, "comment") || !strcmp(name, "file") ||
           !strcmp(name, "other_dialect");
}

/* Each kind of file has its own. */
static bool is_per_file(const declaration *setting) {
    const char *name = setting->name->text;
    return !strcmp(name, "frame") || !strcmp(name, "chunk") || !strcmp(name, "padding") ||
           !strcmp(name, "end");
}

static void refuse_repeat(const grammar *self, const declaration *setting) {
    EACH(declaration, later, setting->next) {
        if (later->kind == setting->kind && later->at.file == setting->at.file &&
            !strcmp(later->name->text, setting->name->text) && !may_repeat(later) &&
            (later->file == setting->file || !is_per_file(later))) {
            refuse_again(self->run, later->at, setting->at, "remove one", "'%s' is set twice",
                         later->name->text);
        }
    }
}

static void check_comment_has_offset(const grammar *self, const declaration *setting) {
    for (const word *start = self->clock_offset; start->next; start = start->next) {
        const word *comment = self->comments;
        while (comment && strncmp(start->text, comment->text, comment->size) != 0)
            comment = comment->next;
        if (!comment)
            refuse(self->run, setting->at, "for a field of a record, use @offset",
                   "no comment begins so");
    }
}

static void fit_to_encoding(grammar *self, const declaration *setting) {
    const char *name = setting->name->text;
    bool is_json = self->encoding == ENCODING_JSON;
    if (is_json ? !strstr(" encoding records keep line other_keys other_lines ",
                          arena_text(self->run, " %s ", name))
                : !strcmp(name, "records") || !strcmp(name, "keep"))
        refuse(self->run, setting->at, "remove it", "'%s' is %s for 'encoding json'", name,
               is_json ? "not" : "only");
    if (!strcmp(name, "other_dialect")) {
        add_other_dialect(self, setting);
        return;
    }
    bool is_table = self->encoding == ENCODING_TABLE;
    if (!strcmp(name, "separator") && !is_table) only_argument(self, setting);
    if (!strcmp(name, "clock_offset")) check_comment_has_offset(self, setting);
    bool is_for_lines = strstr(" line prefix label radix escape marker blanks cut_at ",
                               arena_text(self->run, " %s ", name)) ||
                        (!strcmp(name, "comment") && setting->words->next);
    bool is_for_tables =
        strstr(" absent unquoted free_text required ", arena_text(self->run, " %s ", name));
    if (is_table ? is_for_lines : is_for_tables)
        refuse(self->run, setting->at, "remove it", "%s'%s' is %s for 'encoding table'",
               strcmp(name, "comment") ? "" : "a block ", name, is_table ? "not" : "only");
    bool is_binary =
        !strcmp(name, "byte_order") || !strcmp(name, "declared_by") || is_per_file(setting);
    if (!strcmp(name, "encoding") || !strcmp(name, "file") ||
        is_binary == (self->encoding == ENCODING_BINARY))
        return;
    refuse(
        self->run, setting->at,
        is_binary
            ? "add: encoding binary;"
            : "its settings are byte_order, frame, file, chunk, padding, end, declared_by and other_dialect",
        "'%s' is %s for 'encoding binary'", name, is_binary ? "only" : "not");
}

void apply_settings(grammar *self) {
    self->separator = " ";
    self->assign = "=";
    self->escape = self->quote = self->example_header = "";
    find_file_kinds(self);
    EACH(declaration, each, self->declarations) {
        if (each->kind == DECLARE_FORMAT) name_format(self, each);
        if (each->kind == DECLARE_LINE) each->file->framing = self->line = each;
        if (each->kind == DECLARE_SETTING) apply_setting(self, each);
        if (each->kind == DECLARE_SETTING || each->kind == DECLARE_LINE) refuse_repeat(self, each);
    }
    EACH(declaration, each, self->declarations) {
        if (each->kind == DECLARE_SETTING || each->kind == DECLARE_LINE)
            fit_to_encoding(self, each);
    }
    if (self->encoding == ENCODING_BINARY) self->separator = "";
    EACH(grammar_file, file, self->run->files) {
        if (!file->raw_escape || self->encoding == ENCODING_BINARY) continue;
        refuse(self->run, (place){file, file->raw_escape, file->raw_escape},
               "a line holds no line break and no zero byte",
               "this escape is only for 'encoding binary'");
    }
    if (self->encoding == ENCODING_PAIRS &&
        (strlen(self->separator) != 1 || *self->separator == *self->assign)) {
        refuse(self->run, self->declarations->at, "for example: separator \",\"; assign \"=\";",
               "pairs need a separator of one character that is not the one that assigns");
    }
}
