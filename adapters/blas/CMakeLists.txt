if(ACCSPLIT_HAS_SHIM)
  add_library(accsplit_blas MODULE accelerator.c entry.c library.c shim.c)
  accsplit_embed(accsplit_blas accsplit_exec accsplit_run_client)
  # It is only ever preloaded, and every call reads its thread's variables.
  target_compile_options(accsplit_blas PRIVATE -ftls-model=initial-exec)
  accsplit_private(accsplit_blas)
endif()
