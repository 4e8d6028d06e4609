# Nothing installed names the prefix, so it can be moved.

if(SKBUILD) # wheel.cmake has the rules for pip
  return()
endif()

include(CMakePackageConfigHelpers)
set(package_folder ${library_folder}/cmake/lartune)

install(TARGETS lartune_shared lartune_static EXPORT lartune DESTINATION ${library_folder})
install(TARGETS lartune_shim lartune_record ${built_plugins} DESTINATION ${library_folder})
install(FILES include/lartune.h DESTINATION include)
install(EXPORT lartune NAMESPACE lartune:: FILE lartuneConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(lartuneConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/lartuneConfigVersion.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH prefix_from_pkgconfig /${library_folder}/pkgconfig /)
list(JOIN static_link_flags " " static_link_text)
configure_file(cmake/packaging/lartune.pc.in lartune.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lartune.pc DESTINATION ${library_folder}/pkgconfig)

if(LARTUNE_COMMAND)
  install(TARGETS lartune DESTINATION bin)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/ DESTINATION share)
  install(FILES cmake/packaging/completion.bash
    DESTINATION share/bash-completion/completions RENAME lartune)
  install(FILES README.md CONTRIBUTING.md DESTINATION share/doc/lartune)
  install(DIRECTORY docs examples DESTINATION share/doc/lartune)
endif()

if(is_top_level)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The lartune project")
  set(CPACK_PACKAGE_DESCRIPTION "It studies a matrix, chooses an ordering and a kernel, and writes a manifest,
which a linked or preloaded library follows at run time.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also runs ldconfig
  include(CPack)
endif()
