if(ACCSPLIT_HAS_SHIM)
  accsplit_preloaded_front(gemm entry.c library.c plain_gemm.c shim.c)
  accsplit_adapter_part(gemm accelerator.c offload.c)
endif()
