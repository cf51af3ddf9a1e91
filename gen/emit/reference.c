/* The format's reference page, in Markdown. */
#include "emit.h"

/* Doc comments are Markdown already, but they may not bring HTML or end a table's cell. */
static const char *prose(generation *run, const char *text) {
    printer safe = {.run = run};
    put_text(&safe, "");
    bool in_code = false;
    for (const char *at = text; *at; at++) {
        in_code ^= *at == '`';
        put_text(&safe, in_code || (*at != '<' && *at != '|') ? (char[]){*at, '\0'}
                        : *at == '<'                          ? "&lt;"
                                                              : "\\|");
    }
    return safe.text;
}

static void put_paragraph(printer *out, const char *doc) {
    if (*doc) put_text(out, arena_text(out->run, "%s\n\n", prose(out->run, doc)));
}

/* Indented, so that nothing in the text can end the block. */
static void put_code(printer *out, const char *text, size_t size) {
    for (const char *end = text + size; text < end;) {
        size_t line = strcspn(text, "\r\n");
        if (line > (size_t)(end - text)) line = (size_t)(end - text);
        put_text(out, arena_text(out->run, "    %.*s\n", (int)line, text));
        text += line + strspn(text + line, "\r\n");
    }
    put_gap(out);
}

static void put_declaration(printer *out, const declaration *written) {
    put_code(out, written->at.file->text + written->at.offset,
             written->at.end - written->at.offset);
}

static void put_fields(printer *out, const field *fields) {
    if (!has_visible_field(fields)) return;
    put_text(out, "| Field | Type | In C | Notes |\n|---|---|---|---|\n");
    EACH(const field, each, fields) {
        if (each->hidden) continue;
        put_text(out, arena_text(out->run, "| `%s` | %s | `%s %s` |%s%s%s%s%s |\n", each->name,
                                 each->type->name, each->type->c_type, each->c_name,
                                 each->optional ? " optional" : "",
                                 each->defines     ? " defines"
                                 : each->describes ? " describes"
                                                   : "",
                                 each->sets      ? " sets"
                                 : each->carried ? " carried"
                                                 : "",
                                 each->role ? " @" : "", each->role ? each->role_name : ""));
    }
    put_gap(out);
}

static void put_types(printer *out, const grammar *self) {
    const char *heading = "## Types\n\n";
    EACH(type, each, self->types) {
        if (!each->declared) continue;
        put_text(out, heading);
        heading = "";
        put_paragraph(out, each->declared->doc);
        put_declaration(out, each->declared);
    }
}

void emit_reference(printer *out, const grammar *self) {
    generation *run = out->run;
    put_text(out, arena_text(run, "# %s\n\n", self->name));
    put_paragraph(out, self->doc);
    if (self->line) {
        put_text(out, has_lines(self) ? "## Every line\n\n" : "## Every record\n\n");
        EACH(const file_kind, each, self->files) {
            if (each->framing) put_declaration(out, each->framing);
        }
        put_fields(out, self->common);
    }
    put_types(out, self);
    put_text(out, "## Records\n\n");
    EACH(record, each, self->records) {
        put_text(out, arena_text(run, "### %s\n\n", each->name));
        put_paragraph(out, each->declared->doc);
        put_declaration(out, each->declared);
        put_fields(out, each->fields);
    }
    if (self->rule_count)
        put_text(out, "## Rules\n\n| Rule | Severity | Finding |\n|---|---|---|\n");
    for (int i = 0; i < self->rule_count; i++) {
        const declaration *rule = self->rules[i];
        put_text(out, arena_text(run, "| `%s` | %s | %s |\n", rule->name->text, rule->target->text,
                                 prose(run, rule->keyword->text)));
    }
}
