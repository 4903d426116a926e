# make fuzz [TARGETS='units schema'] [FUZZ_SECONDS=60]: libFuzzer, from clang, on each target of tests/fuzz/ in turn.
# What it finds is left in build/fuzz/found/. Moved to tests/fuzz/cases/TARGET/, it is replayed by `make test`.
FUZZERS := $(notdir $(wildcard tests/fuzz/cases/*))
TARGETS ?= $(FUZZERS)
FUZZ_SECONDS ?= 60
FUZZ_MAIN ?= $(BUILD)/tests/fuzz/replay.o

.PHONY: fuzz

test-programs: $(FUZZERS:%=$(BUILD)/tests/fuzz/%)

$(FUZZERS:%=$(BUILD)/tests/fuzz/%): %: %.o $(BUILD)/tests/fuzz/fuzz.o $(FUZZ_MAIN) $(BUILD)/libucx.a
	$(LINK)

# The dictionary is every short word that the library has in quotes.
fuzz:
	@$(MAKE) -s -j$(JOBS) BUILD=build/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		LDFLAGS=-fsanitize=fuzzer FUZZ_MAIN= $(TARGETS:%=build/fuzz/tests/fuzz/%)
	@mkdir -p build/fuzz/found $(TARGETS:%=build/fuzz/corpus/%)
	@{ grep -ohE '"[$$A-Za-z][A-Za-z_./-]{1,30}"' lib/*/*.c; \
		sed -nE 's/.*(SETTING|MEMBER|MEMBER_OF)\([A-Za-z_]+, ([a-z_]+),.*/"\2"/p' lib/*/*.def lib/*/*.c; } | sort -u >build/fuzz/words
	@for target in $(TARGETS); do \
		UCX_BUILD=build/fuzz tests/sealed env G_DEBUG=fatal-criticals G_SLICE=always-malloc \
			build/fuzz/tests/fuzz/$$target -max_total_time=$(FUZZ_SECONDS) -timeout=20 -close_fd_mask=3 \
			-dict=build/fuzz/words -artifact_prefix=build/fuzz/found/$$target- \
			build/fuzz/corpus/$$target tests/fuzz/cases/$$target </dev/null 2>build/fuzz/$$target.log || \
			{ tail -n 50 build/fuzz/$$target.log; exit 1; }; \
		echo "$$target: $$(tail -n 1 build/fuzz/$$target.log)"; \
	done

# This target stands in for the server's process.
$(BUILD)/tests/fuzz/codex: UCX_LIBS += $(foreach verb,start send stop,-Wl,--wrap=ucx_child_$(verb))
