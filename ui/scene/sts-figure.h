/* One tensor as a diagram shows it: its record, axes, name and values at one moment. */
#pragma once

#include "engine/explain/compounds/sts-unpacked.h"
#include "engine/explain/sts-slots.h"
#include "ui/scene/sts-pen.h"

/* Up to this many elements a tensor is drawn as cells by default. */
#define STS_MAX_CELLS 4096
#define STS_MIN_CELL 26
#define STS_MAX_CELL 48

typedef bool (*StsSlotReader)(void *data, int64_t slot, StsScalar *value);

/* Borrows from the subject that it was made of. */
typedef struct {
    const StsTensorRecord *tensor;
    const StsAxis *axes;
    int64_t numel, n_slots;
    char *name; /* (owned): short enough to put an index after */
    StsValues *values;
    int step;
    GBytes *kept;         /* (nullable): the whole storage, if the recording has it */
    GBytes *elements;     /* (owned) (nullable): otherwise those of a small tensor */
    GHashTable *pages;    /* (owned): and runs of slots that were fetched */
    StsValuesState state; /* READY until some value was missed */
    /* For a figure that stands in for its record, which is then made up. */
    int appearance;          /* the dim of its cells' targets; 0 for the tensor itself */
    bool has_own_axes;       /* they are not those of the record that it stands for */
    StsSlotReader read_slot; /* (nullable): in place of the recording's values */
    void *reader_data;
    StsUnpacked *unpacked; /* (owned) (nullable): of a sparse or quantized one; lends `tensor` */
} StsFigure;

/* The record @tensor with its values after @step. */
StsFigure *sts_figure_new(const StsSubject *subject, int tensor, int step);
void sts_figure_free(StsFigure *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsFigure, sts_figure_free)

static inline StsTarget sts_figure_cell(const StsFigure *self, int64_t element) {
    return (StsTarget){STS_TARGET_CELL, self->tensor->index, self->appearance, element};
}
static inline StsTarget sts_figure_axis(const StsFigure *self, int dim) {
    return (StsTarget){STS_TARGET_AXIS, self->has_own_axes ? -1 : self->tensor->index, dim};
}

/* FALSE if the value is not to be had, or not yet. */
bool sts_figure_read_element(StsFigure *self, int64_t element, StsScalar *value);
bool sts_figure_read_slot(StsFigure *self, int64_t slot, StsScalar *value);
/* The width that a cell needs for the longer values, gutter included; at least STS_MIN_CELL. */
double sts_figure_measure_cell(StsFigure *self, const StsPen *pen);

StsColour sts_figure_axis_colour(const StsFigure *self, const StsPalette *palette, int dim);
/* These return (transfer full) plain text. */
/* "dim 1", or the axis's name. */
char *sts_figure_dup_axis_name(const StsFigure *self, int dim);
/* "3", or with the axis's name "C 3". */
char *sts_figure_dup_size_label(const StsFigure *self, int dim);
/* "y[2, 1, 1] is 18, slot 18" */
char *sts_figure_describe_element(StsFigure *self, int64_t element);
char *sts_figure_describe_slot(StsFigure *self, int64_t slot);
/* Returns: (transfer full): "y[2, 1, 1]" as markup, for the first @n_dims of @index. */
char *sts_figure_dup_index_markup(const StsFigure *self, const StsPalette *palette, int n_dims,
                                  const int64_t *index);

typedef enum {
    STS_CELL_STORED,
    STS_CELL_REPEAT, /* a stride of 0 reads it again */
    STS_CELL_UNUSED, /* a slot that the tensor passes over */
} StsCellStyle;

/* How the cells of one grid or strip write their values. */
typedef struct {
    const StsPen *pen;
    int64_t n_slots;
    int font_size;
    StsPieceRole role; /* none for cells that are not to travel */
    int storage;
} StsCellPen;

/* @needed_width is from sts_figure_measure_cell(); the sizes include the gutter. */
StsCellPen sts_cell_pen(const StsPen *pen, const StsFigure *figure, double needed_width,
                        double width, double height);
/* @value: (nullable) */
void sts_cell_pen_draw(const StsCellPen *self, StsRect box, int64_t slot, StsCellStyle style,
                       const StsScalar *value);
/* @value in the middle of @box, with as many digits as fit. */
void sts_pen_number(const StsPen *self, StsRect box, int font_size, StsScalar value,
                    StsColour colour);
