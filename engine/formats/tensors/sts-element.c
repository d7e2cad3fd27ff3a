#include "engine/formats/tensors/sts-element.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#include "engine/math/sts-half.h"

#define WIDENER(name, From, To, expression)                                                        \
    static void name(const uint8_t *from, uint8_t *to) {                                           \
        From x;                                                                                    \
        memcpy(&x, from, sizeof x);                                                                \
        To wide = (To)(expression);                                                                \
        memcpy(to, &wide, sizeof wide);                                                            \
    }

/* The finite value of a sign, an exponent and @n_fraction_bits, in one byte. */
static float decode_float8(uint8_t bits, int n_fraction_bits, int bias) {
    int exponent = (bits & 0x7f) >> n_fraction_bits, one = 1 << n_fraction_bits;
    int digits = (bits & (one - 1)) + (exponent > 0 ? one : 0);
    float size = ldexpf((float)digits, MAX(exponent, 1) - bias - n_fraction_bits);
    return bits & 0x80 ? -size : size;
}

WIDENER(widen_uint16, uint16_t, int32_t, x)
WIDENER(widen_uint32, uint32_t, int64_t, x)
WIDENER(widen_uint64, uint64_t, double, x)
WIDENER(widen_e4m3fn, uint8_t, float, (x & 0x7f) == 0x7f ? NAN : decode_float8(x, 3, 7))
WIDENER(widen_e4m3fnuz, uint8_t, float, x == 0x80 ? NAN : decode_float8(x, 3, 8))
WIDENER(widen_e5m2, uint8_t, float, sts_half_to_float((uint16_t)(x << 8)))
WIDENER(widen_e5m2fnuz, uint8_t, float, x == 0x80 ? NAN : decode_float8(x, 2, 16))
WIDENER(widen_e8m0fnu, uint8_t, float, x == 0xff ? NAN : ldexpf(1, x - 127))
WIDENER(widen_half, uint16_t, float, sts_half_to_float(x))

static void widen_complex32(const uint8_t *from, uint8_t *to) {
    widen_half(from, to);
    widen_half(from + 2, to + 4);
}

/* The engine's come first, in the order of StsDtype. */
static const StsElement elements[] = {
    {"bool", 1, STS_BOOL, NULL, "b1", "BOOL", "BoolStorage"},
    {"uint8", 1, STS_UINT8, NULL, "u1", "U8", "ByteStorage"},
    {"int8", 1, STS_INT8, NULL, "i1", "I8", "CharStorage"},
    {"int16", 2, STS_INT16, NULL, "i2", "I16", "ShortStorage"},
    {"int32", 4, STS_INT32, NULL, "i4", "I32", "IntStorage"},
    {"int64", 8, STS_INT64, NULL, "i8", "I64", "LongStorage"},
    {"float16", 2, STS_FLOAT16, NULL, "f2", "F16", "HalfStorage"},
    {"bfloat16", 2, STS_BFLOAT16, NULL, NULL, "BF16", "BFloat16Storage"},
    {"float32", 4, STS_FLOAT32, NULL, "f4", "F32", "FloatStorage"},
    {"float64", 8, STS_FLOAT64, NULL, "f8", "F64", "DoubleStorage"},
    {"complex64", 8, STS_COMPLEX64, NULL, "c8", "C64", "ComplexFloatStorage"},
    {"complex128", 16, STS_COMPLEX128, NULL, "c16", NULL, "ComplexDoubleStorage"},
    {"uint16", 2, STS_INT32, widen_uint16, "u2", "U16"},
    {"uint32", 4, STS_INT64, widen_uint32, "u4", "U32"},
    {"uint64", 8, STS_FLOAT64, widen_uint64, "u8", "U64"},
    {"float8_e4m3fn", 1, STS_FLOAT32, widen_e4m3fn, NULL, "F8_E4M3"},
    {"float8_e4m3fnuz", 1, STS_FLOAT32, widen_e4m3fnuz, NULL, "F8_E4M3FNUZ"},
    {"float8_e5m2", 1, STS_FLOAT32, widen_e5m2, NULL, "F8_E5M2"},
    {"float8_e5m2fnuz", 1, STS_FLOAT32, widen_e5m2fnuz, NULL, "F8_E5M2FNUZ"},
    {"float8_e8m0fnu", 1, STS_FLOAT32, widen_e8m0fnu, NULL, "F8_E8M0"},
    {"complex32", 4, STS_COMPLEX64, widen_complex32},
    /* These are shown as the integers that they are stored as. */
    {"float4_e2m1fn_x2", 1, STS_UINT8, NULL, NULL, "F4"},
    {"qint8", 1, STS_INT8, NULL, NULL, NULL, "QInt8Storage"},
    {"quint8", 1, STS_UINT8, NULL, NULL, NULL, "QUInt8Storage"},
    {"qint32", 4, STS_INT32, NULL, NULL, NULL, "QInt32Storage"},
    {"quint4x2", 1, STS_UINT8, NULL, NULL, NULL, "QUInt4x2Storage"},
};

static const StsElement *find(size_t member, const char *text) {
    for (size_t i = 0; text != NULL && i < G_N_ELEMENTS(elements); i++) {
        const char *own;
        memcpy(&own, (const char *)&elements[i] + member, sizeof own);
        if (g_strcmp0(own, text) == 0)
            return &elements[i];
    }
    return NULL;
}

const StsElement *sts_element_for_dtype(StsDtype dtype) { return &elements[dtype]; }

const StsElement *sts_element_find(const char *name) {
    return find(offsetof(StsElement, name), name);
}

const StsElement *sts_element_find_numpy(const char *code) {
    return find(offsetof(StsElement, numpy), code);
}

const StsElement *sts_element_find_safetensors(const char *code) {
    return find(offsetof(StsElement, safetensors), code);
}

const StsElement *sts_element_find_storage(const char *class_name) {
    return find(offsetof(StsElement, storage), class_name);
}

bool sts_element_is_native(const StsElement *self) { return self - elements < STS_N_DTYPES; }

void sts_element_swap(const StsElement *self, uint8_t *bytes, int64_t count) {
    size_t size = self->size / (sts_dtype_kind(self->shown) == STS_KIND_COMPLEX ? 2 : 1);
    for (size_t at = 0; at < count * self->size; at += size)
        for (size_t low = at, high = at + size - 1; low < high; low++, high--) {
            uint8_t byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
}

StsScalar sts_element_load(const StsElement *self, const void *bytes) {
    uint8_t wide[16];
    if (self->widen != NULL)
        self->widen(bytes, wide);
    return sts_scalar_load(self->shown, self->widen != NULL ? wide : bytes);
}

void sts_element_show(const StsElement *self, const uint8_t *from, uint8_t *to, int64_t count) {
    size_t shown_size = sts_dtype_size(self->shown);
    if (self->widen == NULL && count > 0)
        memcpy(to, from, count * shown_size);
    for (int64_t i = 0; self->widen != NULL && i < count; i++)
        self->widen(from + i * self->size, to + i * shown_size);
}
