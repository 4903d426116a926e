# Packages, and the test suite on the other builds that we support.
DIST ?= dist
NAME := ultracodex-$(VERSION)
LIBGIT2 := $(abspath build/libgit2/prefix)

.PHONY: dist deb test-clang test-portable test-libgit2

dist:
	@mkdir -p $(DIST)
	git archive --prefix=$(NAME)/ -o $(DIST)/$(NAME).tar.gz HEAD

deb:
	@$(RM) -r $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(BUILD)/deb/debian/ultracodex PREFIX=/usr PLUGIN_DIR=/usr/lib/ultracodex >/dev/null
	@scripts/deb $(BUILD)/deb $(VERSION) $(DIST)

test-clang:
	$(MAKE) test BUILD=build/clang BIN=build/clang/bin CC=clang WERROR=1

test-portable:
	UCX_WORKSPACE=copy $(MAKE) test BUILD=build/portable BIN=build/portable/bin CPPFLAGS=-DUCX_PORTABLE WERROR=1

$(LIBGIT2)/include/git2.h:
	micromamba create -q -y -p '$(LIBGIT2)' --override-channels -c conda-forge libgit2=1.9

test-libgit2: $(LIBGIT2)/include/git2.h
	$(MAKE) test BUILD=build/libgit2 BIN=build/libgit2/bin WERROR=1 \
		CPPFLAGS='-isystem $(LIBGIT2)/include' LDFLAGS='-L$(LIBGIT2)/lib -Wl,-rpath,$(LIBGIT2)/lib'
