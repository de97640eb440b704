# The tests in these folders use an installation that has been moved. A build with a sanitizer need
# not be whole, so there they use the build tree, which has the same layout.
if(ACCSPLIT_SANITIZE)
  set(accsplit_installed "${PROJECT_BINARY_DIR}")
else()
  set(accsplit_installed "${PROJECT_BINARY_DIR}/installed")
  add_test(NAME adapters.install COMMAND sh -ec [[
    rm -rf "$2" "$2.first"; "$0" --install "$1" --prefix "$2.first"; mv "$2.first" "$2"]]
    "${CMAKE_COMMAND}" "${PROJECT_BINARY_DIR}" "${accsplit_installed}")
  set_tests_properties(adapters.install PROPERTIES FIXTURES_SETUP installed)
endif()
accsplit_add_subdirectories()
