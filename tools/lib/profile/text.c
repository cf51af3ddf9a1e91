/* `profile --to text`: one screen, for people. */
#include "runtime/base/text.h"
#include "profile.h"
#include "tools/lib/write/grid.h"

#include <inttypes.h>
#include <tracegram/internal/times.h>

enum { SCREENFUL = 20, TREE_SCREENFUL = 40, BAR_WIDTH = 10 };
enum { NAME_WIDTH = 48, LANE_WIDTH = 28, DEEPEST_INDENT = 24 };

typedef struct screen {
    const profile *profile;
    ARRAY(const profile_name *) names; /* one of these two has the rows */
    ARRAY(const profile_node *) nodes;
    tg_wide longest_bar;
} screen;

/* ---- Names ---- */

/* Appends the name, with "..." for what lies within more than `depth` pairs of brackets. */
static void append_outline(tg_buffer *out, tg_string name, size_t depth) {
    size_t level = 0, hidden_from = 0;
    for (size_t i = 0; i < name.size; i++) {
        char byte = name.data[i];
        if ((byte == '>' || byte == ')') && level && level-- == depth + 1)
            tg_buffer_append(out, i - hidden_from > 3 ? "..." : name.data + hidden_from,
                             MIN(i - hidden_from, 3));
        if (level <= depth) tg_buffer_append(out, &byte, 1);
        if ((byte == '<' || byte == '(') && ++level == depth + 1) hidden_from = i + 1;
    }
    if (level > depth) tg_buffer_append(out, name.data + hidden_from, name.size - hidden_from);
}

static bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* A long name loses its arguments, from the innermost, and then its middle. */
static void add_name(grid *self, tg_string name, size_t width) {
    tg_buffer outline = new_buffer();
    tg_string shown = name;
    for (size_t depth = 3; shown.size > width && depth--; shown = bytes_in(&outline)) {
        outline.size = 0;
        append_outline(&outline, name, depth);
    }
    if (shown.size > width) {
        size_t head = width / 3, tail = shown.size - (width - head - 3);
        while (head && continues_character(shown.data[head])) head--;
        while (tail < shown.size && continues_character(shown.data[tail])) tail++;
        tg_append_visible(&self->cell, shown.data, head);
        tg_buffer_append_text(&self->cell, "...");
        shown = (tg_string){shown.data + tail, shown.size - tail};
    }
    tg_append_visible(&self->cell, shown.data, shown.size);
    grid_end_cell(self, true);
    tg_buffer_free(&outline);
}

/* ---- Figures ---- */

static void append_amount(tg_buffer *out, const profile *self, tg_wide amount) {
    if (self->metric) {
        tg_buffer_printf(out, "%.10g", (double)amount / TG_NANOSECONDS);
    } else {
        append_time(out, (double)amount / TG_NANOSECONDS);
    }
}

static void add_amount(grid *self, tg_wide amount) {
    append_amount(&self->cell, ((const screen *)self->subject)->profile, amount);
    grid_end_cell(self, false);
}

static double ratio(tg_wide part, tg_wide whole) {
    return whole ? (double)part / (double)whole : 0;
}

static tg_wide magnitude(tg_wide amount) {
    return amount < 0 ? -amount : amount;
}

/* With its share of the whole, or else its change from the other run. */
static void add_main_figure(grid *self, tg_wide own, tg_wide other) {
    const screen *shown = self->subject;
    add_amount(self, own);
    if (shown->profile->has_other) {
        add_amount(self, other);
        if (own > other) tg_buffer_append_text(&self->cell, "+");
        add_amount(self, own - other);
        if (own && other) {
            grid_add_number(self, "%+.1f%%", 100 * ratio(own - other, other));
        } else {
            grid_add_text(self, own ? "new" : other ? "gone" : "", false);
        }
    } else {
        grid_add_number(self, "%.1f%%", 100 * ratio(own, shown->profile->sums.self));
    }
    grid_add_bar(self, ratio(magnitude(own - other), shown->longest_bar), BAR_WIDTH);
}

/* The figure that is not the main one, and the rest. */
static void add_figures(grid *self, tg_wide second, const span_sums *own, const span_sums *other) {
    const profile *whole = ((const screen *)self->subject)->profile;
    if (!whole->has_other) add_amount(self, second);
    if (!whole->has_other && whole->has_waits) add_amount(self, own->wait);
    if (whole->lacks_counts) return;
    grid_add_number(self, "%" PRIu64, own->count);
    if (whole->has_other) grid_add_number(self, "%" PRIu64, other->count);
}

static void add_headings(grid *self, const char *first, const char *second) {
    const profile *whole = ((const screen *)self->subject)->profile;
    const char *count = whole->lacks_counts ? NULL : "count";
    const char *const alone[] = {first, "share", "", second, whole->has_waits ? "wait" : NULL,
                                 count, NULL};
    const char *const compared[] = {
        first, "other", "change", "", "", count, count ? "other" : NULL};
    grid_add_text(self, "name", true);
    for (size_t i = 0; i < TG_COUNT(compared); i++) {
        const char *heading = (whole->has_other ? compared : alone)[i];
        if (heading) grid_add_text(self, heading, false);
    }
}

