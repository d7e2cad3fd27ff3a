"""What an export raises and warns with."""


class OnnxExporterWarning(UserWarning):
    pass


class OnnxExporterError(RuntimeError):
    pass


class UnsupportedOperatorError(OnnxExporterError):
    pass
