# Adds the C files, re2c lexers and bison parsers below the current folder to a target.
# A main.c is left out.
function(tracegram_add_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.re *.y)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  foreach(source IN LISTS sources)
    get_filename_component(stem ${source} NAME_WE)
    get_filename_component(extension ${source} LAST_EXT)
    set(stem ${CMAKE_CURRENT_BINARY_DIR}/${stem})
    get_filename_component(folder ${source} DIRECTORY)
    if(extension STREQUAL ".re")
      add_custom_command(OUTPUT ${stem}.c DEPENDS ${source} VERBATIM
                         COMMAND ${RE2C_EXECUTABLE} --no-generation-date -o ${stem}.c ${source})
      set(source ${stem}.c)
      set_source_files_properties(${source} PROPERTIES INCLUDE_DIRECTORIES ${folder}
                                  COMPILE_OPTIONS -Wno-conversion)
    elseif(extension STREQUAL ".y")
      add_custom_command(OUTPUT ${stem}.c ${stem}.h DEPENDS ${source} VERBATIM
                         COMMAND ${BISON_EXECUTABLE} -d -o ${stem}.c ${source})
      set(source ${stem}.c)
      set_source_files_properties(${source} PROPERTIES INCLUDE_DIRECTORIES ${folder}
                                  COMPILE_OPTIONS "-Wno-conversion;-Wno-unused-but-set-variable")
    endif()
    target_sources(${target} PRIVATE ${source})
  endforeach()
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
