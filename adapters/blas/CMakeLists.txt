if(ACCSPLIT_HAS_SHIM)
  add_library(accsplit_offload STATIC offload.c)
  target_link_libraries(accsplit_offload PUBLIC accsplit_device)

  add_library(accsplit_blas MODULE accelerator.c entry.c library.c shim.c)
  accsplit_embed(accsplit_blas accsplit_run_client accsplit_offload)
  # It is only ever preloaded, and every call reads its thread's variables.
  target_compile_options(accsplit_blas PRIVATE -ftls-model=initial-exec)
  accsplit_private(accsplit_blas)
endif()
