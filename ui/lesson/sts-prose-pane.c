#include "ui/lesson/sts-prose-pane.h"

#include "engine/explain/cells/sts-prose.h"
#include "engine/record/sts-exports.h"
#include "ui/lesson/sts-cell-marks.h"
#include "ui/lesson/sts-cell-prose.h"
#include "ui/lesson/sts-exercise-bar.h"
#include "ui/model/sts-step-finder.h"
#include "ui/panes/sts-script-view.h"
#include "ui/scene/sts-views.h"

#define MOST_OF_WINDOW 0.3
/* A notebook may hold a chapter, or a picture as text, in one cell. */
#define MAX_PROSE_CHARS 20000
#define MAX_MEASURED_CELLS 40
#define MAX_MEASURED_CHARS 1000
#define MAX_SET_UP_STEPS 20
#define MAX_CHIPS 50
#define MAX_UNSCROLLED_CHIPS 3

struct _StsProsePane {
    StsPane parent;
    GtkWidget *head, *body;
    GtkLabel *title, *position, *prose;
    GtkScrolledWindow *scroller, *chip_scroller;
    GtkBox *chips;
    StsExerciseBar *verdict;

    GPtrArray *cells, *exercises; /* of the shown text */
    int line, cell;
    bool recording_is_new;
    int measured_width, measured_height; /* of the tallest cell */
    guint measured_serial;
};

G_DEFINE_FINAL_TYPE(StsProsePane, sts_prose_pane, STS_TYPE_PANE)

static StsWorkspace *get_workspace(StsProsePane *self) {
    return sts_pane_get_workspace(STS_PANE(self));
}

static GtkTextBuffer *get_buffer(StsProsePane *self) {
    return GTK_TEXT_BUFFER(sts_workspace_get_buffer(get_workspace(self)));
}

static const StsExercise *find_exercise(StsProsePane *self, int cell) {
    for (guint i = 0; i < self->exercises->len; i++) {
        const StsExercise *exercise = self->exercises->pdata[i];
        if (sts_cells_find(self->cells, exercise->line) == cell)
            return exercise;
    }
    return NULL;
}

/* Showing */

static void show_exercises(StsProsePane *self) {
    const StsExercise *current = find_exercise(self, self->cell);
    sts_exercise_bar_show(self->verdict, current, sts_workspace_is_editable(get_workspace(self)));
    gtk_scrolled_window_set_policy(self->chip_scroller,
                                   self->exercises->len > MAX_UNSCROLLED_CHIPS ? GTK_POLICY_EXTERNAL
                                                                               : GTK_POLICY_NEVER,
                                   GTK_POLICY_NEVER);
    GtkWidget *chip = gtk_widget_get_first_child(GTK_WIDGET(self->chips));
    for (guint i = 0; i < MIN(self->exercises->len, MAX_CHIPS); i++) {
        if (chip == NULL)
            gtk_box_append(self->chips, chip = sts_exercise_chip_new((int)i));
        sts_exercise_chip_show(chip, self->exercises->pdata[i],
                               self->exercises->pdata[i] == current);
        chip = gtk_widget_get_next_sibling(chip);
    }
    for (GtkWidget *next; chip != NULL; chip = next) {
        next = gtk_widget_get_next_sibling(chip);
        gtk_box_remove(self->chips, chip);
    }
}

static void show_line(StsProsePane *self, int line) {
    int count = (int)self->cells->len, index = MAX(sts_cells_find(self->cells, line), 0);
    if (index != self->cell)
        gtk_adjustment_set_value(gtk_scrolled_window_get_vadjustment(self->scroller), 0);
    self->line = line;
    self->cell = index;
    gtk_widget_set_visible(GTK_WIDGET(self), count > 0);
    if (count == 0)
        return;
    const StsCell *cell = self->cells->pdata[index];
    g_autofree char *title = sts_prose_line_to_markup(cell->title);
    g_autofree char *prose = sts_cell_dup_markup(cell, MAX_PROSE_CHARS);
    gtk_label_set_markup(self->title, title);
    gtk_label_set_markup(self->prose, prose);
    sts_label_printf(self->position, "%d / %d", index + 1, count);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "prose.previous", index > 0);
    gtk_widget_action_set_enabled(GTK_WIDGET(self), "prose.next", index + 1 < count);
    show_exercises(self);
}

static void read_verdicts(StsProsePane *self) {
    g_ptr_array_unref(self->exercises);
    self->exercises = sts_workspace_dup_exercises(get_workspace(self));
    show_line(self, self->line);
}

static void read_cells(StsProsePane *self) {
    g_ptr_array_unref(self->cells);
    self->cells = sts_cells_parse(sts_workspace_get_shown_text(get_workspace(self)));
    self->measured_width = -1;
    if (self->cells->len > 0)
        gtk_widget_queue_resize(GTK_WIDGET(self));
    read_verdicts(self);
}

static void on_text_changed(StsProsePane *self) {
    GtkTextIter cursor;
    gtk_text_buffer_get_iter_at_mark(get_buffer(self), &cursor,
                                     gtk_text_buffer_get_insert(get_buffer(self)));
    self->line = gtk_text_iter_get_line(&cursor) + 1;
    read_cells(self);
}

