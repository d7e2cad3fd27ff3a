#include "ui/profile/sts-report-view.h"

#include <glib/gi18n-lib.h>

#include "ui/builder/sts-controls.h"
#include "ui/panes/sts-pane.h"
#include "ui/scene/profile/sts-chart.h"

#define ROWS_MEASURED 24
#define CELL_PADDING 16
#define SORT_ARROW 18
#define LEAST_NAME_WIDTH 150
#define MOST_NAME_WIDTH 250
#define MOST_TEXT_WIDTH 130
#define BAR_WIDTH 64
#define MOST_TOOLTIP_CHARACTERS 300
#define COLUMN_KEY "sts-column"
#define NAMES_KEY "sts-names-rows"

#define STS_TYPE_REPORT_ROW (sts_report_row_get_type())
G_DECLARE_FINAL_TYPE(StsReportRow, sts_report_row, STS, REPORT_ROW, GObject)

struct _StsReportRow {
    GObject parent;
    StsReport *report; /* the view's, which empties its list before it lets go */
    int number;
};

G_DEFINE_FINAL_TYPE(StsReportRow, sts_report_row, G_TYPE_OBJECT)
static void sts_report_row_class_init(StsReportRowClass *class) {}
static void sts_report_row_init(StsReportRow *self) {}

struct _StsReportView {
    AdwBin parent;
    StsReport *report;
    char *search, *column_keys;
    GtkColumnView *view;
    GtkWidget *empty;
    GListStore *rows;
    GtkSingleSelection *selection;
    int bar_column; /* the first share, which is drawn as a bar too */
    guint sorted_position;
    bool updating;
};

G_DEFINE_FINAL_TYPE(StsReportView, sts_report_view, ADW_TYPE_BIN)

static guint chosen_signal;

/* Cells */

static void draw_share(GtkDrawingArea *area, cairo_t *cr, int width, int height, gpointer item) {
    StsReportRow *row = gtk_list_item_get_item(item);
    int column = GPOINTER_TO_INT(g_object_get_data(G_OBJECT(area), COLUMN_KEY));
    double share = row != NULL ? sts_report_get_number(row->report, row->number, column) : NAN;
    if (row == NULL || !(share > 0))
        return;
    StsEventKind kind = sts_report_get_kind(row->report, row->number);
    g_autoptr(StsDrawing) drawing = sts_drawing_new();
    sts_pen_fill(&(StsPen){drawing},
                 (StsRect){0, floor(height / 2.0) - 5, fmax(fmin(share, 1) * width, 2), 10}, 3,
                 kind == STS_EVENT_OTHER               ? sts_colour_of_allocation(1)
                 : sts_event_kind_is_device_work(kind) ? sts_colour_of_kind(kind)
                                                       : sts_colour_of_kind(STS_EVENT_OP));
    sts_drawing_paint(drawing, NULL, cr);
}

static gboolean on_query_tooltip(GtkListItem *item, int x, int y, gboolean by_keyboard,
                                 GtkTooltip *tooltip) {
    StsReportRow *row = gtk_list_item_get_item(item);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; row != NULL && i < sts_report_get_n_columns(row->report); i++) {
        const StsColumn *column = sts_report_get_column(row->report, i);
        g_autofree char *cell = sts_report_format_cell(row->report, row->number, i);
        g_autofree char *start =
            g_utf8_substring(cell, 0, MIN(g_utf8_strlen(cell, -1), MOST_TOOLTIP_CHARACTERS));
        if (*cell == '\0' || (sts_column_is_number(column) && !column->detail))
            continue;
        g_string_append(text, text->len > 0 ? "\n" : "");
        /* Translators: the title of a column, and a cell of it. */
        g_string_append_printf(text, _("%s: %s"), column->title, start);
    }
    gtk_tooltip_set_text(tooltip, text->str);
    return text->len > 0;
}

