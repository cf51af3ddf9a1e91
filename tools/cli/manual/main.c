/* Prints the manual page tracegram(1) from the tables of the subcommands. */
#include "tools/cli/commands.h"

#include <stdio.h>

static void print_roff(const char *before, const char *text) {
    fputs(before, stdout);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\') putchar('\\');
        putchar(*text == '\\' ? 'e' : *text);
    }
}

static void print_command(const command *each) {
    printf(".SS tracegram %s", each->name);
    print_roff(" [options] ", each->operands);
    print_roff("\n\\&", each->summary);
    puts(".");
    const option_spec *spec;
    for (size_t i = 0; (spec = command_option(each, i)); i++) {
        puts(".TP");
        if (spec->letter) printf("\\fB\\-%c\\fR, ", spec->letter);
        print_roff("\\fB\\-\\-", spec->name);
        print_roff("\\fR \\fI", spec->value ? spec->value : "");
        print_roff("\\fR\n\\&", spec->help);
        puts("");
    }
}

int main(void) {
    puts(
        ".TH TRACEGRAM 1 \"\" \"tracegram " TG_VERSION "\"\n"
        ".SH NAME\ntracegram \\- read, check and convert the traces of HPC runtimes and simulators\n"
        ".SH SYNOPSIS\n.B tracegram\n.I command\n[options]\n.IR file ...\n"
        ".SH DESCRIPTION\nA file may be compressed with gzip, zstd, xz, bzip2 or lz4, and its format is recognised from its content.\n"
        "A directory means the traces in it, and \\- is standard input.\n"
        "Results go to standard output, and diagnostics to standard error.\n"
        ".SH COMMANDS");
    for (const command *const *each = commands; *each; each++) print_command(*each);
    puts(
        ".SH EXIT STATUS\n.TP\n0\nFine; there may have been warnings.\n"
        ".TP\n1\nThe input has errors. Every good record was still delivered.\n"
        ".TP\n2\nWrong usage, a wrong grammar, or a failure to read or write.\n"
        ".SH ENVIRONMENT\n.TP\n.B XDG_CACHE_HOME\nWhere \\-\\-grammar keeps compiled parsers; by default ~/.cache.\n"
        ".TP\n.BR CC \", \" RE2C\nThe programs that \\-\\-grammar runs; by default cc and re2c.\n"
        ".TP\n.B TMPDIR\nWhere temporary data goes.\n"
        ".TP\n.B NO_COLOR\nIf not empty, diagnostics have no colour.\n"
        ".SH SEE ALSO\n.BR tracegram\\-gen (1)");
    return fflush(stdout) != 0;
}
