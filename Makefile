VERSION = 0.2.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
SBINDIR ?= $(PREFIX)/sbin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
UNITDIR ?= $(PREFIX)/lib/systemd/user
SYSTEM_UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(DATADIR)/zsh/site-functions
BUILD ?= build
PKG_CONFIG ?= pkg-config

CFLAGS ?= $(if $(SANITIZE),-O1,-O2) -g
# Before gcc 12, glibc's headers answer level 3 with a warning.
FORTIFY := $(shell $(CC) -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3 -Werror -include string.h \
	-E -xc /dev/null >/dev/null 2>&1 && echo 3 || echo 2)
HARDEN = -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=$(FORTIFY) -fstack-protector-strong \
	-fstack-clash-protection -fPIE
WARN = -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes
ifdef SANITIZE
HARDEN = -fPIE -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
# With gcc's shared runtimes, UBSan would ignore log_path and the tests could miss a report.
RUNTIME := -fsanitize=address,undefined \
	$(if $(findstring clang,$(shell $(CC) --version)),,-static-libasan -static-libubsan)
endif
PACKAGES = libgit2 yaml-0.1 libxxhash libsodium sqlite3 expat libseccomp
BASE_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -Imonitor -DHOSTGATE_VERSION='"$(VERSION)"' \
	$(shell $(PKG_CONFIG) --cflags $(PACKAGES))
COMPILE = $(CC) $(BASE_CPPFLAGS) $(WARN) $(HARDEN) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) -pie -Wl,-z,relro,-z,now,--as-needed $(RUNTIME) $(LDFLAGS)
LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -linotifytools

