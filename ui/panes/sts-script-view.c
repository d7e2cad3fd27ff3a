#include "ui/panes/sts-script-view.h"

#include <glib/gi18n-lib.h>

#include "ui/debug/sts-problem-marks.h"
#include "ui/model/sts-digest.h"
#include "ui/model/sts-step-finder.h"
#include "ui/panes/sts-text-view.h"
#include "ui/scene/compare/sts-compare-view.h"

#define HINT_MARGIN 6
#define HINT_PADDING 5
#define HINT_SIZE "92%"
#define MAX_LAYOUTS 256
#define CORNER 4
#define PENDING_BAR_WIDTH 3

struct _StsScriptView {
    GtkSourceView parent;
    StsWorkspace *workspace;
    int file;
    GArray *marks;           /* of StsProblemMark */
    StsLineDiff marks_drift; /* of the shown text from the diagnosed one */
    GHashTable *layouts;     /* a hint's markup → its PangoLayout */
};

G_DEFINE_FINAL_TYPE(StsScriptView, sts_script_view, GTK_SOURCE_TYPE_VIEW)

void sts_buffer_get_iter_at_place(GtkTextBuffer *buffer, GtkTextIter *iter, int line, int column) {
    gtk_text_buffer_get_iter_at_line(buffer, iter, MAX(line, 1) - 1);
    /* Stepping by characters keeps a column that is out of date from splitting one. */
    for (int bytes = 0; bytes < column && !gtk_text_iter_ends_line(iter);) {
        bytes += g_unichar_to_utf8(gtk_text_iter_get_char(iter), NULL);
        gtk_text_iter_forward_char(iter);
    }
}

/* Returns: where the shown @line was before @drift, or 0. Only the script can be edited. */
static int find_old_line(StsScriptView *self, StsLineDiff drift, int line) {
    return self->file == 0 ? sts_line_diff_to_old(drift, line) : line;
}

static StsColour get_colour(const StsProblemMark *mark) {
    const StsPalette *palette = sts_current_palette();
    return mark->finding->severity == STS_FINDING_ERROR ? palette->error : palette->warning;
}

/* Returns: (nullable): the mark that has something to say in the margin of @line. */
static const StsProblemMark *find_margin_mark(StsScriptView *self, int line) {
    for (guint i = 0; i < self->marks->len; i++) {
        const StsProblemMark *mark = &g_array_index(self->marks, StsProblemMark, i);
        if (mark->hint != NULL && mark->span.line == find_old_line(self, self->marks_drift, line))
            return mark;
    }
    return NULL;
}

static const StsStep *get_selected_step(StsScriptView *self) {
    int step = sts_workspace_get_step(self->workspace);
    if (step < 0)
        return NULL;
    return sts_recording_get_step(sts_workspace_get_recording(self->workspace), step);
}

/* Returns: (nullable): the step whose result is the hint of @line of the recording's source. */
static const StsStep *find_result(StsScriptView *self, int line) {
    int selected = sts_workspace_get_step(self->workspace);
    if (selected < 0)
        return NULL;
    const StsDigest *digest = sts_workspace_get_digest(self->workspace);
    int step = sts_line_results_find(digest->line_results, self->file, line, selected);
    return step >= 0 ? sts_recording_get_step(digest->recording, step) : NULL;
}

static char *dup_hint_markup(StsScriptView *self, int line) {
    const StsProblemMark *mark = find_margin_mark(self, line);
    if (mark != NULL)
        return g_markup_printf_escaped("<span size='%s' weight='bold' foreground='%s'>%s</span>",
                                       HINT_SIZE, sts_colour_text(get_colour(mark)).text,
                                       mark->hint);
    int old_line = find_old_line(self, sts_workspace_get_drift(self->workspace), line);
    const StsStep *step = find_result(self, old_line);
    if (step == NULL)
        return NULL;
    g_autofree char *shape = sts_shape_markup_of(self->workspace, step->outputs[0]);
    return g_strconcat("<span size='" HINT_SIZE "'>", shape, step->n_outputs > 1 ? ", …" : "",
                       "</span>", NULL);
}

static PangoLayout *get_hint(StsScriptView *self, int line) {
    g_autofree char *markup = dup_hint_markup(self, line);
    if (markup == NULL)
        return NULL;
    PangoLayout *layout = g_hash_table_lookup(self->layouts, markup);
    if (layout != NULL)
        return layout;
    if (g_hash_table_size(self->layouts) >= MAX_LAYOUTS)
        g_hash_table_remove_all(self->layouts);
    layout = gtk_widget_create_pango_layout(GTK_WIDGET(self), NULL);
    pango_layout_set_markup(layout, markup, -1);
    g_hash_table_insert(self->layouts, g_steal_pointer(&markup), layout);
    return layout;
}

