#include "ui/lesson/sts-cell-marks.h"

#include "engine/explain/cells/sts-cells.h"
#include "engine/explain/cells/sts-exercises.h"
#include "ui/panes/sts-script-view.h"

#define HEADING_TAG "sts-heading"
#define TINT 0.13

static const StsRecording *find_judged_run(StsWorkspace *workspace) {
    StsRecording *outcome = sts_workspace_get_outcome(workspace);
    if (outcome != NULL && sts_recording_get_ending(outcome) != STS_ENDING_SYNTAX_ERROR)
        return outcome;
    return sts_workspace_get_recording(workspace);
}

GPtrArray *sts_workspace_dup_exercises(StsWorkspace *workspace) {
    GPtrArray *exercises = sts_exercises_find(sts_workspace_get_shown_text(workspace));
    const StsRecording *run = exercises->len > 0 ? find_judged_run(workspace) : NULL;
    if (run != NULL)
        sts_exercises_take_verdicts(exercises, run);
    return exercises;
}

/* Returns: (transfer none): the tag called @name, on no text. */
static GtkTextTag *reset_tag(GtkTextBuffer *buffer, const char *name, StsColour background) {
    GtkTextTag *tag = gtk_text_tag_table_lookup(gtk_text_buffer_get_tag_table(buffer), name);
    if (tag == NULL)
        tag = gtk_text_buffer_create_tag(buffer, name, NULL);
    GtkTextIter start, end;
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_text_buffer_remove_tag(buffer, tag, &start, &end);
    GdkRGBA rgba = sts_colour_to_rgba(background);
    g_object_set(tag, "paragraph-background-rgba", &rgba, NULL);
    return tag;
}

static void tag_line(GtkTextBuffer *buffer, GtkTextTag *tag, int line) {
    GtkTextIter start, end;
    sts_buffer_get_iter_at_place(buffer, &start, line, 0);
    sts_buffer_get_iter_at_place(buffer, &end, line, G_MAXINT);
    gtk_text_buffer_apply_tag(buffer, tag, &start, &end);
}

static GtkTextBuffer *get_shown_buffer(StsWorkspace *workspace) {
    GtkSourceBuffer *pending = sts_workspace_get_pending_buffer(workspace);
    return GTK_TEXT_BUFFER(pending != NULL ? pending : sts_workspace_get_buffer(workspace));
}

/* A buffer that never had cells is left alone, so that other scripts pay nothing. */
static bool has_been_marked(GtkTextBuffer *buffer) {
    return gtk_text_tag_table_lookup(gtk_text_buffer_get_tag_table(buffer), HEADING_TAG) != NULL;
}

static void mark_answers(StsWorkspace *workspace) {
    GtkTextBuffer *buffer = get_shown_buffer(workspace);
    if (!has_been_marked(buffer))
        return;
    const StsPalette *palette = sts_current_palette();
    GtkTextTag *right = reset_tag(buffer, "sts-right", sts_colour_fade(palette->success, TINT));
    GtkTextTag *wrong = reset_tag(buffer, "sts-wrong", sts_colour_fade(palette->error, TINT));
    g_autoptr(GPtrArray) exercises = sts_workspace_dup_exercises(workspace);
    for (guint i = 0; i < exercises->len; i++) {
        const StsExercise *exercise = exercises->pdata[i];
        bool is_right = exercise->state == STS_EXERCISE_RIGHT;
        if (exercise->answer_line > 0 && (is_right || exercise->state == STS_EXERCISE_WRONG))
            tag_line(buffer, is_right ? right : wrong, exercise->answer_line);
    }
}

static void mark_cells(StsWorkspace *workspace) {
    GtkTextBuffer *buffer = get_shown_buffer(workspace);
    g_autoptr(GPtrArray) cells = sts_cells_parse(sts_workspace_get_shown_text(workspace));
    if (cells->len == 0 && !has_been_marked(buffer))
        return;
    StsColour ink = sts_current_palette()->ink;
    GtkTextTag *heading = reset_tag(buffer, HEADING_TAG, sts_colour_fade(ink, 0.07));
    GdkRGBA rgba = sts_colour_to_rgba(ink);
    g_object_set(heading, "foreground-rgba", &rgba, "weight", PANGO_WEIGHT_BOLD, "family",
                 "sans-serif", "pixels-above-lines", 3, "pixels-below-lines", 4, NULL);
    for (guint i = 0; i < cells->len; i++)
        tag_line(buffer, heading, ((const StsCell *)cells->pdata[i])->line);
    mark_answers(workspace);
}

void sts_cell_marks_follow(StsWorkspace *workspace) {
    g_signal_connect(workspace, "text-changed", G_CALLBACK(mark_cells), NULL);
    g_signal_connect(workspace, "pending-changed", G_CALLBACK(mark_cells), NULL);
    g_signal_connect(workspace, "state-changed", G_CALLBACK(mark_answers), NULL);
    sts_style_follow(workspace, G_CALLBACK(mark_cells));
}
