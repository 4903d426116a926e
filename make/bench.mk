# make bench [CASES='batch lone'] [QUICK=1]: see tests/bench/run.js.
.PHONY: bench

$(BUILD)/tests/bench/meter: $(BUILD)/tests/bench/meter.o $(BUILD)/libucx.a
	$(LINK)

bench:
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/tests/bench/meter
	@UCX_BIN=$(BIN) UCX_BUILD=$(BUILD) tests/sealed node tests/bench/run.js $(if $(QUICK),--quick) $(CASES)
