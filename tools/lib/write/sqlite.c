/* --to sqlite: a table for each record type. docs/dump.md has the schema. */
#include "tools/lib/job/job.h"
#include "writers.h"

#ifdef TRACEGRAM_WITH_SQLITE

#include "json.h"
#include "runtime/base/text.h"
#include "tools/lib/job/name_set.h"
#include "values.h"

#include <inttypes.h>
#include <sqlite3.h>
#include <sys/stat.h>

/* The file is a temporary one until it is complete, so it needs no journal. */
static const char preamble[] =
    "PRAGMA page_size = 8192; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
    "PRAGMA locking_mode = EXCLUSIVE; BEGIN;"
    "PRAGMA application_id = 0x74677261; PRAGMA user_version = 1;"
    "CREATE TABLE _files (id INTEGER PRIMARY KEY, name TEXT NOT NULL, format TEXT NOT NULL);"
    "CREATE TABLE _tables (name TEXT PRIMARY KEY, format TEXT NOT NULL, record TEXT NOT NULL);"
    "CREATE TABLE _columns (table_name TEXT NOT NULL REFERENCES _tables, name TEXT NOT NULL,"
    " field TEXT NOT NULL, type TEXT NOT NULL);";

static const char *const own_tables[] = {"_files", "_tables", "_columns"};
static const char *const own_columns[] = {"_file", "_line", "_offset"};

static const struct {
    const char *name, *sql;
} column_types[] = {
    [TG_TYPE_UNSIGNED] = {"unsigned", "INTEGER"},
    [TG_TYPE_SIGNED] = {"signed", "INTEGER"},
    [TG_TYPE_HEX] = {"hex", "TEXT"},
    [TG_TYPE_FLOAT] = {"float", "REAL"},
    [TG_TYPE_BOOL] = {"bool", "INTEGER"},
    [TG_TYPE_ENUM] = {"enum", "TEXT"},
    [TG_TYPE_STRING] = {"string", "TEXT"},
    [TG_TYPE_LIST] = {"list", "TEXT"},
};

/* Times and raw bytes are stored as JSON has them. */
static tg_type_kind stored_kind(const tg_type *type) {
    if (!type->meaning) return type->kind;
    return type->kind == TG_TYPE_SIGNED && !tg_has_date(type->meaning) ? TG_TYPE_FLOAT
                                                                       : TG_TYPE_STRING;
}

/* Running a statement costs more than a row does, so one inserts several. */
enum { MOST_PARAMETERS = 256, TEXT_ROOM = 4096 };

typedef struct table {
    sqlite3_stmt *insert; /* NULL until there is a row */
    field_list fields;
    int width, capacity, rows; /* parameters in a row; rows that `insert` takes, and has */
    char *texts;               /* what its parameters point to, while there is room */
    size_t text_size;
} table;

typedef struct database {
    const char *name;
    sqlite3 *connection;
    name_set tables;
    sqlite3_int64 file;
    tg_buffer text;
    uint64_t wrapped; /* unsigned values that show as negative */
} database;

static void check(const database *self, int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE) return;
    job_fail("cannot write %s: %s", self->name, sqlite3_errmsg(self->connection));
}

static sqlite3_stmt *prepare(const database *self, const char *sql) {
    sqlite3_stmt *statement;
    check(self, sqlite3_prepare_v2(self->connection, sql, -1, &statement, NULL));
    return statement;
}

/* ---- Values ---- */

/* Binds `text`, and empties it. Without room in `own`, which may be NULL, SQLite makes a copy. */
static void bind_text(database *self, sqlite3_stmt *statement, int index, table *own) {
    size_t size = self->text.size;
    const char *text = size ? self->text.data : "";
    bool fits = own && own->text_size + size <= TEXT_ROOM;
    if (fits) text = memcpy(own->texts + own->text_size, text, size);
    if (own) own->text_size += size;
    check(self, sqlite3_bind_text64(statement, index, text, size,
                                    fits ? SQLITE_STATIC : SQLITE_TRANSIENT, SQLITE_UTF8));
    self->text.size = 0;
}

/* With all decimals, since as text "00.5Z" would sort before "00Z". */
static void append_timestamp(tg_buffer *out, int64_t nanoseconds) {
    uint64_t fraction;
    tg_split_seconds(nanoseconds, &fraction);
    append_date(out, nanoseconds, TG_MEANS_DATETIME);
    if (!fraction) tg_buffer_append(out, ".", 1);
    size_t decimals =
        (size_t)(out->data + out->size - 1 - (char *)memrchr(out->data, '.', out->size));
    tg_buffer_append_text(out, &"000000000Z"[decimals]);
}

/* SQLite has no unsigned integers, so the 64 bits go in as they are. It would turn NaN into NULL.
 */
