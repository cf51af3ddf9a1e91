# The Python package. It is laid out in the build folder too, where the tests import it.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
set(package ${CMAKE_CURRENT_BINARY_DIR}/tracegram)

# A parser that `grammar=` loads calls the runtime, so all of that is linked in and exported.
add_library(tracegram-python MODULE module.c run.c stream.c $<TARGET_OBJECTS:tracegram-runtime>)
target_compile_definitions(tracegram-python PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(tracegram-python PRIVATE tracegram-tools Python3::Module)
target_link_options(tracegram-python PRIVATE -Wl,-Bsymbolic)
set_target_properties(tracegram-python PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB files CONFIGURE_DEPENDS tracegram/*.py tracegram/*.pyi tracegram/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS files)
  configure_file(${file} ${package}/ COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS tracegram-python DESTINATION tracegram COMPONENT python)
  install(TARGETS tracegram tracegram-gen DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
