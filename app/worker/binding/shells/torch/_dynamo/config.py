"""Settings that scripts read before they change them. Any other may be set too."""

suppress_errors = False
verbose = False
disable = False
capture_scalar_outputs = False
capture_dynamic_output_shape_ops = False
recompile_limit = cache_size_limit = 8
accumulated_recompile_limit = accumulated_cache_size_limit = 256
