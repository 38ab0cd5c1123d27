/*
 * A real C++ program: nlohmann's JSON library (Debian's nlohmann-json3-dev) builds a document,
 * dumps it, parses it again and queries it.
 * Usage: json [ROUNDS]. Prints a sum that depends only on ROUNDS.
 */
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>

#include <nlohmann/json.hpp>

namespace
{

using nlohmann::json;

constexpr long ORDERS = 200;

json generate(long round)
{
	json orders = json::array();

	for (long id = 0; id < ORDERS; id++) {
		const long key = (id * 7919 + round) % 1009;

		orders.push_back({{"id", id},
				  {"price", static_cast<double>(key) / 8},
				  {"paid", key % 3 != 0},
				  {"customer", {{"name", "Zoë \"" + std::to_string(key) + '"'}}},
				  {"items", {key, key + id, key * id}}});
	}
	return {{"round", round}, {"orders", orders}};
}

std::uint64_t query(const json &document)
{
	std::uint64_t sum = 0;

	for (const json &order : document.at("orders")) {
		if (!order.value("paid", false))
			continue;
		sum += order.at(json::json_pointer("/customer/name")).get<std::string>().size();
		for (const json &item : order.at("items"))
			sum += item.get<std::uint64_t>();
	}
	return sum;
}

} // namespace

int main(int argc, char **argv)
{
	const long rounds = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 100;
	std::uint64_t sum = 0;

	try {
		for (long round = 0; round < rounds; round++) {
			const std::string text = generate(round).dump(1);

			sum += text.size() + query(json::parse(text));
		}
		std::puts(std::to_string(sum).c_str());
	} catch (const std::exception &error) {
		std::fprintf(stderr, "json: %s\n", error.what());
		return 1;
	}
	return 0;
}