static void set_up_cell(GObject *factory, GtkListItem *item, StsReportView *self) {
    gpointer number = g_object_get_data(factory, COLUMN_KEY);
    const StsColumn *column = sts_report_get_column(self->report, GPOINTER_TO_INT(number));
    bool is_number = sts_column_is_number(column);
    GtkWidget *cell = g_object_new(GTK_TYPE_INSCRIPTION, "xalign", is_number ? 1.0 : 0.0, "hexpand",
                                   TRUE, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END,
                                   "valign", GTK_ALIGN_CENTER, "has-tooltip", TRUE, NULL);
    g_signal_connect_object(cell, "query-tooltip", G_CALLBACK(on_query_tooltip), item,
                            G_CONNECT_SWAPPED);
    sts_widget_set_css_class(cell, is_number ? "numeric" : "monospace",
                             column->type != STS_COLUMN_TEXT);
    sts_widget_set_css_class(cell, "dim-label", !is_number && GPOINTER_TO_INT(number) > 0);
    if (GPOINTER_TO_INT(number) == self->bar_column) {
        GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
        GtkWidget *bar = g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", BAR_WIDTH, NULL);
        g_object_set_data(G_OBJECT(bar), COLUMN_KEY, number);
        gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(bar), draw_share, item, NULL);
        gtk_box_append(GTK_BOX(box), bar);
        gtk_box_append(GTK_BOX(box), cell);
        cell = box;
    }
    gtk_list_item_set_child(item, cell);
}

/* A cell is an inscription, which screen readers pass over, so its row says it all. */
static void name_row(GtkListItem *item) {
    StsReportRow *row = gtk_list_item_get_item(item);
    GtkWidget *cell = gtk_widget_get_parent(gtk_list_item_get_child(item));
    GtkWidget *widget = cell != NULL ? gtk_widget_get_parent(cell) : NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    for (int i = 0; widget != NULL && i < sts_report_get_n_columns(row->report); i++) {
        g_autofree char *text = sts_report_shows_column(row->report, i)
                                    ? sts_report_format_cell(row->report, row->number, i)
                                    : NULL;
        if (text != NULL && *text != '\0')
            g_string_append_printf(name, "%s%s %s", name->len > 0 ? ", " : "",
                                   sts_report_get_column(row->report, i)->title, text);
    }
    if (widget != NULL)
        sts_widget_set_label(widget, name->str);
}

static void bind_cell(GObject *factory, GtkListItem *item) {
    StsReportRow *row = gtk_list_item_get_item(item);
    GtkWidget *cell = gtk_list_item_get_child(item);
    g_autofree char *text = sts_report_format_cell(
        row->report, row->number, GPOINTER_TO_INT(g_object_get_data(factory, COLUMN_KEY)));
    if (GTK_IS_BOX(cell)) {
        gtk_widget_queue_draw(gtk_widget_get_first_child(cell));
        cell = gtk_widget_get_last_child(cell);
    }
    gtk_inscription_set_text(GTK_INSCRIPTION(cell), text);
    if (g_object_get_data(factory, NAMES_KEY) != NULL)
        name_row(item);
}

/* Columns */

/* Numbers compare backwards, so that the first click on a title puts the largest first. */
static int compare_rows(gconstpointer a, gconstpointer b, gpointer data) {
    const StsReportRow *first = a, *second = b;
    int column = GPOINTER_TO_INT(data);
    if (!sts_column_is_number(sts_report_get_column(first->report, column)))
        return g_ascii_strcasecmp(sts_report_get_text(first->report, first->number, column),
                                  sts_report_get_text(second->report, second->number, column));
    double x = fmax(sts_report_get_number(first->report, first->number, column), -INFINITY);
    double y = fmax(sts_report_get_number(second->report, second->number, column), -INFINITY);
    return (x < y) - (x > y);
}

static int measure_text(StsReportView *self, const char *text, bool is_code) {
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(GTK_WIDGET(self), text);
    g_autoptr(PangoAttrList) font = pango_attr_list_from_string("0 -1 family monospace");
    int width;
    pango_layout_set_attributes(layout, is_code ? font : NULL);
    pango_layout_get_pixel_size(layout, &width, NULL);
    return width;
}

