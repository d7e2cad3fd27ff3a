#include "ui/lesson/sts-cell-prose.h"

#include "engine/explain/cells/sts-prose.h"
#include "ui/model/sts-step-finder.h"

#define CODE_SPAN                                                                                  \
    "<span face='monospace' size='90%' bgcolor='gray' bgalpha='14%' allow_breaks='false'>"

char *sts_cell_dup_markup(const StsCell *cell, glong max_chars) {
    glong length = g_utf8_strlen(cell->prose, -1);
    g_autofree char *prose = g_utf8_substring(cell->prose, 0, MIN(length, max_chars));
    g_autofree char *plain = sts_prose_to_markup(prose);
    GString *markup = g_string_new(plain);
    g_string_replace(markup, "<tt>", CODE_SPAN, 0);
    g_string_replace(markup, "</tt>", "</span>", 0);
    return g_string_free(markup, FALSE);
}

int sts_workspace_find_calling_line(StsWorkspace *workspace, int index) {
    const StsStep *step = sts_recording_get_step(sts_workspace_get_recording(workspace), index);
    int line = step->n_frames > 0 && step->frames[0].span.file == 0
                   ? step->frames[0].span.line /* the caller, not a helper's own cell */
                   : sts_step_get_script_line(step);
    return sts_line_diff_to_new(sts_workspace_get_drift(workspace), line);
}