static void bind_value(database *self, table *own, int index, const tg_type *type,
                       const void *value) {
    sqlite3_stmt *row = own->insert;
    if (!value) {
        check(self, sqlite3_bind_null(row, index));
    } else if (type->meaning && stored_kind(type) == TG_TYPE_FLOAT) {
        check(self,
              sqlite3_bind_double(row, index, (double)*(const int64_t *)value / TG_NANOSECONDS));
    } else if (type->kind == TG_TYPE_UNSIGNED || stored_kind(type) == TG_TYPE_SIGNED ||
               type->kind == TG_TYPE_BOOL) {
        tg_wide number = integer_value(type, value);
        self->wrapped += number > INT64_MAX;
        check(self, sqlite3_bind_int64(row, index, (sqlite3_int64)number));
    } else if (type->kind == TG_TYPE_FLOAT && !__builtin_isnan(*(const double *)value)) {
        check(self, sqlite3_bind_double(row, index, *(const double *)value));
    } else {
        if (type->kind == TG_TYPE_STRING) {
            job_check_utf8(*(const tg_string *)value);
            tg_append_utf8(&self->text, *(const tg_string *)value);
        } else if (type->meaning == TG_MEANS_TIMESTAMP) {
            append_timestamp(&self->text, *(const int64_t *)value);
        } else {
            (type->kind == TG_TYPE_LIST && !type->meaning ? json_append_value : text_append_value)(
                &self->text, type, value);
        }
        bind_text(self, row, index, own);
    }
}

/* Runs a statement whose parameters are the texts up to a NULL. */
static void execute(database *self, const char *sql, const char *const *texts) {
    sqlite3_stmt *statement = prepare(self, sql);
    for (int i = 0; texts && texts[i]; i++) {
        tg_append_utf8(&self->text, (tg_string){texts[i], strlen(texts[i])});
        bind_text(self, statement, i + 1, NULL);
    }
    check(self, sqlite3_step(statement));
    sqlite3_finalize(statement);
}

/* ---- Tables ---- */

/* SQLite keeps the names that begin with "sqlite_" for itself. */
static const char *claim_table(database *self, const char *record) {
    char *wanted = format_text("%s%s", sqlite3_strnicmp(record, "sqlite_", 7) ? "" : "_", record);
    const char *name = name_set_claim(&self->tables, wanted);
    release(wanted);
    return name;
}

/* OR IGNORE drops the rows that were not filled: their `_file` is NULL, which it must not be. */
static void prepare_insert(database *self, table *own, const char *name) {
    own->width = (int)(TG_COUNT(own_columns) + own->fields.count);
    own->capacity = own->width < MOST_PARAMETERS ? MOST_PARAMETERS / own->width : 1;
    own->texts = allocate(TEXT_ROOM, 1);
    tg_buffer sql = new_buffer();
    tg_buffer_printf(&sql, "INSERT OR IGNORE INTO \"%s\" VALUES ", name);
    for (int i = 0; i < own->capacity * own->width; i++) {
        tg_buffer_append_text(&sql, i % own->width ? ",?" : i ? "),(?" : "(?");
    }
    tg_buffer_printf(&sql, ")");
    own->insert = prepare(self, sql.data);
    tg_buffer_free(&sql);
}

/* A grammar's names hold no quote, so quotes around them are enough. */
static void create_table(database *self, table *own, const row_types *chosen, size_t kind) {
    const tg_record_type *type = &chosen->types[kind];
    const char *name = claim_table(self, type->name);
    execute(self, "INSERT INTO _tables VALUES (?, ?, ?)",
            (const char *[]){name, chosen->format->name, type->name, NULL});
    own->fields = fields_flatten(type);

    name_set columns = {0};
    for (size_t i = 0; i < TG_COUNT(own_columns); i++) name_set_claim(&columns, own_columns[i]);
    tg_buffer create = new_buffer();
    tg_buffer_printf(&create,
                     "CREATE TABLE \"%s\" (_file INTEGER NOT NULL REFERENCES _files,"
                     " _line INTEGER, _offset INTEGER NOT NULL",
                     name);

    for (size_t i = 0; i < own->fields.count; i++) {
        const tg_field *field = &own->fields.items[i];
        const char *column = name_set_claim(&columns, field->name);
        execute(self, "INSERT INTO _columns VALUES (?, ?, ?, ?)",
                (const char *[]){name, column, field->name,
                                 column_types[stored_kind(field->type)].name, NULL});
        tg_buffer_printf(&create, ", \"%s\" %s", column,
                         column_types[stored_kind(field->type)].sql);
    }
    tg_buffer_printf(&create, ")");

    execute(self, create.data, NULL);
    prepare_insert(self, own, name);
    tg_buffer_free(&create);
}

