/* Records the calls of one run of a model, and makes an ONNX graph of them.
 *
 * A run's own recording will not do: it is bounded, and keeps no large weights. An export hears
 * the calls of its thread from sts_exporter_new() until it is finished or freed. */
#pragma once

#include "engine/ops/sts-call.h"
#include "engine/record/sts-writer.h"

#define STS_EXPORTER_FIRST_OPSET 13
#define STS_EXPORTER_LAST_OPSET 25

typedef struct StsExporter StsExporter;

/* Where the user's code is. Both strings are interned. */
typedef struct {
    const char *path;
    int line;
    const char *module; /* (nullable): "blocks.0.attn" */
    int step;           /* the coming one of the run's recording */
} StsExporterPlace;

typedef struct {
    int opset;
    bool keeps_weights;           /* otherwise they become inputs */
    bool lists_weights_as_inputs; /* so that a runtime may replace them */
    bool folds_constants;
    StsExporterPlace (*locate)(void);
} StsExporterOptions;

typedef struct {
    StsExporterPlace place;
    char *message;
} StsExporterWarning;

StsExporter *sts_exporter_new(const StsExporterOptions *options);
void sts_exporter_free(StsExporter *self);

/* @axes: for each axis of @tensor, the name of its size if that is dynamic, otherwise NULL. */
void sts_exporter_add_input(StsExporter *self, const StsTensor *tensor, const char *name,
                            const char *const *axes);
void sts_exporter_name_weight(StsExporter *self, const StsTensor *tensor, const char *name);
void sts_exporter_add_output(StsExporter *self, StsTensor *tensor, const char *name,
                             const char *const *axes);

/* Returns: (transfer full) (nullable): a 0-d tensor that stands for the size of axis @dim in the
 * graph, or NULL if that size is the same for every input. */
StsTensor *sts_exporter_read_size(StsExporter *self, const StsTensor *tensor, int dim);
/* Whether the values of @tensor can differ between runs of the exported model. */
bool sts_exporter_varies(StsExporter *self, const StsTensor *tensor);

/* A number in the arguments of the coming call that was read from a tensor. */
typedef struct {
    int position;        /* among the positional arguments, or -1 */
    const char *keyword; /* (nullable): must last until the call ends */
    /* In a list, or -1. A subscript has three to an entry: its start, stop and step. */
    int item;
    const StsTensor *tensor;
} StsExporterNumber;

void sts_exporter_forget_numbers(StsExporter *self);
void sts_exporter_expect_number(StsExporter *self, const StsExporterNumber *number);
bool sts_exporter_expects(const StsExporter *self, const StsTensor *tensor);

/* At the user's line, and once for each line and text. */
void sts_exporter_warn(StsExporter *self, const char *format, ...) G_GNUC_PRINTF(2, 3);
const StsExporterWarning *sts_exporter_get_warnings(const StsExporter *self, int *count);

/* Returns: (transfer full): the file, or NULL with @error. That is STS_ERROR_NOT_IMPLEMENTED if an
 * output needs ops that have no ONNX form, and names them with their lines. */
GBytes *sts_exporter_finish(StsExporter *self, GError **error);
/* Returns: (transfer full): a line for each node of a graph that is finished. */
char *sts_exporter_dup_listing(const StsExporter *self);
/* Adds the graph, which is finished, to the run's recording, unless the run made no step. */
void sts_exporter_record(const StsExporter *self, StsWriter *writer);
