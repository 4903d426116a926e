# make macos: compiles every source for macOS with zig, and finds the calls that macOS lacks. It makes no program: the
# libraries' headers are this system's, and their symbols stay undefined.
CONDA := .tools/conda/bin
CROSS := $(BUILD)/macos
ZIG := ZIG_GLOBAL_CACHE_DIR=$(CROSS)/cache ZIG_LOCAL_CACHE_DIR=$(CROSS)/cache $(CONDA)/zig cc -target aarch64-macos
# zig has no frameworks, of which JavaScriptCore's headers would include one.
CROSS_CFLAGS := -O0 -g0 -fno-sanitize=all -Wno-unused-variable -Werror -idirafter /usr/include -D__WebKitAvailability__ \
	$(foreach macro,API_AVAILABLE API_DEPRECATED API_DEPRECATED_WITH_REPLACEMENT CLASS_AVAILABLE,'-DJSC_$(macro)(...)=') \
	'-DCF_ENUM(type,name)=type name; enum'
CROSS_LIBRARY := $(patsubst %.c,$(CROSS)/%.o,$(wildcard lib/*/*.c))

.PHONY: macos lint-conda

# There, GLib's 64-bit integers are long long.
$(CROSS)/glibconfig.h:
	@mkdir -p $(@D)
	sed -E 's/long (gu?int64;)/long long \1/; s/(G_GU?INT64_(FORMAT|MODIFIER) "l)/\1l/; s/(INT64_CONSTANT.*L)\)/\1L)/' \
		"$$($(PKG_CONFIG) --variable=libdir glib-2.0)/glib-2.0/include/glibconfig.h" >$@

$(CROSS)/%.o: %.c $(CROSS)/glibconfig.h
	@mkdir -p $(@D)
	$(ZIG) -I$(CROSS) $(UCX_CFLAGS) $(CROSS_CFLAGS) -MMD -MP -MF $(@:.o=.d) -c -o $@ $<

# The link fails, and may do so only for the symbols of our dependencies.
macos: $(CROSS_LIBRARY) $(patsubst %.c,$(CROSS)/%.o,$(wildcard src/*.c tests/c/*.c))
	$(ZIG) -o $(CROSS)/all $(CROSS_LIBRARY) $(CROSS)/src/ucx-worker.o 2>$(CROSS)/undefined || grep -q 'undefined symbol' $(CROSS)/undefined
	! grep 'error: ' $(CROSS)/undefined | grep -vE 'undefined symbol: _(g_|glib_|git_|cJSON_|cmark_|MHD_|JS|ucx_embedded_files$$)'

lint-conda:
ifneq ($(CI)$(wildcard $(CONDA)/zig),)
	$(CONDA)/actionlint -shellcheck shellcheck .github/workflows/*.yml
	@$(MAKE) -s -j$(JOBS) macos
else
	@echo 'lint: left out the build for macOS and actionlint; with micromamba on PATH, make setup lint adds them'
endif

-include $(wildcard $(CROSS)/*/*/*.d)
