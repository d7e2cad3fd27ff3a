<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-stridescope-recording">
    <comment>Stridescope recording</comment>
    <icon name="app.stridescope.Stridescope"/>
    <glob pattern="*.stscope"/>
    <magic>
      <match type="string" offset="0" value="\x89STSCOPE"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-numpy-array">
    <comment>NumPy array</comment>
    <glob pattern="*.npy"/>
  </mime-type>
  <mime-type type="application/x-numpy-archive">
    <comment>NumPy archive</comment>
    <glob pattern="*.npz"/>
  </mime-type>
  <mime-type type="application/x-safetensors">
    <comment>Safetensors file</comment>
    <glob pattern="*.safetensors"/>
  </mime-type>
  <mime-type type="application/x-pytorch-checkpoint">
    <comment>PyTorch checkpoint</comment>
    <glob pattern="*.pt" weight="40"/>
    <glob pattern="*.pth" weight="40"/>
  </mime-type>
  <mime-type type="application/x-onnx">
    <comment>ONNX model</comment>
    <glob pattern="*.onnx"/>
  </mime-type>
</mime-info>
