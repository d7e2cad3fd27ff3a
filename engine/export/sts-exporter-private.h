/* What the ONNX forms of the ops are written with. */
#pragma once

#include <glib/gi18n-lib.h>

#include "engine/export/sts-exporter.h"
#include "engine/formats/onnx/sts-onnx-graph.h"

typedef StsOnnxValue Value;

/* What a value descends from. */
enum { STS_FROM_INPUT = 1, STS_FROM_WEIGHT = 2 };

/* The domain of a node that stands for what cannot be exported. Its `scope` says why. */
#define STS_EXPORTER_REFUSED "refused"

struct StsExporter {
    StsExporterOptions options;
    StsOnnxGraph *graph;
    StsCallObserver listener;
    GByteArray *descents;                      /* by value */
    GHashTable *constants;                     /* small ones, by their contents */
    GHashTable *tracks, *roots, *weight_names; /* by the id of a tensor, a storage, a tensor */
    GPtrArray *all_tracks, *output_names, *output_axes;
    GArray *numbers, *warnings;
    GHashTable *warned;
    GError *error;
    int first_step;

    /* Of the call at hand. */
    const StsCall *call;
    StsExporterPlace place;
    StsLayout example; /* its first argument as it was before the call */
    StsDtype dtype;    /* what it computes in */
    GPtrArray *results;
    const char *refused_param; /* (nullable) */
};

typedef enum {
    STS_ONNX_FORM_COMPARES =
        1 << 0, /* it computes in the dtype of its operands, not of its result */
    STS_ONNX_FORM_NEVER_FOLDED = 1 << 1,
} StsOnnxFormFlags;

/* How ops are written in ONNX: a formula for sts_emit(), or a function that returns the first
 * result, having given any others to sts_exporter_add_result(). NULL refuses the call. */
typedef struct {
    const char *ops; /* names in the op table, between spaces */
    const char *formula;
    Value *(*write)(StsExporter *self);
    StsOnnxFormFlags flags;
} StsOnnxForm;

/* Each ends with an empty row. */
extern const StsOnnxForm sts_elementwise_forms[], sts_reduction_forms[], sts_layout_forms[],
    sts_index_forms[], sts_creation_forms[], sts_layer_forms[], sts_window_forms[],
    sts_attention_forms[], sts_recurrent_forms[];

void sts_exporter_add_result(StsExporter *self, Value *value);
/* Returns NULL, having noted that the op has no form with this argument. */
Value *sts_exporter_refuse(StsExporter *self, const char *param);
/* Warns, unless @size is fixed, that the call works only if it is @example. */
void sts_exporter_freeze(StsExporter *self, StsOnnxSize size, int64_t example);
/* @reason: a clause that names the op. Returns: a value that makes the export fail if needed. */
Value *sts_exporter_stand_in(StsExporter *self, const char *reason);

/* sts-exporter-formula.c. A formula is nested calls of ONNX operators in their opset 13 form,
 * except that every reduction takes its axes as an input:
 *
 *   Mul($input, Sigmoid($input))        Softmax(%v, axis=%d)        Reshape(%v, {size(%1, 0), -1})
 *
 *   $name   an argument, in the dtype of the computation      @name   a tensor argument as it is
 *   &name   an int or a list of ints, which may vary          _       an input that is left out
 *   0.5 %f  a number in the dtype of the computation          #0 %d %D   an int64: int, int64_t
 *   {…}     a list of int64 numbers and lists                 %l      a list: int, int64_t *
 *   %v      a value, which may be NULL                        %1 %2   the first and second %v again
 *   %s      an operator's name, or a string attribute
 *
 * size(x, dim) and shape(x) are constants where they can be. as(x) converts to the dtype of the
 * computation, int(x) to int64 and bool(x) to bool; flat(x) has one axis. */
Value *sts_emit(StsExporter *self, const char *formula, ...);
/* The same for an outermost operator with several results. */
Value *const *sts_emit_many(StsExporter *self, int n_results, const char *formula, ...);
StsOnnxNode *sts_exporter_add_node(StsExporter *self, const StsOnnxNode *model);
Value *sts_exporter_join(StsExporter *self, int axis, int count, Value *const *parts);
Value *sts_exporter_list(StsExporter *self, int count, Value *const *parts);
Value *sts_exporter_number(StsExporter *self, StsScalar number, StsDtype dtype);
/* @rank: 0 or 1 */
Value *sts_exporter_constant(StsExporter *self, StsDtype dtype, int rank, int64_t count,
                             const void *elements);
