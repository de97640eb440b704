if(ACCSPLIT_HAS_SHIM)
  add_library(accsplit_offload STATIC offload.c)
  target_link_libraries(accsplit_offload PUBLIC accsplit_device)

  add_library(accsplit_blas MODULE entry.c next.c shim.c)
  accsplit_embed(accsplit_blas accsplit_offload accsplit_formats)
  accsplit_private(accsplit_blas)
endif()
