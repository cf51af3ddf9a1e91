/* For every record type of every format: random records, written and then read, are the same. */
#include "runtime/base/memory.h"
#include "tests/support/transcript.h"
#include "tools/lib/run/formats.h"
#include "tools/lib/write/json.h"

#include <setjmp.h>
#include <stdlib.h>
#include <tracegram/internal/scan.h>

#include <cmocka.h>

enum { WANTED = 20, ATTEMPTS = 20000 };

typedef struct inventor {
    uint64_t seed;
    size_t length; /* of every list, and the value of many a number, since one may count another */
    unsigned absence; /* in 4 optional fields are absent */
    _Alignas(16) char pool[1 << 16];
    size_t used;
} inventor;

static void *take(inventor *self, size_t size) {
    void *block = self->pool + self->used;
    self->used += (size + 15) / 16 * 16;
    assert_true(self->used <= sizeof self->pool);
    return memset(block, 0, size);
}

static tg_string invent_string(inventor *self) {
    static const char *const texts[] = {"0",           "1",          "x",        "solver",
                                        "l17",         "two words",  "a,b=c\\d", "\"q\"",
                                        "caf\xc3\xa9", "two\nlines", ""};
    const char *text = texts[next_random(&self->seed) % TG_COUNT(texts)];
    return (tg_string){text, strlen(text)};
}

static void invent_fields(inventor *self, const tg_field *fields, size_t count, char *holder);

static void invent_value(inventor *self, const tg_type *type, char *value) {
    uint64_t dice = next_random(&self->seed),
             bits = dice % 3 ? next_random(&self->seed) >> dice / 3 % 64 : self->length;
    if (type->kind == TG_TYPE_STRUCT) {
        invent_fields(self, type->fields, type->count, value);
    } else if (type->kind == TG_TYPE_LIST) {
        char *items = take(self, self->length * type->element->size);
        for (size_t i = 0; i < self->length; i++)
            invent_value(self, type->element, items + i * type->element->size);
        memcpy(value, &(tg_list){items, self->length}, sizeof(tg_list));
    } else if (type->meaning == TG_MEANS_JSON) {
        static const char *const values[] = {"-7", "\"a\\nb\"", "{\"k\": [1.5, null, {}]}"};
        const char *text = values[dice % TG_COUNT(values)];
        *(tg_string *)(void *)value = (tg_string){text, strlen(text)};
    } else if (type->kind == TG_TYPE_STRING) {
        *(tg_string *)(void *)value = invent_string(self);
    } else if (type->kind == TG_TYPE_FLOAT) {
        *(double *)(void *)value = (double)bits / (double)tg_power_of_ten((unsigned)(dice >> 60));
    } else {
        if (type->kind == TG_TYPE_BOOL || type->kind == TG_TYPE_ENUM)
            bits %= type->count ? type->count : 2;
        memcpy(value, &bits, type->size);
    }
}

static void invent_fields(inventor *self, const tg_field *fields, size_t count, char *holder) {
    for (size_t i = 0; i < count; i++) {
        if (fields[i].has_offset && next_random(&self->seed) % 4 < self->absence) continue;
        if (fields[i].has_offset) holder[fields[i].has_offset] = 1;
        invent_value(self, fields[i].type, holder + fields[i].offset);
    }
}

/* The records that others need before them come from a file. Returns how many there are. */
static size_t write_context(const tg_format *format, tg_writer *writer, tg_buffer *out) {
    if (strcmp(format->name, "legion-prof") != 0) return 0;
    tg_reader *reader = tg_reader_new(format, NULL);
    tg_reader_open_path(reader, "tests/grammars/header-26.03.prof.gz");
    size_t count = 0;
    for (const tg_record *record; (record = tg_reader_next(reader));) {
        if (!format->record_types[record->kind].sets_context) continue;
        assert_int_equal(tg_writer_write(writer, record, out), TG_OK);
        count++;
    }
    tg_reader_delete(reader);
    return count;
}

static void expect_reads_back(const tg_format *format, const tg_record *record,
                              const tg_buffer *written, size_t before) {
    tg_reader *reader = tg_reader_new(format, NULL);
    tg_reader_open_memory(reader, written->data, written->size, "written");
    while (before--) assert_non_null(tg_reader_next(reader));
    const tg_record *back = tg_reader_next(reader);
    assert_non_null(back);
    const tg_record_type *type = &format->record_types[record->kind];
    tg_buffer given = {0}, after = {0};
    const tg_type whole = {TG_TYPE_STRUCT, .fields = type->fields, .count = type->field_count};
    json_append_value(&given, &whole, record);
    json_append_value(&after, &whole, back);
    assert_true(back->kind == record->kind && buffers_equal(&given, &after));
    assert_null(tg_reader_next(reader));
    assert_int_equal(tg_reader_status(reader), TG_OK);
    tg_buffer_free(&given);
    tg_buffer_free(&after);
    tg_reader_delete(reader);
}

/* A record that the format cannot hold is refused, so each type gets attempts until enough fit. */
static void round_trip_type(inventor *self, const tg_format *format, uint32_t kind) {
    const tg_record_type *type = &format->record_types[kind];
    tg_writer *writer = tg_writer_new(format, NULL);
    tg_buffer written = {0};
    size_t before = write_context(format, writer, &written), start = written.size;
    int fitted = 0;
    for (unsigned attempt = 0; attempt < ATTEMPTS && fitted < WANTED; attempt++) {
        self->used = 0;
        written.size = start;
        self->length = attempt % 7;
        self->absence = attempt % 4;
        tg_record *record = take(self, format->record_size);
        record->kind = kind;
        invent_fields(self, type->fields, type->field_count, (char *)record);
        if (format->engine->syntax.json && *type->keyword) /* its first field is its tag */
            memcpy((char *)record + type->fields->offset,
                   &(tg_string){type->keyword, strlen(type->keyword)}, sizeof(tg_string));
        if (tg_writer_write(writer, record, &written) != TG_OK) continue;
        if (format->engine->syntax.json) { /* each record gets a document of its own */
            assert_int_equal(tg_writer_finish(writer, &written), TG_OK);
            tg_writer_delete(writer);
            writer = tg_writer_new(format, NULL);
        }
        expect_reads_back(format, record, &written, before);
        fitted++;
    }
    if (!fitted) fail_msg("no %s of %s could be written", type->name, format->name);
    tg_buffer_free(&written);
    tg_writer_delete(writer);
}

static void every_record_type_round_trips(void **state) {
    (void)state;
    static inventor self = {.seed = 7};
    for (size_t i = 0; i < built_in_format_count; i++) {
        const tg_format *format = built_in_formats[i];
        for (uint32_t kind = 1; format->engine->write && kind < format->record_type_count; kind++) {
            if (!format->record_types[kind].sets_context) round_trip_type(&self, format, kind);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_record_type_round_trips)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
