/* The arithmetic of quantization: integer = clamp(round(x / scale) + zero point), and back.
 *
 * It is done by dense ops, so it runs on every device, and in the precision and order that give
 * PyTorch's integers. As with STS_DO(), the call holds every tensor. None is recorded. */
#pragma once

#include "engine/ops/sts-compound-call.h"

/* A StsCompound serves as a recipe here: its encoding, and its scales and zero points if those are
 * per channel. */

/* @input, of float32, as a quantized tensor. */
StsTensor *sts_quantize(StsCall *call, StsTensor *input, StsCompound recipe);
/* Its integers as floats, before they are clamped to any range. */
StsValue sts_quantize_unclamped(StsCall *call, StsValue input, const StsCompound *recipe);
/* The float32 values that the dense @integers stand for. */
StsValue sts_dequantize_integers(StsCall *call, StsValue integers, const StsCompound *recipe);
StsTensor *sts_dequantize(StsCall *call, StsTensor *quantized);

/* An integer for each element, unpacked if need be; it may be the stored part itself. */
StsTensor *sts_quantized_get_integers(StsCall *call, const StsTensor *quantized);
/* The way back: a quantized tensor on @integers, or on a packed copy. */
StsTensor *sts_quantized_wrap(StsCall *call, StsTensor *integers, StsCompound recipe);

/* Picks the scale and zero point with which the range of @input, and 0, just fit in @form.
 * @halves: use only half of the integers, so that sums of products have room in 16 bits. */
gboolean sts_choose_encoding(StsCall *call, StsTensor *input, StsForm form, bool halves,
                             StsEncoding *encoding);

gboolean sts_need_quantized(StsCall *call, const StsTensor *tensor);
/* A dense tensor of float32. */
gboolean sts_need_quantizable(StsCall *call, const StsTensor *tensor);

extern const StsOpFamily sts_quantize_family, sts_quantized_product_family;