/* ---- Tables ---- */

static void make_names(grid *self) {
    const screen *shown = self->subject;
    bool has_lanes = shown->profile->lanes.count > 1 && !shown->profile->has_other;
    add_headings(self, "self", "total");
    if (has_lanes) {
        grid_add_text(self, "max/mean", false);
        grid_add_text(self, "greatest", true);
    }
    grid_end_row(self);
    ARRAY_EACH(const profile_name *const, each, shown->names) {
        const profile_name *name = *each;
        add_name(self, name->text, NAME_WIDTH);
        add_main_figure(self, name->sums.self, name->other.self);
        add_figures(self, name->sums.total, &name->sums, &name->other);
        if (has_lanes) {
            if (name->lanes > 1) tg_buffer_printf(&self->cell, "%.2f", imbalance_of(name));
            grid_add_text(self, name->lanes > 1 ? "" : "-", false);
            add_name(self, name->greatest->name, LANE_WIDTH);
        }
        grid_end_row(self);
    }
}

static void make_tree(grid *self) {
    const screen *shown = self->subject;
    add_headings(self, "within", "self");
    grid_end_row(self);
    ARRAY_EACH(const profile_node *const, each, shown->nodes) {
        const profile_node *node = *each;
        tg_buffer_printf(&self->cell, "%*s", 2 * (int)MIN(node->depth, DEEPEST_INDENT), "");
        if (node->depth > DEEPEST_INDENT) tg_buffer_printf(&self->cell, "[%u] ", node->depth);
        add_name(self, node->name->text, NAME_WIDTH);
        add_main_figure(self, node->within, node->other_within);
        add_figures(self, node->sums.self, &node->sums, &node->other);
        grid_end_row(self);
    }
}

static void print_heading(tg_buffer *out, const profile *self) {
    const char *what = self->metric ? self->metric : self->source ? self->source : "self time";
    tg_buffer_printf(out, "%s: ", self->format_name);
    if (!self->lacks_counts)
        tg_buffer_printf(out, "%" PRIu64 " span%s on ", self->sums.count, plural(self->sums.count));
    tg_buffer_printf(out, "%zu %s%s", self->lanes.count, self->lane_kind,
                     plural(self->lanes.count));
    if (self->start < self->end) {
        tg_buffer_append_text(out, ", over ");
        append_time(out, (double)((tg_wide)self->end - self->start) / TG_NANOSECONDS);
        tg_buffer_append_text(out, " from ");
        append_time(out, (double)self->start / TG_NANOSECONDS);
    }
    tg_buffer_append_text(out, "\n");
    tg_append_visible(out, what, strlen(what));
    tg_buffer_append_text(out, ": ");
    append_amount(out, self, self->sums.self);
    if (self->has_other) {
        tg_buffer_append_text(out, ", against ");
        append_amount(out, self, self->other.self);
        if (self->other.self)
            tg_buffer_printf(out, " (%+.1f%%)",
                             100 * ratio(self->sums.self - self->other.self, self->other.self));
    }
    tg_buffer_append_text(out, "\n");
}

static void print_rest(tg_buffer *out, const profile *self, size_t count, const char *what,
                       tg_wide time) {
    if (!count) return;
    tg_buffer_printf(out, "\n%zu more %s%s", count, what, plural(count));
    if (!self->has_other) tg_buffer_printf(out, " with %.1f%%", 100 * ratio(time, self->sums.self));
    tg_buffer_append_text(out, "; --top N shows more\n");
}

void write_profile_text(const profile *self, profile_layout layout, output *out) {
    if (!*self->format_name) return; /* no input was a trace */
    screen shown = {.profile = self};
    grid page = grid_new(out, &shown);
    size_t hidden = 0;
    tg_wide hidden_time = 0;
    if (layout.is_tree) {
        const bool *is_shown = choose_nodes(self, layout.top ? layout.top : TREE_SCREENFUL);
        ARRAY_EACH(const profile_node, node, self->nodes) {
            shown.longest_bar =
                MAX(shown.longest_bar, magnitude(node->within - node->other_within));
            if (*is_shown++) {
                ARRAY_PUSH(shown.nodes, node);
            } else {
                hidden++;
                hidden_time += node->sums.self;
            }
        }
    } else {
        ARRAY_EACH(const profile_name, name, self->names) {
            if (!name->sums.count && !name->other.count) continue;
            shown.longest_bar =
                MAX(shown.longest_bar, magnitude(name->sums.self - name->other.self));
            if (shown.names.count < (layout.top ? layout.top : SCREENFUL)) {
                ARRAY_PUSH(shown.names, name);
            } else {
                hidden++;
                hidden_time += name->sums.self;
            }
        }
    }
    print_heading(&page.text, self);
    if (self->names.count) grid_print(&page, layout.is_tree ? make_tree : make_names);
    print_rest(&page.text, self, hidden, layout.is_tree ? "path" : "name", hidden_time);
    output_drain(out, &page.text);
}
