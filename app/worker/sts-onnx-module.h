/* The module _stridescope_onnx, through which the shell torch.onnx drives an export. */
#pragma once

/* Call it once, before Python is initialised. */
void sts_onnx_module_register(void);
