#include "ui/present/sts-presenter.h"

#include <glib/gi18n-lib.h>

#include "ui/lesson/sts-cell-prose.h"
#include "ui/present/sts-prose-slide.h"
#include "ui/present/sts-stage.h"
#include "ui/scene/sts-title.h"
#include "ui/scene/sts-views.h"

#define CONTROLS_LINGER_MS 2000
#define NO_PROSE (-1)

struct _StsPresenter {
    StsPane parent;
    GtkLabel *line, *badge, *caption, *position;
    StsStage *stage;
    StsProseSlide *prose;
    GPtrArray *cells;
    int prose_cell; /* the one that covers the diagram, or NO_PROSE */
    GtkWidget *controls, *blank, *previous, *next, *prose_button;
    GtkToggleButton *guess, *whole;
    bool is_hidden;
    guint fade_source, position_source;
    graphene_point_t pointer;
    /* What the window gets back. */
    GtkWidget *content; /* owned */
    GtkWidget *focus;   /* weak */
    bool was_fullscreen;
};

G_DEFINE_FINAL_TYPE(StsPresenter, sts_presenter, STS_TYPE_PANE)

static StsWorkspace *get_workspace(StsPresenter *self) {
    return sts_pane_get_workspace(STS_PANE(self));
}

static int find_cell(StsPresenter *self, int step) {
    return step >= 0 ? sts_cells_find(self->cells,
                                      sts_workspace_find_calling_line(get_workspace(self), step))
                     : -1;
}

static int get_cell(StsPresenter *self) {
    return find_cell(self, sts_workspace_get_step(get_workspace(self)));
}

/* Returns: the first of the cells that begin between the previous picture and the selected one.
 * It is past the selected one's cell if there are none. */
static int find_first_new_cell(StsPresenter *self) {
    StsSubject previous = sts_workspace_get_subject(get_workspace(self));
    if (!sts_workspace_can_move(get_workspace(self), -1))
        return 0;
    sts_subject_advance(&previous, -1);
    return find_cell(self, previous.step) + 1;
}

/* Cells after the last step, such as a summary, come when no picture is left. */
static bool has_closing_cell(StsPresenter *self) {
    return !sts_workspace_can_move(get_workspace(self), 1) &&
           MAX(self->prose_cell, get_cell(self)) + 1 < (int)self->cells->len;
}

static void show_position(gpointer data) {
    StsPresenter *self = data;
    StsWorkspace *workspace = get_workspace(self);
    int slide = sts_stage_get_slide(self->stage), n_slides = sts_stage_count_slides(self->stage);
    int step = sts_workspace_get_step(workspace) + 1,
        n_steps = sts_workspace_get_n_steps(workspace);
    StsSubject subject = sts_workspace_get_subject(workspace);
    g_autofree char *position = sts_subject_dup_position(&subject, n_steps);
    self->position_source = 0;
    bool has_prose = self->prose_cell != NO_PROSE;
    if (has_prose)
        sts_label_printf(self->position, _("Cell %d of %u"), self->prose_cell + 1,
                         self->cells->len);
    else if (n_slides > 1)
        sts_label_printf(self->position, _("Step %d of %d · slide %d of %d"), step, n_steps,
                         slide + 1, n_slides);
    else
        gtk_label_set_text(self->position, position);
    gtk_widget_set_sensitive(self->previous,
                             sts_workspace_can_move(workspace, -1) ||
                                 (has_prose ? self->prose_cell > 0 || get_cell(self) < 0
                                            : slide > 0 || get_cell(self) >= 0));
    gtk_widget_set_sensitive(self->next, sts_workspace_can_move(workspace, 1) ||
                                             has_closing_cell(self) ||
                                             (has_prose ? self->prose_cell <= get_cell(self)
                                                        : self->is_hidden || slide + 1 < n_slides));
}

/* Later, since the slides are cut during layout, when no label may change. */
static void on_slides_changed(StsPresenter *self) {
    if (self->position_source == 0)
        self->position_source = g_idle_add_once(show_position, self);
}

static void show_prose(StsPresenter *self, int cell) {
    bool is_shown = cell != NO_PROSE;
    self->prose_cell = cell;
    if (is_shown)
        sts_prose_slide_show(self->prose, self->cells->pdata[cell]);
    gtk_widget_set_visible(GTK_WIDGET(self->prose), is_shown);
    gtk_widget_grab_focus(is_shown ? GTK_WIDGET(self->prose)
                                   : GTK_WIDGET(sts_stage_get_canvas(self->stage)));
    on_slides_changed(self);
}

static void show_new_cells(StsPresenter *self) {
    int first = find_first_new_cell(self);
    show_prose(self, first <= get_cell(self) ? first : NO_PROSE);
}

