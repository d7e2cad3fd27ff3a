#include "ui/scene/sts-figure.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#include "ui/scene/sts-number-text.h"

#define PAGE_SLOTS 64
#define MAX_NAME_CHARS 14
#define MIN_FONT 11
#define MAX_FONT 18
#define CELL_PADDING 7 /* the gutter, and a little air on both sides */
#define N_MEASURED 512

static char *dup_short_name(const StsSubject *subject, const StsTensorRecord *tensor) {
    const char *name = sts_tensor_find_name(subject->recording, tensor->index);
    if (name == NULL)
        /* Translators: these stand for a tensor's name before an index, as in "result[0, 1]". */
        return g_strdup(tensor->step == subject->step ? _("result") : _("input"));
    if (g_utf8_strlen(name, -1) <= MAX_NAME_CHARS)
        return g_strdup(name);
    g_autofree char *start = g_utf8_substring(name, 0, MAX_NAME_CHARS - 1);
    return g_strconcat(start, "…", NULL);
}

static bool read_unpacked(void *data, int64_t slot, StsScalar *value) {
    StsFigure *self = data;
    bool is_known = sts_unpacked_read(self->unpacked, slot, value);
    self->state = sts_unpacked_get_state(self->unpacked);
    return is_known;
}

StsFigure *sts_figure_new(const StsSubject *subject, int tensor, int step) {
    const StsTensorRecord *record = sts_recording_get_tensor(subject->recording, tensor);
    StsFigure *self = g_new(StsFigure, 1);
    *self = (StsFigure){
        .tensor = record,
        .axes = sts_lineage_get_axes(subject->lineage, tensor),
        .numel = sts_tensor_record_get_numel(record),
        .n_slots = sts_count_slots(subject->recording, record),
        .name = dup_short_name(subject, record),
        .values = subject->values,
        .step = step,
        .kept = sts_recording_get_bytes(subject->recording, record->storage, step),
        .pages = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free,
                                       (GDestroyNotify)g_bytes_unref),
    };
    self->unpacked = sts_unpacked_new(subject->recording, subject->values, tensor, step);
    if (self->unpacked != NULL) {
        self->tensor = &self->unpacked->dense;
        self->n_slots = self->numel;
        self->read_slot = read_unpacked;
        self->reader_data = self;
        self->state = sts_unpacked_get_state(self->unpacked);
    } else if (!sts_recording_get_storage(subject->recording, record->storage)->has_values) {
        self->state = STS_VALUES_SHAPES_ONLY;
    }
    return self;
}

void sts_figure_free(StsFigure *self) {
    g_clear_pointer(&self->elements, g_bytes_unref);
    g_hash_table_unref(self->pages);
    g_clear_pointer(&self->unpacked, sts_unpacked_free);
    g_free(self->name);
    g_free(self);
}

static bool load(const StsFigure *self, GBytes *bytes, int64_t position, StsScalar *value) {
    size_t size = sts_dtype_size(self->tensor->dtype);
    const void *element =
        bytes != NULL ? g_bytes_get_region(bytes, size, position * size, 1) : NULL;
    if (element != NULL)
        *value = sts_scalar_load(self->tensor->dtype, element);
    return element != NULL;
}

static GBytes *fetch(StsFigure *self, const StsWindow *window) {
    if (self->state == STS_VALUES_SHAPES_ONLY || self->state == STS_VALUES_NOT_KEPT)
        return NULL;
    GBytes *samples = NULL;
    StsValuesState state = sts_values_get_window(self->values, window, &samples);
    if (state != STS_VALUES_READY)
        self->state = state;
    return samples;
}

bool sts_figure_read_slot(StsFigure *self, int64_t slot, StsScalar *value) {
    if (self->read_slot != NULL)
        return self->read_slot(self->reader_data, slot, value);
    if (self->kept != NULL)
        return load(self, self->kept, slot, value);
    int64_t start = slot - slot % PAGE_SLOTS;
    GBytes *page = g_hash_table_lookup(self->pages, &start);
    if (page == NULL) {
        StsWindow window;
        sts_window_init(&window, self->tensor, self->step);
        window.layout = (StsLayout){1, start, {MIN(PAGE_SLOTS, self->n_slots - start)}, {1}};
        page = fetch(self, &window);
        if (page != NULL)
            g_hash_table_insert(self->pages, g_memdup2(&start, sizeof start), page);
    }
    return load(self, page, slot - start, value);
}

bool sts_figure_read_element(StsFigure *self, int64_t element, StsScalar *value) {
    if (self->kept != NULL || self->read_slot != NULL || self->numel > STS_MAX_CELLS)
        return sts_figure_read_slot(self, sts_element_to_slot(self->tensor, element), value);
    if (self->elements == NULL) {
        StsWindow window;
        sts_window_init(&window, self->tensor, self->step);
        self->elements = fetch(self, &window);
    }
    return load(self, self->elements, element, value);
}

/* In halves of a digit: points and signs are narrow. */
static int guess_width(const char *text) {
    int width = 0;
    for (; *text != '\0'; text++)
        width += strchr(".-", *text) != NULL ? 1 : 2;
    return width;
}

