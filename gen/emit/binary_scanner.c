/* The outline of a plain binary format's scanner: its headers, and the frame that picks a record.
 */
#include "reader.h"

static step_reader new_reader(const grammar *self) {
    generation *run = self->run;
    return (step_reader){self, run, {run, .depth = 1}, {run, .depth = 1}, .fail = "return NULL;"};
}

static void print_reader(printer *out, const step_reader *made, const char *name,
                         const record *owner) {
    const grammar *self = made->grammar;
    put_line(
        out,
        "%s const char *read_%s(tg_scan *scan, const char *at, const char *end, %s_record *record) {",
        owner && owner->is_header ? "TG_OUTLINE" : "TG_INLINE", name, self->prefix);
    if (owner) put_line(out, "%s *self = &record->as.%s;", owner->c_type, owner->member);
    put_line(out, "struct context *context = scan->context.values;");
    put_line(out, "const char *start = at, *mark;");
    put_line(out, "uint64_t number, tag;");
    put_line(out, "tg_string spelled = {0};");
    put_line(out, "const size_t scratch_before = scan->scratch.total;");
    put_line(out, "bool big = %s;", self->is_big->code);
    put_line(out, "record->kind = %s;", owner ? owner->kind : "0");
    finish_reader(out, made);
    put_line(out, "}\n");
}

/* ---- Declared layouts ---- */

static void emit_layout(printer *out, const record *declared) {
    generation *run = out->run;
    put_line(out, "static const tg_layout_part layout_of_%s[] = {", declared->name);
    put_line(out, "{.name = \"%s\"},", declared->name);
    EACH(const layout_part, part, declared->layout) {
        const field *each = part->value->field;
        const type *single = part->value->type;
        size_t size = stored_size(single);
        put_line(out, "{%s, %s, %d, %s, %s, %s},",
                 c_string(run, each->declared_as ? each->declared_as->text : each->name),
                 c_string(run, single->spelling ? single->spelling->text : single->name),
                 size ? (int)size : -1, c_integer(run, part->pick), c_integer(run, part->needs),
                 c_integer(run, part->unless));
    }
    put_line(out, "{.name = NULL},");
    put_line(out, "};");
}

static void emit_layouts(printer *out, const grammar *self) {
    EACH(record, each, self->records) {
        if (!each->is_header) emit_layout(out, each);
    }
    put_line(out, "static const tg_layout_part *const layouts[%zu] = {", self->record_count + 1);
    put_line(out, "NULL,");
    EACH(record, each, self->records) {
        if (!each->is_header) put_line(out, "[%s] = layout_of_%s,", each->kind, each->name);
    }
    put_line(out, "};\n");
}

static void emit_declaring(printer *out, const grammar *self) {
    const char *parts[5];
    const word *name = self->declared_by->words;
    for (size_t i = 0; i < TG_COUNT(parts); i++)
        parts[i] = find_field(self->declarer->fields, (name = name->next)->text)->c_name;
    put_line(out, "if (self->%s.count != self->%s.count || self->%s.count != self->%s.count)",
             parts[2], parts[3], parts[2], parts[4]);
    put_line(out,
             "    return tg_binary_miss(scan, start, NULL, \"a type and a size for each field\");");
    put_line(
        out,
        "const tg_declaration declared = {self->%s, (uint64_t)self->%s, self->%s.count, self->%s.items, self->%s.items, self->%s.items};",
        parts[0], parts[1], parts[2], parts[2], parts[3], parts[4]);
    put_line(
        out,
        "tg_declare_layout(&declared, layouts, TG_COUNT(layouts), context->tg_records, &context->tg_tags);");
}

/* ---- Records ---- */

static void emit_record_reader(printer *out, const grammar *self, const record *owner,
                               bool is_frame_spoiled) {
    step_reader state = new_reader(self);
    holder within = {"self->", "", owner->fields, NULL, NULL};
    emit_carrying(&state.body, owner);
    read_binary_steps(&state, &within, owner->steps, NULL);
    if (state.may_be_spoiled || is_frame_spoiled)
        put_line(&state.body, "if (!tg_unless_spoiled(scan, at)) return NULL;");
    if (owner == self->declarer) emit_declaring(&state.body, self);
    emit_setting(&state.body, self, owner);
    EACH(const field, each, owner->is_header ? self->common : NULL) {
        if (!each->hidden) mark_absent(&state, &within, each);
    }
    put_line(&state.body, "return at;");
    print_reader(out, &state, arena_text(out->run, "record_%s", owner->name), owner);
}

