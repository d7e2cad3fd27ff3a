/* What a run did: the model that every view draws.
 *
 * A recording only grows. Steps, tensors and storages are numbered from 0 in order of appearance,
 * and what the getters lend stays valid while the recording lives. Reference-counted; read it
 * from any thread once it has stopped growing. */
#pragma once

#include <glib.h>

#include "engine/record/sts-effect.h"
#include "engine/record/sts-format.h"
#include "engine/tensor/sts-device.h"
#include "engine/tensor/sts-error.h"
#include "engine/tensor/sts-layout.h"
#include "engine/tensor/sts-scalar.h"

typedef struct StsRecording StsRecording;

/* These two, and the scopes and nodes below, are described in sts-network.h. */
typedef enum { STS_PHASE_FORWARD, STS_PHASE_BACKWARD, STS_PHASE_UPDATE, STS_N_PHASES } StsPhase;
typedef enum {
    STS_MEMORY_ROLE_ACTIVATION, /* and whatever else the script makes */
    STS_MEMORY_ROLE_PARAMETER,  /* or a module's buffer */
    STS_MEMORY_ROLE_GRADIENT,
    STS_MEMORY_ROLE_OPTIMIZER,
    STS_N_MEMORY_ROLES,
} StsMemoryRole;

typedef struct {
    const char *path;
    const char *text; /* UTF-8, with "\n" line ends and no BOM */
} StsSourceRecord;

typedef struct {
    int index;
    StsDevice device;
    StsDtype dtype; /* of the first tensor on it */
    int64_t n_bytes;
    bool borrowed;    /* from NumPy, a buffer or a file */
    bool has_values;  /* false where only shapes exist */
    int created_step; /* the first step that shows it */
    int freed_step;   /* the last step that it outlived, or -1 if it was never freed */
    StsMemoryRole role;
} StsStorageRecord;

/* A tensor as one step left it. Each output of a step is a new record, an in-place one too; an
 * input is the latest record of that tensor. */
typedef struct {
    int index;
    int step;         /* that made this record, or -1 if it was first met as an input */
    int first;        /* the earliest record of the same Python object */
    const char *name; /* (nullable): the assignment target, such as "x" or "self.weight" */
    int storage;
    StsDtype dtype;
    StsDevice device;
    int rank;
    const int64_t *shape, *strides;
    int64_t offset;
    bool requires_grad;
    int node, slot; /* its grad_fn, or -1; and which of that node's results it is */
} StsTensorRecord;

typedef enum {
    STS_ARG_NONE,
    STS_ARG_SCALAR,
    STS_ARG_TENSOR,
    STS_ARG_LIST, /* of ints, of tensors, or the entries of a subscript */
    STS_ARG_STRING,
    STS_ARG_DTYPE,
    STS_ARG_DEVICE,
    STS_ARG_FORMAT,
    STS_ARG_SLICE, /* three items, each a scalar or none */
    STS_ARG_ELLIPSIS,
    STS_ARG_OTHER, /* `string` says what it was: "data", "generator", "strided" */
} StsArgKind;

typedef struct StsArg StsArg;
struct StsArg {
    StsArgKind kind;
    const char *name; /* the parameter's; NULL for an item */
    int count;        /* of items */
    union {
        StsScalar scalar;
        int tensor;
        const StsArg *items;
        const char *string;
        StsDtype dtype;
        StsDevice device;
        StsMemoryFormat format;
    };
};

typedef struct {
    StsSpan span;
    const char *function;
} StsFrame;

typedef struct {
    int index;
    const char *op; /* its name in the op table: "permute", "add_", "getitem" */
    StsEffect effect;
    bool failed;       /* it raised, and has no outputs; the script may have caught that */
    StsSpan span;      /* the calling expression, innermost in the user's files */
    StsSpan statement; /* the simple statement around it, or the header of a compound one */
    int n_frames;
    const StsFrame *frames;  /* the callers in the user's files, outermost first */
    const char *module_path; /* (nullable): "blocks.0.attn" */
    int n_args;
    const StsArg *args; /* those that the caller gave, in the signature's order, then `out` */
    int n_inputs, n_outputs;
    const int *inputs, *outputs; /* tensors; inputs in the order of args */
    int64_t start_ns, duration_ns;
    int scope; /* the innermost that holds it, or -1 */
    int node;  /* that it runs, in a backward pass; otherwise -1 */
    StsPhase phase;
    bool without_grad; /* under no_grad or inference_mode */
    bool in_library;   /* a module, optimizer or package made the call, not the user's own line */
} StsStep;

typedef struct {
    const char *type; /* "RuntimeError", "SyntaxError" */
    const char *message;
    const char *traceback;
    StsSpan span;
    int step;         /* the failed step that raised it, or -1 */
    const char *code; /* (nullable): sts_error_code_name() of an engine error */
    StsErrorFacts facts;
    int node, tensor; /* that an error of autograd is about, or -1 */
} StsErrorRecord;

