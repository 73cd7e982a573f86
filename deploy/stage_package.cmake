# CPack runs this once for each kind of package, between installing and packing.

set(root "${CPACK_TEMPORARY_DIRECTORY}")
set(prefix "${root}")
if(CPACK_GENERATOR STREQUAL "DEB")
  # Its libraries must stay apart from the system's, so /usr gets only links and the unit.
  set(prefix "${root}/opt/sope")
  file(MAKE_DIRECTORY "${root}/opt")
  file(RENAME "${root}/usr" "${prefix}")
  file(MAKE_DIRECTORY "${root}/usr/bin")
  foreach(program sope sope-server)
    file(CREATE_LINK /opt/sope/bin/${program} "${root}/usr/bin/${program}" SYMBOLIC)
  endforeach()
  file(COPY "${prefix}/share/sope/sope.service" DESTINATION "${root}/usr/lib/systemd/system")
endif()

execute_process(COMMAND "${CMAKE_CURRENT_LIST_DIR}/bundle" "${prefix}" "${CPACK_SOPE_CONDA_PREFIX}"
  COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R a+rX,go-w "${root}" COMMAND_ERROR_IS_FATAL ANY)