static void on_mark_set(StsProsePane *self, GtkTextIter *place, GtkTextMark *mark) {
    if (mark == gtk_text_buffer_get_insert(get_buffer(self)) && self->cells->len > 0)
        show_line(self, gtk_text_iter_get_line(place) + 1);
}

static void on_recording_changed(StsProsePane *self) { self->recording_is_new = true; }

/* Whoever is typing an answer must go on seeing its question. */
static void on_selection_changed(StsProsePane *self, StsWorkspace *workspace) {
    bool is_typing = self->recording_is_new && sts_workspace_was_typed(workspace);
    int step = sts_workspace_get_step(workspace);
    int line = is_typing || step < 0 ? 0 : sts_workspace_find_calling_line(workspace, step);
    self->recording_is_new = false;
    if (line > 0)
        show_line(self, line);
}

/* Moving */

/* These views, and an export's graph, are what a cell's prose is about. The steps before them only
 * make the inputs. */
static bool opens_in_a_topic(const StsSubject *selected, int step) {
    StsSubject subject = {
        selected->recording,         selected->values, selected->lineage, step, -1,
        .outline = selected->outline};
    StsView view = sts_subject_resolve(&subject).view;
    return view == STS_VIEW_SPARSE || view == STS_VIEW_QUANTIZED || view == STS_VIEW_DEVICES ||
           view == STS_VIEW_THREADS || sts_recording_find_export(selected->recording, step) != NULL;
}

/* Returns: the step to open @cell at, or with @last its last; -1 if it has none. */
static int find_step_in(StsWorkspace *workspace, const StsCell *cell, bool last) {
    StsSubject selected = sts_workspace_get_subject(workspace);
    int found = -1, n_tried = 0;
    int n_stops = selected.outline != NULL ? sts_outline_count_stops(selected.outline) : 0;
    for (int i = 0; i < n_stops && n_tried < MAX_SET_UP_STEPS; i++) {
        int step = sts_outline_get_stop(selected.outline, i),
            line = sts_workspace_find_calling_line(workspace, step);
        if (line < cell->line || line >= cell->end_line)
            continue;
        if (!last && opens_in_a_topic(&selected, step))
            return step;
        found = last || found < 0 ? step : found;
        n_tried += !last;
    }
    return found;
}

static void go_to_cell(StsProsePane *self, int index) {
    if (index < 0 || index >= (int)self->cells->len)
        return;
    const StsCell *cell = self->cells->pdata[index];
    GtkTextIter start;
    sts_buffer_get_iter_at_place(get_buffer(self), &start, cell->line, 0);
    gtk_text_buffer_place_cursor(get_buffer(self), &start);
    /* An exercise's last step is its target, or the student's attempt. */
    StsWorkspace *workspace = get_workspace(self);
    int step = find_step_in(workspace, cell, find_exercise(self, index) != NULL);
    if (step < 0)
        return;
    sts_workspace_select_step(workspace, step);
    if (sts_recording_find_export(sts_workspace_get_recording(workspace), step) != NULL)
        sts_workspace_select_view(workspace, STS_VIEW_GRAPH);
}

static void move_cell(GtkWidget *widget, const char *action, GVariant *unused) {
    StsProsePane *self = STS_PROSE_PANE(widget);
    go_to_cell(self, self->cell + (g_str_equal(action, "prose.next") ? 1 : -1));
}

static void show_exercise(GtkWidget *widget, const char *action, GVariant *parameter) {
    StsProsePane *self = STS_PROSE_PANE(widget);
    guint index = g_variant_get_int32(parameter);
    if (index >= self->exercises->len)
        return;
    const StsExercise *exercise = self->exercises->pdata[index];
    go_to_cell(self, sts_cells_find(self->cells, exercise->line));
}

static void select_answer(GtkWidget *widget, const char *action, GVariant *unused) {
    StsProsePane *self = STS_PROSE_PANE(widget);
    const StsExercise *exercise = find_exercise(self, self->cell);
    if (exercise == NULL)
        return;
    GtkTextIter start, end;
    sts_buffer_get_iter_at_place(get_buffer(self), &start, exercise->answer_line,
                                 strlen(STS_ANSWER_START " "));
    sts_buffer_get_iter_at_place(get_buffer(self), &end, exercise->answer_line, G_MAXINT);
    gtk_text_buffer_select_range(get_buffer(self), &end, &start);
    gtk_widget_activate_action(widget, "win.focus-script", NULL);
}

/* Size: as tall as the tallest cell needs, so that stepping does not move the diagram. */

static int get_least(GtkWidget *widget, GtkOrientation orientation, int for_size) {
    int least;
    gtk_widget_measure(widget, orientation, for_size, &least, NULL, NULL, NULL);
    return least;
}

