# Every grammar here is a built-in format.
file(GLOB grammars CONFIGURE_DEPENDS *.tg)
add_library(tracegram-formats STATIC)
if(TRACEGRAM_FUZZ)
  add_compile_options(-O0) # with this much instrumentation, clang optimises a large parser for minutes
endif()
foreach(grammar IN LISTS grammars)
  _tracegram_add_parser(parser ${grammar} parser)
  get_target_property(name ${parser} TRACEGRAM_NAME)
  string(REPLACE "-" "_" prefix ${name})
  target_sources(tracegram-formats PRIVATE $<TARGET_OBJECTS:${parser}>)
  list(APPEND names ${name})
  string(APPEND includes "#include \"${name}.h\"\n")
  string(APPEND entries "    &${prefix}_format,\n")
endforeach()
set(TRACEGRAM_FORMATS ${names} PARENT_SCOPE)

target_include_directories(tracegram-formats PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/parser>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/tracegram/formats>)
target_link_libraries(tracegram-formats PUBLIC tracegram-static)
set_target_properties(tracegram-formats PROPERTIES EXPORT_NAME formats)
add_library(tracegram::formats ALIAS tracegram-formats)

file(CONFIGURE OUTPUT built_in_formats.c CONTENT "${includes}
const tg_format *const built_in_formats[] = {\n${entries}};
const size_t built_in_format_count = sizeof built_in_formats / sizeof *built_in_formats;\n")
