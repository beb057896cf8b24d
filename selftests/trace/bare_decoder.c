// SPDX-License-Identifier: GPL-2.0-only
/*
 * The benchmark's yardstick: OpenCSD decoding formatted ETMv4 trace from memory, on one thread,
 * with a callback that only counts. It prints the number of instructions.
 *
 *   bare-decoder TRACE COPIES CONFIGR IDR0 IDR1 IDR2 ID,... [ADDRESS IMAGE]...
 */
#include <err.h>
#include <inttypes.h>
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_IMAGE 8

static uint64_t instructions;

static ocsd_datapath_resp_t count(const void *context, const ocsd_trc_index_t index,
				  const uint8_t id, const ocsd_generic_trace_elem *element)
{
	(void)context, (void)index, (void)id;
	if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
		instructions += element->num_instr_range;
	return OCSD_RESP_CONT;
}

static uint8_t *slurp(const char *path, uint32_t *size)
{
	FILE *file = fopen(path, "rb");
	uint8_t *bytes;

	if (!file || fseek(file, 0, SEEK_END))
		err(1, "%s", path);
	*size = ftell(file);
	rewind(file);
	bytes = malloc(*size);
	if (!bytes || fread(bytes, 1, *size, file) != *size)
		err(1, "%s", path);
	fclose(file);
	return bytes;
}

static uint64_t number(const char *text)
{
	return strtoull(text, NULL, 0);
}

static void add_decoders(dcd_tree_handle_t tree, char **arguments)
{
	ocsd_etmv4_cfg config = {
		.reg_configr = number(arguments[0]),
		.reg_idr0 = number(arguments[1]),
		.reg_idr1 = number(arguments[2]),
		.reg_idr2 = number(arguments[3]),
		.arch_ver = ARCH_V8,
		.core_prof = profile_CortexA,
	};
	uint8_t id;

	while (arguments[4]) {
		config.reg_traceidr = number(strsep(&arguments[4], ","));
		if (ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I,
					   OCSD_CREATE_FLG_FULL_DECODER, &config, &id))
			errx(1, "OpenCSD refuses the registers");
	}
}

int main(int argc, char **argv)
{
	dcd_tree_handle_t tree =
		ocsd_create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED, OCSD_DFRMTR_FRAME_MEM_ALIGN);
	uint32_t size, used;
	uint8_t *bytes;

	if (argc < FIRST_IMAGE || argc % 2)
		errx(2, "see the top of bare_decoder.c for the arguments");
	add_decoders(tree, argv + 3);
	ocsd_dt_set_gen_elem_outfn(tree, count, NULL);
	for (int i = FIRST_IMAGE; i < argc; i += 2) {
		bytes = slurp(argv[i + 1], &size);
		if (ocsd_dt_add_buffer_mem_acc(tree, number(argv[i]), OCSD_MEM_SPACE_ANY, bytes,
					       size))
			errx(1, "OpenCSD refuses %s", argv[i + 1]);
	}

	bytes = slurp(argv[1], &size);
	for (uint64_t copies = number(argv[2]); copies; copies--) {
		ocsd_dt_process_data(tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
		ocsd_dt_process_data(tree, OCSD_OP_DATA, 0, size, bytes, &used);
		ocsd_dt_process_data(tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	}
	free(bytes);
	printf("%" PRIu64 "\n", instructions);
	return 0;
}
