sope_library(sope_scene
  SOURCES clusters.cc fit_boxes.cc fit_doors.cc fit_walls.cc flat_scene.cc outline.cc point_grid.cc
          refine.cc snap_walls.cc stitch.cc structure_points.cc top_surface.cc trace_walls.cc
          unknown_objects.cc vote.cc
  PUBLIC sope_core
  PRIVATE absl::flat_hash_map absl::flat_hash_set)