/* Returns: (nullable): the hint of @line, unless the text reaches into its place. */
static PangoLayout *place_hint(StsScriptView *self, int line, graphene_rect_t *box) {
    PangoLayout *layout = get_hint(self, line);
    if (layout == NULL)
        return NULL;
    GtkTextView *view = GTK_TEXT_VIEW(self);
    GtkTextIter end;
    GdkRectangle text_end, visible;
    int width, height;
    sts_buffer_get_iter_at_place(gtk_text_view_get_buffer(view), &end, line, G_MAXINT);
    gtk_text_view_get_iter_location(view, &end, &text_end);
    gtk_text_view_get_visible_rect(view, &visible);
    pango_layout_get_pixel_size(layout, &width, &height);
    int left = visible.x + visible.width - HINT_MARGIN - width - 2 * HINT_PADDING;
    int top = text_end.y + (text_end.height - height) / 2;
    *box = GRAPHENE_RECT_INIT(left, top, width + 2 * HINT_PADDING, height);
    return left >= text_end.x + HINT_PADDING ? layout : NULL;
}

char *sts_script_view_dup_hint(StsScriptView *self, int line) {
    graphene_rect_t box;
    PangoLayout *layout = place_hint(self, line, &box);
    return layout != NULL ? g_strdup(pango_layout_get_text(layout)) : NULL;
}

static void fill(GtkSnapshot *snapshot, const graphene_rect_t *box, StsColour colour) {
    GdkRGBA rgba = sts_colour_to_rgba(colour);
    gtk_snapshot_append_color(snapshot, &rgba, box);
}

static void fill_rounded(GtkSnapshot *snapshot, const graphene_rect_t *box, StsColour colour) {
    GskRoundedRect outline;
    gtk_snapshot_push_rounded_clip(snapshot,
                                   gsk_rounded_rect_init_from_rect(&outline, box, CORNER));
    fill(snapshot, box, colour);
    gtk_snapshot_pop(snapshot);
}

static void draw_text(GtkSnapshot *snapshot, PangoLayout *layout, float x, float y) {
    GdkRGBA dim = sts_colour_to_rgba(sts_current_palette()->dim);
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(x, y));
    gtk_snapshot_append_layout(snapshot, layout, &dim);
    gtk_snapshot_restore(snapshot);
}

static void draw_hint(StsScriptView *self, GtkSnapshot *snapshot, int line) {
    graphene_rect_t box;
    PangoLayout *layout = place_hint(self, line, &box);
    if (layout == NULL)
        return;
    fill_rounded(snapshot, &box, sts_colour_fade(sts_current_palette()->ink, 0.06));
    draw_text(snapshot, layout, box.origin.x + HINT_PADDING, box.origin.y);
}

/* Boxes the part of @span, which is from before @drift, that lies on the shown @line. */
static void draw_span(StsScriptView *self, GtkSnapshot *snapshot, const StsSpan *span,
                      StsLineDiff drift, StsColour colour, int line) {
    int old_line = find_old_line(self, drift, line);
    if (span->file != self->file || old_line == 0 || old_line < span->line ||
        old_line > span->end_line)
        return;
    GtkTextView *view = GTK_TEXT_VIEW(self);
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
    GtkTextIter start, end;
    sts_buffer_get_iter_at_place(buffer, &start, line, old_line == span->line ? span->column : 0);
    sts_buffer_get_iter_at_place(buffer, &end, line,
                                 old_line == span->end_line ? span->end_column : G_MAXINT);
    while (!gtk_text_iter_ends_line(&start) && g_unichar_isspace(gtk_text_iter_get_char(&start)))
        gtk_text_iter_forward_char(&start);
    GdkRectangle from, to;
    gtk_text_view_get_iter_location(view, &start, &from);
    gtk_text_view_get_iter_location(view, &end, &to);
    if (to.x <= from.x)
        return;

    graphene_rect_t box = GRAPHENE_RECT_INIT(from.x - 2, from.y, to.x - from.x + 4, from.height);
    GdkRGBA edge = sts_colour_to_rgba(sts_colour_fade(colour, 0.8));
    GskRoundedRect outline;
    fill_rounded(snapshot, &box, sts_colour_fade(colour, 0.17));
    gtk_snapshot_append_border(snapshot, gsk_rounded_rect_init_from_rect(&outline, &box, CORNER),
                               (float[]){1, 1, 1, 1}, (GdkRGBA[]){edge, edge, edge, edge});
}

static const StsSpan *find_span_in_file(const StsRecording *recording, int index, int file) {
    const StsStep *step = sts_recording_get_step(recording, index);
    const StsSpan *span = &step->span;
    for (int i = step->n_frames - 1; i >= 0 && span->file != file; i--)
        span = &step->frames[i].span;
    return span;
}

