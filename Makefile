TOOLS := $(CURDIR)/.tools
export CGO_ENABLED ?= 0

.PHONY: build test test-agents test-peer test-windows fuzz bench lint

build:
	go build -o bin/ ./cmd/...

# The end-to-end tests mostly wait, so more of them run at once than there are cores.
test:
	go test $(TESTFLAGS) -parallel 8 -timeout 40m ./...

test-agents:
	test/agents/install.sh $(TOOLS)/agents
	SKILLCLAW_TEST_AGENTS=$(TOOLS)/agents go test -tags agents -count 1 -v -timeout 15m ./test/agents

test-peer:
	go test -tags peer -count 1 -v -timeout 10m ./test/peer

test-windows:
	test/windows/install.sh
	go test -tags wine -count 1 -v -timeout 20m ./test/windows

FUZZTIME ?= 2m
fuzz:
	set -e; grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=': ' read -r file _ name; do \
		go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) $$(dirname $$file); \
	done

BENCH ?= .
bench:
	go test -tags bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 45m ./test/bench
	$(if $(filter . Crowd,$(BENCH)),go test -tags bench -run Crowd -count 1 -v ./test/sim)

GOLANGCI_VERSION := v2.15.0
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint

$(GOLANGCI):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

lint: $(GOLANGCI)
	set -e; for os in linux darwin windows; do \
		GOOS=$$os go vet -tags agents,bench,peer,wine ./...; \
		GOOS=$$os $(GOLANGCI) run; \
	done
