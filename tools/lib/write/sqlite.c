/* --to sqlite: a table for each record type, or one for made rows. docs/dump.md has the schema. */
#include "write.h"

#ifdef TRACEGRAM_WITH_SQLITE

#include "runtime/base/text.h"
#include "tools/lib/job/name_set.h"
#include "tools/lib/table/times.h"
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

/* The columns that come before a row's fields. The first is never NULL. */
typedef struct first_columns {
    const char *names[3], *sql;
    int count;
} first_columns;

static const first_columns
    of_records =
        {{"_file", "_line", "_offset"},
         "_file INTEGER NOT NULL REFERENCES _files, _line INTEGER, _offset INTEGER NOT NULL",
         3},
    of_made_rows = {{"_row"}, "_row INTEGER NOT NULL", 1};

/* A struct stands for a column whose type differs from row to row. */
static const struct {
    const char *name, *sql;
} column_types[] = {
    [TG_TYPE_UNSIGNED] = {"unsigned", " INTEGER"},
    [TG_TYPE_SIGNED] = {"signed", " INTEGER"},
    [TG_TYPE_HEX] = {"hex", " TEXT"},
    [TG_TYPE_FLOAT] = {"float", " REAL"},
    [TG_TYPE_BOOL] = {"bool", " INTEGER"},
    [TG_TYPE_ENUM] = {"enum", " TEXT"},
    [TG_TYPE_STRING] = {"string", " TEXT"},
    [TG_TYPE_LIST] = {"list", " TEXT"},
    [TG_TYPE_STRUCT] = {"any", ""},
};

/* Times and raw bytes are stored as JSON has them. */
static tg_type_kind stored_kind(const tg_type *type) {
    if (type_is(type, TYPE_I128)) return TG_TYPE_FLOAT;
    if (!type->meaning) return type->kind;
    return type->kind == TG_TYPE_SIGNED && !tg_has_date(type->meaning) ? TG_TYPE_FLOAT
                                                                       : TG_TYPE_STRING;
}

/* Running a statement costs more than a row does, so one inserts several. */
enum { MOST_PARAMETERS = 256, TEXT_ROOM = 4096 };

typedef struct sql_table {
    const char *name;
    const first_columns *first;
    column_set fields;
    name_set names;            /* of its columns */
    sqlite3_stmt *insert;      /* NULL while the table is new, or has new columns */
    int width, capacity, rows; /* parameters in a row; rows that `insert` takes, and has */
    size_t text_size;
    char texts[TEXT_ROOM]; /* what its parameters point to, while there is room */
} sql_table;

typedef struct row_plan {
    sql_table *table;
    size_t count;
    struct {
        tg_field field;
        int column;
    } * cells;
} row_plan;

typedef struct database {
    op op;
    const char *path;
    sqlite3 **connection; /* NULL until the first partition */
    name_set names;
    ARRAY(sql_table *) tables;
    sql_table *made;       /* that made rows go to */
    sqlite3_int64 counter; /* the file's id, or the number of made rows */
    tg_buffer text;
    uint64_t wrapped; /* unsigned values that show as negative */
} database;

static void check(const database *self, int status) {
    if (status == SQLITE_OK || status == SQLITE_DONE) return;
    job_fail("cannot write %s: %s", self->path, sqlite3_errmsg(*self->connection));
}

static sqlite3_stmt *compile(const database *self, const char *sql) {
    sqlite3_stmt *statement;
    check(self, sqlite3_prepare_v2(*self->connection, sql, -1, &statement, NULL));
    return statement;
}

/* ---- Values ---- */