/* A run or a reloaded file may change the text during a presentation. */
static void read_cells(StsPresenter *self) {
    g_clear_pointer(&self->cells, g_ptr_array_unref);
    self->cells = sts_cells_parse(sts_workspace_get_shown_text(get_workspace(self)));
    gtk_widget_set_visible(self->prose_button, self->cells->len > 0);
    if (self->prose_cell != NO_PROSE)
        show_prose(self, MIN(self->prose_cell, (int)self->cells->len - 1));
}

static void sts_presenter_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsPresenter *self = STS_PRESENTER(pane);
    StsCanvas *canvas = sts_stage_get_canvas(self->stage);
    StsSubject subject = sts_workspace_get_subject(workspace);
    bool has_step = subject.step >= 0, tells = has_step && !self->is_hidden;
    StsRole role;
    g_autofree char *line = has_step ? sts_title_dup_markup(sts_current_palette(), &subject) : NULL;
    g_autofree char *badge = tells ? sts_title_dup_badge(&subject, &role) : NULL;
    g_autofree char *caption =
        tells ? sts_subject_dup_caption(&subject)
              : g_markup_escape_text(has_step ? _("What will the result be?")
                                              : _("The script has no step to show."),
                                     -1);
    gtk_label_set_markup(self->line, line != NULL ? line : "");
    gtk_label_set_text(self->badge, badge != NULL ? badge : "");
    gtk_widget_set_visible(GTK_WIDGET(self->badge), badge != NULL);
    gtk_label_set_markup(self->caption, caption);
    sts_widget_set_css_class(GTK_WIDGET(self), "dark", sts_current_palette()->is_dark);
    sts_canvas_set_hides_result(canvas, self->is_hidden);
    sts_canvas_set_subject(canvas, has_step ? &subject : NULL);
    gtk_widget_queue_allocate(GTK_WIDGET(self->stage));
}

static void set_hidden(StsPresenter *self, bool hidden) {
    self->is_hidden = hidden;
    show_prose(self, NO_PROSE);
    sts_stage_show_slide(self->stage, 0, false);
    sts_pane_refresh(STS_PANE(self));
}

static void move_step(StsPresenter *self, int direction) {
    StsWorkspace *workspace = get_workspace(self);
    StsSubject next = sts_workspace_get_subject(workspace);
    int step = next.step;
    sts_subject_advance(&next, direction);
    self->is_hidden =
        direction > 0 && next.step != step && gtk_toggle_button_get_active(self->guess);
    sts_stage_show_slide(self->stage, direction > 0 ? 0 : STS_LAST_SLIDE, next.step == step);
    sts_workspace_move_step(workspace, direction);
    if (direction > 0)
        show_new_cells(self);
    else
        show_prose(self, NO_PROSE);
}

static void leave_prose(StsPresenter *self, int direction) {
    int own = get_cell(self), cell = self->prose_cell, first = find_first_new_cell(self);
    bool is_reminder = cell < first; /* it was asked for in the middle of its steps */
    if (is_reminder || cell == own + (direction < 0))
        show_prose(self, NO_PROSE);
    else if (direction > 0 ? cell + 1 < (int)self->cells->len : cell > first)
        show_prose(self, cell + direction);
    else if (direction < 0 && sts_workspace_can_move(get_workspace(self), -1))
        move_step(self, -1);
}

/* One press of the clicker: a new cell's prose, the answer, the next slide, then the next part or
 * step. */
static void advance(StsPresenter *self, int direction) {
    int slide = sts_stage_get_slide(self->stage) + direction;
    if (self->prose_cell != NO_PROSE)
        leave_prose(self, direction);
    else if (self->is_hidden && direction > 0)
        set_hidden(self, false);
    else if (!self->is_hidden && slide >= 0 && slide < sts_stage_count_slides(self->stage))
        sts_stage_show_slide(self->stage, slide, true);
    else if (direction < 0 && find_first_new_cell(self) <= get_cell(self))
        show_prose(self, get_cell(self));
    else if (sts_workspace_can_move(get_workspace(self), direction))
        move_step(self, direction);
    else if (direction > 0 && has_closing_cell(self))
        show_prose(self, get_cell(self) + 1);
}

static void toggle_prose(StsPresenter *self) {
    show_prose(self, self->prose_cell == NO_PROSE ? get_cell(self) : NO_PROSE);
}

static void go_on(StsPresenter *self) { advance(self, 1); }
static void go_back(StsPresenter *self) { advance(self, -1); }
static void toggle_hidden(StsPresenter *self) { set_hidden(self, !self->is_hidden); }
static void toggle_guess(StsPresenter *self) { g_signal_emit_by_name(self->guess, "clicked"); }
static void toggle_whole(StsPresenter *self) { g_signal_emit_by_name(self->whole, "clicked"); }
static void blank_screen(StsPresenter *self) { gtk_widget_set_visible(self->blank, TRUE); }

