#include "file_names.h"

#include "tools/lib/job/arrays.h"

#include <tracegram/internal/scalar.h>

static const char *find_packing(const char *base) {
    static const char *const packings[] = {".gz", ".zst", ".xz", ".bz2", ".lz4"};
    const char *dot = strrchr(base, '.');
    for (size_t i = 0; dot && i < TG_COUNT(packings); i++) {
        if (!strcmp(dot, packings[i])) return dot;
    }
    return base + strlen(base);
}

static const char *start_of_number(const char *base, const char *end) {
    while (end > base && tg_is_digit(end[-1])) end--;
    return end;
}

name_parts cut_name(const char *path) {
    const char *slash = strrchr(path, '/');
    name_parts self = {.base = slash ? slash + 1 : path};
    self.suffix = self.packing = find_packing(self.base);
    while (self.suffix > self.base && !tg_is_digit(self.suffix[-1])) self.suffix--;
    self.digits = start_of_number(self.base, self.suffix);
    if (self.digits - self.base > 4 && !memcmp(self.digits - 4, "-of-", 4) &&
        tg_is_digit(self.digits[-5])) {
        self.total = strtoull(self.digits, NULL, 10);
        self.suffix = self.digits - 4;
        self.digits = start_of_number(self.base, self.suffix);
    }
    self.has_number = self.digits < self.suffix;
    if (self.has_number) self.number = strtoull(self.digits, NULL, 10);
    return self;
}

static int compare_spans(const char *a, const char *a_end, const char *b, const char *b_end) {
    if (a_end - a != b_end - b) return COMPARE(a_end - a, b_end - b);
    return memcmp(a, b, (size_t)(a_end - a));
}

int compare_series(const name_parts *a, const name_parts *b) {
    if (!a->has_number || !b->has_number) return a->has_number - b->has_number;
    int order = compare_spans(a->base, a->digits, b->base, b->digits);
    return order ? order : compare_spans(a->suffix, a->packing, b->suffix, b->packing);
}

int compare_folders(const char *a, const char *b) {
    const char *a_end = strrchr(a, '/'), *b_end = strrchr(b, '/');
    size_t size = a_end ? (size_t)(a_end + 1 - a) : 0, other = b_end ? (size_t)(b_end + 1 - b) : 0;
    int order = strncmp(a, b, size < other ? size : other);
    return order ? order : COMPARE(size, other);
}

void append_name_shape(tg_buffer *out, const name_parts *name) {
    for (const char *at = name->base; at < name->packing; at++) {
        if (!tg_is_digit(*at))
            tg_buffer_append(out, at, 1);
        else if (!tg_is_digit(at[1]))
            tg_buffer_append(out, "#", 1);
    }
}

tg_string extension_of(const name_parts *name) {
    const char *dot = memrchr(name->base, '.', (size_t)(name->packing - name->base));
    return dot ? (tg_string){dot, (size_t)(name->packing - dot)} : (tg_string){"", 0};
}
