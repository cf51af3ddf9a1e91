/* All that a generated source includes. */
#ifndef TRACEGRAM_INTERNAL_GENERATED_H
#define TRACEGRAM_INTERNAL_GENERATED_H

#include <tracegram/internal/binary.h>
#include <tracegram/internal/capnp.h>
#include <tracegram/internal/header.h>
#include <tracegram/internal/json.h>
#include <tracegram/internal/lines.h>
#include <tracegram/internal/marks.h>
#include <tracegram/internal/points.h>
#include <tracegram/internal/rules.h>
#include <tracegram/internal/table.h>
#include <tracegram/internal/times.h>
#include <tracegram/internal/write.h>

/* The emitters print one shape for every grammar, whether or not it needs each part. */
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-const-variable"
#pragma GCC diagnostic ignored "-Wshadow"
#pragma GCC diagnostic ignored "-Wtype-limits"
#pragma GCC diagnostic ignored "-Wformat-zero-length"

/* A writer is a row of calls. Optimising hundreds of them gains nothing, and takes seconds. */
#ifdef __clang__
#define TG_WRITER TG_OUTLINE __attribute__((optnone))
#else
#define TG_WRITER TG_OUTLINE __attribute__((optimize("O0")))
#endif

/* One case of a format's visit function. */
#define TG_VISIT(callback, member)                                                                 \
    if (!visitor->callback) break;                                                                 \
    if (!visitor->callback(context, record, &record->as.member)) return TG_STOPPED;                \
    continue

#endif
