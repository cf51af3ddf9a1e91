# tracegram_add_grammar(<target> <grammar.tg>)
#
# Compiles the grammar's parser into the target, which can then include "<format>.h", and links the
# runtime. The build fails if one of the grammar's examples does not parse.
macro(tracegram_add_grammar target grammar)
  # Parsers are C, whatever the project is written in. A function could not enable a language.
  if(NOT CMAKE_C_COMPILER_LOADED)
    enable_language(C)
  endif()
  _tracegram_add_grammar("${target}" "${grammar}")
endmacro()

function(_tracegram_add_grammar target grammar)
  _tracegram_add_parser(${target}-parser ${grammar} parser)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${parser}>)
  get_target_property(folder ${parser} TRACEGRAM_FOLDER)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${folder}>)
  # Through the properties, so that the target may use either form of target_link_libraries().
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES tracegram::tracegram)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES tracegram::tracegram)
  if(TARGET ${parser}-examples)
    add_dependencies(${target} ${parser}-examples)
  endif()
endfunction()

# Makes an object library of the parser, and sets `result` to its name.
function(_tracegram_add_parser stem grammar result)
  get_filename_component(grammar ${grammar} ABSOLUTE)
  file(READ ${grammar} text)
  string(REGEX REPLACE "//[^\n]*" "" text "${text}")
  if(NOT text MATCHES "format[ \t\r\n]+([a-z][a-z0-9_-]*)")
    message(FATAL_ERROR "${grammar}: expected a line such as: format my-log;")
  endif()
  set(name ${CMAKE_MATCH_1})
  string(REPLACE "-" "_" prefix ${name})
  set(parser ${stem}-${name})
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${stem})
  set(generator $<TARGET_FILE:tracegram::gen>)
  if(TRACEGRAM_GEN)
    set(generator ${TRACEGRAM_GEN})
  endif()

  file(MAKE_DIRECTORY ${folder})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${grammar})
  cmake_policy(PUSH)
  cmake_policy(SET CMP0116 NEW)
  add_custom_command(
    OUTPUT ${folder}/${name}.c ${folder}/${name}.h ${folder}/${name}.md
    COMMAND ${generator} -o ${folder} --depfile ${folder}/${name}.d ${grammar}
    DEPENDS ${grammar} ${generator} DEPFILE ${folder}/${name}.d
    COMMENT "Generating the parser of ${name}" VERBATIM)
  cmake_policy(POP)
  add_library(${parser} OBJECT ${folder}/${name}.c)
  set_target_properties(${parser} PROPERTIES POSITION_INDEPENDENT_CODE ON TRACEGRAM_FOLDER ${folder}
                                             TRACEGRAM_NAME ${name})
  target_link_libraries(${parser} PUBLIC tracegram::tracegram)
  set(${result} ${parser} PARENT_SCOPE)
  if(CMAKE_CROSSCOMPILING)
    return()
  endif()

  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_examples.c.in ${folder}/${name}-examples.c @ONLY)
  add_executable(${parser}-examples ${folder}/${name}-examples.c)
  set_target_properties(${parser}-examples PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
  target_link_libraries(${parser}-examples PRIVATE ${parser})
  # Only the generator knows where an example is written, but it has to compile the parser again.
  add_custom_command(TARGET ${parser}-examples POST_BUILD VERBATIM COMMAND ${parser}-examples ||
                     ${CMAKE_COMMAND} -E env CC=${CMAKE_C_COMPILER} ${generator} --check ${grammar})
endfunction()
