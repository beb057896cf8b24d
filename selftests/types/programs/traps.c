// SPDX-License-Identifier: GPL-2.0-only
/* Code in which the nearest declaration is not the type of what is accessed. */
#include "objects.h"

struct link {
	struct link *previous, *next;
};

struct task {
	long id;
	double load;
	struct link link;
	long ticks, naps;
};

struct shape {
	int kind, colour;
};

struct circle {
	struct shape shape;
	double x, y, radius;
};

struct apple {
	long weight, pips;
};

struct orange {
	long peel, juice;
};

struct basket {
	int before[8];
	int middle[8];
	int after[8];
	float prices[8];
};

struct header {
	long size, check;
};

union word {
	struct apple *apple;
	struct orange *orange;
};

struct box {
	long is_apple;
	union word content;
};

struct wide {
	long a, b, c, d;
};

#define container_of(pointer, type, member) \
	((type *)((char *)(pointer) - __builtin_offsetof(type, member)))

APART long around_a_member(struct link *link)
{
	return container_of(link, struct task, link)->id +
	       container_of(link, struct task, link)->naps;
}

APART long intrusive_list(struct link *link)
{
	long sum = 0;

	for (; link; link = link->next)
		sum += container_of(link, struct task, link)->ticks;
	return sum;
}

APART double cast_to_larger(struct shape *shape)
{
	return shape->kind + ((struct circle *)shape)->radius + ((struct circle *)shape)->x;
}

APART double array_of_larger(struct shape *shapes, long count)
{
	double sum = 0;

	for (long i = 0; i < count; i++)
		sum += ((struct circle *)shapes)[i].x;
	return sum;
}

APART long either(struct apple *apple, struct orange *orange, int which)
{
	return which ? apple->pips : orange->juice;
}

APART void common_tail(struct apple *apple, struct orange *orange, int which)
{
	if (which) {
		escape(orange);
		apple->pips += 5;
	} else {
		escape(apple);
		orange->juice += 5;
	}
}

APART long either_member(struct wide *wide, int which)
{
	return *(which ? &wide->b : &wide->d);
}

APART long through_a_union(struct box *box)
{
	return box->is_apple ? box->content.apple->pips : box->content.orange->juice;
}

APART long through_void(void *fruit, int is_apple)
{
	struct apple *apple = fruit;
	struct orange *orange = fruit;

	return is_apple ? apple->pips * 3 : orange->peel + 1;
}

APART long one_cast_kept(void *fruit, int is_apple)
{
	if (is_apple) {
		struct apple *apple = fruit;

		return apple->pips * 3;
	}
	return ((struct orange *)fruit)->peel + 1;
}

APART void same_stride(struct apple *apples, struct orange *oranges, double *prices, long *counts,
		       long count)
{
	for (long i = 0; i < count; i++) {
		apples[i].pips = oranges[i].peel;
		prices[i] = counts[i];
	}
}

APART int folded_index(struct basket *basket, long i)
{
	return basket->middle[i - 8] + basket->middle[i - 9] + basket->after[i - 10] +
	       basket->before[17 - i];
}

APART int folded_loop(struct basket *basket, long first, long end)
{
	int sum = 0;

	for (long i = first; i < end; i++)
		sum += basket->middle[i - 8] * basket->prices[i - 7];
	return sum;
}

APART int negative_index(struct basket *basket, long i)
{
	return basket->before[i + 8] + basket->middle[i + 8];
}

APART double after_a_header(struct header *header, long count)
{
	double *values = (double *)(header + 1), sum = header->size;

	for (long i = 0; i < count; i++)
		sum += values[i];
	return sum;
}

APART long before_the_start(double *values)
{
	return ((struct header *)values)[-1].check;
}

APART long from_bytes(char *bytes, long offset)
{
	return ((struct apple *)(bytes + offset))->pips;
}

APART long by_distance(struct apple *apple, long distance)
{
	return ((struct orange *)((char *)apple + distance))->juice;
}

APART long as_words(struct wide *wide, long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++)
		sum += ((long *)wide)[i];
	return sum;
}

APART long shared_slot(int count)
{
	long sum = 0;

	for (int i = 0; i < count; i++) {
		if (i & 1) {
			struct apple apples[4];

			LOCAL(struct apple, apples, 4);
			apples[1].pips = i;
			escape(apples);
			sum += apples[1].pips;
		} else {
			struct orange oranges[4];

			LOCAL(struct orange, oranges, 4);
			oranges[1].juice = i;
			escape(oranges);
			sum += oranges[1].juice;
		}
	}
	return sum;
}

APART long varying_frame(int count)
{
	struct orange orange;
	struct apple apples[count]; /* NOLINT(clang-analyzer-core.VLASize): count is 43 */

	LOCAL(struct orange, &orange, 1);
	LOCAL(struct apple, apples, count);
	for (int i = 0; i < count; i++)
		apples[i].pips = orange.juice = i;
	escape(apples);
	return apples[count / 2].pips + orange.juice;
}

APART void replace(void **pointer, void *by)
{
	*pointer = by;
}

APART long changed_by_a_call(struct apple *apple, void *orange)
{
	void *fruit = apple;

	escape(&fruit);
	replace(&fruit, orange);
	return ((struct orange *)fruit)->juice;
}

APART long swapped(void *a, struct orange *orange, int count)
{
	void *b = orange;
	long sum = 0;

	for (int i = 0; i < count; i++) {
		void *other = a;

		sum += i & 1 ? ((struct orange *)a)->juice : ((struct apple *)a)->pips;
		a = b;
		b = other;
	}
	return sum;
}

int main(void)
{
	long count = length, sum = 0;
	struct task *tasks = NEW(struct task, 3);
	struct circle *circles = NEW(struct circle, count);
	struct apple *apples = NEW(struct apple, count);
	struct orange *oranges = NEW(struct orange, count);
	struct basket *basket = NEW(struct basket, 1);
	struct wide *wide = NEW(struct wide, count);
	struct box *boxes = NEW(struct box, 2);
	struct header *header = NEW(struct header, 1 + count);
	double *values = (double *)(header + 1);

	LOCAL(double, values, 2 * count);
	tasks[0].link.next = &tasks[1].link;
	boxes[0].content.orange = oranges;
	boxes[1] = (struct box){ 1, { apples } };
	sum += around_a_member(&tasks[1].link) + intrusive_list(&tasks->link);
	sum += cast_to_larger(&circles->shape) + array_of_larger(&circles->shape, count);
	for (int i = 0; i < count % 41; i++) {
		void *fruit = i ? (void *)apples : oranges;

		sum += either(apples, oranges, i) + either_member(wide, i);
		sum += through_a_union(&boxes[i]) + through_void(fruit, i) +
		       one_cast_kept(fruit, i);
		common_tail(apples, oranges, i);
	}
	same_stride(apples, oranges, NEW(double, count), NEW(long, count), count);
	sum += folded_index(basket, count - 31) + folded_loop(basket, count - 35, count - 28);
	sum += negative_index(basket, count - 48);
	sum += after_a_header(header, count) + before_the_start(values);
	sum += from_bytes((char *)apples, 16 * (count - 1));
	sum += by_distance(apples, (char *)oranges - (char *)apples) + as_words(wide, count);
	sum += shared_slot(count / 8) + varying_frame(count) + changed_by_a_call(apples, oranges);
	sum += swapped(apples, oranges, count);
	escape(&sum);
	return 0;
}
