#include "progress.h"

#include <stdio.h>
#include <time.h>

static const double first_delay = 1.0, redraw_delay = 0.2;

static bool visible;
static double start_time, next_time;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void draw(uint64_t done_bytes, uint64_t total_bytes, double elapsed) {
    double done = (double)done_bytes, total = (double)total_bytes, rate = done / elapsed;
    if (done_bytes && done_bytes <= total_bytes) {
        unsigned left = (unsigned)((total - done) / rate + 0.5);
        fprintf(stderr, "\r%3.0f%%  %.0f MB/s  %u:%02u left\033[K", 100 * done / total, rate / 1e6,
                left / 60, left % 60);
    } else {
        fprintf(stderr, "\r%.0f MB  %.0f MB/s\033[K", done / 1e6, rate / 1e6);
    }
    visible = true;
}

bool progress_show(void *context, uint64_t done, uint64_t total) {
    (void)context;
    double now = seconds_now();
    if (!done) {
        progress_clear();
        start_time = now;
        next_time = now + first_delay;
    } else if (now >= next_time) {
        draw(done, total, now - start_time);
        next_time = now + redraw_delay;
    }
    return true;
}

void progress_clear(void) {
    if (visible) fputs("\r\033[K", stderr);
    visible = false;
}
