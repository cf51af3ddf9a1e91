#include "paths.h"

#include "report.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

static void add_directory(path_list *self, const char *directory) {
    struct dirent **entries;
    int count = scandir(directory, &entries, is_visible, versionsort);
    if (count < 0) fail("cannot read %s: %s", directory, strerror(errno));
    const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
    size_t before = self->count;
    for (int i = 0; i < count; i++) {
        char *name = format_text("%s%s%s", directory, slash, entries[i]->d_name);
        struct stat status = {.st_mode =
                                  S_IFREG}; /* a file that cannot be seen is reported later */
        stat(name, &status);
        if (S_ISREG(status.st_mode)) {
            ARRAY_PUSH(*self, (input_path){name, (uint64_t)status.st_size, true});
        } else {
            free(name);
        }
        free(entries[i]);
    }
    free(entries);
    if (self->count == before) report_at(TG_ERROR, directory, 0, "the directory has no files");
}

void paths_add(path_list *self, const char *operand) {
    struct stat status = {0};
    if (strcmp(operand, "-") != 0) stat(operand, &status);
    if (S_ISDIR(status.st_mode)) {
        add_directory(self, operand);
        return;
    }
    uint64_t size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    ARRAY_PUSH(*self, (input_path){copy_text(operand, strlen(operand)), size, false});
}

uint64_t paths_total_size(const path_list *self) {
    uint64_t total = 0;
    for (size_t i = 0; i < self->count; i++) total += self->items[i].size;
    return total;
}

void paths_free(path_list *self) {
    for (size_t i = 0; i < self->count; i++) free(self->items[i].name);
    free(self->items);
    *self = (path_list){0};
}

const char *last_number_in_name(const char *path) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *digits = base + strlen(base);
    while (digits > base && !tg_is_digit(digits[-1])) digits--;
    while (digits > base && tg_is_digit(digits[-1])) digits--;
    return digits;
}
