install(FILES "${PROJECT_SOURCE_DIR}/samples/room.ply" sope.service
  DESTINATION share/sope COMPONENT server)
install(PROGRAMS make-credentials DESTINATION share/sope COMPONENT server)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" "${PROJECT_SOURCE_DIR}/NOTICE"
  DESTINATION share/sope/licenses COMPONENT server)

# CPack packs the server and the command with their libraries, which must have come from conda.
find_path(SOPE_CONDA_PREFIX conda-meta PATHS ${CMAKE_PREFIX_PATH} NO_DEFAULT_PATH NO_CACHE)
if(NOT SOPE_CONDA_PREFIX)
  return()
endif()

set(variant cpu)
if(SOPE_CUDA)
  set(variant cuda)
endif()
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME "sope-${PROJECT_VERSION}-${variant}-linux-x86_64")
foreach(component server command)
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR}" sope ${component} /)
endforeach()
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/stage_package.cmake")
set(CPACK_SOPE_CONDA_PREFIX "${SOPE_CONDA_PREFIX}")
set(CPACK_ARCHIVE_UID 0)
set(CPACK_ARCHIVE_GID 0)

set(CPACK_DEBIAN_PACKAGE_NAME sope-${variant})
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The sope project <sope@example.invalid>")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The server, the command and the model sope-mini, in /opt/sope.")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.28)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, openssl")
foreach(field PROVIDES CONFLICTS REPLACES)  # Either variant takes the other's place.
  set(CPACK_DEBIAN_PACKAGE_${field} sope-server)
endforeach()

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
file(REMOVE "${CPACK_SOURCE_OUTPUT_CONFIG_FILE}")  # It would pack whatever lies in the checkout.
