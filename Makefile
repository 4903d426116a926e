# Builds bin/ucx-NAME from src/ucx-NAME.c and one static library of lib/. The other targets are in make/.
VERSION := 0.2.0

BUILD ?= build
BIN ?= bin
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

have = $(shell $(PKG_CONFIG) --exists $1 2>/dev/null && echo $1)
ifeq ($(shell uname),Darwin)
include make/macos.system
else
include make/linux.system
endif
MHD := $(call have,libmicrohttpd)
PACKAGES := glib-2.0 libcjson libgit2 libcmark $(JSC) $(MHD)

# A program whose library is missing is left out, with its part of lib/.
LEFT_OUT := $(OTHER_SYSTEMS) $(if $(JSC)$(JSC_LIBS),,src/ucx-workflow.c lib/workflow/%) $(if $(MHD),,src/ucx-dash.c lib/dash/%)
LIB_SOURCES := $(filter-out $(LEFT_OUT),$(wildcard lib/*/*.c))
PROGRAM_SOURCES := $(filter-out $(LEFT_OUT),$(wildcard src/*.c))
PROGRAMS := $(PROGRAM_SOURCES:src/%.c=$(BIN)/%)
EMBEDDED := $(sort $(shell find config $(wildcard skill/workflows) -type f) $(wildcard lib/*/*.js lib/*/js/* lib/*/web/*))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(CI)$(WERROR),-Werror)
# Older clangs take a variable that is there for its cleanup, such as a lock, for an unused one.
WARNINGS += $(if $(findstring clang,$(shell $(CC) --version 2>/dev/null)),-Wno-unused-variable)
UCX_CFLAGS := -std=gnu11 -D_GNU_SOURCE -DUCX_VERSION='"$(VERSION)"' -Ilib $(WARNINGS) \
	-ffunction-sections -fdata-sections \
	$(patsubst -I%,-isystem%,$(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null))
# The linker keeps only the libraries that a program calls: libgit2 alone costs 4 ms at every start.
UCX_LIBS := $(ONLY_NEEDED) $(shell $(PKG_CONFIG) --libs $(PACKAGES) 2>/dev/null) $(JSC_LIBS) -lm
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(UCX_LIBS)

.PHONY: all clean setup FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAMS)
	@$(if $(JSC)$(JSC_LIBS),:,echo 'ucx-workflow was left out: it needs JavaScriptCore (make setup install adds it)')
	@$(if $(MHD),:,echo 'ucx-dash was left out: it needs libmicrohttpd (make setup install adds it)')

$(BIN)/%: $(BUILD)/src/%.o $(BUILD)/libucx.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/libucx.a: $(LIB_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
	@$(RM) $@
	$(AR) qcs $@ $^

# The version and the flags are in this file.
$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(UCX_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: $(EMBEDDED) scripts/embed
	@mkdir -p $(@D)
	@scripts/embed $(EMBEDDED) | $(CC) $(UCX_CFLAGS) $(CPPFLAGS) $(CFLAGS) -x c -c -o $@ -

# It installs what the goals after it need.
setup:
	@scripts/setup $(filter-out setup,$(MAKECMDGOALS))

clean:
	$(RM) -r $(BUILD) $(BIN)/ucx-*

include $(wildcard make/*.mk)
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
