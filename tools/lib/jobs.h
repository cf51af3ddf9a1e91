/* Every job, as one function. A front end fills in the options, calls it and shows what it hears.
 * An `output` of NULL or "-" is the host's descriptor. */
#ifndef TRACEGRAM_LIB_JOBS_H
#define TRACEGRAM_LIB_JOBS_H

#include "tools/lib/formats/caliper/expansion.h"
#include "tools/lib/formats/mpi/mpi.h"
#include "tools/lib/ops/filters.h"

typedef enum dump_form {
    DUMP_TEXT,
    DUMP_JSONL,
    DUMP_NATIVE,
    DUMP_CSV,
    DUMP_SQLITE,
    DUMP_PERFETTO
} dump_form;

typedef struct dump_options {
    input_options input;
    filter_options filters;
    dump_form form;
    const char *output;
    bool from_zero; /* a timeline's runs */
} dump_options;

job_status run_dump(const job_host *host, const dump_options *options);

typedef struct tables_options {
    input_options input;
    filter_options filters;
    bool is_one_table; /* and not one for each record type */
    arrow_receiver receiver;
} tables_options;

job_status run_tables(const job_host *host, const tables_options *options);

typedef enum stats_form { STATS_TEXT, STATS_JSONL, STATS_CSV } stats_form;

typedef struct stats_options {
    input_options input;
    filter_options filters;
    stats_form form;
    const char *bucket, *order; /* as their flags have them, or NULL */
    uint64_t top;               /* 0 shows all groups */
} stats_options;

job_status run_stats(const job_host *host, const stats_options *options);

/* LogGOPSim's default for -S. */
enum { DEFAULT_EAGER_LIMIT = 65535 };

typedef struct validate_options {
    input_options input;
    text_list allowed; /* the rules that are off */
    bool syntax_only, strict, shows_skipped;
    uint64_t eager_limit; /* in bytes */
} validate_options;

typedef struct validate_summary {
    bool is_complete; /* the job came to its end, and the rest is set */
    uint64_t files, skipped_files;
    tg_counts counts; /* records, skipped lines, errors and warnings */
} validate_summary;

job_status run_validate(const job_host *host, const validate_options *options,
                        validate_summary *summary);

typedef struct to_goal_options {
    input_options input;
    goal_settings translation;
    const char *output;
} to_goal_options;

job_status run_to_goal(const job_host *host, const to_goal_options *options);

typedef struct expand_options {
    input_options input;
    cali_flags flags;
    cali_subject subject;
    cali_layout layout;
    const char *output;
    arrow_receiver receiver;  /* in place of that, for Arrow */
    const char *usual_format; /* where none is named; NULL is `expand` */
    bool adds_globals, names_files;
} expand_options;

job_status run_expand(const job_host *host, const expand_options *options);

/* Prints the grammar of a built-in format, or lists them all if `name` is NULL. */
job_status run_formats(const job_host *host, const char *name);

#endif
