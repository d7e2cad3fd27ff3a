#include "app/worker/kernel/sts-kernel-log.h"

#include <stdlib.h>
#include <string.h>

#include "app/worker/kernel/sts-nvrtc.h"

#define MAX_COMPLAINTS 20
#define QUOTE_INDENT 2
/* How many lines either side tell apart the places that a line is like. */
#define REACH 60
/* Lines such as "}" are like too many others to show a place by themselves. */
#define TELLING_LENGTH 4

static void clear_complaint(void *complaint) { g_free(((StsComplaint *)complaint)->message); }

static int errors_first(const void *a, const void *b) {
    return ((const StsComplaint *)b)->is_error - ((const StsComplaint *)a)->is_error;
}

/* The quoted line comes first, and then one with a caret. */
static int read_caret(char **lines) {
    if (lines[0] == NULL || lines[1] == NULL)
        return -1;
    const size_t indent = strspn(lines[1], " \t");
    return g_str_equal(lines[1] + indent, "^") ? MAX((int)indent - QUOTE_INDENT, 0) : -1;
}

static StsComplaint read_complaint(const GMatchInfo *match, char **following) {
    g_autofree char *file = g_match_info_fetch_named(match, "file");
    g_autofree char *line = g_match_info_fetch_named(match, "line");
    g_autofree char *kind = g_match_info_fetch_named(match, "kind");
    g_autofree char *text = g_match_info_fetch_named(match, "text");
    StsComplaint self = {!g_str_equal(kind, "warning"), g_str_equal(file, "__nv_name_map"),
                         .column = -1};
    if (g_str_equal(file, STS_NVRTC_SOURCE_NAME)) {
        self.line = (int)strtol(line, NULL, 10);
        self.column = read_caret(following);
    }
    bool is_in_header = *file != '\0' && self.line == 0 && !self.is_about_name;
    self.message =
        is_in_header ? g_strdup_printf("%s:%s: %s", file, line, text) : g_steal_pointer(&text);
    return self;
}

GArray *sts_kernel_log_parse(const char *log) {
    g_autoptr(GRegex) pattern =
        g_regex_new("^(?:(?<file>\\S.*?)\\((?<line>\\d{1,9})\\):|nvrtc:|ptxas\\b.*?) "
                    "(?:catastrophic )?(?<kind>error|warning|fatal)(?: #[-\\w]+)? *: (?<text>.*)",
                    0, 0, NULL);
    GArray *complaints = g_array_new(FALSE, FALSE, sizeof(StsComplaint));
    g_array_set_clear_func(complaints, clear_complaint);
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, *line, 0, &match))
            continue;
        StsComplaint complaint = read_complaint(match, line + 1);
        g_array_append_val(complaints, complaint);
    }
    g_array_sort(complaints, errors_first);
    return g_array_set_size(complaints, MIN(complaints->len, MAX_COMPLAINTS));
}

typedef struct {
    GStrv whole, bare; /* the second without their margins */
    GStrv *pieces;     /* of a script: each bare line, cut where a value may be filled in */
    int count;
} Lines;

/* At "{name}" and "%s". Returns: (transfer full) */
static GStrv split_at_fields(const char *line) {
    static GRegex *field;
    if (field == NULL)
        field = g_regex_new("\\{[A-Za-z_][^{};]*\\}|%[sd]", G_REGEX_RAW, 0, NULL);
    return g_regex_split(field, line, 0);
}

/* @is_script: f-strings double their braces, and other strings their backslashes. */
static Lines split_lines(const char *text, bool is_script) {
    Lines self = {g_strsplit(text, "\n", -1)};
    self.count = (int)g_strv_length(self.whole);
    self.bare = g_new0(char *, self.count + 1);
    self.pieces = g_new0(GStrv, self.count);
    for (int i = 0; i < self.count; i++) {
        GString *line = g_string_new(self.whole[i]);
        static const char *const doubles[] = {"{{", "}}", "\\\\"};
        for (size_t j = 0; is_script && j < G_N_ELEMENTS(doubles); j++)
            g_string_replace(line, doubles[j], doubles[j] + 1, 0);
        if (is_script)
            g_string_replace(line, "\\\"", "\"", 0);
        self.bare[i] = g_strstrip(g_string_free(line, FALSE));
        if (is_script)
            self.pieces[i] = split_at_fields(self.bare[i]);
    }
    return self;
}

static void clear_lines(Lines *self) {
    g_strfreev(self->whole);
    g_strfreev(self->bare);
    for (int i = 0; i < self->count; i++)
        g_strfreev(self->pieces[i]);
    g_free(self->pieces);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lines, clear_lines)

