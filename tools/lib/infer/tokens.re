/* What stands at a place in a line. A time comes with its spelling for `as`. */
#include "infer.h"

/*!re2c
    re2c:define:YYCTYPE = "unsigned char";
    re2c:define:YYCURSOR = at;
    re2c:define:YYMARKER = marker;
    re2c:flags:tags = 1;
    re2c:yyfill:enable = 0;

    blank = [ \t];
    digit = [0-9];
    letter = [A-Za-z\x80-\xff];
    inner = [^ \t\n()[\]{}<>,;=|:"];
    stop = [^] \ inner | ".";
    atom = ((inner | "://")* (inner \ [.]));

    year = "19" digit{2} | "2" [01] digit{2};
    month = "0" [1-9] | "1" [0-2];
    day = "0" [1-9] | [12] digit | "3" [01];
    low = "0"? [1-9] | "1" [0-2];
    high = "1" [3-9] | "2" digit | "3" [01];
    month_name = "Jan" | "Feb" | "Mar" | "Apr" | "May" | "Jun" | "Jul" | "Aug" | "Sep" | "Oct" | "Nov" | "Dec";
    weekday = "Mon" | "Tue" | "Wed" | "Thu" | "Fri" | "Sat" | "Sun";
    hour = [01] digit | "2" [0-3];
    sixty = [0-5] digit;
    clock = hour ":" sixty ":" sixty ("." digit+)?;
    half_day = low ":" sixty;
    am_pm = " " [AP] "M";
    offset = [+-] hour ":"? sixty;

    level = 'trace' | 'debug' | 'info' | 'notice' | 'warn' 'ing'? | 'err' 'or'? | 'severe' | 'crit' 'ical'?
          | 'fatal' | 'alert' | 'emerg' | 'panic';
    unit = [mun]? "s" | [kKMGT]? "i"? "B" | "%";
*/

/* Each piece of a time passes its text and adds its spelling, or returns false. */
#define SPELLED(text) return strcat(self->spelling, text), self->end = at, true

static bool pass_date(token *self) {
    const char *at = self->end, *marker;
    /*!re2c
        year "-" month "-" day                                       { SPELLED("%F"); }
        year "/" month "/" day                                       { SPELLED("%Y/%m/%d"); }
        year "." month "." day                                       { SPELLED("%Y.%m.%d"); }
        year month day / [T _-] hour ":"                             { SPELLED("%Y%m%d"); }
        day "." month "." year / [^0-9]                              { SPELLED("%d.%m.%Y"); }
        high "/" low "/" year / [^0-9]                               { SPELLED("%-d/%-m/%Y"); }
        low "/" high "/" year / [^0-9]                               { SPELLED("%-m/%-d/%Y"); }
        low "/" low "/" year / [^0-9]        { self->is_ambiguous = true; SPELLED("%-m/%-d/%Y"); }
        day "/" month_name "/" year                                  { SPELLED("%d/%b/%Y"); }
        day "-" month_name "-" year                                  { SPELLED("%d-%b-%Y"); }
        day " " month_name " " year                                  { SPELLED("%d %b %Y"); }
        weekday ", " day " " month_name " " year                     { SPELLED("%a, %d %b %Y"); }
        weekday " " month_name " " (day | " " digit) " " clock " " year { SPELLED("%a %b %e %T %Y"); }
        digit{2} month day " " hour sixty sixty / [^0-9]             { SPELLED("%y%m%d %H%M%S"); }
        *                                                            { return false; }
    */
}

static bool pass_joint(token *self) {
    const char *at = self->end, *marker;
    /*!stags:re2c:joint format = "const char *@@ = NULL;"; */
    /*!re2c:joint
        [T ] / hour ":" sixty  { SPELLED("%t"); }
        " " / half_day         { SPELLED("%t"); }
        "  " / clock           { SPELLED("  "); }
        ":" / clock            { SPELLED(":"); }
        "-" / clock            { SPELLED("-"); }
        "_" / clock            { SPELLED("_"); }
        *                      { return false; }
    */
}

static bool pass_clock(token *self, bool has_date) {
    const char *at = self->end, *marker;
    /*!re2c
        clock / [^0-9]                                       { SPELLED("%T"); }
        hour ":" sixty ":" sixty "," digit{3} / [^0-9]       { SPELLED("%T,%f"); }
        half_day ":" sixty ("." digit+)? am_pm / [^A-Za-z]   { SPELLED("%-I:%M:%S %p"); }
        half_day am_pm / [^A-Za-z]                           { SPELLED("%-I:%M %p"); }
        hour ":" sixty                                       { if (has_date) SPELLED("%H:%M"); return false; }
        *                                                    { return false; }
    */
}

static bool pass_zone(token *self) {
    const char *at = self->end, *marker;
    /*!re2c
        "Z" | offset | [+-] hour  { SPELLED("%z"); }
        " " offset / [^0-9]       { SPELLED(" %z"); }
        *                         { return false; }
    */
}

static bool pass_time(token *self) {
    if (!pass_date(self)) return pass_clock(self, false);
    token date = *self;
    if (pass_joint(self) && pass_clock(self, true))
        pass_zone(self);
    else
        *self = date;
    return true;
}

#define FOUND(what, means) return self->end = at, self->meaning = (means), (what)

static token_kind pass_other(token *self) {
    const char *at = self->end, *marker;
    /*!stags:re2c:other format = "const char *@@ = NULL;"; */
    /*!re2c:other
        blank* / "\n"                                  { FOUND(TOKEN_END, NULL); }
        blank+                                         { FOUND(TOKEN_BLANKS, NULL); }
        ["] ([^"\\\n] | "\\" [^\n])* ["]               { FOUND(TOKEN_QUOTED, NULL); }
        [!-/:-@[-`{-~]                                 { FOUND(TOKEN_MARK, NULL); }
        level                                          { FOUND(TOKEN_WORD, "level"); }
        month_name                                     { FOUND(TOKEN_VALUE, "month"); }
        weekday                                        { FOUND(TOKEN_VALUE, "weekday"); }
        "true" | "false"                               { FOUND(TOKEN_VALUE, NULL); }
        digit+ ("." digit+)? / unit stop               { FOUND(TOKEN_VALUE, NULL); }
        digit+ ("." digit+){3}                         { FOUND(TOKEN_VALUE, "address"); }
        digit{2} [/-] digit{2} ([/-] digit{2,4})?      { FOUND(TOKEN_VALUE, "date"); }
        "/" letter atom?                               { FOUND(TOKEN_VALUE, "path"); }
        "_"* letter (digit? [_.$'*-]* letter)* [*!?]?  { FOUND(TOKEN_WORD, NULL); }
        atom                                           { FOUND(TOKEN_VALUE, NULL); }
        // Cut into marks, these two would be scanned once for each.
        "."{4,} | ["] ([^"\\\n] | "\\" [^\n])+         { FOUND(TOKEN_VALUE, NULL); }
        *                                              { FOUND(TOKEN_VALUE, NULL); }
    */
}

token token_at(const char *at) {
    enum { LONGEST_WORD = 64 };
    token found = {.end = at};
    found.kind = pass_time(&found) ? TOKEN_TIME : pass_other(&found);
    if (found.is_ambiguous) found.meaning = "date";
    found.text = text_between(at, found.end);
    if (found.kind == TOKEN_WORD && found.text.size > LONGEST_WORD) found.kind = TOKEN_VALUE;
    return found;
}
