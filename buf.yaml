version: v2
modules:
  - path: proto
lint:
  use: [STANDARD, COMMENTS]
  # Every service that owns tables takes the same Claim, Rollback and Maintain messages.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [FILE]
