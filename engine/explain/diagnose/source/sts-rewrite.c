/* The functions of sts-expr.h that give a new file. */
#include <string.h>

#include "engine/explain/diagnose/source/sts-expr.h"

#include "engine/explain/diagnose/source/sts-code-text.h"

static int start_of(StsExpr self) { return self.script->tokens[self.first].start; }
static int stop_of(StsExpr self) { return self.script->tokens[self.end - 1].stop; }

static const StsScriptLine *line_of(StsExpr self) {
    return &self.script->lines[self.script->tokens[self.first].line];
}

static char *splice(const StsScript *script, int start, int stop, const char *text) {
    return g_strdup_printf("%.*s%s%s", start, script->text, text, script->text + stop);
}

char *sts_expr_replace(StsExpr self, const char *format, ...) {
    if (!sts_expr_exists(self))
        return NULL;
    g_autofree char *text = NULL;
    STS_FORMAT_INTO(text, format);
    return splice(self.script, start_of(self), stop_of(self), text);
}

char *sts_expr_wrap(StsExpr self, const char *before, const char *after) {
    g_autofree char *text = sts_expr_dup_text(self);
    return text != NULL ? sts_expr_replace(self, "%s%s%s", before, text, after) : NULL;
}

char *sts_expr_append(StsExpr self, const char *format, ...) {
    if (!sts_expr_exists(self))
        return NULL;
    g_autofree char *text = NULL;
    STS_FORMAT_INTO(text, format);
    StsExpr grouped = {self.script, self.first - 1, self.end + 1};
    if (!sts_expr_is_primary(self) && sts_script_is(self.script, grouped.first, "(") &&
        self.script->tokens[grouped.first].partner == self.end &&
        (grouped.first == line_of(self)->tokens.first ||
         sts_script_is_any(self.script, grouped.first - 1, "( [ , = + - * / @ return")))
        self = grouped;
    bool is_bare = sts_expr_is_primary(self);
    g_autofree char *after = g_strconcat(is_bare ? "" : ")", text, NULL);
    return sts_expr_wrap(self, is_bare ? "" : "(", after);
}

char *sts_expr_set_argument(StsExpr call, int position, const char *keyword, const char *value) {
    StsExpr given = sts_expr_get_argument(call, position, keyword);
    if (sts_expr_exists(given) || keyword == NULL || !sts_expr_exists(sts_expr_get_callee(call)))
        return sts_expr_replace(given, "%s", value);
    StsExpr last = sts_expr_get_item(call, sts_expr_count_items(call) - 1);
    if (!sts_expr_exists(last))
        return sts_expr_set_inside(call, "%s=%s", keyword, value);
    g_autofree char *more = g_strconcat(", ", keyword, "=", value, NULL);
    return sts_expr_wrap(last, "", more);
}

char *sts_expr_set_inside(StsExpr call, const char *format, ...) {
    if (!sts_expr_is_primary(call) || call.script->tokens[call.end - 1].partner < 0)
        return NULL;
    g_autofree char *text = NULL;
    STS_FORMAT_INTO(text, format);
    const StsToken *close = &call.script->tokens[call.end - 1];
    return splice(call.script, call.script->tokens[close->partner].stop, close->start, text);
}

static bool is_alone_on_line(StsExpr self) {
    return sts_expr_equal(sts_expr_get_statement(self),
                          sts_expr_at(self.script, line_of(self)->tokens));
}

/* @before and @after go around each line of @code. */
static char *indent_like(const StsScript *script, const StsScriptLine *line, const char *code,
                         const char *before, const char *after) {
    g_auto(GStrv) rows = g_strsplit(code, "\n", -1);
    GString *text = g_string_new(NULL);
    for (char **row = rows; *row != NULL; row++)
        g_string_append_printf(text, "%s%.*s%s%s", before, line->indent, script->text + line->start,
                               *row, after);
    return g_string_free(text, FALSE);
}

