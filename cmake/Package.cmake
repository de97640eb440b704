# The headers, the files for find_package, and the packages.
include(CMakePackageConfigHelpers)

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/accsplit")
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT accsplit NAMESPACE accsplit:: FILE accsplit-config.cmake DESTINATION "${config_dir}")
write_basic_package_version_file(accsplit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/accsplit-config-version.cmake" DESTINATION "${config_dir}")
