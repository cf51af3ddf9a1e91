#include "runtime/base/text.h"

#include <tracegram/internal/scalar.h>

/* Only the last `*` is ever retried. */
bool tg_matches(tg_string text, tg_string pattern) {
    size_t at = 0, next = 0, after_star = 0, retry_at = 0;
    while (at < text.size) {
        bool has_pattern = next < pattern.size;
        if (has_pattern && pattern.data[next] == '*') {
            after_star = ++next;
            retry_at = at;
        } else if (has_pattern && pattern.data[next] == '?') {
            size_t size = tg_utf8_size(text.data + at, text.data + text.size);
            at += size ? size : 1;
            next++;
        } else if (has_pattern && pattern.data[next] == text.data[at]) {
            at++;
            next++;
        } else if (after_star) {
            if (after_star == pattern.size) return true;
            size_t size = tg_utf8_size(text.data + retry_at, text.data + text.size);
            at = retry_at += size ? size : 1;
            next = after_star;
        } else {
            return false;
        }
    }
    while (next < pattern.size && pattern.data[next] == '*') next++;
    return next == pattern.size;
}
