/* The parameters of a user's kernel: read from its text, and corrected by the compiler where there
 * is one, since only that knows what a typedef, a macro or a template's argument stands for. */
#pragma once

#include <glib.h>

#include "engine/tensor/sts-dtype.h"

typedef enum {
    STS_C_OTHER, /* a struct, or a name that only the compiler could resolve */
    STS_C_VOID,
    STS_C_BOOL,
    STS_C_SIGNED,
    STS_C_UNSIGNED,
    STS_C_FLOAT,
} StsCKind;

typedef struct {
    const char *name;
    StsCKind kind;
    int size;
    StsDtype dtype; /* of the tensors that hold such numbers; of an unsigned one, its signed twin */
} StsCType;

typedef struct {
    char *name;           /* (nullable) */
    const StsCType *type; /* of a pointer, what it points to */
    bool is_pointer;
    bool is_const; /* what it points to is */
} StsKernelParameter;

typedef struct {
    GArray *parameters; /* (nullable): of StsKernelParameter; NULL if they are not known */
    bool is_exact;      /* the compiler gave the types */
    bool is_named;      /* the kernel's name is somewhere in the text */
    bool has_loop;      /* anywhere in the text, so a thread may take several elements */
} StsKernelSignature;

/* @name: as the script gave it, such as "ops::scale<float>". */
StsKernelSignature sts_kernel_signature_read(const char *source, const char *name);
void sts_kernel_signature_clear(StsKernelSignature *self);

/* Both return (transfer full). With the code after the source, the expression names a kernel whose
 * mangled name spells out the parameters of the kernel @name. */
char *sts_kernel_probe_dup_code(void);
char *sts_kernel_probe_dup_expression(const char *name);
void sts_kernel_signature_correct(StsKernelSignature *self, const char *mangled_probe);
