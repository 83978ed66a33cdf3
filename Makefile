PG_CONFIG ?= pg_config

EXTENSION = feature_ext
EXTVERSION = 0.1.0
MODULE_big = feature_ext

# Objects are kept per server version, so that switching PG_CONFIG never mixes them.
BUILD := build/$(word 2,$(shell $(PG_CONFIG) --version 2>/dev/null))
SOURCES := $(wildcard src/*.cpp src/*/*.cpp src/*/*/*.cpp)
OBJS = $(SOURCES:%.cpp=$(BUILD)/%.o)

# The schema comes first; the other files do not depend on each other.
SCRIPTS_IN_ORDER = sql/schema.sql $(filter-out sql/schema.sql,$(sort $(wildcard sql/*.sql)))
DATA_built = build/$(EXTENSION)--$(EXTVERSION).sql
EXTRA_CLEAN = build

# PostgreSQL's JIT inlines C; bitcode for C++ would only add clang to the requirements.
override with_llvm = no
PGXS := $(shell $(PG_CONFIG) --pgxs 2>/dev/null)
include $(PGXS)

# pg_config names the packager's compilers and their flags, which this machine need not have.
CC = cc
override CFLAGS =
CXX = c++
SHLIB_LINK += -lstdc++ -lm

# No contraction into fused multiply-add: features must be the same on every processor.
FEATURE_EXT_CXXFLAGS = -std=c++20 -O2 -g -fPIC -fno-exceptions -fno-rtti -fno-strict-aliasing -fwrapv \
	-ffp-contract=off -fvisibility-inlines-hidden -Wall -Wextra $(WERROR)
FEATURE_EXT_CPPFLAGS = -D_GNU_SOURCE -Isrc -isystem $(includedir_server) -idirafter $(includedir) \
	-idirafter src/pg/shim

$(BUILD)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(FEATURE_EXT_CXXFLAGS) $(FEATURE_EXT_CPPFLAGS) $(PG_CXXFLAGS) -MMD -MP -c -o $@ $<

$(DATA_built): $(SCRIPTS_IN_ORDER)
	@mkdir -p $(@D)
	cat $^ > $@

# Changes when PG_CONFIG does, which relinks the library from that version's objects.
build/linked: FORCE
	@mkdir -p $(@D)
	@echo '$(OBJS)' | cmp -s - $@ || echo '$(OBJS)' > $@
$(shlib): build/linked

.PHONY: FORCE
-include $(OBJS:.o=.d)
