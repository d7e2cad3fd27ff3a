"""The choice of a library for quantized layers, which scripts make and which has no effect here."""

supported_engines = ["qnnpack", "onednn", "x86", "fbgemm"]
engine = "x86"
