# What `cmake --install` and `cpack` put on a user's machine.
include(CMakePackageConfigHelpers)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/tracegram)
set(parsers ${PROJECT_BINARY_DIR}/grammars/parser)

install(TARGETS tracegram)
if(MPI_C_FOUND)
  install(TARGETS tracegram-mpi COMPONENT mpi)
  set_target_properties(tracegram-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS tracegram-static tracegram-shared tracegram-formats tracegram-gen EXPORT tracegram)
install(DIRECTORY runtime/include/tracegram TYPE INCLUDE)
foreach(name IN LISTS TRACEGRAM_FORMATS)
  install(FILES ${parsers}/${name}.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tracegram/formats)
  install(FILES ${parsers}/${name}.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/formats)
  install(FILES grammars/${name}.tg DESTINATION ${CMAKE_INSTALL_DATADIR}/tracegram/grammars)
endforeach()
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)
install(FILES packaging/tracegram-gen.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES packaging/tracegram.bash RENAME tracegram
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

write_basic_package_version_file(tracegram-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT tracegram NAMESPACE tracegram:: FILE tracegram-targets.cmake DESTINATION ${package})
install(FILES packaging/tracegram-config.cmake ${PROJECT_BINARY_DIR}/tracegram-config-version.cmake
              cmake/TracegramAddGrammar.cmake cmake/check_examples.c.in DESTINATION ${package})

file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
list(TRANSFORM TRACEGRAM_CODECS PREPEND -l OUTPUT_VARIABLE codec_flags)
list(JOIN codec_flags " " codec_flags)
configure_file(packaging/tracegram.pc.in tracegram.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tracegram.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
# The package leaves out tracegram-mpi, which must be built with the MPI of its cluster.
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} tracegram Unspecified /)
set(CPACK_PACKAGE_CONTACT "The tracegram project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# --grammar needs re2c and a compiler, and the static library links its codecs.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "re2c, gcc | c-compiler, libc6-dev, zlib1g-dev")
foreach(codec IN LISTS TRACEGRAM_CODECS)
  if(NOT codec STREQUAL "z")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", lib${codec}-dev")
  endif()
endforeach()
include(CPack)