static void *new_tables(void *context, const row_types *chosen) {
    (void)context;
    return allocate(chosen->format->record_type_count, sizeof(table));
}

static void begin_file(row_source *file) {
    database *self = file->context;
    file->in_order = true;
    execute(self, "INSERT INTO _files (name, format) VALUES (?, ?)",
            (const char *[]){file->name, file->rows->format->name, NULL});
    self->file = sqlite3_last_insert_rowid(self->connection);
}

static void insert_rows(database *self, table *own) {
    for (int row = own->rows; row < own->capacity; row++) {
        check(self, sqlite3_bind_null(own->insert, row * own->width + 1));
    }
    check(self, sqlite3_step(own->insert));
    sqlite3_reset(own->insert);
    /* No parameter may keep a long copy, or point at a text that is gone. */
    if (own->text_size) sqlite3_clear_bindings(own->insert);
    own->rows = 0;
    own->text_size = 0;
}

static void add_row(database *self, table *own, const tg_record *record) {
    int index = own->rows++ * own->width;
    check(self, sqlite3_bind_int64(own->insert, ++index, self->file));
    ++index;
    if (record->line)
        check(self, sqlite3_bind_int64(own->insert, index, (sqlite3_int64)record->line));
    check(self, sqlite3_bind_int64(own->insert, ++index, (sqlite3_int64)record->offset));
    for (size_t i = 0; i < own->fields.count; i++) {
        const tg_field *field = &own->fields.items[i];
        bind_value(self, own, ++index, field->type, tg_field_value(field, record));
    }
    if (own->rows == own->capacity || own->text_size > TEXT_ROOM) insert_rows(self, own);
}

static void insert_records(row_source *file, unsigned worker, const batch *records,
                           tg_buffer *out) {
    (void)worker, (void)out;
    for (uint64_t left = records->chosen; left;) {
        const tg_record *record = batch_take(records, &left);
        table *own = (table *)file->rows->prepared + record->kind;
        if (!own->insert) create_table(file->context, own, file->rows, record->kind);
        add_row(file->context, own, record);
    }
}

static void end_file(row_source *file) {
    table *tables = file->rows->prepared;
    for (size_t i = 0; i < file->rows->format->record_type_count; i++) {
        if (tables[i].rows) insert_rows(file->context, &tables[i]);
    }
}

/* ---- The file ---- */

/* The next reader would play an older database's log into the new one. */
static void refuse_leftover(const output *out, const char *suffix) {
    char *path = format_text("%s%s", out->path, suffix);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size) {
        job_fail("%s shows that the old database is in use or was not closed; close or remove it",
                 path);
    }
    release(path);
}

static void open_database(database *self, const output *out) {
    refuse_leftover(out, "-wal");
    refuse_leftover(out, "-journal");
    /* A name that begins with "file:" would be taken for a URI. */
    char *path = format_text("%s%s", out->temporary[0] == '/' ? "" : "./", out->temporary);
    /* Nobody else has the file yet, and some file systems have no locks. */
    check(self, sqlite3_open_v2(path, &self->connection,
                                SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
    release(path);
    check(self, sqlite3_exec(self->connection, preamble, NULL, NULL, NULL));
    for (size_t i = 0; i < TG_COUNT(own_tables); i++) name_set_claim(&self->tables, own_tables[i]);
}

static void close_database(void *resource) {
    const database *self = resource;
    for (sqlite3_stmt *each;
         self->connection && (each = sqlite3_next_stmt(self->connection, NULL));)
        sqlite3_finalize(each);
    sqlite3_close(self->connection);
}

void write_sqlite(query *source, const char *path) {
    output *out = output_open(path);
    if (!out->temporary) job_fail("--to sqlite writes a regular file; give -o FILE");
    database *self = allocate_resource(sizeof *self, close_database);
    *self = (database){.name = path, .text = new_buffer()};
    open_database(self, out);
    query_run(source, &(sink){FILES_ONE_BY_ONE, new_tables, begin_file, insert_records, NULL,
                              end_file, .context = self});
    execute(self, "COMMIT", NULL);
    if (self->wrapped) {
        job_report_at(TG_WARNING, NULL, 0,
                      "SQLite shows %" PRIu64
                      " value%s of 2^63 or more as negative; printf('%%u', COLUMN) gives the value",
                      self->wrapped, plural(self->wrapped));
    }
    release(self);
    output_finish(out);
}

#else

void write_sqlite(query *source, const char *path) {
    (void)source, (void)path;
    job_fail(
        "--to sqlite is not in this build; install SQLite's headers (libsqlite3-dev) and build again");
}

#endif
