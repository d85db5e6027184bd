GO ?= go
PREFIX ?= $(HOME)/.local
# PROGRAM_PREFIX=agent- installs the names that the packages use.
INSTALLED = $(PREFIX)/bin/$(PROGRAM_PREFIX)

# Tests see none of your environment, home folder or conversations. On macOS /tmp is a link.
ISOLATED = scratch=$$(mktemp -d "$(realpath /tmp)/heartbeat.XXXXXX") && trap 'rm -rf "$$scratch"' EXIT && \
	env -i PATH="$(CURDIR)/.tools/bin:$$PATH" HOME="$$scratch" TMPDIR="$$scratch" LANG=C.UTF-8 \
	GOCACHE="$$($(GO) env GOCACHE)" GOMODCACHE="$$($(GO) env GOMODCACHE)" GOFLAGS="$$($(GO) env GOFLAGS)" \
	CGO_ENABLED="$$($(GO) env CGO_ENABLED)" GOPROXY=off HEARTBEAT_TEST_BIN="$(CURDIR)/$(BIN)" HEARTBEAT_TEST_AGENTS="$(AGENTS)" HEARTBEAT_TEST_STRICT="$(STRICT)" \
	HEARTBEAT_TEST_RELEASE="$(CURDIR)/$(RELEASED)/bin"
AGENTS ?= $(CURDIR)/.ci/agents/node_modules/.bin
PACKAGES ?= ./...
BIN = bin

# The last release. Its API, and whatever it stored, must go on working.
RELEASE = 201ba44
RELEASED = .tools/release-$(RELEASE)

.PHONY: build install demo test test-all simulate kills partitions fuzz bench lint apidiff

build:
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./cmd/...

install: build
	install -d "$(PREFIX)/bin"
	install bin/heartbeat "$(INSTALLED)heartbeat"
	install bin/watchdog "$(INSTALLED)watchdog"
	CGO_ENABLED=0 $(GO) run -trimpath ./packaging/manual "$(PREFIX)/share" "$(INSTALLED)heartbeat" "$(INSTALLED)watchdog"
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) \
		echo "$(PREFIX)/bin is not on your PATH"; \
		echo 'hint: put this in your shell'\''s profile (~/.zprofile on a Mac): export PATH="$(PREFIX)/bin:$$PATH"' ;; \
	esac

demo: build
	@CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./internal/testing/demo
	@bin/demo bin

# A test that needs something which is missing skips, or with STRICT=1 fails.
test: build $(if $(shell git rev-parse -q --verify "$(RELEASE)^{commit}" 2>/dev/null),$(RELEASED))
	$(GO) mod download
	@$(GO) build -o bin/ ./internal/testing/summary
	@$(ISOLATED) bin/summary $(GO) test -json -count=1 -timeout=30m $(TESTFLAGS) $(PACKAGES)

# Installs what is missing, so that no test has to skip.
test-all:
	.ci/install
	@$(MAKE) --no-print-directory test STRICT=1

# Two targets run, on Linux, programs that behave as on a Mac: they have fsnotify's kqueue
# back end, over a shim, and ask lsof what a process has open.
MACLIKE = bin/.maclike
MACLIKE_FLAGS = -modfile=$(MACLIKE)/go.mod -tags=maclike
.PHONY: test-kqueue test-maclike
# kqueue holds three descriptors for each agent, and few-descriptors has fewer than one.
test-kqueue: PACKAGES = ./cmd ./internal/daemon ./internal/notify/alert ./tick/client -skip TestScripts/few-descriptors
test-maclike: PACKAGES = ./internal/harness/codex ./internal/harness/gemini ./internal/sys/proc \
	-run 'TestBranches|TestKilledTerminal|TestNoDaemon|TestOnAMac|TestAFileIsListed'
test-kqueue test-maclike: BIN = $(MACLIKE)/bin
test-kqueue test-maclike:
	$(GO) mod download
	$(GO) run ./internal/testing/kqueue/graft $(MACLIKE)
	CGO_ENABLED=0 $(GO) build $(MACLIKE_FLAGS) -trimpath -o $(BIN)/ ./cmd/... ./internal/testing/summary
	@$(ISOLATED) $(BIN)/summary $(GO) test $(MACLIKE_FLAGS) -json -count=1 -timeout=10m $(TESTFLAGS) $(PACKAGES)

# 1,000 agent-years, the faults that the oracle must catch, and 6,000 faults in a cluster.
simulate:
	$(GO) mod download
	@$(ISOLATED) GOGC=400 $(GO) test -count=1 -timeout=2h -v ./internal/testing/scenario -run Simulation -years 1000 -planted
	@$(ISOLATED) $(GO) test -count=1 -v ./internal/cluster -run Simulation -seeds 20

kills:
	@$(MAKE) test PACKAGES='./internal/testing/survival -v -run SIGKILL -kills 10000 -messages 1000'

