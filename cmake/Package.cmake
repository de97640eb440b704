# The headers, the files for find_package, and the packages.
include(CMakePackageConfigHelpers)

set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/accsplit")
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT accsplit NAMESPACE accsplit:: FILE accsplit-config.cmake DESTINATION "${config_dir}")
write_basic_package_version_file(accsplit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/accsplit-config-version.cmake" DESTINATION "${config_dir}")
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB TGZ)
  set(CPACK_PACKAGE_CONTACT "The accsplit developers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  # The CUDA module and the analysis helper are loaded only where their libraries are installed.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libsqlite3-0")
  if(ACCSPLIT_HAS_COMMAND)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libcsv3, libgomp1, libhwloc15")
  endif()
  if(BLAS_LIBRARIES MATCHES "openblas-openmp")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libopenblas0-openmp")
  endif()
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "libsuperlu-dist8, libmetis5, libcamd2, libcholmod3, libbtf1, libarchive13, libmagic1, gnuplot-nox")
  include(CPack)
endif()
