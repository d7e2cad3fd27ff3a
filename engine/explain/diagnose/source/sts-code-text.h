/* Words and numbers as Python spells them. Strings are (transfer full). */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* In a function whose `...` follow @format: sets @text to a new string. */
#define STS_FORMAT_INTO(text, format)                                                              \
    do {                                                                                           \
        va_list args;                                                                              \
        va_start(args, format);                                                                    \
        (text) = g_strdup_vprintf(format, args);                                                   \
        va_end(args);                                                                              \
    } while (0)

/* Whether a byte of UTF-8 can be part of a name. */
static inline bool sts_is_name_char(char c) {
    return g_ascii_isalnum(c) || c == '_' || (guchar)c >= 0x80;
}

/* @words: between spaces. */
bool sts_is_among(const char *word, const char *words);
/* "2, 3, 4" */
char *sts_join_ints(int count, const int64_t *values);
/* "(2, 3)", "(2,)" or "()" */
char *sts_format_tuple(int count, const int64_t *values);
/* As the arguments of view(): "2, 3", "2" or "()". */
char *sts_format_sizes(int count, const int64_t *values);
