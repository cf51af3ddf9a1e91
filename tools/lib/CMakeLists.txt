# Every job. It is private to the project: its front ends, tests and fuzzers link it.
add_library(tracegram-tools STATIC ${PROJECT_BINARY_DIR}/grammars/built_in_formats.c)
tracegram_add_sources(tracegram-tools)
target_link_libraries(tracegram-tools PUBLIC tracegram-formats tracegram-generator Threads::Threads m)
if(SQLite3_FOUND)
  target_compile_definitions(tracegram-tools PUBLIC TRACEGRAM_WITH_SQLITE)
  target_link_libraries(tracegram-tools PUBLIC SQLite::SQLite3)
endif()
