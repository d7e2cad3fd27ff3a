#include "ui/debug/sts-sighting-list.h"

#include <glib/gi18n-lib.h>

#include "ui/builder/sts-controls.h"
#include "ui/debug/sts-sighting-row.h"

#define PAGE_ROWS 60

/* A title and a remark above some rows. */
typedef struct {
    GtkWidget *title, *remark, *rows, *more;
    StsWorkspace *workspace;
    GArray *sightings; /* (nullable) */
    guint n_shown;
    bool is_rounds, shows_bytes;
} Section;

struct _StsSightingList {
    StsPane parent;
    StsListKind kind;
    GtkWidget *entry;
    Section sections[2]; /* the second only of rounds */
    int round_step;      /* whose rounds are listed, or -1 */
};

G_DEFINE_FINAL_TYPE(StsSightingList, sts_sighting_list, STS_TYPE_PANE)

static void show_more(Section *self) {
    guint count = self->sightings != NULL ? self->sightings->len : 0;
    for (guint end = MIN(count, self->n_shown + PAGE_ROWS); self->n_shown < end; self->n_shown++) {
        const StsSighting *sighting = &g_array_index(self->sightings, StsSighting, self->n_shown);
        gtk_list_box_append(
            GTK_LIST_BOX(self->rows),
            self->is_rounds ? sts_round_row_new(self->workspace, sighting)
                            : sts_sighting_row_new(self->workspace, sighting, self->shows_bytes));
    }
    gtk_widget_set_visible(self->rows, count > 0);
    gtk_widget_set_visible(self->more, self->n_shown < count);
}

/* @sightings: (transfer full) (nullable) */
static void fill_section(Section *self, GArray *sightings, const char *title, const char *remark) {
    for (GtkWidget *row; (row = gtk_widget_get_first_child(self->rows)) != NULL;)
        gtk_list_box_remove(GTK_LIST_BOX(self->rows), row);
    g_clear_pointer(&self->sightings, g_array_unref);
    self->sightings = sightings;
    self->n_shown = 0;
    gtk_label_set_text(GTK_LABEL(self->title), title);
    gtk_label_set_text(GTK_LABEL(self->remark), remark);
    gtk_widget_set_visible(self->title, *title != '\0');
    gtk_widget_set_visible(self->remark, *remark != '\0');
    show_more(self);
}

static StsSighting add_up(const GArray *sightings) {
    StsSighting sum = {0};
    for (guint i = 0; i < sightings->len; i++) {
        const StsSighting *sighting = &g_array_index(sightings, StsSighting, i);
        sum.n_times += sighting->n_times;
        sum.n_bytes = MIN(sum.n_bytes, G_MAXINT64 - sighting->n_bytes) + sighting->n_bytes;
    }
    return sum;
}

static void list_matches(StsSightingList *self, const StsRecording *recording) {
    const char *text = gtk_editable_get_text(GTK_EDITABLE(self->entry));
    g_autoptr(GError) error = NULL;
    g_autoptr(StsStepQuery) query = sts_step_query_new(text, &error);
    sts_widget_set_css_class(self->entry, "error", query == NULL);
    if (query == NULL || *text == '\0') {
        fill_section(self->sections, NULL, "",
                     query == NULL
                         ? error->message
                         : _("Type a shape such as (8, *, 5) or (..., 64), a size, or part of a "
                             "name. Narrow it down with name:x, op:conv, module:attn or line:12."));
        return;
    }
    GArray *found = sts_list_matches(recording, query);
    int count = add_up(found).n_times;
    g_autofree char *title =
        g_strdup_printf(ngettext("%d step matches", "%d steps match", count), count);
    fill_section(self->sections, found, count > 0 ? title : _("No step matches"), "");
}

static void list_broadcasts(StsSightingList *self, const StsRecording *recording) {
    GArray *found = sts_list_broadcasts(recording);
    int count = add_up(found).n_times;
    g_autofree char *title =
        g_strdup_printf(ngettext("%d broadcast", "%d broadcasts", count), count);
    fill_section(self->sections, found, count > 0 ? title : _("No broadcasts"),
                 _("Steps that stretch a tensor to fit another, with the size of their results."));
}