/* Whether @code is @pieces with something filled in between them. */
static bool is_filled_in(const char *code, GStrv pieces) {
    if (pieces[0] == NULL || pieces[1] == NULL || !g_str_has_prefix(code, pieces[0]))
        return false;
    size_t n_matched = 0;
    for (; *pieces != NULL; pieces++) {
        if ((code = strstr(code, *pieces)) == NULL)
            return false;
        code += strlen(*pieces);
        n_matched += strlen(*pieces);
    }
    return n_matched >= TELLING_LENGTH;
}

/* Being equal counts for more, since a line that lacks its semicolon is part of the right one. */
static int rate_line(const char *code, const Lines *script, int place) {
    const char *written = script->bare[place];
    if (*code == '\0')
        return 0;
    if (g_str_equal(code, written))
        return 3;
    const bool is_part = strlen(code) >= TELLING_LENGTH && strstr(written, code) != NULL;
    return is_part || is_filled_in(code, script->pieces[place]) ? 2 : 0;
}

static int rate_place(const Lines *code, int line, const Lines *script, int place) {
    int rating = 0, n_near = 0;
    for (int step = MAX(-REACH, -MIN(line, place));
         step <= REACH && line + step < code->count && place + step < script->count; step++) {
        const int likeness = rate_line(code->bare[line + step], script, place + step);
        rating += likeness * (step == 0 ? 8 * REACH : REACH + 1 - ABS(step));
        n_near += likeness > 0 && ABS(step) <= 2;
    }
    return rate_line(code->bare[line], script, place) > 0 || n_near >= 2 ? rating : 0;
}

static bool is_word_byte(char c) { return g_ascii_isalnum(c) || c == '_' || c < 0; }

static size_t measure_token(const char *at) {
    size_t length = 1;
    while (is_word_byte(*at) && is_word_byte(at[length]))
        length++;
    return length;
}

static bool is_token_at(const char *line, size_t at, const char *token, size_t length) {
    return strncmp(line + at, token, length) == 0 && measure_token(line + at) == length &&
           (at == 0 || !is_word_byte(*token) || !is_word_byte(line[at - 1]));
}

/* Of the tokens in @written that equal the one at @column of @code, the one whose surroundings
 * agree furthest. Returns: its column, or -1. */
static int find_token(const char *code, size_t column, const char *written) {
    const size_t length = measure_token(code + column);
    int best = -1;
    size_t most = 0;
    for (size_t at = 0; written[at] != '\0'; at++) {
        if (!is_token_at(written, at, code + column, length))
            continue;
        size_t before = 0, after = 0;
        while (before < MIN(at, column) && code[column - before - 1] == written[at - before - 1])
            before++;
        while (code[column + after] != '\0' && code[column + after] == written[at + after])
            after++;
        if (before + after > most) {
            most = before + after;
            best = (int)at;
        }
    }
    return best;
}

static void find_columns(const char *code, int column, const char *written, StsSpan *span) {
    size_t end = strlen(code);
    while (end > 0 && g_ascii_isspace(code[end - 1]))
        end--;
    if (column >= 0 && end > 0) {
        /* A caret past the end of the line is about its last token. */
        size_t start = MIN((size_t)column, end - 1);
        while (start > 0 && is_word_byte(code[start]) && is_word_byte(code[start - 1]))
            start--;
        span->column = find_token(code, start, written);
        span->end_column = span->column + (int)measure_token(code + start);
        if (span->column >= 0)
            return;
    }
    span->column = (int)strspn(written, " \t");
    span->end_column = (int)strlen(written);
}

int sts_kernel_log_find_place(const StsComplaint *complaint, const char *source, const char *text,
                              int file, int call_line, StsSpan *span) {
    g_auto(Lines) code = split_lines(source, false), script = split_lines(text, true);
    int line = MIN(complaint->line, code.count) - 1, best = 0, place = 0;
    /* A brace that is never closed is missed at the end of the source. */
    while (line > 0 && *code.bare[line] == '\0')
        line--;
    for (int at = 0; line >= 0 && at < script.count; at++) {
        const int rating = rate_place(&code, line, &script, at);
        if (rating > best || (rating == best && at < call_line)) {
            best = rating;
            place = at;
        }
    }
    if (best == 0)
        return 0;
    *span = (StsSpan){file, place + 1, 0, place + 1, 0};
    find_columns(code.whole[line], line + 1 == complaint->line ? complaint->column : G_MAXINT,
                 script.whole[place], span);
    return best;
}
