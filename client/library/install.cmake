# `cmake --install BUILD --component client` installs the library for find_package(sope).

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/sope")
set_target_properties(sope_client PROPERTIES EXPORT_NAME client)
set_target_properties(sope_path PROPERTIES EXPORT_NAME path)
set_target_properties(sope_proto PROPERTIES EXPORT_NAME proto)
configure_file(sope-config.cmake.in sope-config.cmake @ONLY)
write_basic_package_version_file(sope-config-version.cmake COMPATIBILITY SameMinorVersion)

install(TARGETS sope_client sope_path sope_proto EXPORT sope-targets COMPONENT client
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY "${PROJECT_SOURCE_DIR}/client/include/sope" "${PROJECT_SOURCE_DIR}/proto/sope"
  "${PROJECT_BINARY_DIR}/proto/sope"
  TYPE INCLUDE COMPONENT client FILES_MATCHING PATTERN "*.h" PATTERN "*.proto")
install(EXPORT sope-targets NAMESPACE sope:: DESTINATION "${package_dir}" COMPONENT client)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/sope-config.cmake"
  "${CMAKE_CURRENT_BINARY_DIR}/sope-config-version.cmake"
  DESTINATION "${package_dir}" COMPONENT client)