static void list_copies(StsSightingList *self, const StsRecording *recording) {
    GArray *found = sts_list_hidden_copies(recording);
    StsSighting sum = add_up(found);
    /* Translators: %s is a size such as "1.5 MiB". */
    g_autofree char *title =
        g_strdup_printf(ngettext("%d hidden copy, %s", "%d hidden copies, %s", sum.n_times),
                        sum.n_times, sts_bytes_text(sum.n_bytes).text);
    fill_section(self->sections, found, sum.n_times > 0 ? title : _("No hidden copies"),
                 _("Calls that are free when the strides, dtype and device already fit, but had to "
                   "copy here."));
}

static void list_rounds(StsSightingList *self, const StsRecording *recording, int index) {
    const StsStep *step = sts_recording_get_step(recording, index);
    GArray *found = sts_list_rounds(recording, index);
    int count = add_up(found).n_times;
    g_autofree char *place = sts_span_dup_place(recording, &step->span);
    g_autofree char *code = sts_span_dup_one_line(recording, &step->span);
    /* Translators: an op such as "add", then a place such as "line 12". */
    g_autofree char *title = g_strdup_printf(
        ngettext("%s on %s ran %d time", "%s on %s ran %d times", count), step->op, place, count);
    self->round_step = index;
    fill_section(self->sections, found, title,
                 count > 1 ? code
                           : _("Click a line inside a loop to see its shape in each round."));
}

static void list_changes(StsSightingList *self, const StsRecording *recording) {
    GArray *found = sts_list_changing_shapes(recording);
    fill_section(&self->sections[1], found,
                 found->len > 0 ? _("Shapes that change between rounds")
                                : _("No shape changes between rounds"),
                 "");
}

static void fill(StsSightingList *self) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    if (workspace == NULL || !gtk_widget_get_mapped(GTK_WIDGET(self)))
        return;
    const StsRecording *recording = sts_workspace_get_recording(workspace);
    self->round_step = -1;
    if (sts_workspace_get_step(workspace) < 0) {
        fill_section(&self->sections[0], NULL, "", _("This run has no steps."));
        fill_section(&self->sections[1], NULL, "", "");
    } else if (self->kind == STS_LIST_MATCHES) {
        list_matches(self, recording);
    } else if (self->kind == STS_LIST_BROADCASTS) {
        list_broadcasts(self, recording);
    } else if (self->kind == STS_LIST_COPIES) {
        list_copies(self, recording);
    } else {
        list_rounds(self, recording, sts_workspace_get_step(workspace));
        list_changes(self, recording);
    }
}

static void sts_sighting_list_refresh(StsPane *pane, StsWorkspace *workspace) {
    StsSightingList *self = STS_SIGHTING_LIST(pane);
    const StsRecording *recording = sts_workspace_get_recording(workspace);
    int step = sts_workspace_get_step(workspace);
    if (gtk_widget_get_mapped(GTK_WIDGET(self)) && self->round_step >= 0 && step >= 0 &&
        !sts_steps_are_rounds(sts_recording_get_step(recording, step),
                              sts_recording_get_step(recording, self->round_step)))
        list_rounds(self, recording, step);
}

static void on_row_chosen(StsSightingList *self, GtkListBoxRow *row) {
    StsWorkspace *workspace = sts_pane_get_workspace(STS_PANE(self));
    if (row != NULL && workspace != NULL)
        sts_workspace_select_step(workspace, sts_sighting_row_get_step(row));
}

static void choose_first(StsSightingList *self) {
    fill(self);
    GtkListBoxRow *row = gtk_list_box_get_row_at_index(GTK_LIST_BOX(self->sections[0].rows), 0);
    if (row == NULL)
        return;
    gtk_list_box_select_row(GTK_LIST_BOX(self->sections[0].rows), row);
    gtk_widget_child_focus(self->sections[0].rows, GTK_DIR_TAB_FORWARD);
}

