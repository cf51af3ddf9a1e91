#include "functions.h"

#include <strings.h>

const cali_function cali_operators[] = {
    {"first", CALI_FIRST, 1, .most = 8},
    {"leaf", CALI_LEAF, 0, .most = 1},
    {"ratio", CALI_RATIO, 2, 3, .scale_place = 3},
    {"scale", CALI_SCALE, 2, 2, .scale_place = 2},
    {"sum", CALI_SUM, 1, .most = 8},
    {"truncate", CALI_TRUNCATE, 1, 2, .scale_place = 2},
    {0},
};

enum { SHOWN = CALI_AGGREGATABLE, HIDDEN = CALI_AGGREGATABLE | CALI_HIDDEN };

// clang-format off
#define RATIO_STATES(prefix) {{prefix, .flags = HIDDEN}, {prefix, HIDDEN, .argument = 1}}

const cali_function cali_aggregates[] = {
    {"count", CALI_COUNT, 0, 0, 0, "count", .states = {{"count", SHOWN, .type = CALI_UINT}}},
    {"scale_count", CALI_SCALED_COUNT, 1, 1, 1, "scount", .states = {{"scount#", SHOWN, .type = CALI_UINT}}},
    {"sum", CALI_SUM, 1, 1, 0, "sum#", .states = {{"sum#", .flags = SHOWN}}},
    {"min", CALI_MIN, 1, 1, 0, "min#", .states = {{"min#", .flags = SHOWN}}},
    {"max", CALI_MAX, 1, 1, 0, "max#", .states = {{"max#", .flags = SHOWN}}},
    {"any", CALI_ANY, 1, 1, 0, "any#", .states = {{"any#", .flags = SHOWN}}},
    {"avg", CALI_AVERAGE, 1, 1, 0, "avg#",
     .states = {{"avg.sum#", .flags = HIDDEN}, {"avg.count#", HIDDEN, .type = CALI_UINT}}},
    {"variance", CALI_VARIANCE, 1, 1, 0, "variance#",
     .states = {{"variance#", .type = CALI_DOUBLE}, {"var.count#", CALI_HIDDEN, .type = CALI_UINT},
                {"var.sum#", CALI_HIDDEN, .type = CALI_DOUBLE}, {"var.sqsum#", CALI_HIDDEN, .type = CALI_DOUBLE}}},
    {"scale", CALI_SCALE, 2, 2, 2, "scale#", .states = {{"scsum#", .flags = HIDDEN}}},
    {"ratio", CALI_RATIO, 2, 3, 3, "ratio#", .states = RATIO_STATES("sr.sum#")},
    {"percent_total", CALI_PERCENT, 1, 1, 0, "percent_total#", .states = {{"pct.sum#", .flags = HIDDEN}}},
    {"inclusive_sum", CALI_SUM, 1, 1, 0, "inclusive#", {{"inclusive#", .flags = SHOWN}}, .is_inclusive = true},
    {"inclusive_min", CALI_MIN, 1, 1, 0, "imin#", {{"imin#", .flags = SHOWN}}, .is_inclusive = true},
    {"inclusive_max", CALI_MAX, 1, 1, 0, "imax#", {{"imax#", .flags = SHOWN}}, .is_inclusive = true},
    {"inclusive_scale", CALI_SCALE, 2, 2, 2, "iscale#", {{"iscsum#", .flags = HIDDEN}}, .is_inclusive = true},
    {"inclusive_ratio", CALI_RATIO, 2, 3, 3, "iratio#", RATIO_STATES("isr.sum#"), .is_inclusive = true},
    {"inclusive_percent_total", CALI_PERCENT, 1, 1, 0, "ipercent_total#", {{"ipct.sum#", .flags = HIDDEN}},
     .is_inclusive = true},
    {0},
};

#define OPTIONS(...) .options = (const char *const[]){__VA_ARGS__}

const cali_function cali_formats[] = {
    {"expand", .operation = CALI_EXPAND},
    {"cali", .operation = CALI_STREAM},
    {"json", CALI_JSON, 0, 6, OPTIONS("object", "pretty", "quote-all", "separate-nested", "records", "split")},
    {"json-split", .operation = CALI_JSON_SPLIT},
    {"format", CALI_PATTERN, 1, 2, OPTIONS("format", "title")},
    {"table", CALI_TABLE, 0, 2, OPTIONS("column-width", "print-globals")},
    {"tree", CALI_TREE, 0, 3, OPTIONS("path-attributes", "column-width", "print-globals")},
    {0},
};
// clang-format on

const cali_function *cali_function_named(const cali_function *table, const char *name) {
    while (table->name && strcasecmp(table->name, name) != 0) table++;
    return table->name ? table : NULL;
}