Value *sts_exporter_cast(StsExporter *self, Value *value, StsDtype dtype);
Value *sts_exporter_size(StsExporter *self, Value *value, int dim);
/* The sizes of the axes from @first up to @end, as a list. */
Value *sts_exporter_sizes(StsExporter *self, Value *value, int first, int end);
unsigned sts_exporter_get_descent(const StsExporter *self, const Value *value);
void sts_exporter_set_descent(StsExporter *self, const Value *value, unsigned descent);

/* sts-exporter-tracks.c */
void sts_tracks_init(StsExporter *self);
void sts_tracks_clear(StsExporter *self);
bool sts_tracks_know(const StsExporter *self, const StsTensor *tensor);
/* What @tensor holds now. One that is met for the first time is a weight or a constant. */
Value *sts_tracks_get(StsExporter *self, const StsTensor *tensor);
/* Call it before a write to @tensor, whose memory a weight or constant may be using. */
void sts_tracks_protect(StsExporter *self, const StsTensor *tensor);
Value *sts_tracks_snapshot(StsExporter *self, const StsTensor *tensor);
void sts_tracks_set(StsExporter *self, const StsTensor *tensor, Value *value);
/* @mark: how many values there were before those that make @value from the value of @parent. */
void sts_tracks_set_view(StsExporter *self, const StsTensor *view, const StsTensor *parent,
                         Value *value, int mark);
void sts_tracks_write(StsExporter *self, const StsTensor *tensor, Value *value);
/* In the shape of @value: where each element comes in row-major order. */
Value *sts_exporter_number_elements(StsExporter *self, Value *value);
/* @whole with @update, in the shape of @positions, put at those row-major positions. */
Value *sts_exporter_put(StsExporter *self, Value *whole, Value *positions, Value *update);

/* sts-exporter-arguments.c. Arguments of the call at hand, by the names of their parameters. */
bool sts_exporter_op_is(const StsExporter *self, const char *name);
const StsValue *sts_given(const StsExporter *self, const char *name); /* none if there is no such */
bool sts_given_has(const StsExporter *self, const char *name);        /* and not None */
int64_t sts_given_int(const StsExporter *self, const char *name);
double sts_given_real(const StsExporter *self, const char *name, double fallback);
bool sts_given_equals(const StsExporter *self, const char *name, const char *text);
/* Item @item of a list; a list of one stands for any number of equal items. */
int64_t sts_given_item(const StsExporter *self, const char *name, int item);
int sts_given_axis(const StsExporter *self, const char *name, int rank);
Value *sts_given_first(StsExporter *self);
/* Returns: (nullable): NULL for None. */
Value *sts_given_tensor(StsExporter *self, const char *name);
Value *sts_given_operand(StsExporter *self, const char *name, StsDtype dtype);
/* An int, or item @item of a list, as a 0-d int64 that varies if it was read from a size. */
Value *sts_given_size(StsExporter *self, const char *name, int item);
Value *sts_given_sizes(StsExporter *self, const char *name);
/* Returns: (nullable): what a number was read from, if it varies. That counts as using it. */
Value *sts_given_take_number(StsExporter *self, const char *name, int item);
/* Gives the expected numbers their parameters. Returns: what they descend from. */
unsigned sts_given_place_numbers(StsExporter *self);
/* Warns of those that vary and were not used. */
void sts_given_check_numbers(StsExporter *self);

typedef struct {
    StsExporterNumber given;
    int param, item;
    bool is_settled;
} StsPlacedNumber;

/* Forms that others are built from. */
Value *sts_emit_where(StsExporter *self, Value *condition, Value *chosen, Value *other);
Value *sts_emit_floor_divide(StsExporter *self, Value *dividend, Value *divisor);
Value *sts_emit_swap(StsExporter *self, Value *value, int a, int b);
Value *sts_emit_repeat_each(StsExporter *self, Value *value, int axis, Value *times);
/* A mask of the last two axes of @value: true where column - row <= @diagonal. */
Value *sts_emit_lower_mask(StsExporter *self, Value *value, Value *diagonal);
Value *sts_emit_linear(StsExporter *self, Value *input, Value *weight, Value *bias);
/* The call at hand, which is F.unfold(). */
Value *sts_emit_columns(StsExporter *self);
Value *sts_emit_dropout(StsExporter *self, Value *input, double probability);
