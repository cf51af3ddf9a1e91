#include "command.h"

#include "progress.h"

#include "runtime/base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <sched.h>
#include <unistd.h>

/* The default leaves room for others on a login node. */
enum { MOST_DEFAULT_THREADS = 8, HELP_COLUMN = 30 };

static const option_spec shared_options[] = {
    {"format", 0, "NAME", "the input's format; by default it is recognised"},
    {"grammar", 0, "FILE", "read with this grammar, which is compiled and cached"},
    {"unknown", 0, "error|warn|keep", "what a line with an unknown keyword gets"},
    {"recursive", 0, NULL, "read the directories below too, each as a run of its own"},
    {"max-errors", 0, "N", "show at most N errors and N warnings (20); 0 shows all"},
    {"threads", 0, "N", "use at most N threads"},
    {"help", 'h', NULL, "show this help"},
};

const option_spec *command_option(const command *self, size_t index) {
    static const size_t first_shared[] = {
        [READS_ANY_FORMAT] = 0, [READS_ONE_FORMAT] = 2, [READS_NOTHING] = 6};
    size_t own = 0;
    while (self->options && self->options[own].name) own++;
    if (index < own) return &self->options[index];
    index += first_shared[self->input] - own;
    return index < TG_COUNT(shared_options) ? &shared_options[index] : NULL;
}

static const char *prefix_of(const command *self) {
    return self->stands_in ? "" : "tracegram ";
}

static void print_help(const command *self) {
    tg_buffer text = {0};
    tg_buffer_printf(&text, "usage: %s%s [options] %s\n\n%s.\n\n", prefix_of(self), self->name,
                     self->operands, self->summary);
    const option_spec *spec;
    for (size_t i = 0; (spec = command_option(self, i)); i++) {
        size_t start = text.size;
        tg_buffer_printf(&text, spec->letter ? "  -%c, " : "     %c",
                         spec->letter ? spec->letter : ' ');
        tg_buffer_printf(&text, "--%s %s", spec->name, spec->value ? spec->value : "");
        int width = (int)(text.size - start);
        if (width >= HELP_COLUMN) tg_buffer_append_text(&text, "\n");
        tg_buffer_printf(&text, "%*s%s\n", HELP_COLUMN - (width >= HELP_COLUMN ? 0 : width), "",
                         spec->help);
    }
    print_and_free(&text, STDOUT_FILENO);
}

/* Not getopt_long(): it takes abbreviations, and a later release's new option would break them. */
static const option_spec *find_option(const command *self, const char *word, char letter) {
    size_t size = letter ? 0 : strcspn(word + 2, "=");
    tg_suggestion suggestion = {0};
    const option_spec *spec;
    for (size_t i = 0; (spec = command_option(self, i)); i++) {
        if (letter ? spec->letter == letter : tg_string_is((tg_string){word + 2, size}, spec->name))
            return spec;
        if (!letter) tg_suggest(&suggestion, word + 2, size, spec->name);
    }
    if (suggestion.best)
        refuse_usage("unknown option '%s'; did you mean '--%s'?", word, suggestion.best);
    refuse_usage("unknown option '%s'; see '%s%s --help'", word, prefix_of(self), self->name);
}

/* Takes a long option or a row of letters, and returns how many words that was. */
static int take_option(const command *self, char **words, given_option **next) {
    const char *word = words[0];
    for (const char *letter = word[1] == '-' ? "" : word + 1;; letter++) {
        const option_spec *spec = find_option(self, word, *letter);
        const char *value = *letter ? letter + 1 : strchrnul(word, '=');
        bool has_value = *value && (spec->value || *value == '=');
        if (*value == '=' && (!*letter || self->stands_in)) value++;
        if (has_value && !spec->value) refuse_usage("--%s takes no value", spec->name);
        if (spec->value && !has_value && !words[1])
            refuse_usage("--%s needs a value: %s", spec->name, spec->value);
        *(*next)++ = (given_option){spec, has_value ? value : spec->value ? words[1] : ""};
        if (spec->value || !*value) return 1 + (spec->value && !has_value);
    }
}

static void parse_arguments(arguments *self, const char **operands, int argc, char **argv) {
    bool options_ended = false;
    given_option *next = self->options;
    for (int i = 1; i < argc; i++) {
        if (options_ended || argv[i][0] != '-' || !argv[i][1]) {
            operands[self->operands.count++] = argv[i];
        } else if (!strcmp(argv[i], "--")) {
            options_ended = true;
        } else {
            i += take_option(self->command, argv + i, &next) - 1;
        }
    }
}

static const given_option *find_given(const arguments *self, const char *name) {
    const given_option *last = NULL;
    for (const given_option *given = self->options; given->spec; given++) {
        if (!strcmp(given->spec->name, name) && !(last && self->command->stands_in)) last = given;
    }
    return last;
}

