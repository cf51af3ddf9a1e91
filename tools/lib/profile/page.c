/* Puts page.css, page.js and the profile, as JSON, into page.html. The script draws everything.
 *
 * The parts that grow with the trace are the call tree with its names, and the activity. Each is
 * written with half as much detail until it fits in its room.
 *
 * A name is given by its place in `names`, where -1 stands for the names that are left out.
 *
 *   nodes   [parent, name, count, self, within], and then the last two of the other run. A parent
 *           is an earlier node, or -1. A node without a name counts the paths that it replaces
 *   cells   for each step of a block: a name, its percentage of the tracks' time, the next name...
 */
#include "page.h"

#include "runtime/base/text.h"
#include "tools/lib/table/times.h"
#include "tools/lib/write/json.h"

#include <inttypes.h>
#include <math.h>

static const unsigned char html[] = {
#include "page.html.inc"
};
static const unsigned char style[] = {
#include "page.css.inc"
};
static const unsigned char script[] = {
#include "page.js.inc"
};

enum { PAGE_BYTES = 1950000, NAME_BYTES = 500, LABEL_BYTES = 160 };
enum { MOST_NODES = 16384, MOST_NAMES = 4096, MOST_DEPTH = 256, MOST_CELL_NAMES = 6 };
enum { LEFT_OUT = -1 };

typedef struct weighed {
    double weight;
    size_t index;
} weighed;

typedef ARRAY(weighed) weighed_list;

typedef struct page {
    const profile *profile;
    tg_buffer json;
    weighed_list nodes;             /* the widest first */
    int *node_places, *name_places; /* in the JSON, by the profile's indexes */
} page;

static int heaviest_first(const void *left, const void *right) {
    const weighed *a = left, *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->index, b->index);
}

/* ---- JSON. Every value is followed by a comma, which the end of its list takes back. ---- */

static void add(page *self, const char *text) {
    tg_buffer_append_text(&self->json, text);
}

static void add_end(page *self, char bracket) {
    self->json.size -= self->json.data[self->json.size - 1] == ',';
    tg_buffer_printf(&self->json, "%c,", bracket);
}

/* `key` is NULL in an array. */
static void add_key(page *self, const char *key) {
    if (key) tg_buffer_printf(&self->json, "\"%s\":", key);
}

static void add_number(page *self, const char *key, tg_wide number) {
    add_key(self, key);
    tg_buffer_printf(&self->json, "%.0f,", (double)number);
}

/* Cuts it short at about `room` bytes of JSON, and says whether it did. With no `<` in it, it can
 * neither end the script element nor open a comment. */
static bool add_text(page *self, const char *key, tg_string text, size_t room) {
    add_key(self, key);
    add(self, "\"");
    size_t limit = self->json.size + room, at = 0;
    for (size_t size; at < text.size && self->json.size < limit; at += size) {
        size = MAX(tg_utf8_size(text.data + at, text.data + text.size), 1);
        if (text.data[at] == '<') {
            add(self, "\\u003c");
        } else {
            json_append_escaped(&self->json, (tg_string){text.data + at, size});
        }
    }
    add(self, at < text.size ? "\\u2026\"," : "\",");
    return at < text.size;
}

/* ---- The top of the page ---- */

static void add_title(page *self, text_list inputs) {
    const char *title = inputs.count ? inputs.items[0] : "-";
    if (!strcmp(title, "-")) title = "standard input";
    if (inputs.count > 1) title = format_text("%s and %zu more", title, inputs.count - 1);
    add_text(self, "title", string_of(title), NAME_BYTES);
}

static void add_sums(page *self, const span_sums *sums) {
    add_number(self, "count", sums->count);
    add_number(self, "self", sums->self);
    if (self->profile->has_waits) add_number(self, "wait", sums->wait);
}