/* The switch above the diagram is out of reach while presenting. */
static void show_next_view(StsPresenter *self) {
    StsWorkspace *workspace = get_workspace(self);
    StsSubject subject = sts_workspace_get_subject(workspace);
    if (subject.step < 0)
        return;
    unsigned views = sts_subject_list_views(&subject);
    int later = g_bit_nth_lsf(views, (int)subject.view);
    set_hidden(self, false);
    sts_workspace_select_view(workspace, later >= 0 ? (StsView)later : STS_VIEW_TENSOR);
}

static void leave(StsPresenter *self) {
    sts_presenter_leave(ADW_APPLICATION_WINDOW(gtk_widget_get_root(GTK_WIDGET(self))));
}

static void jump(StsPresenter *self, int step) {
    set_hidden(self, false);
    sts_workspace_select_step(get_workspace(self), step);
}

static void go_to_first(StsPresenter *self) {
    StsSubject subject = sts_workspace_get_subject(get_workspace(self));
    jump(self, subject.step >= 0 ? sts_outline_get_stop(subject.outline, 0) : 0);
    show_new_cells(self);
}

static void go_to_last(StsPresenter *self) {
    jump(self, sts_workspace_get_n_steps(get_workspace(self)) - 1);
}

static void fade_controls(gpointer data) {
    StsPresenter *self = data;
    self->fade_source = 0;
    /* They stay while the pointer rests on them. */
    if (gtk_widget_get_state_flags(self->controls) & GTK_STATE_FLAG_PRELIGHT)
        return;
    gtk_widget_add_css_class(self->controls, "faded");
}

static void wake_controls(StsPresenter *self) {
    gtk_widget_remove_css_class(self->controls, "faded");
    g_clear_handle_id(&self->fade_source, g_source_remove);
    self->fade_source = g_timeout_add_once(CONTROLS_LINGER_MS, fade_controls, self);
}

/* GTK repeats the last motion whenever the layout changes, which is not the lecturer's doing. */
static void on_motion(StsPresenter *self, double x, double y) {
    if (!graphene_point_near(&self->pointer, &GRAPHENE_POINT_INIT(x, y), 1))
        wake_controls(self);
    self->pointer = GRAPHENE_POINT_INIT(x, y);
}

static void on_guess_toggled(StsPresenter *self) {
    wake_controls(self);
    if (!gtk_toggle_button_get_active(self->guess) && self->is_hidden)
        set_hidden(self, false);
}

static void on_whole_toggled(StsPresenter *self) {
    sts_stage_set_whole(self->stage, gtk_toggle_button_get_active(self->whole));
}

/* Clickers send Page keys or arrows, and "b" or a full stop to blank the screen. */
static const struct {
    guint keys[8];
    void (*run)(StsPresenter *self);
} bindings[] = {
    {{GDK_KEY_Right, GDK_KEY_Down, GDK_KEY_Page_Down, GDK_KEY_space, GDK_KEY_Return}, go_on},
    {{GDK_KEY_Left, GDK_KEY_Up, GDK_KEY_Page_Up, GDK_KEY_BackSpace}, go_back},
    {{GDK_KEY_Home}, go_to_first},
    {{GDK_KEY_End}, go_to_last},
    {{GDK_KEY_h}, toggle_hidden},
    {{GDK_KEY_g}, toggle_guess},
    {{GDK_KEY_w}, toggle_whole},
    {{GDK_KEY_p}, toggle_prose},
    {{GDK_KEY_v}, show_next_view},
    {{GDK_KEY_b, GDK_KEY_period}, blank_screen},
    {{GDK_KEY_Escape}, leave},
};

static gboolean on_key(StsPresenter *self, guint key, guint code, GdkModifierType state) {
    if (state & (GDK_CONTROL_MASK | GDK_ALT_MASK | GDK_SUPER_MASK))
        return GDK_EVENT_PROPAGATE;
    if (gtk_widget_get_visible(self->blank)) {
        gtk_widget_set_visible(self->blank, FALSE);
        return GDK_EVENT_STOP;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(bindings); i++) {
        for (const guint *bound = bindings[i].keys; *bound != 0; bound++) {
            /* With Shift the arrows go on to the canvas, and move its cursor. */
            if (*bound == gdk_keyval_to_lower(key) &&
                (!(state & GDK_SHIFT_MASK) || *bound != key)) {
                bindings[i].run(self);
                return GDK_EVENT_STOP;
            }
        }
    }
    return GDK_EVENT_PROPAGATE;
}

