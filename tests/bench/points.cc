/*
 * A real numeric program: nanoflann (Debian's libnanoflann-dev) builds a k-d tree over a cloud of
 * points, and searches it for the nearest neighbours of some and for all within a radius of others.
 * Usage: points [ROUNDS]. Prints a sum that depends only on ROUNDS.
 */
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include <nanoflann.hpp>

namespace
{

constexpr int DIMENSIONS = 3;
constexpr std::size_t POINTS = 20000;
constexpr std::size_t QUERIES = 2000;
constexpr std::size_t NEIGHBOURS = 8;
constexpr float SQUARED_RADIUS = 0.005F;

using point = std::array<float, DIMENSIONS>;

/* The library calls these methods by name. */
class cloud
{
	std::vector<point> points;

      public:
	explicit cloud(std::vector<point> all) : points(std::move(all))
	{
	}

	std::size_t kdtree_get_point_count() const
	{
		return points.size();
	}

	float kdtree_get_pt(std::size_t index, std::size_t dimension) const
	{
		return points[index][dimension];
	}

	template <class box> bool kdtree_get_bbox(box & /* unknown */) const
	{
		return false;
	}
};

using tree = nanoflann::KDTreeSingleIndexAdaptor<nanoflann::L2_Simple_Adaptor<float, cloud>, cloud,
						 DIMENSIONS>;

std::vector<point> scatter(std::size_t count, std::minstd_rand &random)
{
	const auto coordinate = [&random] {
		return static_cast<float>(random()) / static_cast<float>(std::minstd_rand::max());
	};
	std::vector<point> points(count);

	for (point &each : points)
		each = {coordinate(), coordinate(), coordinate()};
	return points;
}

std::uint64_t search(const tree &index, const point &centre)
{
	std::array<std::uint32_t, NEIGHBOURS> nearest{};
	std::array<float, NEIGHBOURS> distances{};
	std::vector<std::pair<std::uint32_t, float>> within;

	index.knnSearch(centre.data(), NEIGHBOURS, nearest.data(), distances.data());
	return nearest.back() + index.radiusSearch(centre.data(), SQUARED_RADIUS, within, {});
}

} // namespace

int main(int argc, char **argv)
{
	const long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 10;
	std::uint64_t sum = 0;

	try {
		for (long round = 0; round < rounds; round++) {
			std::minstd_rand random(static_cast<unsigned>(round) + 1);
			const cloud all(scatter(POINTS, random));
			const tree index(DIMENSIONS, all);

			for (const point &centre : scatter(QUERIES, random))
				sum += search(index, centre);
		}
		std::puts(std::to_string(sum).c_str());
	} catch (const std::exception &error) {
		std::fprintf(stderr, "points: %s\n", error.what());
		return 1;
	}
	return 0;
}
