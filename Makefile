# make && make install    builds, and installs into the PostgreSQL that PG_CONFIG names
# make deb                builds a Debian package for that PostgreSQL, in build/
# make dist               builds a source archive of the last commit, in build/
#
# These install the packages they lack, and run a private copy of that PostgreSQL:
# make demo               builds a training set from generated events
# make psql               opens the demo's database
# make bench              times feature_ext beside other engines; ARGS=--help lists the options
# make test               every test; SUITE=unit, sql, isolation or clients picks a suite, ONLY=word tests so named
# make test SANITIZE=1    the same under AddressSanitizer and UndefinedBehaviorSanitizer
# make test-citus         the tests on a coordinator and two workers; that PostgreSQL must have Citus
# make fuzz               fuzzes what reads untrusted bytes; FUZZ_OPTIONS=-max_total_time=600 goes on longer
# make fuzz-server        feeds a server with mutated inputs; ARGS=--help lists the options
# make soak               ten minutes of mixed work and interruptions; ARGS=--help lists the options
# make lint               the format and static checks

PG_CONFIG ?= pg_config
export PG_CONFIG

EXTENSION = feature_ext
EXTVERSION = 0.2.0
MODULE_big = feature_ext

# Objects are kept per server version, and apart for a server with assertions, so that switching PG_CONFIG does
# not mix them.
ASSERTIONS := $(if $(findstring --enable-cassert,$(shell $(PG_CONFIG) --configure 2>/dev/null)),-cassert)
BUILD := build/$(word 2,$(shell $(PG_CONFIG) --version 2>/dev/null))$(ASSERTIONS)$(if $(SANITIZE),-sanitize)
SOURCES := $(wildcard src/*.cpp src/*/*.cpp src/*/*/*.cpp src/*/*/*/*.cpp) $(if $(SANITIZE),test/sanitize/report.cpp)
OBJS = $(SOURCES:%.cpp=$(BUILD)/%.o)

# A script is joined from the files of a folder. Those between the first and the last do not depend on each other.
FIRST_SCRIPTS = schema.sql name_clashes.sql jobs.sql
scripts_in = $(wildcard $(FIRST_SCRIPTS:%=$1/%)) \
	$(filter-out $(FIRST_SCRIPTS:%=$1/%) $1/privileges.sql,$(sort $(wildcard $1/*.sql))) sql/privileges.sql
UPDATES = $(notdir $(wildcard sql/updates/*--*))
DATA_built = $(patsubst %,build/$(EXTENSION)--%.sql,$(EXTVERSION) $(UPDATES))
EXTRA_CLEAN = build

REGRESS = $(sort $(basename $(notdir $(wildcard test/sql/*$(ONLY)*.sql))))
REGRESS_OPTS = --inputdir=test --outputdir=build/regress --load-extension=$(EXTENSION)
REGRESS_PREP = build/regress

# PostgreSQL's JIT inlines C; bitcode for C++ would only add clang to the requirements.
override with_llvm = no
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifdef PGXS
include $(PGXS)
else
all install installcheck clean:
	$(error "$(PG_CONFIG)" names no PostgreSQL with server headers: set PG_CONFIG, or run scripts/install-packages)
endif

# pg_config names the packager's compilers and their flags, which this machine need not have.
CC = cc
override CFLAGS =
CXX = c++
SHLIB_LINK += -lre2 -lstdc++ -lm $(filter -lssl -lcrypto,$(LIBS))

# No contraction into fused multiply-add: features must be the same on every processor.
FEATURE_EXT_CXXFLAGS = -std=c++20 -O2 -g -fPIC -fno-exceptions -fno-rtti -fno-strict-aliasing -fwrapv \
	-ffp-contract=off -fvisibility=hidden -fno-plt -Wall -Wextra $(WERROR)
FEATURE_EXT_CPPFLAGS = -D_GNU_SOURCE -Isrc -isystem $(includedir_server) -idirafter $(includedir) \
	-idirafter src/pg/shim

# Without -fwrapv, so that a signed overflow is reported too.
ifdef SANITIZE
SANITIZERS = -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all -g1
FEATURE_EXT_CXXFLAGS += $(SANITIZERS) -O1 -fno-wrapv -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS
SHLIB_LINK += $(SANITIZERS)
endif

# These files use no header of PostgreSQL, so the unit tests and the fuzzers can link them with no server.
KERNEL_SOURCES := $(wildcard src/kernels/*.cpp src/jobs/timetable_*.cpp)
TEXT_SOURCES = $(addprefix src/dialect/,blocks.cpp lexer.cpp wrapper.cpp) \
	$(addprefix src/relay/,inbox.cpp splitter.cpp wrapping.cpp)

# Is not empty for a source file that takes the precompiled header.
takes_precompiled = $(filter-out $(KERNEL_SOURCES) $(TEXT_SOURCES) src/pg/re2_calls.cpp test/%,$1)
PRECOMPILED_SOURCES = src/precompiled.h src/pg/postgres.h src/pg/standard_headers.h
PRECOMPILED = $(BUILD)/precompiled.h
$(PRECOMPILED).gch: $(PRECOMPILED_SOURCES)
	@mkdir -p $(@D)
	cp $< $(PRECOMPILED)
	$(CXX) $(FEATURE_EXT_CXXFLAGS) $(FEATURE_EXT_CPPFLAGS) $(PG_CXXFLAGS) -x c++-header -o $@ $(PRECOMPILED)

$(BUILD)/src/pg/extension.o build/tidy/src/pg/extension.checked: feature_ext.control
$(BUILD)/src/pg/extension.o build/tidy/src/pg/extension.checked: \
	private FEATURE_EXT_CPPFLAGS += -DFEATURE_EXT_VERSION='"$(EXTVERSION)"'

# RE2 throws when an allocation fails, and this file catches that.
$(BUILD)/src/pg/re2_calls.o build/tidy/src/pg/re2_calls.checked: private FEATURE_EXT_CXXFLAGS += -fexceptions

$(BUILD)/%.o: %.cpp $(PRECOMPILED).gch
	@mkdir -p $(@D)
	$(CXX) $(FEATURE_EXT_CXXFLAGS) $(FEATURE_EXT_CPPFLAGS) $(PG_CXXFLAGS) \
		$(if $(call takes_precompiled,$<),-include $(PRECOMPILED)) -MMD -MP -c -o $@ $<

build/$(EXTENSION)--$(EXTVERSION).sql: $(call scripts_in,sql)
$(foreach update,$(UPDATES),$(eval build/$(EXTENSION)--$(update).sql: $(call scripts_in,sql/updates/$(update))))
$(DATA_built):
	@mkdir -p $(@D)
	cat $^ > $@

# Changes when PG_CONFIG does, which relinks the library from that version's objects.
build/linked: FORCE
	@mkdir -p $(@D)
	@echo '$(OBJS)' | cmp -s - $@ || echo '$(OBJS)' > $@
$(shlib): build/linked

build/regress:
	@mkdir -p $@

# The tests of plain SQL once more, with the dialect on.
PLAIN_REGRESS = $(filter-out dialect%,$(REGRESS))
installcheck-dialect:
	$(if $(PLAIN_REGRESS),PGOPTIONS=-cfeature_ext.dialect=on $(MAKE) installcheck REGRESS='$(PLAIN_REGRESS)')

# Races between sessions.
SPECS = $(sort $(basename $(notdir $(wildcard test/isolation/specs/*$(ONLY)*.spec))))
installcheck-isolation:
	$(pg_isolation_regress_installcheck) --inputdir=test/isolation --outputdir=build/isolation \
		--load-extension=$(EXTENSION) $(SPECS)

# The kernels are tested with no server, and always with the checks that cost little.
UNIT_SOURCES := $(KERNEL_SOURCES) $(wildcard test/unit/*.cpp)
UNIT = build/unit$(if $(SANITIZE),-sanitize)
UNIT_OBJS = $(UNIT_SOURCES:%.cpp=$(UNIT)/%.o)
UNIT_CXXFLAGS = -std=c++20 -O1 -ffp-contract=off -fsanitize=undefined -fno-sanitize-recover=all \
	-D_GLIBCXX_ASSERTIONS $(SANITIZERS) -Isrc -Wall -Wextra $(WERROR)

$(UNIT)/%.o: %.cpp
	@mkdir -p $(@D)
	$(CXX) $(UNIT_CXXFLAGS) -MMD -MP -c -o $@ $<

$(UNIT)/run: $(UNIT_OBJS)
	$(CXX) $(UNIT_CXXFLAGS) -o $@ $^ -lgtest_main -lgtest -pthread

HEADERS := $(wildcard src/*.h src/*/*.h src/*/*/*.h src/*/*/*/*.h test/unit/*.h test/fuzz/*.h)

# Each test/fuzz/NAME_fuzz.cpp is a libFuzzer target. By default a run is short and repeatable, so it takes no
# hints from the clock or from addresses, which the stack's depth and compared values reflect.
FUZZERS := $(patsubst test/fuzz/%.cpp,build/fuzz/%,$(wildcard test/fuzz/*$(ONLY)*_fuzz.cpp))
FUZZ_SOURCES = $(TEXT_SOURCES) $(wildcard src/jobs/timetable_*.cpp) src/kernels/stored_column.cpp test/unit/host.cpp
FUZZ_CXX = clang++
FUZZ_CXXFLAGS = -std=c++20 -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-coverage=stack-depth -D_GLIBCXX_ASSERTIONS -Isrc -Wall -Wextra $(WERROR)
FUZZ_OPTIONS = -seed=1 -reload=0 -use_cmp=0 -runs=20000 -max_len=512

build/fuzz/%.o: %.cpp $(HEADERS)
	@mkdir -p $(@D)
	$(FUZZ_CXX) $(FUZZ_CXXFLAGS) -c -o $@ $<

$(FUZZERS): build/fuzz/%: build/fuzz/test/fuzz/%.o $(FUZZ_SOURCES:%.cpp=build/fuzz/%.o)
	$(FUZZ_CXX) $(FUZZ_CXXFLAGS) -o $@ $^

$(FUZZERS:=.run): %.run: %
	@rm -rf $<.corpus && mkdir $<.corpus
	$< -verbosity=0 -print_funcs=0 -print_final_stats=1 -timeout=10 -dict=test/fuzz/sql.dict -artifact_prefix=$<. \
		$(FUZZ_OPTIONS) $<.corpus test/fuzz/seeds

run-fuzzers: $(FUZZERS:=.run)

fuzz:
	@scripts/install-packages clang libclang-rt-dev
	@$(MAKE) --no-print-directory run-fuzzers

fuzz-server:
	@scripts/install-packages python3-psycopg sqlsmith
	@scripts/with-server /usr/bin/python3 -B test/fuzz/server/fuzz.py $(ARGS)

# Older versions also check the system's headers, which takes three times as long.
TIDY_VERSION = 22
TIDY_PRECOMPILED = build/tidy/precompiled.pch

$(TIDY_PRECOMPILED): $(PRECOMPILED_SOURCES)
	@mkdir -p $(@D)
	clang++-$(TIDY_VERSION) $(FEATURE_EXT_CXXFLAGS) $(FEATURE_EXT_CPPFLAGS) -fpch-instantiate-templates \
		-x c++-header -o $@ $<

# A file is checked again when it or any header changes.
build/tidy/%.checked: %.cpp $(HEADERS) $(TIDY_PRECOMPILED) .clang-tidy test/.clang-tidy
	@mkdir -p $(@D)
	clang-tidy-$(TIDY_VERSION) --quiet $< -- $(FEATURE_EXT_CXXFLAGS) $(FEATURE_EXT_CPPFLAGS) \
		$(if $(call takes_precompiled,$<),-include-pch $(TIDY_PRECOMPILED))
	@touch $@

tidy: $(patsubst %.cpp,build/tidy/%.checked,$(sort $(SOURCES) $(UNIT_SOURCES) $(wildcard test/fuzz/*.cpp)))

test lint:
	@scripts/$@

test-citus:
	@test -e '$(datadir)/extension/citus.control' || { echo 'Citus is not installed in the PostgreSQL that' \
		'"$(PG_CONFIG)" names. Install it there, or set PG_CONFIG to one that has it.' >&2; exit 1; }
	@scripts/install-packages python3-pytest python3-psycopg2 openssl
	@scripts/with-server /usr/bin/python3 -m pytest test/clients/citus -k '$(ONLY)' --tb=short -p no:cacheprovider

demo:
	@scripts/demo create

psql:
	@scripts/demo open

bench:
	@scripts/install-packages python3-psycopg2
	@scripts/with-server --set shared_buffers=2GB /usr/bin/python3 bench/bench.py $(ARGS)

soak:
	@scripts/install-packages python3-psycopg2
	@scripts/with-server /usr/bin/python3 test/soak/soak.py $(ARGS)

deb:
	@scripts/deb $(EXTVERSION)

dist:
	@mkdir -p build
	git archive --prefix=$(EXTENSION)-$(EXTVERSION)/ --output=build/$(EXTENSION)-$(EXTVERSION).tar.gz HEAD

.PHONY: FORCE installcheck-dialect installcheck-isolation run-fuzzers fuzz fuzz-server tidy test test-citus lint demo \
	psql bench soak deb dist
-include $(OBJS:.o=.d) $(UNIT_OBJS:.o=.d)