# Three etcd nodes and three machines, through partitions, freezes, kills and lost quorums.
SEED ?= 1
partitions:
	@$(MAKE) test STRICT=1 PACKAGES='./internal/cluster/e2e -v -run TestFaults -faults 56 -seed $(SEED)'

FUZZTIME ?= 10s
fuzz:
	$(GO) mod download
	@set -e; git grep -o '^func Fuzz[A-Za-z0-9]*' | while IFS=': ' read -r file _ target; do \
		echo "$$target"; \
		($(ISOLATED) $(GO) test -run='^$$' -fuzz="^$$target$$" -fuzztime=$(FUZZTIME) -fuzzminimizetime=1s "./$${file%/*}"); \
	done

bench: build
	CGO_ENABLED=0 $(GO) build -trimpath -o bin/ ./internal/testing/bench/empty
	@$(ISOLATED) $(GO) test -run='^$$' -bench='$(or $(BENCH),.)' -timeout=2h -p 1 ./internal/testing/bench ./internal/cluster/e2e

lint:
	golangci-lint run ./...
	GOOS=linux $(GO) vet -tags dist,guest,openclaw ./...
	GOOS=linux $(GO) vet -tags maclike ./cmd/... ./internal/harness/gemini
	GOOS=darwin $(GO) vet -tags dist,guest,openclaw ./...

$(RELEASED):
	rm -rf $@.part && mkdir -p $@.part
	git archive $(RELEASE) | tar -x -C $@.part
	cd $@.part && CGO_ENABLED=0 $(GO) build -trimpath -buildvcs=false -o bin/ ./cmd/...
	mv $@.part $@

# Fails if a program written against the last release would no longer compile.
APIDIFF = $(CURDIR)/.tools/apidiff
apidiff: $(RELEASED) $(APIDIFF)
	cd $(RELEASED) && $(APIDIFF) -m -w api $$($(GO) list -m)
	@breaks=$$($(APIDIFF) -m -incompatible $(RELEASED)/api $$($(GO) list -m) 2>.tools/apidiff.log) || { cat .tools/apidiff.log; exit 1; }; \
	echo "$${breaks:-The public packages are compatible with $(RELEASE).}"; [ -z "$$breaks" ]

$(APIDIFF):
	GOBIN="$(@D)" $(GO) install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5

# Boots a real systemd in qemu; see docs/services.md.
GUEST_IMAGE ?= .tools/guest
.PHONY: test-systemd
test-systemd:
	service/guest/run.sh $(GUEST_IMAGE) "$(AGENTS)/claude" '$(value ONLY)'

# Runs the real OpenClaw; see contrib/openclaw/README.md. It needs a newer Node.js than the other agents.
OPENCLAW_VERSION = 2026.9.6
OPENCLAW_NODE_VERSION = 24.16.0
OPENCLAW = .tools/openclaw/openclaw-$(OPENCLAW_VERSION)
OPENCLAW_NODE = .tools/openclaw/node-$(OPENCLAW_NODE_VERSION)
.PHONY: test-openclaw
test-openclaw: AGENTS = $(CURDIR)/$(OPENCLAW)/node_modules/.bin
test-openclaw: STRICT = 1
test-openclaw: build $(OPENCLAW_NODE)/bin/node $(OPENCLAW)
	$(GO) mod download
	@PATH="$(CURDIR)/$(OPENCLAW_NODE)/bin:$$PATH"; \
	$(ISOLATED) $(GO) test -count=1 -timeout=30m -v -tags openclaw $(TESTFLAGS) ./contrib/openclaw

$(OPENCLAW_NODE)/bin/node:
	micromamba create -q -y -p "$(CURDIR)/$(OPENCLAW_NODE)" -c conda-forge nodejs=$(OPENCLAW_NODE_VERSION)

# Its install scripts would run outside the namespaces, and it works without them.
$(OPENCLAW): | $(OPENCLAW_NODE)/bin/node
	rm -rf $@.part && mkdir -p $@.part
	PATH="$(CURDIR)/$(OPENCLAW_NODE)/bin:$$PATH" npm install --prefix $@.part --ignore-scripts \
		--no-audit --no-fund --loglevel=error openclaw@$(OPENCLAW_VERSION)
	mv $@.part $@

# Archives and packages in dist/: a release at a tag, and otherwise a snapshot.
.PHONY: dist test-install
dist:
	goreleaser release --clean --skip=publish $(if $(shell git tag --points-at HEAD),,--snapshot)

# Uses what `make dist` built, and a clone of HEAD. It installs nothing outside /tmp.
test-install: .tools/debian
	$(GO) mod download
	@$(ISOLATED) $(GO) test -count=1 -timeout=30m -v -tags dist ./packaging -dist="$(CURDIR)/dist" -debian="$(CURDIR)/$<"

# The packages that ours must not clash with.
.tools/debian:
	mkdir -p $@.part && cd $@.part && apt-get download watchdog heartbeat
	mv $@.part $@
