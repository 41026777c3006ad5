# What is installed besides the tools, and the Debian package that scripts/package builds.

if(SKBUILD)
  install(PROGRAMS slurm/trace-store-slurm DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(PROGRAMS slurm/trace-store-slurm TYPE BIN)
endif()
install(FILES slurm/trace-store-slurm.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES README.md CONTRIBUTING.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
set(CPACK_PACKAGE_CONTACT "The tracekit maintainers" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "fast tools for the traces of machine-learning accelerators")
set(CPACK_PACKAGE_DESCRIPTION
  "They read the traces of PyTorch, XLA, Nsight Systems, TT-NN and TIDL, and say\nwhat got slower, bigger or numerically wrong, and where.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianLayout.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libarchive${archive_ABI}, libzip${zip_ABI}") # Loaded on first use.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, slurm-client")
include(CPack)
