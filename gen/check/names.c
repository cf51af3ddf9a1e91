/* C names for a grammar's names. After the format's prefix, a type has a capital letter or an infix
 * such as "id_", which keeps it apart from every name in libc and in the generated code itself. */
#include "check.h"

#include <stdlib.h>

/* Keywords of C and C++, and lower-case macros of common headers and compilers. */
static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl complex concept const const_cast consteval"
    " constexpr constinit continue decltype default delete do double dynamic_cast else enum errno"
    " explicit export extern false float for friend goto i386 if imaginary inline int linux long"
    " math_errhandling mutable namespace new noexcept noreturn not not_eq nullptr operator or or_eq"
    " private protected public register reinterpret_cast requires restrict return sched_priority"
    " short signed sizeof static static_assert static_cast stderr stdin stdout struct switch"
    " template this thread_local throw true try typedef typeid typename typeof typeof_unqual union"
    " unix unsigned using virtual void volatile wchar_t while xor xor_eq has ";

/* Families of macros and of type names that a member must not hide. */
static const char *const reserved_starts[] = {"PRI", "SCN", "L_",  "P_",     "M_",  "SYS_",
                                              "st_", "sa_", "si_", "sigev_", "tg_", "TG_"};

void require_identifier(generation *run, const char *name, place at) {
    if (strpbrk(name, ".-"))
        refuse(run, at, "use '_' instead", "the name '%s' has a '.' or a '-'", name);
}

const char *c_member_name(generation *run, const char *name) {
    size_t size = strlen(name);
    bool reserved = strstr(reserved_words, arena_text(run, " %s ", name)) ||
                    !strpbrk(name, "abcdefghijklmnopqrstuvwxyz") ||
                    (size > 2 && !strcmp(name + size - 2, "_t"));
    for (size_t i = 0; i < TG_COUNT(reserved_starts); i++) {
        reserved |= !strncmp(name, reserved_starts[i], strlen(reserved_starts[i]));
    }
    return reserved ? arena_text(run, "%s_", name) : name;
}

const char *c_type_name(const grammar *self, const char *infix, const char *name) {
    return arena_text(self->run, "%s_%s%c%s", self->prefix, infix, *infix ? *name : *name & ~0x20,
                      name + 1);
}

typedef struct c_name {
    struct c_name *next;
    const char *text;
    place at;
} c_name;

static void add_c_name(const grammar *self, c_name **names, size_t *count, const char *text,
                       place at) {
    c_name *added = NEW(self->run, c_name);
    *added = (c_name){*names, text, at};
    *names = added;
    ++*count;
}

static int compare_c_names(const void *a, const void *b) {
    return strcmp(((const c_name *)a)->text, ((const c_name *)b)->text);
}

void check_c_names(const grammar *self) {
    c_name *names = NULL;
    size_t count = 0;
    add_c_name(self, &names, &count, c_type_name(self, "", "Unknown"), (place){0});
    EACH(record, each, self->records) {
        add_c_name(self, &names, &count, each->c_type, each->declared->name->at);
        add_c_name(self, &names, &count, arena_text(self->run, "as.%s", each->member),
                   each->declared->name->at);
    }
    EACH(type, each, self->types) {
        if (!each->declared || each->declared->kind != DECLARE_ENUM) continue;
        add_c_name(self, &names, &count, each->c_type, each->declared->name->at);
        EACH(word, value, each->values) {
            add_c_name(self, &names, &count,
                       arena_text(self->run, "%s_%s", each->c_type, value->text), value->at);
        }
    }
    c_name *sorted = arena_take(self->run, count * sizeof *sorted), *end = sorted;
    EACH(c_name, each, names) *end++ = *each;
    qsort(sorted, count, sizeof *sorted, compare_c_names);
    for (const c_name *name = sorted + 1; name < end; name++) {
        if (compare_c_names(name - 1, name)) continue;
        bool later = name->at.offset > name[-1].at.offset;
        refuse_again(self->run, name[later - 1].at, name[-later].at, "rename one of them",
                     "two names would both be '%s' in C", name->text);
    }
}