static void sts_presenter_bound(StsPane *pane, StsWorkspace *workspace) {
    StsCanvas *canvas = sts_stage_get_canvas(STS_PRESENTER(pane)->stage);
    g_signal_connect_object(workspace, "values-changed", G_CALLBACK(sts_canvas_values_changed),
                            canvas, G_CONNECT_SWAPPED);
    g_signal_connect_object(canvas, "tensor-selected", G_CALLBACK(sts_workspace_select_tensor),
                            workspace, G_CONNECT_SWAPPED);
    g_signal_connect_object(canvas, "subject-chosen", G_CALLBACK(sts_workspace_choose), workspace,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(workspace, "text-changed", G_CALLBACK(read_cells), pane,
                            G_CONNECT_SWAPPED);
    read_cells(STS_PRESENTER(pane));
}

static void sts_presenter_dispose(GObject *object) {
    StsPresenter *self = STS_PRESENTER(object);
    g_clear_handle_id(&self->fade_source, g_source_remove);
    g_clear_handle_id(&self->position_source, g_source_remove);
    g_clear_weak_pointer(&self->focus);
    g_clear_object(&self->content);
    g_clear_pointer(&self->cells, g_ptr_array_unref);
    G_OBJECT_CLASS(sts_presenter_parent_class)->dispose(object);
}

static void sts_presenter_class_init(StsPresenterClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->dispose = sts_presenter_dispose;
    STS_PANE_CLASS(class)->bound = sts_presenter_bound;
    STS_PANE_CLASS(class)->refresh = sts_presenter_refresh;
    g_type_ensure(STS_TYPE_STAGE);
    g_type_ensure(STS_TYPE_PROSE_SLIDE);
    gtk_widget_class_set_template_from_resource(widget_class,
                                                STS_RESOURCE("present/sts-presenter.ui"));
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, line);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, badge);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, caption);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, position);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, stage);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, prose);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, prose_button);
    gtk_widget_class_bind_template_callback(widget_class, toggle_prose);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, controls);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, blank);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, previous);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, next);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, guess);
    gtk_widget_class_bind_template_child(widget_class, StsPresenter, whole);
    gtk_widget_class_bind_template_callback(widget_class, on_key);
    gtk_widget_class_bind_template_callback(widget_class, on_motion);
    gtk_widget_class_bind_template_callback(widget_class, on_slides_changed);
    gtk_widget_class_bind_template_callback(widget_class, on_guess_toggled);
    gtk_widget_class_bind_template_callback(widget_class, on_whole_toggled);
    gtk_widget_class_bind_template_callback(widget_class, go_on);
    gtk_widget_class_bind_template_callback(widget_class, go_back);
    gtk_widget_class_bind_template_callback(widget_class, show_next_view);
    gtk_widget_class_bind_template_callback(widget_class, leave);
}

static void sts_presenter_init(StsPresenter *self) {
    self->prose_cell = NO_PROSE;
    gtk_widget_init_template(GTK_WIDGET(self));
}

void sts_presenter_leave(AdwApplicationWindow *window) {
    GtkWidget *content = adw_application_window_get_content(window);
    if (!STS_IS_PRESENTER(content))
        return;
    g_autoptr(StsPresenter) self = g_object_ref(STS_PRESENTER(content));
    gtk_window_set_focus(GTK_WINDOW(window), NULL);
    adw_application_window_set_content(window, self->content);
    if (!self->was_fullscreen)
        gtk_window_unfullscreen(GTK_WINDOW(window));
    if (self->focus != NULL)
        gtk_widget_grab_focus(self->focus);
}

void sts_presenter_toggle(AdwApplicationWindow *window, StsWorkspace *workspace) {
    GtkWidget *content = adw_application_window_get_content(window);
    if (STS_IS_PRESENTER(content)) {
        sts_presenter_leave(window);
        return;
    }
    StsPresenter *self = g_object_new(STS_TYPE_PRESENTER, NULL);
    self->content = g_object_ref(content);
    self->was_fullscreen = gtk_window_is_fullscreen(GTK_WINDOW(window));
    g_set_weak_pointer(&self->focus, gtk_window_get_focus(GTK_WINDOW(window)));
    gtk_window_set_focus(GTK_WINDOW(window), NULL);
    sts_pane_bind(STS_PANE(self), workspace);
    adw_application_window_set_content(window, GTK_WIDGET(self));
    gtk_window_fullscreen(GTK_WINDOW(window));
    /* Further on, the lecturer is coming back from an edit and wants the step. */
    if (sts_workspace_can_move(workspace, -1))
        show_prose(self, NO_PROSE);
    else
        show_new_cells(self);
    wake_controls(self);
}
