// SPDX-License-Identifier: GPL-2.0-only
/* The ways in which an ordinary C program reaches its data. */
#include "objects.h"

struct vector {
	double x, y, z;
};

struct particle {
	struct vector position, velocity;
	float mass;
	int kind;
	char alive;
	short cell;
};

struct node {
	long key;
	struct node *next;
	struct particle *particle;
	int visits;
};

struct pair {
	long first, second;
};

struct matrix {
	int rows;
	int *starts, *columns;
	double *values;
};

struct table {
	long used;
	int counts[16];
	struct pair slots[8];
	struct node *heads[4];
};

struct solver {
	int step;
	struct matrix matrix;
	struct table *table;
	struct particle *particles;
	double **planes;
};

APART void array_of_structures(struct particle *particles, long count, double step)
{
	for (long i = 0; i < count; i++) {
		particles[i].mass += 1;
		particles[i].alive = 1;
		particles[i].cell = i;
		particles[i].position.z += step * particles[i].velocity.z;
	}
}

APART double array_by_pointer(const struct particle *particle, const struct particle *end)
{
	double sum = 0;

	for (; particle != end; particle++)
		if (particle->alive)
			sum += particle->mass * particle->velocity.y;
	return sum;
}

APART void array_backwards(struct particle *particles, int count)
{
	for (int i = count - 1; i > 0; i--)
		particles[i].kind = particles[i - 1].cell;
}

APART void two_arrays(struct node *nodes, struct particle *particles, long count)
{
	for (long i = 0; i < count; i++) {
		nodes[i].key = particles[i].cell;
		nodes[i].particle = &particles[i];
		nodes[i].next = i + 1 < count ? &nodes[i + 1] : 0;
	}
}

APART long linked_list(struct node *node)
{
	long sum = 0;

	for (; node; node = node->next) {
		sum += node->key + node->particle->kind;
		node->visits++;
	}
	return sum;
}

APART struct node *list_search(struct node **link, long key)
{
	while (*link && (*link)->key != key)
		link = &(*link)->next;
	return *link;
}

APART double nested_members(struct solver *solver, int i)
{
	solver->step++;
	solver->table->slots[2].second = solver->matrix.rows;
	return solver->particles[i].velocity.x + solver->table->heads[1]->particle->position.y;
}

static inline double dot(const struct vector *a, const struct vector *b)
{
	return a->x * b->x + a->y * b->y + a->z * b->z;
}

APART double inlined_calls(const struct particle *particles, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += particles[i].mass * dot(&particles[i].position, &particles[i].velocity);
	return sum;
}

APART double stack_variable(int count)
{
	struct particle particle;
	struct pair pairs[8];
	int counts[16];

	LOCAL(struct particle, &particle, 1);
	LOCAL(struct pair, pairs, 8);
	LOCAL(int, counts, 16);
	particle.mass = count;
	particle.velocity.y = 2;
	particle.kind = 3;
	for (int i = 0; i < count; i++) {
		pairs[i % 8].second = i;
		counts[i & 15] = i;
	}
	escape(&particle);
	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): count is 43 */
	return particle.mass + particle.kind + pairs[count & 7].second + counts[3];
}

APART void indexed_loads(const struct matrix *matrix, const double *in, double *out)
{
	for (int row = 0; row < matrix->rows; row++) {
		double sum = 0;

		for (int i = matrix->starts[row]; i < matrix->starts[row + 1]; i++)
			sum += matrix->values[i] * in[matrix->columns[i]];
		out[row] = sum;
	}
}

APART float indexed_structures(const struct particle *particles, const int *order, int count)
{
	float sum = 0;

	for (int i = 0; i < count; i++)
		sum += particles[order[i]].mass;
	return sum;
}

APART void indexed_members(struct table *table, const int *keys, int count)
{
	for (int i = 0; i < count; i++) {
		table->counts[keys[i] & 15]++;
		table->slots[keys[i] & 7].second += table->heads[i & 3]->key;
	}
}

