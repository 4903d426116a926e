# Tests, the demonstration and the linters. Each calls make again, so that it sees what `make setup` just installed.
C_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/c/*.c))
TESTS ?= tests
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

OURS = $(wildcard $1 $(addprefix */,$1) $(addprefix */*/,$1) $(addprefix */*/*/,$1))
C_FILES = $(filter-out build/% dist/%,$(call OURS,*.c *.h))
SHELL_FILES = $(wildcard tests/*.bats tests/*.bash scripts/*.sh) $(shell grep -rlE '^\#!.*(/| )(ba)?sh$$' .ci hooks scripts tests)

.PHONY: smoke test test-copy test-programs sanitize stress demo lint format tidy names

$(BUILD)/tests/c/%: $(BUILD)/tests/c/%.o $(BUILD)/libucx.a
	$(LINK)

# A program looks for this one beside itself.
$(BUILD)/tests/c/ucx-view: $(BIN)/ucx-view
	@mkdir -p $(@D)
	cp $< $@

test-programs: all $(C_TESTS) $(BUILD)/tests/c/ucx-view

# Tests wait about as much as they work. Within one file, bats would poll for a free place once a second.
test:
	@$(MAKE) -s -j$(JOBS) test-programs
	UCX_BIN=$(BIN) UCX_BUILD=$(BUILD) tests/run --jobs $$((2 * $(JOBS))) --no-parallelize-within-files $(TESTS)

smoke:
	@$(MAKE) -s -j$(JOBS) all $(addprefix $(BUILD)/tests/c/,base family signs)
	UCX_BIN=$(BIN) UCX_BUILD=$(BUILD) UCX_WORKSPACE=auto tests/sealed --or-online tests/smoke

test-copy:
	UCX_WORKSPACE=copy $(MAKE) test

sanitize:
	UCX_SANITIZED=1 $(MAKE) test BUILD=build/sanitize BIN=build/sanitize/bin CFLAGS='$(SANITIZE)'

stress:
	UCX_ROUNDS=$(or $(ROUNDS),200) BATS_TEST_TIMEOUT=7200 $(MAKE) test TESTS=tests/crash.bats

demo:
	@$(MAKE) -s -j$(JOBS) all
	@scripts/demo $(if $(LIVE),--live)

lint:
	clang-format --dry-run --Werror $(C_FILES)
	shellcheck -x $(SHELL_FILES)
	$$(command -v pyflakes3 || echo pyflakes) examples
	.tools/node_modules/.bin/eslint --max-warnings 0 .
	scripts/layers
	@$(MAKE) -s -j$(JOBS) names tidy
	@$(MAKE) -s lint-conda

# Each name has one meaning: all the headers compile as one file, and all the objects link as one program, with lld too.
names: $(LIB_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o | $(BUILD)/src/ucx-serve.o
	{ printf '#include "%s"\n' $(patsubst lib/%,%,$(filter-out $(LEFT_OUT),$(wildcard lib/*/*.h))); \
		echo 'int main(void) { return 0; }'; } | $(CC) $(UCX_CFLAGS) -Werror -o $(BUILD)/names $^ -x c - $(UCX_LIBS)
	$(CC) -fuse-ld=lld -o $(BUILD)/names $(BUILD)/src/ucx-serve.o $^ $(UCX_LIBS)

tidy: $(patsubst %.c,$(BUILD)/%.tidy,$(filter-out $(LEFT_OUT),$(filter %.c,$(C_FILES))))

# Unbounded, the analyzer takes four times as long, nearly all of it in the few functions with the most paths.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	clang-tidy --quiet $< -- $(UCX_CFLAGS) -Xclang -analyzer-config -Xclang max-nodes=30000 2>/dev/null
	@touch $@

format:
	@clang-format -i $(C_FILES)

# For clangd and other editors' tools.
compile_commands.json: FORCE
	@printf '%s\n' $(filter-out $(LEFT_OUT),$(filter %.c,$(C_FILES))) | jq -Rn --arg directory "$$PWD" \
		'[inputs | {$$directory, file: ., arguments: ($$ARGS.positional + ["-c", .])}]' \
		--args -- $(CC) $(UCX_CFLAGS) $(CPPFLAGS) $(CFLAGS) >$@