static int measure_column(StsReportView *self, int number, const GArray *rows) {
    const StsColumn *column = sts_report_get_column(self->report, number);
    int widest = 0;
    for (guint i = 0; i < MIN(rows->len, ROWS_MEASURED); i++) {
        g_autofree char *text =
            sts_report_format_cell(self->report, g_array_index(rows, int, i), number);
        widest = MAX(widest, measure_text(self, text, column->type == STS_COLUMN_CODE));
    }
    widest = sts_column_is_number(column)
                 ? widest + 6
                 : MIN(widest + 2, number == 0 ? MOST_NAME_WIDTH : MOST_TEXT_WIDTH);
    if (number == self->bar_column)
        widest += BAR_WIDTH;
    return MAX(widest, measure_text(self, column->title, false) + SORT_ARROW) + CELL_PADDING;
}

/* GTK has no setting for this: the last title is the last child of the view's first. */
static void align_last_title_to_end(StsReportView *self) {
    GtkWidget *title =
        gtk_widget_get_last_child(gtk_widget_get_first_child(GTK_WIDGET(self->view)));
    GtkWidget *content = title != NULL ? gtk_widget_get_first_child(title) : NULL;
    if (GTK_IS_BOX(content))
        gtk_widget_set_halign(content, GTK_ALIGN_END);
}

static void sort_by(StsReportView *self, guint position) {
    g_autoptr(GtkColumnViewColumn) column =
        g_list_model_get_item(gtk_column_view_get_columns(self->view), position);
    self->sorted_position = position;
    gtk_column_view_sort_by_column(self->view, column, GTK_SORT_ASCENDING);
}

/* The titles, which sort when they are clicked, cannot take the keyboard. */
static gboolean on_key(StsReportView *self, guint key, guint code, GdkModifierType state) {
    guint count = g_list_model_get_n_items(gtk_column_view_get_columns(self->view));
    if (key != GDK_KEY_s || state & gtk_accelerator_get_default_mod_mask() || count == 0)
        return GDK_EVENT_PROPAGATE;
    sort_by(self, (self->sorted_position + 1) % count);
    return GDK_EVENT_STOP;
}

static void add_column(StsReportView *self, int number, const GArray *rows) {
    const StsColumn *column = sts_report_get_column(self->report, number);
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    g_object_set_data(G_OBJECT(factory), COLUMN_KEY, GINT_TO_POINTER(number));
    guint position = g_list_model_get_n_items(gtk_column_view_get_columns(self->view));
    g_object_set_data(G_OBJECT(factory), NAMES_KEY, GINT_TO_POINTER(position == 0));
    g_object_connect(factory, "signal::setup", set_up_cell, self, "signal::bind", bind_cell, NULL,
                     NULL);
    g_autoptr(GtkColumnViewColumn) shown = gtk_column_view_column_new(column->title, factory);
    g_autoptr(GtkCustomSorter) sorter =
        gtk_custom_sorter_new(compare_rows, GINT_TO_POINTER(number), NULL);
    int width = measure_column(self, number, rows);
    bool is_name = number == 0 && !sts_column_is_number(column);
    /* A table without names shares the spare width among its texts. */
    bool expands = is_name || (!sts_column_is_number(column) &&
                               sts_column_is_number(sts_report_get_column(self->report, 0)));
    g_object_set(shown, "sorter", sorter, "resizable", TRUE, "expand", expands, "fixed-width",
                 is_name ? MAX(width, LEAST_NAME_WIDTH) : width, NULL);
    gtk_column_view_append_column(self->view, shown);
    if (sts_column_is_number(column) && number != self->bar_column)
        align_last_title_to_end(self);
    if (number == sts_report_get_main_column(self->report))
        sort_by(self, position);
}

static char *dup_column_keys(const StsReport *report) {
    GString *keys = g_string_new(NULL);
    for (int i = 0; report != NULL && i < sts_report_get_n_columns(report); i++)
        if (sts_report_shows_column(report, i))
            g_string_append_printf(keys, "%d %s,", i, sts_report_get_column(report, i)->title);
    return g_string_free(keys, FALSE);
}