/* Binds `text`, and empties it. Without room in `own`, which may be NULL, SQLite makes a copy. */
static void bind_text(database *self, sqlite3_stmt *statement, int index, sql_table *own) {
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
static void bind_value(database *self, sql_table *own, int index, const tg_type *type,
                       const void *value) {
    value = unwrap(&type, value);
    tg_type_kind kind = stored_kind(type);
    if (kind == TG_TYPE_UNSIGNED || kind == TG_TYPE_SIGNED || kind == TG_TYPE_BOOL) {
        tg_wide number = integer_value(type, value);
        self->wrapped += number > INT64_MAX;
        check(self, sqlite3_bind_int64(own->insert, index, (sqlite3_int64)number));
    } else if (kind == TG_TYPE_FLOAT && !__builtin_isnan(real_value(type, value))) {
        check(self, sqlite3_bind_double(own->insert, index, real_value(type, value)));
    } else if (type->meaning == TG_MEANS_TIMESTAMP && type->kind == TG_TYPE_SIGNED) {
        append_timestamp(&self->text, *(const int64_t *)value);
        bind_text(self, own->insert, index, own);
    } else if (!type_is(type, TYPE_NULL)) {
        append_as_utf8(&self->text, type, value);
        bind_text(self, own->insert, index, own);
    }
}

/* Runs a statement whose parameters are the texts up to a NULL. */
static void execute(database *self, const char *sql, const char *const *texts) {
    sqlite3_stmt *statement = compile(self, sql);
    for (int i = 0; texts && texts[i]; i++) {
        tg_append_utf8(&self->text, string_of(texts[i]));
        bind_text(self, statement, i + 1, NULL);
    }
    check(self, sqlite3_step(statement));
    sqlite3_finalize(statement);
}

/* ---- Tables ---- */

static void append_name(tg_buffer *sql, const char *before, const char *name) {
    tg_buffer_printf(sql, "%s\"", before);
    for (; *name; name++) tg_buffer_append(sql, *name == '"' ? "\"\"" : name, 1 + (*name == '"'));
    tg_buffer_printf(sql, "\"");
}

/* Appends the column's definition. */
static void add_column(database *self, sql_table *own, const char *field, const tg_type *type,
                       tg_buffer *sql) {
    column_set_add(&own->fields, field, type);
    const char *column = name_set_claim(&own->names, field);
    execute(self, "INSERT INTO _columns VALUES (?, ?, ?, ?)",
            (const char *[]){own->name, column, field, column_types[stored_kind(type)].name, NULL});
    append_name(sql, "", column);
    tg_buffer_printf(sql, "%s", column_types[stored_kind(type)].sql);
}

/* SQLite keeps the names that begin with "sqlite_" for itself. */
static sql_table *create_table(database *self, const schema *table, const char *name,
                               field_list fields) {
    sql_table *own = allocate(1, sizeof *own);
    ARRAY_PUSH(self->tables, own);
    own->name = name_set_claim(
        &self->names, format_text("%s%s", sqlite3_strnicmp(name, "sqlite_", 7) ? "" : "_", name));
    own->first = table->format ? &of_records : &of_made_rows;
    own->fields = column_set_new();
    execute(self, "INSERT INTO _tables VALUES (?, ?, ?)",
            (const char *[]){own->name, table->format_name, name, NULL});
    for (int i = 0; i < own->first->count; i++) name_set_claim(&own->names, own->first->names[i]);
    tg_buffer sql = new_buffer();
    append_name(&sql, "CREATE TABLE ", own->name);
    tg_buffer_printf(&sql, " (%s", own->first->sql);
    for (const tg_field *field = fields.items; field < ARRAY_END(fields); field++) {
        tg_buffer_printf(&sql, ", ");
        add_column(self, own, field->name, field->type, &sql);
    }
    tg_buffer_printf(&sql, ")");
    execute(self, sql.data, NULL);
    tg_buffer_free(&sql);
    return own;
}

/* OR IGNORE drops the rows that were not filled, since their first column is NULL. */
static void compile_insert(database *self, sql_table *own) {
    own->width = own->first->count + (int)own->fields.columns.count;
    own->capacity = own->width < MOST_PARAMETERS ? MOST_PARAMETERS / own->width : 1;
    tg_buffer sql = new_buffer();
    append_name(&sql, "INSERT OR IGNORE INTO ", own->name);
    for (int i = 0; i < own->capacity * own->width; i++)
        tg_buffer_append_text(&sql, i % own->width ? ",?" : i ? "),(?" : " VALUES (?");
    tg_buffer_printf(&sql, ")");
    own->insert = compile(self, sql.data);
    tg_buffer_free(&sql);
}

static void insert_rows(database *self, sql_table *own) {
    if (!own->rows) return;
    check(self, sqlite3_step(own->insert));
    sqlite3_reset(own->insert);
    sqlite3_clear_bindings(own->insert);
    own->rows = 0;
    own->text_size = 0;
}

static void grow_table(database *self, sql_table *own, const char *field) {
    insert_rows(self, own);
    sqlite3_finalize(own->insert);
    own->insert = NULL;
    tg_buffer sql = new_buffer();
    append_name(&sql, "ALTER TABLE ", own->name);
    tg_buffer_printf(&sql, " ADD COLUMN ");
    add_column(self, own, field, &basic_types[TYPE_ANY], &sql);
    execute(self, sql.data, NULL);
    tg_buffer_free(&sql);
}

/* ---- Rows ---- */

/* Not before its first row, since only a type that occurs gets a table. */
static TG_COLD void plan_row(database *self, schema *table, size_t kind, row_plan *plan) {
    const tg_record_type *type = &table->types.items[kind].shown;
    field_list fields = fields_flatten(type);
    for (size_t i = 0; table->format && i < fields.count; i++)
        fields.items[i] = field_as_time(fields.items[i]); /* its text would not sort */
    *plan = (row_plan){table->format
                           ? create_table(self, table, table->types.items[kind].all.name, fields)
                           : self->made,
                       fields.count, schema_allocate(table, fields.count, sizeof *plan->cells)};
    for (size_t i = 0; i < fields.count; i++) {
        const char *name = fields.items[i].name;
        if (column_set_find(&plan->table->fields, name) == SIZE_MAX)
            grow_table(self, plan->table, name);
        plan->cells[i].field = fields.items[i];
        plan->cells[i].column = 1 + (int)column_set_find(&plan->table->fields, name);
    }
    fields_free(&fields);
}

static void add_row(database *self, const row_plan *plan, const tg_record *row) {
    sql_table *own = plan->table;
    if (!own->insert) compile_insert(self, own);
    int index = own->rows++ * own->width;
    self->counter += own->first == &of_made_rows;
    check(self, sqlite3_bind_int64(own->insert, index + 1, self->counter));
    if (own->first == &of_records) {
        if (row->line)
            check(self, sqlite3_bind_int64(own->insert, index + 2, (sqlite3_int64)row->line));
        check(self, sqlite3_bind_int64(own->insert, index + 3, (sqlite3_int64)row->offset));
    }
    index += own->first->count;
    for (size_t i = 0; i < plan->count; i++) {
        const tg_field *field = &plan->cells[i].field;
        const void *value = tg_field_value(field, row);
        if (value) bind_value(self, own, index + plan->cells[i].column, field->type, value);
    }
    if (own->rows == own->capacity || own->text_size > TEXT_ROOM) insert_rows(self, own);
}

static void add_rows(op_state *state, batch *rows) {
    row_plan *plans = op_plans(state, rows);
    for (uint64_t left = rows->chosen; left;) {
        const tg_record *row = batch_take(rows, &left);
        if (!plans[row->kind].table)
            plan_row((database *)state->op, (schema *)rows->schema, row->kind, &plans[row->kind]);
        add_row((database *)state->op, &plans[row->kind], row);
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
}

static void close_connection(void *resource) {
    sqlite3 *connection = *(sqlite3 **)resource;
    for (sqlite3_stmt *each; connection && (each = sqlite3_next_stmt(connection, NULL));)
        sqlite3_finalize(each);
    sqlite3_close(connection);
}

static void open_database(database *self) {
    if (self->connection) return;
    self->connection = allocate_resource(sizeof(sqlite3 *), close_connection);
    /* A name that begins with "file:" would be taken for a URI. */
    const char *temporary = self->op.out->temporary;
    char *path = format_text("%s%s", *temporary == '/' ? "" : "./", temporary);
    /* Nobody else has the file yet, and some file systems have no locks. */
    check(self, sqlite3_open_v2(path, self->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                                "unix-none"));
    check(self, sqlite3_exec(*self->connection, preamble, NULL, NULL, NULL));
    for (size_t i = 0; i < TG_COUNT(own_tables); i++) name_set_claim(&self->names, own_tables[i]);
}

/* The columns that a table of made rows is known to have. */
static field_list known_columns(const schema *table) {
    if (!table->is_growing) return schema_flatten(table);
    field_list fields = {0};
    for (size_t i = 0; i < table->columns.count; i++)
        ARRAY_PUSH(fields, (tg_field){table->columns.items[i], .type = &basic_types[TYPE_ANY]});
    return fields;
}

static void begin(op_state *state) {
    database *self = (database *)state->op;
    const schema *table = state->partition->table;
    state->partition->is_ordered = true;
    if (state->worker) return;
    open_database(self);
    if (table->format) {
        execute(self, "INSERT INTO _files (name, format) VALUES (?, ?)",
                (const char *[]){state->partition->name, table->format_name, NULL});
        self->counter = sqlite3_last_insert_rowid(*self->connection);
    } else {
        self->made = create_table(self, table, table->name, known_columns(table));
        self->counter = 0;
    }
}

static void finish(op *base) {
    database *self = (database *)base;
    open_database(self);
    for (size_t i = 0; i < self->tables.count; i++) insert_rows(self, self->tables.items[i]);
    execute(self, "COMMIT", NULL);
    if (self->wrapped) {
        job_report_at(TG_WARNING, NULL, 0,
                      "SQLite shows %" PRIu64
                      " value%s of 2^63 or more as negative; printf('%%u', COLUMN) gives the value",
                      self->wrapped, plural(self->wrapped));
    }
    release(self->connection);
    output_finish(base->out);
}

op *sqlite_writer(const char *path) {
    database *self = op_new(sizeof *self, (op){.begin = begin,
                                               .push = add_rows,
                                               .finish = finish,
                                               sizeof(row_plan),
                                               .order = FILES_ONE_BY_ONE,
                                               "--to sqlite",
                                               .out = output_open(path)});
    self->path = path;
    self->text = new_buffer();
    if (output_is_stream(self->op.out)) job_fail("--to sqlite writes a regular file; give -o FILE");
    refuse_leftover(self->op.out, "-wal");
    refuse_leftover(self->op.out, "-journal");
    return &self->op;
}

#else

op *sqlite_writer(const char *path) {
    (void)path;
    job_fail(
        "--to sqlite is not in this build; install SQLite's headers (libsqlite3-dev) and build again");
}

#endif