SOURCES = $(filter-out %main.c monitor/enforcer/%,$(wildcard monitor/*/*.c))
OBJECTS = $(SOURCES:%.c=$(BUILD)/%.o)
UNITS = $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
FIXTURES = $(patsubst %.c,$(BUILD)/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))

# What the programs read when they run. Each folder is shipped under its last name.
DATA = rules hooks contrib/apparmor contrib/completions contrib/systemd
DATA_LINKS = $(addprefix $(BUILD)/,$(notdir $(DATA)))

# The packs, parsed ahead of time. That runs a program, so a cross build sets PARSED to nothing.
PARSED ?= $(BUILD)/rules.parsed

all: $(BUILD)/hostgate $(BUILD)/hostgate-guard $(BUILD)/hostgate-enforcer $(DATA_LINKS) $(PARSED)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/libhostgate.a: $(OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

$(BUILD)/hostgate: $(BUILD)/monitor/cli/main.o $(BUILD)/libhostgate.a
	$(LINK) -o $@ $^ $(LIBS)

# The guard starts before every shimmed command, so it links these and libc alone.
GUARD = shim/main shim/job shim/prompt shim/line shim/ssh \
	guard/launch guard/line guard/mark guard/program guard/relay \
	guard/stub guard/trampolines ipc/message \
	git/command git/config git/discover \
	formats/braces formats/builder formats/bytes formats/fish formats/shell \
	formats/gitconfig formats/node \
	os/child os/dirs os/fs os/handover os/mount_table os/process \
	base/budget base/buf base/error base/io base/map base/mem base/path base/text

$(BUILD)/hostgate-guard: $(GUARD:%=$(BUILD)/monitor/%.o)
	$(LINK) -o $@ $^

# The enforcer runs as root, and this is all of it.
ENFORCER = enforcer/main enforcer/passes enforcer/privileges enforcer/session enforcer/task ipc/enforcer

$(BUILD)/hostgate-enforcer: $(ENFORCER:%=$(BUILD)/monitor/%.o)
	$(LINK) -o $@ $^

$(BUILD)/parse-packs: $(BUILD)/monitor/policy/parse_main.o $(BUILD)/libhostgate.a
	$(LINK) -o $@ $^ $(LIBS)

$(BUILD)/rules.parsed: $(BUILD)/parse-packs $(wildcard rules/*.yaml)
	$< . $@

# The program looks for its data beside itself, then in ../share/hostgate.
$(DATA_LINKS):
	@mkdir -p $(@D)
	ln -sfnr $(filter $(@F) %/$(@F),$(DATA)) $@

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(FIXTURES) $(BUILD)/libhostgate.a
	$(LINK) -o $@ $^ $(LIBS) -lcmocka

$(BUILD)/tests/tools/dump: $(BUILD)/tests/tools/dump.o $(BUILD)/libhostgate.a
	$(LINK) -o $@ $^ $(LIBS)

units: $(UNITS) $(BUILD)/tests/tools/dump

# The extension for VS Code. It is not part of all, since it needs zip.
vsix: $(BUILD)/hostgate.vsix

$(BUILD)/hostgate.vsix: $(wildcard hooks/editors/vscode/* hooks/editors/vsix/*) LICENSE
	rm -rf $@ $(BUILD)/vsix.d
	mkdir -p $(BUILD)/vsix.d
	cp -R hooks/editors/vscode $(BUILD)/vsix.d/extension
	cp LICENSE $(BUILD)/vsix.d/extension/LICENSE.txt
	cp hooks/editors/vsix/content-types.xml '$(BUILD)/vsix.d/[Content_Types].xml'
	sed 's/@VERSION@/$(VERSION)/' hooks/editors/vsix/extension.vsixmanifest \
		>$(BUILD)/vsix.d/extension.vsixmanifest
	cd $(BUILD)/vsix.d && zip -qrXD ../$(@F) .
	rm -r $(BUILD)/vsix.d

$(BUILD)/tests/fuzz/%: $(BUILD)/tests/fuzz/%.o $(BUILD)/libhostgate.a
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBS)

check:
	HOSTGATE_BUILD=$(BUILD) tests/run

check-long: check-package check-libgit2 check-oldest
	HOSTGATE_ALL_FAULTS=1 HOSTGATE_ALL_TOOLS=1 HOSTGATE_MODEL_SEEDS=20 HOSTGATE_MODEL_STEPS=300 $(MAKE) check
	tests/check-newest

# Only libgit2 is built against: its folder also has other versions of our other libraries.
LIBGIT2 = $(abspath $(or $(HOSTGATE_TOOLS),build/tools))/conda-libgit2/libgit2

check-libgit2:
	tests/install-packages conda-libgit2
	mkdir -p $(BUILD)/libgit2/include $(BUILD)/libgit2/lib
	ln -sf $(LIBGIT2)/include/git2 $(LIBGIT2)/include/git2.h $(BUILD)/libgit2/include
	ln -sf $(LIBGIT2)/lib/libgit2.so $(BUILD)/libgit2/lib
	CPPFLAGS='-isystem $(BUILD)/libgit2/include' \
	LDFLAGS='-L$(BUILD)/libgit2/lib -Wl,-rpath,$(LIBGIT2)/lib' \
	HOSTGATE_BUILD=$(BUILD)/libgit2 tests/run \
		-k 'incoming or upstream or repositories or git_failures or test_report or test_clone'

check-oldest:
	HOSTGATE_BUILD=$(BUILD) tests/check-oldest

check-agents:
	tests/install-packages agents npm-agents
	HOSTGATE_ALL_AGENTS=1 HOSTGATE_BUILD=$(BUILD) tests/run -k 'test_real_agents or test_real_settings'

check-writes:
	HOSTGATE_SEQUENCES=10000 HOSTGATE_BUILD=$(BUILD) tests/run -k test_differential

check-package: deb
	tests/check-package $(BUILD)/deb/hostgate_$(VERSION)_*.deb

FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 60

fuzz:
	tests/install-packages build fuzz
	$(MAKE) BUILD=$(BUILD)/fuzz CC=clang SANITIZE=1 CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' \
		$(FUZZ:%=$(BUILD)/fuzz/tests/fuzz/%)
	tests/fuzz/run $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ)

bench: all
	tests/install-packages bench
	HOSTGATE_BUILD=$(BUILD) tests/bench/run $(BENCH)

C_FILES = $(wildcard monitor/*/*.[ch] tests/*/*.[ch])
MANUALS = $(wildcard man/*.[1-8])
SCRIPTS = $(shell grep -rlIE '^(.!/bin/sh|.!/.*bash|. shellcheck shell=.*)$$' \
	--exclude='*.py' --exclude='*.toml' --exclude='*.md' --exclude='*.c' \
	$(wildcard .ci contrib hooks tests))
# How far the analyzer explores each function. Its own 225000 takes several times as long.
ANALYZER_NODES ?= 10000
LINTED = $(patsubst %.c,$(BUILD)/lint/%.ok,$(filter %.c,$(C_FILES)))

lint: lint-format lint-layers lint-scripts lint-js lint-manuals $(LINTED)

lint-format:
	clang-format --dry-run -Werror $(C_FILES)

lint-layers:
	tests/check-layers

lint-scripts:
	shellcheck $(SCRIPTS)
	/usr/bin/python3 -m flake8

# tests/install-packages npm provides these tools.
NPM_TOOLS = $(or $(HOSTGATE_TOOLS),build/tools)/npm

lint-js:
	NODE_PATH=$(NPM_TOOLS)/eslint/node_modules $(NPM_TOOLS)/eslint/node_modules/.bin/eslint \
		--config tests/editors/eslint.config.js hooks/editors tests/editors
	$(NPM_TOOLS)/typescript/node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict \
		--skipLibCheck --target es2022 --lib es2022 --module commonjs --types node,vscode \
		--typeRoots $(NPM_TOOLS)/@types/node/node_modules/@types,$(NPM_TOOLS)/@types/vscode/node_modules/@types \
		hooks/editors/vscode/*.js

lint-manuals:
	$(if $(MANUALS),mandoc -Tlint -Wwarning $(MANUALS))

$(BUILD)/lint/%.ok: %.c .clang-tidy
	@mkdir -p $(@D)
	$(COMPILE) -Werror -MMD -MP -MT $@ -MF $(@:.ok=.d) -fsyntax-only $<
	clang-tidy --quiet $< -- $(BASE_CPPFLAGS) $(WARN) -Werror -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)
	@touch $@

format:
	clang-format -i $(C_FILES)

coverage-doc: all
	tests/tools/coverage_page.py $(BUILD)/hostgate docs/coverage.md

# The programs find what is shipped in ../share/hostgate, from the folder that they are in.
SHIPPED = $(DESTDIR)$(BINDIR)/../share/hostgate
BASH_COMPLETION = $(DESTDIR)$(DATADIR)/bash-completion/completions/hostgate
ZSH_COMPLETION = $(DESTDIR)$(ZSHDIR)/_hostgate
FISH_COMPLETION = $(DESTDIR)$(DATADIR)/fish/vendor_completions.d/hostgate.fish
SERVICE = $(DESTDIR)$(UNITDIR)/hostgate.service
SYSTEM_SERVICE = $(DESTDIR)$(SYSTEM_UNITDIR)/hostgate-enforcer.service
manual_path = $(DESTDIR)$(MANDIR)/man$(subst .,,$(suffix $1))/$(notdir $1)

install: all
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(BUILD)/hostgate $(BUILD)/hostgate-guard
	rm -rf "$(SHIPPED)"
	install -d "$(SHIPPED)"
	cp -R $(DATA) $(PARSED) $(wildcard $(BUILD)/hostgate.vsix) "$(SHIPPED)"
	chmod -R u=rwX,go=rX "$(SHIPPED)"
	install -D -m 644 contrib/completions/hostgate.bash "$(BASH_COMPLETION)"
	install -D -m 644 contrib/completions/_hostgate "$(ZSH_COMPLETION)"
	install -D -m 644 contrib/completions/hostgate.fish "$(FISH_COMPLETION)"
	install -D -m 644 contrib/systemd/hostgate.service "$(SERVICE)"
	sed -i 's|^ExecStart=[^ ]*|ExecStart="$(BINDIR)/hostgate"|' "$(SERVICE)"
	install -D -m 755 -t "$(DESTDIR)$(SBINDIR)" $(BUILD)/hostgate-enforcer
	install -D -m 644 contrib/systemd/hostgate-enforcer.service "$(SYSTEM_SERVICE)"
	sed -i 's|^ExecStart=.*|ExecStart="$(SBINDIR)/hostgate-enforcer"|' "$(SYSTEM_SERVICE)"
	$(foreach page,$(MANUALS),install -D -m 644 $(page) "$(call manual_path,$(page))" &&) :

uninstall:
	rm -rf "$(SHIPPED)"
	rm -f "$(DESTDIR)$(BINDIR)/hostgate" "$(DESTDIR)$(BINDIR)/hostgate-guard"
	rm -f "$(BASH_COMPLETION)" "$(ZSH_COMPLETION)" "$(FISH_COMPLETION)" "$(SERVICE)"
	rm -f "$(DESTDIR)$(SBINDIR)/hostgate-enforcer" "$(SYSTEM_SERVICE)"
	rm -f $(foreach page,$(MANUALS),"$(call manual_path,$(page))")

# The last commit, without what has changed since.
dist:
	@mkdir -p $(BUILD)
	git -c tar.umask=022 archive --prefix=hostgate-$(VERSION)/ \
		-o $(BUILD)/hostgate-$(VERSION).tar.gz HEAD

deb:
	tests/install-packages build deb
	contrib/packaging/build-deb $(VERSION) $(BUILD)/deb

clean:
	rm -rf $(BUILD)

.PHONY: all vsix units check bench format coverage-doc install uninstall clean
.PHONY: lint lint-format lint-layers lint-scripts lint-js lint-manuals
.PHONY: check-agents check-long check-libgit2 check-package check-writes fuzz dist deb
.PHONY: check-oldest
.SECONDARY:

-include $(wildcard $(BUILD)/monitor/*/*.d $(BUILD)/tests/*/*.d $(BUILD)/lint/*/*/*.d)
