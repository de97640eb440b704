# Sets `result` to the GPUs to compile for with this version of the CUDA Toolkit: real code for each
# data-centre generation, and PTX for the driver to compile for any other.
function(accsplit_cuda_architectures result version)
  set(architectures 75 80-real 90)
  if(version VERSION_LESS 13)
    list(PREPEND architectures 60-real 70-real)
  endif()
  if(version VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  set(${result} ${architectures} PARENT_SCOPE)
endfunction()
