/* Names of encodings, options and their values, as people spell them. */
#ifndef QDP_ENCODINGS_NAMES_H
#define QDP_ENCODINGS_NAMES_H

#include <stdbool.h>

/* Not tolower, which follows the locale. */
static inline int qdp_fold(char c) {
    if (c == '_') return '-';
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Whether two names are the same but for case, and for `_` against `-`. */
static inline bool qdp_names_match(const char *a, const char *b) {
    for (; *a == *b || qdp_fold(*a) == qdp_fold(*b); a++, b++)
        if (!*a) return true;
    return false;
}

#endif