APART long paired_loads(struct pair *pairs, const struct pair *other, long i)
{
	long sum = pairs[i].first * pairs[i].second;

	pairs[i] = (struct pair){ other->second + sum, other->first - sum };
	return sum;
}

APART void whole_copy(struct particle *to, const struct particle *from)
{
	*to = *from;
}

APART void triad(double *restrict a, const double *b, const float *c, long count)
{
	for (long i = 0; i < count; i++)
		a[i] = b[i] + 3 * c[i];
}

APART void stencil(struct solver *solver, long count)
{
	double **planes = solver->planes;

	for (long j = 1; j < 3; j++)
		for (long i = 1; i < count - 1; i++)
			planes[j][i] = planes[j - 1][i] + planes[j][i - 1] + planes[j + 1][i + 1];
}

APART struct particle *heaviest(struct particle *particles, int count)
{
	struct particle *best = particles;

	for (int i = 1; i < count; i++)
		if (particles[i].mass >= best->mass)
			best = &particles[i];
	return best;
}

APART long after_calls(struct solver *solver, struct node *node, int count)
{
	heaviest(solver->particles, count)->kind = 7;
	escape(solver);
	return node->next->key + solver->table->used;
}

APART long jump_table(struct particle *particle, struct node *node, int what)
{
	switch (what) {
	case 0:
		return particle->kind++;
	case 1:
		return node->visits--;
	case 2:
		return node->next->key;
	case 3:
		return particle->mass;
	case 4:
		return node->particle->alive;
	case 5:
		return particle->cell * 5;
	case 6:
		return particle->position.y;
	case 7:
		return node->key ^= 1;
	case 8:
		return particle->velocity.z = 3;
	case 9:
		return !node->next;
	case 10:
		return particle->alive - 1;
	}
	return 0;
}

static void set_up(struct solver *solver, struct node *nodes, int count)
{
	struct matrix *matrix = &solver->matrix;

	solver->table = NEW(struct table, 1);
	solver->particles = NEW(struct particle, count);
	solver->planes = NEW(double *, 4);
	matrix->rows = 2;
	matrix->starts = NEW(int, 3);
	matrix->columns = NEW(int, count);
	matrix->values = NEW(double, count);
	matrix->starts[1] = 3;
	matrix->starts[2] = count;
	for (int i = 0; i < count; i++)
		matrix->columns[i] = i * 7 % count;
	for (int i = 0; i < 4; i++) {
		solver->planes[i] = NEW(double, count);
		solver->table->heads[i] = &nodes[i];
	}
}

int main(void)
{
	int count = length;
	struct solver *solver = NEW(struct solver, 1);
	struct node *nodes = NEW(struct node, count);
	struct pair *pairs = NEW(struct pair, count);
	double sum = 0;

	set_up(solver, nodes, count);
	array_of_structures(solver->particles, count, 0.5);
	sum += array_by_pointer(solver->particles, solver->particles + count);
	array_backwards(solver->particles, count);
	two_arrays(nodes, solver->particles, count);
	sum += linked_list(nodes);
	sum += list_search(&solver->table->heads[0], 5)->visits;
	sum += nested_members(solver, count / 2);
	sum += inlined_calls(solver->particles, count);
	sum += stack_variable(count);
	indexed_loads(&solver->matrix, solver->planes[0], solver->planes[1]);
	sum += indexed_structures(solver->particles, solver->matrix.columns, count);
	indexed_members(solver->table, solver->matrix.columns, count);
	sum += paired_loads(pairs, pairs + 1, count / 2);
	whole_copy(solver->particles, solver->particles + 1);
	triad(solver->planes[0], solver->planes[1], NEW(float, count), count);
	stencil(solver, count);
	sum += after_calls(solver, nodes, count);
	for (int i = 0; i < count / 3; i++)
		sum += jump_table(solver->particles, nodes, i);
	escape(&sum);
	return 0;
}
