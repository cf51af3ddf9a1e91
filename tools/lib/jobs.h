/* Every job, as one function. A front end fills in the options, calls it and shows what it hears.
 * An `output` of NULL or "-" is the host's descriptor. */
#ifndef TRACEGRAM_LIB_JOBS_H
#define TRACEGRAM_LIB_JOBS_H

#include "tools/lib/formats/caliper/expansion.h"
#include "tools/lib/formats/mpi/mpi.h"
#include "tools/lib/profile/profile.h"
#include "tools/lib/write/write.h"

/* `dump`, or `stats` if the query groups. */
typedef struct query_options {
    input_options input;
    record_query query;
    output_form form;
    const char *output;
    arrow_receiver receiver; /* in place of that, for Arrow */
    bool from_zero;          /* a timeline's runs */
} query_options;

job_status run_query(const job_host *host, const query_options *options);

typedef enum profile_form {
    PROFILE_TEXT,
    PROFILE_JSONL,
    PROFILE_CSV,
    PROFILE_SQLITE,
    PROFILE_FOLDED,
    PROFILE_HTML,
    PROFILE_ARROW
} profile_form;

typedef struct profile_options {
    input_options input;
    record_query query; /* its filters and its window */
    text_list against;  /* the files of a run to compare with */
    profile_layout layout;
    profile_form form;
    const char *output;
    arrow_receiver receiver; /* in place of that, for Arrow */
} profile_options;

job_status run_profile(const job_host *host, const profile_options *options);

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
    output_form form; /* text is the query's format; the others are typed rows */
    const char *output;
    arrow_receiver receiver;  /* in place of that, for Arrow */
    const char *usual_format; /* where none is named; NULL is `expand` */
    bool adds_globals, names_files;
} expand_options;

job_status run_expand(const job_host *host, const expand_options *options);

typedef struct infer_options {
    input_options input;
    const char *extends; /* a built-in format or a grammar's path; or NULL */
    const char *output;
} infer_options;

job_status run_infer(const job_host *host, const infer_options *options);

/* Prints the grammar of a built-in format, or lists them all if `name` is NULL. */
job_status run_formats(const job_host *host, const char *name);

#endif
