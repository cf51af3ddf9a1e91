/* FORMAT format: a line for each row, from a pattern such as "in %[20]region% for %time%". */
#include "printer.h"

enum { MOST_PADDING = 80 };

typedef struct part {
    tg_string text;
    const cali_name *name; /* whose value follows; or NULL */
    size_t width;
} part;

typedef ARRAY(part) part_list;

/* A width in brackets may stand before or after the name. */
static void read_field(part *self, cali_view *view, const char *field) {
    const char *open = strchr(field, '['), *close = open ? strchr(open, ']') : NULL;
    if (close) self->width = strtoul(open + 1, NULL, 10);
    if (close && open == field) field = close + 1;
    self->name = cali_view_use(view, copy_text(field, strcspn(field, "[]")));
}

static void read_pattern(cali_printer *self) {
    part_list *parts = self->state = allocate(1, sizeof *parts);
    const char *pattern = cali_query_option(self->view->query, "format");
    for (const char *at = pattern ? pattern : ""; *at;) {
        part next = {.text = {at, strcspn(at, "%")}};
        at += next.text.size;
        if (*at) {
            size_t size = strcspn(++at, "%");
            read_field(&next, self->view, copy_text(at, size));
            at += size + (at[size] != 0);
        }
        ARRAY_PUSH(*parts, next);
    }
    const char *title = cali_query_option(self->view->query, "title");
    if (title) tg_buffer_printf(&self->text, "%s\n", title);
}

static void print_row(cali_printer *self, const cali_entries *row) {
    const part_list *parts = self->state;
    ARRAY_EACH(const part, each, *parts) {
        tg_buffer_append(&self->text, each->text.data, each->text.size);
        tg_string cell = cali_cell_of(self, row, each->name ? each->name->attribute : NULL);
        tg_buffer_append(&self->text, cell.data, cell.size);
        if (each->width > cell.size)
            tg_buffer_printf(&self->text, "%*s", (int)MIN(each->width - cell.size, MOST_PADDING),
                             "");
    }
    cali_end_line(self, "\n");
}

static void require_names(cali_printer *self) {
    const part_list *parts = self->state;
    ARRAY_EACH(const part, each, *parts) {
        if (each->name && each->name->text.size)
            cali_view_require(self->view, each->name->text.data);
    }
}

const cali_style cali_pattern_style = {read_pattern, print_row, require_names};
