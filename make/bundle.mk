# What a release offers: the bundle for this platform, and the Homebrew formula. RELEASE_URL is where dist/ will be served.
.PHONY: bundle formula

bundle formula: export RELEASE_URL := $(RELEASE_URL)

$(BUILD)/bundle/bin/%: $(BUILD)/src/%.o $(BUILD)/libucx.a
	@mkdir -p $(@D)
	$(LINK) $(BUNDLE_LDFLAGS)

bundle:
	@$(MAKE) -s -j$(JOBS) bundle-programs
	@scripts/bundle $(SYSTEM) $(BUILD)/bundle $(VERSION) '$(DIST)'

.PHONY: bundle-programs
bundle-programs: $(PROGRAM_SOURCES:src/%.c=$(BUILD)/bundle/bin/%)

formula: dist
	@scripts/formula '$(DIST)' $(NAME).tar.gz
