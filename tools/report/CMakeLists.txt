file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(accsplit_commands PRIVATE ${sources})