static void make_columns(StsReportView *self) {
    GListModel *columns = gtk_column_view_get_columns(self->view);
    gtk_column_view_sort_by_column(self->view, NULL, GTK_SORT_ASCENDING);
    while (g_list_model_get_n_items(columns) > 0) {
        g_autoptr(GtkColumnViewColumn) column = g_list_model_get_item(columns, 0);
        gtk_column_view_remove_column(self->view, column);
    }
    if (self->report == NULL)
        return;
    int n_columns = sts_report_get_n_columns(self->report), with_bar = 0;
    while (with_bar < n_columns &&
           (sts_report_get_column(self->report, with_bar)->type != STS_COLUMN_SHARE ||
            !sts_report_shows_column(self->report, with_bar)))
        with_bar++;
    self->bar_column = with_bar;
    g_autoptr(GArray) rows =
        sts_report_select(self->report, NULL, sts_report_get_main_column(self->report), true);
    for (int i = 0; i < n_columns; i++)
        if (sts_report_shows_column(self->report, i))
            add_column(self, i, rows);
}

/* Rows */

static void list_rows(StsReportView *self) {
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_object_unref);
    g_autoptr(GArray) numbers =
        self->report != NULL ? sts_report_select(self->report, self->search, -1, false) : NULL;
    for (guint i = 0; numbers != NULL && i < numbers->len; i++) {
        StsReportRow *row = g_object_new(STS_TYPE_REPORT_ROW, NULL);
        row->report = self->report;
        row->number = g_array_index(numbers, int, i);
        g_ptr_array_add(rows, row);
    }
    self->updating = true;
    g_list_store_splice(self->rows, 0, g_list_model_get_n_items(G_LIST_MODEL(self->rows)),
                        rows->pdata, rows->len);
    self->updating = false;
    gtk_widget_set_visible(self->empty, self->report != NULL && rows->len == 0);
    gtk_label_set_text(GTK_LABEL(self->empty), self->search != NULL && *self->search != '\0'
                                                   ? _("No row matches the search.")
                                                   : _("There is nothing to list here."));
}

static void scroll_to(StsReportView *self, guint position) {
    for (GtkWidget *child = gtk_widget_get_first_child(GTK_WIDGET(self->view)); child != NULL;
         child = gtk_widget_get_next_sibling(child))
        if (GTK_IS_LIST_VIEW(child) &&
            position < g_list_model_get_n_items(G_LIST_MODEL(self->rows)))
            gtk_widget_activate_action(child, "list.scroll-to-item", "u", position);
}

static void scroll_to_top(StsReportView *self) { scroll_to(self, 0); }

void sts_report_view_set_report(StsReportView *self, StsReport *report) {
    g_autoptr(StsReport) old = self->report;
    g_autofree char *old_keys = self->column_keys;
    self->report = report != NULL ? sts_report_ref(report) : NULL;
    self->column_keys = dup_column_keys(report);
    if (g_strcmp0(old_keys, self->column_keys) != 0) {
        self->updating = true;
        g_list_store_remove_all(self->rows);
        make_columns(self);
    }
    list_rows(self);
    scroll_to_top(self);
}

void sts_report_view_set_search(StsReportView *self, const char *search) {
    g_free(self->search);
    self->search = g_strdup(search);
    list_rows(self);
}

static const StsLandmark *get_target(StsReportView *self, guint position) {
    g_autoptr(StsReportRow) row = g_list_model_get_item(G_LIST_MODEL(self->selection), position);
    return row != NULL ? sts_report_get_target(row->report, row->number) : NULL;
}

