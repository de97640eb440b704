# The stock sqlite3 cannot load a sanitized module.
if(NOT ACCSPLIT_SANITIZE)
  accsplit_test(sql_test.sh)
endif()
accsplit_test(extension_test.c)
add_dependencies(test.adapters.sqlite.extension accsplit_sqlite)
target_compile_definitions(test.adapters.sqlite.extension PRIVATE
  EXTENSION="$<TARGET_FILE:accsplit_sqlite>")
