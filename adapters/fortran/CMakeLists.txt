install(FILES accsplit.f90 accsplit_exec.f90 accsplit_sparse.f90
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/accsplit")