static void add_facts(page *self, const page_extras *extras) {
    const profile *run = self->profile;
    add_title(self, extras->inputs);
    add_text(self, "format", string_of(run->format_name), LABEL_BYTES);
    add_text(self, "laneKind", string_of(run->lane_kind), LABEL_BYTES);
    if (run->metric) add_text(self, "metric", string_of(run->metric), LABEL_BYTES);
    if (run->source) add_text(self, "source", string_of(run->source), LABEL_BYTES);
    if (!run->lacks_counts) add(self, "\"hasCounts\":true,");
    add_number(self, "lanes", run->lanes.count);
    add_number(self, "duration", (tg_wide)run->end - run->start);
    add_sums(self, &run->sums);
    if (run->has_other) {
        add(self, "\"other\":{");
        add_title(self, extras->other_inputs);
        add_sums(self, &run->other);
        add_end(self, '}');
    }
    add(self, "\"summary\":[");
    for (size_t i = 0; i < extras->summary.count; i++)
        add_text(self, NULL, string_of(extras->summary.items[i]), NAME_BYTES);
    add_end(self, ']');
}

static void add_traffic(page *self, const traffic_matrix *traffic) {
    add(self, "\"traffic\":{");
    add_number(self, "ranks", traffic->ranks);
    add_number(self, "block", traffic->ranks_per_block);
    add(self, "\"rows\":[");
    const uint64_t *bytes = traffic->bytes;
    for (size_t row = 0; row < traffic->blocks; row++) {
        add(self, "[");
        for (size_t column = 0; column < traffic->blocks; column++)
            tg_buffer_printf(&self->json, "%.3g,", (double)*bytes++);
        add_end(self, ']');
    }
    add_end(self, ']');
    add_end(self, '}');
}

/* ---- The call tree and its names ---- */

static double share_of(tg_wide part, tg_wide whole) {
    return whole ? fabs((double)part / (double)whole) : 0;
}

/* A node comes after its parent, so those at the front of the list hang together. */
static void weigh_nodes(page *self) {
    const profile *run = self->profile;
    double *weights = allocate(run->nodes.count, sizeof *weights);
    for (size_t i = 0; i < run->nodes.count; i++) {
        const profile_node *node = &run->nodes.items[i];
        weights[i] = MAX(share_of(node->within, run->sums.self),
                         share_of(node->other_within, run->other.self));
        if (node->parent) weights[i] = MIN(weights[i], weights[node->parent - run->nodes.items]);
        if (node->depth < MOST_DEPTH) ARRAY_PUSH(self->nodes, (weighed){weights[i], i});
    }
    ARRAY_SORT(self->nodes, heaviest_first);
    release(weights);
}

/* Keeps the widest nodes, their names, and the first names. A place is 0 until it is numbered. */
static void choose(page *self, unsigned halvings) {
    const profile *run = self->profile;
    for (size_t i = 0; i < run->nodes.count; i++) self->node_places[i] = LEFT_OUT;
    for (size_t i = 0; i < run->names.count; i++)
        self->name_places[i] = i < (size_t)MOST_NAMES >> halvings ? 0 : LEFT_OUT;
    for (size_t i = 0; i < MIN(self->nodes.count, (size_t)MOST_NODES >> halvings); i++) {
        size_t index = self->nodes.items[i].index;
        self->node_places[index] = 0;
        self->name_places[run->nodes.items[index].name - run->names.items] = 0;
    }
}

static int place_of_name(const page *self, const profile_name *name) {
    return name ? self->name_places[name - self->profile->names.items] : LEFT_OUT;
}

static int place_of_node(const page *self, const profile_node *node) {
    return node ? self->node_places[node - self->profile->nodes.items] : LEFT_OUT;
}

static void add_name_sums(page *self, const profile_name *name) {
    add_sums(self, &name->sums);
    if (self->profile->has_other) {
        add_number(self, "otherCount", name->other.count);
        add_number(self, "otherSelf", name->other.self);
    }
}

