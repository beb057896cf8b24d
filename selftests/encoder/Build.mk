# SPDX-License-Identifier: GPL-2.0-only
# The encoder's test programs, its fuzz target and its benchmark.

ENCODER_TESTS := $(O)/selftests/encoder
NEED_encoder-fuzz := clang libclang-rt-dev
NEED_encoder-bench := time

SANITIZED += $(ENCODER_TESTS)/interface $(ENCODER_TESTS)/starve
CHECK_NEEDS += $(ENCODER_TESTS)/speed $(ENCODER_TESTS)/fuzz
GUEST_PROGRAMS += $(O)/examples/count
BENCHMARKS += bench-encoder

$(ENCODER_TESTS)/starve: WRAP := -Wl,--wrap=malloc,--wrap=calloc,--wrap=reallocarray,--wrap=strdup

$(addprefix $(ENCODER_TESTS)/,interface starve speed): $(ENCODER_TESTS)/%: \
		$(O)/obj/selftests/encoder/%.o $(LIBCSPMU)
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LINK) $(WRAP) -o $@ $^

# libFuzzer needs the whole library compiled by clang. The dictionary does the work of tracing
# comparisons, which would make the search for a nearest name very slow.
$(ENCODER_TESTS)/fuzz: selftests/encoder/fuzz.c $(wildcard tools/lib/*.[ch] models/*.[ch]) \
		| $(O)/need/encoder-fuzz
	@mkdir -p $(@D)
	@echo "  CLANG   $@"
	@clang $(BASE_FLAGS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		-fno-sanitize-coverage=trace-cmp -o $@ $(filter %.c,$^)

fuzz-encoder: $(ENCODER_TESTS)/fuzz
	@mkdir -p $<-corpus
	@cut -f 2 selftests/data/encodings.tsv | split -l 1 - $<-corpus/seed-
	$< -max_total_time=$(FUZZ_SECONDS) -dict=selftests/encoder/fuzz.dict \
		-artifact_prefix=$<- $<-corpus

bench-encoder: $(ENCODER_TESTS)/speed $(O)/cspmu | $(O)/need/encoder-bench
	@CSPMU_BUILD=$(abspath $(O)) $(PYTHON) selftests/encoder/bench_encoder.py

.PHONY: fuzz-encoder bench-encoder