void sts_report_view_mark(StsReportView *self, StsLandmarkTest matches, gpointer user_data) {
    const StsLandmark *target =
        get_target(self, gtk_single_selection_get_selected(self->selection));
    if (self->updating || (target != NULL && matches(target, user_data)))
        return;
    guint position = 0;
    while ((target = get_target(self, position)) != NULL && !matches(target, user_data))
        position++;
    self->updating = true;
    gtk_single_selection_set_selected(self->selection,
                                      target != NULL ? position : GTK_INVALID_LIST_POSITION);
    self->updating = false;
    scroll_to(self, position);
}

char *sts_report_view_dup_csv(StsReportView *self) {
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(int));
    for (guint i = 0; i < g_list_model_get_n_items(G_LIST_MODEL(self->selection)); i++) {
        g_autoptr(StsReportRow) row = g_list_model_get_item(G_LIST_MODEL(self->selection), i);
        g_array_append_val(numbers, row->number);
    }
    return self->report != NULL ? sts_report_to_csv(self->report, numbers) : NULL;
}

static void choose(StsReportView *self, guint position, bool activated) {
    const StsLandmark *target = get_target(self, position);
    if (self->updating || target == NULL)
        return;
    StsLandmark copy = *target;
    self->updating = true;
    g_signal_emit(self, chosen_signal, 0, &copy, activated);
    self->updating = false;
}

static void on_selected(StsReportView *self) {
    gpointer row = gtk_single_selection_get_selected_item(self->selection);
    if (row != NULL)
        choose(self, gtk_single_selection_get_selected(self->selection), false);
}

static void on_activated(StsReportView *self, guint position) { choose(self, position, true); }

static void sts_report_view_dispose(GObject *object) {
    StsReportView *self = STS_REPORT_VIEW(object);
    self->updating = true;
    G_OBJECT_CLASS(sts_report_view_parent_class)->dispose(object);
    g_clear_pointer(&self->report, sts_report_unref);
    g_clear_pointer(&self->search, g_free);
    g_clear_pointer(&self->column_keys, g_free);
}

static void sts_report_view_class_init(StsReportViewClass *class) {
    G_OBJECT_CLASS(class)->dispose = sts_report_view_dispose;
    chosen_signal = g_signal_new("chosen", STS_TYPE_REPORT_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 2, G_TYPE_POINTER, G_TYPE_BOOLEAN);
}

static void sts_report_view_init(StsReportView *self) {
    self->view = g_object_new(GTK_TYPE_COLUMN_VIEW, "reorderable", FALSE, NULL);
    self->rows = g_list_store_new(STS_TYPE_REPORT_ROW);
    GtkSorter *sorter = gtk_column_view_get_sorter(self->view);
    g_autoptr(GtkSortListModel) sorted =
        gtk_sort_list_model_new(G_LIST_MODEL(self->rows), g_object_ref(sorter));
    g_autoptr(GtkSingleSelection) selection =
        g_object_new(GTK_TYPE_SINGLE_SELECTION, "autoselect", FALSE, "can-unselect", TRUE, "model",
                     sorted, NULL);
    self->selection = selection;
    gtk_column_view_set_model(self->view, GTK_SELECTION_MODEL(selection));
    g_signal_connect_object(selection, "notify::selected-item", G_CALLBACK(on_selected), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(sorter, "changed", G_CALLBACK(scroll_to_top), self,
                            G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    g_signal_connect_swapped(self->view, "activate", G_CALLBACK(on_activated), self);

    self->empty = g_object_new(GTK_TYPE_LABEL, "visible", FALSE, "can-target", FALSE, NULL);
    gtk_widget_add_css_class(self->empty, "dim-label");
    GtkWidget *overlay =
        g_object_new(GTK_TYPE_OVERLAY, "child",
                     g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", self->view, NULL), NULL);
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), self->empty);
    adw_bin_set_child(ADW_BIN(self), overlay);
    gtk_widget_add_controller(GTK_WIDGET(self),
                              g_object_connect(gtk_event_controller_key_new(),
                                               "swapped-signal::key-pressed", on_key, self, NULL));
    gtk_widget_add_css_class(GTK_WIDGET(self), "report");
    gtk_widget_set_overflow(GTK_WIDGET(self), GTK_OVERFLOW_HIDDEN);
}
