#include "engine/formats/sts-csv.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Every cell leaves a comma behind, and the end of the row takes the last one back. That way an
 * empty first cell counts. */

/* Quotes alone do not stop a spreadsheet from evaluating "=…" or turning "3-4" into a date, but an
 * apostrophe in front does. */
static bool would_be_interpreted(const char *text) {
    const char *first = text;
    while (g_unichar_isspace(g_utf8_get_char(first)))
        first = g_utf8_next_char(first);
    gunichar character = g_utf8_get_char(first);
    if (character >= 0xFF01 && character <= 0xFF5E) /* full-width forms count as ASCII's */
        character -= 0xFF01 - '!';
    if (character != 0 && character < 128 && strchr("=+-@'#$0123456789", (int)character) != NULL)
        return true;
    bool is_number = (character == '.' || character == '(') && first[1] != '\0' &&
                     first[strspn(first, "(0123456789.,)")] == '\0';
    return is_number || *text == '\t' || *text == '\r' || g_ascii_strcasecmp(first, "true") == 0 ||
           g_ascii_strcasecmp(first, "false") == 0;
}

void sts_csv_add_text(GString *csv, const char *text) {
    if (text != NULL && *text != '\0') {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        g_string_append(csv, would_be_interpreted(valid) ? "\"'" : "\"");
        for (const char *at = valid; *at != '\0'; at++) {
            if (*at == '"')
                g_string_append_c(csv, '"');
            g_string_append_c(csv, *at);
        }
        g_string_append_c(csv, '"');
    }
    g_string_append_c(csv, ',');
}

void sts_csv_add_number(GString *csv, double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isfinite(value))
        g_string_append(csv, g_ascii_formatd(text, sizeof text, "%.15g", value));
    g_string_append_c(csv, ',');
}

void sts_csv_end_row(GString *csv) {
    if (csv->len > 0 && csv->str[csv->len - 1] == ',')
        g_string_truncate(csv, csv->len - 1);
    g_string_append(csv, "\r\n");
}
