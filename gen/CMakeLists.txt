set(root ${PROJECT_SOURCE_DIR})
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${root} ${root}/grammars/*.tg ${root}/runtime/*.[ch])
file(GLOB_RECURSE hashed CONFIGURE_DEPENDS RELATIVE ${root} *.[chy] *.re ${root}/runtime/*.[ch])
list(JOIN embedded "|" embedded_argument)
list(JOIN hashed "|" hashed_argument)
list(TRANSFORM embedded PREPEND ${root}/)
list(TRANSFORM hashed PREPEND ${root}/)
add_custom_command(
  OUTPUT embedded_files.c DEPENDS ${embedded} ${hashed} ${root}/cmake/Embed.cmake VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DFILES=${embedded_argument} -DHASHED=${hashed_argument}
          -DOUTPUT=embedded_files.c -P ${root}/cmake/Embed.cmake)

# A library too, since `tracegram --grammar` generates parsers itself.
add_library(tracegram-generator STATIC embedded_files.c)
tracegram_add_sources(tracegram-generator)
target_link_libraries(tracegram-generator PUBLIC tracegram-static ${CMAKE_DL_LIBS})

# A parser that --check loads calls the runtime, so all of that is linked in and exported.
add_executable(tracegram-gen main.c $<TARGET_OBJECTS:tracegram-runtime>)
target_link_libraries(tracegram-gen PRIVATE tracegram-generator)
set_target_properties(tracegram-gen PROPERTIES EXPORT_NAME gen ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(tracegram::gen ALIAS tracegram-gen)
