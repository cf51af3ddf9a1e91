#include "runtime/scan/scan_state.h"

#include <stdio.h>

static bool fields_equal(const tg_field *fields, size_t count, const void *a, const void *b);

static bool lists_equal(const tg_type *element, const tg_list *a, const tg_list *b) {
    const tg_field item = {.type = element};
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        size_t offset = i * element->size;
        if (!fields_equal(&item, 1, (const char *)a->items + offset,
                          (const char *)b->items + offset)) {
            return false;
        }
    }
    return a->count == b->count;
}

static bool values_equal(const tg_type *type, const void *a, const void *b) {
    switch (type->kind) {
    case TG_TYPE_STRING: return tg_same_string(*(const tg_string *)a, *(const tg_string *)b);
    case TG_TYPE_LIST: {
        tg_list x, y; /* a generated list has this layout, but not this type */
        memcpy(&x, a, sizeof x);
        memcpy(&y, b, sizeof y);
        return lists_equal(type->element, &x, &y);
    }
    case TG_TYPE_STRUCT: return fields_equal(type->fields, type->count, a, b);
    case TG_TYPE_FLOAT:
        if (__builtin_isnan(*(const double *)a)) return __builtin_isnan(*(const double *)b);
        return tg_load64(a) == tg_load64(b);
    default: return tg_unsigned_value(type, a) == tg_unsigned_value(type, b);
    }
}

static bool fields_equal(const tg_field *fields, size_t count, const void *a, const void *b) {
    for (size_t i = 0; i < count; i++) {
        const void *x = tg_field_value(&fields[i], a), *y = tg_field_value(&fields[i], b);
        if (x && y ? !values_equal(fields[i].type, x, y) : x != y) return false;
    }
    return true;
}

bool tg_record_equal(const tg_format *self, const tg_record *a, const tg_record *b) {
    const tg_record_type *type = &self->record_types[a->kind];
    return a->kind == b->kind && fields_equal(type->fields, type->field_count, a, b);
}

static void report_example(const tg_scan *scan, const tg_record_type *type, const char *read_as) {
    char place[160], message[200];
    snprintf(place, sizeof place, "the example of %s", type->name);
    snprintf(message, sizeof message, "expected one %s, found %s", type->name, read_as);
    tg_diagnostic diagnostic = {.file = place, .message = message};
    diagnostic.source = (tg_string){type->example, type->example_size};
    if (scan->faults.size) diagnostic = tg_fault_diagnostic((void *)scan->faults.data, place);
    if (scan->options->on_diagnostic)
        scan->options->on_diagnostic(scan->options->context, &diagnostic);
}

tg_status tg_format_check_examples(const tg_format *self, const tg_options *options) {
    if (self->abi_version != TG_ABI_VERSION) return TG_MISUSE;
    tg_options own = options ? *options : (tg_options){0};
    own.unknown = TG_UNKNOWN_ERROR;
    tg_record *record = tg_allocate(&own.allocator, self->record_size);
    if (!record) return TG_NO_MEMORY;
    tg_buffer padded = {.allocator = own.allocator};
    tg_scan scan;
    tg_scan_init(&scan, self, &own);
    tg_status status = TG_OK;
    for (size_t kind = 0; kind < self->record_type_count && status != TG_NO_MEMORY; kind++) {
        const tg_record_type *type = &self->record_types[kind];
        if (!type->example) continue;
        size_t indent = self->engine->syntax.free_blanks ? strspn(type->example, " \t") : 0;
        scan.context.file = type->file_kind;
        bool parsed =
            tg_scan_one(&scan, &padded,
                        (tg_string){type->example + indent, type->example_size - indent}, record);
        if (parsed && record->kind == kind && !scan.counts.warnings) continue;
        status = scan.out_of_memory ? TG_NO_MEMORY : TG_BAD_INPUT;
        if (status == TG_NO_MEMORY) continue;
        report_example(&scan, type, parsed ? self->record_types[record->kind].name : "other text");
    }
    tg_scan_free(&scan);
    tg_buffer_free(&padded);
    tg_release(&own.allocator, record);
    return status;
}