static void sts_sighting_list_bound(StsPane *pane, StsWorkspace *workspace) {
    StsSightingList *self = STS_SIGHTING_LIST(pane);
    self->sections[0].workspace = self->sections[1].workspace = workspace;
    g_signal_connect_object(workspace, "recording-changed", G_CALLBACK(fill), self,
                            G_CONNECT_SWAPPED);
    sts_style_follow(self, G_CALLBACK(fill));
    g_signal_connect_after(self, "map", G_CALLBACK(fill), NULL);
}

static void add_section(StsSightingList *self, Section *section, GtkWidget *column) {
    section->title = sts_box_add(column, sts_debug_label_new("", "section"));
    section->remark = sts_box_add(column, sts_debug_label_new("", "dim-label"));
    section->rows = sts_box_add(column, g_object_new(GTK_TYPE_LIST_BOX, "margin-bottom", 8, NULL));
    section->more = sts_box_add(column, g_object_new(GTK_TYPE_BUTTON, "label", _("Show More"),
                                                     "halign", GTK_ALIGN_CENTER, NULL));
    gtk_widget_add_css_class(section->rows, "sightings");
    gtk_accessible_update_relation(GTK_ACCESSIBLE(section->rows),
                                   GTK_ACCESSIBLE_RELATION_LABELLED_BY, section->title, NULL, -1);
    g_signal_connect_swapped(section->rows, "row-selected", G_CALLBACK(on_row_chosen), self);
    g_signal_connect_swapped(section->rows, "row-activated", G_CALLBACK(on_row_chosen), self);
    g_signal_connect_swapped(section->more, "clicked", G_CALLBACK(show_more), section);
    fill_section(section, NULL, "", "");
}

StsPane *sts_sighting_list_new(StsListKind kind) {
    StsSightingList *self = g_object_new(STS_TYPE_SIGHTING_LIST, NULL);
    GtkWidget *column = sts_debug_box_new(GTK_ORIENTATION_VERTICAL, 8, "column");
    self->kind = kind;
    self->sections[0].is_rounds = kind == STS_LIST_ROUNDS;
    self->sections[0].shows_bytes = kind == STS_LIST_BROADCASTS || kind == STS_LIST_COPIES;
    if (kind == STS_LIST_MATCHES) {
        self->entry = sts_box_add(column, g_object_new(GTK_TYPE_SEARCH_ENTRY, "placeholder-text",
                                                       _("Shape, name, op or module"),
                                                       "margin-bottom", 4, NULL));
        sts_widget_set_label(self->entry, _("Search Steps"));
        g_signal_connect_swapped(self->entry, "search-changed", G_CALLBACK(fill), self);
        g_signal_connect_swapped(self->entry, "activate", G_CALLBACK(choose_first), self);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(self->sections); i++)
        add_section(self, &self->sections[i], column);
    adw_bin_set_child(ADW_BIN(self), sts_debug_scroller_new(column));
    return STS_PANE(self);
}

static gboolean sts_sighting_list_grab_focus(GtkWidget *widget) {
    GtkWidget *entry = STS_SIGHTING_LIST(widget)->entry;
    return entry != NULL && gtk_widget_grab_focus(entry);
}

static void sts_sighting_list_finalize(GObject *object) {
    StsSightingList *self = STS_SIGHTING_LIST(object);
    for (gsize i = 0; i < G_N_ELEMENTS(self->sections); i++)
        g_clear_pointer(&self->sections[i].sightings, g_array_unref);
    G_OBJECT_CLASS(sts_sighting_list_parent_class)->finalize(object);
}

static void sts_sighting_list_class_init(StsSightingListClass *class) {
    G_OBJECT_CLASS(class)->finalize = sts_sighting_list_finalize;
    GTK_WIDGET_CLASS(class)->grab_focus = sts_sighting_list_grab_focus;
    STS_PANE_CLASS(class)->bound = sts_sighting_list_bound;
    STS_PANE_CLASS(class)->refresh = sts_sighting_list_refresh;
}

static void sts_sighting_list_init(StsSightingList *self) { self->round_step = -1; }