static void add_name(page *self, const profile_name *name) {
    add(self, "{");
    if (add_text(self, "text", name->text, NAME_BYTES)) add(self, "\"isCut\":true,");
    add_name_sums(self, name);
    add_number(self, "total", name->sums.total);
    if (name->lanes > 1) tg_buffer_printf(&self->json, "\"imbalance\":%.3f,", imbalance_of(name));
    if (name->greatest) add_text(self, "greatest", name->greatest->name, LABEL_BYTES);
    add_end(self, '}');
}

static void add_names(page *self) {
    const profile *run = self->profile;
    profile_name rest = {0};
    int kept = 0;
    add(self, "\"names\":[");
    for (size_t i = 0; i < run->names.count; i++) {
        const profile_name *name = &run->names.items[i];
        if (self->name_places[i] == LEFT_OUT) {
            rest.sums.count += name->sums.count;
            rest.sums.self += name->sums.self;
            rest.sums.wait += name->sums.wait;
            rest.other.count += name->other.count;
            rest.other.self += name->other.self;
        } else {
            self->name_places[i] = kept++;
            add_name(self, name);
        }
    }
    add_end(self, ']');
    add(self, "\"otherNames\":{");
    add_number(self, "names", run->names.count - (size_t)kept);
    add_name_sums(self, &rest);
    add_end(self, '}');
}

static void add_node(page *self, const profile_node *node) {
    add(self, "[");
    add_number(self, NULL, place_of_node(self, node->parent));
    add_number(self, NULL, place_of_name(self, node->name));
    add_number(self, NULL, node->sums.count);
    add_number(self, NULL, node->sums.self);
    add_number(self, NULL, node->within);
    if (self->profile->has_other) {
        add_number(self, NULL, node->other.self);
        add_number(self, NULL, node->other_within);
    }
    add_end(self, ']');
}

/* All that is left out below a node becomes its last child. */
static void add_nodes(page *self) {
    const profile *run = self->profile;
    KEYED_ARRAY(profile_node) rests = {0};
    const profile_node *last_kept = NULL; /* on the way to the node */
    int kept = 0;
    add(self, "\"nodes\":[");
    for (size_t i = 0; i < run->nodes.count; i++) {
        const profile_node *node = &run->nodes.items[i];
        if (!node->parent || place_of_node(self, node->parent) != LEFT_OUT)
            last_kept = node->parent;
        if (self->node_places[i] == LEFT_OUT) {
            profile_node *rest = KEYED_ITEM(rests, (uint64_t)(place_of_node(self, last_kept) + 1),
                                            (profile_node){.parent = last_kept});
            rest->sums.count++;
            rest->within += node->sums.self;
            rest->other_within += node->other.self;
        } else {
            self->node_places[i] = kept++;
            add_node(self, node);
        }
    }
    ARRAY_EACH(const profile_node, rest, rests) add_node(self, rest);
    add_end(self, ']');
    add_number(self, "foldedPaths", run->nodes.count - (size_t)kept);
    KEYED_FREE(rests);
}

static void add_tree(page *self, unsigned halvings) {
    choose(self, halvings);
    add_names(self);
    add_nodes(self);
}

/* ---- Activity ---- */

/* Adds the cells of one step of the page up by name. `room` is the time that its tracks had. */
static void add_step(page *self, const profile_cell *cell, const profile_cell *end, double room) {
    KEYED_ARRAY(weighed) names = {0};
    double rest = 0;
    for (; cell < end; cell++) {
        int place = place_of_name(self, cell->name);
        double percent = 100 * (double)cell->self / room;
        if (place == LEFT_OUT) {
            rest += percent;
        } else {
            KEYED_ITEM(names, (uint64_t)place, (weighed){0, (size_t)place})->weight += percent;
        }
    }
    ARRAY_SORT(names, heaviest_first);
    add(self, "[");
    for (size_t i = 0; i < names.count; i++) {
        if (i < MOST_CELL_NAMES) {
            tg_buffer_printf(&self->json, "%zu,%.3g,", names.items[i].index, names.items[i].weight);
        } else {
            rest += names.items[i].weight;
        }
    }
    if (rest > 0) tg_buffer_printf(&self->json, "%d,%.3g,", LEFT_OUT, rest);
    add_end(self, ']');
    KEYED_FREE(names);
}