typedef enum {
    STS_ENDING_NONE, /* still running, or the stream was cut */
    STS_ENDING_FINISHED,
    STS_ENDING_EXCEPTION,
    STS_ENDING_SYNTAX_ERROR, /* nothing ran */
    STS_ENDING_STOPPED,
    STS_ENDING_TIME_BOUND,
    STS_ENDING_MEMORY_BOUND,
    STS_ENDING_OUTPUT_BOUND,
    STS_ENDING_REFUSED, /* a confined run tried what only Run allows */
    STS_ENDING_CRASHED,
    STS_ENDING_NOT_CONFINED, /* nothing ran, since confinement could not be set up */
    STS_ENDING_NO_GPU,       /* nothing ran, since it was to run on a GPU and none works */
    STS_N_ENDINGS,
} StsEnding;

/* "finished", "time-bound" and so on; never translated. */
const char *sts_ending_name(StsEnding ending);
/* Returns: (transfer full): the words for STS_ENDING_NO_GPU. @cause: whole sentences. */
char *sts_describe_missing_gpu(const char *cause);
/* Whether a confined run ended on what a free one would allow, which is not the script's bug. */
bool sts_ending_needs_free_run(StsEnding ending);

/* Two in-place steps that no op made, each with one tensor as input and output and no arguments:
 * a write through NumPy or a buffer, and the writes of steps that were left out. */
#define STS_OP_OUTSIDE_WRITE "outside_write"
#define STS_OP_OMITTED_WRITES "omitted_writes"

#define STS_RECORDING_SUFFIX ".stscope"

StsRecording *sts_recording_ref(StsRecording *self);
void sts_recording_unref(StsRecording *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StsRecording, sts_recording_unref)

int sts_recording_get_n_sources(const StsRecording *self);
int sts_recording_get_n_steps(const StsRecording *self);
int sts_recording_get_n_tensors(const StsRecording *self);
int sts_recording_get_n_storages(const StsRecording *self);
/* The reader has checked every index that a record holds, and that every layout fits its storage.
 */
const StsSourceRecord *sts_recording_get_source(const StsRecording *self, int index);
const StsStep *sts_recording_get_step(const StsRecording *self, int index);
const StsTensorRecord *sts_recording_get_tensor(const StsRecording *self, int index);
const StsStorageRecord *sts_recording_get_storage(const StsRecording *self, int index);

/* The named NumPy arrays that lay on a storage when a step wrote to it, in the order of `step`.
 * They are no tensors: `index` and `first` are -1, the offset and strides may be negative, and
 * elements may lie outside the storage. */
const StsTensorRecord *const *sts_recording_get_arrays(const StsRecording *self, int *count);

/* False at the profile level. */
bool sts_recording_keeps_values(const StsRecording *self);
/* Returns: (transfer full): "cpu" or "cuda:0 (simulated)"; use it wherever people read a device. */
char *sts_recording_dup_device_label(const StsRecording *self, StsDevice device);

/* Steps that ran but were left out, to bound the recording's size. */
int64_t sts_recording_get_n_dropped_steps(const StsRecording *self);
/* Standard output and error as they came, in valid UTF-8; valid until the recording grows. */
const char *sts_recording_get_output(const StsRecording *self);
/* Returns: (nullable): also there, for its span, when a refusal or a bound met a known line. */
const StsErrorRecord *sts_recording_get_error(const StsRecording *self);
StsEnding sts_recording_get_ending(const StsRecording *self);
/* Returns: (transfer full) (nullable): a translated sentence on why the run ended early. */
char *sts_recording_describe_ending(const StsRecording *self);
/* The same without the advice to press Run, for where there is no such button. */
char *sts_recording_describe_cause(const StsRecording *self);

/* Returns: (transfer none) (nullable): the whole of @storage as it was after @step, if the
 * recording kept it. Use @step - 1 for what a step's inputs held. */
GBytes *sts_recording_get_bytes(const StsRecording *self, int storage, int step);

/* A storage's values from one write to the next. */
typedef struct {
    int number;           /* from 0 within its storage */
    int step;             /* after which they were there; -1 before the first */
    uint64_t fingerprint; /* of a few of the bytes, by which a replay is checked */
    GBytes *bytes;        /* (nullable): NULL if they were not kept */
} StsVersion;

int sts_recording_get_n_versions(const StsRecording *self, int storage);
const StsVersion *sts_recording_get_version(const StsRecording *self, int storage, int number);
/* Returns: (nullable): what @storage held after @step. */
const StsVersion *sts_recording_find_version(const StsRecording *self, int storage, int step);

/* Returns: (transfer full): the bytes of a file that holds all that @self does now. */
GBytes *sts_recording_serialize(const StsRecording *self);
/* The length of those bytes, for the recording of a run. */
int64_t sts_recording_get_size(const StsRecording *self);

/* Returns: (transfer full) (nullable): the source text that @span covers. */
char *sts_recording_dup_text(const StsRecording *self, const StsSpan *span);
/* Returns: (transfer none) (nullable): the argument of @step called @name. */
const StsArg *sts_step_find_arg(const StsStep *step, const char *name);
void sts_tensor_record_get_layout(const StsTensorRecord *self, StsLayout *layout);

static inline bool sts_records_share_shape(const StsTensorRecord *a, const StsTensorRecord *b) {
    return sts_shape_equal(a->rank, a->shape, b->rank, b->shape);
}
int64_t sts_tensor_record_get_numel(const StsTensorRecord *self);
