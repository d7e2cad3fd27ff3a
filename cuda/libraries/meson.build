# cuBLAS, cuSOLVER and the driver are opened at run time, so only their headers are needed here.
cuda_sources += files(
  'sts-cublas.c',
  'sts-cuda-driver.c',
  'sts-cuda-library.c',
  'sts-cuda-linalg.c',
  'sts-cuda-matrices.c',
)
cuda_uses += libdl
