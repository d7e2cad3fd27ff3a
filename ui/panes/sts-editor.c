#include "ui/panes/sts-editor.h"

#include "engine/explain/cells/sts-cells.h"
#include "ui/debug/sts-diagnosis.h"
#include "ui/lesson/sts-cell-marks.h"
#include "ui/lesson/sts-paste-handler.h"
#include "ui/model/sts-step-finder.h"
#include "ui/panes/sts-script-view.h"
#include "ui/sts-data-folder.h"

#define ERROR_TAG "sts-error"
#define SCROLL_MARK "sts-scroll"
#define LEAST_MEASURED_LINES 25
#define MAX_MEASURED_LINES 2000
#define MAX_COLUMNS 100
#define MARGIN_COLUMNS 20 /* for line numbers and a hint */

struct _StsEditor {
    StsPane parent;
    GtkTextView *view;
    int cursor_line;
    double page_height;
    bool editing;          /* the cursor is moving because the text changes */
    bool recording_is_new; /* the selection is changing because a run ended */
    bool follows_mark;     /* the user has not moved since the editor last scrolled by itself */
    guint language_source;
};

G_DEFINE_FINAL_TYPE(StsEditor, sts_editor, STS_TYPE_PANE)

static StsWorkspace *get_workspace(StsEditor *self) {
    return sts_pane_get_workspace(STS_PANE(self));
}

static GtkSourceStyleScheme *get_scheme(void) {
    static GtkSourceStyleSchemeManager *manager;
    if (manager == NULL) {
        manager = gtk_source_style_scheme_manager_new();
        g_autofree char *folder =
            sts_data_folder_find("stridescope-light.xml", "styles", "stridescope/styles");
        gtk_source_style_scheme_manager_set_search_path(manager, (const char *[]){folder, NULL});
    }
    return gtk_source_style_scheme_manager_get_scheme(
        manager, sts_current_palette()->is_dark ? "stridescope-dark" : "stridescope-light");
}

static GtkSourceBuffer *get_shown_buffer(StsEditor *self) {
    return GTK_SOURCE_BUFFER(gtk_text_view_get_buffer(self->view));
}

static gboolean load_language(gpointer data) {
    StsEditor *self = data;
    self->language_source = 0;
    GtkSourceLanguageManager *manager = gtk_source_language_manager_get_default();
    gtk_source_buffer_set_language(get_shown_buffer(self),
                                   gtk_source_language_manager_get_language(manager, "python3"));
    return G_SOURCE_REMOVE;
}

/* GtkSourceView reads every language it knows, which can wait until the diagram is up. */
static void load_language_soon(StsEditor *self) {
    if (self->language_source == 0 && gtk_widget_get_mapped(GTK_WIDGET(self)) &&
        gtk_source_buffer_get_language(get_shown_buffer(self)) == NULL)
        self->language_source = g_timeout_add_full(G_PRIORITY_LOW, 50, load_language, self, NULL);
}

int sts_editor_measure_code(StsEditor *self) {
    g_auto(GStrv) lines =
        g_strsplit(sts_workspace_get_text(get_workspace(self)), "\n", MAX_MEASURED_LINES);
    int counts[MAX_COLUMNS + 1] = {0}, n_lines = 0, columns = MAX_COLUMNS;
    for (char **line = lines; *line != NULL; line++) {
        if (sts_line_is_cell_marker(*line))
            return 0;
        char first = (*line)[strspn(*line, " \t")];
        if (first != '\0' && first != '#') {
            counts[MIN(g_utf8_strlen(*line, -1), MAX_COLUMNS)]++;
            n_lines++;
        }
    }
    if (n_lines < LEAST_MEASURED_LINES)
        return 0;
    for (int n_longer = counts[columns]; n_longer * 8 < n_lines;)
        n_longer += counts[--columns];
    g_autoptr(PangoLayout) digit = gtk_widget_create_pango_layout(GTK_WIDGET(self->view), "0");
    int width;
    pango_layout_get_size(digit, &width, NULL);
    return PANGO_PIXELS(width * (columns + MARGIN_COLUMNS));
}

static void scroll_to_line(StsEditor *self, int line) {
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->view);
    GtkTextIter iter;
    sts_buffer_get_iter_at_place(buffer, &iter, line, 0);
    GtkTextMark *mark = gtk_text_buffer_create_mark(buffer, SCROLL_MARK, &iter, TRUE);
    gtk_text_view_scroll_to_mark(self->view, mark, 0.15, FALSE, 0, 0);
    self->follows_mark = true;
}

/* If it was in the @lost pixels at the bottom. */
static void keep_cursor_in_view(StsEditor *self, GtkAdjustment *scroll, double lost) {
    GdkRectangle cursor;
    gtk_text_view_get_cursor_locations(self->view, NULL, &cursor, NULL);
    double below =
        cursor.y - gtk_adjustment_get_value(scroll) - gtk_adjustment_get_page_size(scroll);
    if (below > -cursor.height && below < lost)
        gtk_text_view_scroll_mark_onscreen(
            self->view, gtk_text_buffer_get_insert(gtk_text_view_get_buffer(self->view)));
}