double sts_figure_measure_cell(StsFigure *self, const StsPen *pen) {
    /* Of a tensor that must be fetched, only the ends are sure to be shown. */
    int64_t n_samples =
        MIN(self->numel, self->kept || self->numel <= STS_MAX_CELLS ? N_MEASURED : 6);
    StsNumberText widest = {""};
    for (int64_t i = 0; i < n_samples; i++) {
        StsScalar value;
        if (!sts_figure_read_element(self, i % 2 ? self->numel - 1 - i / 2 : i / 2, &value))
            continue;
        StsNumberText number = sts_number_text(value, STS_DIGITS_CELL);
        if (guess_width(number.text) > guess_width(widest.text))
            widest = number;
    }
    /* Among fractions that were not looked at, some will need a sign and every digit. */
    static const StsNumberText fraction = {"-0.00"};
    if (n_samples < self->numel && strchr(widest.text, '.') != NULL &&
        guess_width(widest.text) < guess_width(fraction.text))
        widest = fraction;
    g_strdelimit(widest.text, "123456789", '0');
    double width = sts_pen_text(pen, STS_SANS(MIN_FONT), widest.text, 0).width + CELL_PADDING;
    return CLAMP(floor(width), STS_MIN_CELL, 72);
}

StsColour sts_figure_axis_colour(const StsFigure *self, const StsPalette *palette, int dim) {
    return sts_palette_axis(palette, self->axes[dim].colour);
}

char *sts_figure_dup_axis_name(const StsFigure *self, int dim) {
    const char *name = self->axes[dim].name;
    /* Translators: an axis by its number, as PyTorch's `dim` argument counts. */
    return name != NULL ? g_strdup(name) : g_strdup_printf(_("dim %d"), dim);
}

char *sts_figure_dup_size_label(const StsFigure *self, int dim) {
    const char *name = self->axes[dim].name;
    return g_strdup_printf("%s%s%lld", name != NULL ? name : "", name != NULL ? " " : "",
                           STS_LL(self->tensor->shape[dim]));
}

char *sts_figure_dup_index_markup(const StsFigure *self, const StsPalette *palette, int n_dims,
                                  const int64_t *index) {
    return sts_palette_index_markup(palette, self->name, n_dims, index, self->axes);
}

char *sts_figure_describe_element(StsFigure *self, int64_t element) {
    int64_t index[STS_MAX_RANK];
    sts_element_to_index(self->tensor, element, index);
    g_autoptr(GString) name = g_string_new(self->name);
    for (int dim = 0; dim < self->tensor->rank; dim++)
        g_string_append_printf(name, "%s%lld%s", dim == 0 ? "[" : ", ", STS_LL(index[dim]),
                               dim == self->tensor->rank - 1 ? "]" : "");
    long long slot = sts_index_to_slot(self->tensor, index);
    StsScalar value;
    if (!sts_figure_read_element(self, element, &value))
        /* Translators: %s is an element such as "y[2, 1, 1]". */
        return g_strdup_printf(_("%s is in slot %lld"), name->str, slot);
    /* Translators: "y[2, 1, 1] is 18, slot 18". */
    return g_strdup_printf(_("%s is %s, slot %lld"), name->str,
                           sts_number_text(value, STS_DIGITS_FULL).text, slot);
}

char *sts_figure_describe_slot(StsFigure *self, int64_t slot) {
    int64_t element = sts_slot_to_element(self->tensor, slot);
    if (element != STS_NO_ELEMENT)
        return sts_figure_describe_element(self, element);
    /* Translators: %s is a tensor's name. */
    return g_strdup_printf(_("No element of %s is in slot %lld"), self->name, STS_LL(slot));
}

StsCellPen sts_cell_pen(const StsPen *pen, const StsFigure *figure, double needed_width,
                        double width, double height) {
    double by_width = MIN_FONT * (width - CELL_PADDING - 1) / (needed_width - CELL_PADDING);
    int size = (int)fmin(by_width, height * 0.36 + 2);
    return (StsCellPen){pen, figure->n_slots, CLAMP(size, MIN_FONT, MAX_FONT), STS_PIECE_CELL,
                        figure->tensor->storage};
}

void sts_pen_number(const StsPen *self, StsRect box, int font_size, StsScalar value,
                    StsColour colour) {
    for (StsDigits digits = STS_DIGITS_CELL; digits <= STS_DIGITS_LEAST; digits++) {
        StsNumberText number = sts_number_text(value, digits);
        for (int size = font_size; size >= MIN_FONT; size = size > MIN_FONT ? MIN_FONT : 0) {
            StsText text = sts_pen_text(self, STS_SANS(size), number.text, 0);
            if (text.width <= box.width - 2) {
                sts_pen_put_inside(self, text, box, colour);
                return;
            }
        }
    }
    sts_pen_put_inside(self, sts_pen_text(self, STS_SANS(MIN_FONT), "…", 0), box, colour);
}

void sts_cell_pen_draw(const StsCellPen *self, StsRect box, int64_t slot, StsCellStyle style,
                       const StsScalar *value) {
    const StsPalette *palette = self->pen->palette;
    StsColour tint = sts_colour_of_slot(slot, self->n_slots);
    StsItem cell = {STS_ITEM_BOX,
                    box,
                    tint,
                    sts_colour_mix(tint, palette->on_cell, palette->is_strong ? 0.7 : 0.2),
                    1,
                    .radius = box.height < 34 ? 3 : 5};
    StsColour ink = palette->on_cell;
    if (style != STS_CELL_STORED) {
        cell.dashed = style == STS_CELL_REPEAT;
        cell.fill = sts_colour_fade(tint, cell.dashed ? 0.28 : 0.12);
        cell.stroke = cell.dashed ? palette->dim : palette->rule;
        ink = cell.dashed && palette->is_dark ? palette->ink : palette->dim;
    }
    StsMark mark = sts_drawing_mark(self->pen->drawing);
    sts_drawing_add(self->pen->drawing, cell);
    if (value != NULL)
        sts_pen_number(self->pen, box, self->font_size, *value, ink);
    sts_drawing_tag(self->pen->drawing, mark, (StsPiece){self->role, self->storage, slot});
}
