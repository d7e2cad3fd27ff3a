<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/app/stridescope/Stridescope/lessons">
    <file>01-ranks.py</file>
    <file>02-creating.py</file>
    <file>03-dtypes.py</file>
    <file>04-strides.py</file>
    <file>05-views-and-copies.py</file>
    <file>06-numpy.py</file>
    <file>07-contiguity.py</file>
    <file>08-permute-or-reshape.py</file>
    <file>09-broadcasting.py</file>
    <file>10-indexing.py</file>
    <file>11-reductions.py</file>
    <file>12-matmul-and-einsum.py</file>
    <file>13-image-to-batch.py</file>
    <file>14-attention-heads.py</file>
    <file>15-devices.py</file>
    <file>16-gpu-memory.py</file>
    <file>17-batching.py</file>
    <file>18-chain-rule.py</file>
    <file>19-zeroing-gradients.py</file>
    <file>20-cnn.py</file>
    <file>21-saving-memory.py</file>
    <file>22-reading-errors.py</file>
    <file>23-sparse.py</file>
    <file>24-quantization.py</file>
    <file>25-several-gpus.py</file>
    <file>26-own-kernel.py</file>
    <file>27-onnx.py</file>
  </gresource>
  <gresource prefix="/app/stridescope/Stridescope/examples">
    <file alias="cnn.py">../examples/cnn.py</file>
    <file alias="resnet.py">../examples/resnet.py</file>
    <file alias="unet.py">../examples/unet.py</file>
    <file alias="lstm_tagger.py">../examples/lstm_tagger.py</file>
    <file alias="gpt.py">../examples/gpt.py</file>
  </gresource>
</gresources>
