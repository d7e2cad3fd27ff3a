/* An argument or result of an op. A value borrows whatever it points to. */
#pragma once

#include "engine/tensor/sts-tensor.h"

typedef struct StsGenerator StsGenerator;

typedef enum {
    STS_INDEX_INT,
    STS_INDEX_SLICE,
    STS_INDEX_NEW_AXIS,
    STS_INDEX_ELLIPSIS,
    STS_INDEX_BOOL,   /* a bare True or False, held in `start` */
    STS_INDEX_TENSOR, /* lists and arrays arrive as tensors */
} StsIndexKind;

/* One entry between the commas of a subscript. */
typedef struct {
    StsIndexKind kind;
    int64_t start; /* also the value of an int */
    int64_t stop;
    int64_t step; /* 1 when not written */
    bool has_start, has_stop;
    StsTensor *tensor;
} StsIndexItem;

typedef enum {
    STS_VALUE_NONE,
    STS_VALUE_SCALAR,
    STS_VALUE_TENSOR,
    STS_VALUE_TENSORS,
    STS_VALUE_INTS, /* an empty list arrives as this */
    STS_VALUE_STRING,
    STS_VALUE_DTYPE,
    STS_VALUE_DEVICE,
    STS_VALUE_FORMAT,
    STS_VALUE_STRIDED, /* torch.strided */
    STS_VALUE_GENERATOR,
    STS_VALUE_INDEX,
    STS_VALUE_DATA,  /* `tensor` was just made from Python data, an array or a buffer */
    STS_VALUE_OTHER, /* fits no parameter; `string` is its type's name, for the message */
    STS_VALUE_FORM,  /* a sparse layout or a quantized dtype; `string` is its sts_form_name() */
} StsValueKind;

typedef struct {
    StsValueKind kind;
    int count; /* of tensors, ints or index items */
    union {
        StsScalar scalar;
        StsTensor *tensor;
        StsTensor *const *tensors;
        const int64_t *ints;
        const char *string;
        StsDtype dtype;
        StsDevice device;
        StsMemoryFormat format;
        StsGenerator *generator;
        const StsIndexItem *index;
    };
} StsValue;

#define STS_NONE ((StsValue){STS_VALUE_NONE})
#define STS_SCALAR(value) ((StsValue){STS_VALUE_SCALAR, .scalar = (value)})
#define STS_FLAG(value) STS_SCALAR(sts_scalar_bool(value))
#define STS_INT(value) STS_SCALAR(sts_scalar_int(value))
#define STS_FLOAT(value) STS_SCALAR(sts_scalar_float(value))
#define STS_TENSOR(value) ((StsValue){STS_VALUE_TENSOR, .tensor = (value)})
#define STS_TENSORS(n, values) ((StsValue){STS_VALUE_TENSORS, (n), .tensors = (values)})
#define STS_INTS(n, values) ((StsValue){STS_VALUE_INTS, (n), .ints = (values)})
#define STS_STRING(value) ((StsValue){STS_VALUE_STRING, .string = (value)})
#define STS_FORM(name) ((StsValue){STS_VALUE_FORM, .string = (name)})
#define STS_DTYPE(value) ((StsValue){STS_VALUE_DTYPE, .dtype = (value)})
#define STS_DEVICE(value) ((StsValue){STS_VALUE_DEVICE, .device = (value)})
#define STS_FORMAT(value) ((StsValue){STS_VALUE_FORMAT, .format = (value)})
#define STS_INDEX(n, items) ((StsValue){STS_VALUE_INDEX, (n), .index = (items)})

static inline bool sts_value_is_none(const StsValue *self) { return self->kind == STS_VALUE_NONE; }

/* Calls @visit for each tensor in @self: itself, those of a list, those of a subscript. Data is
 * not a tensor of the script's and is passed over. */
static inline void sts_value_foreach_tensor(const StsValue *self,
                                            void (*visit)(StsTensor *, void *), void *user_data) {
    if (self->kind == STS_VALUE_TENSOR) {
        visit(self->tensor, user_data);
    } else if (self->kind == STS_VALUE_TENSORS) {
        for (int i = 0; i < self->count; i++)
            visit(self->tensors[i], user_data);
    } else if (self->kind == STS_VALUE_INDEX) {
        for (int i = 0; i < self->count; i++) {
            if (self->index[i].kind == STS_INDEX_TENSOR)
                visit(self->index[i].tensor, user_data);
        }
    }
}
