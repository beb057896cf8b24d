/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Several hosts as the page's script reads them. Each has its figures and a coarse strip of its
 * timeline, and a few have a whole run too, so that the page's size does not grow with their number.
 *
 *	hosts: {
 *		list: [{name, path, metric, unit, note, cut, unixStart, span, seconds, mean, amount, peak,
 *			capacity, coverage, upperBound, strip}]
 *		totals: [{region, metric, unit, hosts, amount, seconds, imbalance, slowest, note}]
 *		leftOut: how many recordings are not in the list
 *	}
 *	runs: see run.h
 *
 * A strip has the highest interval in each equal part of the span, in thousandths of the peak.
 */
#ifndef REPORT_PAGE_HOSTS_H
#define REPORT_PAGE_HOSTS_H

#include "page/data.h"
#include "request/request.h"

/*
 * Adds both members, in about @bytes, and says in @unread how many recordings could not be read.
 * Return: 0, or -1 after a message if there is nothing to show.
 */
int hosts_write(struct page_data *data, const struct options *options, size_t bytes,
		size_t *unread);

#endif
