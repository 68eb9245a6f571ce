# `make demo` and `make test` need Rust, a C compiler and make, and curl and unzip or else npm.

DUCKDB_VERSION := 1.5.6
SYSTEM := $(if $(filter Darwin,$(shell uname -s)),darwin,linux)
ARCH := $(if $(filter arm64 aarch64,$(shell uname -m)),arm64,x64)
DUCKDB := .tools/duckdb/libduckdb.$(if $(filter darwin,$(SYSTEM)),dylib,so)
DUCKDB_RELEASE := libduckdb-$(if $(filter darwin,$(SYSTEM)),osx-universal,linux-$(subst x64,amd64,$(ARCH))).zip

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := seongbun-$(VERSION)-$(SYSTEM)-$(ARCH)
SERVICES := $(notdir $(filter-out services/cli services/%.rs,$(wildcard services/*)))
TOOLS := .tools/venv/bin
CONSOLE := services/dq-api/console
# The released commits. A client that was written against one must keep working.
RELEASES := 04b79c3

.PHONY: demo duckdb build release test test-all test-servers test-clients test-console test-corpus test-containers console lint lint-without-clippy bench dist

demo: $(DUCKDB)
	cargo build --workspace --bin seongbun
	@target/debug/seongbun demo

# From DuckDB's own npm package where there is npm, and else from its release.
duckdb: $(DUCKDB)
$(DUCKDB):
	rm -rf .tools/duckdb.part && mkdir -p .tools/duckdb.part .tools/duckdb
	cd .tools/duckdb.part && if command -v npm >/dev/null; then \
		npm pack --silent @duckdb/node-bindings-$(SYSTEM)-$(ARCH)@$(DUCKDB_VERSION)-r.1 && tar -xzf *.tgz --strip-components=1; \
	else \
		curl -fsSLO https://github.com/duckdb/duckdb/releases/download/v$(DUCKDB_VERSION)/$(DUCKDB_RELEASE) && unzip -q *.zip; \
	fi
	mv .tools/duckdb.part/$(notdir $@) $@ && rm -r .tools/duckdb.part

build: $(DUCKDB)
	cargo build --workspace --bin seongbun $(SERVICES:%=--bin seongbun-%)

release: $(DUCKDB)
	cargo build --workspace --bins --release

# No server, and no corpus.
test: build
	cargo test --workspace --tests

test-all: test test-servers test-clients test-console

# Each server takes its address from TEST_NEO4J and the like, and is otherwise started in a container.
test-servers: build
	cargo test --workspace --test real -- --skip corpus::

# Other programs against ours: pyiceberg, Airflow, Spark, the wheel. tests/servers/install gets them.
test-clients: build
	PATH="$(CURDIR)/.tools/conda/bin:$$PATH" $(TOOLS)/pytest

# In Chromium and Firefox. One pass needs TEST_S3, TEST_POSTGRES and TEST_NEO4J.
test-console: build $(CONSOLE)/node_modules
	$(TOOLS)/pytest tests/console

# Real listings and answer keys, which are not part of this repository. CORPUS names their folder.
test-corpus: build
	cargo test --workspace --test real -- corpus::

test-containers: dist
	tests/containers/run dist/$(DIST)

# Only who changes the console needs Node: what this builds is committed.
console: $(CONSOLE)/node_modules
	cd $(CONSOLE) && npm run --silent build

$(CONSOLE)/node_modules: $(CONSOLE)/package-lock.json
	cd $(CONSOLE) && npm ci --ignore-scripts --silent && touch node_modules

lint: lint-without-clippy $(DUCKDB)
	cargo clippy --workspace --all-targets -- -D warnings
	cargo clippy --workspace --test real -- -D warnings

lint-without-clippy: $(CONSOLE)/node_modules
	cd $(CONSOLE) && npm run --silent lint
	cd $(CONSOLE) && npm run --silent build -- node_modules/.built && diff --brief built node_modules/.built
	cargo fmt --all --check
	$(TOOLS)/ruff check
	$(TOOLS)/ruff format --check
	$(TOOLS)/python .ci/check_imports.py libs/* services/*/ bindings/* benches tests
	$(TOOLS)/mypy tools examples benches/python.py .ci/check_imports.py
	$(TOOLS)/mypy bindings/python/seongbun
	$(TOOLS)/mypy --python-executable .tools/airflow/bin/python deploy/airflow
	$(TOOLS)/mypy --python-executable .tools/spark/bin/python deploy/spark
	.tools/conda/bin/buf lint
	for release in $(RELEASES); do \
		git archive $$release buf.yaml proto | .tools/conda/bin/buf breaking --against '-#format=tar' || exit; \
	done
	.tools/conda/bin/actionlint

# PARTS names some of them: see docs/performance.md.
bench: release
	python3 -m venv .tools/bench && .tools/bench/bin/pip install --quiet --force-reinstall ./bindings/python
	target/release/seongbun-bench $(PARTS)

# An archive that runs wherever it is unpacked: the binary finds DuckDB in ../lib, and is each service under its name.
dist: $(DUCKDB)
	cargo build --workspace --bin seongbun --release
	rm -rf dist/$(DIST) && mkdir -p dist/$(DIST)/bin dist/$(DIST)/lib dist/$(DIST)/completions
	cp target/release/seongbun dist/$(DIST)/bin
	for service in $(SERVICES); do ln -s seongbun dist/$(DIST)/bin/seongbun-$$service; done
	cp $(DUCKDB) dist/$(DIST)/lib
	cp -R LICENSE NOTICE README.md docs proto tools dist/$(DIST)
	for shell in bash fish zsh; do target/release/seongbun completions $$shell > dist/$(DIST)/completions/seongbun.$$shell; done
	tar -C dist -czf dist/$(DIST).tar.gz $(DIST)

# Random secrets for docker-compose.yml.
.env:
	umask 077 && for name in POSTGRES_PASSWORD S3_SECRET NEO4J_PASSWORD GRAFANA_PASSWORD WRITE_TOKEN READ_TOKEN; do \
		echo "$$name=$$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"; \
	done > $@