/* The selected step's expression, and that of the tensor which is compared with its result. */
static int list_marked_spans(StsScriptView *self, const StsSpan *spans[2]) {
    if (sts_workspace_get_pending_buffer(self->workspace) != NULL ||
        get_selected_step(self) == NULL)
        return 0;
    spans[0] = sts_diagnosis_get_place(sts_diagnosis_of(self->workspace));
    if (spans[0] != NULL)
        return 1;
    StsSubject subject = sts_workspace_get_subject(self->workspace);
    int second = sts_subject_get_second(&subject);
    int made_at = second >= 0 ? sts_recording_get_tensor(subject.recording, second)->step : -1;
    const StsFold *fold = sts_subject_get_fold(&subject);
    spans[0] = fold != NULL && fold->span.file == self->file
                   ? &fold->span
                   : find_span_in_file(subject.recording, subject.step, self->file);
    if (made_at < 0 || made_at == subject.step)
        return 1;
    spans[1] = find_span_in_file(subject.recording, made_at, self->file);
    return 2;
}

static bool is_problem(StsScriptView *self, const StsSpan *span) {
    for (guint i = 0; i < self->marks->len; i++)
        if (memcmp(&g_array_index(self->marks, StsProblemMark, i).span, span, sizeof *span) == 0)
            return true;
    return false;
}

static void draw_run(StsScriptView *self, GtkSnapshot *snapshot) {
    GtkTextView *view = GTK_TEXT_VIEW(self);
    GdkRectangle visible;
    GtkTextIter top, bottom;
    gtk_text_view_get_visible_rect(view, &visible);
    gtk_text_view_get_line_at_y(view, &top, visible.y, NULL);
    gtk_text_view_get_line_at_y(view, &bottom, visible.y + visible.height, NULL);
    const StsSpan *spans[2];
    int n_spans = list_marked_spans(self, spans);
    for (int line = gtk_text_iter_get_line(&top) + 1; line <= gtk_text_iter_get_line(&bottom) + 1;
         line++) {
        for (int i = 0; i < n_spans; i++)
            if (!is_problem(self, spans[i]))
                draw_span(self, snapshot, spans[i], sts_workspace_get_drift(self->workspace),
                          sts_current_palette()->current, line);
        for (guint i = 0; i < self->marks->len; i++) {
            const StsProblemMark *mark = &g_array_index(self->marks, StsProblemMark, i);
            draw_span(self, snapshot, &mark->span, self->marks_drift, get_colour(mark), line);
        }
        draw_hint(self, snapshot, line);
    }
}

static void draw_placeholder(StsScriptView *self, GtkSnapshot *snapshot) {
    GtkTextView *view = GTK_TEXT_VIEW(self);
    GtkTextIter start;
    GdkRectangle place;
    gtk_text_buffer_get_start_iter(gtk_text_view_get_buffer(view), &start);
    if (!gtk_text_iter_is_end(&start))
        return;
    gtk_text_view_get_iter_location(view, &start, &place);
    g_autoptr(PangoLayout) layout =
        gtk_widget_create_pango_layout(GTK_WIDGET(self), _("Type or paste PyTorch code"));
    draw_text(snapshot, layout, (float)place.x + 2, (float)place.y);
}

static void sts_script_view_snapshot_layer(GtkTextView *view, GtkTextViewLayer layer,
                                           GtkSnapshot *snapshot) {
    StsScriptView *self = STS_SCRIPT_VIEW(view);
    GTK_TEXT_VIEW_CLASS(sts_script_view_parent_class)->snapshot_layer(view, layer, snapshot);
    if (layer != GTK_TEXT_VIEW_LAYER_BELOW_TEXT || self->workspace == NULL)
        return;
    draw_placeholder(self, snapshot);
    draw_run(self, snapshot);
}

