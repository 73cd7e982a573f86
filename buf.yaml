version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
  except: [SERVICE_SUFFIX]  # The service is sope.v1.Perception.
breaking:
  use: [FILE]