/* The panes below grow with a run's results, after the editor has scrolled to its line. */
static void on_height_changed(StsEditor *self, GtkAdjustment *scroll) {
    double lost = self->page_height - gtk_adjustment_get_page_size(scroll);
    self->page_height = gtk_adjustment_get_page_size(scroll);
    GtkTextMark *mark = gtk_text_buffer_get_mark(gtk_text_view_get_buffer(self->view), SCROLL_MARK);
    if (self->follows_mark && mark != NULL)
        gtk_text_view_scroll_to_mark(self->view, mark, 0.15, FALSE, 0, 0);
    else if (lost > 0 && gtk_widget_is_focus(GTK_WIDGET(self->view)))
        keep_cursor_in_view(self, scroll, lost);
}

static gboolean on_event(StsEditor *self, GdkEvent *event) {
    GdkEventType type = gdk_event_get_event_type(event);
    if (type == GDK_BUTTON_PRESS || type == GDK_KEY_PRESS || type == GDK_SCROLL ||
        type == GDK_TOUCH_BEGIN)
        self->follows_mark = false;
    return GDK_EVENT_PROPAGATE;
}

static void mark_error(StsEditor *self) {
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->view);
    GtkTextTag *tag = gtk_text_tag_table_lookup(gtk_text_buffer_get_tag_table(buffer), ERROR_TAG);
    if (tag == NULL) {
        GdkRGBA red = sts_colour_to_rgba(sts_colour_from_rgb(0xED333B));
        tag = gtk_text_buffer_create_tag(buffer, ERROR_TAG, "underline", PANGO_UNDERLINE_ERROR,
                                         "underline-rgba", &red, NULL);
    }
    StsRecording *outcome = sts_workspace_get_outcome(get_workspace(self));
    const StsErrorRecord *error = outcome != NULL ? sts_recording_get_error(outcome) : NULL;
    const char *text = sts_workspace_get_shown_text(get_workspace(self));
    if (error != NULL && !g_str_equal(sts_script_of(outcome), text))
        return;
    GtkTextIter start, end;
    gtk_text_buffer_get_bounds(buffer, &start, &end);
    /* Taking a tag off lays out every line again, even those that never had it. */
    if (gtk_text_iter_has_tag(&start, tag) || gtk_text_iter_forward_to_tag_toggle(&start, tag))
        gtk_text_buffer_remove_tag(buffer, tag, &start, &end);
    if (error == NULL || error->span.file != 0 || error->span.line == 0)
        return;

    const StsSpan *span = &error->span;
    sts_buffer_get_iter_at_place(buffer, &start, span->line, span->column);
    sts_buffer_get_iter_at_place(buffer, &end, span->end_line, span->end_column);
    /* A mark under one bracket, or under nothing, is too easy to miss. */
    if (gtk_text_iter_get_offset(&end) - gtk_text_iter_get_offset(&start) < 2) {
        sts_buffer_get_iter_at_place(buffer, &start, span->line, 0);
        sts_buffer_get_iter_at_place(buffer, &end, span->line, G_MAXINT);
    }
    gtk_text_buffer_apply_tag(buffer, tag, &start, &end);
}

static void show_buffer(StsEditor *self) {
    StsWorkspace *workspace = get_workspace(self);
    GtkSourceBuffer *script = sts_workspace_get_buffer(workspace);
    GtkSourceBuffer *pending = sts_workspace_get_pending_buffer(workspace);
    GtkSourceBuffer *buffer = pending != NULL ? pending : script;
    if (pending != NULL)
        gtk_source_buffer_set_language(pending, gtk_source_buffer_get_language(script));
    gtk_source_buffer_set_style_scheme(buffer, get_scheme());
    gtk_text_view_set_buffer(self->view, GTK_TEXT_BUFFER(buffer));
    /* The builder's user has to read a long line without being able to move along it. */
    gtk_text_view_set_wrap_mode(self->view, pending != NULL ? GTK_WRAP_WORD_CHAR : GTK_WRAP_NONE);
    gtk_text_view_set_editable(self->view, pending == NULL && sts_workspace_is_editable(workspace));
    load_language_soon(self);
}

static void scroll_to_selection(StsEditor *self) {
    StsWorkspace *workspace = get_workspace(self);
    int index = sts_workspace_get_step(workspace);
    if (index < 0)
        return;
    const StsStep *step = sts_recording_get_step(sts_workspace_get_recording(workspace), index);
    int line =
        sts_line_diff_to_new(sts_workspace_get_drift(workspace), sts_step_get_script_line(step));
    if (line > 0)
        scroll_to_line(self, line);
}

static void on_pending_changed(StsEditor *self) {
    int first, last;
    show_buffer(self);
    if (sts_workspace_get_pending_lines(get_workspace(self), &first, &last))
        scroll_to_line(self, last);
    else
        scroll_to_selection(self);
}

static void sts_editor_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsEditor *self = STS_EDITOR(pane);
    show_buffer(self);
    /* Whoever is typing or moving the cursor must keep their place. */
    bool typing = self->recording_is_new && sts_workspace_was_typed(workspace);
    if (!typing && !self->editing && sts_workspace_get_pending_buffer(workspace) == NULL)
        scroll_to_selection(self);
    self->recording_is_new = false;
}

