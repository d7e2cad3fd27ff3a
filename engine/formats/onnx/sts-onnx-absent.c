/* Stands in for reading and writing where protobuf-c or ONNX's schema was missing at build time. */
#include "engine/formats/onnx/sts-onnx-file.h"

#include <glib/gi18n-lib.h>

bool sts_onnx_is_built_in(void) { return false; }

StsOnnxGraph *sts_onnx_parse(StsMapping *mapping, const char *folder, int64_t budget,
                             GError **error) {
    g_set_error_literal(error, STS_FORMATS_ERROR, STS_FORMATS_ERROR_UNKNOWN,
                        _("This build cannot read ONNX files. Install protobuf-c and ONNX’s "
                          "development files, then build again."));
    return NULL;
}

GBytes *sts_onnx_serialize(const StsOnnxGraph *graph, StsOnnxWeights weights, GError **error) {
    sts_fail(error, STS_ERROR_NOT_IMPLEMENTED,
             _("this build cannot write ONNX files; install protobuf-c and ONNX’s development "
               "files, then build again"));
    return NULL;
}