/* Leaves in `stop` where the record's own fields end, or NULL. */
static void pick_record(printer *out, const grammar *self, const char *end, const char *resume) {
    if (self->declarer) {
        put_line(out, "switch (tag < TG_DECLARED_TAGS ? context->tg_tags.kinds[tag] : 0) {");
    } else {
        put_line(out, "switch (%s) {", self->tag ? "tag" : "0");
    }
    EACH(record, each, self->records) {
        if (each->is_header) continue;
        put_line(out, "case %s: stop = read_record_%s(scan, at, %s, record); break;",
                 self->declarer ? each->kind : c_integer(out->run, (uint64_t)each->tag), each->name,
                 end);
    }
    put_line(out, "default: return tg_binary_unknown_tag(scan, start, %s, spelled, %s, %s);",
             !self->tag                   ? "0"
             : self->tag->type->is_signed ? "(int64_t)tag"
                                          : "tag",
             self->declarer ? "tag < TG_DECLARED_TAGS ? context->tg_tags.objections[tag] : \"\""
                            : "\"\"",
             resume);
    put_line(out, "}");
}

/* With a length, the whole frame is read first, so that any record in it can be skipped. */
static step_reader read_frame(const grammar *self) {
    step_reader state = new_reader(self);
    printer *out = &state.body;
    holder within = {"", "", NULL, self->common, NULL};
    const step *own = self->own_fields;
    put_line(&state.variables, "const char *stop;");
    read_binary_steps(&state, &within, self->frame, own);
    if (!is_counted(own)) {
        pick_record(out, self, "end", "NULL");
        put_line(out, "return stop;");
        return state;
    }
    const char *size = read_binary_count(&state, &within, own, 1);
    put_line(out, "const char *fields = at, *fields_end = at += %s;", size);
    read_binary_steps(&state, &within, own->next, NULL);
    put_line(out, "const char *resume = at;");
    put_line(out, "at = fields;");
    pick_record(out, self, "fields_end", "resume");
    /* What a fixed size leaves over is padding. */
    put_line(
        out,
        "return TG_LIKELY(%s) ? resume : tg_binary_misfit(scan, &record->base, stop, fields_end, resume);",
        own->fixed_count ? "stop" : "stop == fields_end");
    return state;
}

static void emit_header_reader(printer *out, const grammar *self) {
    put_line(
        out,
        "TG_OUTLINE const char *read_header(tg_scan *scan, const char *at, const char *end, %s_record *record) {",
        self->prefix);
    put_line(out, "unsigned *done = &scan->context.headers_read;");
    unsigned index = 0;
    for (const record *each = self->records; index < self->header_count;
         each = each->next, index++) {
        if (each->declared->repeats) {
            const step *next = each->next->steps;
            put_line(
                out,
                "if (*done <= %u && !tg_may_begin(at, end, %s)) return read_record_%s(scan, at, end, record);",
                index, c_literal(out->run, next->text, next->size), each->name);
        } else {
            put_line(
                out,
                "if (*done <= %u) return (at = read_record_%s(scan, at, end, record)) ? *done = %u, at : NULL;",
                index, each->name, index + 1);
        }
    }
    put_line(out, "return NULL;");
    put_line(out, "}\n");
}

void emit_binary_scanner(printer *out, const grammar *self) {
    if (self->declarer) emit_layouts(out, self);
    step_reader frame = read_frame(self);
    EACH(record, each, self->records) emit_record_reader(out, self, each, frame.may_be_spoiled);
    print_reader(out, &frame, "frame", NULL);
    if (self->header_count) emit_header_reader(out, self);
    put_line(
        out,
        "TG_INLINE const char *read_any(tg_scan *scan, const char *at, const char *end, tg_record *base) {");
    put_line(out, "%s_record *record = (%s_record *)base;", self->prefix, self->prefix);
    if (self->header_count)
        put_line(
            out,
            "if (TG_UNLIKELY(scan->context.headers_read < %u)) return read_header(scan, at, end, record);",
            self->header_count);
    put_line(out, "return read_frame(scan, at, end, record);");
    put_line(out, "}\n");
    put_line(out,
             "static size_t scan_records(tg_scan *scan, tg_record *records, size_t capacity) {");
    put_line(out, "return tg_scan_binary(scan, records, capacity, sizeof(%s_record), read_any);",
             self->prefix);
    put_line(out, "}\n");
}
