// SPDX-License-Identifier: GPL-2.0-only
/* C++: methods, references, base classes, the standard containers, lambdas and exceptions. */
#include <algorithm>
#include <memory>
#include <vector>

#include "objects.h"

struct point {
	double x, y;
};

struct body : point {
	double mass;
	long id;
	APART void move(const point &by);
};

struct edge {
	int from, to;
	float weight;
};

void body::move(const point &by)
{
	x += by.x * mass;
	y += by.y;
	id++;
}

APART double range_loop(const std::vector<body> &bodies)
{
	double sum = 0;

	for (const body &each : bodies)
		sum += each.mass * each.y;
	return sum;
}

APART void subscripts(std::vector<body> &bodies, const std::vector<edge> &edges,
		      std::vector<double> &forces)
{
	for (size_t i = 0; i < edges.size(); i++)
		forces[i] += bodies[edges[i].from].mass * bodies[edges[i].to].x * edges[i].weight;
}

APART long algorithms(std::vector<edge> &edges, int last)
{
	std::for_each(edges.begin(), edges.end(), [last](edge &each) { each.to = last; });
	return std::count_if(edges.begin(), edges.end(),
			     [](const edge &each) { return each.weight > 0; });
}

APART double smart_pointer(const std::unique_ptr<body> &owner)
{
	return owner->mass + owner->y;
}

APART void fail(long id)
{
	if (id >= 0)
		throw id;
}

APART long handler(body &first, edge &second)
{
	try {
		fail(first.id);
	} catch (long) {
		return first.id + second.to;
	}
	return second.from;
}

int main()
{
	std::vector<body> bodies(length);
	std::vector<edge> edges(length);
	std::vector<double> forces(length);
	auto owner = std::make_unique<body>();

	LOCAL(struct body, bodies.data(), length);
	LOCAL(struct edge, edges.data(), length);
	LOCAL(double, forces.data(), length);
	LOCAL(struct body, owner.get(), 1);
	bodies[1].move(bodies[2]);
	subscripts(bodies, edges, forces);
	forces[3] = range_loop(bodies) + algorithms(edges, 3) + smart_pointer(owner) +
		    handler(bodies[4], edges[5]);
	escape(forces.data());
}
