# These load our libraries into programs that are built without a sanitizer.
if(NOT ACCSPLIT_HAS_SHIM OR ACCSPLIT_SANITIZE)
  return()
endif()
foreach(name IN ITEMS definitions process signals summary)
  accsplit_test(${name}_test.sh)
endforeach()
