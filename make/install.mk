# Installing, for one user or, with DESTDIR, into a package. An empty PLUGIN_DIR leaves Claude Code's plugin out.
PREFIX ?= $(HOME)/.local
PLUGIN_DIR ?= $(or $(CLAUDE_CONFIG_DIR),$(HOME)/.claude)/skills/ultracodex
CODEX_SKILL_DIR ?= $(or $(CODEX_HOME),$(HOME)/.codex)/skills/ultracodex

.PHONY: install install-codex-skill uninstall

# The environment carries any path to the script as it is, spaces and quotes included.
$(foreach name,BIN PREFIX DESTDIR PLUGIN_DIR CODEX_SKILL_DIR,\
	$(eval install install-codex-skill uninstall: export $(name) := $$($(name))))

install:
	@$(MAKE) -s -j$(JOBS) all
	@scripts/install $@

install-codex-skill uninstall:
	@scripts/install $@