static int measure_cells(StsProsePane *self, int width) {
    GtkWidget *label = GTK_WIDGET(self->prose);
    guint serial = pango_context_get_serial(gtk_widget_get_pango_context(label));
    if (self->measured_width == width && self->measured_serial == serial)
        return self->measured_height;
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(label, "0");
    int line_height, height, tallest = 0;
    pango_layout_get_pixel_size(layout, NULL, &line_height);
    pango_layout_set_wrap(layout, PANGO_WRAP_WORD_CHAR);
    pango_layout_set_width(layout, MAX(width, 1) * PANGO_SCALE);
    for (guint i = 0; i < MIN(self->cells->len, MAX_MEASURED_CELLS); i++) {
        g_autofree char *markup = sts_cell_dup_markup(self->cells->pdata[i], MAX_MEASURED_CHARS);
        pango_layout_set_markup(layout, markup, -1);
        pango_layout_get_pixel_size(layout, NULL, &height);
        /* A verdict is about two lines high. */
        height += find_exercise(self, (int)i) != NULL ? 2 * line_height : 0;
        tallest = MAX(tallest, *markup != '\0' ? height : 0);
    }
    self->measured_width = width;
    self->measured_serial = serial;
    return self->measured_height = tallest;
}

static void sts_prose_pane_measure(GtkWidget *widget, GtkOrientation orientation, int for_size,
                                   int *minimum, int *natural, int *minimum_baseline,
                                   int *natural_baseline) {
    StsProsePane *self = STS_PROSE_PANE(widget);
    bool is_height = orientation == GTK_ORIENTATION_VERTICAL;
    *minimum = *natural =
        get_least(adw_bin_get_child(ADW_BIN(self)), orientation, is_height ? for_size : -1);
    if (!is_height || for_size < 0 || !gtk_widget_get_visible(self->body))
        return;
    int sides = gtk_widget_get_margin_start(self->body) + gtk_widget_get_margin_end(self->body);
    int wanted = get_least(self->head, orientation, -1) + gtk_widget_get_margin_bottom(self->body) +
                 measure_cells(self, for_size - sides);
    int most =
        (int)(gtk_widget_get_height(GTK_WIDGET(gtk_widget_get_root(widget))) * MOST_OF_WINDOW);
    *natural = MAX(*minimum, most > 0 ? MIN(wanted, most) : wanted);
}

static void sts_prose_pane_size_allocate(GtkWidget *widget, int width, int height, int baseline) {
    gtk_widget_allocate(adw_bin_get_child(ADW_BIN(widget)), width, height, baseline, NULL);
}

static GtkSizeRequestMode sts_prose_pane_get_request_mode(GtkWidget *widget) {
    return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void sts_prose_pane_bound(StsPane *pane, StsWorkspace *workspace) {
    static const struct {
        const char *signal;
        GCallback handler;
    } handlers[] = {
        {"text-changed", G_CALLBACK(on_text_changed)},
        {"pending-changed", G_CALLBACK(read_cells)},
        {"state-changed", G_CALLBACK(read_verdicts)},
        {"recording-changed", G_CALLBACK(on_recording_changed)},
        {"selection-changed", G_CALLBACK(on_selection_changed)},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(handlers); i++)
        g_signal_connect_object(workspace, handlers[i].signal, handlers[i].handler, pane,
                                G_CONNECT_SWAPPED);
    g_signal_connect_object(sts_workspace_get_buffer(workspace), "mark-set",
                            G_CALLBACK(on_mark_set), pane, G_CONNECT_SWAPPED);
    read_cells(STS_PROSE_PANE(pane));
}

static void sts_prose_pane_finalize(GObject *object) {
    g_ptr_array_unref(STS_PROSE_PANE(object)->cells);
    g_ptr_array_unref(STS_PROSE_PANE(object)->exercises);
    G_OBJECT_CLASS(sts_prose_pane_parent_class)->finalize(object);
}

static void sts_prose_pane_class_init(StsProsePaneClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = sts_prose_pane_finalize;
    widget_class->measure = sts_prose_pane_measure;
    widget_class->size_allocate = sts_prose_pane_size_allocate;
    widget_class->get_request_mode = sts_prose_pane_get_request_mode;
    STS_PANE_CLASS(class)->bound = sts_prose_pane_bound;
    gtk_widget_class_install_action(widget_class, "prose.previous", NULL, move_cell);
    gtk_widget_class_install_action(widget_class, "prose.next", NULL, move_cell);
    gtk_widget_class_install_action(widget_class, "prose.show-exercise", "i", show_exercise);
    gtk_widget_class_install_action(widget_class, "prose.answer", NULL, select_answer);

    g_type_ensure(STS_TYPE_EXERCISE_BAR);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("lesson/sts-prose-pane.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, head);
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, body);
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, title);
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, position);
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, prose);
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, scroller);
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, chips);
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, chip_scroller);
    gtk_widget_class_bind_template_child(widget_class, StsProsePane, verdict);
}

static void sts_prose_pane_init(StsProsePane *self) {
    self->cells = g_ptr_array_new();
    self->exercises = g_ptr_array_new();
    gtk_widget_set_layout_manager(GTK_WIDGET(self), NULL);
    gtk_widget_init_template(GTK_WIDGET(self));
}