/* Over everything, so that the tint covers the line numbers too. */
static void sts_script_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot) {
    StsScriptView *self = STS_SCRIPT_VIEW(widget);
    GtkTextView *view = GTK_TEXT_VIEW(widget);
    GTK_WIDGET_CLASS(sts_script_view_parent_class)->snapshot(widget, snapshot);
    sts_text_view_lay_out_scrollbars(view);
    int first, last, top, bottom, height;
    if (self->workspace == NULL || self->file != 0 ||
        !sts_workspace_get_pending_lines(self->workspace, &first, &last))
        return;
    GtkTextIter iter;
    sts_buffer_get_iter_at_place(gtk_text_view_get_buffer(view), &iter, first, 0);
    gtk_text_view_get_line_yrange(view, &iter, &top, NULL);
    sts_buffer_get_iter_at_place(gtk_text_view_get_buffer(view), &iter, last, 0);
    gtk_text_view_get_line_yrange(view, &iter, &bottom, &height);
    height += bottom - top;
    gtk_text_view_buffer_to_window_coords(view, GTK_TEXT_WINDOW_WIDGET, 0, top, NULL, &top);
    StsColour green = sts_current_palette()->success;
    fill(snapshot, &GRAPHENE_RECT_INIT(0, top, gtk_widget_get_width(widget), height),
         sts_colour_fade(sts_colour_from_rgb(0x2EC27E), 0.14));
    fill(snapshot, &GRAPHENE_RECT_INIT(0, top, PENDING_BAR_WIDTH, height), green);
}

static void on_selection_changed(StsScriptView *self) { gtk_widget_queue_draw(GTK_WIDGET(self)); }

static void follow_text(StsScriptView *self) {
    const StsRecording *diagnosed = sts_diagnosis_get_recording(sts_diagnosis_of(self->workspace));
    if (self->marks->len > 0)
        self->marks_drift =
            sts_line_diff(sts_script_of(diagnosed), sts_workspace_get_shown_text(self->workspace));
}

static void on_diagnosed(StsScriptView *self) {
    guint n_before = self->marks->len;
    g_array_unref(self->marks);
    self->marks = sts_list_problem_marks(sts_diagnosis_of(self->workspace), self->file);
    follow_text(self);
    if (n_before + self->marks->len > 0)
        gtk_widget_queue_draw(GTK_WIDGET(self));
}

static gboolean sts_script_view_query_tooltip(GtkWidget *widget, int x, int y, gboolean by_keyboard,
                                              GtkTooltip *tooltip) {
    StsScriptView *self = STS_SCRIPT_VIEW(widget);
    GtkTextIter iter;
    gtk_text_view_window_to_buffer_coords(GTK_TEXT_VIEW(self), GTK_TEXT_WINDOW_WIDGET, x, y, &x,
                                          &y);
    gtk_text_view_get_line_at_y(GTK_TEXT_VIEW(self), &iter, y, NULL);
    int line = find_old_line(self, self->marks_drift, gtk_text_iter_get_line(&iter) + 1);
    for (guint i = 0; i < self->marks->len && !by_keyboard; i++) {
        const StsProblemMark *mark = &g_array_index(self->marks, StsProblemMark, i);
        if (line >= mark->span.line && line <= mark->span.end_line) {
            gtk_tooltip_set_text(tooltip, mark->finding->title);
            return TRUE;
        }
    }
    return FALSE;
}

void sts_script_view_set_file(StsScriptView *self, int file) {
    if (self->file == file)
        return;
    self->file = file;
    on_diagnosed(self);
    on_selection_changed(self);
}

void sts_script_view_bind(StsScriptView *self, StsWorkspace *workspace) {
    StsDiagnosis *diagnosis = sts_diagnosis_of(workspace);
    self->workspace = g_object_ref(workspace);
    g_signal_connect_object(diagnosis, "changed", G_CALLBACK(on_diagnosed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(diagnosis, "place-changed", G_CALLBACK(gtk_widget_queue_draw), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "text-changed", G_CALLBACK(follow_text), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "pending-changed", G_CALLBACK(follow_text), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "selection-changed", G_CALLBACK(on_selection_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "pending-changed", G_CALLBACK(gtk_widget_queue_draw), self,
                            G_CONNECT_SWAPPED);
    sts_style_follow(self, G_CALLBACK(gtk_widget_queue_draw));
    on_selection_changed(self);
}

static void sts_script_view_finalize(GObject *object) {
    StsScriptView *self = STS_SCRIPT_VIEW(object);
    g_clear_object(&self->workspace);
    g_array_unref(self->marks);
    g_hash_table_unref(self->layouts);
    G_OBJECT_CLASS(sts_script_view_parent_class)->finalize(object);
}

static void sts_script_view_class_init(StsScriptViewClass *class) {
    G_OBJECT_CLASS(class)->finalize = sts_script_view_finalize;
    GTK_WIDGET_CLASS(class)->snapshot = sts_script_view_snapshot;
    GTK_WIDGET_CLASS(class)->query_tooltip = sts_script_view_query_tooltip;
    GTK_TEXT_VIEW_CLASS(class)->snapshot_layer = sts_script_view_snapshot_layer;
}

static void sts_script_view_init(StsScriptView *self) {
    gtk_widget_set_has_tooltip(GTK_WIDGET(self), TRUE);
    self->marks = g_array_new(FALSE, FALSE, sizeof(StsProblemMark));
    self->layouts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
}
