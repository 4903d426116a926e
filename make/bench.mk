# make bench [CASES='batch lone'] [QUICK=1]: see tests/bench/run.js.
.PHONY: bench

$(BUILD)/tests/bench/meter: $(BUILD)/tests/bench/meter.o $(BUILD)/libucx.a
	$(LINK)

# The baseline of the case `start`.
RELEASE := c9e388c
$(BUILD)/release/bin/ucx-batch:
	@mkdir -p $(BUILD)/release
	git archive $(RELEASE) | tar -x -C $(BUILD)/release
	$(MAKE) -C $(BUILD)/release BUILD=build BIN=bin

bench:
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/tests/bench/meter $(if $(filter start,$(or $(CASES),start)),$(BUILD)/release/bin/ucx-batch)
	@UCX_BIN=$(BIN) UCX_BUILD=$(BUILD) tests/sealed node tests/bench/run.js $(if $(QUICK),--quick) $(CASES)
