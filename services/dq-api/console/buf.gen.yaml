# The types of the routes' JSON. They are made for the type checker, and not committed.
version: v2
clean: true
plugins:
  - local: node_modules/.bin/protoc-gen-ts_proto
    out: proto
    opt:
      - onlyTypes=true
      - snakeToCamel=false
      - stringEnums=true
      - enumsAsLiterals=true
      - unrecognizedEnum=false
      - outputServices=false
      - forceLong=string