/* Returns how many tracks it has. */
static uint64_t add_block_label(page *self, const lane_block *block) {
    const profile_lane *lanes = &self->profile->lanes.items[block->first];
    uint64_t tracks = 0;
    for (size_t i = 0; i < block->count; i++) tracks += lanes[i].tracks;
    add_text(self, "first", lanes[0].name, LABEL_BYTES);
    if (block->count > 1) add_text(self, "last", lanes[block->count - 1].name, LABEL_BYTES);
    add_number(self, "lanes", block->count);
    add_number(self, "tracks", tracks);
    return tracks;
}

/* Times count from the `origin`, which is text because a double would lose its last digits. */
static void add_activity(page *self, unsigned halvings) {
    const profile_activity *all = &self->profile->activity;
    size_t steps = ((all->steps - 1) >> halvings) + 1;
    tg_wide step = (tg_wide)all->step << halvings;
    add(self, "\"activity\":{\"origin\":\"");
    append_scaled(&self->json, self->profile->start, 9);
    add(self, "\",");
    add_number(self, "start", (tg_wide)all->start - self->profile->start);
    add_number(self, "step", step);
    add_number(self, "steps", steps);
    add(self, "\"blocks\":[");
    const profile_cell *cell = all->cells.items;
    for (size_t block = 0; block < all->blocks.count; block++) {
        add(self, "{");
        double room = (double)step * (double)add_block_label(self, &all->blocks.items[block]);
        add(self, "\"cells\":[");
        for (size_t at = 0; at < steps; at++) {
            const profile_cell *first = cell;
            while (cell < ARRAY_END(all->cells) && cell->block == block &&
                   cell->step >> halvings == at)
                cell++;
            add_step(self, first, cell, room);
        }
        add_end(self, ']');
        add_end(self, '}');
    }
    add_end(self, ']');
    add_end(self, '}');
}

/* ---- The whole ---- */

/* At its coarsest, a part is far smaller than any room that it gets. */
static void add_within(page *self, size_t room, void (*add_part)(page *, unsigned halvings)) {
    size_t start = self->json.size;
    for (unsigned halvings = 0; !halvings || self->json.size - start > room; halvings++) {
        self->json.size = start;
        add_part(self, halvings);
    }
}

static const char *json_of(const profile *run, const page_extras *extras) {
    const size_t room = PAGE_BYTES - sizeof html - sizeof style - sizeof script;
    page self = {run, new_buffer(), .node_places = allocate(run->nodes.count, sizeof(int)),
                 .name_places = allocate(run->names.count, sizeof(int))};
    weigh_nodes(&self);
    add(&self, "{");
    add_facts(&self, extras);
    if (extras->traffic.blocks) add_traffic(&self, &extras->traffic);
    add_within(&self, (room - self.json.size) / 2, add_tree);
    if (run->activity.cells.count) add_within(&self, room - self.json.size, add_activity);
    add_end(&self, '}');
    self.json.data[self.json.size - 1] = '\0'; /* for the last comma */
    return self.json.data;
}

void write_page(const profile *self, const page_extras *extras, output *out) {
    tg_buffer text = new_buffer();
    const char *const parts[][2] = {{"{{style}}", (const char *)style},
                                    {"{{data}}", json_of(self, extras)},
                                    {"{{script}}", (const char *)script}};
    const char *rest = (const char *)html;
    for (size_t i = 0; i < TG_COUNT(parts); i++) {
        const char *mark = strstr(rest, parts[i][0]);
        tg_buffer_append(&text, rest, (size_t)(mark - rest));
        tg_buffer_append_text(&text, parts[i][1]);
        rest = mark + strlen(parts[i][0]);
    }
    tg_buffer_append_text(&text, rest);
    output_drain(out, &text);
}