static void select_at(StsEditor *self, const GtkTextIter *iter, bool by_column) {
    self->editing = true;
    sts_workspace_select_place(get_workspace(self), gtk_text_iter_get_line(iter) + 1,
                               by_column ? gtk_text_iter_get_line_index(iter) : -1);
    self->editing = false;
}

static void on_pressed(StsEditor *self, int n_presses, double x, double y) {
    int buffer_x, buffer_y;
    GtkTextIter iter;
    gtk_text_view_window_to_buffer_coords(self->view, GTK_TEXT_WINDOW_WIDGET, (int)x, (int)y,
                                          &buffer_x, &buffer_y);
    bool on_text = gtk_text_view_get_iter_at_location(self->view, &iter, buffer_x, buffer_y);
    if (!on_text)
        gtk_text_view_get_line_at_y(self->view, &iter, buffer_y, NULL);
    select_at(self, &iter, on_text);
}

static void on_cursor_moved(StsEditor *self, GtkMovementStep step) {
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->view);
    GtkTextIter cursor;
    gtk_text_buffer_get_iter_at_mark(buffer, &cursor, gtk_text_buffer_get_insert(buffer));
    if (gtk_text_iter_get_line(&cursor) != self->cursor_line)
        select_at(self, &cursor, false);
}

static void on_cursor_moving(StsEditor *self) {
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(self->view);
    GtkTextIter cursor;
    gtk_text_buffer_get_iter_at_mark(buffer, &cursor, gtk_text_buffer_get_insert(buffer));
    self->cursor_line = gtk_text_iter_get_line(&cursor);
}

static void on_recording_changed(StsEditor *self) { self->recording_is_new = true; }

/* Another pane has put the cursor somewhere. */
static void on_mark_set(StsEditor *self, GtkTextIter *place, GtkTextMark *mark,
                        GtkTextBuffer *buffer) {
    if (mark == gtk_text_buffer_get_insert(buffer) &&
        gtk_text_view_get_buffer(self->view) == buffer &&
        !gtk_widget_is_focus(GTK_WIDGET(self->view)))
        scroll_to_line(self, gtk_text_iter_get_line(place) + 1);
}

static void on_place_changed(StsEditor *self, StsDiagnosis *diagnosis) {
    const StsSpan *place = sts_diagnosis_get_place(diagnosis);
    if (place != NULL && place->file == 0)
        scroll_to_line(self, place->line);
}

static void sts_editor_bound(StsPane *pane, StsWorkspace *workspace) {
    StsEditor *self = STS_EDITOR(pane);
    sts_script_view_bind(STS_SCRIPT_VIEW(self->view), workspace);
    sts_cell_marks_follow(workspace);
    sts_paste_handler_install(self->view);
    g_signal_connect_object(sts_workspace_get_buffer(workspace), "mark-set",
                            G_CALLBACK(on_mark_set), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(sts_diagnosis_of(workspace), "place-changed",
                            G_CALLBACK(on_place_changed), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "pending-changed", G_CALLBACK(on_pending_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "recording-changed", G_CALLBACK(on_recording_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "state-changed", G_CALLBACK(mark_error), self,
                            G_CONNECT_SWAPPED);
}

static gboolean sts_editor_grab_focus(GtkWidget *widget) {
    return gtk_widget_grab_focus(GTK_WIDGET(STS_EDITOR(widget)->view));
}

static void sts_editor_dispose(GObject *object) {
    g_clear_handle_id(&STS_EDITOR(object)->language_source, g_source_remove);
    G_OBJECT_CLASS(sts_editor_parent_class)->dispose(object);
}

static void sts_editor_class_init(StsEditorClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_editor_dispose;
    widget_class->grab_focus = sts_editor_grab_focus;
    STS_PANE_CLASS(class)->bound = sts_editor_bound;
    STS_PANE_CLASS(class)->refresh = sts_editor_refresh;
    g_type_ensure(STS_TYPE_SCRIPT_VIEW);
    gtk_widget_class_set_template_from_resource(widget_class, STS_RESOURCE("panes/sts-editor.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsEditor, view);
    gtk_widget_class_bind_template_callback(widget_class, on_pressed);
    gtk_widget_class_bind_template_callback(widget_class, on_cursor_moving);
    gtk_widget_class_bind_template_callback(widget_class, on_cursor_moved);
    gtk_widget_class_bind_template_callback(widget_class, load_language_soon);
}

static void sts_editor_init(StsEditor *self) {
    gtk_widget_init_template(GTK_WIDGET(self));
    GtkEventController *events = gtk_event_controller_legacy_new();
    gtk_event_controller_set_propagation_phase(events, GTK_PHASE_CAPTURE);
    g_signal_connect_swapped(events, "event", G_CALLBACK(on_event), self);
    gtk_widget_add_controller(GTK_WIDGET(self), events);
    g_signal_connect_object(gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(self->view)), "changed",
                            G_CALLBACK(on_height_changed), self, G_CONNECT_SWAPPED);
}
