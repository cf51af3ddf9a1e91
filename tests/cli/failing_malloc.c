/* For LD_PRELOAD: fails allocation number FAIL_AT, and creates the file FAILED when it does. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static bool fails(void) {
    static atomic_long calls;
    const char *at = getenv("FAIL_AT"), *witness = getenv("FAILED");
    if (!at || !witness || calls++ != strtol(at, NULL, 10)) return false;
    close(creat(witness, 0600));
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    return fails() ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    return fails() ? NULL : __libc_realloc(ptr, size);
}
