/* The size of an axis, which may depend on symbols such as `batch`. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define STS_ONNX_MAX_FACTORS 4

/* offset + scale × a product of symbols. What does not fit this form, such as a rounded quotient,
 * is a symbol itself, named after its formula. Arithmetic that overflows gives the unknown size. */
typedef struct {
    int64_t offset, scale;
    int n_symbols;                     /* 0 for a number, -1 if nothing is known */
    int symbols[STS_ONNX_MAX_FACTORS]; /* in rising order */
} StsOnnxSize;

#define STS_ONNX_UNKNOWN ((StsOnnxSize){.n_symbols = -1})

typedef struct StsOnnxSymbols StsOnnxSymbols;

StsOnnxSymbols *sts_onnx_symbols_new(void);
void sts_onnx_symbols_free(StsOnnxSymbols *self);
/* @name: (nullable): NULL for a new symbol that equals only itself and prints as "?". */
StsOnnxSize sts_onnx_symbol(StsOnnxSymbols *self, const char *name);

static inline StsOnnxSize sts_onnx_number(int64_t number) { return (StsOnnxSize){number}; }
static inline bool sts_onnx_size_is_fixed(StsOnnxSize size) { return size.n_symbols == 0; }
static inline bool sts_onnx_size_is(StsOnnxSize size, int64_t number) {
    return size.n_symbols == 0 && size.offset == number;
}
/* Whether they are sure to be equal. */
bool sts_onnx_size_equal(StsOnnxSize a, StsOnnxSize b);
/* Whether it is a number, or a formula in which every symbol has a name. */
bool sts_onnx_size_is_named(const StsOnnxSymbols *self, StsOnnxSize size);
/* Returns: for a size that has symbols, the first that is no formula and that it comes from. */
int sts_onnx_size_get_origin(const StsOnnxSymbols *self, StsOnnxSize size);

StsOnnxSize sts_onnx_size_add(StsOnnxSymbols *self, StsOnnxSize a, StsOnnxSize b);
StsOnnxSize sts_onnx_size_subtract(StsOnnxSymbols *self, StsOnnxSize a, StsOnnxSize b);
StsOnnxSize sts_onnx_size_multiply(StsOnnxSymbols *self, StsOnnxSize a, StsOnnxSize b);
/* Rounds down. */
StsOnnxSize sts_onnx_size_divide(StsOnnxSymbols *self, StsOnnxSize a, StsOnnxSize b);
StsOnnxSize sts_onnx_size_product(StsOnnxSymbols *self, int count, const StsOnnxSize *sizes);

/* Appends "12", "batch", "3*batch", "length - 1" or "?". */
void sts_onnx_size_print(const StsOnnxSymbols *self, StsOnnxSize size, GString *text);
