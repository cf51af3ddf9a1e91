# A library, so that tests and fuzzers can call into the subcommands.
add_library(tracegram-tools STATIC ${PROJECT_BINARY_DIR}/grammars/built_in_formats.c)
tracegram_add_sources(tracegram-tools)
target_link_libraries(tracegram-tools PUBLIC tracegram-formats tracegram-generator Threads::Threads m)
if(SQLite3_FOUND)
  target_compile_definitions(tracegram-tools PUBLIC TRACEGRAM_WITH_SQLITE)
  target_link_libraries(tracegram-tools PUBLIC SQLite::SQLite3)
endif()

# A parser that --grammar loads calls the runtime, so all of that is linked in and exported.
add_executable(tracegram cli/main.c $<TARGET_OBJECTS:tracegram-runtime>)
target_link_libraries(tracegram PRIVATE tracegram-tools)
set_target_properties(tracegram PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  add_executable(tracegram-manual cli/manual/main.c)
  target_link_libraries(tracegram-manual PRIVATE tracegram-tools)
  add_custom_command(TARGET tracegram-manual POST_BUILD COMMAND tracegram-manual > tracegram.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tracegram.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