/* Each name has its own range of `texts`, in the order of the names. */
text_list option_texts(const arguments *self, const char *name) {
    const char **first = self->texts;
    for (const given_option *given = self->options; given->spec; given++)
        first += strcmp(given->spec->name, name) < 0;
    size_t count = 0;
    for (const given_option *given = self->options; given->spec; given++) {
        if (!strcmp(given->spec->name, name)) first[count++] = given->value;
    }
    return (text_list){first, count};
}

const char *option_text(const arguments *self, const char *name) {
    const given_option *counts = find_given(self, name);
    if (!counts) return NULL;
    for (const given_option *given = self->options; given < counts; given++) {
        if (given->spec == counts->spec && strcmp(given->value, counts->value) != 0)
            refuse_usage("--%s takes one value, but got '%s' and '%s'", name, given->value,
                         counts->value);
    }
    return counts->value;
}

uint64_t option_number(const arguments *self, const char *name, uint64_t fallback, uint64_t min,
                       uint64_t max) {
    const given_option *given = find_given(self, name);
    if (!given) return fallback;
    const char *text = given->value;
    char *end;
    errno = 0;
    uint64_t value = strtoull(text, &end, 10);
    if (tg_is_digit(*text) && !*end && !errno && value >= min && value <= max) return value;
    refuse_usage("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, min,
                 max, text);
}

unsigned option_choice(const arguments *self, const char *name) {
    const given_option *given = find_given(self, name);
    if (!given) return 0;
    const char *choice = given->spec->value;
    for (unsigned index = 0; *choice; index++) {
        size_t size = strcspn(choice, "|");
        if (strlen(given->value) == size && !strncmp(choice, given->value, size)) return index;
        choice += size + (choice[size] == '|');
    }
    refuse_usage("--%s takes %s, not '%s'", name, given->spec->value, given->value);
}

static unsigned default_threads(void) {
    if (terminal_has_group()) return 1; /* its processes have the other processors */
    cpu_set_t usable;
    int count = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    return count < MOST_DEFAULT_THREADS ? (unsigned)count : MOST_DEFAULT_THREADS;
}

query_options query_options_of(const arguments *self) {
    return (query_options){
        input_options_of(self),
        {option_texts(self, "record"), option_texts(self, "where"), option_texts(self, "fields"),
         find_given(self, "limit") != NULL, .limit = option_number(self, "limit", 0, 0, UINT64_MAX),
         .lists = option_texts(self, "each"), .view = (view_kind)option_choice(self, "view"),
         option_text(self, "from"), option_text(self, "until")},
        (output_form)option_choice(self, "to"),
        .output = option_text(self, "output")};
}

input_options input_options_of(const arguments *self) {
    static const char *const standard_input = "-";
    if (!self->operands.count && isatty(STDIN_FILENO))
        refuse_usage("%s needs a file, or a pipe; see '%s%s --help'", self->command->name,
                     prefix_of(self->command), self->command->name);
    if (option_text(self, "follow")) follow_until_signal();
    return (input_options){
        self->operands.count ? self->operands.items : &standard_input,
        self->operands.count ? self->operands.count : 1,
        .format = self->command->input == READS_ANY_FORMAT ? option_text(self, "format") : NULL,
        .grammar = option_text(self, "grammar"),
        .unknown = (tg_unknown)option_choice(self, "unknown"),
        .threads = (unsigned)option_number(self, "threads", default_threads(), 1, UINT32_MAX),
        .recursive = option_text(self, "recursive"),
        .follows = option_text(self, "follow"),
    };
}

const job_host *host_for(const arguments *self, const char *target) {
    bool fills_terminal = (!target || !strcmp(target, "-")) && isatty(STDOUT_FILENO);
    return terminal_host(option_number(self, "max-errors", 20, 0, UINT64_MAX),
                         !fills_terminal && !option_text(self, "follow"));
}

int run_command(const command *self, int argc, char **argv) {
    size_t room = 1;
    for (int i = 0; i < argc; i++) room += strlen(argv[i]) + 1; /* each letter may be an option */
    const char **words = calloc(2 * room, sizeof *words);
    arguments parsed = {self, calloc(room, sizeof(given_option)), {words, 0}, NULL};
    if (!words || !parsed.options) refuse_usage("out of memory");
    parsed.texts = words + room;
    parse_arguments(&parsed, words, argc, argv);

    job_status status = JOB_FINE;
    if (option_text(&parsed, "help")) {
        print_help(self);
    } else {
        status = self->run(&parsed);
    }
    progress_clear();
    free(parsed.options);
    free(words);
    return (int)status;
}
