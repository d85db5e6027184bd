GO ?= go
export CGO_ENABLED = 0

.PHONY: build
build:
	$(GO) build -o bin/ ./cmd/...
