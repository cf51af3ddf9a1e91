#include "progress.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const double first_delay = 1.0, redraw_delay = 0.2;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool enabled, disabled;
static bool visible;
static uint64_t total_bytes, done_bytes;
static double start_time, next_time;

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void progress_begin(uint64_t total) {
    total_bytes = total;
    done_bytes = 0;
    start_time = seconds_now();
    next_time = start_time + first_delay;
    enabled = isatty(STDERR_FILENO);
}

void progress_disable(void) {
    disabled = true;
}

static void draw(double elapsed) {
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

void progress_advance(uint64_t bytes) {
    if (!enabled || disabled || !bytes) return;
    pthread_mutex_lock(&lock);
    done_bytes += bytes;
    double now = seconds_now();
    if (now >= next_time) {
        draw(now - start_time);
        next_time = now + redraw_delay;
    }
    pthread_mutex_unlock(&lock);
}

void progress_clear(void) {
    if (!enabled) return;
    pthread_mutex_lock(&lock);
    if (visible) fputs("\r\033[K", stderr);
    visible = false;
    pthread_mutex_unlock(&lock);
}
