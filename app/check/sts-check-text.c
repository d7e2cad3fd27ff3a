/* Only a finding's first line starts in the first column, in the form that editors know from
 * compilers, and its severity is not translated. */
#include <glib/gi18n-lib.h>
#include <stdio.h>

#include "app/check/sts-check.h"
#include "app/sts-terminal.h"
#include "engine/explain/diagnose/sts-line-diff.h"
#include "engine/record/sts-source.h"

typedef struct {
    const StsRecording *recording;
    const char *script_path;
} Report;

G_GNUC_PRINTF(1, 2) static void print_line(const char *format, ...) {
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *escaped = sts_terminal_escape(g_strdelimit(text, "\n", ' '));
    puts(g_strchomp(escaped));
}

static const char *get_path(const Report *self, int file) {
    return file == 0 && self->script_path != NULL
               ? self->script_path
               : sts_recording_get_source(self->recording, file)->path;
}

/* Returns: (transfer full) (nullable): the first line of @span. */
static char *dup_line(const Report *self, const StsSpan *span) {
    const char *text = sts_recording_get_source(self->recording, span->file)->text;
    const char *line = span->line > 0 ? sts_source_locate(text, span->line, 0) : NULL;
    return line != NULL ? g_strndup(line, strcspn(line, "\n")) : NULL;
}

static void print_excerpt(const char *line, const StsSpan *span) {
    const char *start = sts_source_locate(line, 1, span->column);
    const char *end = span->end_line == span->line ? sts_source_locate(line, 1, span->end_column)
                                                   : line + strlen(line);
    const char *shown = MIN(line + strspn(line, " \t"), start);
    g_autoptr(GString) marks = g_string_new(NULL);
    for (const char *at = shown; at < end; at = g_utf8_next_char(at))
        for (int i = g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1; i > 0; i--)
            g_string_append_c(marks, at >= start ? '~' : *at == '\t' ? '\t' : ' ');
    print_line("%6d | %s", span->line, shown);
    if (start < end)
        print_line("%6s | %s", "", marks->str);
}

static void print_trail(const Report *self, const StsFinding *finding, const StsTrail *trail) {
    print_line("  %s", trail->title);
    g_autoptr(StsTable) table = sts_table_new();
    for (guint i = 0; i < trail->clues->len; i++) {
        const StsClue *clue = trail->clues->pdata[i];
        g_autofree char *file = g_path_get_basename(get_path(self, clue->span.file));
        g_autofree char *place = clue->span.line <= 0 ? g_strdup(_("hint"))
                                 : clue->span.file == finding->span.file
                                     ? g_strdup_printf(_("line %d"), clue->span.line)
                                     : g_strdup_printf("%s:%d", file, clue->span.line);
        sts_table_add_row(table);
        sts_table_add_cell(table, "    %s", place);
        sts_table_add_cell(table, "%s", clue->text);
    }
    sts_table_print(table);
}

static void print_fix(const Report *self, const StsFinding *finding, const StsFix *fix) {
    if (fix->state == STS_FIX_FAILS)
        return;
    g_autofree char *heading = fix->state == STS_FIX_WORKS
                                   ? g_strdup_printf(_("Fix: %s"), fix->title)
                                   : g_strdup_printf(_("Untried fix: %s"), fix->title);
    print_line("  %s", heading);
    if (fix->detail != NULL)
        print_line("    %s", fix->detail);
    if (fix->file != finding->span.file)
        print_line("    --- %s", get_path(self, fix->file));
    g_autoptr(StsLineChanges) diff = sts_line_changes_new(
        sts_recording_get_source(self->recording, fix->file)->text, fix->source);
    for (guint i = 0; i < diff->changes->len; i++) {
        const StsLineChange *change = &g_array_index(diff->changes, StsLineChange, i);
        print_line("%6d %c %s", change->line, change->is_added ? '+' : '-', change->text);
    }
    if (fix->outcome != NULL)
        print_line("    %s%s", fix->state == STS_FIX_WORKS ? "✓ " : "", fix->outcome);
}

static void print_finding(const Report *self, const StsFinding *finding) {
    const StsSpan *span = &finding->span;
    g_autofree char *line = dup_line(self, span);
    long n_before =
        line != NULL ? g_utf8_pointer_to_offset(line, sts_source_locate(line, 1, span->column)) : 0;
    const char *severity = finding->severity == STS_FINDING_ERROR ? "error" : "warning";
    print_line("%s:%d:%ld: %s: %s [%s]", get_path(self, span->file), MAX(span->line, 1),
               n_before + 1, sts_finding_is_our_gap(finding) ? "note" : severity, finding->title,
               finding->kind);
    if (line != NULL)
        print_excerpt(line, span);
    print_line("  %s", finding->message);
    /* Where no cause was found, the message is the exception's own. */
    if (finding->exception != NULL && finding->exception_message != NULL &&
        !(g_str_equal(finding->kind, STS_KIND_OTHER_ERROR) &&
          strstr(finding->message, finding->exception_message) != NULL))
        print_line("  %s: %s", finding->exception, finding->exception_message);
    sts_check_print_diagram(finding);
    for (guint i = 0; i < finding->trails->len; i++)
        print_trail(self, finding, finding->trails->pdata[i]);
    for (guint i = 0; i < finding->fixes->len; i++)
        print_fix(self, finding, finding->fixes->pdata[i]);
}

void sts_check_print_text(const StsRecording *recording, const GPtrArray *findings,
                          const char *script_path) {
    for (guint i = 0; i < findings->len; i++) {
        if (i > 0)
            putchar('\n');
        print_finding(&(Report){recording, script_path}, findings->pdata[i]);
    }
}