char *sts_expr_insert_before(StsExpr self, const char *code) {
    if (!sts_expr_exists(self) ||
        sts_script_is_any(self.script, line_of(self)->tokens.first, "elif else except finally"))
        return NULL;
    if (!is_alone_on_line(self)) {
        g_autofree char *joined = g_strconcat(code, "; ", NULL);
        return strchr(code, '\n') ? NULL : sts_expr_wrap(sts_expr_get_statement(self), joined, "");
    }
    const StsScriptLine *line = line_of(self);
    g_autofree char *text = indent_like(self.script, line, code, "", "\n");
    return splice(self.script, line->start, line->start, text);
}

char *sts_expr_insert_after(StsExpr self, const char *code) {
    if (!sts_expr_exists(self))
        return NULL;
    const StsScript *script = self.script;
    StsExpr statement = sts_expr_get_statement(self);
    bool is_header = sts_script_is(script, statement.end - 1, ":");
    if (is_header)
        return statement.end < script->n_tokens
                   ? sts_expr_insert_before((StsExpr){script, statement.end, statement.end + 1},
                                            code)
                   : NULL;
    if (!is_alone_on_line(self)) {
        g_autofree char *joined = g_strconcat("; ", code, NULL);
        return strchr(code, '\n') ? NULL : sts_expr_wrap(statement, "", joined);
    }
    const StsScriptLine *line = line_of(self);
    g_autofree char *text = indent_like(script, line, code, "\n", "");
    return splice(script, line->stop, line->stop, text);
}

static char *dup_indent_unit(const StsScript *script) {
    for (int i = 0; i < script->n_lines; i++)
        if (script->lines[i].indent > 0)
            return g_strndup(script->text + script->lines[i].start, script->lines[i].indent);
    return g_strdup("    ");
}

char *sts_expr_enclose(StsExpr first, StsExpr last, const char *header) {
    if (!sts_expr_exists(first) || first.script != last.script || first.first > last.first ||
        !is_alone_on_line(first) || !is_alone_on_line(last))
        return NULL;
    const StsScript *script = first.script;
    const StsScriptLine *from = line_of(first), *to = line_of(last);
    while (to + 1 < script->lines + script->n_lines && to[1].indent > from->indent)
        to++;
    g_autofree char *unit = dup_indent_unit(script);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%.*s%s\n%s", from->indent, script->text + from->start, header, unit);
    for (int at = from->start; at < to->stop; at++) {
        g_string_append_c(text, script->text[at]);
        if (script->text[at] == '\n' && script->text[at + 1] != '\n')
            g_string_append(text, unit);
    }
    return splice(script, from->start, to->stop, text->str);
}

char *sts_expr_remove_statement(StsExpr self) {
    if (!sts_expr_exists(self))
        return NULL;
    const StsScript *script = self.script;
    const StsScriptLine *line = line_of(self);
    bool opens_block = line > script->lines && line[-1].indent < line->indent;
    bool ends_block = line + 1 == script->lines + script->n_lines || line[1].indent < line->indent;
    if (!is_alone_on_line(self) || (opens_block && ends_block))
        return sts_expr_replace(sts_expr_get_statement(self), "pass");
    return splice(script, line->start, MIN(line->stop + 1, script->length), "");
}

/* The bytes of the script that a rewriting replaces, and how many it puts there. */
typedef struct {
    int start, stop, length;
    const char *text;
} Change;

static Change find_change(const StsScript *script, const char *text) {
    int length = (int)strlen(text), start = 0, tail = 0, shorter = MIN(length, script->length);
    while (start < shorter && text[start] == script->text[start])
        start++;
    while (start + tail < shorter &&
           text[length - 1 - tail] == script->text[script->length - 1 - tail])
        tail++;
    return (Change){start, script->length - tail, length - tail - start, text};
}

char *sts_expr_combine(StsExpr self, char *one, char *other) {
    char *both = NULL;
    if (sts_expr_exists(self) && one != NULL && other != NULL) {
        Change a = find_change(self.script, one), b = find_change(self.script, other);
        Change early = a.start <= b.start ? a : b, late = a.start <= b.start ? b : a;
        if (early.stop <= late.start)
            both = g_strdup_printf("%.*s%s", early.start + early.length, early.text,
                                   late.text + early.stop);
    }
    g_free(one);
    g_free(other);
    return both;
}
