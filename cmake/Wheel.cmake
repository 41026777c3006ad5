# The layout of the wheel, for when pip runs this build through scikit-build-core.

# The tools are inside the Python package, where the module finds them whatever the PATH is, and
# where their libraries are at a fixed relative path. python/_tracekit_launcher.py starts them.
set(CMAKE_INSTALL_BINDIR tracekit/bin)
install(FILES python/_tracekit_launcher.py DESTINATION .)
set(CMAKE_INSTALL_DATADIR ${SKBUILD_DATA_DIR}/share)
set(CMAKE_INSTALL_MANDIR ${CMAKE_INSTALL_DATADIR}/man)
set(CMAKE_INSTALL_DOCDIR ${CMAKE_INSTALL_DATADIR}/doc/tracekit)

set(TRACEKIT_BUNDLED_LICENSES "" CACHE FILEPATH
  "For a wheel into which auditwheel will put the system's libraries: a file with their licences")
if(TRACEKIT_BUNDLED_LICENSES)
  install(FILES ${TRACEKIT_BUNDLED_LICENSES} DESTINATION ${CMAKE_INSTALL_DOCDIR})
  # auditwheel cannot see the two libraries that are loaded on first use. Once they are in the
  # wheel, it leaves their names alone and bundles what they need.
  foreach(name IN ITEMS archive zip)
    install(PROGRAMS ${${name}_FILE} DESTINATION tracekit/lib RENAME lib${name}.so.${${name}_ABI})
  endforeach()
  set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
else()
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # For libraries outside the system's, such as conda's.
endif()
