# It needs nothing of Kokkos to build: Kokkos opens it and looks the hooks up by name.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(accsplit_ktimer SHARED ${sources})
accsplit_embed(accsplit_ktimer accsplit_formats Threads::Threads)
install(TARGETS accsplit_ktimer)
