/* Cutting a script into tokens and logical lines. */
#include <string.h>

#include "engine/explain/diagnose/source/sts-script.h"

#include "engine/explain/diagnose/source/sts-code-text.h"

typedef struct {
    const char *text;
    int at;
    GArray *tokens, *lines, *open;
    int line_start, first_token, comment;
    bool is_broken;
} Scanner;

static bool is_one_of(char c, const char *set) { return c != '\0' && strchr(set, c) != NULL; }

static void scan_string(Scanner *self) {
    const char *opening = self->text + self->at;
    int width = opening[1] == opening[0] && opening[2] == opening[0] ? 3 : 1;
    const char *p = opening + width;
    while (strncmp(p, opening, width) != 0) {
        if (*p == '\0' || (*p == '\n' && width == 1)) {
            self->is_broken = true;
            width = 0;
            break;
        }
        p += *p == '\\' && p[1] != '\0' ? 2 : 1;
    }
    self->at = (int)(p - self->text) + width;
}

static void scan_number(Scanner *self) {
    const char *p = self->text + self->at + 1;
    while (sts_is_name_char(*p) || *p == '.' || (is_one_of(*p, "+-") && is_one_of(p[-1], "eE")))
        p++;
    self->at = (int)(p - self->text);
}

static void scan_sign(Scanner *self) {
    char sign = self->text[self->at++];
    if (is_one_of(sign, "*/<>") && self->text[self->at] == sign)
        self->at++;
    if (is_one_of(sign, "=<>!+-*/%&|^@:") && self->text[self->at] == '=')
        self->at++;
}

static StsTokenKind scan_token(Scanner *self) {
    const char *start = self->text + self->at;
    if (g_ascii_isdigit(start[0]) || (start[0] == '.' && g_ascii_isdigit(start[1]))) {
        scan_number(self);
        return STS_TOKEN_NUMBER;
    }
    size_t prefix = strspn(start, "rRbBfFuU");
    if (prefix <= 2 && is_one_of(start[prefix], "'\"")) {
        self->at += (int)prefix;
        scan_string(self);
        return STS_TOKEN_STRING;
    }
    if (!sts_is_name_char(start[0])) {
        scan_sign(self);
        return STS_TOKEN_SIGN;
    }
    while (sts_is_name_char(self->text[self->at]))
        self->at++;
    return STS_TOKEN_NAME;
}

static void close_bracket(Scanner *self, StsToken *closing) {
    if (self->open->len == 0) {
        self->is_broken = true;
        return;
    }
    closing->partner = g_array_index(self->open, int, self->open->len - 1);
    g_array_set_size(self->open, self->open->len - 1);
    g_array_index(self->tokens, StsToken, closing->partner).partner = (int)self->tokens->len;
}

static void add_token(Scanner *self) {
    StsToken token = {.start = self->at, .partner = -1, .line = (int)self->lines->len};
    token.kind = scan_token(self);
    token.stop = self->at;
    int index = (int)self->tokens->len;
    if (is_one_of(self->text[token.start], "([{"))
        g_array_append_val(self->open, index);
    else if (is_one_of(self->text[token.start], ")]}"))
        close_bracket(self, &token);
    g_array_append_val(self->tokens, token);
}

static void end_line(Scanner *self) {
    if ((int)self->tokens->len > self->first_token) {
        StsScriptLine line = {
            .tokens = {self->first_token, (int)self->tokens->len},
            .start = self->line_start,
            .stop = self->at,
            .indent = (int)strspn(self->text + self->line_start, " \t"),
            .comment = self->comment,
        };
        g_array_append_val(self->lines, line);
    }
    self->first_token = (int)self->tokens->len;
    self->line_start = self->at + 1;
}

static void scan(Scanner *self) {
    for (char c; (c = self->text[self->at]) != '\0';) {
        if (c == '#') {
            self->comment = self->at;
            self->at += (int)strcspn(self->text + self->at, "\n");
        } else if (c == '\n') {
            if (self->open->len == 0)
                end_line(self);
            self->comment = -1;
            self->at++;
        } else if (c == '\\' && self->text[self->at + 1] == '\n') {
            self->at += 2;
        } else if (g_ascii_isspace(c)) {
            self->at++;
        } else {
            add_token(self);
        }
    }
    end_line(self);
    self->is_broken |= self->open->len > 0;
}

static void find_scopes(StsScript *self) {
    int scope = -1;
    for (int i = 0; i < self->n_lines; i++) {
        StsScriptLine *line = &self->lines[i];
        while (scope >= 0 && self->lines[scope].indent >= line->indent)
            scope = self->lines[scope].scope;
        line->scope = scope;
        int first = line->tokens.first;
        if (sts_script_is(self, first + sts_script_is(self, first, "async"), "def"))
            scope = i;
    }
}

static void find_rows(StsScript *self) {
    GArray *starts = g_array_new(FALSE, FALSE, sizeof(int));
    for (int at = 0; at <= self->length; at += (int)strcspn(self->text + at, "\n") + 1)
        g_array_append_val(starts, at);
    self->n_rows = (int)starts->len;
    self->row_starts = (void *)g_array_free(starts, FALSE);
}

static bool is_run_of(StsRecording *recording, const char *text) {
    return recording != NULL && sts_recording_get_n_sources(recording) > 0 &&
           g_str_equal(sts_recording_get_source(recording, 0)->text, text);
}

StsScript *sts_script_new(const char *text, StsRecording *recording) {
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int));
    Scanner scanner = {
        .text = text,
        .tokens = g_array_new(FALSE, FALSE, sizeof(StsToken)),
        .lines = g_array_new(FALSE, FALSE, sizeof(StsScriptLine)),
        .open = open,
        .comment = -1,
    };
    scan(&scanner);

    StsScript *self = g_new0(StsScript, 1);
    self->text = g_strdup(text);
    self->length = scanner.at;
    self->n_tokens = (int)scanner.tokens->len;
    self->tokens = (void *)g_array_free(scanner.tokens, FALSE);
    self->n_lines = (int)scanner.lines->len;
    self->lines = (void *)g_array_free(scanner.lines, FALSE);
    self->is_broken = scanner.is_broken;
    self->recording = is_run_of(recording, text) ? sts_recording_ref(recording) : NULL;
    find_scopes(self);
    find_rows(self);
    return self;
}

void sts_script_free(StsScript *self) {
    g_clear_pointer(&self->recording, sts_recording_unref);
    g_free(self->row_starts);
    g_free(self->lines);
    g_free(self->tokens);
    g_free(self->text);
    g_free(self);
}
