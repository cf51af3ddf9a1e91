add_library(tracegram-commands STATIC)
tracegram_add_sources(tracegram-commands)
target_link_libraries(tracegram-commands PUBLIC tracegram-tools)

# A parser that --grammar loads calls the runtime, so all of that is linked in and exported.
function(add_front_end name source)
  add_executable(${name} ${source} $<TARGET_OBJECTS:tracegram-runtime>)
  target_link_libraries(${name} PRIVATE tracegram-commands ${ARGN})
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

add_front_end(tracegram main.c)
if(MPI_C_FOUND)
  add_front_end(tracegram-mpi mpi/main.c MPI::MPI_C)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_CROSSCOMPILING)
  add_executable(tracegram-manual manual/main.c)
  target_link_libraries(tracegram-manual PRIVATE tracegram-commands)
  add_custom_command(TARGET tracegram-manual POST_BUILD COMMAND tracegram-manual > tracegram.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tracegram.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
