# SPDX-License-Identifier: GPL-2.0-only
# The programs that the tests, the benchmark and the demo of regions run.

REGION_TESTS := $(O)/selftests/regions
REGION_PROGRAMS := $(addprefix $(REGION_TESTS)/,marks cost solver example)

GUEST_PROGRAMS += $(REGION_PROGRAMS) $(REGION_TESTS)/example-fortran $(REGION_TESTS)/names-fortran
BENCHMARKS += bench-regions

$(addprefix $(REGION_TESTS)/,marks cost solver): $(REGION_TESTS)/%: \
		$(O)/obj/selftests/regions/%.o $(LAB_LIBRARY)
$(REGION_TESTS)/example: $(call objects,tools/lib/examples/regions.c)

# They use the shared library, as users' programs do.
$(REGION_PROGRAMS): $(LIBCSPMU_SHARED)
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(LINK) -pthread -o $@ $(filter %.o,$^) $(LIBCSPMU_SHARED) -ldl

$(REGION_TESTS)/example-fortran: tools/lib/examples/regions.f90
$(REGION_TESTS)/names-fortran: selftests/regions/names.f90

# Each has a folder of its own for the compiled module.
$(REGION_TESTS)/example-fortran $(REGION_TESTS)/names-fortran: tools/lib/bindings/cspmu.f90 \
		$(LIBCSPMU_SHARED)
	@mkdir -p $@.modules
	@echo "  FC      $@"
	@$(CROSS_COMPILE)gfortran -std=f2003 -O2 -Wall -Wextra -Werror -J$@.modules -o $@ \
		$(filter %/cspmu.f90,$^) $(filter-out %/cspmu.f90,$^)

bench-regions: guest $(REGION_TESTS)/cost
	@CSPMU_BUILD=$(abspath $(O)) PYTHONPATH=selftests/lab $(PYTHON) \
		selftests/regions/bench_regions.py $(BENCH_FLAGS)

.PHONY: bench-regions
