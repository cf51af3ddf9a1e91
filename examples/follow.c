/* Prints the records of a Legion Spy log as it grows, until it is interrupted. */
#include "legion-spy.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int fd = open(argv[argc - 1], O_RDONLY);
    tg_reader *reader = tg_reader_new(&legion_spy_format, NULL);
    if (fd < 0 || !reader || tg_reader_open_push(reader, argv[argc - 1]) != TG_OK) return 2;
    char piece[1 << 16];
    for (ssize_t size; (size = read(fd, piece, sizeof piece)) >= 0;) {
        if (!size) usleep(50000); /* at the present end, perhaps within a line */
        if (tg_reader_push(reader, piece, (size_t)size) != TG_OK) break;
        for (const tg_record *record; (record = tg_reader_next(reader));)
            printf("%.*s\n", (int)record->raw.size, record->raw.data);
        fflush(stdout);
    }
    tg_reader_delete(reader);
    return 2;
}
