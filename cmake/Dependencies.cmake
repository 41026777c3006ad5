# Every library comes from the system; scripts/setup lists the Debian packages.

find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(Iconv REQUIRED)
find_package(simdjson REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3>=3.34)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive>=3.6)
find_package(CURL 7.84 REQUIRED)
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET re2)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Debian 12's re2.pc passes -std=c++11.
set_property(TARGET PkgConfig::re2 PROPERTY INTERFACE_COMPILE_OPTIONS "")

# The tools load these two on first use (libcore/io/shared_library.h), by the names that the linker
# would have recorded, such as libzip.so.4. Linking to their targets still gives the tools the
# headers and the search path, while --as-needed leaves the libraries out.
foreach(name IN ITEMS archive zip)
  list(GET ${name}_LINK_LIBRARIES 0 library)
  file(REAL_PATH ${library} library)
  string(REGEX REPLACE ".*[.]so[.]([0-9]+).*" "\\1" ${name}_ABI ${library})
  set(${name}_FILE ${library})
  string(TOUPPER TRACEKIT_LIB${name} macro)
  target_compile_definitions(PkgConfig::${name} INTERFACE ${macro}="lib${name}.so.${${name}_ABI}")
endforeach()
